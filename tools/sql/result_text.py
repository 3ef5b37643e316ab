"""A result as the model sees it: a small table, with notes on all that it leaves out."""

import re
from itertools import accumulate
from math import isnan
from typing import NamedTuple

from tools.presentation.cells import sort_value
from tools.results import Cell, Column, QueryResult

MAX_ROWS = 30  # of a long result
# A result this short is shown whole, since the notes on a few missing rows cost as much as they do.
_MAX_WHOLE_ROWS = 40
MAX_CHARS = 8000

_CELL_CHARS = (4000, 1000, 300, 100)  # tried in turn, before any row is given up
_ESCAPES = str.maketrans({"\\": "\\\\", "|": "\\|", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_NOTES_CHARS, _RANGES_CHARS = 500, 1200
_RANGE_CELL = 60
_GAP = "…"


class _Excerpt(NamedTuple):
    rows: list[int]  # in order
    width: int
    cell_limit: int


def rows_shown(result: QueryResult) -> list[int]:
    """The indexes of the rows that the model sees, in order."""
    return _excerpt(result).rows


def to_markdown(result: QueryResult, max_rows: int) -> str:
    """`max_rows` is the cap that the result was fetched under."""
    shown, width, limit = _excerpt(result)
    names = [_escape(column.name) for column in result.columns]
    lines = [_line(names[:width]), _line(["---"] * width)] if names else []
    first = sum(at == y for at, y in enumerate(shown))
    for at, y in enumerate(shown):
        if at == first:
            lines.append(_line([_GAP] * width))
        lines.append(_line([_cell(cell, limit) for cell in result.rows[y][:width]]))

    notes = _row_notes(result, first, len(shown) - first, max_rows)
    if not names:
        notes.append("The query selects no columns.")
    if width < len(names):
        notes.append(f"Only the first {width} of {len(names)} columns are shown.")
    if any(cell and _is_cut(cell, limit) for y in shown for cell in result.rows[y][:width]):
        notes.append("Values that end in … are cut short.")
    ranges = _ranges(result, width) if len(shown) < len(result.rows) else ""
    return "\n\n".join(filter(None, ["\n".join(lines), " ".join(notes), ranges]))


def _excerpt(result: QueryResult) -> _Excerpt:
    total = len(result.rows)
    room = MAX_CHARS - _NOTES_CHARS - _RANGES_CHARS * (total > 1)
    # Every third row comes from the end, unless fetching stopped before the real end.
    wanted = [
        n if result.truncated else total - 1 - n // 3 if n % 3 == 2 else n - n // 3
        for n in range(total if total <= _MAX_WHOLE_ROWS else MAX_ROWS)
    ]
    names = [_escape(column.name) for column in result.columns]
    heading = sum(len(name) + 17 for name in names)
    # Sizes are computed lazily: a result can be a thousand times larger than what is shown of it.
    for limit in _CELL_CHARS:
        sizes = accumulate(len(_cell(cell, limit)) + 5 for y in wanted for cell in result.rows[y])
        if all(heading + size <= room for size in sizes):
            break

    # Columns are dropped only until the first row fits. After that, rows are dropped.
    width, used = 0, 8
    for x, name in enumerate(names):
        used += len(name) + 16 + (len(_cell(result.rows[0][x], limit)) if total else 0)
        if used > room and width:
            break
        width += 1
    room -= sum(len(name) + 13 for name in names[:width]) + 6
    rows = []
    for y in wanted if names else ():
        room -= sum(len(_cell(cell, limit)) + 3 for cell in result.rows[y][:width]) + 2
        if room < 0:
            break
        rows.append(y)
    return _Excerpt(sorted(rows), width, limit)


def without_rows(result: QueryResult) -> str:
    """What the model is told where it may not see values."""
    names = ", ".join(column.name for column in result.columns)[: MAX_CHARS // 2]
    count = len(result.rows)
    rows = f"{'more than ' * result.truncated}{count:,} row{'s' * (count != 1)}"
    told = f"The query returned {rows}. Columns: {names or 'none'}."
    if not count:
        return told
    if not result.display.show:
        return f"{told} The values are withheld from you. Do not guess any value."
    return (
        f"{told} The values are withheld from you, but people see the table under your answer. "
        "Say what it shows, and do not guess any value."
    )


def _row_notes(result: QueryResult, first: int, last: int, max_rows: int) -> list[str]:
    kept = len(result.rows)
    if not result.truncated:
        if not kept:
            return ["The query returned no rows."]
        ends = f"first {first}" + f" and the last {last}" * (last > 0)
        return [f"Showing the {ends} of {kept:,} rows."] if first + last < kept else []
    if not kept:
        return [
            "The query has rows, but the first alone is over the size limit. "
            "Select fewer columns, or part of a long value with left()."
        ]
    limit = "row" if kept == max_rows else "size"
    return [
        f"Showing the first {first} of more than {kept:,} rows; fetching stopped at the {limit} "
        f"limit. For counts or totals, aggregate in SQL."
    ]


def _ranges(result: QueryResult, width: int) -> str:
    scope = "In the fetched rows only, not the whole result" if result.truncated else "In all rows"
    lines = [f"{scope}:"]
    room = _RANGES_CHARS - len(lines[0]) - 2
    for x, column in enumerate(result.columns[:width]):
        line = f"- {_cell(column.name, _RANGE_CELL)}: {_range(column, [r[x] for r in result.rows])}"
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    return "\n".join(lines) if lines[1:] else ""


def _range(column: Column, cells: list[Cell]) -> str:
    known = sorted(set(filter(None, cells))) if column.kind == "time" else _by_size(column, cells)
    if known:
        told = f"{_cell(known[0], _RANGE_CELL)} to {_cell(known[-1], _RANGE_CELL)}"
    else:
        told = f"{len(set(cells) - {None}):,} distinct"
    return told + (f", {nulls:,} NULL" if (nulls := cells.count(None)) else "")


def _by_size(column: Column, cells: list[Cell]) -> list[str]:
    """The numbers or durations among the cells, the least first."""
    if not column.is_amount:
        return []
    known = set(filter(None, cells))
    try:  # the quick way, which suits all but money and durations
        sizes = {cell: size for cell in known if not isnan(size := float(cell))}
    except ValueError:
        sizes = {c: value for c in known if (value := sort_value(column, c)) is not None}
    # Long ids are alike as floats, and then their digits decide.
    return sorted(sorted(sizes), key=sizes.__getitem__)


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell, limit: int) -> str:
    if cell is None:
        return "NULL"
    if cell == "NULL":
        return '"NULL"'
    text = _escape(cell[:limit])
    return f"{text[:limit]}…" if _is_cut(cell, limit) else text


def _is_cut(cell: str, limit: int) -> bool:
    return len(cell) > limit or len(_escape(cell)) > limit


def _escape(text: str) -> str:
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text.translate(_ESCAPES))
