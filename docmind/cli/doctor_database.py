"""The doctor's checks of the database."""

from bots.platform import Check
from config.settings import Settings
from docmind.cli.doctor_access import access_checks
from docmind.cli.doctor_settings import unset_checks
from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.errors import DatabaseUnavailable, QueryFailed


async def database_checks(settings: Settings) -> list[Check]:
    if unset := unset_checks("Database", "database"):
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
