"""Checks a `chart` against the rows, and finds the columns that it is drawn from."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from tools.display import ChartKind, ChartSpec
from tools.presentation.columns import Unusable, cells_of, index_of, is_identifier
from tools.presentation.formats import formats_of
from tools.presentation.values import duration_of, moment_of, number_of
from tools.results import Cell, QueryResult

_WITH_Y2 = ("bar", "stacked_bar", "line", "area")
_ONE_MEASURE = ("pie", "funnel", "waterfall")
# The most values of x that stay legible. A pie sums its smallest, and bars show their first.
_MOST_ACROSS = {"funnel": 12, "waterfall": 24, "heatmap": 100}
_MOST_DOWN = 40


class ChartPlan(NamedTuple):
    """A chart that can be drawn, by the indexes of the result's columns."""

    kind: ChartKind
    x: int | None  # None for a single row, whose y columns are the categories
    y: tuple[int, ...]
    series: int | None = None
    y2: tuple[int, ...] = ()


class PlottedValues(NamedTuple):
    """A column's values. None is a gap."""

    values: tuple[float | None, ...]
    is_duration: bool  # then they are seconds


def measure_of(result: QueryResult, index: int) -> PlottedValues | None:
    """None unless the column holds numbers or durations. MySQL's durations come as text."""
    column, cells = result.columns[index], cells_of(result, index)
    known = {cell for cell in cells if cell is not None}
    values: dict[Cell, float] = {
        cell: float(number) for cell in known if (number := number_of(cell)) is not None
    }
    is_duration = not values and column.kind != "number"
    if is_duration:
        # Only an interval's type tells Trino's 2026-06, of years and months, from a month.
        spans = (c for c in known if column.type == "interval" or ":" in c or " " in c)
        values = {cell: span.total_seconds for cell in spans if (span := duration_of(cell))}
    if not column.is_amount and len(values) < len(known):
        return None
    values = {cell: value for cell, value in values.items() if abs(value) < 1e100}
    return PlottedValues(tuple(map(values.get, cells)), is_duration) if values else None


def lacks_its_chart(result: QueryResult) -> bool:
    """Whether a chart was asked for that these rows do not make."""
    spec = result.display.chart
    try:
        if spec and spec.kind != "none":
            plan_chart(result, spec)
    except Unusable:
        return True
    return False


def plan_chart(result: QueryResult, spec: ChartSpec) -> ChartPlan:
    """Raises Unusable, with what the model needs to mend its call."""
    plan = _columns(result, spec)
    kind, names = plan.kind, [column.name for column in result.columns]
    if plan.y2 and (kind not in _WITH_Y2 or plan.x is None):
        raise Unusable(f"y2 needs an x, and one of these kinds: {', '.join(_WITH_Y2)}")
    if kind in _ONE_MEASURE and plan.x is not None and (plan.series is not None or plan.y[1:]):
        raise Unusable(f"a {kind} takes one y and no series")
    if plan.series is not None and (plan.y[1:] or plan.series == plan.x):
        raise Unusable("series needs exactly one y, and an x that is another column")
    measures = {index: _measure(result, index) for index in (*plan.y, *plan.y2)}
    for axis in (plan.y, plan.y2):
        _check_units(result, {index: measures[index] for index in axis})
    values = [value for index in plan.y for value in measures[index].values]
    if kind in ("pie", "funnel"):
        if result.truncated:
            raise Unusable(f"a {kind} needs every row, and the result was cut off. Aggregate more")
        if any(value is None or value < 0 for value in values) or not any(values):
            raise Unusable(
                f"a {kind} cannot show negative or NULL values, or only zeros. Use a bar chart"
            )
    if kind == "waterfall" and (result.truncated or None in values):
        raise Unusable("a waterfall needs every row, and no NULL value")
    if plan.x is None:
        if kind in ("scatter", "heatmap") or len(result.rows) > 1 or len(plan.y) == 1:
            raise Unusable(f"a {kind} needs an x column, and a y column of numbers")
        return plan
    across = cells_of(result, plan.x)
    if not any(None not in pair for pair in zip(cycle(across), values)):
        raise Unusable("no row has a value for both x and y")
    if kind == "scatter":
        if not (measure_of(result, plan.x) or any(map(moment_of, across))):
            raise Unusable(f'a scatter needs numbers or dates for x, and "{names[plan.x]}" is text')
        return plan
    down = cells_of(result, plan.series) if plan.series is not None else [None] * len(across)
    if len(set(zip(across, down, strict=True))) < len(across):
        which = " and ".join(f'"{names[x]}"' for x in (plan.x, plan.series) if x is not None)
        may_split = plan.series is None and kind not in _ONE_MEASURE
        raise Unusable(
            f"several rows have the same {which}. Aggregate them in SQL"
            + ", or name the column that tells them apart as series" * may_split
        )
    for index in plan.y2:
        if len(set(zip(across, measures[index].values, strict=True))) > len(set(across)):
            raise Unusable(f'y2 needs one value of "{names[index]}" for each "{names[plan.x]}"')
    if len(set(across)) > _MOST_ACROSS.get(kind, len(across)):
        raise Unusable(f"a {kind} takes at most {_MOST_ACROSS[kind]} values of x. Aggregate more")
    if kind == "heatmap" and plan.series is None and len(plan.y) == 1:
        raise Unusable("a heatmap needs x (across), series (down) and one y (the colour)")
    if kind == "heatmap" and max(len(set(down)), len(plan.y)) > _MOST_DOWN:
        raise Unusable(f"a heatmap takes at most {_MOST_DOWN} values of series. Aggregate more")
    if kind in ("line", "area") and len(set(across)) < 2:
        raise Unusable(f"a {kind} chart needs at least two values of x. Use a bar chart")
    return plan


