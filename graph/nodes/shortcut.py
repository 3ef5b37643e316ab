"""Calls for verified or scheduled SQL in the model's place."""

import uuid

from langchain_core.messages import AIMessage, ToolCall
from langgraph.runtime import Runtime

from graph.answer import Step
from graph.state import State, Update, Watcher
from tools.registry import SQL_TOOL


async def shortcut(state: State, runtime: Runtime[Watcher]) -> Update:
    calls = [
        ToolCall(name=SQL_TOOL, args={"query": sql}, id=uuid.uuid4().hex[:9])
        for sql in state["given_sql"]
    ]
    step = Step(node="shortcut", state="tool_call")
    return await runtime.context.saw(step) | {"messages": [AIMessage("", tool_calls=calls)]}
