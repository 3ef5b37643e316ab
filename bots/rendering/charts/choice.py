"""Whether an answer gets a chart, and of what. Nothing is summed but a pie's smallest slices."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bots.rendering.charts.columns import Labels, Roles, Series, roles_of, without_total
from bots.rendering.charts.request import ChartRequest, Kind, chart_request
from config.messages import translate
from graph.answer import Answer
from graph.language import Language
from tools.results import QueryResult
from tools.text import shorten

MAX_TITLE = 50
MAX_SERIES = 6  # and slices
MAX_BARS = 20
_MAX_TIME_BARS = 60
_MIN_POINTS, _MAX_COLUMNS = 3, 8  # for a chart that nobody asked for
_SAME_SCALE = 10  # measures further apart than this factor do not share an axis


@dataclass(frozen=True)
class Chart:
    """What a chart shows, whichever platform draws it."""

    kind: Kind
    title: str  # at most MAX_TITLE characters; its end says when rows are left out
    x_label: str  # what the categories are
    y_label: str  # what the values are
    categories: tuple[str, ...]  # unique
    series: tuple[Series, ...]  # unique names; a value or None for each category
    places: tuple[float, ...] | None = None  # where each category lies on an axis of time


def charted_result(question_text: str, answer: Answer) -> tuple[int, Chart] | None:
    """A plain answer's one chart, and which of its results, or else recalled ones, it shows."""
    request = chart_request(question_text)
    if request.refused or answer.error is not None:
        return None
    results = (answer.results or answer.recalled) if request.asked else answer.results
    # Earlier queries are often only steps towards the last.
    for index, result in list(enumerate(results))[::-1][: None if request.asked else 1]:
        if chart := _chart(result, request, answer.language):
            return index, chart
    return None


def report_chart(topic: str, title: str, result: QueryResult, language: Language) -> Chart | None:
    """For one part of a report, where any comparison is worth a chart."""
    whole, part = chart_request(topic), chart_request(title)
    if whole.refused or part.refused:
        return None
    return _chart(result, part._replace(kind=part.kind or whole.kind), language, readily=True)


def _chart(
    result: QueryResult, request: ChartRequest, language: Language, *, readily: bool = False
) -> Chart | None:
    if not result.rows:
        return None
    if not request.asked and (result.truncated or len(result.columns) > _MAX_COLUMNS):
        return None
    roles = roles_of(result)
    if (itemised := without_total(result, roles)) is not result:
        result, roles = itemised, roles_of(itemised)
    if not roles.measures:
        return None
    reasons = (_is_trend, _is_ranking, *([_is_comparison] if readily else []))
    if not (request.asked or any(suits(roles, request) for suits in reasons)):
        return None
    axes = _axes(roles, request, len(result.rows))
    if axes is None:
        return None
    axis, group, measures = axes
    chart, partial = _plotted(axis, group, measures)
    if not any(value is not None for each in chart.series for value in each.values):
        return None
    partial = partial or result.truncated
    remarks = [translate(language, " (partial data)")] if partial else []
    if (total := len(chart.series)) > MAX_SERIES:
        chart = replace(
            chart, series=tuple(sorted(chart.series, key=_size)[: -MAX_SERIES - 1 : -1])
        )
        remarks.append(
            translate(language, " (largest {shown:,} of {total:,})", shown=MAX_SERIES, total=total)
        )
    chart = _of_kind(chart, request.kind, partial, language)
    room = _MAX_TIME_BARS if chart.places else MAX_BARS
    if chart.kind == "bar" and (total := len(chart.categories)) > room:
        chart = _picked(chart, range(room))
        remarks.append(
            translate(language, " (first {shown:,} of {total:,})", shown=room, total=total)
        )
    remark = translate(language, " (partial data)") if len(remarks) > 1 else "".join(remarks)
    title = chart.y_label
    if chart.x_label:
        title = translate(
            language, "{measure} by {label}", measure=chart.y_label, label=chart.x_label
        )
    return replace(chart, title=shorten(title, MAX_TITLE - len(remark)) + remark)


