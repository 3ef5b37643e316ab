"""Cuts a table into chunks that each repeat its title and header."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tools.documents.readers.chunking.prose import LIMIT, one_line, size
from tools.documents.readers.document import TOO_MUCH, Passage, Unreadable
from tools.documents.readers.formatting.inline import split
from tools.text import shorten

MAX_CELLS = 5_000_000
MAX_CHARACTERS = 100_000_000
_TOP = 12  # how many rows are searched for a header
_FIGURE = re.compile(r"[-+(]?[$€£¥￥]? ?\d[\d.,:/' T-]*[%)]? ?[$€£元]?")
_YEAR = re.compile(r"(19|20)\d\d([-/.]\d\d?){0,2}")
_AMOUNT = re.compile(r"[\W_]*([A-Z]{3} ?|[A-Z]{1,2}[$])?\d")  # how "$5" and "5 days" start
_SAME_CELL = "(same cell)"
_SHORT = 80  # longer text is not repeated in each column that its cell covers

Cells = Sequence[str | None]  # None is a column that the cell to its left covers


class NumericText(str):
    """The text of a cell that is known to hold a number, whatever unit its format adds."""

    __slots__ = ()


class Row(NamedTuple):
    """A table's row, with the number that a person sees beside it."""

    number: int
    cells: dict[int, str]  # by column, without the empty ones: a sheet can be mostly empty
    spans: dict[int, int] | None = None  # the last column of each cell that covers several


class Chunk(NamedTuple):
    """Some rows of a table as text, with the numbers of the first and the last."""

    text: str
    first: int
    last: int


class CellBudget:
    """Counts a file's cells. Merged cells and shared strings let a small file name very many."""

    def __init__(self) -> None:
        self._cells = self._characters = 0

    def spend(self, text: str) -> str:
        self._cells += 1
        self._characters += len(text)
        if self._cells > MAX_CELLS or self._characters > MAX_CHARACTERS:
            raise Unreadable(TOO_MUCH)
        return text


def repeated(text: str) -> str:
    """A merged cell's text in a further row or column. An amount must not be counted twice."""
    is_amount = isinstance(text, NumericText) or _AMOUNT.match(text)
    if not is_amount or _YEAR.fullmatch(text) or text.endswith(_SAME_CELL):
        return text
    return f"{text} {_SAME_CELL}"


def numbered(lines: Iterable[Cells]) -> list[Row]:
    """Rows numbered from 1, of which the empty ones are then left out."""
    cell_budget = CellBudget()
    rows = []
    for number, line in enumerate(lines, 1):
        cells, spans, start = {}, {}, 0
        for column, cell in enumerate(line):
            if cell is None:
                spans[start] = column
                continue
            start = column
            if text := one_line(cell):
                cells[column] = cell_budget.spend(text)
        if cells:
            rows.append(Row(number, cells, spans or None))
    return rows


def sheet_passages(rows: list[Row], sheet: str | None = None) -> Iterator[Passage]:
    """The passages of a sheet or CSV file, which may hold several tables, one below another."""
    for table in _tables(rows):
        for text, first, last in chunks(table):
            place = f"row {first}" if first == last else f"rows {first}-{last}"
            yield Passage(text, f"sheet {sheet}, {place}" if sheet else place)


def chunks(rows: list[Row], title: str = "") -> Iterator[Chunk]:
    """Only the first chunk's row range includes the title and header rows."""
    if not rows:
        return
    start, end = _header(rows)
    columns = sorted({column for row in rows[start:] for column in row.cells})
    above = "\n".join(filter(None, [title, *(_plain(row) for row in rows[:start])]))
    title = shorten(above, LIMIT / 5, size)
    first: int | None = rows[0].number
    if title != above:
        for piece in split(above):
            yield Chunk(piece, rows[0].number, rows[max(start - 1, 0)].number)
    cell_budget = CellBudget()
    header = [_spread(row, columns, cell_budget) for row in rows[start:end]]
    body = [_spread(row, columns, cell_budget) for row in rows[end:]]
    names = "\n".join(_line(row, columns) for row in header)
    if size(names) > LIMIT / 2 or len(columns) > 100:
        yield from _labelled(title, rows[0].number, header, body)
        return
    head = f"{title}\n{names}".lstrip("\n")
    room = LIMIT - size(head) - 1
    lines: list[str] = []
    used, last = 0.0, header[-1].number
    for row in body:
        line = _line(row, columns)
        if lines and used + size(line) > room:
            yield Chunk("\n".join([head, *lines]), first or last, last)
            lines, used, first = [], 0, None
        first, last = first or row.number, row.number
        if size(line) > room:
            yield from (Chunk(f"{head}\n{piece}", first, last) for piece in split(line, room))
            first = None
        else:
            lines.append(line)
            used += size(line) + 1
    if first:
        yield Chunk("\n".join([head, *lines]), first, last)


