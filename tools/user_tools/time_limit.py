"""Keeps a user's tool that hangs from holding up anything but its own calls."""

import asyncio
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, Tool, ToolException

from tools.daemon_threads import DaemonThreads

_THREADS_PER_TOOL = 16


def with_time_limit(tool: BaseTool, seconds: float) -> BaseTool:
    """A copy of the tool whose calls are given up after `seconds`."""
    threads = None if _is_async(tool) else DaemonThreads(f"tool {tool.name}", _THREADS_PER_TOOL)

    async def ainvoke(*args: Any, **kwargs: Any) -> Any:
        try:
            async with asyncio.timeout(seconds) as limit:
                if threads:
                    return await threads.run(partial(tool.invoke, *args, **kwargs))
                return await tool.ainvoke(*args, **kwargs)
        except TimeoutError:
            if not limit.expired():  # it is the tool's own
                raise
            raise ToolException(
                f"{tool.name} timed out after {seconds:g} s. It may still finish, so do not "
                "call it again. Say that it did not answer."
            ) from None

    # A copy keeps all that LangChain reads from the tool's class, such as its injected arguments.
    limited = tool.model_copy()
    object.__setattr__(limited, "ainvoke", ainvoke)
    return limited


def _is_async(tool: BaseTool) -> bool:
    if isinstance(tool, StructuredTool | Tool):
        return tool.coroutine is not None
    # Overriding one of these two is how LangChain documents that a tool is async.
    return type(tool)._arun is not BaseTool._arun or type(tool).ainvoke is not BaseTool.ainvoke
