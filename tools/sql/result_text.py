"""A result as the model sees it: a small table, with notes on all that it leaves out."""

import re
from itertools import accumulate, chain, islice

from tools.results import Cell, QueryResult

MAX_ROWS = 30
MAX_CHARS = 8000

_CELL_CHARS = (4000, 1000, 300, 100)  # tried in turn, before any row is given up
_ESCAPES = str.maketrans({"\\": "\\\\", "|": "\\|", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_NOTES_CHARS = 500


def to_markdown(result: QueryResult, max_rows: int) -> str:
    """`max_rows` is the cap that the result was fetched under."""
    room = MAX_CHARS - _NOTES_CHARS
    names = [column.name for column in result.columns]
    rows = result.rows[:MAX_ROWS]
    heading = sum(len(_escape(name)) + 13 for name in names)
    # Lazily throughout: a result can be a thousand times larger than what is shown of it.
    for limit in _CELL_CHARS:
        sizes = accumulate(len(_cell(cell, limit)) + 5 for row in rows for cell in row)
        if all(heading + size <= room for size in sizes):
            break
    cells = ([_cell(cell, limit) for cell in row] for row in rows)
    top = [[_escape(name) for name in names], ["---"] * len(names), *islice(cells, 1)]

    # Columns give way only so that the first row fits, and then rows do.
    width, used = 0, 6
    for column in zip(*top, strict=True):
        used += sum(len(cell) + 3 for cell in column)
        if used > room and width:
            break
        width += 1
    lines: list[str] = []
    for row in chain(top, cells) if names else ():
        line = f"| {' | '.join(row[:width])} |"
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)

    shown = rows[: max(0, len(lines) - 2)]
    notes = _row_notes(result, len(shown), max_rows)
    if not names:
        notes.append("The query selects no columns.")
    if width < len(names):
        notes.append(f"Only the first {width} of {len(names)} columns are shown.")
    if any(cell and _is_cut(cell, limit) for row in shown for cell in row[:width]):
        notes.append("Values that end in … are cut short.")
    return "\n\n".join(part for part in ("\n".join(lines), " ".join(notes)) if part)


def without_rows(result: QueryResult) -> str:
    """What the model is told where it may not see values."""
    names = ", ".join(column.name for column in result.columns)[: MAX_CHARS // 2]
    count = len(result.rows)
    rows = f"{'more than ' * result.truncated}{count:,} row{'s' * (count != 1)}"
    told = f"The query returned {rows}. Columns: {names or 'none'}."
    if not count:
        return told
    return (
        f"{told} The values are withheld from you, but people see the table under your answer. "
        "Say what it shows, and do not guess any value."
    )


def _row_notes(result: QueryResult, shown: int, max_rows: int) -> list[str]:
    kept = len(result.rows)
    if not result.truncated:
        if not kept:
            return ["The query returned no rows."]
        return [f"Showing the first {shown} of {kept:,} rows."] if shown < kept else []
    if not kept:
        return [
            "The query has rows, but the first alone is over the size limit. "
            "Select fewer columns, or part of a long value with left()."
        ]
    limit = "row" if kept == max_rows else "size"
    return [
        f"Showing the first {shown} of more than {kept:,} rows; fetching stopped at the {limit} "
        f"limit. For counts or totals, aggregate in SQL."
    ]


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
