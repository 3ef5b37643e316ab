"""What the database holds, read again only when it has changed."""

import asyncio
import logging
import math
import time
from dataclasses import replace
from typing import Any

from config.access import Rights
from tools.sql.errors import Refused
from tools.sql.postgres.access.rules import Rules
from tools.sql.postgres.access.visible_schema import narrowed, without_values
from tools.sql.postgres.catalog.objects import FIRST_USER_OID, OBJECTS_SQL, Objects
from tools.sql.postgres.catalog.relations import OUTLINES_SQL
from tools.sql.postgres.catalog.tables import TABLES_SQL, WITH_PARTITIONS_SQL, build_schema
from tools.sql.postgres.connection.database import Database
from tools.sql.schema import Schema

log = logging.getLogger(__name__)

_FRESH_SECONDS = 3.0
_EVERYTHING = Rights()

# The relations that a query can name: no indexes, and nothing temporary.
_IS_LASTING = "relpersistence <> 't' AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S', 'c')"
_LASTING = f"(SELECT oid FROM pg_class WHERE {_IS_LASTING})"
_TEMPORARY_SCHEMAS = "(SELECT oid FROM pg_namespace WHERE nspname ~ '^pg_temp_')"
_OWN = f"oid >= {FIRST_USER_OID}"
# For each catalog: what is compared, and in which rows. DDL gives the rows that it touches a new
# xmin. TRUNCATE, REFRESH, REINDEX and VACUUM FULL do so too in pg_class and pg_constraint, so
# there the columns that matter are compared instead.
_WATCHED = {
    "pg_class": (
        "(oid, relname, relnamespace, relkind, relowner, relacl, relrowsecurity, "
        "relforcerowsecurity, CASE WHEN relkind = 'v' THEN reloptions END)",
        _IS_LASTING,
    ),
    "pg_constraint": ("(oid, conname)", f"conrelid = 0 OR conrelid IN {_LASTING}"),
    "pg_roles": ("(oid, rolsuper, rolinherit, rolbypassrls)", "rolname = current_user"),
    "pg_attribute": (
        "xmin",
        f"attrelid >= {FIRST_USER_OID} AND attnum > 0 AND attrelid IN {_LASTING}",
    ),
    "pg_description": ("xmin", f"classoid = 'pg_class'::regclass AND objoid IN {_LASTING}"),
    "pg_type": (
        "xmin",
        f"{_OWN} AND typrelid = 0 AND typelem = 0 AND typnamespace NOT IN {_TEMPORARY_SCHEMAS}",
    ),
    "pg_namespace": ("xmin", "nspname !~ '^pg_'"),
    "pg_auth_members": ("xmin", "true"),
    "pg_inherits": ("xmin", f"inhrelid IN {_LASTING}"),
    "pg_policy": ("xmin", f"polrelid IN {_LASTING}"),
    "pg_rewrite": ("xmin", f"{_OWN} AND ev_class IN {_LASTING}"),
    "pg_proc": ("xmin", f"{_OWN} AND pronamespace NOT IN {_TEMPORARY_SCHEMAS}"),
    **dict.fromkeys(("pg_enum", "pg_operator", "pg_cast"), ("xmin", _OWN)),
}
_VERSION_SQL = "SELECT concat_ws(' ', current_setting('docmind.path'), {})".format(
    ", ".join(
        f"(SELECT count(*) || ':' || coalesce(sum(hashtext({compared}::text)), 0) FROM {name} "
        f"WHERE {rows})"
        for name, (compared, rows) in _WATCHED.items()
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
        relation_infos: Any = None,
    ) -> None:
        self.version = version
        self.objects = Objects(objects)
        self.rights = rights
        self.rules = Rules(rights, relation_infos, self.objects) if relation_infos else None
        if self.rules:
            tables = narrowed(tables, self.rules)
        if not rights.send_rows_to_model:
            tables = without_values(tables)
        concealed = self.rules.concealed if self.rules else frozenset()
        self.schema = replace(build_schema(tables, self.objects), concealed=concealed)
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


class SnapshotCache:
    """Keeps the latest snapshot of the catalogs, and checks whether it is still current."""

    def __init__(self, database: Database, rights: Rights = _EVERYTHING) -> None:
        self.rights = rights
        self._database = database.as_role(rights.role or database.role)
        self.narrows = rights.has_table_rules or self._database.role is not None
        self._snapshot: Snapshot | None = None
        self._checked_at = -math.inf
        self._checking: asyncio.Task[None] | None = None

    async def current(self) -> Schema:
        return (await self.snapshot()).schema

    async def snapshot(self, max_age: float = _FRESH_SECONDS) -> Snapshot:
        oldest = time.monotonic() - max_age
        while not self._snapshot or self._checked_at < oldest:
            # Concurrent callers share one check, and all get its error if it fails.
            if not self._checking or self._checking.done():
                self._checking = asyncio.create_task(self._check())
                # If every caller is cancelled, nothing else would retrieve the task's error.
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
