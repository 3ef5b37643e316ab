"""The doctor's checks of each source."""

import asyncio

from config.access import MAIN_SOURCE
from config.checks import Check
from config.settings import Settings
from docmind.cli.doctor.access import access_checks
from docmind.cli.doctor.dbt import dbt_checks
from docmind.cli.doctor.settings import unset_checks
from tools.sql.engines import Engines
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.sources import NamedSource

_UNREADABLE = "cannot be read"
_NO_TABLES = (
    "Check the database's name, and grant the role SELECT: see docs/security.md. "
    "A folder needs CSV, Excel or Parquet files."
)
_RESTRICT = "DocMind never writes, but a read-only role is one more layer: see docs/security.md."


async def database_checks(settings: Settings) -> list[Check]:
    if not settings.database_url and (unset := unset_checks("Database", "database")):
        return unset
    engines = Engines(settings)
    try:
        databases = engines.unrestricted().databases
        groups = await asyncio.gather(*map(_source_checks, databases.values()))
        by_name = zip(databases, groups, strict=True)
        down = [name for name, checks in by_name if checks[0].found == _UNREADABLE]
        access = await access_checks(settings, engines, down) if len(down) < len(groups) else []
    finally:
        await engines.close()
    return [*(check for checks in groups for check in checks), *access]


async def _source_checks(database: NamedSource) -> list[Check]:
    source, is_main = database.source, database.name == MAIN_SOURCE
    title = "Database" if is_main else f"Source {database.name}"
    try:
        tables = len((await source.schema()).tables)
        diagnostics = await source.diagnostics("")
        rights = await source.write_rights()
        dbt = await dbt_checks(database)
    except (DatabaseUnavailable, QueryFailed) as error:
        return [Check(name=title, found=_UNREADABLE, fix=str(error))]
    if not is_main:
        diagnostics = [
            each.model_copy(update={"name": f"{title}, {each.name.lower()}"})
            for each in diagnostics
        ]
    # Trino does not tell a user what its access control would allow.
    harmless = "cannot be checked" if source.dialect.name == "Trino" else "read-only"
    return [
        Check(name=title, found=f"{tables} tables and views", fix=None if tables else _NO_TABLES),
        Check(
            name=f"{title} role",
            found=f"can write: {rights}" if rights else harmless,
            fix=_RESTRICT if rights else None,
            warning=True,
        ),
        *diagnostics,
        *dbt,
    ]
