"""A result's cells as people read them. The stored cells, CSV and JSON stay raw."""

import re
from collections.abc import Sequence

from config.messages import Message
from tools.presentation.columns import is_identifier
from tools.presentation.formats import NumberFormat, formats_of
from tools.presentation.numbers import number_text, places_for
from tools.presentation.times import duration_text, grain_of, moment_text
from tools.presentation.values import duration_of, moment_of, number_of
from tools.results import Cell, Column, QueryResult

BOOLEANS = {"t": True, "true": True, "f": False, "false": False}

_WORDS = {True: Message("yes"), False: Message("no")}
_COORDINATE = re.compile(r"(?:^|_)(?:lat|lon|lng|latitude|longitude)$|[经纬]度", re.I)


def readable_rows(
    result: QueryResult, language: str, limit: int | None = None
) -> list[tuple[Cell, ...]]:
    """The first `limit` rows. NULL stays None, and text is neither escaped nor shortened."""
    formats, rows = formats_of(result), result.rows[:limit]
    columns = [
        readable_column(column, [row[x] for row in rows], formats.get(x), language, result.sql)
        for x, column in enumerate(result.columns)
    ]
    return list(zip(*columns, strict=True))


def readable_column(
    column: Column, cells: Sequence[Cell], form: NumberFormat | None, language: str, sql: str = ""
) -> list[Cell]:
    """A value that cannot be read as its column's type, such as NaN, stays as it is."""
    known = {cell for cell in cells if cell is not None}
    texts: dict[str, str] = {}
    if column.type == "boolean":
        texts = {cell: _WORDS[BOOLEANS[cell]](language) for cell in known & BOOLEANS.keys()}
    elif column.type == "interval":
        texts = {c: duration_text(span, language) for c in known if (span := duration_of(c))}
    elif column.kind == "time":
        moments = {cell: moment for cell in known if (moment := moment_of(cell))}
        grain = grain_of(column.name, list(moments.values()), sql)
        texts = {cell: moment_text(moment, grain) for cell, moment in moments.items()}
    elif form or is_quantity(column, cells):
        # Without a format, money keeps the sign of its currency that the database wrote.
        plain = known if form else {cell for cell in known if cell.lstrip("-")[:1].isdigit()}
        values = {cell: value for cell in plain if (value := number_of(cell)) is not None}
        form = form or NumberFormat()
        places = places_for(list(values.values()), form)
        texts = {cell: number_text(value, places, form, language) for cell, value in values.items()}
    return [None if cell is None else texts.get(cell, cell) for cell in cells]


def is_quantity(column: Column, cells: Sequence[Cell]) -> bool:
    """Whether its numbers may be grouped and rounded."""
    exact = is_identifier(column.name, cells) or _COORDINATE.search(column.name)
    return column.kind == "number" and not exact


def sort_value(column: Column, cell: Cell) -> float | None:
    """The number by which a cell sorts, or None where it sorts as text. A duration's is seconds."""
    if column.type == "interval":
        return span.total_seconds if (span := duration_of(cell)) else None
    number = number_of(cell) if column.kind == "number" else None
    if number is None or number.adjusted() > 99:
        return None
    return int(number) if number == int(number) and abs(number) < 2**53 else float(number)
