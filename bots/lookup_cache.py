"""Remembers a platform's replies briefly, so that a burst of questions costs one call."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from bots.tasks import cancel_all

T = TypeVar("T")


class LookupCache(Generic[T]):
    """Callers of one key share a call and its result. A failure is not remembered."""

    def __init__(self, fetch: Callable[[str], Coroutine[Any, Any, T]], seconds: float) -> None:
        self._fetch = fetch
        self._seconds = seconds
        self._calls: dict[str, asyncio.Task[T]] = {}  # those under way
        # Oldest first, each with its time of expiry. A task and a timer would take 2 kB for each.
        self._results: OrderedDict[str, tuple[float, T]] = OrderedDict()

    async def get(self, key: str) -> T:
        while self._results and next(iter(self._results.values()))[0] <= time.monotonic():
            self._results.popitem(last=False)
        if key in self._results:
            return self._results[key][1]
        if key not in self._calls:
            self._calls[key] = asyncio.create_task(self._fetch(key))
            self._calls[key].add_done_callback(lambda call: self._settled(key, call))
        return await asyncio.shield(self._calls[key])  # other callers may be waiting too

    def _settled(self, key: str, call: asyncio.Task[T]) -> None:
        del self._calls[key]
        if not (call.cancelled() or call.exception()):
            self._results[key] = time.monotonic() + self._seconds, call.result()

    async def close(self) -> None:
        await cancel_all(self._calls.values())
