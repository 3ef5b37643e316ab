"""The graph's conditional edges: where a turn goes next."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Literal

from langchain_core.messages import AIMessage
from langgraph.graph import END
from langgraph.runtime import Runtime
from langgraph.types import Command, Send

from graph.context.result_names import result_names
from graph.control.tool import completed_control_call, control_call, pending_control_call
from graph.grounding.titles import with_checked_title
from graph.nodes.part import Part
from graph.nodes.schedule import is_schedule_command
from graph.report import topic_of
from graph.state import EndsTurn, IfCostly, State, Task, TurnContext, Update, updated

Node = Callable[[Any, Runtime[TurnContext]], Awaitable[Update]]
Route = Callable[[Any], Awaitable[str | list[Send]]]


def routed(node: Node, route: Route) -> Callable[..., Awaitable[Command[str]]]:
    """The node, followed by its route, which is given the node's input with its update applied.

    A conditional edge of LangGraph's would copy every channel, which doubles the cost of a step.
    """

    async def run(state: Any, runtime: Runtime[TurnContext]) -> Command[str]:
        update = await node(state, runtime)
        return Command(update=update, goto=await route(updated(state, update)))

    return run


def is_between_turns(state: State) -> bool:
    return (state.get("phase") or "idle") in ("idle", "abandoned")


async def first(state: State) -> Literal["prepare", "abandon"]:
    return "prepare" if is_between_turns(state) else "abandon"


async def after_prepare(state: State) -> Literal["shortcut", "plan", "propose_schedule", "agent"]:
    question = state["question"]
    if question.rerun is None:
        if topic_of(question.text) is not None:
            return "plan"
        if is_schedule_command(question.text):
            return "propose_schedule"
    return await shortcut_or_agent(state)


async def shortcut_or_agent(state: State) -> Literal["shortcut", "agent"]:
    return "shortcut" if state["given_sql"] else "agent"


async def after_plan(state: State) -> str | list[Send]:
    if state["error"]:
        return "respond"
    whole, language = state["question"], state["history"].language
    questions = (whole.model_copy(update={"text": text, "earlier": ()}) for text in state["parts"])
    kept = {"format", "language", "rights", "result_ids", "results_dropped"}
    history = state["history"].model_dump_json(include=kept)
    return [
        Send("part", Part(question=each.model_dump_json(), language=language, history=history))
        for each in questions
    ]


async def after_shortcut(state: State, if_costly: IfCostly) -> str | list[Send]:
    if state["phase"] != "tool_call":  # a scheduled run whose queries have run already
        return await agent_or_respond(state)
    if state["question"].rerun:  # it was confirmed once, and nobody is there to ask again
        return _calls(state, "run", ends="always")
    return _calls(state, if_costly, ends="if it works")


async def after_agent(state: State, if_costly: IfCostly) -> str | list[Send]:
    if state["phase"] == "tool_call":
        return _calls(state, if_costly, ends="no") or await after_gather(state)
    if state["phase"] == "analyzing":
        return "agent"
    return "respond" if state["error"] else "verify"


async def within_part(state: State, route: Route) -> str | list[Send]:
    """A report's part ends where a turn would go on to its answer."""
    return END if (target := await route(state)) in ("verify", "respond") else target


async def agent_or_respond(state: State) -> Literal["agent", "respond"]:
    return "respond" if state["phase"] == "respond" else "agent"


async def after_tool(done: Update) -> Literal["gather", "agent", "respond"]:
    """`done` is the call's Task with its update."""
    if done["phase"] == "respond":
        return "respond"
    # Each call sees only its own changes, so one of several cannot know that none was held.
    return "agent" if done["alone"] and not done.get("held") else "gather"


async def after_gather(state: State) -> str:
    if state["phase"] == "paused":
        return "confirm"
    call = pending_control_call(state)
    return call["name"] if call else await agent_or_respond(state)


async def after_control_tool(state: State, next_node: str) -> str:
    if not completed_control_call(state):
        return "agent"
    return "respond" if state["error"] else next_node


async def after_proposal(state: State) -> Literal["confirm", "respond"]:
    return "confirm" if state["phase"] == "paused" else "respond"


def _calls(state: State, if_costly: IfCostly, ends: EndsTurn) -> list[Send]:
    """One `tools` task for each call in the latest reply, except that of a control tool."""
    reply = _last_reply(state)
    errors, alone = reply.additional_kwargs.get("faults", {}), len(reply.tool_calls) == 1
    history, inputs = state["history"], reply.additional_kwargs.get("inputs", {})
    task = partial(
        Task,
        alone=alone,
        ends=ends,
        if_costly=if_costly,
        may_pause=if_costly == "hold" and state["question"].attended,
        language=history.language,
        results=result_names(history, state["messages"]),
    )
    return [
        Send(
            "tools",
            task(
                call=with_checked_title(call, state) if ends == "no" else call,  # else it was saved
                fault=errors.get(call["id"]),
                inputs=inputs.get(call["id"], {}),
            ),
        )
        for call in reply.tool_calls
        if call != control_call(reply)
    ]


def _last_reply(state: State) -> AIMessage:
    return next(each for each in reversed(state["messages"]) if isinstance(each, AIMessage))
