"""What others ask about a profile's rights in the database."""

from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.discretion import discreet
from tools.sql.errors import QueryFailed, RoleUnusable
from tools.sql.guard import vet

_MOST_REMEMBERED = 1000
_NAMES_AND_GRANTS = "42"  # the class of SQLSTATEs that hold until the schema changes


async def permitted(sql: str, catalog: Catalog, database: Database) -> bool:
    """Whether the profile may be shown the SQL, and run it. It is planned, but not run."""
    if not catalog.narrows:
        return True
    known = (await catalog.snapshot()).permits
    if sql in known:
        return known[sql]
    try:
        # Planned even without a role: a name that leads nowhere may be a hidden one, misspelt.
        await database.plan((await vet(sql, catalog)).statement.sql)
        allowed = True
    except QueryFailed as error:
        if error.code and not error.code.startswith(_NAMES_AND_GRANTS):
            return False  # such as a lock, which will pass
        allowed = False
    if len(known) >= _MOST_REMEMBERED:
        del known[next(iter(known))]
    known[sql] = allowed
    return allowed


async def has_rows(sql: str, catalog: Catalog, database: Database) -> bool:
    """Fetches at most one row, and raises as a query would."""
    try:
        return await database.has_rows((await vet(sql, catalog)).statement.sql)
    except QueryFailed as error:
        raise discreet(error, sql, catalog) from None


async def rule_problems(catalog: Catalog) -> list[str]:
    """What the operator should correct in the profile."""
    try:
        rules = (await catalog.snapshot(max_age=0)).rules
    except RoleUnusable as error:
        return [str(error)]
    return list(rules.problems) if rules else []
