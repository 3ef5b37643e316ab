"""What the service's benchmarks share: its servers, and the machine's part in a figure."""

import os
import time
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from tests.support.model import ScriptedModel
from tests.support.servers import GUARD_DATA, private_postgres, private_redis


@asynccontextmanager
async def rig(modules=False, fsync="always"):
    """PostgreSQL, Redis, a scripted model, and the `env` that names them.

    Redis writes to disk as Compose's does. The embedded one has `fsync="everysec"`.
    """
    async with (
        private_postgres() as postgres,
        private_redis("--appendfsync", fsync, modules=modules) as redis,
        ScriptedModel() as model,
    ):
        with TemporaryDirectory() as home:
            fixture = (GUARD_DATA / "fixture.sql").read_text("utf-8")
            env = {
                "DATABASE_URL": postgres.create_database(fixture),
                "REDIS_URL": redis.url,
                "LLM_BASE_URL": model.url,
                "LLM_MODEL": "scripted",
                "DOCMIND_HOME": home,
                "PYTHONSAFEPATH": "1",  # or the stand-in's discord.py would hide the library
            }
            yield SimpleNamespace(postgres=postgres, redis=redis, model=model, env=env)


def machine():
    return f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}"


def stopwatch():
    started = time.monotonic()
    return lambda: time.monotonic() - started
