"""What others ask about a profile's rights in the database."""

from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.errors import QueryFailed, RoleUnusable
from tools.sql.guard import vet


async def permitted(sql: str, catalog: Catalog, database: Database) -> bool:
    """Whether the profile may be shown the SQL, and run it. It is not run."""
    rights = catalog.rights
    if rights.tables is None and not rights.hidden_columns and not database.role:
        return True
    try:
        await vet(sql, catalog)
    except QueryFailed:
        return False
    return True


async def has_rows(sql: str, catalog: Catalog, database: Database) -> bool:
    """Fetches at most one row, and raises as a query would."""
    vetted = await vet(sql, catalog)
    result = await database.query(f"SELECT FROM (\n{vetted.statement.sql}\n) AS query LIMIT 1")
    return bool(result.rows)


async def rule_problems(catalog: Catalog) -> list[str]:
    """What the operator should correct in the profile."""
    try:
        await catalog.snapshot(max_age=0)
    except RoleUnusable as error:
        return [str(error)]
    return []
