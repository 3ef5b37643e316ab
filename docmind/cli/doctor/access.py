"""The doctor's checks of the access rules."""

import asyncio
import re
from collections.abc import Collection, Iterator

from langchain_core.tools import BaseTool

from config.access import EVERY_SOURCE, MAIN_SOURCE, NOBODY, split_source
from config.checks import Check
from config.errors import SetupError
from config.mcp_servers import mounted_name
from config.settings import Settings
from tools.documents.index.folder_listing import shown, walk
from tools.documents.search.globs import glob_pattern
from tools.registry import SQL_TOOL, misspelt_tools, reserved_names
from tools.sql.engines import Engines
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.sources import NamedSource
from tools.user_tools.loading import own_tools


async def access_checks(
    settings: Settings, engines: Engines, down: Collection[str] = ()
) -> list[Check]:
    """The sources that are `down` are not tried again."""
    file = settings.file
    if file.access.default == NOBODY:
        found = "places that no profile names are refused"
    elif file.access.default:
        found = f"places that no profile names get {file.access.default}"
    elif file.profiles and MAIN_SOURCE not in engines.by_name:
        found = "places that no profile names have no source"
    else:
        found = "places that no profile names can read all that the database role can"
    fix = 'Set access.default to a profile, or to "none": see docs/access.md.'
    narrowed = file.access.default or not file.profiles
    try:
        own = own_tools(settings, taken=reserved_names())
    except SetupError:  # the check of user tools reports this
        own = None
    profiles = [await _profile(name, settings, engines, own, down) for name in file.profiles]
    return [
        Check(name="Access", found=found, fix=None if narrowed else fix, warning=True),
        *(each for checks in profiles for each in checks),
        *_unused_sources(settings),
        *await asyncio.to_thread(lambda: list(_unmatched_globs(settings))),
    ]


async def _profile(
    name: str,
    settings: Settings,
    engines: Engines,
    own: list[BaseTool] | None,
    down: Collection[str],
) -> list[Check]:
    rights, title = settings.file.rights(name), f"Profile {name}"
    databases = engines.sources(rights).databases
    servers = settings.file.mcp_servers.items()
    mounted = [mounted_name(server, tool) for server, each in servers for tool in each.tools]
    problems = [] if own is None else misspelt_tools(rights, own, mounted)
    problems += (
        f'"{pattern}" in tables is for the source {source}, which the profile does not have.'
        for pattern in rights.tables or ()
        if (source := split_source(pattern)[0]) not in (*databases, EVERY_SOURCE)
    )
    if MAIN_SOURCE in rights.sources and MAIN_SOURCE not in databases:
        problems.append("DATABASE_URL is not set, so there is no source main. Set `sources`.")
    checks = []
    for source, database in databases.items():
        if source not in down:
            place = title if source == MAIN_SOURCE else f"{title}, source {source}"
            checks += await _source(name, place, database, problems)
            problems = []
    if problems:
        checks.append(Check(name=title, found="needs correcting", fix="\n      ".join(problems)))
    return checks if databases or checks else [Check(name=title, found="no database")]


async def _source(name: str, title: str, database: NamedSource, found: list[str]) -> list[Check]:
    """One source as the profile reads it. `found` has the problems that are already known."""
    source, rights = database.source, database.source.rights
    if rights.tables == () and database.name != MAIN_SOURCE:
        found = [*found, f'tables lists none of its tables. For all, add "{database.name}:*.*".']
    try:
        if problems := [*await source.rule_problems(), *found]:
            return [Check(name=title, found="needs correcting", fix="\n      ".join(problems))]
        schema = await source.schema()
        diagnostics = [] if SQL_TOOL in rights.disabled_tools else await source.diagnostics(name)
    except (DatabaseUnavailable, QueryFailed) as error:
        return [Check(name=title, found="cannot read the database", fix=str(error))]
    tables = len(schema.tables)
    facts = [
        "no database" if SQL_TOOL in rights.disabled_tools else f"{tables} tables and views",
        rights.role and f"as the role {rights.role}",
        f"rows {'go to' if rights.send_rows_to_model else 'are kept from'} the model",
    ]
    return [Check(name=title, found=", ".join(filter(None, facts))), *diagnostics]


def _unused_sources(settings: Settings) -> Iterator[Check]:
    file = settings.file
    given = {name for profile in ("", *file.profiles) for name in file.rights(profile).sources}
    for name in file.sources:
        if name not in given:
            fix = f'Add "{name}" to the `sources` of each profile that may read it.'
            yield Check(name=f"Source {name}", found="is in no profile", fix=fix, warning=True)


def _unmatched_globs(settings: Settings) -> Iterator[Check]:
    """Warns of document patterns that match nothing. They may still match another folder."""
    narrowed = {
        name: each.documents for name, each in settings.file.profiles.items() if each.documents
    }
    if not (narrowed and (folder := settings.docs_dir)):
        return
    try:
        files = [shown(each.path.relative_to(folder)) for each in walk(folder).sources]
    except SetupError:
        return
    for name, globs in narrowed.items():
        for glob in globs:
            if not any(map(re.compile(glob_pattern(glob)).fullmatch, files)):
                yield Check(
                    name=f"Profile {name}",
                    found=f"documents has '{glob}', which matches nothing in DOCS_DIR",
                    fix='Give a path from DOCS_DIR. A whole folder is "handbook/**".',
                    warning=True,
                )
