"""What each column of a result can be in a chart: a measure, a time, a label or an id."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from bots.rendering.tables.excerpt import NULL
from bots.rendering.tables.layout import EMPTY
from bots.rendering.text import one_line
from tools.results import Cell, QueryResult

_ID = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|key|code|no|number|zip|zipcode|phone|sku))$|[a-z]I[dD]$"
    r"|(?i:(?:user|order|customer|product|item)id)$|(?:编号|编码|代码|单号|工号|ID)$"
)
_RANK = re.compile(r"(?:.*_)?(?:rank|ranking|rn|rnk|row_num(?:ber)?)|排名|名次|序号", re.I)
_YEAR = re.compile(r"(?:.*[_ ])?(?:year|yr)|年[份度]?", re.I)
_MONTH = re.compile(r"(?:.*[_ ])?(?:month|mon)|月[份度]?", re.I)
_PERIOD = re.compile(
    r"(?:.*[_ ])?(?:year|yr|quarter|qtr|month|week|day|dow|hour)|extract|date_part"
    r"|年[份度]?|季度|月[份度]?|周|星期|日|小时",
    re.I,
)
_RATE = re.compile(r"(?:^|_)(?:per|this|last|prev|previous|total|sum|avg|count)_", re.I)
_YEAR_MONTH = re.compile(r"(\d{4})(?:[-/年 ]?(0?[1-9]|1[0-2])月?|[- ]?Q([1-4])|年)?")
_TOTAL = frozenset({NULL.lower(), "total", "grand total", "all", "合计", "总计", "全部"})


class Labels(NamedTuple):
    """A column whose values name the categories of a chart."""

    name: str
    texts: tuple[str, ...]
    # For a time column, each row's place on the axis; None for a row without a time.
    places: tuple[float | None, ...] | None = None
    periods: bool = False  # months, quarters or years, as opposed to dates and moments


class Series(NamedTuple):
    """The values of one line or one set of bars."""

    name: str
    values: tuple[float | None, ...]  # None is a gap, never a zero


class Roles(NamedTuple):
    """A result's columns, sorted by their use in a chart."""

    time: Labels | None
    labels: list[Labels]
    ids: list[Labels]
    measures: list[Series]


def roles_of(result: QueryResult) -> Roles:
    times: list[Labels] = []
    roles = Roles(None, [], [], [])
    for x, column in enumerate(result.columns):
        name, cells = one_line(column.name) or "?", [row[x] for row in result.rows]
        texts = {cell: NULL if cell is None else one_line(cell) or EMPTY for cell in set(cells)}
        plain = Labels(name, tuple(texts[cell] for cell in cells))
        if _RANK.fullmatch(name):
            continue
        if time := _time(plain, cells, column.kind):
            times.append(time)
        elif _ID.search(name):
            roles.ids.append(plain)
        elif column.kind != "number":
            roles.labels.append(plain)
        elif set(values := tuple(map(_value, cells))) != {None}:
            roles.measures.append(Series(name, values))
    times = _joined(times)
    times.sort(key=lambda time: -len(set(time.texts)))
    # A column that never changes tells no rows apart.
    labels = [each for each in roles.labels + times[1:] if len(set(each.texts)) > 1]
    if times and (len(set(times[0].texts)) > 1 or not labels):
        return roles._replace(time=times[0], labels=labels)
    return roles._replace(labels=labels or roles.labels[:1])


def without_total(result: QueryResult, roles: Roles) -> QueryResult:
    """Drops a grand total, which a chart would count a second time."""
    for column in [*roles.labels, *([roles.time] if roles.time else [])]:
        for y in (len(result.rows) - 1, 0):
            if column.texts[y].lower() in _TOTAL and len(result.rows) > 2:
                for _, values in roles.measures:
                    if math.isclose(2 * (values[y] or math.nan), sum(v or 0 for v in values)):
                        rows = result.rows[:y] + result.rows[y + 1 :]
                        return result.model_copy(update={"rows": rows})
    return result


def _value(cell: Cell) -> float | None:
    try:
        value = float(re.sub("[$€£¥,]", "", cell or ""))
    except ValueError:
        return None
    return value if abs(value) < 1e100 else None  # nor NaN, which compares false


def _time(column: Labels, cells: Sequence[Cell], kind: str) -> Labels | None:
    known = [cell for cell in cells if cell is not None]
    named = _PERIOD.fullmatch(column.name) and not _RATE.search(column.name)
    if not known or (kind == "number" and not named):
        return None
    # Bare digits are as likely a code, unless the column's name says otherwise.
    if not named and any(cell.isdigit() for cell in known):
        return None
    if all(map(_YEAR_MONTH.fullmatch, known)):
        return column._replace(places=tuple(map(_month_number, cells)), periods=True)
    if moments := _moments(known):
        return _dated(column, [None if cell is None else moments[cell] for cell in cells])
    if not named:
        return None
    order = list(dict.fromkeys(known))
    if all(re.fullmatch("[0-9]{1,3}", cell) for cell in order):
        numbers = list(map(int, order))
        # 11, 12, 1, 2 runs over a year's end, and is in order as it stands.
        wraps = sum(a > b for a, b in pairwise(numbers)) == 1 and numbers[-1] < numbers[0]
        if not wraps or len(numbers) == 2:
            return column._replace(places=tuple(map(_value, cells)), periods=True)
    elif kind == "number":
        return None
    places: dict[Cell, float] = {cell: place for place, cell in enumerate(order)}
    return column._replace(places=tuple(map(places.get, cells)), periods=True)


def _month_number(cell: Cell) -> float | None:
    if not (match := _YEAR_MONTH.fullmatch(cell or "")):
        return None
    year, month, quarter = match.groups()
    return int(year) * 12 + int(month or 3 * int(quarter or 0))


def _moments(cells: Sequence[str]) -> dict[str, datetime] | None:
    try:
        return {cell: datetime.fromisoformat(cell).replace(tzinfo=None) for cell in cells}
    except ValueError:
        return None


def _dated(column: Labels, moments: Sequence[datetime | None]) -> Labels:
    """Labels as short as the data allow: a month, not midnight on its first day."""
    known = [moment for moment in moments if moment]
    length = len("2026-01-01 00:00:00")
    for field, start in (("second", 0), ("hour", 0), ("day", 1), ("month", 1)):
        if any(getattr(m, field) != start or (field == "hour" and m.minute) for m in known):
            break
        length -= 6 if field == "hour" else 3
    periods = length <= len("2026-01")

    def place(moment: datetime) -> float:
        if periods:
            return moment.year * 12 + moment.month
        return (moment - datetime.min).total_seconds()

    return Labels(
        column.name,
        tuple(moment.isoformat(" ")[:length] if moment else NULL for moment in moments),
        tuple(place(moment) if moment else None for moment in moments),
        periods,
    )


def _joined(times: list[Labels]) -> list[Labels]:
    """A year column and a month or quarter column, as one."""
    if len(times) != 2 or not _YEAR.fullmatch(times[0].name):
        return times
    year, part = times
    mark = "-" if _MONTH.fullmatch(part.name) else "-Q"
    if mark == "-Q" and not re.search("quarter|qtr|季", part.name, re.I):
        return times
    texts = [
        f"{y}{mark}{p.zfill(2) if mark == '-' else p}"
        for y, p in zip(year.texts, part.texts, strict=True)
    ]
    if not all(map(_YEAR_MONTH.fullmatch, texts)):
        return times
    return [Labels(part.name, tuple(texts), tuple(map(_month_number, texts)), periods=True)]
