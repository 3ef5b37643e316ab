"""Opens the Redis that holds all shared state."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import NamedTuple

from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError

from config.errors import SetupError
from config.records import FORMAT, NewerFormatError
from config.secrets import Redactor
from config.settings import Settings
from docmind.storage.redis_client import connect
from docmind.storage.redis_probe import diagnose, probe

__all__ = ["Store", "connect", "open_store"]

_FORMAT_KEY = "docmind:format"
_REPLY_SECONDS = 15


class Store(NamedTuple):
    """An open Redis client, and the URL with which to open more."""

    redis: Redis
    url: str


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
            if problem := diagnose(error):
                raise SetupError(problem) from None
            if isinstance(error, ResponseError):
                with suppress(RedisError):
                    await probe(redis)  # it may be able to name the cause
            cause = Redactor(settings)(str(error)).rstrip(".") or "no reply"
            raise SetupError(
                f"Redis cannot be used: {cause}. "
                "Check that it is running and that REDIS_URL is right, "
                "or unset REDIS_URL to use an embedded one."
            ) from None
        if found > FORMAT:
            raise NewerFormatError(found)
        yield Store(redis, url)
