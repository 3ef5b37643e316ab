"""How the model asks for a result to be shown."""

from typing import Literal

from pydantic import Field

from config.records import Frozen

ChartKind = Literal[
    "bar", "stacked_bar", "line", "area", "pie", "scatter", "funnel", "heatmap", "waterfall", "none"
]
FileKind = Literal["csv", "xlsx"]


class ChartSpec(Frozen):
    """A chart, by the names of a result's columns."""

    kind: ChartKind
    x: str | None = None
    y: tuple[str, ...] = ()
    series: str | None = None
    y2: tuple[str, ...] = ()


class Display(Frozen):
    """The presentation of one result. With the defaults, the shape of the rows decides."""

    title: str | None = None
    show: bool = True
    formats: dict[str, str] = Field(default_factory=dict)  # by column, such as "currency:EUR"
    chart: ChartSpec | None = None
    attach: FileKind | None = None
