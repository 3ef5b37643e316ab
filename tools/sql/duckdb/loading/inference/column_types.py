"""Decides the type of each staged column, from all of its cells."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading.cells import SPACES, Sheet, Typed, trimmed
from tools.sql.duckdb.loading.inference.dates import DateColumn, parse_written_date
from tools.sql.duckdb.loading.inference.numbers import NumberColumn, parse_number
from tools.sql.duckdb.loading.inference.shapes import MOST_SHAPES, CellShape, cell_count, shapes_of
from tools.sql.duckdb.stored import LoadNote
from tools.sql.quoting import literal

_SAMPLE_CELLS = 300
# These mean "no value" among numbers or dates. Among words, NA may be Namibia.
_NULL_MARKER = re.compile(
    r"[-–—]{1,3}|[$€£¥] *-|- *€|[.?/]|n/?a|n\.a\.|<na>|nan|nat|\(?null\)?|none|nil|\\n|无|空"
    r"|#(n/a|div/0!|value!|ref!|name\?|num!|null!)",
    re.I,
)
_NULL_AMONG_WORDS = ("NULL", "null", "\\N", "#N/A")
_DURATION = re.compile(r"-?[0-9]{1,4}:[0-5][0-9]:[0-5][0-9](\.[0-9]+)?")
_FULL_WIDTH = "０１２３４５６７８９．，－＋／：（）"  # as a Chinese or Japanese keyboard types them
_FULL_WIDTH_VALUE = re.compile(".*[０-９].*")
_MONTH_FIRST_ZONES = ("America/", "US/", "Pacific/Honolulu", "UTC", "Etc/")


def is_null_marker(text: str) -> bool:
    return bool(_NULL_MARKER.fullmatch(text))


def is_value(text: str) -> bool:
    """Whether the cell is written like a number, a date, a time or a boolean."""
    return any(test(text) for test in _TESTS)


def _is_boolean(text: str) -> bool:
    return text.lower() in ("true", "false")


_TESTS = (parse_number, parse_written_date, _is_boolean, _DURATION.fullmatch)


@dataclass(frozen=True)
class _Survey:
    """What one column holds, before the other columns are considered."""

    column: str
    found: NumberColumn | DateColumn | Typed | LoadNote | None = None  # a note or None means text
    cell: str = ""  # SQL for the cell without spaces, and NULL where there is no value
    markers: Sequence[CellShape] = ()


def decide_types(
    connection: Connection, sheet: Sheet, positions: Sequence[int], time_zone: str
) -> dict[int, Typed]:
    surveys = {n: _survey(connection, f"c{n}", n in sheet.decimal_point_columns) for n in positions}
    found = [survey.found for survey in surveys.values()]
    # One program wrote the whole file, so a column with a clear format decides the unclear ones.
    marks = {min(f.marks) for f in found if isinstance(f, NumberColumn) and len(f.marks) == 1}
    orders = {min(f.orders) for f in found if isinstance(f, DateColumn) and len(f.orders) == 1}
    mark = min(marks) if len(marks) == 1 else "," if sheet.delimiter == ";" else "."
    month_first = mark == "." and time_zone.startswith(_MONTH_FIRST_ZONES)
    order = min(orders) if len(orders) == 1 else "month_first" if month_first else "day_first"
    # A workbook's own numbers say nothing about how its text cells were typed.
    mark_is_known = len(marks) == 1 and not sheet.decimal_point_columns

    types = {}
    for position, survey in surveys.items():
        outcome = survey.found
        if isinstance(outcome, NumberColumn):
            outcome = outcome.typed(survey.cell, mark, mark_is_known)
        elif isinstance(outcome, DateColumn):
            outcome = outcome.typed(order, time_zone)
        if not isinstance(outcome, Typed):
            outcome = _text(survey.column, outcome)
        elif survey.markers:
            count, example = cell_count(survey.markers), survey.markers[0].least
            note = LoadNote("null_markers", count=count, example=example)
            outcome = replace(outcome, notes=(*outcome.notes, note))
        types[position] = outcome
    return types


def _text(column: str, note: LoadNote | None) -> Typed:
    cell = trimmed(column)
    nulls = ", ".join(map(literal, _NULL_AMONG_WORDS))
    sql = f"CASE WHEN {column} NOT IN ({nulls}) THEN {cell} END"
    return Typed("VARCHAR", sql, (note,) if note else ())


def _survey(connection: Connection, column: str, point_is_certain: bool) -> _Survey:
    query = f"SELECT {column} FROM cells WHERE {column} <> '' LIMIT {_SAMPLE_CELLS}"
    sample = [cell for (cell,) in connection.execute(query).fetchall()]
    if any(map(_FULL_WIDTH_VALUE.fullmatch, sample)):
        narrow = [unicodedata.normalize("NFKC", cell).strip(SPACES) for cell in sample]
        if all(is_value(cell) or is_null_marker(cell) for cell in narrow):
            sample = narrow
            connection.execute(
                f"UPDATE cells SET {column} = translate({column}, '{_FULL_WIDTH}', "
                f"'{unicodedata.normalize('NFKC', _FULL_WIDTH)}')"
            )
    texts = [text for cell in sample if (text := cell.strip(SPACES)) and not is_null_marker(text)]
    # One word is enough to make a column text, so a sample of mostly words settles it.
    if not sample or sum(map(is_value, texts)) * 4 < len(texts):
        return _Survey(column)

    shapes = shapes_of(connection, column, sample)
    markers = [shape for shape in shapes if is_null_marker(shape.least)]
    values = [shape for shape in shapes if shape.least and not is_null_marker(shape.least)]
    if not values or len(shapes) == MOST_SHAPES:
        return _Survey(column)
    fitting = {t: [each for each in values if t(each.least) and t(each.greatest)] for t in _TESTS}
    test = max(fitting, key=lambda each: cell_count(fitting[each]))
    if len(fitting[test]) < len(values):
        fits = set(fitting[test])
        strays = [shape for shape in values if shape not in fits]
        if cell_count(strays) > cell_count(fits):
            return _Survey(column)
        stray = strays[0].greatest if test(strays[0].least) else strays[0].least
        return _Survey(
            column, LoadNote("kept_as_text", None, "stray_text", cell_count(strays), stray)
        )

    cell = trimmed(column) if any(shape.raw != shape.least for shape in values) else column
    blanks = [shape.raw for shape in shapes if not shape.least]
    if markers or blanks:
        nulls = ", ".join(map(literal, ["", *blanks, *(shape.raw for shape in markers)]))
        cell = f"(CASE WHEN {column} NOT IN ({nulls}) THEN {cell} END)"
    else:
        cell = f"nullif({cell}, '')"
    found: NumberColumn | DateColumn | Typed
    if test is parse_number:
        found = NumberColumn(values, point_is_certain)
    elif test is parse_written_date:
        found = DateColumn(connection, cell, values)
    elif test is _is_boolean:
        found = Typed("BOOLEAN", cell)
    else:
        query = f"FROM cells WHERE NOT regexp_matches({cell}, '^([01]?[0-9]|2[0-3]):') LIMIT 1"
        bad = f"FROM cells WHERE NOT regexp_full_match({cell}, '{_DURATION.pattern}') LIMIT 1"
        if connection.execute(bad).fetchall():
            return _Survey(column)
        found = Typed("INTERVAL" if connection.execute(query).fetchall() else "TIME", cell)
    return _Survey(column, found, cell, markers)
