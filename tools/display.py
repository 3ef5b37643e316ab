"""How the model asks for a result to be shown."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from config.records import Frozen

ChartKind = Literal[
    "bar", "stacked_bar", "line", "area", "pie", "scatter", "funnel", "heatmap", "waterfall", "none"
]
FileKind = Literal["csv", "xlsx"]
# One column may be given without a list.
_Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v or ())
]


class ChartSpec(Frozen):
    """By column names. series splits y into groups (a heatmap's rows); y2 has its own axis."""

    kind: ChartKind
    x: str | None = None
    y: _Names = ()
    series: str | None = None
    y2: _Names = ()


class WaterfallBar(Frozen):
    """A total, which stands on zero, or a change, which goes on from the bar before it."""

    label: str
    amount: float
    is_total: bool = False


class Display(Frozen):
    """The presentation of one result. With the defaults, the shape of the rows decides."""

    title: str | None = None
    show: bool = True
    formats: dict[str, str] = Field(default_factory=dict)  # by column, such as "currency:EUR"
    chart: ChartSpec | None = None
    attach: FileKind | None = None
    # From a tool whose rows do not hold the totals, in place of `chart`. The model cannot set it.
    waterfall: tuple[WaterfallBar, ...] = ()
    posted_rows: int | None = None  # Also from a tool: the later rows are only for the file.
    # Also from a tool: words for people in place of its columns' names, which SQL and files keep.
    headings: dict[str, str] = Field(default_factory=dict)

    def heading(self, name: str) -> str:
        return self.headings.get(name, name)