def _is_trend(roles: Roles, request: ChartRequest) -> bool:
    time = roles.time
    if time is None or time.places is None or roles.ids or len(roles.labels) > 1:
        return False
    places = [place for place in dict.fromkeys(time.places) if place is not None]
    if len(places) < _MIN_POINTS or (request.records and not request.trend):
        return False
    if not (_is_grid(time, roles.labels[0]) if roles.labels else _unique(time.texts)):
        return False
    if request.ranking and not _in_order(places):
        return False  # months that are sorted by a measure do not form a time series
    evenly_spaced = len({round(b - a) for a, b in pairwise(sorted(places))}) == 1
    return time.periods or request.trend or (evenly_spaced and len(places) > _MIN_POINTS)


def _is_ranking(roles: Roles, request: ChartRequest) -> bool:
    labels = roles.labels + ([roles.time] if roles.time else [])
    if len(labels) != 1 or len(labels[0].texts) < _MIN_POINTS or not _unique(labels[0].texts):
        return False
    if (roles.ids or roles.time or request.records) and not request.ranking:
        return False
    return any(_is_ranked(each, rising=request.ranking) for each in roles.measures)


def _is_comparison(roles: Roles, request: ChartRequest) -> bool:
    """A figure for each of a few categories or dates, or pairs of them, in any order."""
    named = ([roles.time] if roles.time else []) + roles.labels
    if roles.ids or request.records or not named or len(named[0].texts) < _MIN_POINTS:
        return False
    if len(named) == 1:
        fits = bool(named[0].places) or len(named[0].texts) <= MAX_BARS
        return fits and _unique(named[0].texts)
    return len(named) == 2 and _is_grid(*named) and len(set(named[0].texts)) <= MAX_BARS


def _is_ranked(measure: Series, *, rising: bool) -> bool:
    values = [value for value in measure.values if value is not None]
    if len(values) < _MIN_POINTS or values[0] == values[-1]:
        return False
    return _in_order(values) and (rising or values[0] > values[-1])


def _is_grid(axis: Labels, group: Labels) -> bool:
    """Long format, such as (month, region): each pair once, and most pairs there."""
    pairs, across = list(zip(axis.texts, group.texts, strict=True)), len(set(axis.texts))
    return _unique(pairs) and across < len(pairs) >= across * len(set(group.texts)) / 2


def _axes(
    roles: Roles, request: ChartRequest, rows: int
) -> tuple[Labels, Labels | None, list[Series]] | None:
    """The categories, the column whose values become series, and the measures."""
    time, labels, measures = roles.time, roles.labels, roles.measures
    if rows == 1 and len(measures) > 1:  # the columns are the categories
        names, values = zip(*((each.name, each.values[0]) for each in measures), strict=True)
        return Labels("", _numbered(names)), None, [Series(", ".join(names), values)]
    measures = sorted(measures, key=lambda each: -_mentions(each.name, request.text))
    named = ([time] if time else []) + labels
    if len(named) == 2 and _is_grid(named[0], named[1]) and request.kind != "pie":
        return named[0], named[1], measures[:1]
    if time and time.places and _unique(time.texts):
        in_order = _in_order([place for place in time.places if place is not None])
        is_plain = not labels and (in_order or not request.ranking)
        if request.kind == "line" or is_plain or (in_order and request.kind is None):
            return time, None, _comparable(measures)
    named = labels + ([time] if time else []) or roles.ids[:1]
    if not named:
        if len(measures) == 1:
            return None
        (name, values), *measures = measures  # a distribution, such as (rating, count)
        named = [Labels(name, tuple("NULL" if v is None else f"{v:.15g}" for v in values))]
    for count in range(1, len(named) + 1):  # as few columns as tell the rows apart
        texts = [" · ".join(row) for row in zip(*(n.texts for n in named[:count]), strict=True)]
        if _unique(texts):
            break
    axis = Labels(" · ".join(each.name for each in named[:count]), _numbered(texts))
    measures.sort(
        key=lambda m: (-_mentions(m.name, request.text), not _is_ranked(m, rising=request.ranking))
    )
    return axis, None, _comparable(measures)


