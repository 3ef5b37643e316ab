"""Turns rows into a chart. Nothing is summed, but for the smallest parts of a whole."""

import math
from collections.abc import Sequence
from dataclasses import replace

from bots.rendering.charts.chart import Chart, Series, Unit
from bots.rendering.charts.columns import Labels, labels_of, name_of, unique_names, without_total
from bots.rendering.text import one_line
from config.messages import Language, translate
from tools.presentation.chart_plan import ChartPlan, measure_of
from tools.presentation.formats import NumberFormat, formats_of
from tools.presentation.times import UNITS
from tools.results import QueryResult
from tools.text import shorten

MAX_TITLE = 50  # for a title made from the columns' names; Slack's charts take no more
MAX_SERIES = 8
MAX_SLICES = 6
MAX_BARS = 40
_MAX_GIVEN_TITLE = 100
_MAX_BARS_ON_A_SCALE = 400


def build_chart(
    result: QueryResult,
    plan: ChartPlan,
    language: Language,
    *,
    axis: Labels | None = None,
    max_bars: int = MAX_BARS,
) -> Chart:
    """`axis` stands in for the plan's x, where several columns make up the categories."""
    series, unit = _measures(result, plan.y, language)
    y2, y2_unit = _measures(result, plan.y2, language)
    y_label, y2_label = (", ".join(each.name for each in group) for group in (series, y2))
    chart = Chart(plan.kind, "", "", y_label, (), series, None, unit, language=language)
    chart = replace(chart, y2=y2, y2_label=y2_label, y2_unit=y2_unit)
    group = None if plan.series is None else labels_of(result, plan.series, language)
    partial = result.truncated
    if plan.x is None:  # the columns are the categories
        names, values = zip(*((each.name, each.values[0]) for each in series), strict=True)
        chart = replace(chart, categories=names, series=(Series(y_label, values),))
    elif plan.kind == "scatter":
        chart = _scatter(chart, result, plan, plan.x, group)
    else:
        axis = axis or labels_of(result, plan.x, language)
        chart, left_out = _by_category(chart, axis, group)
        partial = partial or left_out
    stacked = plan.kind == "stacked_bar" or (plan.kind == "area" and group is not None)
    others = (c for x, c in enumerate(result.columns) if x not in (plan.x, plan.series, *plan.y))
    one_of_several = len(plan.y) == 1 and not plan.y2 and any(each.is_amount for each in others)
    chart = replace(chart, stacked=stacked, one_of_several=one_of_several)
    if plan.kind == "pie":
        chart = _pie(chart)
    elif plan.kind == "waterfall":
        chart = _waterfall(chart)
    chart, remarks = _within_limits(chart, max_bars)
    if partial or remarks[1:]:
        remarks = [translate(language, " (partial data)")]
    return _titled(chart, result, "".join(remarks))


def given_waterfall(result: QueryResult, language: Language) -> Chart:
    """The bars that a tool worked out, in the format of the result's `change`."""
    bars, formats = result.display.waterfall, formats_of(result)
    form = next((f for x, f in formats.items() if result.columns[x].name == "change"), None)
    scale = 100 if form and form.style == "percent" else 1
    name = translate(language, "Change")
    chart = Chart(
        "waterfall",
        "",
        "",
        name,
        unique_names([one_line(bar.label) for bar in bars]),
        (Series(name, tuple(bar.amount * scale for bar in bars)),),
        unit=Unit(form or NumberFormat(), language=language),
        totals=tuple(n for n, bar in enumerate(bars) if bar.is_total),
        language=language,
    )
    return _titled(chart, result, "")


def size_of(values: Sequence[float | None]) -> float:
    return max((abs(value) for value in values if value is not None), default=0)


def in_order(values: Sequence[float]) -> bool:
    return list(values) in (sorted(values), sorted(values, reverse=True))


