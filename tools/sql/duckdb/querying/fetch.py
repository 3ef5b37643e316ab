"""Fetches a query's rows as the text that PostgreSQL would give, within the caps."""

from collections.abc import Sequence

from tools.sql.duckdb.connection import Connection

_BATCH_ROWS = 100

Row = tuple[str | None, ...]


def fetch(
    connection: Connection, sql: str, types: Sequence[str], max_rows: int, max_bytes: int
) -> tuple[list[Row], bool]:
    """The rows, and whether the query had more."""
    cells = ", ".join(_as_text(f"#{n}", each) for n, each in enumerate(types, 1))
    connection.execute(f"SELECT {cells} FROM (\n{sql}\n) LIMIT {max_rows + 1}")
    rows: list[Row] = []
    size = 0
    while batch := connection.fetchmany(_BATCH_ROWS):
        for row in batch:
            size += sum(len(cell.encode()) + 1 if cell else 1 for cell in row)
            if len(rows) == max_rows or size > max_bytes:
                return rows, True
            rows.append(row)
    return rows, False


def _as_text(cell: str, type_name: str) -> str:
    text = f"CAST({cell} AS VARCHAR)"
    match type_name:
        case "BOOLEAN":
            return f"left({text}, 1)"
        case "DOUBLE" | "FLOAT":
            plain = rf"regexp_replace({text}, '\.0$', '')"
            return rf"regexp_replace(replace({plain}, 'inf', 'Infinity'), '-?nan', 'NaN')"
        case "INTERVAL":
            return f"replace({text}, 'month', 'mon')"
    return text
