"""Reads a query result as a regular time series that may have gaps."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from langchain_core.tools import ToolException

from tools.presentation.values import moment_of
from tools.results import Cell, QueryResult

Cadence = Literal["hour", "day", "week", "month"]
_STEPS: dict[Cadence, timedelta] = {
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
}


@dataclass(frozen=True)
class TimeSeries:
    """Each column's values by period. Periods are numbered from the one that starts at `origin`."""

    cadence: Cadence
    origin: datetime
    current: int  # the period that is still unfinished
    columns: dict[str, dict[int, float]]

    def start(self, period: int) -> datetime:
        if self.cadence != "month":
            return self.origin + period * _STEPS[self.cadence]
        year, month = divmod(_month(self.origin) + period, 12)
        return datetime(year, month + 1, 1)


def read_series(result: QueryResult, now: datetime) -> TimeSeries | None:
    """None if there are too few rows to tell how far apart they are."""
    if result.truncated:
        raise ToolException("The time series has too many rows. Select only its recent periods.")
    kinds = [column.kind for column in result.columns]
    if kinds.count("time") != 1 or "number" not in kinds:
        raise ToolException(
            "A time series needs exactly one date or timestamp column, and at least one number "
            "column, such as SELECT day, count(*) AS signups … GROUP BY day."
        )
    at = kinds.index("time")
    dated = sorted(
        ((_time(row[at]), row) for row in result.rows if row[at] is not None), key=lambda p: p[0]
    )
    if len({time for time, _ in dated}) < len(dated):
        raise ToolException("A time series needs one row for each time. Group by the time alone.")
    if len(dated) < 3:
        return None
    if now.tzinfo and (zone := dated[-1][0].tzinfo):
        now = now.astimezone(zone)
    # People's rhythm follows the clock on the wall, also when daylight saving time changes.
    now = now.replace(tzinfo=None)
    rows = {time.replace(tzinfo=None): row for time, row in dated}
    cadence, origin = _cadence(list(rows)), min(rows)

    def period(time: datetime) -> int:
        if cadence == "month":
            return _month(time) - _month(origin)
        return (time - origin) // _STEPS[cadence]

    columns = {
        column.name: {
            period(time): value
            for time, row in rows.items()
            if (value := _number(row[n], column.name)) is not None
        }
        for n, column in enumerate(result.columns)
        if column.kind == "number"
    }
    return TimeSeries(cadence, origin, period(now), columns)


def _cadence(times: list[datetime]) -> Cadence:
    gaps = [later - earlier for earlier, later in pairwise(times)]
    months = [_month(later) - _month(earlier) for earlier, later in pairwise(times)]
    on_month_ends = all((time + timedelta(days=1)).day == 1 for time in times)
    if all(months) and (on_month_ends or len({time.day for time in times}) == 1):
        if math.gcd(*months) > 1:  # quarters or years
            raise _irregular()
        return "month"
    for cadence in reversed(_STEPS):
        if not any(gap % _STEPS[cadence] for gap in gaps):
            return cadence
    raise _irregular()


def _irregular() -> ToolException:
    return ToolException(
        "The series must be hourly, daily, weekly or monthly. Truncate its times to one of these."
    )


def _month(time: datetime) -> int:
    return time.year * 12 + time.month - 1


def _time(cell: Cell) -> datetime:
    try:
        if not (moment := moment_of(cell)):
            return datetime.fromisoformat(str(cell))
        if len(moment.zone) > 1 and moment.zone[0].isalpha():  # Trino names the zone
            return moment.local.replace(tzinfo=ZoneInfo(moment.zone))
        return datetime.fromisoformat(moment.local.isoformat() + moment.zone)
    except (ValueError, ZoneInfoNotFoundError):
        raise ToolException(
            "The time column holds something other than dates. Cast it to a date or a timestamp."
        ) from None


def _number(cell: Cell, column: str) -> float | None:
    try:
        return value if cell is not None and math.isfinite(value := float(cell)) else None
    except ValueError:
        raise ToolException(f"Cast the column {column} to a plain number.") from None