def _measures(
    result: QueryResult, indexes: Sequence[int], language: Language
) -> tuple[tuple[Series, ...], Unit]:
    """The columns that share an axis, in the unit of that axis."""
    measures = [measure for x in indexes if (measure := measure_of(result, x))]
    formats = formats_of(result)
    shared = {formats.get(x, NumberFormat()) for x in indexes}
    alike = len({(each.style, each.currency) for each in shared}) == 1
    unit = Unit(formats.get(indexes[0], NumberFormat()) if alike else NumberFormat(), 0, language)
    scale = 100.0 if unit.format.style == "percent" else 1.0
    if any(each.is_duration for each in measures):
        longest = max(size_of(each.values) for each in measures)
        seconds = next((length for length, _ in UNITS[2:] if longest >= 2 * length), 1)
        unit, scale = Unit(seconds=seconds, language=language), 1 / seconds
    series = (
        Series(name, tuple(None if v is None else float(f"{v * scale:.15g}") for v in each.values))
        for name, each in zip(
            unique_names([name_of(result, x) for x in indexes]), measures, strict=True
        )
    )
    return tuple(series), unit


def _by_category(chart: Chart, axis: Labels, group: Labels | None) -> tuple[Chart, bool]:
    """One value for each category in place of one for each row, and whether rows were left out."""
    rows = without_total(axis, [each.values for each in chart.series])
    if chart.kind == "waterfall":  # this kind of chart draws the total too
        rows = list(range(len(axis.texts)))
    place = {axis.texts[y]: axis.places[y] if axis.places else y for y in rows}
    placed = {text: at for text, at in place.items() if at is not None}
    # Bars that the query ranked, and the stages of a funnel or a waterfall, keep their order.
    ranked = in_order([value or 0 for value in chart.series[0].values]) and not group
    keeps_order = chart.kind in ("pie", "funnel", "waterfall") or (
        chart.kind == "bar" and ranked and not in_order(list(placed.values()))
    )
    on_scale = bool(axis.places and placed) and not keeps_order
    categories = tuple(sorted(placed, key=placed.__getitem__) if on_scale else place)

    def spread(name: str, values: Sequence[float | None], among: Sequence[int]) -> Series:
        found = {axis.texts[y]: values[y] for y in among}
        return Series(name, tuple(map(found.get, categories)))

    if group:
        values = chart.series[0].values
        series = [spread(name, values, among) for name, among in _groups(group, rows).items()]
    else:
        series = [spread(*each, rows) for each in chart.series]
    chart = replace(
        chart,
        x_label=axis.name,
        categories=categories,
        series=tuple(series),
        y2=tuple(spread(*each, rows) for each in chart.y2),
        places=tuple(placed[text] for text in categories) if on_scale else None,
    )
    return chart, len(categories) < len(place)


def _groups(group: Labels, rows: Sequence[int]) -> dict[str, list[int]]:
    """The rows of each series. Years and other numbers come in order."""
    groups: dict[str, list[int]] = {}
    places = group.places or [0] * len(group.texts)
    for y in sorted(rows, key=lambda y: (places[y] is None, places[y] or 0)):
        groups.setdefault(group.texts[y], []).append(y)
    return groups


def _scatter(
    chart: Chart, result: QueryResult, plan: ChartPlan, x: int, group: Labels | None
) -> Chart:
    axis = labels_of(result, x, chart.language)
    places, texts, unit = axis.places or (), axis.texts, None
    if measure_of(result, x) and not axis.periods:
        [(_, places)], unit = _measures(result, [x], chart.language)
        # A column of names that is not otherwise drawn says which point is which.
        others = (n for n, each in enumerate(result.columns) if each.kind == "text")
        if (named := next((n for n in others if n not in (x, plan.series, *plan.y)), -1)) >= 0:
            texts = labels_of(result, named, chart.language).texts
        else:
            texts = ("",) * len(texts)
    placed = {y: at for y, at in enumerate(places) if at is not None}
    rows = sorted(placed, key=placed.__getitem__)
    series = [Series(name, tuple(values[y] for y in rows)) for name, values in chart.series]
    if group:
        values = chart.series[0].values
        largest = sorted(_groups(group, rows).items(), key=lambda each: -len(each[1]))
        member = {y: n for n, (_, among) in enumerate(largest) for y in among}
        names = [name for name, _ in largest]
        if len(names) > MAX_SERIES:
            names[MAX_SERIES - 1 :] = [_others(len(names) - MAX_SERIES + 1, chart.language)]
        series = [
            Series(
                name,
                tuple(values[y] if min(member[y], len(names) - 1) == n else None for y in rows),
            )
            for n, name in enumerate(unique_names(names))
        ]
    return replace(
        chart,
        x_label=axis.name,
        categories=tuple(texts[y] for y in rows),
        series=tuple(series),
        places=tuple(placed[y] for y in rows),
        x_unit=unit,
    )


