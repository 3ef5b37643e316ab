"""Samples a MySQL table's rows, at a cost that does not grow with the table."""

from collections.abc import Sequence

from tools.sql.common.limits import Limits
from tools.sql.common.sampling import FirstRows, is_small
from tools.sql.common.source import EngineBackend
from tools.sql.schema.tables import Table, TableColumn
from tools.sql.schema.values.row_sample import ColumnSummary, RowSample

_INDEXED_COLUMNS = 8
_END_ROWS = 2000


class _MySQLSample(FirstRows):
    def __init__(
        self, backend: EngineBackend, table: Table, limits: Limits, complete: bool
    ) -> None:
        super().__init__(backend, table, limits, complete)
        if table.primary_key and not complete:
            # Rows are stored in the key's order, so its two ends have the oldest and the newest.
            ends = (
                f"({self.select} ORDER BY {', '.join(f'{key} {way}' for key in table.primary_key)} "
                f"LIMIT {min(_END_ROWS, limits.rows // 2)})"
                for way in ("DESC", "ASC")
            )
            self.rows_sql, self.representative = f"({' UNION ALL '.join(ends)}) AS head", True

    def as_json(self, column: TableColumn) -> str | None:
        return f"CAST({column.label} AS CHAR)" if column.type == "json" else None

    async def whole_table(self, columns: Sequence[TableColumn]) -> dict[str, ColumnSummary]:
        found = {}
        for column in [each for each in columns if each.kind == "time"][:_INDEXED_COLUMNS]:
            select = f"SELECT {', '.join(self.ends(column))} FROM {self.table.full_label}"
            # This is what the plan says when an index gives both ends.
            if "optimized away" in str(await self.fetch(f"EXPLAIN FORMAT=TRADITIONAL {select}")):
                [(first, last)] = await self.fetch(select)
                found[column.name] = ColumnSummary(first=first, last=last)
        return found


async def row_sample(backend: EngineBackend, table: Table, limits: Limits) -> RowSample:
    return _MySQLSample(backend, table, limits, await is_small(backend, table, limits))
