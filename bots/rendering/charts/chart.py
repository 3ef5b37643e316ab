"""What a chart shows, as plain data. Slack, matplotlib and the web page each draw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from config.messages import Language
from tools.display import ChartKind
from tools.presentation.formats import NumberFormat
from tools.presentation.numbers import number_text, places_for, with_unit
from tools.presentation.times import UNITS, duration_text
from tools.presentation.values import Duration

_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K"))
_LARGE_BY_LANGUAGE = {
    "zh": ((1e12, "万亿"), (1e8, "亿"), (1e4, "万")),
    "ja": ((1e12, "兆"), (1e8, "億"), (1e4, "万")),
}


class Series(NamedTuple):
    """The values of one line, one set of bars, or one row of a heatmap."""

    name: str
    values: tuple[float | None, ...]  # None is a gap, never a zero


class Unit(NamedTuple):
    """What the values on an axis count. They are given in it: 12.5 for 12.5%, 3 for 3 days."""

    format: NumberFormat = NumberFormat()
    seconds: float = 0  # for durations: the length of the unit
    language: Language = "en"

    @property
    def symbol(self) -> str:
        """Such as %, € or d. Empty for plain numbers."""
        if self.seconds:
            return dict(UNITS)[self.seconds](self.language, count="").strip()
        return self.format.symbol(self.language)

    def text(self, value: float) -> str:
        return self.texts([value])[0]

    def texts(self, values: Sequence[float]) -> list[str]:
        """As a table writes them, but without the decimals of large amounts."""
        if self.seconds:
            return [duration_text(Duration(0, v * self.seconds), self.language) for v in values]
        shift = -2 if self.format.style == "percent" else 0
        numbers = [Decimal(f"{value:.15g}").scaleb(shift) for value in values]
        places = places_for(numbers, self.format)
        if not shift and all(abs(each) >= 1000 or each == int(each) for each in numbers):
            places = 0
        return [number_text(each, places, self.format, self.language) for each in numbers]

    def short(self, value: float, digits: int = 3) -> str:
        """For an axis, or where there is little room: €1.25M."""
        size, word = float(f"{abs(value):.{digits}g}"), ""
        large = _LARGE_BY_LANGUAGE.get(self.language, _LARGE)
        scale, word = next((each for each in large if each[0] <= size < 1e15), (1, ""))
        text = f"{size / scale:,.10g}{word}"
        if self.seconds:
            text = dict(UNITS)[self.seconds](self.language, count=text)
        return with_unit(text, self.format.symbol(self.language), self.language, negative=value < 0)


_PLAIN = Unit()


@dataclass(frozen=True)
class Chart:
    """Every series has a value or None for each category.

    In a scatter plot each point is a category, and `places` holds its x. A heatmap has its
    categories across and its series down. A funnel, a pie and a waterfall have one series.
    """

    kind: ChartKind
    title: str  # its end says when rows are left out
    x_label: str  # what the categories are
    y_label: str  # what the values are
    categories: tuple[str, ...]  # unique, but for a scatter plot over time
    series: tuple[Series, ...]  # unique names
    places: tuple[float, ...] | None = None  # where each category lies on a scale, such as time
    unit: Unit = _PLAIN
    stacked: bool = False  # the series are parts of a whole
    y2: tuple[Series, ...] = ()  # drawn as lines, on an axis of their own
    y2_label: str = ""
    y2_unit: Unit = _PLAIN
    one_of_several: bool = False  # the rows have other measures, so the title may not say which
    x_unit: Unit | None = None  # of `places`, where they are amounts
    totals: tuple[int, ...] = ()  # a waterfall's bars that stand on zero; the others are changes
    language: Language = "en"
