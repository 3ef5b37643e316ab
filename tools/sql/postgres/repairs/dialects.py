"""Rewrites another database's way of saying something, where PostgreSQL's has the same meaning."""

import re
from collections.abc import Sequence

from psycopg2 import errorcodes

from tools.sql.errors import QueryFailed
from tools.sql.postgres.parsing.tokens import Repair, Token, tokens_in

_PARTS = ("year", "quarter", "month", "day", "hour", "minute")
_UNITS = (*_PARTS, "week", "second")
# By the function's name and the number of its arguments.
_CALLS = {
    **{(part, 1): f"EXTRACT({part.upper()} FROM {{}})" for part in _PARTS},
    ("ifnull", 2): "COALESCE({}, {})",
    ("nvl", 2): "COALESCE({}, {})",
    ("curdate", 0): "CURRENT_DATE",
    ("getdate", 0): "now()",
    ("date_sub", 2): "({} - {})",
    ("date_add", 2): "({} + {})",
    ("round", 2): "round(({})::numeric, {})",  # there is none for floating-point numbers
}
# Other databases' DATE_ADD and DATE_SUB take an interval or a number of days, and nothing else.
_SPAN = re.compile(r"\(?(?:\d+ \* )?interval\b.*|[\d\s()*+-]+", re.IGNORECASE | re.DOTALL)


def from_other_dialect(sql: str, error: QueryFailed) -> Repair | None:
    tokens = tokens_in(sql)
    at = next((n for n, each in enumerate(tokens) if each.start + 1 == error.position), None)
    if at is None:
        return None
    if error.code == errorcodes.UNDEFINED_FUNCTION:
        return _call(sql, tokens[at:], error)
    if error.code != errorcodes.SYNTAX_ERROR:
        return None
    for start in range(max(0, at - 2), at + 1):
        match [each.text.lower() for each in tokens[start : start + 4]]:
            case ["limit", skip, ",", count] if (skip + count).isdecimal():
                return _replaced(sql, tokens[start : start + 4], f"LIMIT {count} OFFSET {skip}")
            case ["current_date" | "current_timestamp" as word, "(", ")", *_]:
                return _replaced(sql, tokens[start : start + 3], word.upper())
            case ["interval", count, unit, *_] if count.isdecimal() and unit.rstrip("s") in _UNITS:
                if unit.startswith("quarter"):  # not a unit of PostgreSQL's intervals
                    months = f"({count} * INTERVAL '3 month')"
                    return _replaced(sql, tokens[start : start + 3], months)
                return _replaced(sql, tokens[start : start + 3], f"INTERVAL '{count} {unit}'")
    return None


def _call(sql: str, tokens: Sequence[Token], error: QueryFailed) -> Repair | None:
    if len(tokens) < 3 or tokens[1].text != "(":
        return None
    arguments, start, depth = [], tokens[1].end, 0
    for number, token in enumerate(tokens[1:], 2):
        depth += (token.text in "([") - (token.text in ")]")
        if not depth or (depth == 1 and token.text == ","):
            arguments.append(sql[start : token.start].strip())
            start = token.end
        if not depth:
            given = [each for each in arguments if each]
            form = _CALLS.get((tokens[0].text.lower(), len(given)))
            if not form or "--" in "".join(given):  # a comment would swallow what follows
                return None
            name = tokens[0].text.lower()
            # The cast would cut a `real` to six digits, and would read text as a number.
            if name == "round" and "(double precision, integer)" not in error.message:
                return None
            if name in ("date_add", "date_sub") and not _SPAN.fullmatch(given[1]):
                return None
            if "- {}" in form and any(each.text in ("+", "-") for each in tokens_in(given[1])):
                given[1] = f"({given[1]})"  # all of it is subtracted
            return _replaced(sql, tokens[:number], form.format(*given))
    return None


def _replaced(sql: str, tokens: Sequence[Token], text: str) -> Repair:
    return Repair(sql[: tokens[0].start] + text + sql[tokens[-1].end :], text)
