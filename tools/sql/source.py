"""The interface between DocMind and a database engine.

Everything outside an engine's own folder reaches a database only through `DataSource`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from config.access import Rights
from config.checks import Check
from tools.results import QueryResult
from tools.sql.errors import Costly
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.values.row_sample import RowSample


@dataclass(frozen=True)
class Dialect:
    """What the model is told about an engine's SQL."""

    name: str  # such as "PostgreSQL"
    notes: str = ""  # a sentence or two on what a model often gets wrong in it


@dataclass(frozen=True)
class ValidQuery:
    """A query that has passed the guard and the profile's access rules."""

    sql: str  # exactly what the engine is sent
    tables: tuple[str, ...]  # those that it reads, named as in Schema.by_source


@dataclass(frozen=True)
class SampleDepth:
    """How much may be read to learn a column's values."""

    pages: int  # of 8 kB; a larger table is sampled
    values: int  # for each column
    seconds: float


@dataclass(frozen=True)
class TextFilter:
    """A condition that compares a text column with a constant, such as region = 'East'."""

    table: Table
    column: TableColumn
    text: str
    operator: Literal["=", "like", "ilike"] = "="
    functions: tuple[str, ...] = ()  # those of lower, upper and trim that are around the column


@dataclass(frozen=True)
class QueryRun:
    """A query's result, with all that the model should know about it."""

    result: QueryResult
    tables: tuple[str, ...]
    cautions: tuple[str, ...] = ()  # why the result may not be what was meant
    repairs: tuple[str, ...] = ()  # the spellings that were corrected, as they are now
    notices: tuple[str, ...] = ()  # for the asker, as Evidence.notices
    row_security: tuple[str, ...] = ()  # tables of which the database may have hidden some rows


@runtime_checkable
class DataSource(Protocol):
    """One database, as one profile may read it.

    Any method raises DatabaseUnavailable when the database cannot be reached. Those that take a
    query raise QueryFailed (or its subclass Refused), with a message that is fit for the model:
    it names nothing that the profile hides, and quotes no stored value unless the profile sends
    rows to the model. An engine subclasses this, to get the methods that have a body.
    """

    dialect: Dialect
    rights: Rights

    async def schema(self, max_age: float = 3) -> Schema:
        """What the profile may read. The same object is returned until the schema changes."""

    async def validate(self, sql: str) -> ValidQuery:
        """Refuses all but a read-only query of what the profile may read. It runs nothing."""

    async def estimate(self, query: ValidQuery) -> float:
        """Plans the query without running it, and so also finds wrong names and missing grants.

        The cost is on the scale of SQL_APPROVAL_COST, where reading a row costs about 0.02.
        """

    async def execute(
        self, query: ValidQuery, max_cost: float = math.inf, max_rows: int | None = None
    ) -> QueryResult:
        """Runs the query within the limits on time, rows and bytes; `max_rows` lowers the second.

        Raises Costly, having run nothing, if the estimate is above `max_cost`. If the caller is
        cancelled, so is the query on the server.
        """

    async def sample_values(
        self, table: Table, columns: Sequence[TableColumn], depth: SampleDepth
    ) -> dict[str, Values]:
        """The commonest values of text columns, by name, at a cost that the depth bounds."""

    async def ping(self) -> None:
        """Returns if the database can be reached now. It does not wait for a restart."""

    async def write_rights(self) -> str | None:
        """Why the account could write, such as "it is a superuser"; None if it cannot."""

    async def rule_problems(self) -> list[str]:
        """What the operator should correct in the profile, such as a rule that matches nothing."""

    async def run(self, sql: str, max_cost: float = math.inf) -> QueryRun:
        """Validates and executes SQL that the model wrote."""
        query = await self.validate(sql)
        try:
            result = await self.execute(query, max_cost)
        except Costly as error:
            raise Costly(sql, error.cost) from None  # as it would be shown with its result
        return QueryRun(result.model_copy(update={"sql": sql}), query.tables)

    async def row_sample(self, table: Table, depth: SampleDepth) -> RowSample | None:
        """Some of the table's rows, for its facts. None if reading any would cost too much."""
        return None

    async def text_filters(self, sql: str) -> list[TextFilter]:
        """The text filters of a query that has run, for explaining why it found nothing."""
        return []

    def in_language(self, language: str) -> "DataSource":
        """The same source, which writes the notices of its runs in that language."""
        return self

    def tables_named(self, sql: str) -> list[str]:
        """The tables that the SQL names, for a status line. The database is not asked."""
        return []

    async def diagnostics(self, profile: str) -> list[Check]:
        """The doctor's checks that are particular to the engine. `profile` is for their titles."""
        return []


class Engine(Protocol):
    """The connections to one database, which all profiles share."""

    def source(self, rights: Rights) -> DataSource: ...

    async def close(self) -> None: ...
