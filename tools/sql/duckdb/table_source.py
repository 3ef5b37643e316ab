"""A DataSource over a list of Parquet tables."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

from config.access import Rights
from config.settings import Settings
from tools.child_process import ChildCrashed, ChildStopped, ChildTimedOut
from tools.results import Column, QueryResult, type_of
from tools.sql.duckdb import failures
from tools.sql.duckdb.names import label
from tools.sql.duckdb.pool import ChildPool
from tools.sql.duckdb.sampling import ParquetSample
from tools.sql.duckdb.stored import StoredTable
from tools.sql.errors import Costly, DatabaseUnavailable
from tools.sql.query_span import counted, query_span
from tools.sql.quoting import identifier
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.values.row_sample import SAMPLE_BYTES
from tools.sql.source import DataSource, Dialect, SampleDepth, ValidQuery

DIALECT = Dialect(
    "DuckDB",
    "Its SQL is close to PostgreSQL's. Format dates with strftime(day, '%Y-%m'), since there is no "
    "to_char. / never rounds to a whole number, and // does. ~ must match the whole text.",
)

_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)")
_TIME = re.compile(r"DATE|TIMESTAMP[A-Z_ ]*")
_VALUE_CHARS = 100
_ROWS_PER_PAGE = 150


class TableSource(DataSource):
    """Reads the given tables and nothing else. Constructing one does no work.

    Of the rights it applies only `send_rows_to_model`: the caller chooses the tables.
    """

    dialect = DIALECT

    def __init__(
        self, pool: ChildPool, settings: Settings, tables: Sequence[StoredTable], rights: Rights
    ) -> None:
        self.rights = rights
        self.tables = tuple(tables)
        self._pool = pool
        self._settings = settings

    async def schema(self, max_age: float = 3) -> Schema:
        return self._schema

    async def validate(self, sql: str) -> ValidQuery:
        reply = await self._query(sql)
        return ValidQuery(reply["sql"], tuple(reply["tables"]))

    async def needed(self, sql: str) -> list[str]:
        """The tables that must exist for the query to run, even if it does not read them."""
        return list((await self._query(sql))["named"])

    async def estimate(self, query: ValidQuery) -> float:
        return float((await self._query(query.sql, estimate=True))["cost"])

    async def execute(
        self, query: ValidQuery, max_cost: float = math.inf, max_rows: int | None = None
    ) -> QueryResult:
        with query_span(self.dialect, query) as span:
            return counted(span, await self._fetch(query, max_cost, max_rows))

    async def _fetch(self, query: ValidQuery, max_cost: float, max_rows: int | None) -> QueryResult:
        most = self._settings.sql_max_rows
        reply = await self._query(
            query.sql,
            max_cost=None if max_cost == math.inf else max_cost,
            limits=self._limits(most if max_rows is None else min(most, max_rows)),
        )
        if "rows" not in reply:
            raise Costly(query.sql, reply["cost"])
        columns = tuple(
            Column(name=name, kind=_kind(each), type=type_of(each))
            for name, each in reply["columns"]
        )
        return QueryResult(
            sql=query.sql, columns=columns, rows=reply["rows"], truncated=reply["truncated"]
        )

    async def sample_values(
        self, table: Table, columns: Sequence[TableColumn], depth: SampleDepth
    ) -> dict[str, Values]:
        if not columns:
            return {}
        most_rows = depth.pages * _ROWS_PER_PAGE
        names = [identifier(column.name) for column in columns]
        parts = " UNION ALL ".join(
            f"(SELECT {n} AS n, left({name}::VARCHAR, {_VALUE_CHARS + 1}) AS v, count(*) AS times "
            f"FROM head WHERE {name} IS NOT NULL GROUP BY 2 "
            f"ORDER BY 3 DESC, 2 LIMIT {depth.values + 1})"
            for n, name in enumerate(names)
        )
        reply = await self._query(
            f"WITH head AS (SELECT {', '.join(names)} FROM main.{identifier(table.name)} "
            f"LIMIT {most_rows}) SELECT n, v FROM ({parts}) ORDER BY n, times DESC, v",
            seconds=depth.seconds,
            limits=self._limits(len(names) * (depth.values + 1)),
        )
        found: list[list[str]] = [[] for _ in columns]
        for position, value in reply["rows"]:
            found[int(position)].append(value)
        rows = next(each.rows for each in self.tables if each.name == table.name)
        read_all = rows <= most_rows and not reply["truncated"]
        values = {}
        for column, seen in zip(columns, found, strict=True):
            kept = tuple(each for each in seen[: depth.values] if len(each) <= _VALUE_CHARS)
            values[column.name] = Values(kept, complete=read_all and len(kept) == len(seen))
        return values

    async def row_sample(self, table: Table, depth: SampleDepth) -> ParquetSample:
        most_rows = depth.pages * _ROWS_PER_PAGE
        limits = {"max_rows": most_rows, "max_bytes": SAMPLE_BYTES}

        async def fetch(sql: str) -> Any:
            return (await self._query(sql, depth.seconds, limits=limits))["rows"]

        rows = next((each.rows for each in self.tables if each.name == table.name), 0)
        return ParquetSample(fetch, table, rows, most_rows)

    async def ping(self) -> None:
        """There is no server to reach."""

    async def write_rights(self) -> str | None:
        return None

    async def rule_problems(self) -> list[str]:
        return []

    @cached_property
    def _schema(self) -> Schema:
        return Schema(tuple(map(described, self.tables)))

    def _limits(self, max_rows: int) -> dict[str, int]:
        return {"max_rows": max_rows, "max_bytes": self._settings.sql_max_bytes}

    async def _query(self, sql: str, seconds: float | None = None, **how: Any) -> dict[str, Any]:
        """The child checks the SQL on every request, so a stale ValidQuery gains nothing."""
        seconds = seconds or self._settings.sql_timeout_seconds
        tables = {
            table.name: {
                "path": table.path,
                "intervals": [each.name for each in table.columns if each.type == "INTERVAL"],
            }
            for table in self.tables
        }
        sql = sql.encode(errors="replace").decode()  # DuckDB cannot take a lone surrogate
        try:
            reply = await self._pool.request("query", seconds, sql=sql, tables=tables, **how)
        except ChildTimedOut:
            raise failures.timed_out(seconds) from None
        except ChildCrashed:
            raise failures.out_of_memory() from None
        except ChildStopped as error:
            message = f"The process that reads data files stopped ({error}). Try again."
            raise DatabaseUnavailable(message) from None
        if "problem" in reply:
            raise failures.failure(reply, self.tables, self.rights.send_rows_to_model)
        return reply


def described(table: StoredTable) -> Table:
    columns = tuple(
        TableColumn(each.name, label(each.name), _type_name(each.type), _kind(each.type))
        for each in table.columns
    )
    name = label(table.name)
    return Table("main", table.name, name, f"main.{name}", "table", None, columns)


def _type_name(duckdb_type: str) -> str:
    known = {"VARCHAR": "text", "TIMESTAMP WITH TIME ZONE": "timestamptz"}
    return known.get(duckdb_type, duckdb_type.lower())


def _kind(duckdb_type: str) -> Literal["number", "time", "text"]:
    if _NUMBER.fullmatch(duckdb_type):
        return "number"
    return "time" if _TIME.fullmatch(duckdb_type) else "text"
