"""Results as an Excel workbook, with typed cells and never a formula or a link."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from bots.platform import Attachment
from bots.rendering.text import display_width, one_line
from tools.presentation.cells import BOOLEANS, is_quantity, readable_column
from tools.presentation.columns import cells_of
from tools.presentation.formats import NumberFormat, formats_of
from tools.presentation.numbers import places_for
from tools.presentation.times import grain_of
from tools.presentation.values import DAY, duration_of, moment_of, number_of
from tools.results import Cell, QueryResult
from tools.text import shorten

_DIGITS = 15  # Excel keeps no more of a number
_KEPT_PLACES = 6  # a quotient may lose its digits after these
_MAX_TEXT, _MAX_ROWS, _MAX_SHEET_NAME = 32_767, 1_048_575, 31
_FIRST_DAY = datetime(1900, 3, 1)  # Excel's calendar is wrong before it
_DATE_CODES = {
    "year": "yyyy",
    "quarter": "yyyy-mm",
    "month": "yyyy-mm",
    "day": "yyyy-mm-dd",
    "minute": "yyyy-mm-dd hh:mm",
    "second": "yyyy-mm-dd hh:mm:ss",
}

# The cells that have a type in Excel, and their format code. All others are written as text.
_Typed = tuple[dict[str, Any], str]


def excel_file(
    results: Sequence[QueryResult], name: str = "result.xlsx", *, max_bytes: int | None = None
) -> Attachment:
    """A sheet for each result. Above `max_bytes` it holds the first rows, and its name says so."""
    total = max((len(result.rows) for result in results), default=0)
    rows = min(total, _MAX_ROWS)
    while len(content := _workbook(results, rows)) > (max_bytes or len(content)) and rows:
        rows = int(rows * 0.9 * (max_bytes or 0) / len(content))
    if rows < total:
        name = f"{PurePosixPath(name).stem}-first-{rows}-of-{total}-rows.xlsx"
    return Attachment(name=name, content=content)


def _workbook(results: Sequence[QueryResult], rows: int) -> bytes:
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # a retry uploads the same bytes
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF2F6"})
        style = cache(lambda code: book.add_format({"num_format": code}))
        for result, name in zip(results, _sheet_names(results), strict=True):
            sheet, formats = book.add_worksheet(name), formats_of(result)
            for x, column in enumerate(result.columns):
                cells = cells_of(result, x)[:rows]
                values, code = _typed(result, x, cells, formats.get(x))
                _write_text(sheet, 0, x, column.name, heading)
                for y, cell in enumerate(cells, 1):
                    if cell in values:
                        sheet.write(y, x, values[cell], style(code))
                    elif cell is not None:
                        _write_text(sheet, y, x, cell, style("@"))
                # Excel shows ### for a number that is wider than its column.
                widest = sorted(filter(None, cells), key=lambda c: len(c.partition(".")[0]))[-20:]
                texts = [*readable_column(column, widest, formats.get(x), "en"), column.name]
                width = max(len(code), *(display_width((text or "")[:60]) for text in texts))
                sheet.set_column(x, x, width + 4)
            sheet.freeze_panes(1, 0)
            if result.columns:
                sheet.autofilter(0, 0, min(rows, len(result.rows)), len(result.columns) - 1)
    return file.getvalue()


def _write_text(sheet: Any, y: int, x: int, text: str, style: Any) -> None:
    text = shorten(text, _MAX_TEXT).encode(errors="replace").decode()
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(y, x, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(y, x, text, style)


def _typed(
    result: QueryResult, index: int, cells: Sequence[Cell], form: NumberFormat | None
) -> _Typed:
    column, known = result.columns[index], {cell for cell in cells if cell is not None}
    if column.type == "boolean":
        return {cell: BOOLEANS[cell] for cell in known & BOOLEANS.keys()}, "General"
    if column.type == "interval":
        # Excel has no months, and shows ### for a negative time.
        spans = {cell: span for cell in known if (span := duration_of(cell)) and not span.months}
        return {c: s.seconds / DAY for c, s in spans.items() if s.seconds >= 0}, "[h]:mm:ss"
    if column.kind == "time":
        moments = {cell: moment for cell in known if (moment := moment_of(cell))}
        grain = grain_of(column.name, list(moments.values()), result.sql)
        if grain == "exact" and len({moment.zone for moment in moments.values()}) > 2:
            return {}, "@"  # Excel has no zones
        days = {cell: local for cell, (local, _) in moments.items() if local >= _FIRST_DAY}
        return days, _DATE_CODES.get(grain, "yyyy-mm-dd hh:mm:ss.000")
    if column.kind != "number" and not form:
        return {}, "@"
    numbers = {cell: number for cell in known if (number := number_of(cell)) is not None}
    kept = {cell: float(number) for cell, number in numbers.items() if _survives(number)}
    if form or is_quantity(column, cells):
        return kept, _number_code(list(numbers.values()), form or NumberFormat())
    if len(kept) < len(numbers):
        return {}, "@"  # ids are looked up, which needs them all to be of one type
    return kept, "General" if any("." in cell for cell in kept) else "0"


def _survives(number: Decimal) -> bool:
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    size = number.adjusted() + 1
    return -300 < size <= _DIGITS and (len(digits) <= _DIGITS or size + _KEPT_PLACES <= _DIGITS)


def _number_code(numbers: Sequence[Decimal], form: NumberFormat) -> str:
    places = places_for(numbers, form)
    code = "#,##0" + ("." + "0" * places if places else "")
    if form.style == "percent":
        return f"{code}%"
    if form.places is None and any(0 < abs(each).scaleb(places) < 1 for each in numbers):
        return "General"  # or a small value would look like zero
    return f'"{form.symbol("en")}"{code}' if form.currency else code


def _sheet_names(results: Sequence[QueryResult]) -> Iterator[str]:
    """The titles, as far as Excel allows. A number keeps them apart."""
    for number, result in enumerate(results, 1):
        title = " ".join(
            re.sub(r"[\[\]:*?/\\']", " ", one_line(result.display.title or "")).split()
        )
        # Excel reserves this name.
        if title and (len(results) > 1 or title.casefold() == "history"):
            title = f"{number} {title}"
        cut = title.encode("utf-16-le")[: 2 * _MAX_SHEET_NAME].decode("utf-16-le", "ignore")
        yield cut.strip() or f"Sheet{number}"
