"""Samples a table's rows and text values, at a cost that does not grow with the table."""

import re
from collections.abc import Sequence
from typing import Any

from tools.sql.postgres.catalog.cache import SnapshotCache
from tools.sql.postgres.connection.database import Database
from tools.sql.postgres.connection.encoding import UNDECODED
from tools.sql.postgres.connection.fetch import e_string
from tools.sql.postgres.guard.read_only import check_query
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.values.row_sample import ColumnSummary, RowSample
from tools.sql.source import SampleDepth

_VALUE_CHARS = 100

_ROWS_PER_PAGE = 150
_COST_PER_PAGE = 5  # the planner's cost of reading a full page
_INDEXED_COLUMNS = 8
_TEXT_ARRAY = re.compile(r"(text|varchar|character)(\(\d+\))?\[\]")

# The pages of the table with all its partitions and children, whether any is foreign, and whether
# row security applies to it.
_SIZE = """
WITH RECURSIVE family (oid) AS (
    SELECT {table}::regclass::oid
    UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid
)
SELECT coalesce(sum(pg_relation_size(oid)), 0)::int8 / current_setting('block_size')::int,
    bool_or(relkind = 'f'), row_security_active({table}::regclass::oid)
FROM family JOIN pg_class USING (oid)"""
# The view shows only what the role may read, and nothing where row security applies.
_STATISTICS = """
SELECT attname, most_common_vals::text::text[] FROM pg_stats
WHERE schemaname = {schema} AND tablename = {table} AND attname IN ({columns})
    AND most_common_vals IS NOT NULL ORDER BY inherited"""


class PageSample(RowSample):
    """Pages that are spread over the whole table. Row security applies to them as to any query."""

    def __init__(
        self,
        database: Database,
        table: Table,
        depth: SampleDepth,
        share: float = 1,
        hides_rows: bool = False,
    ) -> None:
        source = table.full_label
        if share < 1:
            source += f" TABLESAMPLE SYSTEM ({100 * share:.8f}) REPEATABLE (0)"
        super().__init__(source, complete=share >= 1, representative=True)
        self.is_empty = False
        self._database, self._table, self._depth = database, table, depth
        self._share, self._hides_rows = min(share, 1), hides_rows

    async def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return await self._database.try_look_up(sql, self._depth.seconds)

    def as_text(self, expression: str) -> str:
        return f"{expression}::text"

    def as_json(self, column: TableColumn) -> str | None:
        if _TEXT_ARRAY.fullmatch(column.type):
            return f"to_json({column.label}::text[])::text"
        return f"{column.label}::text" if column.type in ("json", "jsonb") else None

    async def table_rows(self, sampled: int) -> float | None:
        """The planner's count is not used: it may be stale, and it ignores row security."""
        is_telling = self.complete or sampled  # The sample may have met only emptied pages.
        return sampled / self._share if is_telling and not self._hides_rows else None

    async def whole_table(self, columns: Sequence[TableColumn]) -> dict[str, ColumnSummary]:
        found = {}
        for column in [each for each in columns if each.kind == "time"][:_INDEXED_COLUMNS]:
            select = f"SELECT {', '.join(self.ends(column))} FROM {self._table.full_label}"
            if await _is_cheap(self._database, select, self._depth):
                [(first, last)] = await self.fetch(select)
                found[column.name] = ColumnSummary(first=first, last=last)
        return found


async def row_sample(
    database: Database, catalog: SnapshotCache, table: Table, depth: SampleDepth
) -> PageSample | None:
    """None for a costly view or a foreign table. Raises QueryFailed if it is locked or slow."""
    source = table.full_label
    select = f"SELECT {', '.join(column.label for column in table.columns)} FROM {source}"
    if "view" in table.kind:
        await check_query(select, catalog)
    if table.kind == "view":
        # A view cannot be sampled, so it is read only if all of it is cheap.
        is_cheap = await _is_cheap(database, select, depth)
        return PageSample(database, table, depth) if is_cheap else None
    [(pages, foreign, hides_rows)] = await database.try_look_up(
        _SIZE.format(table=e_string(source)), depth.seconds
    )
    if foreign:  # a foreign partition would ignore TABLESAMPLE
        return None
    rows = PageSample(database, table, depth, depth.pages / max(pages, 1), hides_rows)
    rows.is_empty = not pages
    return rows


async def _is_cheap(database: Database, select: str, depth: SampleDepth) -> bool:
    [([explained],)] = await database.try_look_up(f"EXPLAIN (FORMAT JSON) {select}", depth.seconds)
    plan = explained["Plan"]
    is_small: bool = plan["Total Cost"] <= depth.pages * _COST_PER_PAGE
    return is_small and "'Foreign Scan'" not in str(plan)


async def sample(
    database: Database,
    catalog: SnapshotCache,
    table: Table,
    columns: Sequence[TableColumn],
    depth: SampleDepth,
) -> dict[str, Values]:
    """By column name. Raises QueryFailed if the table is locked or slow."""
    rows = await row_sample(database, catalog, table, depth)
    if rows and rows.is_empty:
        return {column.name: Values((), complete=True) for column in columns}
    sampled = await _read(database, rows.rows_sql, columns, depth) if rows else {}
    if table.kind == "view" or (rows and rows.complete):
        return sampled
    statistics = _STATISTICS.format(
        schema=e_string(table.schema),
        table=e_string(table.name),
        columns=", ".join(e_string(column.name) for column in columns),
    )
    common = dict(await database.try_look_up(statistics, depth.seconds))
    found = {}
    for name in (column.name for column in columns):
        seen = [each.rstrip() for each in common.get(name, ()) if _is_whole(each)]
        seen = [*(sampled[name].seen if sampled else ()), *seen]
        found[name] = Values(tuple(dict.fromkeys(seen))[: depth.values], complete=False)
    return found


async def _read(
    database: Database, source: str, columns: Sequence[TableColumn], depth: SampleDepth
) -> dict[str, Values]:
    most_rows = depth.pages * _ROWS_PER_PAGE
    cells = ", ".join(
        f'left({_as_text(column)}, {_VALUE_CHARS + 1}) COLLATE "C" AS c{n}'
        for n, column in enumerate(columns)
    )
    lists = ", ".join(
        f"ARRAY(SELECT c{n} FROM sample WHERE c{n} IS NOT NULL GROUP BY 1 "
        f"ORDER BY count(*) DESC, 1 LIMIT {depth.values + 1})"
        for n in range(len(columns))
    )
    [(rows, *found)] = await database.try_look_up(
        f"WITH sample AS (SELECT {cells} FROM {source} LIMIT {most_rows}) "
        f"SELECT (SELECT count(*) FROM sample), {lists}",
        depth.seconds,
    )
    values = {}
    for column, seen in zip(columns, found, strict=True):
        kept = tuple(each for each in seen[: depth.values] if _is_whole(each))
        values[column.name] = Values(kept, complete=rows < most_rows and len(kept) == len(seen))
    return values


def _is_whole(value: str) -> bool:
    """A value that was cut, or not fully decoded, would match nothing in a filter."""
    return len(value) <= _VALUE_CHARS and UNDECODED not in value


def _as_text(column: TableColumn) -> str:
    # A cast from a type that is not built in could run the database's own code.
    return f"nullif(concat({column.label}), '')" if "." in column.type else f"{column.label}::text"
