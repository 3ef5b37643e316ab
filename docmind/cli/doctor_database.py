"""The doctor's checks of the database."""

from bots.platform import Check
from config.settings import Settings
from docmind.cli.doctor_access import access_checks
from docmind.cli.doctor_row_security import row_security_checks
from docmind.cli.doctor_settings import unset_checks
from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_NO_ENCODING = Check(
    name="Database encoding",
    found="SQL_ASCII, read as UTF-8",
    fix="If its text is in another encoding, filters on it miss rows. Name that encoding in "
    "DATABASE_URL, as in ?client_encoding=LATIN1.",
    warning=True,
)


async def database_checks(settings: Settings) -> list[Check]:
    if unset := unset_checks("Database", "database"):
        return unset
    database = Database(settings)
    try:
        schema = await Catalog(database).current()
        row_security = await row_security_checks("Row security", schema, database)
        encoding = [_NO_ENCODING] if await database.lacks_encoding() else []
        rights = await database.write_rights()
        access = await access_checks(settings, database)
    except (DatabaseUnavailable, QueryFailed) as error:
        return [Check(name="Database", found="cannot be read", fix=str(error))]
    finally:
        await database.close()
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
        *encoding,
        *row_security,
        *access,
    ]
