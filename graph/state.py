"""The graph's state, which is checkpointed, and a turn's context, which is not.

graph/checkpoints/codec.py stores the state as plain JSON. Its field names are stored names.
"""

import operator
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast, get_type_hints

from langchain_core.messages import AIMessage, AnyMessage, ToolCall
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Overwrite

from graph.answer import Answer, Step
from graph.context.history import Entry, History
from graph.context.prompt_builder import Background, PromptBuilder
from graph.phases import advance
from graph.question import Question
from graph.schedules.plan import Plan, TrialRun
from tools.registry import QUERY_TOOLS
from tools.results import Query, QueryResult

Update = dict[str, Any]  # a node's changes to the State
IfCostly = Literal["hold", "refuse", "run"]  # "hold" pauses the turn for approval
EndsTurn = Literal["no", "if it works", "always"]


class Task(TypedDict):
    """One tool call and how to run it: the input of the `tools` node."""

    call: ToolCall
    fault: str | None  # why the call is invalid, if it is
    alone: bool  # it is the only call of its step
    ends: EndsTurn  # whether the turn then ends without another model call
    if_costly: IfCostly
    may_pause: NotRequired[bool]  # a person is there to approve a call that may change something
    approval: NotRequired[str]  # such a call's own id, once it is held for approval
    language: NotRequired[str]
    results: NotRequired[dict[str, str]]  # as in ToolContext
    inputs: NotRequired[dict[str, Any]]  # as in ToolContext, with each Query as a dict
    sql: NotRequired[str]  # what would run, once the call is held for approval
    cost: NotRequired[float]  # the database's estimate, once the call is held for approval


class Marked(TypedDict):
    """An answer without its invented citations, and with its untraced numbers marked."""

    text: str
    numbers: list[str]
    sources: list[str]  # the passages and pages that it rests on


class State(TypedDict, total=False):
    """All that a thread remembers."""

    phase: Annotated[str, advance]
    history: History  # the turns that have ended

    # The rest describes the current turn, or the last one. The `prepare` node resets it.
    question: Question
    messages: Annotated[list[AnyMessage], operator.add]
    steps: Annotated[list[Step], operator.add]
    given_sql: list[Query]  # those of a verified question or a scheduled run
    held: Annotated[list[Task], operator.add]  # the calls that wait for approval
    plan: Plan  # a schedule that waits for confirmation
    decided: str | None  # the id of the question that brought the latest yes or no
    parts: list[str]  # a report's questions
    missed: Annotated[list[str], operator.add]  # the parts that failed, each with its cause
    options: list[str]  # the answers to offer, when the model's last call asked a question
    note: dict[str, Any] | None  # the OfferedNote that goes under the answer
    marked: Marked | None  # the model's latest answer, once it is checked
    nudge: str | None  # the retry prompt that follows an unusable reply from the model
    error: str | None  # why the turn ends without the model's answer
    notice: str | None  # the bot's own text, when the turn succeeds without the model's answer
    answer: Answer  # without its rows


_REDUCERS = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(State, include_extras=True).items()
    if hasattr(hint, "__metadata__")
}


def updated(state: State, update: Update) -> State:
    """The state as it will be once the graph has applied a node's update."""
    after: dict[str, Any] = dict(state)
    for name, value in update.items():
        if isinstance(value, Overwrite):
            after[name] = value.value
        else:
            reduce = _REDUCERS.get(name) if name in after else None
            after[name] = reduce(after[name], value) if reduce else value
    return cast(State, after)


def is_work(message: AnyMessage) -> bool:
    """True for the question, tool calls and results; false for drafts and their corrections."""
    if isinstance(message, AIMessage):
        return bool(message.tool_calls)
    return "correction" not in message.additional_kwargs


def turn_entries(state: State) -> list[Entry]:
    """The turn's messages, without the number check's requests for a correction."""
    return [Entry.of(m) for m in state["messages"] if "correction" not in m.additional_kwargs]


def model_calls(state: State) -> list[Step]:
    """The turn's steps that count against DOCMIND_MAX_STEPS."""
    return [step for step in state["steps"] if step.node == "agent" and not step.part]


def failed_queries(state: State) -> list[Step]:
    """The turn's queries if every one of them failed, else none."""
    queries = [s for s in state["steps"] if s.tool in QUERY_TOOLS and s.outcome != "held"]
    return queries if all(query.failed for query in queries) else []


def lacks_evidence(state: State) -> bool:
    """Whether every query failed, and no other tool found anything either."""
    artifacts = (getattr(message, "artifact", None) or {} for message in state["messages"])
    found = any(artifact.get("sources") for artifact in artifacts)
    return bool(failed_queries(state)) and not found


async def _ignore(step: Step) -> None:
    return None


@dataclass(frozen=True)
class TurnContext:
    """What the caller gives one turn besides the question. The listeners only observe it."""

    on_step: Callable[[Step], Awaitable[None]] = _ignore
    # Called as a tool starts, with its name and a function that says what it is working on.
    on_tool: Callable[[str, Callable[[], str]], None] = lambda tool, subject: None
    # Where a schedule would post, or None if it could not. Only the ScheduleStore reads it.
    schedule_destination: str | None = None
    trial_run: TrialRun | None = None
    # What the turn has at hand already. `Agent` runs it with a copy, in which these start empty.
    results: dict[str, QueryResult] = field(default_factory=dict, init=False)  # by id
    _backgrounds: dict[str, Background] = field(default_factory=dict, init=False)  # by thread

    async def background(self, state: State, builder: PromptBuilder) -> Background:
        """Read when the turn first needs it, and again only if the turn is resumed."""
        if (thread_id := state["question"].thread_id) not in self._backgrounds:
            self._backgrounds[thread_id] = await builder.background(thread_id)
        return self._backgrounds[thread_id]

    async def record(self, step: Step, **changes: Any) -> Update:
        """Reports a step. Returns `changes` plus those that log the step and enter its phase."""
        await self.on_step(step)
        return {"phase": step.state, "steps": [step], **changes}


Graph = CompiledStateGraph[State, TurnContext, State, State]
