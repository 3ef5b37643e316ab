"""The doctor's checks that only PostgreSQL needs: row security, and the database's encoding."""

from collections.abc import Sequence

from config.checks import Check
from tools.sql.postgres.access.row_security import Restriction, restrictions
from tools.sql.postgres.connection.database import Database
from tools.sql.schema import Schema
from tools.text import first_few

_MOST_NAMED = 20

NO_ENCODING = Check(
    name="Database encoding",
    found="SQL_ASCII, read as UTF-8",
    fix="If its text is in another encoding, filters on it miss rows. Name that encoding in "
    "DATABASE_URL, as in ?client_encoding=LATIN1.",
    warning=True,
)


async def row_security_checks(title: str, schema: Schema, database: Database) -> list[Check]:
    """For the role that `database` runs as. Only warnings, since hiding rows may be intended."""
    found = await restrictions(schema, database)
    checks = []
    if empty := [each for each in found if each.hides_all]:
        role, table = empty[0].role, empty[0].table.full_label
        checks.append(
            Check(
                name=title,
                found=f"no policy lets {role} read {_names(empty)}: every count there is 0",
                fix=f"As each table's owner, run the like of: CREATE POLICY {_policy(role)} ON "
                f"{table} FOR SELECT TO {role} USING (true); or ALTER ROLE {role} BYPASSRLS "
                "for all tables. If a table is not meant to be read, REVOKE SELECT on it.",
                warning=True,
            )
        )
    if partial := [each for each in found if not each.hides_all]:
        checks.append(
            Check(
                name=title,
                found=f"policies limit the rows that {partial[0].role} sees in {_names(partial)}",
                fix="Answers from these tables say so. If that is not intended, see "
                "docs/sql-access.md#row-security.",
                warning=True,
            )
        )
    return checks


def _policy(role: str) -> str:
    """A name that differs for each role, since two policies of a table cannot share one."""
    return f'"read_{role[1:]}' if role.startswith('"') else f"read_{role}"


def _names(found: Sequence[Restriction]) -> str:
    return first_few((each.table.label for each in found), _MOST_NAMED)
