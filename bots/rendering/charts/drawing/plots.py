"""Lines, areas, scatter plots and heatmaps."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure

from bots.rendering.charts.chart import Chart, Series
from bots.rendering.charts.drawing.bars import stack_starts
from bots.rendering.charts.drawing.style import (
    AXIS_COLUMNS,
    COLOURS,
    INK,
    MUTED,
    Legend,
    category_axis,
    figures,
    gaps,
    heading,
    label,
    value_axis,
)
from bots.rendering.text import display_width
from config.messages import translate

_MAX_DOTS, _MAX_NAMED_POINTS = 31, 15
_SECOND_COLOURS = (INK, COLOURS[5], COLOURS[6], COLOURS[7])


def lines(figure: Figure, axes: Axes, chart: Chart) -> Legend:
    places = _places(chart)
    legend: Legend = []
    for series, starts, colour in zip(chart.series, stack_starts(chart), COLOURS, strict=False):
        if chart.stacked:  # a part that is missing adds nothing to the whole
            tops = [
                start + (value or 0) for start, value in zip(starts, series.values, strict=True)
            ]
            drawn: Artist = axes.fill_between(places, starts, tops, color=colour, alpha=0.85, lw=0)
        else:
            drawn = _line(axes, places, series, colour, dots=chart.kind == "line")
            if chart.kind == "area":
                axes.fill_between(places, 0, gaps(series.values), color=colour, alpha=0.2, lw=0)
        legend.append((drawn, series.name))
    if chart.kind == "line":
        _from_zero(axes, chart.series)
    elif min(_known(chart.series)) >= 0:
        axes.set_ylim(bottom=0)
    category_axis(axes, chart, places)
    value_axis(axes.yaxis, chart.unit)
    axes.grid(axis="y")
    return legend


def second_axis(axes: Axes, chart: Chart) -> Legend:
    right = axes.twinx()
    places = _places(chart) if chart.kind in ("line", "area") else range(len(chart.categories))
    legend: Legend = [
        (
            _line(right, places, series, colour),
            translate(chart.language, "{name} (right)", name=heading(series.name, 16)),
        )
        for series, colour in zip(chart.y2, _SECOND_COLOURS * len(chart.y2), strict=False)
    ]
    _from_zero(right, chart.y2)
    value_axis(right.yaxis, chart.y2_unit)
    right.tick_params("y", colors=INK)
    return legend


def scatter(figure: Figure, axes: Axes, chart: Chart) -> Legend:
    places = _places(chart)
    few = len(places) <= _MAX_NAMED_POINTS
    size, alpha = (60, 0.9) if few else (28, 0.7) if len(places) <= 300 else (8, 0.4)
    legend: Legend = []
    for (name, values), colour in zip(chart.series, COLOURS, strict=False):
        legend.append((axes.scatter(places, gaps(values), size, colour, alpha=alpha, lw=0), name))
    axes.margins(0.12 if few else 0.05)
    if chart.x_unit:
        value_axis(axes.xaxis, chart.x_unit)
        axes.set_xlabel(heading(chart.x_label))
    else:
        category_axis(axes, chart, places)
    value_axis(axes.yaxis, chart.unit)
    axes.set_ylabel(heading(chart.y_label, 30))
    axes.grid()
    if few and chart.x_unit:
        _name_points(axes, chart)
    return legend


def heatmap(figure: Figure, axes: Axes, chart: Chart) -> Legend:
    across, down = len(chart.categories), len(chart.series)
    figure.set_figheight(min(13, 2 + 0.36 * down))
    known = _known(chart.series)
    signed = min(known) < 0 < max(known)
    norm = CenteredNorm(0) if signed else Normalize(min(known), max(known))
    image = axes.pcolormesh(
        [x - 0.5 for x in range(across + 1)],
        [y - 0.5 for y in range(down + 1)],
        [gaps(each.values) for each in chart.series],
        cmap="RdBu" if signed else "Blues",
        norm=norm,
        edgecolors="white",
        lw=1 if across <= 31 else 0,
    )
    axes.set_facecolor("#D9D9D9")  # where there is no value
    names = [label(each.name, 16) for each in chart.series]
    axes.set_yticks(range(down), names, color=INK)
    axes.invert_yaxis()
    category_axis(axes, chart, range(across))
    axes.tick_params("x", length=0)
    axes.spines["bottom"].set_visible(False)
    values = [value for each in chart.series for value in each.values]
    width = (AXIS_COLUMNS + 16 - max(map(display_width, names))) / across
    size = 10 if figures(values, chart.unit, width - 1) else 7.5
    if texts := figures(values, chart.unit, width * 10 / size - 1):
        for n, (value, text) in enumerate(zip(values, texts, strict=True)):
            shade = 0.5 if value is None else float(norm(value))
            dark = abs(shade - 0.5) > 0.3 if signed else shade > 0.6
            colour = "white" if dark else INK
            axes.text(n % across, n // across, text, ha="center", va="center", size=size, c=colour)
    else:
        bar = figure.colorbar(image, aspect=25, pad=0.01)
        value_axis(bar.ax.yaxis, chart.unit)
        bar.ax.spines["outline"].set_visible(False)
    return []


def _name_points(axes: Axes, chart: Chart) -> None:
    """To the right of each point, or else to its left, where that covers nothing."""
    axes.autoscale_view()
    to_share = axes.transLimits.transform  # from 0 to 1 along each axis
    points = [
        (label(name, 16), (x, y), to_share((x, y)))
        for _, values in chart.series
        for name, x, y in zip(chart.categories, _places(chart), values, strict=True)
        if y is not None
    ]
    taken = [(across - 0.01, across + 0.01, up) for _, _, (across, up) in points]
    for text, point, (across, up) in points:
        width = display_width(text) * 0.016
        for side, start in ((1, across + 0.015), (-1, across - 0.015 - width)):
            end = start + width
            covers = any(a < end and start < b and abs(up - u) < 0.05 for a, b, u in taken)
            if text and not covers and 0 <= start < end <= 1.02:
                taken.append((start, end, up))
                align = "left" if side > 0 else "right"
                name = axes.annotate(text, point, (6 * side, 0), textcoords="offset points")
                name.set(ha=align, va="center", size=10, color=MUTED)
                break


def _line(
    axes: Axes, places: Sequence[float], series: Series, colour: str, *, dots: bool = True
) -> Artist:
    values = series.values
    # In a dense line only a point between two gaps needs a dot, or it would not show.
    beside, every = [None, *values, None], dots and len(values) <= _MAX_DOTS
    marked = [every or beside[i] is beside[i + 2] is None for i in range(len(values))]
    width = 2.4 if len(values) <= 100 else 1.2
    return axes.plot(places, gaps(values), "o-", color=colour, lw=width, ms=5, markevery=marked)[0]


def _from_zero(axes: Axes, series: Sequence[Series]) -> None:
    """Starts the axis at zero, unless that would flatten the line."""
    known = _known(series)
    if known and 0 <= min(known) < max(known) * 0.7:
        axes.set_ylim(0, max(known) * 1.08)


def _known(series: Sequence[Series]) -> list[float]:
    return [value for each in series for value in each.values if value is not None]


def _places(chart: Chart) -> Sequence[float]:
    return chart.places or range(len(chart.categories))
