"""Runs queries, each on a locked connection that can reach only the tables that it names."""

import json
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import duckdb

from tools.sql.duckdb.connection import Connection, Options, connect, file_literal, read_parquet
from tools.sql.duckdb.querying.fetch import fetch
from tools.sql.duckdb.querying.guard import Rejected, check
from tools.sql.quoting import identifier, literal

_COST_PER_ROW = 0.02
_QUIET_SECONDS = 0.05
_NESTED_LOOPS = ("CROSS_PRODUCT", "NESTED_LOOP_JOIN", "BLOCKWISE_NL_JOIN", "PIECEWISE_MERGE_JOIN")

# For each table's name: its `path`, and the names of its `intervals`, which are stored as text.
Tables = dict[str, dict[str, Any]]


class Session:
    """The connections of one child process.

    Opening one takes longer than a small query does. So a spare one is opened between requests,
    and the last one is used again if the next query names exactly the same files.
    """

    def __init__(self, options: Options) -> None:
        self._options = options
        self._spare: Connection | None = None
        self._locked: Connection | None = None
        self._exposed: Tables | None = None
        self._timer: threading.Timer | None = None

    @contextmanager
    def in_use(self) -> Iterator[Self]:
        """Wraps each request. If no other follows at once, a spare connection is opened."""
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        yield self
        self._timer = None if self._spare else threading.Timer(_QUIET_SECONDS, self._prepare)
        if self._timer:
            self._timer.start()

    def _prepare(self) -> Connection:
        self._spare = self._spare or connect(self._options)
        return self._spare

    def answer(
        self,
        sql: str,
        tables: Tables,
        estimate: bool = False,
        max_cost: float | None = None,
        limits: dict[str, int] | None = None,
    ) -> dict[str, Any]:
        """Checks the query. Then plans it if asked, and runs it if there are `limits`."""
        reply: dict[str, Any] = {}
        bound = False
        try:
            checked = check(self._locked or self._prepare(), sql, tables)
            reply = {"sql": checked.sql, "tables": checked.read, "named": checked.named}
            if not (estimate or limits):
                return reply
            connection = self._expose({name: tables[name] for name in checked.named})
            connection.execute("BEGIN TRANSACTION READ ONLY")
            try:
                relation = connection.sql(checked.sql)
                columns = list(zip(relation.columns, map(str, relation.types), strict=True))
                bound = True
                if estimate or max_cost is not None:
                    reply["cost"] = _cost(connection, checked.sql)
                if limits and (max_cost is None or reply["cost"] <= max_cost):
                    types = [type_name for _, type_name in columns]
                    rows, truncated = fetch(connection, checked.sql, types, **limits)
                    reply |= {"columns": columns, "rows": rows, "truncated": truncated}
            finally:
                connection.execute("ROLLBACK")
        except Rejected as error:
            return {"problem": error.problem, "message": str(error), "name": error.name}
        except (MemoryError, duckdb.OutOfMemoryException):
            return {"out_of_memory": True}
        except duckdb.Error as error:
            self._exposed = None  # some errors leave a connection unusable
            if isinstance(error, duckdb.FatalException | duckdb.InternalException):
                self._locked = None
            # Until the query is bound, no row has been read, so no message can quote one.
            return reply | {
                "problem": type(error).__name__,
                "message": str(error),
                "read_rows": bound,
            }
        return reply

    def _expose(self, tables: Tables) -> Connection:
        if self._locked and tables == self._exposed:
            return self._locked
        if self._locked:
            self._locked.close()
        connection = self._prepare()
        self._spare = self._locked = None
        paths = ", ".join(
            write(table["path"]) for table in tables.values() for write in (literal, file_literal)
        )
        statements = [
            f"SET allowed_paths = [{paths}]",
            "SET enable_external_access = false",
            "SET lock_configuration = true",
            "CREATE SCHEMA public",
        ]
        for name, table in tables.items():
            casts = [f"{each}::INTERVAL AS {each}" for each in map(identifier, table["intervals"])]
            replace = f"REPLACE ({', '.join(casts)})" if casts else ""
            view = identifier(name)
            statements += [
                f"CREATE VIEW main.{view} AS SELECT * {replace} FROM {read_parquet(table['path'])}",
                f"CREATE VIEW public.{view} AS FROM main.{view}",
            ]
        connection.execute(";".join(statements))
        self._locked, self._exposed = connection, tables
        return connection


def _cost(connection: Connection, sql: str) -> float:
    [(_, plan)] = connection.execute(f"EXPLAIN (FORMAT JSON) SELECT * FROM (\n{sql}\n)").fetchall()
    return _COST_PER_ROW * sum(_rows(node)[1] for node in json.loads(plan))


def _rows(node: dict[str, Any]) -> tuple[float, float]:
    """How many rows a step of the plan gives, and how many are read or joined to give them."""
    below = [_rows(child) for child in node["children"]]
    inputs = [given for given, _ in below]
    pairs = math.prod(inputs) if node["name"].strip() in _NESTED_LOOPS else 0
    stated = node["extra_info"].get("Estimated Cardinality")
    given = float(stated) if stated else pairs or max(inputs, default=1)
    own = max(given, pairs) if not below or pairs or "JOIN" in node["name"] else 0
    return given, own + sum(work for _, work in below)
