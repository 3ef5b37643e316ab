"""Samples a Trino table: its first rows, and its connector's statistics for the rest."""

import re
from collections.abc import Sequence

from tools.sql.common.limits import Limits
from tools.sql.common.sampling import FirstRows, is_small
from tools.sql.common.source import EngineBackend
from tools.sql.schema.tables import Table, TableColumn
from tools.sql.schema.values.row_sample import ColumnSummary, RowSample

_TEXT = r"varchar(\(\d+\))?"
_NESTED = re.compile(rf"json|array\({_TEXT}\)|map\({_TEXT}, ({_TEXT}|json|bigint|integer|double)\)")


class _TrinoSample(FirstRows):
    def as_json(self, column: TableColumn) -> str | None:
        is_nested = _NESTED.fullmatch(column.type)
        return f"json_format(CAST({column.label} AS json))" if is_nested else None

    async def whole_table(self, columns: Sequence[TableColumn]) -> dict[str, ColumnSummary]:
        """Statistics are asked of a query, so that Trino's row filters and masks apply to them."""
        ordered = {column.name for column in columns if column.kind != "text"}
        rows = await self.fetch(f"SHOW STATS FOR ({self.select})")
        return {
            name: ColumnSummary(nulls and float(nulls), *(ends if name in ordered else ()))
            for name, _, _, nulls, _, *ends in rows
            if name
        }


async def row_sample(backend: EngineBackend, table: Table, limits: Limits) -> RowSample:
    return _TrinoSample(backend, table, limits, await is_small(backend, table, limits))
