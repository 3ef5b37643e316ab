"""Runs blocking work that may hang, without holding up the process's exit."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TypeVar

T = TypeVar("T")


class DaemonThreads:
    """At most `size` threads. They are daemons, since Python waits for an executor's at exit."""

    def __init__(self, name: str, size: int) -> None:
        self._name = name
        self._free = asyncio.Semaphore(size)

    async def run(self, work: Callable[[], T]) -> T:
        loop, outcome = asyncio.get_running_loop(), Future[T]()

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
        threading.Thread(target=target, name=self._name, daemon=True).start()
        return await asyncio.wrap_future(outcome)
