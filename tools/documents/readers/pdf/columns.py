"""Finds the columns of a table in placed text, so that a row with empty cells keeps its shape."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from tools.documents.readers.pdf.placed import Line, PlacedText, figures

_LOOK_BACK = 12  # rows


class _Column:
    def __init__(self, piece: PlacedText, row: int) -> None:
        self.left, self.right, self.rows = piece.left, piece.right, {row}

    def absorb(self, other: "_Column") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.rows |= other.rows

    def overlaps(self, piece: PlacedText) -> bool:
        return piece.left < self.right and piece.right > self.left


class Columns:
    """Takes a file's pages in order, since a table may run on from page to page."""

    def __init__(self) -> None:
        self._carried: list[Line] = []  # rows of the table that ended the last page
        self.resumed_at = -1  # the line at which that table goes on, in the latest page

    def assign(self, lines: list[Line]) -> list[Line]:
        """The same lines, in which each piece of a table knows its column."""
        result = list(lines)
        carried, self._carried, self.resumed_at = self._carried, [], -1
        for start, end in _tables(lines, carried):
            resumes = start < 8 and _lines_up(lines[start], carried)
            rows = [*(carried if resumes else []), *lines[start:end]]
            if resumes and self.resumed_at < 0:
                self.resumed_at = start
            cells = _filling_their_cells(rows)
            columns = _columns(cells)
            for at, row in enumerate(cells[start - end :], start):
                numbered = zip(lines[at], _column_numbers(row, columns), strict=True)
                result[at] = [piece._replace(column=number) for piece, number in numbered]
            if end > len(lines) - 3:  # below it may come a footer
                self._carried = rows[:_LOOK_BACK] + rows[_LOOK_BACK:][-_LOOK_BACK:]
        return result


def _tables(lines: list[Line], carried: list[Line]) -> Iterator[tuple[int, int]]:
    """The start and end of each run of lines that share columns."""
    start = 0
    while start < len(lines):
        end = start + 1
        # The last page's table may go on with a row that has only one value.
        if len(lines[start]) > 1 or (
            start < 8 and figures(lines[start]) and _lines_up(lines[start], carried)
        ):
            rows = [lines[start]]
            while end < len(lines) and _goes_on(rows, lines[end - 1], lines[end]):
                rows += [lines[end]] * (len(lines[end]) > 1)
                end += 1
            yield start, end
        start = end


def _goes_on(rows: list[Line], above: Line, line: Line) -> bool:
    recent = [rows[0], *rows[-_LOOK_BACK:]]
    gap = line[0].top - above[-1].bottom
    near = -8 * line[0].height < gap <= 2.5 * line[0].height
    if len(line) == 1:
        return near
    if _lines_up(line, recent):
        return True
    if figures(line):
        # Rows may be far apart, and numbers aligned otherwise than their header.
        return near or (0 < gap < 5 * line[0].height and _lines_up(line[:1], recent))
    # Under figures, a row of words in other places is the title or header of another table.
    return near and not any(map(figures, recent))


def _lines_up(line: Line, rows: list[Line]) -> bool:
    """Whether each piece shares its left edge, right edge or centre with one of the rows."""
    return all(any(_is_aligned(piece, other) for row in rows for other in row) for piece in line)


def _is_aligned(one: PlacedText, other: PlacedText) -> bool:
    left, right = one.left - other.left, one.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < 1


def _filling_their_cells(rows: list[Line]) -> list[Line]:
    """Each piece as wide as its ruled cell, so that its alignment in the cell does not matter."""
    # Lines around several pieces of one row frame more than a cell.
    frames = {a.borders for row in rows for a, b in pairwise(row) if a.borders == b.borders}

    def widened(piece: PlacedText) -> PlacedText:
        if piece.borders is None or piece.borders in frames:
            return piece
        return piece._replace(left=piece.borders[0] + 2, right=piece.borders[1] - 2)

    return [list(map(widened, row)) for row in rows]


def _columns(rows: list[Line]) -> list[_Column]:
    """Pieces that overlap from row to row are one column, however they are aligned."""
    columns: list[_Column] = []
    # The fullest rows come first, so that a cell across several columns is known as one.
    for number, row in sorted(enumerate(rows), key=lambda each: -len(each[1])):
        for piece in row if len(row) > 1 or figures(row) else ():
            touched = [column for column in columns if column.overlaps(piece)]
            if not touched:
                columns.append(_Column(piece, number))
            elif len(touched) == 1 and number not in touched[0].rows:
                touched[0].absorb(_Column(piece, number))
    # The header is the fullest of the rows above the first figure. It may be repeated.
    first = next((at for at, row in enumerate(rows) if at and figures(row)), 1)
    header = max(rows[:first], key=len)
    names = [piece.text for piece in header]
    headers = {at for at, row in enumerate(rows) if [piece.text for piece in row] == names}
    columns.sort(key=lambda column: column.left)
    return list(_under_headers(columns, headers, set(range(first))))


def _under_headers(columns: list[_Column], headers: set[int], top: set[int]) -> Iterator[_Column]:
    """A header at the left of a wide column does not overlap the numbers at its right.

    Such headers and values are paired only where they alternate, so that no other pairing fits.
    """

    def is_unpaired(column: _Column) -> bool:
        return not column.rows & headers or column.rows <= headers | top

    for unpaired, group in groupby(columns, is_unpaired):
        run = list(group)
        pairs = list(zip(run[::2], run[1::2], strict=False))
        alternate = all(
            one.rows.isdisjoint(other.rows) and (one.rows | other.rows) & headers
            for one, other in pairs
        )
        if unpaired and alternate and len(run) % 2 == 0:
            for one, other in pairs:
                one.absorb(other)
                yield one
        else:
            yield from run


def _column_numbers(line: Line, columns: list[_Column]) -> Iterator[int]:
    """A piece across several columns counts as the first of them."""
    number = -1
    for piece in line:
        touched = (at for at, column in enumerate(columns) if column.overlaps(piece))
        # Words alone on their line may stand between two columns.
        otherwise = sum(column.right <= piece.left for column in columns[:-1])
        number = max(next(touched, otherwise), number + 1)
        yield number
