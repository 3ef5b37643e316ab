"""Opens the Redis that holds all shared state."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff, ExponentialWithJitterBackoff
from redis.exceptions import RedisError

from config.errors import SetupError
from config.records import FORMAT, NewerFormatError
from config.secrets import Redactor
from config.settings import Settings

_FORMAT_KEY = "docmind:format"
_REPLY_SECONDS = 15


class Store(NamedTuple):
    redis: Redis
    url: str


class _Cancellable(AbstractConnection):
    """On Python 3.11, redis-py loses a cancellation that comes just as a send completes."""

    async def send_packed_command(self, *args: Any, **kwargs: Any) -> None:
        task = asyncio.current_task()
        before = task.cancelling() if task else 0
        try:
            await super().send_packed_command(*args, **kwargs)
        finally:
            if task and task.cancelling() > before:
                await self.disconnect(nowait=True)  # or the next command would get this reply
                raise asyncio.CancelledError


def connect(url: str, connections: int = 32, *, patient: bool = False) -> Redis:
    """A client that waits for a free connection, and sits out a quick restart of the server.

    A patient one sits out any outage.
    """
    brief = Retry(ExponentialWithJitterBackoff(cap=1, base=0.05), retries=10)
    pool = BlockingConnectionPool.from_url(
        url,
        max_connections=connections,
        timeout=None,
        # With a timeout, redis-py on Python 3.11 can swallow a cancellation, and its caller then
        # never ends. TCP keepalive finds a dead server instead.
        socket_timeout=None,
        retry=Retry(ConstantBackoff(0.25), retries=-1) if patient else brief,
    )
    pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
    return Redis.from_pool(pool)


@asynccontextmanager
async def open_store(settings: Settings, report: Callable[[str], None]) -> AsyncIterator[Store]:
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            url = settings.redis_url.get_secret_value()
        else:
            from docmind.embedded.redis import embedded_redis

            url = await stack.enter_async_context(embedded_redis(settings.docmind_home, report))
        try:
            redis = await stack.enter_async_context(connect(url))
            async with asyncio.timeout(_REPLY_SECONDS):
                if not await redis.exists(_FORMAT_KEY):  # a full Redis refuses any SET
                    await redis.set(_FORMAT_KEY, FORMAT, nx=True)
                found = int(await redis.get(_FORMAT_KEY) or FORMAT)
        # A bad option in the URL gives one of the last two.
        except (RedisError, TimeoutError, TypeError, ValueError) as error:
            cause = Redactor(settings)(str(error)).rstrip(".") or "no reply"
            raise SetupError(
                f"Redis cannot be used: {cause}. "
                "Check that it is running and that REDIS_URL is right, "
                "or unset REDIS_URL to use an embedded one."
            ) from None
        if found > FORMAT:
            raise NewerFormatError(found)
        yield Store(redis, url)
