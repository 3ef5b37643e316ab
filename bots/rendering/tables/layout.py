"""A result as a table that fits: monospace, Markdown, or cells for a platform's own block.

`max_chars` bounds the table alone; the caller finds room for the note. `max_rows` does not count
the header. With nothing to draw (no rows, no columns, no room) there is only the note.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from bots.rendering.escaping import escape_markdown
from bots.rendering.tables.excerpt import Excerpt, excerpt_of, left_out
from bots.rendering.text import Measure, display_width, utf16_length
from config.messages import Language
from tools.results import QueryResult
from tools.text import fence

MAX_ROWS = 20
MAX_WIDTH = 72
MAX_CELL = 300
MAX_LONE_CELL = 1500  # a single value is the whole answer, so it gets more room
EMPTY = "—"  # in native blocks, which refuse a cell without text

_MAX_LABEL_WIDTH = 24
_LEAST_PANEL_ROWS, _MOST_PANELS = 3, 3


class TextTable(NamedTuple):
    """A table drawn as text, with a note on what it leaves out."""

    text: str  # empty when there is nothing to draw
    note: str | None
    complete: bool  # False: attach the CSV


class Grid(NamedTuple):
    """The cells for a platform's own table block, with a note on what they leave out."""

    columns: tuple[str, ...]  # the names of the result's first columns
    rows: tuple[tuple[str, ...], ...]  # empty, like `columns`, when there is nothing to draw
    note: str | None
    complete: bool


def monospace_table(
    result: QueryResult,
    language: Language,
    *,
    max_chars: int,
    max_width: int = MAX_WIDTH,
    max_rows: int = MAX_ROWS,
    measure: Measure = utf16_length,
    fenced: bool = True,
) -> TextTable:
    """An aligned pipe table in a code fence; cut into panels or records when it is too wide."""

    def draw(shown: Excerpt) -> str:
        text = aligned(shown.lines, shown.numeric, max_width)
        return fence(text) if fenced else text

    return _table(result, language, draw, max_chars, max_rows, measure)


def markdown_table(
    result: QueryResult,
    language: Language,
    *,
    max_chars: int,
    max_rows: int = MAX_ROWS,
    measure: Measure = utf16_length,
) -> TextTable:
    """A plain pipe table, in which no cell is read as Markdown."""

    def draw(shown: Excerpt) -> str:
        header, *rows = ([escape_markdown(cell) for cell in line] for line in shown.lines)
        rule = ["---:" if right else "---" for right in shown.numeric]
        return "\n".join(map(_piped, [header, rule, *rows]))

    return _table(result, language, draw, max_chars, max_rows, measure)


def fit(
    result: QueryResult,
    language: Language,
    *,
    max_rows: int,
    max_columns: int,
    max_chars: int,
    measure: Measure = utf16_length,
) -> Grid:
    """Cells for a native table. `max_chars` bounds their sum, the header's included."""

    def fits(shown: Excerpt) -> bool:
        return sum(measure(cell or EMPTY) for line in shown.lines for cell in line) <= max_chars

    shown = excerpt_of(
        result,
        language,
        fits,
        max_rows=max_rows,
        max_columns=max_columns,
        max_cell=_max_cell(result),
    )
    if shown is None:
        return Grid((), (), *left_out(result, shown, language))
    rows = tuple(tuple(cell or EMPTY for cell in row) for row in shown.rows)
    return Grid(shown.header, rows, *left_out(result, shown, language))


def aligned(lines: Sequence[Sequence[str]], right: Sequence[bool], max_width: int) -> str:
    """A header and rows, laid out for a monospace font."""
    cells = [[cell.replace("|", r"\|") for cell in line] for line in lines]
    widths = [max(3, *map(display_width, column)) for column in zip(*cells, strict=True)]
    header, *rows = (list(map(_pad, line, widths, right)) for line in cells)
    table = [header, ["-" * width for width in widths], *rows]
    if not (panels := _panels(rows, widths, max_width) if rows else [range(len(widths))]):
        return _records(lines[0], lines[1:])
    return "\n\n".join(
        "\n".join(_piped([line[x] for x in columns]) for line in table) for columns in panels
    )


def _panels(
    rows: Sequence[Sequence[str]], widths: Sequence[int], max_width: int
) -> Sequence[Sequence[int]]:
    """The columns of each narrow table that a wide one is cut into. Empty where records suit.

    Each starts with the columns that tell the rows apart.
    """

    def fits(columns: Iterable[int]) -> bool:
        return sum(widths[x] + 3 for x in columns) + 1 <= max_width

    every = range(len(widths))
    if fits(every):
        return [every]
    key = next((every[:n] for n in (1, 2) if len({tuple(r[:n]) for r in rows}) == len(rows)), None)
    if key is None or len(rows) < _LEAST_PANEL_ROWS:
        return []
    panels = [[*key]]
    for x in every[len(key) :]:
        if not fits([*panels[-1], x]):
            panels.append([*key])
        panels[-1].append(x)
    return panels if len(panels) <= _MOST_PANELS and all(map(fits, panels)) else []


def _records(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    width = min(max(map(display_width, header)), _MAX_LABEL_WIDTH)
    labels = [_pad(name, width, right=False) for name in header]
    return f"\n{'-' * width}-+-{'-' * 8}\n".join(
        "\n".join(f"{label} | {cell}".rstrip() for label, cell in zip(labels, row, strict=True))
        for row in rows
    )


def _table(
    result: QueryResult,
    language: Language,
    draw: Callable[[Excerpt], str],
    max_chars: int,
    max_rows: int,
    measure: Measure,
) -> TextTable:
    shown = excerpt_of(
        result,
        language,
        lambda shown: measure(draw(shown)) <= max_chars,
        max_rows=max_rows,
        max_cell=_max_cell(result),
    )
    return TextTable(draw(shown) if shown else "", *left_out(result, shown, language))


def _max_cell(result: QueryResult) -> int:
    return MAX_LONE_CELL if len(result.rows) == len(result.columns) == 1 else MAX_CELL


def _pad(cell: str, width: int, right: bool) -> str:
    padding = " " * (width - display_width(cell))
    return padding + cell if right else cell + padding


def _piped(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
