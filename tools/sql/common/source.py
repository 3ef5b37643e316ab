"""The DataSource of an engine whose queries are checked with sqlglot."""

import asyncio
import math
import re
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

from config.access import Rights
from config.settings import Settings
from tools.results import QueryResult
from tools.sql.common.access.hidden_columns import column_hint
from tools.sql.common.access.policy import Policy
from tools.sql.common.access.rules import mentions
from tools.sql.common.access.visible_schema import narrowed_schema
from tools.sql.common.catalog import CatalogCache, name_key
from tools.sql.common.guard.grammar import Grammar
from tools.sql.common.limits import Limits
from tools.sql.common.text_filters import tables_named, text_filters
from tools.sql.errors import (
    QUERY_CANCELED,
    UNDEFINED_COLUMN,
    Costly,
    DatabaseUnavailable,
    QueryFailed,
)
from tools.sql.query_span import counted, query_span
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.values.row_sample import SAMPLE_BYTES, RowSample
from tools.sql.source import DataSource, Dialect, SampleDepth, TextFilter, ValidQuery

ROW_COST = 0.02  # of reading one row, on the scale of SQL_APPROVAL_COST
_ROWS_PER_PAGE, _PAGE_BYTES, _VALUE_CHARS = 150, 8192, 100
_TEXT_TYPE = re.compile(r"(var)?char|(tiny|medium|long)?text|enum|set")


class EngineBackend(Protocol):
    """What an engine supplies. Its errors have PostgreSQL's SQLSTATEs, as all of DocMind's do.

    Class 42 is for errors that arise before any row is read, and so quote no stored value.
    """

    dialect: Dialect
    grammar: Grammar
    settings: Settings
    catalogs: CatalogCache

    async def fetch(self, sql: str, limits: Limits) -> QueryResult: ...

    async def rows_read(self, sql: str) -> float:
        """How many rows the planner expects the query to handle."""

    async def row_sample(self, table: Table, limits: Limits) -> RowSample:
        """About `limits.rows` rows of a table that the profile may read."""

    async def ping(self) -> None: ...

    async def write_rights(self) -> str | None: ...


