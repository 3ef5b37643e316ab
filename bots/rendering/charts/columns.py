"""A result's column as the categories of a chart: their labels, and their places on a scale."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from bots.rendering.tables.excerpt import NULL
from bots.rendering.tables.layout import EMPTY
from bots.rendering.text import one_line
from config.messages import Language
from tools.presentation.cells import readable_column, sort_value
from tools.presentation.columns import ID, MONTH, QUARTER, YEAR, cells_of
from tools.presentation.formats import formats_of
from tools.presentation.values import moment_of
from tools.results import Cell, Column, QueryResult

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
    # For times and numbers, each row's place on the axis; None for a row without one.
    places: tuple[float | None, ...] | None = None
    is_time: bool = False
    periods: bool = False  # months, quarters or years, as opposed to dates and moments


def name_of(result: QueryResult, index: int) -> str:
    return one_line(result.display.heading(result.columns[index].name)) or "?"


def names_a_period(column: Column) -> bool:
    return bool(_PERIOD.fullmatch(column.name)) and not _RATE.search(column.name)


def labels_of(result: QueryResult, index: int, language: Language) -> Labels:
    """Written as in the table. Different values never share a label."""
    column, cells = result.columns[index], cells_of(result, index)
    distinct = list(dict.fromkeys(cells))
    written = readable_column(column, distinct, formats_of(result).get(index), language, result.sql)
    names = unique_names([NULL if text is None else one_line(text) or EMPTY for text in written])
    texts = dict(zip(distinct, names, strict=True))
    labels = Labels(name_of(result, index), tuple(map(texts.__getitem__, cells)))
    # A timestamp that stands for a month is placed as that month.
    times = written if column.kind == "time" else distinct
    if placed := _times(column, times):
        places = dict(zip(distinct, placed[0], strict=True))
        return Labels(*labels[:2], tuple(map(places.__getitem__, cells)), True, placed[1])
    if column.kind == "number" and ID.search(column.name):
        return labels
    values = tuple(sort_value(column, cell) for cell in cells)
    return labels if set(values) <= {None} else labels._replace(places=values)


def joined(year: Labels, part: Labels) -> Labels | None:
    """A year column and a month or quarter column, as one."""
    mark = "-" if MONTH.fullmatch(part.name) else "-Q"
    if not YEAR.fullmatch(year.name) or (mark == "-Q" and not QUARTER.search(part.name)):
        return None
    texts = [
        f"{y}{mark}{p.zfill(2) if mark == '-' else p}"
        for y, p in zip(year.texts, part.texts, strict=True)
    ]
    if not all(map(_YEAR_MONTH.fullmatch, texts)):
        return None
    return Labels(part.name, tuple(texts), tuple(map(_month_number, texts)), True, True)


def without_total(axis: Labels, measures: Sequence[Sequence[float | None]]) -> list[int]:
    """The rows, less a grand total, which a chart would count a second time."""
    rows = list(range(len(axis.texts)))
    for y in (rows[-1], 0) if len(rows) > 2 else ():
        if axis.texts[y].lower() in _TOTAL:
            for values in measures:
                if math.isclose(2 * (values[y] or math.nan), sum(v or 0 for v in values)):
                    return rows[:y] + rows[y + 1 :]
    return rows


def unique_names(names: Sequence[str]) -> tuple[str, ...]:
    """Unique names: a repeat gets a number."""
    seen: Counter[str] = Counter()
    unique: dict[str, None] = {}
    for name in names:
        free = name
        while free in unique:
            seen[name] += 1
            free = f"{name} ({seen[name] + 1})"
        unique[free] = None
    return tuple(unique)


def _times(column: Column, cells: Sequence[Cell]) -> tuple[list[float | None], bool] | None:
    """Where each of these distinct values lies in time, and whether they are periods."""
    known = [cell for cell in cells if cell is not None]
    named = names_a_period(column)
    if not known or column.type or (column.kind == "number" and not named):
        return None
    # Bare digits are as likely a code, unless the column's name or type says otherwise.
    if column.kind == "text" and not named and any(cell.isdigit() for cell in known):
        return None
    if all(map(_YEAR_MONTH.fullmatch, known)):
        return list(map(_month_number, cells)), True
    if all(map(moment_of, known)):
        moments = map(moment_of, cells)
        return [each and (each.local - datetime.min).total_seconds() for each in moments], False
    if not named:
        return None
    if all(re.fullmatch("[0-9]{1,3}", cell) for cell in known):
        numbers = list(map(int, known))
        # 11, 12, 1, 2 runs over a year's end, and is in order as it stands.
        wraps = sum(a > b for a, b in pairwise(numbers)) == 1 and numbers[-1] < numbers[0]
        if not wraps or len(numbers) == 2:
            return [None if cell is None else int(cell) for cell in cells], True
    elif column.kind == "number":
        return None
    return [None if cell is None else place for place, cell in enumerate(cells)], True


def _month_number(cell: Cell) -> float | None:
    if not (match := _YEAR_MONTH.fullmatch(cell or "")):
        return None
    year, month, quarter = match.groups()
    return int(year) * 12 + int(month or 3 * int(quarter or 0))
