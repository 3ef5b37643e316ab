"""The Redis that every command uses when REDIS_URL is unset."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from docmind.embedded.process import HOST, ServerCommand, free_port
from docmind.embedded.programs import Program, Report, install
from docmind.embedded.shared import private_folder, shared_server

REDIS = Program("Redis", "redis-8.8", "redis-server 8.8.*", "set REDIS_URL to a Redis of your own")


@asynccontextmanager
async def embedded_redis(home: Path, report: Report) -> AsyncIterator[str]:
    """Yields the URL of the Redis in `home`, which runs for as long as any command uses it."""
    folder = private_folder(home, "redis")
    programs = await install(REDIS, home, report)

    def prepare() -> tuple[ServerCommand, str]:
        # The password goes in a file, since other users can read a command line.
        port, password = free_port(), secrets.token_hex(24)
        (folder / "redis.conf").write_text(f"{configuration(port)}requirepass {password}\n")
        job = ServerCommand([programs / "redis-server", "redis.conf"], folder, revive=True)
        return job, f"redis://:{password}@{HOST}:{port}/0"

    async with shared_server(REDIS, folder, prepare, redis_answers) as url:
        yield url


def configuration(port: int) -> str:
    """The redis.conf of a server that stores data in its working folder and evicts no key."""
    return (
        f"bind {HOST}\n"
        f"port {port}\n"
        "appendonly yes\n"
        "appendfsync everysec\n"
        'save ""\n'
        "maxmemory-policy noeviction\n"
    )


async def redis_answers(url: str) -> bool:
    try:
        async with Redis.from_url(url, socket_timeout=5, retry=Retry(NoBackoff(), 0)) as client:
            await client.dbsize()  # refused until the data is loaded
    except RedisError:
        return False
    return True
