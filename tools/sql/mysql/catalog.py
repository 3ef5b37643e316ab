"""Reads the structure of a MySQL or MariaDB server from information_schema."""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from tools.sql.common.catalog import Catalog, Field, Function, Key, Path, Relation
from tools.sql.common.limits import CATALOG_LIMITS
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.mysql.grammar import MYSQL
from tools.sql.mysql.pool import Pool

_NOT_SYSTEM = f"NOT IN {tuple(sorted(MYSQL.system_schemas))}"
_TABLES = f"""
SELECT table_schema, table_name, table_type, table_comment FROM information_schema.tables
WHERE table_schema {_NOT_SYSTEM} AND table_type NOT IN ('SEQUENCE', 'TEMPORARY')"""
_COLUMNS = f"""
SELECT table_schema, table_name, ordinal_position, column_name, column_type, column_comment,
    generation_expression, extra
FROM information_schema.columns WHERE table_schema {_NOT_SYSTEM}"""
_VIEWS = f"""
SELECT table_schema, table_name, view_definition FROM information_schema.views
WHERE table_schema {_NOT_SYSTEM}"""
_KEYS = f"""
SELECT table_schema, table_name, constraint_name, referenced_table_schema, referenced_table_name,
    ordinal_position, column_name, referenced_column_name
FROM information_schema.key_column_usage WHERE table_schema {_NOT_SYSTEM}"""
_FUNCTIONS = f"""
SELECT routine_schema, routine_name, routine_definition, sql_mode FROM information_schema.routines
WHERE routine_type = 'FUNCTION' AND routine_schema {_NOT_SYSTEM}"""

_NUMBER = re.compile(r"(tiny|small|medium|big)?int|decimal|float|double|bit|year")
_RETURN = re.compile(r"\s*(?:RETURN\b(.*)|BEGIN\s+RETURN\b(.*);\s*END)\s*", re.I | re.DOTALL)


async def load_catalog(pool: Pool, database: str | None, time_zone: str) -> Catalog:
    async def rows(sql: str) -> list[Any]:
        try:
            result = await pool.fetch(sql, CATALOG_LIMITS)
        except QueryFailed as error:
            raise DatabaseUnavailable(
                f"MySQL's information_schema could not be read ({error.reason})."
            ) from None
        if result.truncated:
            raise DatabaseUnavailable("MySQL has too many columns. Grant the account fewer tables.")
        return list(result.rows)

    [(lower_case,)] = await rows("SELECT @@lower_case_table_names")
    fields: dict[Path, list[Field]] = defaultdict(list)
    for schema, table, _, *column in sorted(await rows(_COLUMNS), key=lambda row: int(row[2])):
        fields[schema, table].append(_field(*column))
    definitions = {(schema, name): sql for schema, name, sql in await rows(_VIEWS)}
    keys = _keys(await rows(_KEYS))
    relations = [
        Relation(
            (schema, name),
            schema,
            tuple(fields[schema, name]),
            None if kind == "VIEW" else comment or None,
            tuple(keys[schema, name]),
            is_view=kind == "VIEW",
            definition=definitions.get((schema, name)) or None,
        )
        for schema, name, kind, comment in await rows(_TABLES)
        if fields[schema, name]
    ]
    # The URL's own database comes first.
    relations.sort(key=lambda each: (each.schema != database, each.path))

    functions = []
    for schema, name, body, modes in sorted(await rows(_FUNCTIONS), key=lambda row: row[:2]):
        if body and "'" in body and _RETURN.fullmatch(body):
            body = body if await _is_exact(pool, schema, name, body) else None
        functions.append(Function((schema, name), _as_select(body, modes)))

    named_zone = bool(pool.last_session and pool.last_session.knows_time_zone)
    return Catalog(
        tuple(relations),
        home=(database,) if database else (),
        ignore_case=lower_case != "0",
        functions=tuple(functions),
        problems=() if named_zone else _time_zone_problems(time_zone),
    )


async def _is_exact(pool: Pool, schema: str, name: str, body: str) -> bool:
    """information_schema drops the escapes in a body's strings. Only SHOW has the exact text."""
    show = f"SHOW CREATE FUNCTION {MYSQL.label(schema)}.{MYSQL.label(name)}"
    try:
        shown = await pool.fetch(show, CATALOG_LIMITS)
    except QueryFailed:  # It has just been dropped, or the account may not see it.
        return False
    return any((row[2] or "").endswith(body) for row in shown.rows)


def _field(name: str, type_: str, comment: str, expression: str | None, extra: str | None) -> Field:
    values: tuple[str, ...] = ()
    if type_.startswith(("enum(", "set(")):
        labels = re.findall(r"'((?:[^']|'')*)'", type_)
        values = tuple(label.replace("''", "'").replace("\\\\", "\\") for label in labels)
        type_ = type_.partition("(")[0]
    kind: Literal["number", "time", "text"] = "text"
    if _NUMBER.match(type_):
        kind = "number"
    elif type_.startswith(("date", "timestamp")):
        kind = "time"
    invisible = "INVISIBLE" in (extra or "").upper()
    return Field(name, type_, kind, comment or None, values, _repaired(expression or ""), invisible)


def _repaired(expression: str) -> str:
    """With its other reading added, as MySQL can report UTF-8 here as if it were Latin-1."""
    try:
        return f"{expression} {expression.encode('latin-1').decode()}".strip()
    except UnicodeError:
        return expression


def _keys(rows: list[Any]) -> dict[Path, list[Key]]:
    members: dict[tuple[str, ...], list[tuple[int, str, str]]] = defaultdict(list)
    for *key, position, column, referenced in rows:
        members[tuple(part or "" for part in key)].append((int(position), column, referenced))
    keys: dict[Path, list[Key]] = defaultdict(list)
    for (schema, table, name, *target), found in sorted(members.items()):
        _, columns, references = zip(*sorted(found), strict=True)
        if target[1]:
            keys[schema, table].append(Key(columns, target=tuple(target), references=references))
        else:
            keys[schema, table].append(Key(columns, primary=name == "PRIMARY"))
    return keys


def _as_select(body: str | None, modes: str) -> str | None:
    """A function is read in the sql_mode of its creation, so it must not depend on that."""
    match = _RETURN.fullmatch(body or "")
    if not match or "ORACLE" in modes or "MSSQL" in modes:
        return None
    expression = match[1] or match[2] or ""
    if ("ANSI_QUOTES" in modes and '"' in expression) or "\\" in expression:
        return None
    return f"SELECT {expression}"


def _time_zone_problems(name: str) -> tuple[str, ...]:
    year = datetime.now().year
    if len({datetime(year, month, 1, tzinfo=ZoneInfo(name)).utcoffset() for month in (1, 7)}) == 1:
        return ()
    return (
        f"MySQL does not know the time zone {name}, so today's offset is used for all dates, and "
        "TIMESTAMP values from the other half of the year are an hour off. Load the server's time "
        "zone tables with mysql_tzinfo_to_sql.",
    )
