"""Finds out whether stored SQL would still run, by planning it."""

from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.errors import QueryFailed
from tools.sql.guard import vet

_MOST_REMEMBERED = 1000
_NAMES_AND_GRANTS = "42"  # the class of SQLSTATEs that hold until the schema changes


async def plan(sql: str, catalog: Catalog, database: Database) -> None:
    """Raises QueryFailed if the profile may not run the SQL, or the database would reject it."""
    await database.plan((await vet(sql, catalog)).statement.sql)


async def would_run(sql: str, catalog: Catalog, database: Database) -> bool:
    known = (await catalog.snapshot()).permits
    if sql in known:
        return known[sql]
    try:
        await plan(sql, catalog, database)
        runs = True
    except QueryFailed as error:
        if error.code and not error.code.startswith(_NAMES_AND_GRANTS):
            return False  # such as a lock, which will pass
        runs = False
    if len(known) >= _MOST_REMEMBERED:
        del known[next(iter(known))]
    known[sql] = runs
    return runs
