"""Gives an earlier result's columns their types back, from the text that its engine wrote."""

import re
from collections.abc import Sequence
from pathlib import Path

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading.cells import Typed, stage_rows, write_table
from tools.sql.duckdb.loading.inference.numbers import NumberColumn, exact_type, parse_number
from tools.sql.duckdb.loading.inference.shapes import shapes_of
from tools.sql.duckdb.names import column_names
from tools.sql.duckdb.stored import StoredTable, UnreadableFile

_EXACT = re.compile(r"-?([0-9]*)(?:\.([0-9]*))?")
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
_SPAN = r"[-+]?[0-9]+:[0-9]{2}:[0-9]{2}(\.[0-9]+)?"
_UNITS = r"[-+]?[0-9]+ (year|mon|month|day)s?"
_TIMES = {
    "DATE": rf"{_DAY}|-?infinity",
    "TIMESTAMP": rf"{_DAY}([ T]{_CLOCK})?|-?infinity",
    "TIMESTAMP WITH TIME ZONE": rf"{_DAY}[ T]{_CLOCK}( ?[-+][0-9:]+|Z| [A-Z][\w/+-]+)|-?infinity",
}
# MySQL reports its durations as text. A clock time and a short interval look alike, and an interval
# can be summed as well as compared.
_OTHERS = {
    "INTERVAL": rf"{_UNITS}( {_UNITS})*( {_SPAN})?|([0-9]+ )?{_SPAN}",
}


def store_result(
    connection: Connection,
    columns: Sequence[Sequence[str]],
    rows: Sequence[Sequence[str | None]],
    path: str,
    scratch: Path,
) -> StoredTable:
    """`columns` holds each column's name, and its type or else its kind."""
    if not columns:
        raise UnreadableFile("empty")
    stage_rows(connection, rows, scratch, len(columns))
    types = [
        _typed(connection, f"c{n}", kind, {cell for row in rows if (cell := row[n]) is not None})
        for n, (_, kind) in enumerate(columns)
    ]
    names = column_names(name for name, _ in columns)
    return write_table(connection, dict(zip(names, types, strict=True)), path)


def _typed(connection: Connection, column: str, kind: str, cells: set[str]) -> Typed:
    if not cells:
        return Typed({"number": "BIGINT", "time": "TIMESTAMP"}.get(kind, "VARCHAR"), column)
    if kind == "boolean":  # its text alone would not tell: "f" is also a letter
        candidates = [Typed("BOOLEAN", column)]
    elif kind == "number":
        candidates = [Typed(each, column) for each in (_exact_type(cells), "DOUBLE")]
    else:
        patterns = {**_TIMES, **_OTHERS} if kind == "time" else _OTHERS
        candidates = [
            Typed(type_name, _in_duckdb_form(column, type_name))
            for type_name, pattern in patterns.items()
            if all(map(re.compile(pattern).fullmatch, cells))
        ]
    for each in candidates:
        failed = f"{column} IS NOT NULL AND TRY_CAST({each.sql} AS {each.type}) IS NULL"
        if not connection.execute(f"FROM cells WHERE {failed} LIMIT 1").fetchall():
            return each
    if kind == "number" and all(map(parse_number, cells)):  # PostgreSQL's money: $1,250.00
        shapes = shapes_of(connection, column, [])
        money = NumberColumn(shapes, point_is_certain=False).typed(column, ".", True)
        if isinstance(money, Typed):
            return money
    return Typed("VARCHAR", column)


def _exact_type(cells: set[str]) -> str:
    numbers = [found for cell in cells if (found := _EXACT.fullmatch(cell))]
    if len(numbers) < len(cells):
        return "DOUBLE"
    whole = max(len(found[1]) for found in numbers)
    # PostgreSQL pads a quotient with zeros, which would use up the digits that products need.
    scale = max(max(len((f[2] or "").rstrip("0")), min(len(f[2] or ""), 6)) for f in numbers)
    return exact_type(whole, scale)


def _in_duckdb_form(column: str, type_name: str) -> str:
    if type_name == "INTERVAL":
        # Trino writes "3 04:05:06.000", and PostgreSQL "-1 days +02:00:00".
        return rf"regexp_replace(replace({column}, '+', ''), '^([0-9]+) ([0-9])', '\1 days \2')"
    if type_name == "TIMESTAMP WITH TIME ZONE":
        return rf"regexp_replace({column}, ' ([-+][0-9:]+)$', '\1')"
    return column
