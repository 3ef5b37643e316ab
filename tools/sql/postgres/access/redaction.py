"""Takes stored values and hidden names out of an error before the model reads it."""

from psycopg2 import errorcodes

from tools.sql.errors import QueryFailed
from tools.sql.postgres.catalog.cache import SnapshotCache


def redacted(error: QueryFailed, sql: str, catalog: SnapshotCache) -> QueryFailed:
    """The error, without the database's words where they could give something away."""
    if not error.code:
        return error
    # An error that points into the query arose while it was parsed, before any row was read.
    if not (catalog.rights.send_rows_to_model or error.position):
        return QueryFailed(
            f"The query failed with {error.reason}. The database's message is withheld, "
            "because it may quote stored values.",
            hint="Filter it or read less." if error.code == errorcodes.QUERY_CANCELED else None,
            code=error.code,
            condition=error.condition,
        )
    if catalog.narrows and error.code == errorcodes.UNDEFINED_COLUMN:
        # "Perhaps you meant" respects neither our rules nor the role's grants.
        return QueryFailed(error.message, position=error.position, sql=sql, code=error.code)
    return error
