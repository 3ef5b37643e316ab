"""Closes a turn that was stopped or given up, when the thread's next question comes."""

from langchain_core.messages import AIMessage
from langgraph.runtime import Runtime

from graph.answer import Step
from graph.context.history import Turn
from graph.context.prompts import NOT_ANSWERED
from graph.state import State, TurnContext, Update


async def abandon(state: State, runtime: Runtime[TurnContext]) -> Update:
    # Only the question is kept, so no tool call is left without its result.
    asked = state["messages"][0]
    # A summary outlives narrowed rights, so it must not hold the terms and SQL that came before.
    turn = Turn.of([asked, AIMessage(NOT_ANSWERED)], asked.additional_kwargs["asked"])
    history = state["history"].plus(turn)
    step = Step(node="abandon", state="abandoned")
    return await runtime.context.record(step, history=history)
