"""The doctor's checks of the access rules."""

import asyncio
import re
from collections.abc import Iterator

from langchain_core.tools import BaseTool

from config.access import NOBODY
from config.checks import Check
from config.errors import SetupError
from config.settings import Settings
from tools.documents.index.folder_listing import shown, walk
from tools.documents.search.globs import glob_pattern
from tools.registry import REGISTRY, SQL_TOOL, misspelt_tools
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.source import Engine
from tools.user_tools.loading import own_tools


async def access_checks(settings: Settings, engine: Engine) -> list[Check]:
    file = settings.file
    if file.access.default == NOBODY:
        found = "places that no profile names are refused"
    elif file.access.default:
        found = f"places that no profile names get {file.access.default}"
    else:
        found = "places that no profile names can read all that the database role can"
    fix = 'Set access.default to a profile, or to "none": see docs/access.md.'
    narrowed = file.access.default or not file.profiles
    try:
        own = own_tools(settings, taken=REGISTRY)
    except SetupError:  # the check of user tools reports this
        own = None
    return [
        Check(name="Access", found=found, fix=None if narrowed else fix, warning=True),
        *[each for name in file.profiles for each in await _profile(name, settings, engine, own)],
        *await asyncio.to_thread(lambda: list(_unmatched_globs(settings))),
    ]


async def _profile(
    name: str, settings: Settings, engine: Engine, own: list[BaseTool] | None
) -> list[Check]:
    rights, title = settings.file.rights(name), f"Profile {name}"
    source = engine.source(rights)
    misspelt = [] if own is None else misspelt_tools(rights, own)
    try:
        if problems := [*await source.rule_problems(), *misspelt]:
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
