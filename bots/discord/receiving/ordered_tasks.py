"""Background work: in order within each channel, and retried until it succeeds."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from tenacity import RetryCallState, retry, wait_exponential

T = TypeVar("T")

log = logging.getLogger(__name__)


class OrderedTasks:
    """Runs background tasks, one after another within each channel."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        self._last: dict[int, asyncio.Task[None]] = {}
        self._closed = False

    @property
    def busy(self) -> int:
        """How many channels have work queued."""
        return len(self._last)

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run `work` at once, outside any channel's order."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if self._closed:
            task.cancel()
        return task

    def queue(self, channel: int, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        task = self.start(self._run(channel, self._last.get(channel), work))
        self._last[channel] = task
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
        self, channel: int, before: asyncio.Task[None] | None, work: Callable[[], Awaitable[None]]
    ) -> None:
        try:
            if before:
                await before  # if that one is cancelled, so is this: nothing overtakes it
            await retry_forever(work)
        finally:
            if self._last.get(channel) is asyncio.current_task():
                del self._last[channel]


def _log_failure(state: RetryCallState) -> None:
    error = state.outcome and state.outcome.exception()
    log.warning("Discord intake failed (%s); trying again", type(error).__name__)


@retry(wait=wait_exponential(multiplier=0.1, max=5), before_sleep=_log_failure)
async def retry_forever(work: Callable[[], Awaitable[T]]) -> T:
    """Retry without limit. Discord sends an event only once, so giving up would lose it."""
    return await work()
