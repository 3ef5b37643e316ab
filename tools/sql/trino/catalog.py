"""Reads the structure of Trino's catalogs."""

import asyncio
from collections import defaultdict
from typing import Any

from tools.sql.common.catalog import Catalog, Field, Path, Relation
from tools.sql.common.limits import CATALOG_LIMITS
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.quoting import identifier, literal
from tools.sql.trino.client import TrinoClient, kind_of
from tools.sql.trino.grammar import TRINO

_NOT_SYSTEM = f"NOT IN {tuple(sorted(TRINO.system_schemas))}"
# One statement for each catalog, because each statement costs several round trips.
_STRUCTURE = """
SELECT 'column', table_schema, table_name, column_name, data_type, comment, ordinal_position
FROM {catalog}.information_schema.columns WHERE table_schema {wanted}
UNION ALL SELECT 'view', table_schema, table_name, NULL, NULL, NULL, 0
FROM {catalog}.information_schema.tables WHERE table_schema {wanted} AND table_type = 'VIEW'
UNION ALL SELECT 'view', table_schema, table_name, NULL, NULL, view_definition, 1
FROM {catalog}.information_schema.views WHERE table_schema {wanted}
UNION ALL SELECT 'view', schema_name, name, NULL, NULL, definition, 1
FROM system.metadata.materialized_views WHERE catalog_name = {name} AND schema_name {wanted}
UNION ALL SELECT 'comment', schema_name, table_name, NULL, NULL, comment, 0
FROM system.metadata.table_comments
WHERE catalog_name = {name} AND schema_name {wanted} AND comment IS NOT NULL"""


async def load_catalog(client: TrinoClient, home: Path, included: tuple[str, ...]) -> Catalog:
    """`included` has the catalogs, or `catalog.schema`s, to read; if it is empty, all are read."""
    if not included:
        listed = await _rows(client, "SELECT catalog_name FROM system.metadata.catalogs", "system")
        included = tuple(sorted(name for (name,) in listed if name not in TRINO.system_schemas))
    schemas: dict[str, list[str]] = defaultdict(list)
    for entry in included:
        name, _, schema = entry.partition(".")
        schemas[name].append(schema)
    loads = (_relations(client, name, some, home) for name, some in schemas.items())
    outcomes = await asyncio.gather(*loads, return_exceptions=True)

    relations: list[Relation] = []
    failures = []
    for outcome in outcomes:
        if isinstance(outcome, DatabaseUnavailable):  # One that is down does not stop the others.
            failures.append(outcome)
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            relations += outcome
    if failures and len(failures) == len(outcomes):
        raise failures[0]
    relations.sort(key=lambda each: (each.path[: len(home)] != home, each.path))
    # Trino resolves a view's short names in the schema where it was created, and does not tell it.
    return Catalog(
        tuple(relations),
        home,
        ignore_case=True,
        views_use_own_schema=False,
        problems=tuple(map(str, failures)),
    )


async def _relations(
    client: TrinoClient, catalog: str, schemas: list[str], home: Path
) -> list[Relation]:
    wanted = f"IN ({', '.join(map(literal, schemas))})" if all(schemas) else _NOT_SYSTEM
    sql = _STRUCTURE.format(catalog=identifier(catalog), name=literal(catalog), wanted=wanted)
    fields: dict[Path, list[Field]] = defaultdict(list)
    views: dict[Path, str | None] = {}
    comments: dict[Path, str | None] = {}
    rows = sorted(await _rows(client, sql, catalog), key=lambda row: int(row[-1]))
    for what, schema, table, column, type_, text, _ in rows:
        path = (catalog, schema, table)
        if what == "column":
            fields[path].append(Field(column, type_, kind_of(type_), text or None))
        else:
            (views if what == "view" else comments)[path] = text or None
    return [
        Relation(
            path,
            path[1] if home[:1] == (catalog,) else f"{catalog}.{path[1]}",
            tuple(columns),
            comments.get(path),
            is_view=path in views,
            definition=views.get(path),
        )
        for path, columns in fields.items()
    ]


async def _rows(client: TrinoClient, sql: str, catalog: str) -> list[Any]:
    try:
        result = await client.fetch(sql, CATALOG_LIMITS)
        if not result.truncated:
            return list(result.rows)
    except QueryFailed:
        pass
    raise DatabaseUnavailable(
        f"Trino's catalog {catalog} could not be read. Check that it exists and that the user may "
        "read it. If it is very large, list the schemas to read with `include` in the URL."
    )
