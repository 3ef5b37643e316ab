"""Reads numbers, times and durations from the text that any engine writes for them."""

import re
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from tools.results import Cell

DAY = 86_400
MONTH = 30.4375 * DAY  # the average, since calendar months differ in length

# PostgreSQL's money has a sign and separators. Longer numbers than these are left as they are.
_NUMBER = re.compile(
    r"(-?)[$€£¥]?((?:\d{1,3}(?:,\d{3}){1,20}|\d{1,80})(?:\.\d{0,400})?(?:[eE][-+]?\d{1,3})?)", re.A
)
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?) ?(.*)", re.A)
_ZONE = re.compile(r"|[-+][\d:]+|Z|UTC|GMT|[A-Z]\w+/[\w/+-]+", re.A)
_CLOCK = r"(\d{1,12}):(\d\d):(\d\d(?:\.\d{1,12})?)"
_INTERVAL = re.compile(
    r"(?:([-+]?\d{1,12}) years? ?)?(?:([-+]?\d{1,12}) mon(?:th)?s? ?)?"
    rf"(?:([-+]?\d{{1,12}}) days? ?)?(?:([-+]?){_CLOCK})?",
    re.A,
)
# In Trino's two forms, one sign applies to every field.
_DAY_TO_SECOND = re.compile(rf"(-?)(\d{{1,12}}) {_CLOCK}", re.A)
_YEAR_TO_MONTH = re.compile(r"(-?)(\d{1,12})-(\d\d?)", re.A)


class Moment(NamedTuple):
    """A date or a timestamp."""

    local: datetime  # as the clock showed it in that zone
    zone: str


class Duration(NamedTuple):
    """An interval. Months are kept apart because they differ in length."""

    months: int
    seconds: float

    @property
    def total_seconds(self) -> float:
        return self.months * MONTH + self.seconds


def number_of(cell: Cell) -> Decimal | None:
    """None for NULL, NaN, an infinity, or anything else that is not a number."""
    found = _NUMBER.fullmatch(cell or "")
    return Decimal(found[1] + found[2].replace(",", "")) if found else None


def moment_of(cell: Cell) -> Moment | None:
    found = _MOMENT.fullmatch(cell or "")
    if not (found and _ZONE.fullmatch(found[2])):
        return None
    try:
        return Moment(datetime.fromisoformat(found[1]), found[2])
    except ValueError:  # such as MySQL's 0000-00-00
        return None


def duration_of(cell: Cell) -> Duration | None:
    if not cell:
        return None
    if found := _INTERVAL.fullmatch(cell):
        years, months, days = (int(each or 0) for each in found.groups()[:3])
        clock = _seconds(*found.groups()[4:]) if found[5] else 0
        return Duration(years * 12 + months, days * DAY + (-clock if found[4] == "-" else clock))
    sign = -1 if cell.startswith("-") else 1
    if found := _DAY_TO_SECOND.fullmatch(cell):
        return Duration(0, sign * (int(found[2]) * DAY + _seconds(*found.groups()[2:])))
    if found := _YEAR_TO_MONTH.fullmatch(cell):
        return Duration(sign * (int(found[2]) * 12 + int(found[3])), 0)
    return None


def _seconds(hours: str, minutes: str, seconds: str) -> float:
    return int(hours) * 3600 + int(minutes) * 60 + float(seconds)