class GuardedSource(DataSource):
    """One database, as one profile may read it. See `DataSource` for what each method promises."""

    def __init__(self, backend: EngineBackend, rights: Rights) -> None:
        self.dialect, self.rights = backend.dialect, rights
        self._backend = backend
        self._policy: Policy | None = None
        self._described: tuple[Policy, Schema] | None = None

    async def schema(self, max_age: float = 3) -> Schema:
        policy = await self._current_policy(max_age, force=not max_age)
        if self._described is None or self._described[0] is not policy:
            schema = await asyncio.to_thread(narrowed_schema, policy)
            if self._described and self._described[1] == schema:
                schema = self._described[1]
            self._described = policy, schema
        return self._described[1]

    async def validate(self, sql: str) -> ValidQuery:
        policy = await self._current_policy(0)
        return await asyncio.to_thread(policy.check, sql)

    async def estimate(self, query: ValidQuery) -> float:
        async with self._running(query):
            return ROW_COST * await self._backend.rows_read(query.sql)

    async def execute(
        self, query: ValidQuery, max_cost: float = math.inf, max_rows: int | None = None
    ) -> QueryResult:
        if max_cost < math.inf and (cost := await self.estimate(query)) > max_cost:
            raise Costly(query.sql, cost)
        settings = self._backend.settings
        rows = settings.sql_max_rows if max_rows is None else min(max_rows, settings.sql_max_rows)
        limits = Limits(settings.sql_timeout_seconds, rows, settings.sql_max_bytes)
        async with self._running(query):
            with query_span(self.dialect, query) as span:
                return counted(span, await self._backend.fetch(query.sql, limits))

    async def sample_values(
        self, table: Table, columns: Sequence[TableColumn], depth: SampleDepth
    ) -> dict[str, Values]:
        """Reads the table's first rows, since MySQL cannot sample and Trino would scan it all."""
        columns = [column for column in columns if _TEXT_TYPE.match(column.type)]
        if not (columns and self.rights.send_rows_to_model):
            return {}
        limits = Limits(depth.seconds, depth.pages * _ROWS_PER_PAGE, depth.pages * _PAGE_BYTES)
        cells = ", ".join(f"substr({each.label}, 1, {_VALUE_CHARS + 1})" for each in columns)
        sql = f"SELECT {cells} FROM {table.full_label} LIMIT {limits.rows + 1}"
        if not (query := await self._if_cheap(table, sql, limits)):
            return {}
        async with self._running(query):
            result = await self._backend.fetch(query.sql, limits)
        found = {}
        for index, column in enumerate(columns):
            counts = Counter(cell for row in result.rows if (cell := row[index]) is not None)
            commonest = sorted(counts, key=lambda value: (-counts[value], value))
            kept = [value for value in commonest if len(value) <= _VALUE_CHARS][: depth.values]
            complete = not result.truncated and len(kept) == len(counts)
            found[column.name] = Values(tuple(kept), complete)
        return found

    async def row_sample(self, table: Table, depth: SampleDepth) -> RowSample | None:
        limits = Limits(depth.seconds, depth.pages * _ROWS_PER_PAGE, SAMPLE_BYTES)
        sql = f"SELECT {', '.join(each.label for each in table.columns)} FROM {table.full_label}"
        is_cheap = await self._if_cheap(table, sql, limits)
        return await self._backend.row_sample(table, limits) if is_cheap else None

    async def text_filters(self, sql: str) -> list[TextFilter]:
        grammar, schema = self._backend.grammar, await self.schema(math.inf)
        return list(text_filters(sql, grammar.dialect, schema, grammar.ignores_case))

    def tables_named(self, sql: str) -> list[str]:
        return tables_named(sql, self._backend.grammar.dialect)

    async def ping(self) -> None:
        await self._backend.ping()

    async def write_rights(self) -> str | None:
        return await self._backend.write_rights()

    async def rule_problems(self) -> list[str]:
        if self.rights.role:
            return [self._role_problem()]
        return await asyncio.to_thread((await self._current_policy(0)).problems)

    async def _if_cheap(self, table: Table, sql: str, limits: Limits) -> ValidQuery | None:
        query = await asyncio.to_thread((await self._current_policy(3)).check, sql)
        if table.kind != "view":
            return query
        # A view may have to be computed whole before its first row, and 0 is an unknown cost.
        return query if 0 < await self.estimate(query) <= limits.rows * ROW_COST else None

    def _role_problem(self) -> str:
        return (
            f'The profile has the role "{self.rights.role}", but in {self.dialect.name} a role '
            "cannot be relied on to narrow what the login may read, so nothing runs for it. Remove "
            "`role` in docmind.toml, and use `tables` and `hidden_columns`, or a source with an "
            "account of its own."
        )

    async def _current_policy(self, max_age: float, force: bool = False) -> Policy:
        if self.rights.role:
            raise DatabaseUnavailable(self._role_problem())
        catalog = await self._backend.catalogs.get(max_age, force=force)
        policy = self._policy
        if policy is None or policy.catalog is not catalog:
            policy = await asyncio.to_thread(Policy, catalog, self.rights, self._backend.grammar)
            self._policy = policy
        return policy

    @asynccontextmanager
    async def _running(self, query: ValidQuery) -> AsyncIterator[None]:
        """Makes the server's errors fit for the model."""
        if self.rights.role:
            raise DatabaseUnavailable(self._role_problem())
        try:
            yield
        except QueryFailed as error:
            if error.code in (None, QUERY_CANCELED):  # DocMind's own words
                raise
            raise await self._for_model(error, query) from None

    async def _for_model(self, error: QueryFailed, query: ValidQuery) -> QueryFailed:
        policy = await self._current_policy(math.inf)
        tables = (await self.schema(math.inf)).by_source
        unwritten = [key for key in policy.concealed if key not in name_key(query.sql)]
        quotes_values = not (error.code or "").startswith("42")
        if mentions(error.message, unwritten) or (
            quotes_values and not self.rights.send_rows_to_model
        ):
            return QueryFailed(
                f"The query failed with {error.reason}. The database's message is withheld, "
                "because it may quote what may not be shown.",
                code=error.code,
            )
        if error.code == UNDEFINED_COLUMN and (
            name := re.search(r"([^'.]+)'", error.message.partition("'")[2])
        ):
            read = [tables[each] for each in query.tables if each in tables]
            if columns := [column.name for table in read for column in table.columns]:
                return error.with_hint(column_hint(name[1], columns, policy.grammar), query.sql)
        return error
