"""The Engine and the DataSource for a folder of data files."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from config.access import Rights
from tools.results import QueryResult
from tools.sql.common.text_filters import tables_named, text_filters
from tools.sql.duckdb.folder.access import FolderTable, apply_rights
from tools.sql.duckdb.folder.cache import DataFile, FolderCache
from tools.sql.duckdb.names import table_name, unique
from tools.sql.duckdb.runtime import DuckDB
from tools.sql.duckdb.stored import StoredTable, UnreadableFile
from tools.sql.duckdb.table_source import DIALECT, TableSource
from tools.sql.errors import DatabaseUnavailable
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.values.row_sample import RowSample
from tools.sql.source import DataSource, QueryRun, SampleDepth, TextFilter, ValidQuery
from tools.sql.thread.file_tables import FileTable
from tools.sql.thread.notices import reading_notices

log = logging.getLogger(__name__)

_ANY_AGE = math.inf
_NO_ROLES = (
    "The profile has a role, which cannot narrow a folder of data files, so nothing runs for it. "
    "Remove `role` in docmind.toml, and use `tables` and `hidden_columns`."
)


class FolderEngine:
    """A folder and its sub-folders as one database. Closing it leaves `duckdb` open."""

    def __init__(self, duckdb: DuckDB, folder: Path) -> None:
        self.duckdb = duckdb
        self.cache = FolderCache(duckdb, folder)
        self._sources: dict[tuple[Rights, str], FolderSource] = {}
        self._files: tuple[DataFile, ...] = ()
        self._scanned_at = -math.inf
        self._refresh: asyncio.Task[None] | None = None

    def source(self, rights: Rights, language: str = "en") -> "FolderSource":
        if (rights, language) not in self._sources:
            self._sources[rights, language] = FolderSource(self, rights, language)
        return self._sources[rights, language]

    async def files(self, max_age: float = 3) -> tuple[DataFile, ...]:
        """Every data file, with its tables or its problem. It is for operators: no rights apply."""
        oldest = time.monotonic() - max_age
        while self._scanned_at <= oldest:
            if not self._refresh or self._refresh.done():
                self._refresh = asyncio.create_task(self._scan())
            # A conversion goes on when one asker gives up, since the next one needs it too.
            await asyncio.shield(self._refresh)
        return self._files

    async def close(self) -> None:
        if self._refresh:
            self._refresh.cancel()
            await asyncio.gather(self._refresh, return_exceptions=True)

    async def _scan(self) -> None:
        started = time.monotonic()
        try:
            files = await self.cache.refresh()
        except OSError as error:
            raise _cache_unusable(error) from None
        if files != self._files:
            for problem in {each.problem for each in files} - {f.problem for f in self._files}:
                if problem:
                    log.warning("A data file was left out. %s", problem)
            self._files = files
        self._scanned_at = started


class FolderSource(DataSource):
    """The folder as one profile may read it.

    A query's connection is given copies of the files that lack the hidden columns, so no way of
    writing the query can reach those.
    """

    dialect = DIALECT

    def __init__(self, engine: FolderEngine, rights: Rights, language: str) -> None:
        self.rights = rights
        self._language = language
        self._engine = engine
        self._files: tuple[DataFile, ...] | None = None
        self._source = engine.duckdb.source((), rights)
        self._schema = Schema(())
        self._problems: list[str] = []
        self._lock = asyncio.Lock()

    async def tables(self, max_age: float = 3) -> dict[str, StoredTable]:
        """The tables that the profile may read, by name, with their row counts and notes."""
        return {table.name: table for table in (await self._current(max_age)).tables}

    async def schema(self, max_age: float = 3) -> Schema:
        """New rows give a new Schema too, so that values learned from the old rows are dropped."""
        await self._current(max_age)
        return self._schema

    async def validate(self, sql: str) -> ValidQuery:
        return await (await self._current()).validate(sql)

    async def estimate(self, query: ValidQuery) -> float:
        return await (await self._current()).estimate(query)

    async def execute(
        self, query: ValidQuery, max_cost: float = math.inf, max_rows: int | None = None
    ) -> QueryResult:
        return await (await self._current(max_age=0)).execute(query, max_cost, max_rows)

    async def run(self, sql: str, max_cost: float = math.inf) -> QueryRun:
        """The notices say what was assumed or left out when the files were read."""
        run = await super().run(sql, max_cost)
        tables, with_values = await self.tables(_ANY_AGE), self.rights.send_rows_to_model
        read = (FileTable(table=tables[name], file=name) for name in run.tables if name in tables)
        notices = (
            text for each in read for text in reading_notices(each, self._language, with_values)
        )
        return replace(run, notices=tuple(notices))

    def in_language(self, language: str) -> "FolderSource":
        return self._engine.source(self.rights, language)

    async def sample_values(
        self, table: Table, columns: Sequence[TableColumn], depth: SampleDepth
    ) -> dict[str, Values]:
        return await (await self._current()).sample_values(table, columns, depth)

    async def row_sample(self, table: Table, depth: SampleDepth) -> RowSample | None:
        return await (await self._current()).row_sample(table, depth)

    async def text_filters(self, sql: str) -> list[TextFilter]:
        return list(text_filters(sql, "duckdb", await self.schema(_ANY_AGE)))

    def tables_named(self, sql: str) -> list[str]:
        return tables_named(sql, "duckdb")

    async def ping(self) -> None:
        await self._engine.cache.check()

    async def write_rights(self) -> str | None:
        return None

    async def rule_problems(self) -> list[str]:
        await self._current(max_age=0)
        return list(self._problems)

    async def _current(self, max_age: float = 3) -> TableSource:
        if self.rights.role:
            raise DatabaseUnavailable(_NO_ROLES)
        await self._engine.files(max_age)
        async with self._lock:
            files = await self._engine.files(_ANY_AGE)
            if files is not self._files:
                allowed = apply_rights(self.rights, _named_tables(files))
                tables = [await self._narrowed(table, names) for table, names in allowed.tables]
                source = self._engine.duckdb.source(tables, self.rights)
                self._schema = replace(await source.schema(), concealed=allowed.concealed)
                self._source, self._files, self._problems = source, files, allowed.problems
            return self._source

    async def _narrowed(self, table: StoredTable, names: list[str]) -> StoredTable:
        if len(names) == len(table.columns):
            return table
        try:
            return await self._engine.cache.copy_columns(table, names)
        except (OSError, UnreadableFile) as error:
            raise _cache_unusable(error) from None


def _cache_unusable(error: Exception) -> DatabaseUnavailable:
    log.warning("The cache of data files cannot be used: %s", error)
    return DatabaseUnavailable(
        "The data files cannot be converted. Check that DOCMIND_HOME is writable and has space."
    )


def _named_tables(files: Sequence[DataFile]) -> list[FolderTable]:
    """Where two files would give one name, both get their suffix: deals_csv and deals_xlsx."""
    pairs = [(file, table) for file in files for table in file.tables]
    uses = Counter(table.name for _, table in pairs)
    names = unique(
        f"{table.name}_{PurePosixPath(file.name).suffix[1:].lower()}"
        if uses[table.name] > 1
        else table.name
        for file, table in pairs
    )
    return [
        FolderTable(replace(table, name=name), (table.name, table_name(file.name)))
        for (file, table), name in zip(pairs, names, strict=True)
    ]
