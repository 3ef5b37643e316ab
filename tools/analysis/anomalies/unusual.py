"""Says whether the latest complete point of a time series is unusual.

The expected value is a straight trend plus a level for each weekday (or hour of the week, or
month of the year). Outliers in the history are found with medians and set aside. The expected
range is then the ordinary prediction interval. docs/automation.md has the error rates.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import combinations, pairwise
from statistics import fmean, median
from typing import Literal, NamedTuple

from tools.analysis.anomalies.series import Cadence, TimeSeries, read_series
from tools.analysis.reporting.wording import figure
from tools.results import QueryResult

# Only "usual" means that all is well. The last two mean that nothing could be checked.
Outcome = Literal["usual", "unusual", "too_little_history", "no_recent_data"]


class _Rules(NamedTuple):
    season: int  # periods after which the rhythm repeats
    window: int  # periods of history that are used
    fewest: int  # points of history that are needed
    limit: float  # half the width of the range, in standard errors


_RULES: dict[Cadence, _Rules] = {
    "hour": _Rules(168, 6 * 168, 48, 4.0),  # checked more often, so the range is wider
    "day": _Rules(7, 8 * 7, 15, 3.0),
    "week": _Rules(1, 26, 8, 3.0),
    "month": _Rules(12, 48, 8, 3.0),
}
_FEWEST_SEASONS = 3
_OUTLIER = 4  # robust standard deviations


@dataclass(frozen=True)
class ColumnAssessment:
    """The result for one number column. The range is set if the point could be judged."""

    column: str
    outcome: Outcome
    text: str
    value: float | None = None
    expected: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Assessment:
    """The result for a series. It is "usual" only if every column is."""

    outcome: Outcome
    cadence: Cadence | None
    period: datetime | None  # the start of the period that was judged
    readings: tuple[ColumnAssessment, ...]
    text: str


class _Fit(NamedTuple):
    expected: float
    deviation: float  # of one point around the fitted values
    leverage: float  # how much the fit's own error widens the range
    freedom: int


def check_unusual(result: QueryResult, now: datetime) -> Assessment:
    """Judges the last period that ended by `now`. Each time is the start of its period.

    Give `now` in the time zone of the series' days. A result that is not a time series raises
    ToolException.
    """
    if not (series := read_series(result, now)):
        return Assessment("too_little_history", None, None, (), "There are too few rows to judge.")
    period = _latest_complete(series)
    readings = tuple(_judge(series, name, period) for name in series.columns)
    order: tuple[Outcome, ...] = ("unusual", "no_recent_data", "too_little_history", "usual")
    outcome = min((reading.outcome for reading in readings), key=order.index)
    text = " ".join(reading.text for reading in readings)
    return Assessment(outcome, series.cadence, series.start(period), readings, text)


def _latest_complete(series: TimeSeries) -> int:
    """Skips the times of the week that never have a row, such as a shop's closing days."""
    latest, season = series.current - 1, _RULES[series.cadence].season
    seen = {period % season for values in series.columns.values() for period in values}
    if series.cadence in ("hour", "day") and seen and latest >= _FEWEST_SEASONS * season:
        while latest % season not in seen:
            latest -= 1
    return latest


def _judge(series: TimeSeries, column: str, period: int) -> ColumnAssessment:
    season, window, fewest, limit = _RULES[series.cadence]
    values, start = series.columns[column], series.start(period)
    when = f"the {series.cadence} starting {start:%Y-%m-%d}"
    when += f" {start:%H:%M}" if series.cadence == "hour" else ""
    if period not in values:
        return ColumnAssessment(column, "no_recent_data", f"{column} has no value for {when}.")
    value = values[period]
    history = {t - period: y for t, y in sorted(values.items()) if period - window <= t < period}
    seasons = sum(t % season == 0 for t in history)
    if series.cadence == "month" and (seasons < 2 or len(history) < 24):
        season, seasons = 1, _FEWEST_SEASONS  # too short to show a yearly rhythm
    needed = 2 if series.cadence == "month" else _FEWEST_SEASONS
    if len(history) < fewest or seasons < needed:
        text = f"{column} has too little history to judge: it needs {fewest} earlier points"
        text += f", with this {series.cadence} in {needed} earlier weeks." if season > 1 else "."
        return ColumnAssessment(column, "too_little_history", text, value)
    expected, low, high = _expected_range(history, season, limit)
    slack = 1e-9 * max(abs(low), abs(high))  # for rounding, when the history has no noise at all
    side = "below" if value < low - slack else "above" if value > high + slack else "within"
    shown = [figure(Decimal(f"{number:.12g}")) for number in (value, low, high, expected)]
    text = (
        f"{column} was {shown[0]} in {when}, {side} the expected range of {shown[1]} to "
        f"{shown[2]} (about {shown[3]})."
    )
    outcome: Outcome = "usual" if side == "within" else "unusual"
    return ColumnAssessment(column, outcome, text, value, expected, low, high)


