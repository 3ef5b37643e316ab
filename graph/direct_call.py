"""Runs one tool call outside any turn, through the same node as the model's calls."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from graph.answer import Step
from graph.nodes.tools import RunTool
from graph.state import Task, TurnContext, Update
from tools.sql.sources import Sources


class _State(TypedDict, total=False):
    task: Task
    update: Update


class DirectCall:
    """A graph of one node, because LangGraph's ToolNode runs only inside a graph."""

    def __init__(
        self, tools: Sequence[BaseTool], sources: Sources, redact: Callable[[str], str]
    ) -> None:
        run_tool = RunTool(tools, sources, redact)

        async def node(state: _State, runtime: Runtime[TurnContext]) -> _State:
            return {"update": await run_tool(state["task"], runtime)}

        graph = StateGraph(_State, context_schema=TurnContext)
        self._graph = graph.add_node("tools", node).add_edge(START, "tools").compile()

    async def __call__(self, task: Task, thread_id: str) -> tuple[ToolMessage, Step]:
        done = await self._graph.ainvoke(
            _State(task=task), {"configurable": {"chat_thread": thread_id}}, context=TurnContext()
        )
        return done["update"]["messages"][0], done["update"]["steps"][0]
