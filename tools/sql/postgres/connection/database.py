"""The database, reached only through read-only transactions that are rolled back."""

import copy
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import psycopg2
from psycopg2 import errorcodes

from config.settings import Settings
from tools.results import QueryResult
from tools.sql.errors import Costly, QueryFailed, RoleUnusable
from tools.sql.postgres.connection.encoding import Encoding
from tools.sql.postgres.connection.fetch import (
    TOO_COSTLY,
    QueryLimits,
    describe,
    e_string,
    fetch,
    milliseconds,
)
from tools.sql.postgres.connection.pool import CONFLICTS, Pool, Session
from tools.sql.postgres.connection.url import libpq_url, main_dsn
from tools.sql.postgres.parsing.parser import check_text

T = TypeVar("T")

_GRACE_SECONDS = 25  # beyond the statement timeout: for connecting, and for a pooler's own retry
_LOOKUP_SECONDS = 30  # a short limit on questions must not keep the schema from being read
_TRY_LOCK_SECONDS = 0.05
_NAME_BYTES = 63

_CONFLICT_HINT = (
    "Other work on the server cancelled it several times. Read less, or try again later. "
    "On a standby, the operator can turn on hot_standby_feedback."
)

_WRITE_RIGHTS = """
WITH roles AS (SELECT * FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')),
schemas AS (SELECT * FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)')
SELECT why FROM (
    SELECT 1, 'it is a superuser' FROM roles WHERE rolsuper
    UNION ALL
    SELECT 2, 'it is a member of ' || rolname FROM roles
    WHERE rolname IN ('pg_write_server_files', 'pg_execute_server_program', 'pg_write_all_data')
    UNION ALL
    (SELECT 3, format('it has %s on %s', privilege, c.oid::regclass)
    FROM pg_class c JOIN schemas n ON n.oid = relnamespace, roles r,
        unnest(ARRAY['INSERT', 'UPDATE', 'DELETE', 'TRUNCATE']) AS privilege
    WHERE relkind IN ('r', 'p', 'v', 'f') AND CASE WHEN privilege IN ('INSERT', 'UPDATE')
        THEN has_any_column_privilege(r.oid, c.oid, privilege)
        ELSE has_table_privilege(r.oid, c.oid, privilege) END
    LIMIT 1)
    UNION ALL
    SELECT 4, format('it has CREATE on schema %I', nspname) FROM schemas n, roles r
    WHERE has_schema_privilege(r.oid, n.oid, 'CREATE')
    UNION ALL
    SELECT 5, 'it has CREATE on the database' FROM roles
    WHERE has_database_privilege(oid, current_database(), 'CREATE')
    UNION ALL
    SELECT 6, 'it can create roles or databases' FROM roles WHERE rolcreaterole OR rolcreatedb
) AS reasons (rank, why) ORDER BY rank, why LIMIT 1"""


