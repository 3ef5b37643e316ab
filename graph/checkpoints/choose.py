"""Picks the checkpointer for a Redis, and sticks to that choice."""

import hashlib
import re
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from redis.asyncio import Redis
from redis.exceptions import ResponseError

from config.errors import SetupError
from graph.checkpoints.core import CoreSaver

_CHOICE = "docmind:checkpointer"


async def open_checkpointer(redis: Redis, seconds: int) -> BaseCheckpointSaver[Any]:
    """The first choice is recorded, so that a server that gains the modules keeps its threads."""
    has_modules = await _suits_official(redis)
    await redis.set(_CHOICE, "official" if has_modules else "core", nx=True)
    if await redis.get(_CHOICE) == b"core":
        return CoreSaver(redis, seconds)
    if not has_modules:
        raise SetupError(
            "This Redis holds threads that need its JSON and Search modules, which are not loaded. "
            "Load them again (the redis:8 image has them), or use another REDIS_URL."
        )
    from graph.checkpoints.official import OfficialSaver  # slow to import

    saver = OfficialSaver(redis, seconds)
    await saver.asetup()
    return saver


def storage_id(thread_id: str) -> str:
    """A thread's checkpoint id. The official saver ignores case and splits ids at commas."""
    readable = re.sub(r"[^A-Za-z0-9:.]", "_", thread_id)[:100]
    digest = hashlib.sha256(thread_id.encode(errors="surrogatepass")).hexdigest()[:20]
    return f"{readable}:{digest}"


async def _suits_official(redis: Redis) -> bool:
    if redis.connection_pool.connection_kwargs.get("db", 0) != 0:
        return False  # Search indexes database 0 only
    try:
        for probe in (["FT._LIST"], ["JSON.TYPE", "docmind:probe"]):
            await redis.execute_command(*probe)  # type: ignore[no-untyped-call]
        # Valkey's modules of the same names take other queries.
        return "valkey_version" not in await redis.info("server")
    except ResponseError:
        return False
