"""Which chart a result gets: the one that the model asked for, or else one that its shape suits."""

import re
from collections.abc import Sequence
from itertools import pairwise

from bots.rendering.charts.building import build_chart, given_waterfall, in_order, size_of
from bots.rendering.charts.chart import Chart
from bots.rendering.charts.columns import Labels, joined, labels_of, names_a_period, without_total
from config.messages import Language
from tools.presentation.chart_plan import ChartPlan, PlottedValues, measure_of, plan_chart
from tools.presentation.columns import ID, Unusable
from tools.presentation.formats import formats_of
from tools.results import QueryResult

# Limits for a chart that nobody asked for.
_MIN_POINTS, _MAX_COLUMNS, _MAX_BARS = 3, 8, 20
_SAME_SCALE = 10  # measures further apart than this factor do not share an axis
_RANK = re.compile(r"(?:.*_)?(?:rank|ranking|rn|rnk|row_num(?:ber)?)|排名|名次|序号", re.I)


def requested_chart(result: QueryResult, language: Language) -> Chart | None:
    """None if none was asked for, or if the rows do not make it. The model was then told why."""
    spec = result.display.chart
    if result.display.waterfall:
        return given_waterfall(result, language)
    if spec is None or spec.kind == "none":
        return None
    try:
        return _unless_empty(build_chart(result, plan_chart(result, spec), language))
    except Unusable:
        return None


def suitable_chart(
    result: QueryResult, language: Language, *, readily: bool = False
) -> Chart | None:
    """A line for a trend, and bars for a ranking. `readily` adds bars for any short comparison."""
    if result.truncated or len(result.columns) > _MAX_COLUMNS or len(result.rows) < _MIN_POINTS:
        return None
    if any(ID.search(column.name) for column in result.columns):  # a list of records
        return None
    named, measures = _roles(result, language)
    if not (measures and 1 <= len(named) <= 2):
        return None
    (x, axis), *others = named
    series, group = others[0] if others else (None, None)
    if not (_is_grid(axis, group) if group else _unique(axis.texts)):
        return None
    rows = without_total(axis, [each.values for each in measures.values()])
    ranked = [y for y, each in measures.items() if _is_falling([each.values[n] for n in rows])]
    short = axis.is_time or len(set(axis.texts)) <= _MAX_BARS
    is_ranking = ranked and not (group or axis.is_time)
    if not (_is_trend(axis) or is_ranking or (readily and short)):
        return None
    first = ranked[0] if is_ranking else next(iter(measures))
    y = (first,) if group else _comparable(result, measures, first)
    plan = ChartPlan("line" if axis.is_time else "bar", x, y, series)
    return _unless_empty(build_chart(result, plan, language, axis=axis, max_bars=_MAX_BARS))


def _roles(
    result: QueryResult, language: Language
) -> tuple[list[tuple[int, Labels]], dict[int, PlottedValues]]:
    """The columns that tell the rows apart, the finest time first, and those that measure."""
    named, measures = [], {}
    for index, column in enumerate(result.columns):
        if _RANK.fullmatch(column.name):
            continue
        may_name = names_a_period(column) or not column.is_amount
        labels = labels_of(result, index, language) if may_name else None
        if labels and (labels.is_time or not column.is_amount):
            named.append((index, labels))
        elif measure := measure_of(result, index):
            measures[index] = measure
    times = [each for each in named if each[1].is_time]
    if len(times) == 2 and (both := joined(times[0][1], times[1][1])):
        named = [(times[1][0], both), *(each for each in named if not each[1].is_time)]
    named.sort(key=lambda each: -len(set(each[1].texts)) * each[1].is_time)
    return [each for each in named if len(set(each[1].texts)) > 1], measures


def _is_trend(axis: Labels) -> bool:
    places = sorted({place for place in axis.places or () if place is not None})
    if not axis.is_time or len(places) < _MIN_POINTS:
        return False
    evenly_spaced = len({round(b - a) for a, b in pairwise(places)}) == 1
    # A day with no rows leaves a gap, but a long run of days is a trend all the same.
    steps = [b - a for a, b in pairwise(places)]
    dense = len(places) > _MAX_BARS and steps.count(min(steps)) > len(steps) / 2
    return axis.periods or dense or (evenly_spaced and len(places) > _MIN_POINTS)


def _is_falling(values: Sequence[float | None]) -> bool:
    known = [value for value in values if value is not None]
    return len(known) >= _MIN_POINTS and known[0] > known[-1] and in_order(known)


def _is_grid(axis: Labels, group: Labels) -> bool:
    """Long format, such as (month, region): each pair once, and most pairs there."""
    pairs, across = list(zip(axis.texts, group.texts, strict=True)), len(set(axis.texts))
    return _unique(pairs) and across < len(pairs) >= across * len(set(group.texts)) / 2


def _comparable(
    result: QueryResult, measures: dict[int, PlottedValues], first: int
) -> tuple[int, ...]:
    """`first`, and the measures of its unit and scale."""
    size, formats = size_of(measures[first].values), formats_of(result)
    alike = (
        index
        for index, each in measures.items()
        if size / _SAME_SCALE <= size_of(each.values) <= size * _SAME_SCALE
        and each.is_duration == measures[first].is_duration
        and formats.get(index) == formats.get(first)
    )
    return tuple(dict.fromkeys([first, *alike]))


def _unless_empty(chart: Chart) -> Chart | None:
    return chart if any(v is not None for each in chart.series for v in each.values) else None


def _unique(values: Sequence[object]) -> bool:
    return len(set(values)) == len(values)