def _mentions(name: str, question: str) -> int:
    """How many words of a column's name the question uses."""
    parts = re.findall(r"[a-z]{3,}|[^\x00-\x7f]{2,}", name.casefold())
    return sum(part in question for part in parts)


def _comparable(measures: Sequence[Series]) -> list[Series]:
    first = _size(measures[0])
    return [m for m in measures if first / _SAME_SCALE <= _size(m) <= first * _SAME_SCALE]


def _plotted(axis: Labels, group: Labels | None, measures: Sequence[Series]) -> tuple[Chart, bool]:
    """All the points, and whether some rows had no place on the axis."""
    place = dict(zip(axis.texts, axis.places or range(len(axis.texts)), strict=True))
    placed = {text: at for text, at in place.items() if at is not None}
    categories = tuple(sorted(placed, key=placed.__getitem__) if axis.places else placed)
    if group:
        found = dict(
            zip(zip(group.texts, axis.texts, strict=True), measures[0].values, strict=True)
        )
        names = tuple(dict.fromkeys(group.texts))
        values = [tuple(found.get((name, text)) for text in categories) for name in names]
    else:
        row = {text: y for y, text in enumerate(axis.texts)}
        names = _numbered([each.name for each in measures])
        values = [tuple(each.values[row[text]] for text in categories) for each in measures]
    chart = Chart(
        kind="bar",
        title="",
        x_label=axis.name,
        y_label=", ".join(each.name for each in measures),
        categories=categories,
        series=tuple(map(Series, names, values)),
        places=tuple(placed[text] for text in categories) if axis.places else None,
    )
    return chart, len(placed) < len(place)


def _of_kind(chart: Chart, asked: Kind | None, partial: bool, language: Language) -> Chart:
    """The kind asked for where the data allow it; bars can show anything."""
    if asked == "line" or (asked is None and chart.places):
        return replace(chart, kind="line") if len(chart.categories) > 1 else chart
    name, known = chart.series[0].name, [v for v in chart.series[0].values if v is not None]
    # Shares need the whole, and no part of it unknown or negative.
    whole = not partial and len(known) == len(chart.categories)
    if asked != "pie" or not whole or min(known) < 0 or max(known) == 0:
        return chart
    slices = [each for each in zip(chart.categories, known, strict=True) if each[1] > 0]
    slices.sort(key=lambda each: -each[1])
    if len(slices) > MAX_SERIES:
        rest = [value for _, value in slices[MAX_SERIES - 1 :]]
        slices[MAX_SERIES - 1 :] = [
            (translate(language, "{count:,} others", count=len(rest)), sum(rest))
        ]
    labels, values = zip(*slices, strict=True)
    y_label = chart.y_label if len(chart.series) == 1 else name
    return Chart("pie", "", chart.x_label, y_label, _numbered(labels), (Series(name, values),))


def _picked(chart: Chart, indexes: Sequence[int]) -> Chart:
    return replace(
        chart,
        categories=tuple(chart.categories[i] for i in indexes),
        series=tuple(Series(s.name, tuple(s.values[i] for i in indexes)) for s in chart.series),
        places=chart.places and tuple(chart.places[i] for i in indexes),
    )


def _numbered(names: Sequence[str]) -> tuple[str, ...]:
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


def _size(series: Series) -> float:
    return max((abs(value) for value in series.values if value is not None), default=0)


def _in_order(values: Sequence[float]) -> bool:
    return list(values) in (sorted(values), sorted(values, reverse=True))


def _unique(values: Sequence[object]) -> bool:
    return len(set(values)) == len(values)
