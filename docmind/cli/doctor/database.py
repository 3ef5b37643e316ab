"""The doctor's checks of the database."""

from config.access import Rights
from config.checks import Check
from config.settings import Settings
from docmind.cli.doctor.access import access_checks
from docmind.cli.doctor.settings import unset_checks
from tools.sql.engines import open_engine
from tools.sql.errors import DatabaseUnavailable, QueryFailed


async def database_checks(settings: Settings) -> list[Check]:
    if unset := unset_checks("Database", "database"):
        return unset
    engine = open_engine(settings)
    source = engine.source(Rights())
    try:
        schema = await source.schema()
        diagnostics = await source.diagnostics("")
        rights = await source.write_rights()
        access = await access_checks(settings, engine)
    except (DatabaseUnavailable, QueryFailed) as error:
        return [Check(name="Database", found="cannot be read", fix=str(error))]
    finally:
        await engine.close()
    tables = len(schema.tables)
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
        *diagnostics,
        *access,
    ]
