"""Background work: in order within a lane, and tried until it succeeds."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)


class Lanes:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        self._last: dict[int, asyncio.Task[None]] = {}
        self._closed = False

    @property
    def busy(self) -> int:
        """How many lanes have work."""
        return len(self._last)

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run `work` outside any lane."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if self._closed:
            task.cancel()
        return task

    def queue(self, lane: int, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        task = self.start(self._run(lane, self._last.get(lane), work))
        self._last[lane] = task
        return task

    async def close(self, grace: float) -> None:
        try:
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=grace)
        finally:
            self._closed = True
            while self._tasks:  # on Python 3.11, a Redis call can swallow a cancellation
                for task in self._tasks:
                    task.cancel()
                await asyncio.wait(self._tasks, timeout=0.1)

    async def _run(
        self, lane: int, before: asyncio.Task[None] | None, work: Callable[[], Awaitable[None]]
    ) -> None:
        try:
            if before:
                await before  # if that one is cancelled, so is this: nothing overtakes it
            await insist(work)
        finally:
            if self._last.get(lane) is asyncio.current_task():
                del self._last[lane]


async def insist(work: Callable[[], Awaitable[T]]) -> T:
    """Discord sends an event once, so giving up would lose it."""
    pause = 0.1
    while True:
        try:
            return await work()
        except Exception as error:
            log.warning("Discord intake failed (%s); trying again", type(error).__name__)
        await asyncio.sleep(pause)
        pause = min(pause * 2, 5)
