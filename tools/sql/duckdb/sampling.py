"""Samples a Parquet table: its first rows, and whole columns where those are quick to read."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from tools.sql.schema.tables import Table, TableColumn
from tools.sql.schema.values.row_sample import ColumnSummary, RowSample

_MOST_CELLS = 20_000_000  # that are read for a table's dates and nulls

Fetch = Callable[[str], Awaitable[Sequence[Sequence[Any]]]]


class ParquetSample(RowSample):
    """The first `most_rows` of a table whose number of rows is known."""

    def __init__(self, fetch: Fetch, table: Table, rows: int, most_rows: int) -> None:
        head = f"(SELECT * FROM {table.full_label} LIMIT {most_rows})"
        super().__init__(head, complete=rows <= most_rows)
        self._fetch, self._table, self._rows = fetch, table, rows

    async def fetch(self, sql: str) -> Sequence[Sequence[Any]]:
        return await self._fetch(sql)

    def as_json(self, column: TableColumn) -> str | None:
        is_nested = column.type in ("json", "varchar[]") or column.type.startswith("map(varchar")
        return f"to_json({column.label})::VARCHAR" if is_nested else None

    async def table_rows(self, sampled: int) -> float:
        return self._rows

    async def whole_table(self, columns: Sequence[TableColumn]) -> dict[str, ColumnSummary]:
        dates_first = sorted(columns, key=lambda column: column.kind != "time")
        whole = ParquetSample(self._fetch, self._table, self._rows, self._rows)
        wanted = dates_first[: _MOST_CELLS // self._rows]
        return (await whole.summarize(wanted, texts=()))[1] if wanted else {}
