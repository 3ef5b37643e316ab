"""Carries what a scheduled run found before it had a thread into the thread that it starts."""

from collections.abc import Sequence

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    ToolMessage,
    messages_from_dict,
    messages_to_dict,
)

from config.access import Rights
from config.messages import Message
from graph.answer import Step
from graph.question import Found
from graph.state import State, Update, is_work

FOLLOW_UP = Message("Reply here to follow up.")
_NOT_ALLOWED = "(A saved query of this scheduled run is no longer allowed here, and did not run.)"


def found_in(state: State, rights: Rights) -> Found:
    """The calls, results and steps of a turn that stopped short of `respond`."""
    work = [message for message in state["messages"][1:] if is_work(message)]
    steps = [step for step in state["steps"] if step.tool or step.node in ("agent", "verify")]
    return Found(rights=rights, messages=tuple(messages_to_dict(work)), steps=tuple(steps))


def replayed(found: Found) -> Update:
    """The state changes that put a run's calls and results into a turn, as if made there."""
    text = "\n\n".join(filter(None, [found.headline, found.reply]))
    ending = {"error" if found.failed else "notice": text} if found.reply else {}
    return {"messages": messages_from_dict(found.messages), "steps": list(found.steps), **ending}


def without_refused(run: list[AnyMessage], steps: Sequence[Step]) -> list[AnyMessage]:
    """A scheduled run's messages without its failed calls, if one was refused.

    A refused call was saved under wider rights, so it may name what is now hidden.
    """
    if not any(step.outcome == "refused" for step in steps):
        return run
    results = [each for each in run if isinstance(each, ToolMessage) and each.status != "error"]
    ids = {each.tool_call_id for each in results}
    replies = (each for each in run if isinstance(each, AIMessage))
    calls = [call for reply in replies for call in reply.tool_calls if call["id"] in ids]
    work: list[AnyMessage] = [AIMessage("", tool_calls=calls), *results] if calls else []
    return [run[0], *work, AIMessage(_NOT_ALLOWED)]
