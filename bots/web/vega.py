"""A chart as a Vega-Lite specification, which the browser draws with tooltips and a live legend.

Words from the rows go only into data and parameters, never into a field name or an expression.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bots.rendering.charts.chart import Chart, Series, Unit

Spec = dict[str, Any]

_HEIGHT, _BAR_HEIGHT = 300, 28
_TICKS = 5
_MOST_MARKERS = 40
_RISE, _FALL, _TOTAL = "#12a187", "#d9485f", "#2f5bea"
_TIP = {"tooltip": {"field": "tip"}, "description": {"field": "tip"}}


def vega_spec(chart: Chart, colours: Sequence[str] = ()) -> Spec:
    """The chart's specification. `colours` replaces the page's own colours for the series."""
    draw = {"pie": _pie, "heatmap": _heatmap, "waterfall": _waterfall, "funnel": _funnel}
    axes = _Axes()
    spec = draw.get(chart.kind, _on_axes)(chart, axes)
    if colours:
        spec["config"] = {"range": {"category": list(colours)}}
    # The menu's "Open in Vega Editor" would send the rows to another site.
    actions = {"export": True, "editor": False, "source": False, "compiled": False}
    spec["usermeta"] = {"embedOptions": {"actions": actions}}
    return {"height": _HEIGHT, **spec, "params": [*axes.params, *spec.get("params", [])]}


class _Axes:
    """Makes axes whose labels are written here, so that they agree with the table's."""

    def __init__(self) -> None:
        self.params: list[Spec] = []

    def labelled(self, ticks: Sequence[float], labels: Sequence[str], **options: Any) -> Spec:
        name = f"axis{len(self.params)}"
        self.params.append({"name": name, "value": {"at": list(ticks), "text": list(labels)}})
        label = f"{name}.text[indexof({name}.at, datum.value)]"
        return {"values": list(ticks), "labelExpr": label, "labelOverlap": True, **options}

    def amounts(
        self, field: str, values: Iterable[float], unit: Unit, title: str, **axis: Any
    ) -> Spec:
        ticks = _round_steps(list(values))
        return {
            "field": field,
            "type": "quantitative",
            "scale": {"domain": [ticks[0], ticks[-1]], "nice": False, "zero": False},
            "axis": self.labelled(
                ticks, [unit.short(t, 6) for t in ticks], title=title or None, **axis
            ),
        }

    def categories(self, chart: Chart, **axis: Any) -> Spec:
        """By position, so that their order is kept."""
        labelled = self.labelled(range(len(chart.categories)), chart.categories, **axis)
        return {
            "field": "index",
            "type": "ordinal",
            "axis": {"title": None, "labelFlush": False, **labelled},
        }


def _round_steps(values: Sequence[float]) -> list[float]:
    low, high = min(values, default=0), max(values, default=0)
    rough = (high - low or abs(high) or 1) / _TICKS
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * each for each in (1, 2, 5, 10, 20) if power * each >= rough)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return [float(f"{step * each:.12g}") for each in range(first, last + 1)]


def _points(chart: Chart, series: Sequence[Series], unit: Unit, axis: int = 1) -> Iterator[Spec]:
    for order, (name, values) in enumerate(series):
        texts = iter(unit.texts([each for each in values if each is not None]))
        for index, (category, value) in enumerate(zip(chart.categories, values, strict=True)):
            if value is None and chart.kind not in ("line", "area") and axis == 1:
                continue  # in a line it stays, as a gap
            text = "" if value is None else next(texts)
            yield {
                "index": index,
                "place": chart.places[index] if chart.places else index,
                "category": category,
                "series": name,
                "order": order,
                "axis": axis,
                "value": value,
                "text": text,
                "tip": f"{category} · {name}: {text}",
            }


def _colour(field: str, names: Sequence[str]) -> Spec:
    legend = {"title": None, "orient": "bottom", "columns": 3} if len(names) > 1 else None
    return {"field": field, "type": "nominal", "scale": {"domain": list(names)}, "legend": legend}


