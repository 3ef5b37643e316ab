"""Opens the Redis that holds all shared state."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import NamedTuple

from redis.asyncio import Redis
from redis.exceptions import OutOfMemoryError, RedisError, ResponseError

from config.errors import SetupError
from config.records import FORMAT, NewerFormatError
from config.secrets import Redactor
from config.settings import Settings
from docmind.storage.redis_client import connect
from docmind.storage.redis_probe import diagnose, probe

__all__ = ["Store", "connect", "open_store"]

log = logging.getLogger(__name__)

_FORMAT_KEY = "docmind:format"
_REPLY_SECONDS = 15
_RAISE_FORMAT = """
if tonumber(redis.call('GET', KEYS[1]) or 0) < tonumber(ARGV[1]) then
  redis.call('SET', KEYS[1], ARGV[1])
end"""
_UPGRADED = (
    "Redis held data in format %d, and is now marked as format %d. Nothing was lost. Older "
    "versions of DocMind no longer start on it, so upgrade every process that uses it."
)


class Store(NamedTuple):
    """An open Redis client, and the URL with which to open more."""

    redis: Redis
    url: str


@asynccontextmanager
async def open_store(
    settings: Settings, report: Callable[[str], None], *, upgrade: bool = True
) -> AsyncIterator[Store]:
    """Marks the Redis with this version's format, so that an older DocMind refuses to start on it.

    A command that stores no records passes `upgrade=False`, and so can be tried before an upgrade.
    """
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
                if upgrade and found < FORMAT:
                    with suppress(OutOfMemoryError):  # each record carries its format too
                        await redis.eval(_RAISE_FORMAT, 1, _FORMAT_KEY, FORMAT)
                        log.warning(_UPGRADED, found, FORMAT)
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
