"""What the model is told of a result or an error, when it may not be told everything."""

from psycopg2 import errorcodes

from tools.results import QueryResult
from tools.sql.catalog import Catalog
from tools.sql.errors import QueryFailed
from tools.sql.markdown import MAX_CHARS


def without_rows(result: QueryResult) -> str:
    names = ", ".join(column.name for column in result.columns)[: MAX_CHARS // 2]
    count = len(result.rows)
    rows = f"{'more than ' * result.truncated}{count:,} row{'s' * (count != 1)}"
    told = f"The query returned {rows}. Columns: {names or 'none'}."
    if not count:
        return told
    return (
        f"{told} The values are withheld from you, but people see the table under your answer. "
        "Say what it shows, and do not guess any value."
    )


def discreet(error: QueryFailed, sql: str, catalog: Catalog) -> QueryFailed:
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
        )
    if catalog.narrows and error.code == errorcodes.UNDEFINED_COLUMN:
        # "Perhaps you meant" heeds neither our rules nor the role's grants.
        return QueryFailed(error.message, position=error.position, sql=sql, code=error.code)
    return error
