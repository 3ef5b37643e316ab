"""What MySQL's and Trino's samples share. Neither engine can cheaply pick rows at random."""

from collections.abc import Sequence
from typing import Any

from tools.sql.common.limits import Limits
from tools.sql.common.source import EngineBackend
from tools.sql.schema.tables import Table
from tools.sql.schema.values.row_sample import RowSample


class FirstRows(RowSample):
    """The first `limits.rows` rows, of the columns that the profile may read."""

    def __init__(
        self, backend: EngineBackend, table: Table, limits: Limits, complete: bool
    ) -> None:
        labels = ", ".join(column.label for column in table.columns)
        self.select = f"SELECT {labels} FROM {table.full_label}"
        super().__init__(f"({self.select} LIMIT {limits.rows}) AS head", complete=complete)
        self.backend, self.table, self.limits = backend, table, limits

    async def fetch(self, sql: str) -> Sequence[Sequence[Any]]:
        return (await self.backend.fetch(sql, self.limits)).rows

    async def table_rows(self, sampled: int) -> float | None:
        if self.complete:
            return sampled
        # Statistics that have fewer rows than were just read are stale or missing.
        estimate = await self.backend.rows_read(self.select)
        return estimate if estimate > 0.8 * sampled else None


async def is_small(backend: EngineBackend, table: Table, limits: Limits) -> bool:
    """Whether the table has no more rows than a sample does."""
    rows = f"SELECT 1 AS one FROM {table.full_label} LIMIT {limits.rows + 1}"
    [(count,)] = (await backend.fetch(f"SELECT count(*) FROM ({rows}) AS head", limits)).rows
    return int(count or 0) <= limits.rows
