"""Pauses a turn for approval. The pause is a LangGraph interrupt, so it holds no worker."""

import time
import uuid
from typing import Literal

from langchain_core.messages import ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Command, Overwrite, Send, interrupt

from config.messages import Message
from graph.answer import Answer, Pause, PauseKind, Step
from graph.context import prompts
from graph.control.tool import pending_control_call
from graph.state import State, TurnContext, Update
from tools.results import Query

_NOT_RUN = Message("Cancelled. The costly query did not run.")
_SAID_NO = "Error: the asker said no, so this call was not made."
_NOT_CALLED = Message("Cancelled. The call was not made.")
_NOT_SCHEDULED = Message("Cancelled. Nothing is scheduled.")


async def pause(
    state: State,
    context: TurnContext,
    node: str,
    kind: PauseKind,
    text: str,
    seconds: float,
    queries: tuple[Query, ...] = (),
) -> Update:
    """Pauses the turn. The node before `confirm` calls it: an interrupted node saves nothing."""
    step = Step(node=node, state="paused")
    language, steps = state["history"].language, (*state["steps"], step)
    answer = Answer(
        text=text,
        language=language,
        question=state["question"].text,
        model_calls=sum(each.asked_model for each in steps),
        steps=steps,
        pause=Pause(id=uuid.uuid4().hex, kind=kind, until=time.time() + seconds, queries=queries),
    )
    return await context.record(step, answer=answer)


async def confirm(
    state: State, runtime: Runtime[TurnContext]
) -> Command[Literal["tools", "save_schedule", "respond"]]:
    waiting, held = state["answer"], state["held"]
    decision = interrupt(waiting.text)
    step = Step(node="confirm", state="tool_call" if decision["yes"] else "respond")
    update = await runtime.context.record(step, decided=decision["id"], held=Overwrite([]))
    if not decision["yes"]:
        calls = [*(task["call"] for task in held), pending_control_call(state)]
        is_call = any("approval" in task for task in held)
        told = _SAID_NO if is_call else prompts.CANCELLED
        results = [
            ToolMessage(told, tool_call_id=call["id"], status="error")
            for call in filter(None, calls)
        ]
        notice = _NOT_CALLED if is_call else _NOT_RUN if held else _NOT_SCHEDULED
        changes = {"messages": results, "notice": notice(waiting.language)}
        return Command(goto="respond", update=update | changes)
    if not held:
        return Command(goto="save_schedule", update=update)
    approved = [Send("tools", task | {"if_costly": "run"}) for task in held]
    return Command(goto=approved, update=update)
