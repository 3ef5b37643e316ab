"""Puts a chart's title, plot and legend together as a PNG."""

import io
import textwrap
import threading
from collections.abc import Callable

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from bots.rendering.charts.chart import Chart
from bots.rendering.charts.drawing import bars, plots, shares
from bots.rendering.charts.drawing.style import (
    MUTED,
    STYLE,
    Legend,
    drawable,
    fonts_for,
    heading,
    label,
)
from bots.rendering.text import display_width

_WIDTH, _HEIGHT, _DPI = 6.4, 4.4, 180
_TITLE_COLUMNS = 54
_KINDS: dict[str, Callable[[Figure, Axes, Chart], Legend]] = {
    "bar": bars.bars,
    "stacked_bar": bars.bars,
    "waterfall": bars.waterfall,
    "line": plots.lines,
    "area": plots.lines,
    "scatter": plots.scatter,
    "heatmap": plots.heatmap,
    "pie": shares.pie,
    "funnel": shares.funnel,
}

# matplotlib's settings, fonts and caches belong to the whole process.
_LOCK = threading.Lock()


def draw(chart: Chart) -> bytes:
    with _LOCK, style.context(["default", STYLE, fonts_for(chart.language)]):
        figure = Figure(figsize=(_WIDTH, _HEIGHT), dpi=_DPI, layout="constrained")
        FigureCanvasAgg(figure)
        _title(figure, drawable(chart.title))
        axes = figure.add_subplot()
        legend = _KINDS[chart.kind](figure, axes, chart)
        if chart.one_of_several and chart.kind != "scatter":  # which names both of its axes
            axes.set_title(heading(chart.y_label), loc="left", fontsize=12, color=MUTED)
        if chart.y2:
            legend += plots.second_axis(axes, chart)
        if len(legend) > 1:
            columns = (*chart.y_label.split(", "), *chart.y2_label.split(", "))
            names = [(heading if name in columns else label)(name, 24) for _, name in legend]
            across = max(1, 66 // (max(map(display_width, names)) + 5))
            figure.legend(
                [artist for artist, _ in legend],
                names,
                loc="outside lower center",
                ncols=across,
                columnspacing=1.2,
                handlelength=1.2,
                handletextpad=0.5,
            )
        picture = io.BytesIO()
        figure.savefig(picture, format="png", metadata={"Software": None})
        return picture.getvalue()


def _title(figure: Figure, title: str) -> None:
    if title.islower():  # it was made from the columns' names
        title = title[0].upper() + title[1:]
    width = max(display_width(title), 1)
    lines = textwrap.wrap(title, len(title) * _TITLE_COLUMNS // width or 1) or [""]
    size = min(16, 720 / max(*map(display_width, lines), 1))
    figure.suptitle("\n".join(lines), x=0.025, ha="left", fontsize=size)