def _columns(result: QueryResult, spec: ChartSpec) -> ChartPlan:
    """The named columns. For those that were left out, the result's columns are taken in order."""
    x, series = (index_of(result, name) if name else None for name in (spec.x, spec.series))
    y, y2 = (
        tuple(dict.fromkeys(index_of(result, name) for name in names))
        for names in (spec.y, spec.y2)
    )
    if not result.rows:
        raise Unusable("there are no rows")
    y = tuple(index for index in y if index not in y2) or y
    free = [index for index in range(len(result.columns)) if index not in (x, series, *y, *y2)]
    amounts = [index for index in free if _is_amount(result, index)]
    labels = [index for index in free if index not in amounts]
    if x is None and not (len(result.rows) == 1 and len(y or amounts) > 1):
        choices = amounts + labels if spec.kind == "scatter" else labels + amounts
        x = choices[0] if choices else None
        others = [index for index in labels if index != x]
        repeats = x is not None and len(set(cells_of(result, x))) < len(result.rows)
        if series is None and len(others) == 1 and repeats and spec.kind != "scatter":
            series = others[0]
    if not y:
        y = tuple(index for index in amounts if index != x)
        if x is not None and (series is not None or spec.kind in (*_ONE_MEASURE, "scatter")):
            y = y[:1]
    if not y:
        raise Unusable("it needs a column of labels for x, and a column of numbers for y")
    return ChartPlan(spec.kind, x, y, series, y2)


def _is_amount(result: QueryResult, index: int) -> bool:
    column = result.columns[index]
    if column.kind == "number":
        return not is_identifier(column.name, cells_of(result, index))
    return column.type == "interval"


def _measure(result: QueryResult, index: int) -> PlottedValues:
    if measure := measure_of(result, index):
        return measure
    raise Unusable(f'"{result.columns[index].name}" holds no numbers or durations to draw')


def _check_units(result: QueryResult, axis: dict[int, PlottedValues]) -> None:
    formats = formats_of(result)
    units = {(formats[x].style, formats[x].currency) for x in axis if x in formats}
    if len(units) > 1 or len({each.is_duration for each in axis.values()}) > 1:
        names: Sequence[str] = [f'"{result.columns[index].name}"' for index in axis]
        raise Unusable(f"{', '.join(names)} differ in unit and cannot share an axis. Use y2")
