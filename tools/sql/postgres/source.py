"""PostgreSQL as a DataSource."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress

from config.access import Rights
from config.checks import Check
from config.settings import Settings
from tools.results import QueryResult
from tools.sql.errors import Costly, DatabaseUnavailable, QueryFailed, RoleUnusable, repairs_note
from tools.sql.postgres.access.redaction import redacted
from tools.sql.postgres.access.row_security import restricted_names, row_security_sql
from tools.sql.postgres.catalog.cache import Snapshot, SnapshotCache
from tools.sql.postgres.catalog.sampling import row_sample, sample
from tools.sql.postgres.connection.database import Database
from tools.sql.postgres.diagnostics import NO_ENCODING, row_security_checks
from tools.sql.postgres.guard.read_only import CheckedQuery, check_query
from tools.sql.postgres.hints.cautions import caution
from tools.sql.postgres.hints.errors import advise
from tools.sql.postgres.hints.text_filters import text_filters
from tools.sql.postgres.parsing.parser import parse_one
from tools.sql.postgres.parsing.query_tables import QueryTables
from tools.sql.postgres.parsing.references import references
from tools.sql.postgres.parsing.tokens import Repair
from tools.sql.postgres.repairs.dialects import from_other_dialect
from tools.sql.postgres.repairs.names import REPAIRABLE, repair
from tools.sql.query_span import counted, query_span
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.values.row_sample import RowSample
from tools.sql.source import DataSource, Dialect, QueryRun, SampleDepth, TextFilter, ValidQuery

_MOST_REPAIRS = 100  # each corrects one place, at the cost of a query that fails before it runs


class PostgresEngine:
    """One PostgreSQL database's connections. Without a URL, it is the main database."""

    def __init__(self, settings: Settings, url: str | None = None) -> None:
        self._database = Database(settings, url)

    def source(self, rights: Rights) -> "PostgresSource":
        return PostgresSource(self._database, rights)

    async def close(self) -> None:
        await self._database.close()


class PostgresSource(DataSource):
    """One PostgreSQL database, as one profile may read it."""

    dialect = Dialect("PostgreSQL")

    def __init__(self, database: Database, rights: Rights) -> None:
        self.rights = rights
        self.database = database.as_role(rights.role)
        self.catalog = SnapshotCache(self.database, rights)

    async def schema(self, max_age: float = 3) -> Schema:
        return (await self.catalog.snapshot(max_age)).schema

    async def validate(self, sql: str) -> ValidQuery:
        checked = await check_query(sql, self.catalog)
        return ValidQuery(checked.statement.sql, checked.sources)

    async def estimate(self, query: ValidQuery) -> float:
        try:
            return await self.database.estimate(query.sql)
        except QueryFailed as error:
            raise redacted(error, query.sql, self.catalog) from None

    async def execute(
        self, query: ValidQuery, max_cost: float = math.inf, max_rows: int | None = None
    ) -> QueryResult:
        try:
            with query_span(self.dialect, query) as span:
                return counted(span, await self.database.query(query.sql, max_cost, max_rows))
        except QueryFailed as error:
            raise redacted(error, query.sql, self.catalog) from None

    async def run(self, sql: str, max_cost: float = math.inf) -> QueryRun:
        checked, result, repairs, unrestricted = await self._run_repaired(sql, max_cost)
        restricted = () if unrestricted else await restricted_names(checked.reads, self.database)
        cautions = ""
        with suppress(DatabaseUnavailable, QueryFailed):  # the result stands without a hint
            cautions = caution(checked.statement, await self.catalog.snapshot(max_age=math.inf))
        return QueryRun(
            result, checked.sources, (cautions,), tuple(repairs), row_security=restricted
        )

    async def sample_values(
        self, table: Table, columns: Sequence[TableColumn], depth: SampleDepth
    ) -> dict[str, Values]:
        return await sample(self.database, self.catalog, table, columns, depth)

    async def row_sample(self, table: Table, depth: SampleDepth) -> RowSample | None:
        return await row_sample(self.database, self.catalog, table, depth)

    async def text_filters(self, sql: str) -> list[TextFilter]:
        snapshot = await self.catalog.snapshot(max_age=math.inf)
        return list(text_filters(QueryTables(parse_one(sql), snapshot)))

    def tables_named(self, sql: str) -> list[str]:
        try:
            relations = references([parse_one(sql).tree]).relations
        except QueryFailed:
            return []
        return list(dict.fromkeys(relation.name for _, relation in sorted(relations)))

    async def ping(self) -> None:
        await self.database.ping()

    async def write_rights(self) -> str | None:
        return await self.database.write_rights()

    async def rule_problems(self) -> list[str]:
        try:
            rules = (await self.catalog.snapshot(max_age=0)).rules
        except RoleUnusable as error:
            return [str(error)]
        return list(rules.problems) if rules else []

    async def diagnostics(self, profile: str) -> list[Check]:
        if profile and not self.rights.role:  # it uses the login, which has checks of its own
            return []
        title = f"Row security in {profile}" if profile else "Row security"
        encoding = [NO_ENCODING] if not profile and await self.database.lacks_encoding() else []
        return [*encoding, *await row_security_checks(title, await self.schema(), self.database)]

    async def _query(self, checked: CheckedQuery, max_cost: float) -> tuple[QueryResult, bool]:
        """The result, and whether row security is known to be off for all that it read."""
        query = ValidQuery(checked.statement.sql, checked.sources)
        with query_span(self.dialect, query) as span:
            result, unrestricted = await self.database.query_and_rule_out(
                query.sql, max_cost, row_security_sql(checked.reads)
            )
            return counted(span, result), unrestricted

    async def _run_repaired(
        self, sql: str, max_cost: float
    ) -> tuple[CheckedQuery, QueryResult, list[str], bool]:
        """Runs the query, correcting its spelling until it works. Each version is checked anew."""
        repairs: list[str] = []
        tried = {sql}
        while True:
            try:
                checked = await check_query(sql, self.catalog)
                result, unrestricted = await self._query(checked, max_cost)
            except Costly as error:
                raise Costly(sql, error.cost) from None  # as it would be shown with its result
            except QueryFailed as error:
                if not error.code:
                    raise
                repaired = None
                if error.code in REPAIRABLE and len(repairs) < _MOST_REPAIRS:
                    # The name may be newer than the cached schema.
                    snapshot = await (
                        self.catalog.snapshot() if repairs else self.catalog.snapshot(max_age=0)
                    )
                    repaired = await asyncio.to_thread(_repaired, sql, error, snapshot)
                if not repaired or repaired.sql in tried:
                    raise await self._with_hints(sql, error, repairs) from None
                sql = repaired.sql
                tried.add(sql)
                repairs.append(repaired.name)
            else:  # The result keeps the SQL as it was written, with any semicolon.
                return checked, result.model_copy(update={"sql": sql}), repairs, unrestricted

    async def _with_hints(self, sql: str, error: QueryFailed, repairs: list[str]) -> QueryFailed:
        error = redacted(error, sql, self.catalog)
        advice = await asyncio.to_thread(advise, sql, error, await self.catalog.snapshot())
        hint = " ".join(filter(None, [error.hint, advice, repairs_note(repairs)]))
        return error.with_hint(hint, sql)


def _repaired(sql: str, error: QueryFailed, snapshot: Snapshot) -> Repair | None:
    return repair(sql, error, snapshot) or from_other_dialect(sql, error)
