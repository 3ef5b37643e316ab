"""Works on one question of a report, in a subgraph. The parts of a report run side by side."""

import logging
import re
from dataclasses import dataclass
from typing import NotRequired, TypedDict, cast

from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables.config import merge_configs
from langgraph.config import get_config
from langgraph.runtime import Runtime
from redis.exceptions import RedisError

from config.access import THREAD_SOURCE
from config.messages import Language, Message, translate
from graph.context.history import History
from graph.context.result_names import result_names
from graph.question import Question
from graph.state import Graph, State, TurnContext, Update, failed_queries, is_work
from tools.text import shorten

log = logging.getLogger(__name__)

_PART_BROKE = Message("an error on my side")
_NOTES = "\n(My notes on the results below, unchecked and not posted: {notes})"
_MOST_NOTES_CHARS = 800
_RENAMED = "(In this call, {names} meant its part's earlier results, which now have other names.)"


class Part(TypedDict):
    """The input of the `part` node."""

    question: str  # a Question as JSON, because LangGraph stores a Send's input as it is
    language: Language
    # As JSON: a History with the thread's results and no turns. A part numbers its own results on
    # from these, and they get their lasting names when the parts are put together.
    history: NotRequired[str]


@dataclass(frozen=True)
class RunPart:
    """The `part` node. A part that fails is listed in `missed`, and the report goes on."""

    subgraph: Graph

    async def __call__(self, state: Part, runtime: Runtime[TurnContext]) -> Update:
        language = state["language"]
        question = Question.model_validate_json(state["question"])
        history = History.load(state.get("history") or History(language=language).dump())
        start, title = State(question=question, history=history), question.text
        # The subgraph would inherit "sync" and wait for checkpoints that it does not write. The
        # public `durability` argument warns when there is no checkpointer, hence this key.
        config = merge_configs(get_config(), {"configurable": {"__pregel_durability": "exit"}})
        try:
            done = cast(State, await self.subgraph.ainvoke(start, config, context=runtime.context))
        except RedisError:
            raise
        except Exception:
            log.exception("a part of a report failed")
            return {"missed": [f"{title} ({_PART_BROKE(language)})"]}
        steps = [step.model_copy(update={"part": title}) for step in done["steps"]]
        work = [each for each in done["messages"][1:] if is_work(each)]
        if any(map(_found_something, work)):
            first, *rest = _with_renaming_noted(work, history)
            for message in rest:
                message.additional_kwargs["title"] = title
            first = first.model_copy(update={"content": title + _notes(done)})
            return {"steps": steps, "messages": [first, *rest]}
        return {"steps": steps, "missed": [f"{title} ({_why(done, language)})"]}


def _with_renaming_noted(work: list[AnyMessage], history: History) -> list[AnyMessage]:
    """Otherwise a follow-up that copies a call would read another part's rows."""
    own = result_names(history, work).keys() - history.result_names.keys()
    calls = (call for each in work for call in getattr(each, "tool_calls", ()))
    words = {
        call["id"]: set(re.findall(r"\w+", str(call["args"]).lower()))
        for call in calls
        if call["args"].get("source") == THREAD_SOURCE
    }
    noted = []
    for each in work:
        names = ", ".join(sorted(own & words.get(getattr(each, "tool_call_id", ""), set())))
        text = f"{each.text}\n\n{_RENAMED.format(names=names)}"
        noted.append(each.model_copy(update={"content": text}) if names else each)
    return noted


def _notes(done: State) -> str:
    """What the model said of the part's results, such as an assumption, for the summary.

    They go in a message of the model's own, which the number check never takes as evidence.
    """
    last = done["messages"][-1]
    if not isinstance(last, AIMessage) or last.tool_calls:
        return ""
    return _NOTES.format(notes=shorten(str(last.text), _MOST_NOTES_CHARS))


def _found_something(message: AnyMessage) -> bool:
    evidence = getattr(message, "artifact", None) or {}
    return bool(evidence.get("result_id") or evidence.get("sources"))


def _why(done: State, language: Language) -> str:
    """Why a part failed. It never quotes the model, whose words have not been checked."""
    if failed := failed_queries(done):
        return failed[-1].error_line
    return done["error"] or translate(language, "nothing was found")
