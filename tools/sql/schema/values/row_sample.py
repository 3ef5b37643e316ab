"""A bounded part of a table's rows, which an engine chooses and shared SQL then summarises."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from tools.sql.schema.tables import TableColumn

SAMPLE_BYTES = 100_000_000  # more than any query here can return
_MOST_DOCUMENTS = 10_000
_DOCUMENT_CHARS = 2000
_MOST_CODES = 12
_LARGEST_CODE = 999
_ROWS_PER_CODE = 3  # with fewer, the numbers are more likely measurements in a small table


class ColumnSummary(NamedTuple):
    """What is known of one column. `first` and `last` are numbers, or dates in ISO form."""

    null_share: float | None = None
    first: str | None = None
    last: str | None = None
    looks_like_json: bool = False


class RowSample(ABC):
    """The sample of one table. Its methods raise QueryFailed if the table is locked or slow."""

    def __init__(self, rows_sql: str, *, complete: bool, representative: bool = False) -> None:
        self.rows_sql = rows_sql  # what follows FROM
        self.complete = complete  # it is the whole table
        # The first rows alone say little of the dates and nulls of the rest.
        self.representative = representative or complete

    @abstractmethod
    async def fetch(self, sql: str) -> Sequence[Sequence[Any]]:
        """The rows of DocMind's own query."""

    @abstractmethod
    def as_json(self, column: TableColumn) -> str | None:
        """The SQL for the JSON text of a column whose type is JSON or an array; else None."""

    @abstractmethod
    async def table_rows(self, sampled: int) -> float | None:
        """About how many rows the table has. None if that is unknown, or may not be told."""

    @abstractmethod
    async def whole_table(self, columns: Sequence[TableColumn]) -> dict[str, ColumnSummary]:
        """What indexes or statistics tell cheaply of a table that is larger than the sample."""

    def as_text(self, expression: str) -> str:
        return expression

    async def summarize(
        self, columns: Sequence[TableColumn], texts: Sequence[TableColumn]
    ) -> tuple[int, dict[str, ColumnSummary]]:
        """The number of rows in the sample, and a summary of each column by its name."""
        cells = ["count(*)"]
        for column in columns:
            name = column.label
            opens = f"count(CASE WHEN substr({name}, 1, 1) IN ('{{', '[') THEN 1 END)"
            ends = self.ends(column) if column.kind != "text" else ["NULL", "NULL"]
            cells += [f"count({name})", *ends, opens if column in texts else "0"]
        [(count, *found)] = await self.fetch(f"SELECT {', '.join(cells)} FROM {self.rows_sql}")
        rows, summaries = int(count), {}
        for index, column in enumerate(columns if rows else ()):
            filled, first, last, opening = found[4 * index : 4 * index + 4]
            is_json = int(opening) > int(filled) / 2
            summaries[column.name] = ColumnSummary(1 - int(filled) / rows, first, last, is_json)
        return rows, summaries

    async def codes(self, columns: Sequence[TableColumn]) -> dict[str, list[int]]:
        """The values of those integer columns that repeat a few small ones, by column name."""
        tests = ", ".join(
            f"CASE WHEN count(DISTINCT {name}) BETWEEN 1 AND {_MOST_CODES} "
            f"AND count({name}) >= {_ROWS_PER_CODE} * count(DISTINCT {name}) "
            f"AND min({name}) >= -{_LARGEST_CODE} AND max({name}) <= {_LARGEST_CODE} "
            "THEN 1 ELSE 0 END"
            for name in (column.label for column in columns)
        )
        [passed] = await self.fetch(f"SELECT {tests} FROM {self.rows_sql}")
        found = {}
        for column in (each for each, ok in zip(columns, passed, strict=True) if int(ok)):
            rows = await self.fetch(
                f"SELECT DISTINCT {column.label} FROM {self.rows_sql} "
                f"WHERE {column.label} IS NOT NULL LIMIT {_MOST_CODES + 1}"
            )
            # The first rows of a table need not be the same ones twice.
            if 0 < len(rows) <= _MOST_CODES:
                found[column.name] = [int(code) for (code,) in rows]
        return found

    def ends(self, column: TableColumn) -> list[str]:
        """The SQL for the column's least and greatest values, as text."""
        return [self.as_text(f"{end}({column.label})") for end in ("min", "max")]

    async def documents(self, column: TableColumn) -> tuple[list[str], bool]:
        """The start of each of the column's values as JSON, and whether nothing was left out."""
        rows = await self.fetch(
            f"SELECT substr({self.as_json(column) or column.label}, 1, {_DOCUMENT_CHARS}) "
            f"FROM {self.rows_sql} WHERE {column.label} IS NOT NULL LIMIT {_MOST_DOCUMENTS}"
        )
        texts = [text for (text,) in rows]
        uncut = len(texts) < _MOST_DOCUMENTS and all(len(each) < _DOCUMENT_CHARS for each in texts)
        return texts, self.complete and uncut
