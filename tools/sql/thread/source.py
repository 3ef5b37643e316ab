"""One thread's files and earlier results, as a DataSource for one tool call."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from config.access import THREAD_SOURCE, Rights
from tools.context import ToolContext
from tools.results import Lineage, QueryResult, ResultStore
from tools.sql.duckdb.names import column_names
from tools.sql.duckdb.runtime import DuckDB
from tools.sql.duckdb.stored import StoredColumn, StoredTable, UnreadableFile
from tools.sql.duckdb.table_source import DIALECT, TableSource, described
from tools.sql.errors import UNDEFINED_TABLE, QueryFailed
from tools.sql.results.recorder import as_recorded
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.source import DataSource, QueryRun, SampleDepth, ValidQuery
from tools.sql.thread.file_tables import FileTable, FileTables
from tools.sql.thread.notices import cut_off_notice, reading_notices

OpenSource = Callable[[str, ToolContext], Awaitable[DataSource]]

_TYPES = {"number": "DOUBLE", "time": "TIMESTAMP", "text": "VARCHAR"}
_CUT_OFF = (
    "Caution: this rests on {name}, which was cut off at {rows:,} rows, so counts, totals and "
    "rankings here cover only that part. For the whole, aggregate in {name}'s own source. "
    "Otherwise say that it is a part."
)


@dataclass(frozen=True)
class ThreadTables:
    """What the source `thread` is made of. All threads and profiles share it."""

    duckdb: DuckDB
    files: FileTables
    results: ResultStore

    async def open(self, context: ToolContext, rights: Rights, opener: OpenSource) -> DataSource:
        """A saved query that is repeated sees its own inputs, and nothing of the thread."""
        if context.inputs:
            return ThreadSource(self, replace(context, results={}), rights, (), opener)
        files = await self.files.listed(context.thread_id, rights)
        return ThreadSource(self, context, rights, files, opener)


class ThreadSource(DataSource):
    """A result is a file only while a query reads it, so Redis alone decides how long it lasts."""

    dialect = DIALECT

    def __init__(
        self,
        tables: ThreadTables,
        context: ToolContext,
        rights: Rights,
        files: Sequence[FileTable],
        opener: OpenSource,
    ) -> None:
        self.rights = rights
        self._tables = tables
        self._context = context
        self._files = {each.table.name: each for each in files}
        self._open = opener
        self._results: dict[str, QueryResult] = {}
        self._schema: Schema | None = None

    async def schema(self, max_age: float = 3) -> Schema:
        if self._schema is None:
            ids = self._context.results
            stored = await self._tables.results.by_id(list(ids.values()))
            tables = [each.table for each in self._files.values()]
            tables += [_outline(name, stored[each]) for name, each in ids.items() if each in stored]
            self._schema = Schema(tuple(map(described, tables)))
        return self._schema

    async def validate(self, sql: str) -> ValidQuery:
        return await self._names_only().validate(sql)

    async def estimate(self, query: ValidQuery) -> float:
        async with self._loaded(await self._names_only().needed(query.sql)) as source:
            return await source.estimate(query)

    async def execute(
        self, query: ValidQuery, max_cost: float = math.inf, max_rows: int | None = None
    ) -> QueryResult:
        """`max_cost` applies to the inputs that are run again. The query burdens no database."""
        async with self._loaded(await self._names_only().needed(query.sql), max_cost) as source:
            result = await source.execute(query, max_rows=max_rows)
        inputs = {name: self._results[name] for name in query.tables if name in self._results}
        files = [self._files[name] for name in query.tables if name in self._files]
        return result.model_copy(
            update={
                "source": THREAD_SOURCE,
                "inputs": {name: each.query for name, each in inputs.items()},
                "files": tuple(dict.fromkeys(each.file for each in files)),
                "lineage": self._lineage(inputs, files),
            }
        )

    async def run(self, sql: str, max_cost: float = math.inf) -> QueryRun:
        result = (await super().run(sql, max_cost)).result
        lineage = result.lineage
        return QueryRun(
            result,
            lineage.tables,
            cautions=tuple(_CUT_OFF.format(name=n, rows=r) for n, r in lineage.cut_off.items()),
            notices=lineage.notices,
            row_security=lineage.row_security,
        )

    async def sample_values(
        self, table: Table, columns: Sequence[TableColumn], depth: SampleDepth
    ) -> dict[str, Values]:
        async with self._loaded([table.name]) as source:
            return await source.sample_values(table, columns, depth)

    async def ping(self) -> None:
        """There is no server to reach."""

    async def write_rights(self) -> str | None:
        return None

    async def rule_problems(self) -> list[str]:
        return []

    def _names_only(self) -> TableSource:
        """Checking a query needs only the names, so nothing is fetched that it does not read."""
        names = [*self._files, *self._context.results, *self._context.inputs]
        tables = [StoredTable(name, "/", (), 0) for name in names]
        return self._tables.duckdb.source(tables, self.rights)

    @asynccontextmanager
    async def _loaded(
        self, names: Collection[str], max_cost: float = math.inf
    ) -> AsyncIterator[TableSource]:
        with self._tables.files.scratch(self._context.thread_id) as folder:
            tables = [
                await self._file(name)
                if name in self._files
                else await self._as_table(name, await self._result(name, max_cost), folder)
                for name in names
            ]
            yield self._tables.duckdb.source(tables, self.rights)

    async def _file(self, name: str) -> StoredTable:
        if table := await self._tables.files.on_disk(self._context.thread_id, self._files[name]):
            return table
        raise QueryFailed(
            f"The rows of {name} are not stored on this worker, so its file must be sent again.",
            code=UNDEFINED_TABLE,
        )

    async def _result(self, name: str, max_cost: float) -> QueryResult:
        if name in self._results:
            return self._results[name]
        if query := self._context.inputs.get(name):
            context = replace(self._context, inputs=query.inputs)
            run = await (await self._open(query.source, context)).run(query.sql, max_cost)
            result = as_recorded(run, query.source, query.display)
        elif stored := await self._tables.results.get([self._context.results[name]]):
            [result] = stored
        else:
            raise QueryFailed(
                f"The result {name} has expired, and its rows are no longer stored.",
                hint="Run its query again, and use the new result.",
                code=UNDEFINED_TABLE,
            )
        self._results[name] = result
        return result

    async def _as_table(self, name: str, result: QueryResult, folder: Path) -> StoredTable:
        try:
            return await self._tables.duckdb.load_result(result, name, folder)
        except UnreadableFile:
            hint = "Run its query again, with fewer rows and at least one column."
            raise QueryFailed(f"The result {name} cannot be a table.", hint=hint) from None

    def _lineage(self, inputs: dict[str, QueryResult], files: Sequence[FileTable]) -> Lineage:
        language, with_values = self._context.language, self.rights.send_rows_to_model
        earlier = [each.lineage for each in inputs.values()]
        cut_off = {name: len(each.rows) for name, each in inputs.items() if each.truncated}
        return Lineage(
            tables=_merged(
                *(each.lineage.tables or [name] for name, each in inputs.items()),
                (each.source for each in files),
            ),
            row_security=_merged(*(each.row_security for each in earlier)),
            notices=_merged(
                *(each.notices for each in earlier),
                (cut_off_notice(name, rows, language) for name, rows in cut_off.items()),
                *(reading_notices(each, language, with_values) for each in files),
            ),
            cut_off={name: n for each in earlier for name, n in each.cut_off.items()} | cut_off,
        )


def _merged(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for group in groups for each in group))


def _outline(name: str, result: QueryResult) -> StoredTable:
    """A result's table with approximate types, which are known without loading it."""
    names = column_names(column.name for column in result.columns)
    types = (_TYPES[column.kind] for column in result.columns)
    return StoredTable(name, "/", tuple(map(StoredColumn, names, types)), len(result.rows))
