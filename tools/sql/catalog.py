"""What the database holds, read again only when it has changed."""

import asyncio
import logging
import math
import time
from typing import Any

from config.access import Rights
from tools.sql.database import Database
from tools.sql.errors import Refused
from tools.sql.joins import Joins
from tools.sql.narrowing import narrowed, without_values
from tools.sql.objects import FIRST_USER_OID, OBJECTS_SQL, Objects
from tools.sql.outlines import OUTLINES_SQL
from tools.sql.relevance import Relevance
from tools.sql.rules import Rules, has_rules
from tools.sql.schema import Schema
from tools.sql.tables import TABLES_SQL, WITH_PARTITIONS_SQL, build_schema

log = logging.getLogger(__name__)

_FRESH_SECONDS = 3.0
_EVERYTHING = Rights()

# DDL gives the catalog rows that it touches a new xmin. Temporary tables come and go unnoticed.
_LASTING = "(SELECT oid FROM pg_class WHERE relpersistence <> 't')"
_WATCHED = {
    "pg_class": "relpersistence <> 't'",
    "pg_attribute": f"attrelid >= {FIRST_USER_OID} AND attnum > 0 AND attrelid IN {_LASTING}",
    "pg_constraint": f"conrelid = 0 OR conrelid IN {_LASTING}",
    "pg_description": f"objoid >= {FIRST_USER_OID}",
    "pg_type": f"oid >= {FIRST_USER_OID} AND typrelid = 0 AND typelem = 0",
    "pg_namespace": "nspname !~ '^pg_'",
    **dict.fromkeys(("pg_auth_members", "pg_inherits", "pg_policy"), "true"),
    **dict.fromkeys(
        ("pg_proc", "pg_rewrite", "pg_enum", "pg_operator", "pg_cast"), f"oid >= {FIRST_USER_OID}"
    ),
}
_VERSION_SQL = "SELECT concat_ws(' ', current_setting('docmind.path'), {})".format(
    ", ".join(
        f"(SELECT count(*) || ':' || coalesce(sum(hashtext(xmin::text)), 0) FROM {name} "
        f"WHERE {rows})"
        for name, rows in _WATCHED.items()
    )
)


class Snapshot:
    """The database at one version. Only `objects` and `rules` know of what is hidden."""

    def __init__(
        self,
        database: Database,
        rights: Rights,
        version: str,
        objects: Any,
        tables: Any,
        outlines: Any = None,
    ) -> None:
        self.version = version
        self.objects = Objects(objects)
        self.rights = rights
        self.rules = Rules(rights, outlines, self.objects) if outlines else None
        if self.rules:
            tables = narrowed(tables, self.rules)
        if not rights.send_rows_to_model:
            tables = without_values(tables)
        self.schema = build_schema(tables, self.objects)
        self.joins = Joins(self.schema.tables)
        self.relevance = Relevance(self.schema.tables)
        self.concealed: frozenset[str] = self.rules.concealed if self.rules else frozenset()
        self.permits: dict[str, bool] = {}  # by SQL
        self._database = database
        self._definitions: dict[str, str] = {}

    async def view_definition(self, oid: int) -> str:
        return await self._definition(f"SELECT pg_get_viewdef({oid}::oid)")

    async def function_definition(self, oid: int) -> str:
        return await self._definition(f"SELECT pg_get_functiondef({oid}::oid)")

    async def _definition(self, sql: str) -> str:
        # On demand, because reading a definition waits for the locks on its tables.
        if sql not in self._definitions:
            [(definition,)] = await self._database.look_up(sql)
            if definition is None:
                raise Refused("something that it uses has just been dropped", "Try again.")
            self._definitions[sql] = definition
        return self._definitions[sql]


class Catalog:
    def __init__(self, database: Database, rights: Rights = _EVERYTHING) -> None:
        self.rights = rights
        self._database = database.as_role(rights.role or database.role)
        self.narrows = has_rules(rights) or self._database.role is not None
        self._snapshot: Snapshot | None = None
        self._checked_at = -math.inf
        self._checking: asyncio.Task[None] | None = None

    async def current(self) -> Schema:
        return (await self.snapshot()).schema

    async def snapshot(self, max_age: float = _FRESH_SECONDS) -> Snapshot:
        oldest = time.monotonic() - max_age
        while not self._snapshot or self._checked_at < oldest:
            # All who wait share one check, and its failure.
            if not self._checking or self._checking.done():
                self._checking = asyncio.create_task(self._check())
                # Its waiters may all be cancelled, and leave a failure unclaimed.
                self._checking.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(self._checking)
        return self._snapshot

    async def _check(self) -> None:
        started = time.monotonic()
        known = self._snapshot
        if not known or await self._database.look_up(_VERSION_SQL) != [(known.version,)]:
            tables = (WITH_PARTITIONS_SQL, OUTLINES_SQL) if self.narrows else (TABLES_SQL,)
            parts = ", ".join(f"({sql})" for sql in (_VERSION_SQL, OBJECTS_SQL, *tables))
            [row] = await self._database.look_up(f"SELECT {parts}")
            self._snapshot = await asyncio.to_thread(Snapshot, self._database, self.rights, *row)
            logged = known.rules.problems if known and known.rules else []
            for problem in self._snapshot.rules.problems if self._snapshot.rules else ():
                if problem not in logged:
                    log.warning("in a profile, %s", problem)
        self._checked_at = started
