"""The doctor's checks of Redis."""

from redis.asyncio import Redis
from redis.exceptions import RedisError

from config.checks import Check
from config.errors import SetupError
from config.settings import Settings
from docmind.cli.runner import redis_fault, report
from docmind.storage.redis_probe import probe, server_info
from docmind.storage.redis_store import open_store
from graph.checkpoints.choose import open_checkpointer


async def redis_checks(settings: Settings) -> list[Check]:
    try:
        async with open_store(settings, report, upgrade=False) as store:
            await probe(store.redis)
            await open_checkpointer(store.redis, settings.thread_seconds)
            found = "reachable" if settings.redis_url else f"embedded, in {settings.docmind_home}"
            return [Check(name="Redis", found=found), *await _durability(store.redis)]
    except SetupError as error:
        return [Check(name="Redis", found="cannot be used", fix=str(error))]
    except RedisError as error:
        return [Check(name="Redis", found="cannot be used", fix=redis_fault(error))]


async def _durability(redis: Redis) -> list[Check]:
    info = await server_info(redis)
    checks = []
    if info.get("aof_enabled") == 0:
        fix = "A crash of Redis would lose waiting questions. Set `appendonly yes`."
        checks.append(
            Check(name="Redis persistence", found="no append-only file", fix=fix, warning=True)
        )
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        fix = "A full Redis would drop threads. Set `maxmemory-policy noeviction`."
        checks.append(Check(name="Redis eviction", found=policy, fix=fix, warning=True))
    return checks
