"""The colours, type and axes that all kinds of chart share."""

import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bots.rendering.charts.chart import Chart, Unit
from bots.rendering.text import display_width
from tools.text import ELLIPSIS

# Okabe and Ito's colours, which the colour-blind can tell apart, and two of Paul Tol's.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999999")
INK, MUTED, GRID = "#1D1C1D", "#55585C", "#E4E6E8"
AXIS_COLUMNS = 50  # about how many characters fit along the horizontal axis
_FONTS = ("Noto Sans CJK SC", "DejaVu Sans")
STYLE: dict[str, Any] = {
    "font.family": list(_FONTS),
    "font.size": 13,
    "text.color": INK,
    "text.parse_math": False,
    "axes.labelcolor": MUTED,
    "axes.labelsize": 12,
    "axes.edgecolor": GRID,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": GRID,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "figure.constrained_layout.w_pad": 0.14,
    "figure.constrained_layout.h_pad": 0.1,
}

Legend = list[tuple[Artist, str]]


def value_axis(axis: Axis, unit: Unit, ticks: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: drawable(unit.short(float(value), 9))))


def category_axis(axes: Axes, chart: Chart, places: Sequence[float]) -> None:
    labels = [label(category, 20) for category in chart.categories]
    widest = max(map(display_width, labels))
    columns = AXIS_COLUMNS - 6 * bool(chart.y2)
    room = (places[-1] - places[0]) * (widest + 3) / columns
    if not chart.places:  # unlike dates, names cannot be guessed from their neighbours
        if (widest + 1) * len(labels) > columns:
            axes.tick_params("x", labelrotation=45, labelrotation_mode="xtick", labelsize=11)
        room = len(labels) // 25 + 1
    ticks = [0]
    for n, place in enumerate(places):
        if place - places[ticks[-1]] >= room > 0:
            ticks.append(n)
    axes.set_xticks([places[n] for n in ticks], [labels[n] for n in ticks])
    if all(each.replace(".", "").isdigit() and len(each) != 4 for each in labels):
        axes.set_xlabel(heading(chart.x_label))  # bare numbers do not say what they are


def figures(values: Sequence[float | None], unit: Unit, room: float = math.inf) -> list[str] | None:
    """The values in full, or else in short; None if that does not fit `room` characters."""
    known = [value for value in values if value is not None]
    tries = [unit.texts(known), [unit.short(value) for value in known]]
    if unit.format.style == "percent":
        tries.append([unit.short(value, 2 if abs(value) < 100 else 3) for value in known])
    for texts in tries:
        if max(map(display_width, texts), default=0) <= room:
            written = dict(zip(known, map(drawable, texts), strict=True))
            return ["" if value is None else written[value] for value in values]
    return None


def gaps(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def heading(name: str, columns: int = 40) -> str:
    """A column's name, as words."""
    return label(name.replace("_", " "), columns)


def label(text: str, columns: int) -> str:
    """Shortened in the middle, as names often differ only at the end."""
    text = drawable(text[:200] + text[200:][-columns:])
    if display_width(text) <= columns:
        return text
    head, tail = text[:columns], text[-columns:]
    while display_width(head) > columns * 0.6:
        head = head[:-1]
    while display_width(head + tail) >= columns:
        tail = tail[1:]
    return head + ELLIPSIS + tail


def fonts_for(language: str) -> dict[str, Any]:
    """Japanese draws many characters, such as 直 and 骨, differently from Chinese."""
    return {"font.family": ["Noto Sans CJK JP", *_FONTS]} if language == "ja" else {}


def drawable(text: str) -> str:
    """With a box for what the fonts lack. matplotlib would warn, and so put data in the log."""
    return "".join(char if ord(char) in _glyphs() else "□" for char in text)


@cache
def _glyphs() -> frozenset[int]:
    """Registers the bundled font; the characters that can then be drawn."""
    font_manager.fontManager.addfont(str(files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc"))
    paths = [font_manager.findfont(name, fallback_to_default=False) for name in _FONTS]
    return frozenset(code for path in paths for code in font_manager.get_font(path).get_charmap())