def _highlight(field: str) -> tuple[list[Spec], Spec]:
    """A click on the legend dims the other series."""
    pick = {"name": "picked", "select": {"type": "point", "fields": [field]}, "bind": "legend"}
    return [pick], {"condition": {"param": "picked", "value": 0.92}, "value": 0.15}


def _extent(chart: Chart, stacked: bool) -> list[float]:
    across = [
        [v for v in values if v is not None]
        for values in zip(*(s.values for s in chart.series), strict=True)
    ]
    if stacked:
        across = [[sum(v for v in each if v > 0), sum(v for v in each if v < 0)] for each in across]
    return [
        *(value for each in across for value in each),
        *([] if chart.kind == "scatter" else [0]),
    ]


def _on_axes(chart: Chart, axes: _Axes) -> Spec:
    """Bars, lines, areas and scatter plots."""
    is_bar, count = chart.kind in ("bar", "stacked_bar"), len(chart.categories)
    stacked = chart.stacked or chart.kind == "stacked_bar"
    sideways = is_bar and not (chart.places or chart.y2)  # so that long names can be read
    amount = axes.amounts("value", _extent(chart, stacked), chart.unit, chart.y_label)
    if sideways:
        label = axes.categories(chart, labelLimit=160, labelOverlap=False)
    elif is_bar or not chart.places:
        label = axes.categories(chart, labelAngle=0, labelSeparation=8)
    elif chart.x_unit:
        label = axes.amounts("place", chart.places, chart.x_unit, chart.x_label)
    else:
        ticks = dict(sorted(zip(chart.places, chart.categories, strict=True)))
        options = {"title": None, "grid": False, "labelSeparation": 12}
        axis = axes.labelled(list(ticks), list(ticks.values()), **options)
        scale = {"domain": [min(ticks), max(ticks)], "zero": False, "nice": False, "padding": 12}
        label = {"field": "place", "type": "quantitative", "scale": scale, "axis": axis}
    along, up = ("y", "x") if sideways else ("x", "y")
    params, opacity = _highlight("series")
    colour = _colour("series", [each.name for each in (*chart.series, *chart.y2)])
    encoding = {along: label, up: amount | {"stack": None}, **_TIP}
    encoding |= {"color": colour, "opacity": opacity}
    rows = [*_points(chart, chart.series, chart.unit)]
    if stacked:
        _stack(rows)
        encoding |= {up: encoding[up] | {"field": "end"}, f"{up}2": {"field": "start"}}
    side_by_side = len(chart.series) if is_bar and not stacked else 1
    if side_by_side > 1:
        encoding[f"{along}Offset"] = {"field": "order", "type": "ordinal"}
    marker = {"size": 40 if count <= _MOST_MARKERS else 8}
    marks: dict[str, Spec] = {
        "line": {"type": "line", "point": marker},
        "area": {"type": "area", "line": True, "point": {"size": 12}, "fillOpacity": 0.5},
        "scatter": {"type": "circle", "size": 60},
    }
    bar = {"type": "bar", "cornerRadiusEnd": 0 if stacked else 3}
    layers = [_layer(1, marks.get(chart.kind, bar), encoding) | {"params": params}]
    if chart.y2:
        values = [0, *(v for each in chart.y2 for v in each.values if v is not None)]
        second = axes.amounts("value", values, chart.y2_unit, chart.y2_label, grid=False)
        layers.append(_layer(2, marks["line"], {"x": label, "y": second, "color": colour, **_TIP}))
    rows += _points(chart, chart.y2, chart.y2_unit, 2)
    spec: Spec = {"data": {"values": rows}, "layer": layers}
    if chart.y2:
        spec["resolve"] = {"scale": {"y": "independent"}}
    if sideways:
        legend = 40 * (len(chart.series) > 1)
        spec["height"] = 70 + legend + count * max(_BAR_HEIGHT, 12 * side_by_side)
    return spec


