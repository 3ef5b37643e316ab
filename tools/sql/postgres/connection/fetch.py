"""Runs one query in an open transaction, keeping no more of it than the caps allow.

psycopg2's ordinary cursor loads a whole result, and a server-side one gives up parallel plans.
COPY does neither: it streams row by row.
"""

import json
import math
import time
from dataclasses import dataclass
from typing import Literal

from tools.results import Cell, Column, ColumnType, QueryResult
from tools.sql.postgres.connection.encoding import Encoding
from tools.sql.postgres.connection.pool import Session

_NUMBERS = frozenset({20, 21, 23, 700, 701, 790, 1700})  # integers, floats, money, numeric
_TIMES = frozenset({1082, 1114, 1184})  # date, timestamp, timestamptz
_TYPES: dict[int, ColumnType] = {16: "boolean", 1186: "interval"}

# psycopg2 would run any number of statements. Opening the text as a cursor makes the server
# insist on exactly one, and FETCH 0 names its columns without running it.
_OPEN = """
DO $$ DECLARE probe pg_catalog.refcursor := 'docmind';
BEGIN OPEN probe NO SCROLL FOR EXECUTE pg_catalog.current_setting('docmind.query'); END $$;"""

TOO_COSTLY = "DM001"  # our own SQLSTATE; the error's message is the cost
# Sent with the description, so that it costs no round trip. Before PostgreSQL 18, a kind of plan
# that is switched off adds 1e10 to the cost, so a high cost is asked for again with all of them
# on, in a block that is rolled back.
_WEIGH = """
DO $$ DECLARE plan pg_catalog.json; cost pg_catalog.float8; most pg_catalog.float8 := {most!r};
    asking pg_catalog.text := pg_catalog.format(
        E'EXPLAIN (FORMAT JSON) SELECT * FROM (\\n%s\\n) AS query LIMIT {rows}',
        pg_catalog.current_setting('docmind.query'));
BEGIN
    EXECUTE asking INTO plan;
    cost := pg_catalog.json_extract_path_text(plan, '0', 'Plan', 'Total Cost');
    IF cost OPERATOR(pg_catalog.<=) most THEN RETURN; END IF;
    BEGIN
        PERFORM pg_catalog.set_config(name, 'on', true) FROM pg_catalog.pg_settings
        WHERE pg_catalog.starts_with(name, 'enable_') AND pg_catalog.textne(setting, boot_val)
            AND pg_catalog.texteq(setting, 'off');
        IF FOUND THEN EXECUTE asking INTO plan; END IF;
        RAISE SQLSTATE '{code}';
    EXCEPTION WHEN SQLSTATE '{code}' THEN
        cost := pg_catalog.json_extract_path_text(plan, '0', 'Plan', 'Total Cost');
    END;
    IF cost OPERATOR(pg_catalog.>) most THEN RAISE SQLSTATE '{code}' USING MESSAGE = cost; END IF;
END $$;"""


@dataclass(frozen=True)
class QueryLimits:
    """The most rows, bytes, time and planner cost that one query may use."""

    rows: int
    bytes: int
    seconds: float
    cost: float = math.inf  # the planner's, for the rows that are fetched


def kind_of(type_oid: int) -> Literal["number", "time", "text"]:
    return "number" if type_oid in _NUMBERS else "time" if type_oid in _TIMES else "text"


def e_string(text: str) -> str:
    """An E'…' constant, which reads the same whatever standard_conforming_strings is."""
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def milliseconds(seconds: float) -> int:
    return max(1, math.ceil(seconds * 1000))  # 0 would mean no limit


def describe(session: Session, begin: str, sql: str, limits: QueryLimits) -> tuple[Column, ...]:
    """The query's columns. It is planned, and its grants and cost checked, but it is not run."""
    weigh = ""
    if math.isfinite(limits.cost):
        weigh = _WEIGH.format(most=limits.cost, rows=limits.rows + 1, code=TOO_COSTLY)
    probe = session.execute(
        f"{begin}; SET LOCAL docmind.query = {e_string(sql)}; {_OPEN} {weigh} FETCH 0 FROM docmind"
    )
    return tuple(
        Column(
            name=session.encoding.decode(each.name),
            kind=kind_of(each.type_code),
            type=_TYPES.get(each.type_code),
        )
        for each in probe.description or ()
    )


def fetch(session: Session, begin: str, sql: str, limits: QueryLimits) -> QueryResult:
    deadline = time.monotonic() + limits.seconds
    columns = describe(session, begin, sql, limits)
    rows = _Rows(limits, session.encoding)
    copy = (
        f"CLOSE docmind; "
        f"SET LOCAL statement_timeout = {milliseconds(deadline - time.monotonic())}; "
        f"COPY ({_as_json_rows(sql, len(columns), limits)}) TO STDOUT"
    )
    try:
        session.cursor().copy_expert(session.encoding.encode(copy), rows)
    except _Full:
        session.discard = True  # left in the middle of a COPY
        session.cancel()
    return QueryResult(sql=sql, columns=columns, rows=tuple(rows.kept), truncated=rows.truncated)


def _as_json_rows(sql: str, width: int, limits: QueryLimits) -> str:
    """Each row as a JSON array of texts, or NULL if it alone is over the cap and so is not sent."""
    names = [f"c{n}" for n in range(width)]
    # format() uses the type's output function, where a cast to text would turn t into true.
    # num_nulls() tells NULL from a row of NULLs, where IS NULL would not.
    cells = ", ".join(
        f"CASE WHEN pg_catalog.num_nulls({name}) OPERATOR(pg_catalog.=) 0 "
        f"THEN pg_catalog.format('%s', {name}) END"
        for name in names
    )
    aliases = f"({', '.join(names)})" if names else ""
    return (
        f"SELECT CASE WHEN pg_catalog.pg_column_size(cells) OPERATOR(pg_catalog.<=) "
        f"{limits.bytes} THEN pg_catalog.array_to_json(cells) END "
        f"FROM (SELECT ARRAY[{cells}]::pg_catalog.text[] AS cells "
        f"FROM (SELECT * FROM (\n{sql}\n) AS query LIMIT {limits.rows + 1}) AS capped {aliases} "
        f"OFFSET 0) AS texts"
    )


class _Full(Exception):
    pass


class _Rows:
    """The file that COPY writes to, a row a call."""

    def __init__(self, limits: QueryLimits, encoding: Encoding) -> None:
        self._encoding = encoding
        self.kept: list[tuple[Cell, ...]] = []
        self.truncated = False
        self._max_rows = limits.rows
        self._room = limits.bytes

    def write(self, line: bytes) -> None:
        if len(self.kept) == self._max_rows:
            self.truncated = True  # the one row over the cap, and the last
            return
        row = line.replace(b"\\\\", b"\\")  # JSON holds nothing else that COPY escapes
        self._room -= len(row)
        if row == b"\\N\n" or self._room < 0:
            self.truncated = True
            raise _Full
        self.kept.append(tuple(json.loads(self._encoding.text(row))))