def _pie(chart: Chart) -> Chart:
    name, values = chart.series[0]
    slices = [(label, v) for label, v in zip(chart.categories, values, strict=True) if v]
    slices.sort(key=lambda each: -each[1])
    if len(slices) > MAX_SLICES:
        rest = [value for _, value in slices[MAX_SLICES - 1 :]]
        slices[MAX_SLICES - 1 :] = [(_others(len(rest), chart.language), sum(rest))]
    labels = unique_names([label for label, _ in slices])
    return replace(chart, categories=labels, series=(Series(name, tuple(v for _, v in slices)),))


def _waterfall(chart: Chart) -> Chart:
    """Each row is a change. A last row that is their sum is the total, or else one is added."""
    name, values = chart.series[0]
    *changes, last = (value or 0 for value in values)
    if len(changes) > 1 and math.isclose(sum(changes), last):
        return replace(chart, totals=(0, len(changes)))
    return replace(
        chart,
        categories=unique_names([*chart.categories, translate(chart.language, "Total")]),
        series=(Series(name, (*values, sum(changes) + last)),),
        totals=(len(values),),
    )


def _within_limits(chart: Chart, max_bars: int) -> tuple[Chart, list[str]]:
    """Keeps only as much as a reader can tell apart, with remarks on what is left out."""
    remarks, language = [], chart.language
    if chart.kind != "heatmap" and (total := len(chart.series)) > MAX_SERIES:
        largest = sorted(chart.series, key=lambda each: -size_of(each.values))
        if chart.stacked:  # the stacks must still reach their totals
            rest = [each.values for each in largest[MAX_SERIES - 1 :]]
            sums = tuple(sum(v or 0 for v in values) for values in zip(*rest, strict=True))
            largest[MAX_SERIES - 1] = Series(_others(len(rest), language), sums)
        else:
            remarks.append(
                translate(
                    language, " (largest {shown:,} of {total:,})", shown=MAX_SERIES, total=total
                )
            )
        chart = replace(chart, series=tuple(largest[:MAX_SERIES]))
    room = _MAX_BARS_ON_A_SCALE if chart.places else max_bars
    if chart.kind in ("bar", "stacked_bar") and (total := len(chart.categories)) > room:
        chart = replace(
            chart,
            categories=chart.categories[:room],
            series=tuple(Series(name, values[:room]) for name, values in chart.series),
            y2=tuple(Series(name, values[:room]) for name, values in chart.y2),
            places=chart.places and chart.places[:room],
        )
        remarks.append(
            translate(language, " (first {shown:,} of {total:,})", shown=room, total=total)
        )
    return chart, remarks


def _titled(chart: Chart, result: QueryResult, remark: str) -> Chart:
    if given := one_line(result.display.title or ""):
        return replace(chart, title=shorten(given, _MAX_GIVEN_TITLE) + remark)
    title = ", ".join(filter(None, [chart.y_label, chart.y2_label]))
    if chart.x_label:
        title = translate(
            chart.language, "{measure} by {label}", measure=title, label=chart.x_label
        )
    return replace(chart, title=shorten(title.replace("_", " "), MAX_TITLE - len(remark)) + remark)


def _others(count: int, language: Language) -> str:
    return translate(language, "{count:,} others", count=count)