def _spread(row: Row, columns: list[int], cell_budget: CellBudget) -> Row:
    """Puts a merged cell in each column that it covers. A full-width heading is kept once."""
    if not row.spans or row.cells.keys() == {columns[0]}:
        return row
    cells = dict(row.cells)
    for first, last in row.spans.items():
        if text := row.cells.get(first):
            copy = repeated(text) if size(text) <= _SHORT else _SAME_CELL
            for column in columns[bisect_right(columns, first) : bisect_right(columns, last)]:
                cells[column] = cell_budget.spend(copy)
    return Row(row.number, cells)


def _labelled(title: str, top: int, header: list[Row], body: list[Row]) -> Iterator[Chunk]:
    """Where the header is too long to repeat, each value goes with its column's name."""
    names: dict[int, str] = {}
    for row in header:
        for column, text in row.cells.items():
            if names.get(column) != text:
                names[column] = f"{names.get(column, '')} {text}".lstrip()
    names = {column: shorten(name, 80, size) + ": " for column, name in names.items()}
    for row in header + body:
        labels = names if row.number > header[-1].number else {}
        pairs = (labels.get(column, "") + text for column, text in sorted(row.cells.items()))
        for piece in split("\n\n".join(pairs), LIMIT - size(title) - 1):
            text = "\n".join(filter(None, [title, piece.replace("\n\n", "; ")]))
            yield Chunk(text, top if row is header[0] else row.number, row.number)


def _header(rows: list[Row]) -> tuple[int, int]:
    """The slice of rows that names the columns. What stands above it is the title."""
    top = rows[:_TOP]
    widest = max(len(row.cells) for row in top)
    start = next(at for at, row in enumerate(top) if len(row.cells) >= min(widest, 2))
    # "Printed on | 3 May" above the real header is narrower than the table.
    wide = next(at for at, row in enumerate(top) if len(row.cells) > widest / 2)
    if wide > start and _is_names(top[wide]):
        if _are_groups(top[wide - 1], top[wide]):
            return wide - 1, wide + 1
        start = wide
    end = start + 1
    # Under a merged "Q1" come "plan" and "actual".
    while end < min(len(rows) - 1, start + 3) and _is_names(rows[end]):
        named = {column for row in rows[start:end] for column in row.cells}
        if not any(column > min(named) for column in rows[end].cells.keys() - named):
            break
        end += 1
    if start and _is_one_group(rows[start - 1], rows[start]):
        start -= 1
    return start, end


def _tables(rows: list[Row]) -> Iterator[list[Row]]:
    """An empty row starts a new table only when a header follows: data has gaps too."""
    start = 0
    for at in range(1, len(rows)):
        if rows[at].number == rows[at - 1].number + 1:
            continue
        before = [row for row in rows[max(start, at - _TOP) : at] if len(row.cells) > 1]
        after = [row for row in rows[at : at + 4] if len(row.cells) > 1]
        if len(before) < 2 or len(after) < 2 or not _is_names(after[0]):
            continue
        known = {column for row in before for column in row.cells}
        figures = {column for column, text in before[-1].cells.items() if _is_figure(text)}
        renamed = any(not _is_figure(after[0].cells.get(column, "0")) for column in figures)
        titled = len(rows[at].cells) == 1 and after[0].cells.keys() != known
        if renamed or titled or not after[0].cells.keys() <= known:
            yield rows[start:at]
            start = at
    yield rows[start:]


def _are_groups(row: Row, below: Row) -> bool:
    """Whether each cell of a row heads a group of the columns below, as merged cells do."""
    packed = sorted(below.cells)[: len(row.cells)]
    return len(row.cells) > 1 and row.number + 1 == below.number and sorted(row.cells) != packed


def _is_one_group(row: Row, below: Row) -> bool:
    """Whether a lone merged cell names some of the columns below it, and is not the title."""
    (column, text), *others = row.cells.items()
    is_over_part = column in (row.spans or ()) and column > min(below.cells)
    return is_over_part and not others and row.number + 1 == below.number and size(text) <= 30


def _is_figure(text: str) -> bool:
    return isinstance(text, NumericText) or bool(
        _FIGURE.fullmatch(text.removesuffix(f" {_SAME_CELL}"))
    )


def _is_names(row: Row) -> bool:
    return not any(_is_figure(t) and not _YEAR.fullmatch(t) for t in row.cells.values())


def _plain(row: Row) -> str:
    return " ".join(text for _, text in sorted(row.cells.items()))


def _line(row: Row, columns: list[int]) -> str:
    last = max(row.cells)
    return " | ".join(row.cells.get(column, "") for column in columns if column <= last)
