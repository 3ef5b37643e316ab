"""Tells workers, through pydocket, which thread queues have work."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import timedelta
from typing import cast

from docket import Docket
from redis.asyncio import Redis
from redis.exceptions import RedisError

from docmind.storage.redis_client import following_failovers

DRAIN = "drain"  # stored in queued tasks, so it must not change

_QUEUES_PER_TASK = 8  # a task costs four calls to Redis
_DISPATCH_SECONDS = 1  # pydocket has no timeout of its own
_BURST_SECONDS = 2


@asynccontextmanager
async def open_docket(url: str) -> AsyncIterator[Docket]:
    # Its pool fails past 100 connections rather than wait, and a burst of tasks can need more.
    joint = "&" if "?" in url else "?"
    docket = Docket(
        "docmind:docket", f"{url}{joint}max_connections=10000", execution_ttl=timedelta(0)
    )
    docket.register(_placeholder, names=[DRAIN])
    # Its other connections only listen, for cancellations and strikes, and a replica serves that.
    async with (
        docket,
        docket.redis() as client,
        following_failovers(cast(Redis, client).connection_pool),
    ):
        yield docket


async def _placeholder(*queues: str) -> None:
    """Stands in for the drain task, since pydocket adds only tasks that are registered."""


async def dispatch(docket: Docket, due: Sequence[tuple[str, str]]) -> None:
    """Asks workers to drain thread queues. `due` pairs each with a key against duplicates.

    Only the queues' names are passed, since pydocket pickles a task's arguments.
    """
    for start in range(0, len(due), _QUEUES_PER_TASK):
        queues, keys = zip(*due[start : start + _QUEUES_PER_TASK], strict=True)
        with suppress(RedisError, TimeoutError):  # the workers' sweep finds the queues then
            async with asyncio.timeout(_DISPATCH_SECONDS):
                await docket.add(DRAIN, key=" ".join(keys))(*queues)


class Dispatcher:
    """Dispatches thread queues in the background, once a burst of questions has been stored.

    A platform waits only three seconds for its acknowledgement, and a worker in the same process
    would otherwise use up that time.

    A lone question is first offered to `take_if_idle`, which is that worker's. If the worker then
    dies, the others' sweep finds the queue.
    """

    def __init__(self, docket: Docket, take_if_idle: Callable[[str], bool] | None = None) -> None:
        self._take_if_idle = take_if_idle
        self._docket = docket
        self._due: asyncio.Queue[tuple[str, str]] = asyncio.Queue()
        self._storing = 0
        self._idle = asyncio.Event()

    @contextmanager
    def storing(self) -> Iterator[None]:
        self._storing += 1
        self._idle.clear()
        try:
            yield
        finally:
            self._storing -= 1
            if not self._storing:
                self._idle.set()

    def enqueue(self, queue: str, key: str) -> None:
        self._due.put_nowait((queue, key))

    async def run(self) -> None:
        taken = None
        while True:
            due = [await self._due.get()]
            with suppress(TimeoutError):
                async with asyncio.timeout(_BURST_SECONDS):
                    await self._idle.wait()
            due += (self._due.get_nowait() for _ in range(self._due.qsize()))
            # A mention in Slack is two events, and so comes here twice.
            due = [each for each in dict.fromkeys(due) if each != taken]
            if len(due) == 1 and self._take_if_idle and self._take_if_idle(due[0][0]):
                taken = due[0]
            else:
                await dispatch(self._docket, due)
