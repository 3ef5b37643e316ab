"""pydocket hands lines to workers: new ones, and those that a dead worker has left."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import timedelta
from typing import cast

from docket import Docket
from redis.asyncio import Redis
from redis.exceptions import RedisError

from docmind.storage.redis_client import following_failovers

DRAIN = "drain"

_LINES_A_TASK = 8  # a task costs four calls to Redis
_WAKE_SECONDS = 1  # pydocket has no timeout of its own
_RUSH_SECONDS = 2


@asynccontextmanager
async def open_docket(url: str) -> AsyncIterator[Docket]:
    # Its pool fails past 100 connections rather than wait, and a burst of tasks can need more.
    joint = "&" if "?" in url else "?"
    docket = Docket(
        "docmind:docket", f"{url}{joint}max_connections=10000", execution_ttl=timedelta(0)
    )
    docket.register(_elsewhere, names=[DRAIN])
    # Its other connections only listen, for cancellations and strikes, and a replica serves that.
    async with (
        docket,
        docket.redis() as client,
        following_failovers(cast(Redis, client).connection_pool),
    ):
        yield docket


async def _elsewhere(*lines: str) -> None:
    """pydocket adds only tasks that it knows. A worker registers the real one over this."""


async def wake(docket: Docket, due: Sequence[tuple[str, str]]) -> None:
    """Has workers drain the lines, each given with a key against duplicates.

    Only their names are passed, since arguments are pickled.
    """
    for start in range(0, len(due), _LINES_A_TASK):
        lines, keys = zip(*due[start : start + _LINES_A_TASK], strict=True)
        with suppress(RedisError, TimeoutError):  # the workers' sweep finds the lines then
            async with asyncio.timeout(_WAKE_SECONDS):
                await docket.add(DRAIN, key=" ".join(keys))(*lines)


class Waker:
    """Wakes lines after their questions are acknowledged, and in a burst after all of them are.

    The platform waits three seconds, and a worker in the same process would take that time.
    """

    def __init__(self, docket: Docket) -> None:
        self._docket = docket
        self._due: asyncio.Queue[tuple[str, str]] = asyncio.Queue()
        self._storing = 0
        self._calm = asyncio.Event()

    @contextmanager
    def storing(self) -> Iterator[None]:
        self._storing += 1
        self._calm.clear()
        try:
            yield
        finally:
            self._storing -= 1
            if not self._storing:
                self._calm.set()

    def soon(self, line: str, key: str) -> None:
        self._due.put_nowait((line, key))

    async def run(self) -> None:
        while True:
            due = [await self._due.get()]
            with suppress(TimeoutError):
                async with asyncio.timeout(_RUSH_SECONDS):
                    await self._calm.wait()
            due += (self._due.get_nowait() for _ in range(self._due.qsize()))
            await wake(self._docket, due)
