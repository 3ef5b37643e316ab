"""What a thread's checkpoint holds, and what a caller can watch while a turn runs.

Our own types are kept as JSON, so that a thread outlives any change of class or library.
"""

import operator
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.graph.state import CompiledStateGraph

from graph.answer import Step
from graph.phases import advance
from graph.question import Question
from graph.schedule import SaveSchedule
from tools.registry import SQL_TOOL

Update = dict[str, Any]  # a node's changes to the State
Chore = Callable[[], Awaitable[None]]


class Marked(TypedDict):
    """An answer without its invented citations, and with its untraced numbers marked."""

    text: str
    numbers: list[str]
    sources: list[str]  # the passages and pages that it rests on


class State(TypedDict, total=False):
    phase: Annotated[str, advance]
    history: str  # History: the turns that have ended

    # The turn under way, or the last one.
    question: str  # Question
    messages: Annotated[list[AnyMessage], operator.add]
    steps: Annotated[list[str], operator.add]  # Step
    given_sql: list[str]  # a verified question's, or a schedule's
    held: Annotated[list[str], operator.add]  # Task: costly queries that wait for a yes
    plan: str  # Plan: a schedule that waits for a yes
    decided: str | None  # the id of the question that brought the latest yes or no
    parts: list[str]  # a report's questions
    missed: Annotated[list[str], operator.add]  # those that failed, each with its cause
    marked: Marked | None  # the model's latest answer, once it is checked
    nudge: str | None  # what to tell the model about its last, unusable reply
    error: str | None  # why the turn ends without the model's answer
    notice: str | None  # the bot's own words, when it ends well without one
    answer: str  # Answer, without its rows


def question_of(state: State) -> Question:
    return Question.model_validate_json(state["question"])


def steps_of(state: State) -> list[Step]:
    return [Step.model_validate_json(step) for step in state["steps"]]


def is_work(message: AnyMessage) -> bool:
    """The question, the calls and their results; not a draft, nor the note that sent it back."""
    if isinstance(message, AIMessage):
        return bool(message.tool_calls)
    return "correction" not in message.additional_kwargs


def failed_queries(state: State) -> list[Step]:
    """The turn's queries if every one of them failed, else none."""
    queries = [step for step in steps_of(state) if step.tool == SQL_TOOL and step.outcome != "held"]
    return queries if all(query.failed for query in queries) else []


def groundless(state: State) -> bool:
    """Whether every query failed, and no other tool found anything either."""
    artifacts = (getattr(message, "artifact", None) or {} for message in state["messages"])
    found = any(artifact.get("sources") for artifact in artifacts)
    return bool(failed_queries(state)) and not found


async def _ignore(step: Step) -> None:
    return None


@dataclass(frozen=True)
class Watcher:
    """The caller's side of a turn."""

    on_step: Callable[[Step], Awaitable[None]] = _ignore
    # A tool's name and what it is working on, as it starts.
    on_tool: Callable[[str, str], None] = lambda tool, subject: None
    save_schedule: SaveSchedule | None = None  # None where nothing can be posted later
    # If given, it collects the work that can wait until the answer is posted.
    chores: list[Chore] | None = None

    async def saw(self, step: Step) -> Update:
        """Reports a step, and returns the changes that record it and enter its state."""
        await self.on_step(step)
        return {"phase": step.state, "steps": [step.model_dump_json(exclude_defaults=True)]}


Graph = CompiledStateGraph[State, Watcher, State, State]
