"""Reads the database's text for a cell as a number, a length of time or a period."""

import re
from datetime import datetime
from typing import NamedTuple

from graph.grounding.numbers.text.dates import MONTH_NUMBERS
from tools.results import Cell

_DECORATED = re.compile(r"[-+(]?[$€£¥￥]? ?(\d[\d,]{0,30}(?:\.\d{1,30})?) ?%?\)?", re.ASCII)
_INTERVAL = re.compile(
    r"(?:(-?\d{1,9}) years? ?)?(?:([-+]?\d{1,9}) mons? ?)?(?:([-+]?\d{1,9}) days?,? ?)?"
    r"(?:([-+]?)(\d{1,9}):(\d\d):(\d\d(?:\.\d{1,9})?))?",
    re.ASCII,
)
_PERIOD = re.compile(
    r"(?P<year>\d{4})(?:[-/](?P<month>0[1-9]|1[0-2])(?:[-/](?P<day>\d\d)(?:[ T].*)?)?|年)?"
    r"|(?:(?P<year2>\d{4})[- 年]?)?(?:[Qq](?P<quarter>[1-4])(?:[- ](?P<year3>\d{4}))?"
    r"|(?P<month2>1[0-2]|0?[1-9])月|(?P<name>[^\W\d]{3,10})(?: (?P<year4>\d{4}))?)",
)


class Period(NamedTuple):
    """A year, quarter, month or day. Parts that the cell does not give are 0."""

    year: int
    quarter: int
    month: int
    day: int


def number(cell: Cell) -> float | None:
    if not cell:
        return None
    try:
        value = float(cell)
    except ValueError:
        match = _DECORATED.fullmatch(cell)
        return float(match[1].replace(",", "")) * (-1 if cell[0] in "-(" else 1) if match else None
    return value if abs(value) < 1e100 else None  # This also leaves out NaN.


def interval_in_days(cell: Cell) -> float | None:
    """The length of an interval such as "904 days 11:58:58"."""
    if not (cell and (match := _INTERVAL.fullmatch(cell))):
        return None
    years, months, days, sign, hours, minutes, seconds = match.groups("0")
    clock = (int(hours) * 3600 + int(minutes) * 60 + float(seconds)) / 86400
    return int(years) * 365.25 + int(months) * 30 + int(days) + (-clock if sign == "-" else clock)


def date_in_days(cell: Cell) -> float | None:
    """A date or a timestamp as a number of days, so that two can be subtracted."""
    if not cell or cell[4:5] != "-":
        return None
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return None
    seconds = moment.hour * 3600 + moment.minute * 60 + moment.second
    return moment.toordinal() + seconds / 86400


def period(cell: str) -> Period | None:
    if not (match := _PERIOD.fullmatch(cell.strip())):
        return None
    year = int(match["year"] or match["year2"] or match["year3"] or match["year4"] or 0)
    month = int(match["month"] or match["month2"] or 0)
    if match["name"] and not (month := MONTH_NUMBERS.get(match["name"].title(), 0)):
        return None
    if year and not 1500 <= year <= 2200:
        return None
    return Period(year, int(match["quarter"] or (month + 2) // 3), month, int(match["day"] or 0))
