"""Picks the part of a result that fits a message, and writes a note on what is left out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bots.rendering.text import most, one_line
from config.messages import Language, Message, count_text, translate
from tools.presentation.cells import readable_rows
from tools.results import Cell, QueryResult
from tools.text import shorten

NULL = "NULL"
# Cells are cut to the first length before any row is left out, and to the second before any column.
_ROOMY, _TIGHT = 80, 24

_NO_ROWS = Message("The query returned no rows.")
_NO_COLUMNS = Message("The query returned no columns (rows: {total}).")
_MORE_THAN = Message("more than {count:,}")
_ROWS_OF = Message("Showing {shown:,} of {total} rows.")
_ROWS_OF_MORE = Message("Showing {shown:,} of more than {total:,} rows.")
_COLUMNS_OF = Message("Showing {shown:,} of {total:,} columns.")
_TOO_LARGE = Message("The rows are too large to fetch. Ask for fewer or shorter columns.")


@dataclass(frozen=True)
class Excerpt:
    """The first rows and columns of a result, as text of one line each."""

    lines: tuple[tuple[str, ...], ...]  # the header, then the rows
    numeric: tuple[bool, ...]
    shortened: frozenset[tuple[int, int]] = frozenset()  # (line, column)

    @property
    def header(self) -> tuple[str, ...]:
        return self.lines[0]

    @property
    def rows(self) -> tuple[tuple[str, ...], ...]:
        return self.lines[1:]

    def first(self, rows: int, columns: int) -> "Excerpt":
        return Excerpt(
            tuple(line[:columns] for line in self.lines[: rows + 1]),
            self.numeric[:columns],
            frozenset((y, x) for y, x in self.shortened if y <= rows and x < columns),
        )

    def cut_to(self, limit: int, *, numbers: bool = False) -> "Excerpt":
        lines = [list(line) for line in self.lines]
        shortened = set(self.shortened)
        for y, line in enumerate(lines):
            for x, cell in enumerate(line):
                if len(cell) > limit and (numbers or y == 0 or not self.numeric[x]):
                    line[x] = shorten(cell, limit)
                    shortened.add((y, x))
        return replace(self, lines=tuple(map(tuple, lines)), shortened=frozenset(shortened))


def excerpt_of(
    result: QueryResult,
    language: Language,
    fits: Callable[[Excerpt], bool],
    *,
    max_rows: int,
    max_cell: int,
    max_columns: int | None = None,
) -> Excerpt | None:
    """As much as `fits` accepts; None when that is not even one cell."""
    max_rows = min(max_rows, result.display.posted_rows or max_rows)
    columns, rows = result.columns[:max_columns], readable_rows(result, language, max_rows)
    if not (columns and rows):
        return None
    header = tuple(one_line(result.display.heading(each.name)) or "?" for each in columns)
    whole = Excerpt(
        (header, *(tuple(map(_shown, row[: len(columns)])) for row in rows)),
        tuple(column.is_amount for column in columns),
    ).cut_to(max_cell, numbers=True)
    if fits(whole):
        return whole
    # Use the room that there is: a lone long value should not shrink to a stub.
    limit = max_cell // 2
    while limit > _ROOMY:
        if fits(shorter := whole.cut_to(limit)):
            return shorter
        limit //= 2
    roomy = whole.cut_to(_ROOMY)
    if count := most(len(rows), lambda count: fits(roomy.first(count, len(columns)))):
        return roomy.first(count, len(columns))
    tight = whole.cut_to(_TIGHT)
    across = most(len(columns), lambda count: fits(tight.first(1, count)))
    if not across:
        return None
    return tight.first(most(len(rows), lambda count: fits(tight.first(count, across))), across)


def left_out(
    result: QueryResult, shown: Excerpt | None, language: Language
) -> tuple[str | None, bool]:
    """The note to go under `shown`, and whether the reader can do without the CSV."""
    fetched = len(result.rows)
    if not fetched:
        return (_TOO_LARGE if result.truncated else _NO_ROWS)(language), True
    if not result.columns:
        total = (
            _MORE_THAN(language, count=fetched)
            if result.truncated
            else count_text(language, fetched)
        )
        return _NO_COLUMNS(language, total=total), True
    if shown is None:
        return translate(language, "The result is too large to show here."), False
    notes = []
    if result.truncated:
        notes.append(_ROWS_OF_MORE(language, shown=len(shown.rows), total=fetched))
    elif len(shown.rows) < fetched:
        notes.append(_ROWS_OF(language, shown=len(shown.rows), total=count_text(language, fetched)))
    if len(shown.header) < len(result.columns):
        notes.append(_COLUMNS_OF(language, shown=len(shown.header), total=len(result.columns)))
    if shown.shortened:
        notes.append(translate(language, "Long values are shortened (…)."))
    return ("" if language in ("zh", "ja") else " ").join(notes) or None, not notes


def _shown(cell: Cell) -> str:
    if cell is None:
        return NULL
    text = one_line(cell)
    return f'"{NULL}"' if text == NULL else text
