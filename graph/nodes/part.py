"""Works on one question of a report, in a subgraph. The parts of a report run side by side."""

import logging
from dataclasses import dataclass
from typing import TypedDict, cast

from langchain_core.messages import AnyMessage
from langchain_core.runnables.config import merge_configs
from langgraph.config import get_config
from langgraph.runtime import Runtime
from redis.exceptions import RedisError

from config.messages import Message, translate
from graph.context.history import History
from graph.language import Language
from graph.state import (
    Graph,
    State,
    Update,
    Watcher,
    failed_queries,
    is_work,
    question_of,
    steps_of,
)

log = logging.getLogger(__name__)

_PART_BROKE = Message("an error on my side")


class Part(TypedDict):
    question: str  # Question
    language: Language


@dataclass(frozen=True)
class RunPart:
    subgraph: Graph

    async def __call__(self, state: Part, runtime: Runtime[Watcher]) -> Update:
        language = state["language"]
        start = State(question=state["question"], history=History(language=language).dump())
        title = question_of(start).text
        # It would inherit "sync", and wait for checkpoints that it does not write.
        config = merge_configs(get_config(), {"configurable": {"__pregel_durability": "exit"}})
        try:
            done = cast(State, await self.subgraph.ainvoke(start, config, context=runtime.context))
        except RedisError:
            raise
        except Exception:
            log.exception("a part of a report failed")
            return {"missed": [f"{title} ({_PART_BROKE(language)})"]}
        steps = [
            step.model_copy(update={"part": title}).model_dump_json(exclude_defaults=True)
            for step in steps_of(done)
        ]
        work = [each for each in done["messages"][1:] if is_work(each)]
        if any(map(_found_something, work)):
            first, *rest = work
            for message in rest:
                message.additional_kwargs["title"] = title
            return {
                "steps": steps,
                "messages": [first.model_copy(update={"content": title}), *rest],
            }
        return {"steps": steps, "missed": [f"{title} ({_why(done, language)})"]}


def _found_something(message: AnyMessage) -> bool:
    evidence = getattr(message, "artifact", None) or {}
    return bool(evidence.get("result_id") or evidence.get("sources"))


def _why(done: State, language: Language) -> str:
    """Never the model's words, since nothing has checked them."""
    if failed := failed_queries(done):
        return failed[-1].fault
    return done["error"] or translate(language, "nothing was found")