class Database:
    """Runs queries and catalog lookups as one role, in read-only transactions."""

    def __init__(self, settings: Settings, url: str | None = None) -> None:
        """Without a URL, it is the main database."""
        self.limits = QueryLimits(
            settings.sql_max_rows, settings.sql_max_bytes, settings.sql_timeout_seconds
        )
        self._lock_seconds = settings.sql_lock_timeout_seconds
        self._time_zone = settings.file.timezone
        dsn = libpq_url(url) if url else main_dsn(settings)
        setting = "the source's URL" if url else "DATABASE_URL (or the PG_* settings)"
        self._pool = Pool(dsn, settings.sql_pool_size, setting)
        self.role: str | None = None

    def as_role(self, role: str | None) -> "Database":
        """The same connections, with each transaction run as the role; None is the login."""
        view = copy.copy(self)
        view.role = role
        return view

    async def close(self) -> None:
        await self._pool.close()

    async def ping(self) -> None:
        await self._look_up("SELECT 1", _LOOKUP_SECONDS, self._lock_seconds, wait=False)

    async def write_rights(self) -> str | None:
        """Why the role could write, such as "it is a superuser"; None if it cannot."""
        rows = await self.look_up(_WRITE_RIGHTS)
        return str(rows[0][0]) if rows else None

    async def lacks_encoding(self) -> bool:
        """Whether it is an SQL_ASCII database, and nobody has said what its bytes are."""
        await self.ping()
        return bool(self._pool.encoding.codec and not self._pool.stored_encoding)

    async def query(
        self, sql: str, most_cost: float = math.inf, most_rows: int | None = None
    ) -> QueryResult:
        """Runs one SELECT, without its semicolon. What it calls is for the guard to check first."""
        rows = self.limits.rows if most_rows is None else min(most_rows, self.limits.rows)
        return await self._send(fetch, sql, replace(self.limits, cost=most_cost, rows=rows))

    async def query_and_rule_out(
        self, sql: str, most_cost: float, look_up: str
    ) -> tuple[QueryResult, bool]:
        """Like `query`, and also whether `look_up` is known to find nothing once it has run.

        The look-up shares the query's connection, which costs less than borrowing another. It must
        give every name with its schema.
        """

        def work(
            session: Session, begin: str, sql: str, limits: QueryLimits
        ) -> tuple[QueryResult, bool]:
            result = fetch(session, begin, sql, limits)
            if session.discard:
                return result, False
            # In a new transaction, since the query's may see the catalogs as they were before it.
            return result, not session.execute(f"ROLLBACK; {begin}; {look_up}").rowcount

        return await self._send(work, sql, replace(self.limits, cost=most_cost))

    async def estimate(self, sql: str) -> float:
        """The planner's cost. It fails as `query` would before reading a row."""
        try:
            # Every cost is over this limit, and so the database reports it.
            await self._send(describe, sql, replace(self.limits, cost=-1))
        except Costly as error:
            return error.cost
        return 0

    async def _send(
        self, work: Callable[[Session, str, str, QueryLimits], T], sql: str, limits: QueryLimits
    ) -> T:
        check_text(sql)
        begin = self._begin(limits.seconds, self._lock_seconds)
        return await self._run(lambda held: work(held, begin, sql, limits), sql, limits.seconds)

    async def look_up(self, sql: str) -> list[tuple[Any, ...]]:
        """Runs DocMind's own SQL on the catalogs, never anyone else's: nothing caps it.

        Only pg_catalog is searched, so that nothing in the database can stand in for a built-in.
        The setting docmind.path holds the schemas that a query would search.
        """
        seconds = max(self.limits.seconds, _LOOKUP_SECONDS)
        return await self._look_up(sql, seconds, self._lock_seconds, wait=True)

    async def try_look_up(self, sql: str, seconds: float) -> list[tuple[Any, ...]]:
        """Like `look_up`, for optional data: it does not wait for a lock or a restart."""
        return await self._look_up(sql, seconds, _TRY_LOCK_SECONDS, wait=False)

    async def _look_up(
        self, sql: str, seconds: float, lock_seconds: float, wait: bool
    ) -> list[tuple[Any, ...]]:
        def work(session: Session) -> list[tuple[Any, ...]]:
            cursor = session.execute(
                f"{self._begin(seconds, lock_seconds)}; "
                f"SELECT pg_catalog.set_config('docmind.path', "
                f"pg_catalog.current_schemas(true)::pg_catalog.text, true); "
                f"SET LOCAL search_path = pg_catalog; SET LOCAL jit = off; {sql}"
            )
            return list(session.encoding.decode(cursor.fetchall()))

        return await self._run(work, "", seconds, wait)

    def _begin(self, seconds: float, lock_seconds: float) -> str:
        # All local to the transaction: behind a pooler, the session is shared with others.
        settings = {
            "statement_timeout": milliseconds(seconds),
            "lock_timeout": milliseconds(lock_seconds),
            "idle_in_transaction_session_timeout": milliseconds(_LOOKUP_SECONDS),
            "TimeZone": e_string(self._time_zone),
            "DateStyle": "ISO",
            "IntervalStyle": "postgres",
            "extra_float_digits": 1,
            "standard_conforming_strings": "on",  # as the guard's parser reads strings
            "client_min_messages": "error",
        }
        if self.role is not None:
            # PostgreSQL takes "none" for the login itself, and cuts a long name to another's.
            if self.role == "none" or "\0" in self.role or len(self.role.encode()) > _NAME_BYTES:
                raise RoleUnusable(self.role)
            settings["role"] = e_string(self.role)
        sets = (f"SET LOCAL {name} = {value}" for name, value in settings.items())
        return "; ".join(["BEGIN READ ONLY", *sets])

    async def _run(
        self, work: Callable[[Session], T], sql: str, seconds: float, wait: bool = True
    ) -> T:
        try:
            return await self._pool.run(work, seconds + _GRACE_SECONDS, wait)
        except psycopg2.Error as error:
            # Recognised by where it arose, since the server's message may be in any language.
            is_setting = error.diag.source_function == "call_string_check_hook"
            if is_setting and self.role and self.role in (error.diag.message_primary or ""):
                raise RoleUnusable(self.role) from None
            raise _failure(error, sql, seconds, self._pool.encoding) from None


def _failure(error: psycopg2.Error, sql: str, seconds: float, encoding: Encoding) -> QueryFailed:
    said = error.diag
    if error.pgcode == TOO_COSTLY:
        with suppress(ValueError):  # the database's own code may raise any SQLSTATE
            return Costly(sql, float(said.message_primary or ""))
    hints = {
        errorcodes.QUERY_CANCELED: f"A query may take {seconds:g} s. Filter it or read less.",
        errorcodes.LOCK_NOT_AVAILABLE: "Another session has locked the table. Try again later.",
        **dict.fromkeys(CONFLICTS, _CONFLICT_HINT),
    }
    position = said.internal_position if encoding.decode(said.internal_query) == sql else None
    return QueryFailed(
        encoding.decode(said.message_primary) or str(error).strip(),
        detail=encoding.decode(said.message_detail),
        hint=encoding.decode(said.message_hint) or hints.get(error.pgcode or ""),
        position=encoding.position(sql, int(position)) if position else None,
        sql=sql,
        code=error.pgcode,
        condition=_condition(error.pgcode),
    )


def _condition(code: str | None) -> str | None:
    with suppress(KeyError):
        return errorcodes.lookup(code or "").lower()
    return None
