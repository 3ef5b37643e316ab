"""Which DocMind processes are running on this Redis. It is for people to read: no logic uses it."""

import asyncio
import os
import socket
import time
from contextlib import suppress

from pydantic import Field
from redis.asyncio import Redis
from redis.exceptions import RedisError

from config.records import Record
from docmind.queue.leases import NOW

_PROCESSES = "docmind:processes"  # sorted set: Process → when it last reported
_REPORT_SECONDS, _SILENT_SECONDS = 10, 30

_REPORT = f"""{NOW}
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - {_SILENT_SECONDS})
redis.call('ZADD', KEYS[1], now, ARGV[1])
redis.call('EXPIRE', KEYS[1], {_SILENT_SECONDS})"""
_LIVE = f"{NOW} return redis.call('ZRANGEBYSCORE', KEYS[1], now - {_SILENT_SECONDS}, '+inf')"


class Process(Record):
    """One `serve` or `web` process."""

    worker: bool
    gateways: tuple[str, ...]
    host: str = Field(default_factory=socket.gethostname)
    pid: int = Field(default_factory=os.getpid)
    started: float = Field(default_factory=time.time)


async def keep_reporting(redis: Redis, process: Process) -> None:
    """Runs until cancelled. The process leaves the list half a minute later."""
    while True:
        with suppress(RedisError):
            await redis.eval(_REPORT, 1, _PROCESSES, process.dump())
        await asyncio.sleep(_REPORT_SECONDS)


async def live_processes(redis: Redis) -> list[Process]:
    found = map(Process.load, await redis.eval(_LIVE, 1, _PROCESSES))
    return sorted(found, key=lambda each: each.started)
