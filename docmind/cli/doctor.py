"""docmind doctor: checks each part of the set-up, and says how to fix it."""

import asyncio
from contextlib import suppress

from langchain_core.messages import HumanMessage
from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError

from bots.platform import Check
from config.errors import SetupError
from config.load import Need, load_settings
from config.secrets import Redactor
from config.settings import Endpoint, Settings
from docmind.cli.doctor_access import access_checks
from docmind.cli.doctor_tools import tool_checks
from docmind.cli.runner import redis_fault, report, start
from docmind.platforms import configured
from docmind.store import open_store
from graph.checkpoints.choose import open_checkpointer
from graph.model.client import Model
from graph.model.errors import ModelError
from tools.registry import SQL_TOOL
from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_PROBE_QUESTION = f"Use the {SQL_TOOL} tool to run: SELECT 1"
_PROBE_TOOL = {
    "type": "function",
    "function": {
        "name": SQL_TOOL,
        "description": "Run a SQL query.",
        "parameters": {
            "type": "object",
            "properties": {"query": {"type": "string"}},
            "required": ["query"],
        },
    },
}


async def run_doctor() -> int:
    settings = start()
    platforms = configured(settings)
    groups = await asyncio.gather(
        _database(settings),
        _redis(settings),
        _models(settings),
        tool_checks(settings),
        *(platform.check(settings) for platform in platforms.values()),
    )
    checks = [check for group in groups for check in group]
    checks += _unset("Platforms", "platform", warning=not platforms)
    redact = Redactor(settings)
    for check in checks:
        mark = "ok" if check.fix is None else "warn" if check.warning else "FAIL"
        print(redact(f"{mark:<4}  {check.name}: {check.found}"))
        if check.fix:
            print(redact(f"      {check.fix}"))
    return int(any(check.fix and not check.warning for check in checks))


def _unset(name: str, need: Need, warning: bool = False) -> list[Check]:
    try:
        load_settings([need])
    except SetupError as error:
        fixes = [line.removeprefix("  - ") for line in str(error).splitlines()[1:-1]]
        return [Check(name=name, found="not set", fix=" ".join(fixes), warning=warning)]
    return []


async def _database(settings: Settings) -> list[Check]:
    if unset := _unset("Database", "database"):
        return unset
    database = Database(settings)
    try:
        tables = len((await Catalog(database).current()).tables)
        rights = await database.write_rights()
        access = await access_checks(settings, database)
    except (DatabaseUnavailable, QueryFailed) as error:
        return [Check(name="Database", found="cannot be read", fix=str(error))]
    finally:
        await database.close()
    grant = "Check the database's name, and grant the role SELECT: see docs/security.md."
    restrict = "DocMind never writes, but a read-only role is one more layer: see docs/security.md."
    return [
        Check(name="Database", found=f"{tables} tables and views", fix=None if tables else grant),
        Check(
            name="Database role",
            found=f"can write: {rights}" if rights else "read-only",
            fix=restrict if rights else None,
            warning=True,
        ),
        *access,
    ]


async def _redis(settings: Settings) -> list[Check]:
    try:
        async with open_store(settings, report) as store:
            await open_checkpointer(store.redis, settings.thread_seconds)
            found = "reachable" if settings.redis_url else f"embedded, in {settings.docmind_home}"
            return [Check(name="Redis", found=found), *await _durability(store.redis)]
    except SetupError as error:
        return [Check(name="Redis", found="cannot be used", fix=str(error))]
    except RedisError as error:
        return [Check(name="Redis", found="cannot be used", fix=redis_fault(error))]


async def _durability(redis: Redis) -> list[Check]:
    info = {}
    with suppress(ResponseError):  # some managed servers forbid INFO
        info = await redis.info()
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


async def _models(settings: Settings) -> list[Check]:
    endpoints = {"Model": settings.endpoint, "Fallback model": settings.fallback_endpoint}
    checks = [await _model(name, each, settings) for name, each in endpoints.items() if each]
    return checks or _unset("Model", "model")


async def _model(name: str, endpoint: Endpoint, settings: Settings) -> Check:
    model = Model([endpoint], settings.llm_timeout_seconds)
    try:
        reply, *_ = await model.reply([HumanMessage(_PROBE_QUESTION)], [_PROBE_TOOL], tries=2)
    except ModelError as error:
        return Check(name=name, found=f"{endpoint.model} gave no reply", fix=str(error))
    finally:
        await model.close()
    if reply.tool_calls:
        return Check(name=name, found=f"{endpoint.model} answers and calls tools")
    fix = (
        "Choose a model that supports tools. "
        "vLLM also needs --enable-auto-tool-choice and --tool-call-parser."
    )
    return Check(name=name, found=f"{endpoint.model} answers, but did not call a tool", fix=fix)
