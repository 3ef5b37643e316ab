"""Makes the tool calls for a verified question or a scheduled run, with no model call."""

import uuid

from langchain_core.messages import AIMessage, ToolCall
from langgraph.runtime import Runtime

from graph.answer import Step
from graph.state import State, TurnContext, Update
from tools.registry import SQL_TOOL


async def shortcut(state: State, runtime: Runtime[TurnContext]) -> Update:
    calls = [
        ToolCall(name=SQL_TOOL, args={"query": sql}, id=uuid.uuid4().hex[:9])
        for sql in state["given_sql"]
    ]
    step = Step(node="shortcut", state="tool_call")
    return await runtime.context.record(step, messages=[AIMessage("", tool_calls=calls)])
