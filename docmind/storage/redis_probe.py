"""Checks that a Redis can do what the service needs, and explains how to fix it if not."""

import asyncio
from contextlib import suppress
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.sentinel import MasterNotFoundError
from redis.exceptions import (
    AskError,
    ClusterCrossSlotError,
    ClusterDownError,
    NoPermissionError,
    OutOfMemoryError,
    RedisError,
    ResponseError,
)
from redis.exceptions import TimeoutError as RedisTimeoutError

from config.errors import SetupError
from docmind.storage.redis_client import NotPrimaryError
from docmind.telemetry.logs import reason

_KEY, _STREAM = "docmind:probe:write", "docmind:probe:stream"
_CHANNEL = "docmind:docket:state:probe"
_PATTERN = "docmind:docket:cancel:*"  # pydocket's own: an ACL must allow a pattern literally
_REPLY_SECONDS = 15

_SENTINEL_URL = "redis+sentinel://HOST:26379,HOST:26379/NAME"
_FULL = (
    "Redis is full (it has reached maxmemory), so no question can be stored. Raise maxmemory, "
    "or lower DOCMIND_RESULTS_MB or DOCMIND_THREAD_DAYS."
)
_REPLICA = (
    "Redis is a read-only replica, so no question can be stored. Point REDIS_URL at the primary, "
    f"at an address that follows it, or at Sentinel: {_SENTINEL_URL}."
)
_CLUSTER = (
    "Redis is in Cluster mode, which DocMind does not support. Point REDIS_URL at a Redis with "
    "cluster mode disabled. For failover, give it a replica or use Sentinel."
)
_OLD = "Redis is older than 6.2, and lacks commands that the queue needs. Upgrade to 6.2 or later."
_CHANNELS = (
    "The Redis user's ACL does not allow the pub/sub channels that the queue needs. "
    f"Run: ACL SETUSER NAME &docmind:* &{_PATTERN}"
)
_IS_SENTINEL = f"REDIS_URL points at a Sentinel, which stores no data. Write it as {_SENTINEL_URL}."


async def probe(redis: Redis) -> None:
    """Raises SetupError if Redis answers but cannot serve, and RedisError if it does not answer."""
    try:
        async with asyncio.timeout(_REPLY_SECONDS):
            await _check_kind(redis)
            await _try_the_queue(redis)
    except TimeoutError:
        raise RedisTimeoutError("no reply") from None
    except RedisError as error:
        if problem := diagnose(error):
            raise SetupError(problem) from None
        if isinstance(error, ResponseError):
            raise SetupError(
                f"Redis refused a trial of the queue ({reason(error).rstrip('.')}). "
                "DocMind needs writes, Lua scripts, streams and pub/sub. See Redis's own log."
            ) from None
        raise


def diagnose(error: BaseException) -> str | None:
    """The cause and the fix, if the error is of a kind that the operator must fix."""
    said = reason(error).rstrip(".")
    if isinstance(error, NotPrimaryError) or "previous master is now a slave" in said:
        return _REPLICA
    if isinstance(error, MasterNotFoundError):
        return (
            "No Sentinel names a working primary. Check the Sentinels' addresses, the primary's "
            "name and any sentinel_password in REDIS_URL, and that the primary is running."
        )
    if not isinstance(error, ResponseError):
        return None
    if isinstance(error, OutOfMemoryError) or "OOM command not allowed" in said:
        return _FULL
    clustered = isinstance(error, AskError | ClusterDownError | ClusterCrossSlotError)
    if clustered or "in cluster mode" in said:
        return _CLUSTER
    if "unknown command" in said and "xautoclaim" in said.lower():
        return _OLD
    if isinstance(error, NoPermissionError):
        if "channel" in said:
            return _CHANNELS
        return (
            f"The Redis user's ACL refuses what DocMind needs ({said}). "
            "Run: ACL SETUSER NAME ~* &* +@all -@admin"
        )
    return None


async def server_info(redis: Redis) -> dict[str, Any]:
    """Empty where INFO is forbidden, as on some managed servers."""
    with suppress(ResponseError):
        return await redis.info()
    return {}


async def _check_kind(redis: Redis) -> None:
    info = await server_info(redis)
    if info.get("redis_mode", info.get("server_mode")) == "sentinel":
        raise SetupError(_IS_SENTINEL)
    if info.get("cluster_enabled"):
        raise SetupError(_CLUSTER)
    version = [int(part) for part in str(info.get("redis_version")).split(".") if part.isdecimal()]
    if version and version < [6, 2]:
        raise SetupError(_OLD)


async def _try_the_queue(redis: Redis) -> None:
    # One transaction, so that probes from several processes never meet and no stream is left.
    async with redis.pipeline() as pipe:
        pipe.set(_KEY, 1, ex=60)
        pipe.eval("return redis.call('DEL', KEYS[1])", 1, _KEY)
        pipe.xgroup_create(_STREAM, "probe", mkstream=True)
        pipe.xadd(_STREAM, {"probe": 1})
        pipe.xreadgroup("probe", "probe", {_STREAM: ">"})
        pipe.xautoclaim(_STREAM, "probe", "probe", 0)
        pipe.delete(_STREAM)
        pipe.publish(_CHANNEL, "")
        await pipe.execute()
    async with redis.pubsub() as subscriber:
        await subscriber.psubscribe(_PATTERN)
        await subscriber.get_message(timeout=None)  # the confirmation, or the refusal
