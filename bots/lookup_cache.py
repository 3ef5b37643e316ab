"""Remembers a platform's replies briefly, so that a burst of questions costs one call."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from bots.tasks import cancel_all

T = TypeVar("T")


class LookupCache(Generic[T]):
    """Callers of one key share a call and its result. A failure is not remembered."""

    def __init__(self, fetch: Callable[[str], Coroutine[Any, Any, T]], seconds: float) -> None:
        self._fetch = fetch
        self._seconds = seconds
        self._calls: dict[str, asyncio.Task[T]] = {}

    async def get(self, key: str) -> T:
        if key not in self._calls:
            self._calls[key] = asyncio.create_task(self._fetch(key))
            self._calls[key].add_done_callback(lambda call: self._settled(key, call))
        return await asyncio.shield(self._calls[key])  # other callers may be waiting too

    def _settled(self, key: str, call: asyncio.Task[T]) -> None:
        if call.cancelled() or call.exception():
            del self._calls[key]
        else:
            call.get_loop().call_later(self._seconds, self._calls.pop, key)

    async def close(self) -> None:
        await cancel_all(self._calls.values())
