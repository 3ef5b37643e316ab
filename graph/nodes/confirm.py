"""The pause: an interrupt, which holds no worker, until someone says yes or no."""

import json
import time
import uuid
from typing import Literal

from langchain_core.messages import ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Command, Overwrite, Send, interrupt

from config.messages import Message
from graph.answer import Answer, Pause, Step
from graph.context import prompts
from graph.context.history import History
from graph.state import State, Update, Watcher, question_of, steps_of

_NOT_RUN = Message("Cancelled. The costly query did not run.")
_NOT_SCHEDULED = Message("Cancelled. Nothing is scheduled.")


def paused(
    state: State, step: Step, kind: Literal["query", "schedule"], text: str, seconds: float
) -> Update:
    """What the node before this one leaves, since a node that interrupts can leave nothing."""
    language, steps = History.read(state["history"]).language, (*steps_of(state), step)
    answer = Answer(
        text=text,
        language=language,
        question=question_of(state).text,
        model_calls=sum(each.asked_model for each in steps),
        steps=steps,
        pause=Pause(id=uuid.uuid4().hex, kind=kind, until=time.time() + seconds),
    )
    return {"answer": answer.model_dump_json()}


async def confirm(
    state: State, runtime: Runtime[Watcher]
) -> Command[Literal["tools", "save_schedule", "respond"]]:
    waiting = Answer.model_validate_json(state["answer"])
    decision = interrupt(waiting.text)
    held = [json.loads(each) for each in state["held"]]
    step = Step(node="confirm", state="tool_call" if decision["yes"] else "respond")
    update = await runtime.context.saw(step) | {"decided": decision["id"], "held": Overwrite([])}
    if not decision["yes"]:
        results = [
            ToolMessage(prompts.CANCELLED, tool_call_id=task["call"]["id"], status="error")
            for task in held
        ]
        notice = (_NOT_RUN if held else _NOT_SCHEDULED)(waiting.language)
        return Command(goto="respond", update=update | {"messages": results, "notice": notice})
    if not held:
        return Command(goto="save_schedule", update=update)
    approved = [Send("tools", task | {"if_costly": "run"}) for task in held]
    return Command(goto=approved, update=update)