def _expected_range(
    history: Mapping[int, float], season: int, limit: float
) -> tuple[float, float, float]:
    """The expected value at time 0, and the range's two ends.

    Noise may stay the same as values grow, grow like a count's, or grow in proportion. So the fit
    is tried on the values, their square roots and their logarithms, and the closest is kept.
    """
    values = list(history.values())
    if min(values) < 0:
        powers, shift = [1.0], 0.0
    elif min(values) > 0:
        powers, shift = [1.0, 0.5, 0.0], 0.0
    else:
        powers, shift = [0.5], 0.375 * min((y for y in values if y), default=1)
    fits = {
        power: _fit({t: _to_scale(y + shift, power) for t, y in history.items()}, season)
        for power in powers
    }
    power = powers[0]
    if len(powers) > 1:
        middle = math.exp(fmean(map(math.log, values)))  # makes the scales comparable (Box and Cox)
        power = min(powers, key=lambda p: fits[p].deviation * middle ** (1 - p) / (p or 1))
    fit = fits[power]
    # Student's t for this many degrees of freedom, by Wallace's approximation.
    z = limit * (8 * fit.freedom + 3) / (8 * fit.freedom + 1)
    t = math.sqrt(fit.freedom * math.expm1(z**2 / fit.freedom))
    width = t * fit.deviation * math.sqrt(1 + fit.leverage)
    expected, low, high = (_from_scale(fit.expected + w, power) - shift for w in (0, -width, width))
    if all(y.is_integer() for y in values) and len(set(values)) > 1:
        low, high = math.floor(low + 1e-6), math.ceil(high - 1e-6)
    if min(values) >= 0:
        expected, low, high = max(expected, 0), max(low, 0), max(high, 0)
    return expected, low, high


def _to_scale(value: float, power: float) -> float:
    return math.pow(value, power) if power else math.log(value)


def _from_scale(value: float, power: float) -> float:
    if power == 1:
        return value
    return max(value, 0) ** 2 if power else math.exp(min(value, 700))


def _fit(history: Mapping[int, float], season: int) -> _Fit:
    """Least squares, with one slope and a level for each place in the season."""
    places: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    for t, y in history.items():
        places[t % season].append((t, y))
    groups = _without_outliers(places)
    means = {
        place: (fmean(t for t, _ in points), fmean(y for _, y in points))
        for place, points in groups.items()
    }
    centred = [
        (t - means[place][0], y - means[place][1]) for place in groups for t, y in groups[place]
    ]
    spread = sum(t * t for t, _ in centred)
    slope = sum(t * y for t, y in centred) / spread
    freedom = max(1, len(centred) - len(groups) - 1)
    deviation = math.sqrt(sum((y - slope * t) ** 2 for t, y in centred) / freedom)
    time, level = means[0]
    return _Fit(level - slope * time, deviation, 1 / len(groups[0]) + time**2 / spread, freedom)


def _without_outliers(
    places: Mapping[int, list[tuple[int, float]]],
) -> dict[int, list[tuple[int, float]]]:
    """Drops points far from a fit by medians (Theil and Sen), such as an earlier outage."""
    groups = places.values()
    slope = median((y - x) / (t - s) for each in groups for (s, x), (t, y) in combinations(each, 2))
    steps = [abs(y - x - slope * (t - s)) for each in groups for (s, x), (t, y) in pairwise(each)]
    deviation = median(steps) / 0.954  # the median of |a - b| for two standard normal variables
    kept = {}
    for place, points in places.items():
        level = median(y - slope * t for t, y in points)
        near = [(t, y) for t, y in points if abs(y - slope * t - level) <= _OUTLIER * deviation]
        # A series that is mostly one value has no deviation, and its other values are not errors.
        kept[place] = near if deviation > 1e-9 * abs(level) and len(near) > 1 else points
    return kept
