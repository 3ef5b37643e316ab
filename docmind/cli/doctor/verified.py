"""The doctor's checks of verified queries: that each still runs, and that none is left unused."""

from collections.abc import Sequence

from redis.asyncio import Redis
from redis.exceptions import RedisError

from config.checks import Check
from config.errors import SetupError
from config.file import Verified
from config.settings import Settings
from docmind.storage.redis_store import open_store
from graph.context.knowledge import Knowledge
from tools.sql.engines import Engines
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_NAME = "Verified queries"


async def verified_checks(settings: Settings) -> list[Check]:
    if not (settings.pg_db or any(settings.source_urls.values())):
        return []
    engines = Engines(settings)
    try:
        async with open_store(settings, lambda _: None) as store:
            plans = await _plans(settings, store.redis, engines)
            return [*plans, *await withheld_checks(settings, store.redis)]
    except (SetupError, RedisError):  # other checks report these
        return []
    finally:
        await engines.close()


async def _plans(settings: Settings, redis: Redis, engines: Engines) -> list[Check]:
    """Each query is planned once, under the profile that it was saved in."""
    file, checks, seen = settings.file, [], set[Verified]()
    down: set[str] = set()
    for profile in ("", *file.profiles):
        sources = engines.sources(file.rights(profile)) if profile else engines.unrestricted()
        for query in (await Knowledge(file, redis, profile).verified()).values():
            if query in seen or query.source in down:
                continue
            try:
                source = sources.database(query.source).source
                await source.estimate(await source.validate(query.sql))
            except DatabaseUnavailable:  # another check reports it
                down.add(query.source)
                continue
            except QueryFailed as error:
                checks.append(_broken(query, error, profile, file.verified))
            seen.add(query)
    return checks or ([Check(name=_NAME, found=f"{len(seen)} can run")] if seen else [])


def _broken(
    query: Verified, error: QueryFailed, profile: str, in_file: Sequence[Verified]
) -> Check:
    where = f" in the profile {profile}" if profile else ""
    fix = (
        "Correct or remove it in docmind.toml."
        if query in in_file
        else "Ask that question again, and have an admin save the new answer as verified."
    )
    return Check(name=_NAME, found=f'"{query.question}"{where} is broken: {error.message}', fix=fix)


async def withheld_checks(settings: Settings, redis: Redis) -> list[Check]:
    """Names the saved queries that stopped applying when places were given a profile."""
    checks = []
    for profile in settings.file.profiles:
        if withheld := await Knowledge(settings.file, redis, profile).withheld():
            listed = "".join(f'\n      "{each.question}": {each.sql}' for each in withheld)
            found = f"{len(withheld)} saved outside any profile are not used in {profile}"
            fix = f"To use one there, copy it to [[verified]] in docmind.toml.{listed}"
            checks.append(Check(name=_NAME, found=found, fix=fix, warning=True))
    return checks
