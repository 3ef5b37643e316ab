"""Reads the values of a table's text columns, at a cost that does not grow with the table."""

from collections.abc import Sequence

from tools.sql.postgres.catalog.cache import Catalog
from tools.sql.postgres.connection.database import Database
from tools.sql.postgres.connection.encoding import UNDECODED
from tools.sql.postgres.connection.fetch import literal
from tools.sql.postgres.guard.read_only import check_query
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.source import SampleDepth

_VALUE_CHARS = 100

_ROWS_PER_PAGE = 150
_VIEW_COST_PER_PAGE = 5  # the planner's cost of reading a full page

# The pages of the table with all its partitions and children, and whether any is foreign.
_SIZE = """
WITH RECURSIVE family (oid) AS (
    SELECT {table}::regclass::oid
    UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid
)
SELECT coalesce(sum(pg_relation_size(oid)), 0)::int8 / current_setting('block_size')::int,
    bool_or(relkind = 'f')
FROM family JOIN pg_class USING (oid)"""
# The view shows only what the role may read, and nothing where row security applies.
_STATISTICS = """
SELECT attname, most_common_vals::text::text[] FROM pg_stats
WHERE schemaname = {schema} AND tablename = {table} AND attname IN ({columns})
    AND most_common_vals IS NOT NULL ORDER BY inherited"""


async def sample(
    database: Database,
    catalog: Catalog,
    table: Table,
    columns: Sequence[TableColumn],
    depth: SampleDepth,
) -> dict[str, Values]:
    """By column name. Raises QueryFailed if the table is locked or slow."""
    source = table.full_label
    select = f"SELECT {', '.join(column.label for column in table.columns)} FROM {source}"
    if "view" in table.kind:
        await check_query(select, catalog)
    if table.kind == "view":
        # A view cannot be sampled, so it is read only if all of it is cheap.
        [([explained],)] = await database.try_look_up(
            f"EXPLAIN (FORMAT JSON) {select}", depth.seconds
        )
        plan = explained["Plan"]
        if plan["Total Cost"] > depth.pages * _VIEW_COST_PER_PAGE or "'Foreign Scan'" in str(plan):
            return {}
        return await _read(database, source, columns, depth)

    [(pages, foreign)] = await database.try_look_up(
        _SIZE.format(table=literal(source)), depth.seconds
    )
    if not (foreign or pages):
        return {column.name: Values((), complete=True) for column in columns}
    if not foreign and pages <= depth.pages:
        return await _read(database, source, columns, depth)
    sampled = {}
    if not foreign:  # a foreign partition would ignore TABLESAMPLE
        source += f" TABLESAMPLE SYSTEM ({100 * depth.pages / pages:.8f}) REPEATABLE (0)"
        sampled = await _read(database, source, columns, depth)
    statistics = _STATISTICS.format(
        schema=literal(table.schema),
        table=literal(table.name),
        columns=", ".join(literal(column.name) for column in columns),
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
