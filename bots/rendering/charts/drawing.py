"""Draws a chart with matplotlib, in type large enough to read on a phone."""

import io
import math
import threading
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bots.rendering.charts.choice import Chart
from bots.rendering.text import display_width
from tools.text import ELLIPSIS

# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
_INK, _MUTED, _GRID = "#1D1C1D", "#55585C", "#E4E6E8"
_FONTS = ("Noto Sans CJK SC", "DejaVu Sans")
_STYLE: dict[str, Any] = {
    "font.family": list(_FONTS),
    "font.size": 13,
    "text.color": _INK,
    "text.parse_math": False,
    "axes.labelcolor": _MUTED,
    "axes.edgecolor": _GRID,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": _GRID,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
    "legend.frameon": False,
    "figure.constrained_layout.w_pad": 0.14,
    "figure.constrained_layout.h_pad": 0.1,
}
_WIDTH, _HEIGHT, _DPI = 6.4, 4.4, 180
_AXIS_COLUMNS = 50  # about how many characters fit along the horizontal axis
_MAX_LABELLED_BARS = 24

# matplotlib's settings, fonts and caches belong to the whole process.
_LOCK = threading.Lock()


def draw(chart: Chart) -> bytes:
    with _LOCK, style.context(["default", _STYLE]):
        figure = Figure(figsize=(_WIDTH, _HEIGHT), dpi=_DPI, layout="constrained")
        FigureCanvasAgg(figure)
        title = _drawable(chart.title)
        size = min(16, 700 / max(display_width(title), 1))
        figure.suptitle(title, x=0.025, ha="left", fontsize=size)
        axes = figure.add_subplot()
        if chart.kind == "pie":
            _pie(figure, axes, chart)
        elif chart.kind == "line":
            _lines(axes, chart)
        elif chart.places:
            _columns(axes, chart)
        else:
            _bars(figure, axes, chart)
        if len(chart.series) > 1:
            drawn = [bars[0] for bars in axes.containers] or list(axes.lines)
            names = [_label(each.name, 24) for each in chart.series]
            across = max(1, 60 // (max(map(display_width, names)) + 6))
            figure.legend(drawn, names, loc="outside lower center", ncols=across, columnspacing=1)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", metadata={"Software": None})
        return picture.getvalue()


def _lines(axes: Axes, chart: Chart) -> None:
    places = chart.places or range(len(chart.categories))
    for (_, values), colour in zip(chart.series, _COLOURS, strict=False):
        # In a dense line only a point between two gaps needs a dot, or it would not show.
        beside = [None, *values, None]
        dots = [len(values) <= 31 or beside[i] is beside[i + 2] is None for i in range(len(values))]
        width = 2.4 if len(values) <= 100 else 1.2
        axes.plot(places, _gaps(values), "o-", color=colour, lw=width, ms=5, markevery=dots)
    known = [value for each in chart.series for value in each.values if value is not None]
    if 0 <= min(known) < max(known) * 0.7:  # start at zero unless that would flatten the line
        axes.set_ylim(0, max(known) * 1.08)
    _time_axes(axes, chart, places)


def _columns(axes: Axes, chart: Chart) -> None:
    places, width = range(len(chart.categories)), 0.8 / len(chart.series)
    for n, (_, values) in enumerate(chart.series):
        offset = (n + 0.5) * width - 0.4
        bars = axes.bar([x + offset for x in places], _gaps(values), width, color=_COLOURS[n])
        labels = ["" if value is None else _figure(value) for value in values]
        if (max(map(len, labels)) + 1) * len(places) * len(chart.series) <= _AXIS_COLUMNS:
            axes.bar_label(bars, labels, padding=2, fontsize=12)
    axes.margins(y=0.1)
    _time_axes(axes, chart, places)


def _time_axes(axes: Axes, chart: Chart, places: Sequence[float]) -> None:
    labels = [_label(category, 20) for category in chart.categories]
    widest = max(map(display_width, labels))
    room = (places[-1] - places[0]) * (widest + 3) / _AXIS_COLUMNS
    if not chart.places:  # unlike dates, names cannot be guessed from their neighbours
        if (widest + 1) * len(labels) > _AXIS_COLUMNS:
            axes.tick_params("x", labelrotation=45, labelrotation_mode="xtick")
        room = len(labels) // 20 + 1
    ticks = [0]
    for n, place in enumerate(places):
        if place - places[ticks[-1]] >= room > 0:
            ticks.append(n)
    axes.set_xticks([places[n] for n in ticks], [labels[n] for n in ticks])
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    axes.grid(axis="y")


def _bars(figure: Figure, axes: Axes, chart: Chart) -> None:
    """Horizontal, so that names of any length stay level."""
    places, height = range(len(chart.categories)), 0.76 / len(chart.series)
    count = len(places) * len(chart.series)
    figure.set_figheight(
        min(9, 1.7 + 0.2 * len(places) + 0.17 * count + 0.4 * (count > len(places)))
    )
    labelled = count <= _MAX_LABELLED_BARS
    for n, (_, values) in enumerate(chart.series):
        ys = [y + (n + 0.5) * height - 0.38 for y in places]
        bars = axes.barh(ys, [value or 0 for value in values], height, color=_COLOURS[n])
        if labelled:
            labels = ["NULL" if value is None else _figure(value) for value in values]
            axes.bar_label(bars, labels, padding=4, fontsize=12)
    axes.set_yticks(places, [_label(name, 24) for name in chart.categories], color=_INK)
    axes.set_ylim(len(places) - 0.5, -0.5)
    axes.axvline(0, color=_MUTED, lw=0.8)
    axes.spines["bottom"].set_visible(False)
    if labelled:
        known = [0, *(value or 0 for each in chart.series for value in each.values)]
        low, high = min(known), max(known)
        widest = max(len(_figure(value)) for value in known)
        pad = (high - low or 1) * widest * (0.055 if low < 0 else 0.035)
        axes.set_xlim(low - pad if low < 0 else 0, high + pad)
        axes.set_xticks([])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
        axes.grid(axis="x")


def _pie(figure: Figure, axes: Axes, chart: Chart) -> None:
    values = [value or 0 for value in chart.series[0].values]
    shares = [value / sum(values) for value in values]
    axes.pie(
        shares,
        colors=_COLOURS,
        startangle=90,
        counterclock=False,
        radius=1.2,
        wedgeprops={"edgecolor": "white", "linewidth": 1.5},
    )
    labels = [
        f"{_label(name, 22)}\n{_figure(value)} ({f'{share:.1%}' if share >= 0.001 else '<0.1%'})"
        for name, value, share in zip(chart.categories, values, shares, strict=True)
    ]
    figure.legend(
        axes.patches, labels, loc="outside right center", handlelength=1, labelspacing=0.9
    )


def _gaps(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _figure(value: float) -> str:
    """A value beside its bar or slice."""
    if abs(value) >= 1e13:
        return f"{value:.4g}"
    return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 1 else f"{value:.3g}"


def _tick(value: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if size <= abs(value) < 1e15:
            return f"{value / size:.10g}{letter}"
    return f"{value + 0:,.10g}"


def _label(text: str, columns: int) -> str:
    """Shortened in the middle, as names often differ only at the end."""
    text = _drawable(text[:200] + text[200:][-columns:])
    if display_width(text) <= columns:
        return text
    head, tail = text[:columns], text[-columns:]
    while display_width(head) > columns * 0.6:
        head = head[:-1]
    while display_width(head + tail) >= columns:
        tail = tail[1:]
    return head + ELLIPSIS + tail


def _drawable(text: str) -> str:
    """With a box for what the fonts lack. matplotlib would warn, and so put data in the log."""
    return "".join(char if ord(char) in _glyphs() else "□" for char in text)


@cache
def _glyphs() -> frozenset[int]:
    """Registers the bundled font; the characters that can then be drawn."""
    font_manager.fontManager.addfont(str(files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc"))
    paths = [font_manager.findfont(name, fallback_to_default=False) for name in _FONTS]
    return frozenset(code for path in paths for code in font_manager.get_font(path).get_charmap())
