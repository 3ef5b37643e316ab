"""Keeps a user's tool that hangs from holding up anything but its own calls."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, Tool, ToolException

_THREADS_PER_TOOL = 16


def with_time_limit(tool: BaseTool, seconds: float) -> BaseTool:
    """A copy of the tool whose calls are given up after `seconds`."""
    threads = None if _is_async(tool) else _Threads(tool.name)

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


class _Threads:
    """One tool's own threads. They are daemons, since Python waits for an executor's at exit."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._free = asyncio.Semaphore(_THREADS_PER_TOOL)

    async def run(self, work: Callable[[], Any]) -> Any:
        loop, outcome = asyncio.get_running_loop(), Future[Any]()

        def run_and_release() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)
            finally:
                with suppress(RuntimeError):  # the loop has closed meanwhile
                    loop.call_soon_threadsafe(self._free.release)

        await self._free.acquire()
        outcome.set_running_or_notify_cancel()  # a thread cannot be cancelled, only left behind
        target = partial(contextvars.copy_context().run, run_and_release)
        threading.Thread(target=target, name=f"tool {self._name}", daemon=True).start()
        return await asyncio.wrap_future(outcome)
