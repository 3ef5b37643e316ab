"""The span of a query, under OpenTelemetry's conventions for databases."""

from collections.abc import Iterator
from contextlib import contextmanager

from tools.results import QueryResult
from tools.sql.errors import Costly, QueryFailed
from tools.sql.source import Dialect, ValidQuery
from tools.tracing import Span, span


@contextmanager
def query_span(dialect: Dialect, valid: ValidQuery) -> Iterator[Span]:
    """The SQL counts as content: its aliases and comments can hold values, as its literals do."""
    tables = valid.tables
    summary = " ".join(["SELECT", *tables])[:255]
    with span(summary, "CLIENT", expected=(Costly,)) as query:
        query.set(
            {
                "db.system.name": dialect.name.lower(),
                "db.operation.name": "SELECT",
                "db.query.summary": summary,
                "db.collection.name": tables[0] if len(tables) == 1 else None,
            }
        )
        query.set_content("db.query.text", lambda: valid.sql)
        try:
            yield query
        except QueryFailed as error:
            query.set({"db.response.status_code": error.code})
            raise


def counted(query: Span, result: QueryResult) -> QueryResult:
    query.set({"db.response.returned_rows": len(result.rows)})
    return result
