"""Reads dates and times as people write them, and says so when their order is not certain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading.cells import Typed
from tools.sql.duckdb.loading.inference.shapes import CellShape
from tools.sql.duckdb.stored import LoadNote
from tools.sql.quoting import literal

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NAMES = {
    **{name[:3]: "%a" for name in _WEEKDAYS.split()},
    **dict.fromkeys(_WEEKDAYS.split(), "%A"),
    **dict.fromkeys(_MONTHS.split(), "%B"),
    **{name[:3]: "%b" for name in _MONTHS.split()},
}
_CLOCK = re.compile(
    r"(?P<gap>,? +|T)[0-9]{1,2}:[0-9]{2}(?P<seconds>:[0-9]{2}(?P<fraction>\.[0-9]{1,9})?)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?))?$"
)
# A date's outline has Y for four digits, N for one or two, M for a month and W for a weekday.
_OUTLINE = re.compile(
    r"[YN]([-/.]|\. )N\1[YN]|Y年N月N日|(?:W,? )?(?:N\.?[- /]M\.?,?[- /][YN]|M\.? N,? Y|Y-M-N)"
)
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9:.]+(?:Z|[-+][0-9:]+)?)?")
ORDERS = {"day_first": "dmy", "month_first": "mdy", "year_first": "ymd"}


@dataclass(frozen=True)
class WrittenDate:
    """One cell that is written like a date, with or without a time."""

    formats: dict[str, str]  # for strptime, by each order that it could be in
    has_time: bool
    has_zone: bool
    has_short_year: bool
    dotted: bool


def parse_written_date(text: str) -> WrittenDate | None:
    if len(text) > 60:
        return None
    clock = _CLOCK.search(text)
    tokens = re.findall(r"[0-9]+|[A-Za-z]+|.", text[: clock.start()] if clock else text, re.S)
    kinds = [_kind(token) for token in tokens]
    if not _OUTLINE.fullmatch(outline := "".join(kinds)) or outline.count("Y") > 1:
        return None
    fields = [n for n, kind in enumerate(kinds) if kind in "YNM"]
    if "M" in kinds:
        fixed = "mdy" if kinds[fields[0]] == "M" else "ymd" if outline[0] == "Y" else "dmy"
    else:
        fixed = "ymd" if outline[0] == "Y" else ""
    formats = {}
    for order, own_letters in ORDERS.items():
        letters = fixed or own_letters
        year = fields[letters.index("y")]
        if len(tokens[year]) == 1 or ("Y" in kinds and kinds[year] != "Y"):
            continue
        parts = [_NAMES.get(token.lower(), token) for token in tokens]
        for position, letter in zip(fields, letters, strict=True):
            if kinds[position] != "M":
                parts[position] = "%Y" if kinds[position] == "Y" else f"%{letter}"
        formats[order] = "".join(parts) + (_clock_format(clock) if clock else "")
    if not formats:
        return None
    has_zone = bool(clock and clock["zone"])
    return WrittenDate(formats, bool(clock), has_zone, "Y" not in kinds, "N." in outline)


def _kind(token: str) -> str:
    if token.isascii() and token.isdigit():
        return {1: "N", 2: "N", 4: "Y"}.get(len(token), "?")
    if code := _NAMES.get(token.lower()):
        return "M" if code in ("%b", "%B") else "W"
    return "?" if token.isascii() and token.isalpha() else token


def _clock_format(clock: re.Match[str]) -> str:
    text = clock["gap"] + ("%I:%M" if clock["half"] else "%H:%M")
    text += ":%S" * bool(clock["seconds"])
    if clock["fraction"]:
        text += ".%f" if len(clock["fraction"]) <= 7 else ".%n"
    text += re.sub("[A-Za-z]+", "%p", clock["half"] or "")
    return text + re.sub("[^ ]+", "%z", clock["zone"] or "")


class DateColumn:
    """A column whose cells are all written like dates. Each order is tried on all of them."""

    def __init__(self, connection: Connection, cell: str, shapes: Sequence[CellShape]) -> None:
        self._connection = connection
        self._example = shapes[0].least
        self._moments = [moment for shape in shapes if (moment := parse_written_date(shape.least))]
        zoned = any(moment.has_zone for moment in self._moments)
        timed = any(moment.has_time for moment in self._moments)
        self._type = "TIMESTAMP WITH TIME ZONE" if zoned else "TIMESTAMP" if timed else "DATE"
        is_iso = all(_ISO.fullmatch(shape.least) for shape in shapes)
        candidates = {
            order: f"TRY_CAST({cell} AS {self._type})" if is_iso else self._parsed(cell, order)
            for order in ORDERS
            if all(order in moment.formats for moment in self._moments)
        }
        failures = {
            sql: connection.execute(
                f"SELECT {cell} FROM cells WHERE {cell} IS NOT NULL AND {sql} IS NULL LIMIT 1"
            ).fetchall()
            for sql in dict.fromkeys(candidates.values())
        }
        self._failed = next((rows[0][0] for rows in failures.values() if rows), self._example)
        # For each order in which every cell is a real date, the SQL that reads it so.
        self.orders = {order: sql for order, sql in candidates.items() if not failures[sql]}

    def typed(self, likely_order: str, time_zone: str) -> Typed | LoadNote:
        if not self.orders:
            return LoadNote("kept_as_text", reading="invalid_dates", example=self._failed)
        moments, notes = self._moments, []
        # Dates with dots are written day first wherever they are used.
        dotted = all(moment.dotted for moment in moments)
        wanted = "day_first" if dotted else likely_order
        order = wanted if wanted in self.orders else next(iter(self.orders))
        sql = self.orders[order]
        short_year = any(moment.has_short_year for moment in moments)
        if (short_year or not dotted) and self._has_other_reading(sql):
            notes.append(LoadNote("ambiguous_date", reading=order, example=self._example))
        if short_year:
            notes.append(LoadNote("two_digit_year", reading="1969-2068", example=self._example))
        if len({moment.has_zone for moment in moments}) > 1:
            notes.append(LoadNote("assumed_time_zone", reading=time_zone))
        return Typed(self._type, sql, tuple(notes))

    def _has_other_reading(self, sql: str) -> bool:
        return any(
            self._connection.execute(f"FROM cells WHERE {sql} <> {other} LIMIT 1").fetchall()
            for other in set(self.orders.values()) - {sql}
        )

    def _parsed(self, cell: str, order: str) -> str:
        formats = dict.fromkeys(moment.formats[order] for moment in self._moments)
        # %Y also accepts two digits, so the formats with %y must be tried first.
        tries = [
            f"CAST(try_strptime({_offset(cell) if '%z' in each else cell}, {literal(each)}) "
            f"AS {self._type})"
            for each in sorted(formats, key=lambda each: "%y" not in each)
        ]
        return f"coalesce({', '.join(tries)})"


def _offset(cell: str) -> str:
    return f"regexp_replace({cell}, '(Z|UTC|GMT)$', '+00')"
