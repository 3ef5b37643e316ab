"""The doctor's checks of verified queries: that each still runs, and that none is left unused."""

from redis.asyncio import Redis
from redis.exceptions import RedisError

from config.access import THREAD_SOURCE
from config.checks import Check
from config.errors import SetupError
from config.settings import Settings
from docmind.cli.doctor.knowledge import knowledge_checks
from docmind.storage.redis_store import open_store
from graph.knowledge.verified import VerifiedQuery, VerifiedStore
from tools.sql.engines import Engines
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_NAME = "Verified queries"


async def verified_checks(settings: Settings) -> list[Check]:
    if not (settings.pg_db or any(settings.source_urls.values())):
        return []
    engines = Engines(settings)
    try:
        async with open_store(settings, lambda _: None, upgrade=False) as store:
            plans = await _plans(settings, store.redis, engines)
            unused = await knowledge_checks(settings.file, store.redis, engines)
            return [*plans, *await withheld_checks(settings, store.redis), *unused]
    except (SetupError, RedisError):  # other checks report these
        return []
    finally:
        await engines.close()


async def _plans(settings: Settings, redis: Redis, engines: Engines) -> list[Check]:
    """Each query is planned once, under the profile that it was saved in."""
    file, checks, seen = settings.file, [], set[str]()
    down: set[str] = set()
    for profile in ("", *file.profiles):
        sources = engines.sources(file.rights(profile)) if profile else engines.unrestricted()
        for query in (await VerifiedStore(file, redis, profile).all()).values():
            steps = [each for each in query.chain() if each.source != THREAD_SOURCE]
            if query.dump() in seen or any(step.source in down for step in steps):
                continue
            try:
                for step in steps:
                    source = sources.database(step.source).source
                    await source.estimate(await source.validate(step.sql))
            except DatabaseUnavailable:  # another check reports it
                down.add(step.source)
                continue
            except QueryFailed as error:
                checks.append(_broken(query, error, profile))
            seen.add(query.dump())
    return checks or ([Check(name=_NAME, found=f"{len(seen)} can run")] if seen else [])


def _broken(query: VerifiedQuery, error: QueryFailed, profile: str) -> Check:
    where = f" in the profile {profile}" if profile else ""
    fix = (
        "Correct or remove it in docmind.toml."
        if not query.by
        else "Ask that question again, and have an admin save the new answer as verified."
    )
    return Check(name=_NAME, found=f'"{query.question}"{where} is broken: {error.message}', fix=fix)


async def withheld_checks(settings: Settings, redis: Redis) -> list[Check]:
    """Names the saved queries that stopped applying when places were given a profile."""
    checks = []
    for profile in settings.file.profiles:
        if withheld := await VerifiedStore(settings.file, redis, profile).withheld():
            listed = "".join(f'\n      "{each.question}": {each.sql}' for each in withheld)
            found = f"{len(withheld)} saved outside any profile are not used in {profile}"
            fix = f"To use one there, copy it to [[verified]] in docmind.toml.{listed}"
            checks.append(Check(name=_NAME, found=found, fix=fix, warning=True))
    return checks
