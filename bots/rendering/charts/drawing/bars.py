"""Bar charts: side by side, stacked, and as a waterfall."""

from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bots.rendering.charts.chart import Chart
from bots.rendering.charts.drawing.style import (
    AXIS_COLUMNS,
    COLOURS,
    INK,
    MUTED,
    Legend,
    category_axis,
    figures,
    label,
    value_axis,
)
from bots.rendering.text import display_width
from config.messages import Message

_MAX_LABELLED_BARS = 40
_TOTAL, _RISE, _FALL = COLOURS[0], COLOURS[2], COLOURS[5]
_NOT_FROM_ZERO = Message("The bars start at {value}, not at zero.")


def bars(figure: Figure, axes: Axes, chart: Chart) -> Legend:
    """Vertical bars along a scale, such as time. Otherwise horizontal, so that long names fit."""
    upright = bool(chart.places or chart.y2)
    places = range(len(chart.categories))
    abreast = 1 if chart.stacked else len(chart.series)
    width, count = 0.76 / abreast, len(places) * abreast
    room = AXIS_COLUMNS / count - 1 if upright else 14
    values = [value for each in chart.series for value in each.values]
    if chart.stacked:
        values = _totals(chart)
    texts = figures(values, chart.unit, room)
    if count > _MAX_LABELLED_BARS or chart.y2 or (chart.stacked and min(_known(chart)) < 0):
        texts = None
    legend: Legend = []
    for n, (series, starts) in enumerate(zip(chart.series, stack_starts(chart), strict=True)):
        at = [place + (n % abreast + 0.5) * width - 0.38 for place in places]
        lengths = [value or 0 for value in series.values]
        drawn = (axes.bar if upright else axes.barh)(at, lengths, width, starts, color=COLOURS[n])
        for bar in drawn if chart.y2 else ():  # paler, so that the lines over them stand out
            bar.set_alpha(0.55)
        legend.append((drawn[0], series.name))
        if texts and (not chart.stacked or n == len(chart.series) - 1):
            own = texts[n % abreast * len(places) :][: len(places)]
            axes.bar_label(drawn, [text or "—" for text in own], padding=3, fontsize=12)
    if upright:
        axes.use_sticky_edges = not chart.stacked  # or a stacked bar's base would cut the margin
        axes.margins(y=0.1)
        if min(_known(chart)) >= 0:
            axes.set_ylim(bottom=0)
        category_axis(axes, chart, places)
        value_axis(axes.yaxis, chart.unit)
        axes.grid(axis="y")
        return legend
    extra = 0.4 * (len(chart.series) > 1)
    _level_axes(figure, axes, chart, 0.2 * len(places) + 0.17 * count + extra)
    if texts:
        known = [0, *(value or 0 for value in values)]
        _make_room(axes, min(known), max(known), texts)
    else:
        value_axis(axes.xaxis, chart.unit, 4)
        axes.grid(axis="x")
    return legend


def waterfall(figure: Figure, axes: Axes, chart: Chart) -> Legend:
    values = [value or 0 for value in chart.series[0].values]
    starts, ends = [], [0.0]
    for n, value in enumerate(values):
        starts.append(0 if n in chart.totals else ends[-1])
        ends.append(starts[-1] + value)
    ends = ends[1:]
    places = range(len(values))
    colours = [
        _TOTAL if n in chart.totals else _RISE if value >= 0 else _FALL
        for n, value in enumerate(values)
    ]
    axes.barh(places, values, 0.7, starts, color=colours)
    axes.vlines(
        ends[:-1], [y - 0.35 for y in places[:-1]], [y + 0.35 for y in places[1:]], MUTED, lw=0.7
    )
    texts = figures(values, chart.unit, 14) or [""] * len(values)
    for y, (value, text) in enumerate(zip(values, texts, strict=True)):
        sign = "+" * (value > 0 and y not in chart.totals)
        at = max(starts[y], ends[y]), y
        axes.annotate(sign + text, at, (4, 0), textcoords="offset points", va="center", size=12)
    _level_axes(figure, axes, chart, 0.38 * len(values), columns=26)
    low, high = min(0, *ends), max(0, *ends)
    # Small changes in a large total would not show, so the scale then starts above zero.
    if 0 in chart.totals and high > min(ends) > 0.7 * high:
        span = (high - min(ends)) * 1.6
        low = _round_down(high - span, span)
        note = _NOT_FROM_ZERO(chart.language, value=chart.unit.text(low))
        axes.set_xlabel(label(note, 60), loc="left", size=10)
    axes.set_xlim(low, high + (high - low or 1) * 0.042 * (max(map(display_width, texts)) + 1))
    axes.set_xticks([])
    return []


def stack_starts(chart: Chart) -> Iterator[list[float]]:
    """Where each series begins. Negative parts stack downwards from zero."""
    above, below = [0.0] * len(chart.categories), [0.0] * len(chart.categories)
    for _, values in chart.series:
        sides = [below if (value or 0) < 0 else above for value in values]
        yield [side[n] for n, side in enumerate(sides)]
        if chart.stacked:
            for n, (side, value) in enumerate(zip(sides, values, strict=True)):
                side[n] += value or 0


def _round_down(value: float, span: float) -> float:
    step = 10.0 ** int(f"{span:e}".partition("e")[2]) / 2
    return value // step * step


def _totals(chart: Chart) -> list[float | None]:
    stacks = zip(*(each.values for each in chart.series), strict=True)
    return [None if set(parts) == {None} else sum(v or 0 for v in parts) for parts in stacks]


def _known(chart: Chart) -> list[float]:
    return [value or 0 for each in chart.series for value in each.values]


def _level_axes(figure: Figure, axes: Axes, chart: Chart, inches: float, columns: int = 24) -> None:
    figure.set_figheight(min(13, 1.7 + inches))
    names = [label(name, columns) for name in chart.categories]
    axes.set_yticks(range(len(names)), names, color=INK)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.axvline(0, color=MUTED, lw=0.8)
    axes.spines["bottom"].set_visible(False)


def _make_room(axes: Axes, low: float, high: float, texts: Sequence[str]) -> None:
    """For the values at the ends of the bars, which take the place of an axis."""
    pad = (high - low or 1) * max(map(display_width, texts)) * (0.055 if low < 0 else 0.04)
    axes.set_xlim(low - pad if low < 0 else 0, high + pad)
    axes.set_xticks([])