def _stack(rows: list[Spec]) -> None:
    """Vega-Lite's own stacking would take each tooltip for a series."""
    levels = defaultdict[tuple[int, bool], float](float)
    for row in rows:
        pile = (row["index"], (value := row["value"] or 0) < 0)
        row["start"], row["end"] = levels[pile], levels[pile] + value
        levels[pile] += value


def _layer(axis: int, mark: Spec, encoding: Spec) -> Spec:
    only = {"filter": {"field": "axis", "equal": axis}}
    return {"transform": [only], "mark": mark, "encoding": encoding}


def _pie(chart: Chart, axes: _Axes) -> Spec:
    rows = list(_points(chart, chart.series, chart.unit))
    whole = sum(row["value"] for row in rows) or 1
    for row in rows:
        row["slice"] = f"{row['category']} ({row['value'] / whole:.1%})"
    params, opacity = _highlight("slice")
    colour = _colour("slice", [row["slice"] for row in rows])
    encoding = {
        "theta": {"field": "value", "type": "quantitative"},
        "order": {"field": "index"},
        "color": colour | {"legend": {"title": None}},
        "opacity": opacity,
    }
    mark = {"type": "arc", "innerRadius": 55, "stroke": "white"}
    return {"data": {"values": rows}, "mark": mark, "encoding": encoding | _TIP, "params": params}


def _heatmap(chart: Chart, axes: _Axes) -> Spec:
    rows, names = list(_points(chart, chart.series, chart.unit)), [s.name for s in chart.series]
    shade = axes.amounts("value", _extent(chart, False), chart.unit, chart.y_label)
    shade["legend"] = shade.pop("axis")
    encoding = {
        "x": axes.categories(chart, labelAngle=0, labelSeparation=8),
        "y": {"field": "series", "type": "nominal", "scale": {"domain": names}, "title": None},
        "color": shade,
    }
    return {
        "data": {"values": rows},
        "mark": {"type": "rect", "stroke": "white"},
        "encoding": encoding | _TIP,
        "height": max(220, 60 + _BAR_HEIGHT * len(names)),
    }


def _waterfall(chart: Chart, axes: _Axes) -> Spec:
    rows, level = list(_points(chart, chart.series, chart.unit)), 0.0
    for row in rows:
        is_total = row["index"] in chart.totals
        start = 0 if is_total else level
        level = start + row["value"]
        colour = _TOTAL if is_total else _RISE if row["value"] >= 0 else _FALL
        row |= {"start": start, "end": level, "colour": colour}
    return _floating_bars(chart, axes, rows, chart.y_label)


def _funnel(chart: Chart, axes: _Axes) -> Spec:
    rows = list(_points(chart, chart.series, chart.unit))
    for row in rows:
        share = f" ({row['value'] / rows[0]['value']:.0%})" if rows[0]["value"] else ""
        half = row["value"] / 2
        row |= {"start": -half, "end": half, "colour": _TOTAL, "text": row["text"] + share}
    return _floating_bars(chart, axes, rows, None)


def _floating_bars(chart: Chart, axes: _Axes, rows: list[Spec], title: str | None) -> Spec:
    """Bars from `start` to `end`, each with its value beside it. Without a title, no scale."""
    for row in rows:
        row["edge"] = max(row["start"], row["end"])
    ends = [0, *(row[end] for row in rows for end in ("start", "end"))]
    room = max(ends) + (max(ends) - min(ends)) / 5  # for the values
    x = axes.amounts("start", [*ends, room], chart.unit, title or "")
    x |= {} if title else {"axis": None}
    colour = {"field": "colour", "type": "nominal", "scale": None}
    bars = {"x": x, "x2": {"field": "end"}, "color": colour, **_TIP}
    values = {"x": x | {"field": "edge"}, "text": {"field": "text"}}
    return {
        "data": {"values": rows},
        "encoding": {"y": axes.categories(chart, labelLimit=160, labelOverlap=False)},
        "layer": [
            {"mark": "bar", "encoding": bars},
            {"mark": {"type": "text", "align": "left", "dx": 5}, "encoding": values},
        ],
        "height": 70 + len(rows) * (_BAR_HEIGHT + 6),
    }
