"""Reads the sheets of an Excel workbook into the staging table, one at a time."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading.cells import Sheet, stage_rows
from tools.sql.duckdb.stored import LoadNote, NoteKind

# The library gives both of these as empty cells, so they are counted in the workbook's XML.
_READ_AS_EMPTY: dict[NoteKind, re.Pattern[bytes]] = {
    "unsaved_formulas": re.compile(
        rb'<c (?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    ),
    "error_cells": re.compile(rb' t="e"'),
}


def read_workbook(connection: Connection, path: Path, scratch: Path) -> Iterator[Sheet]:
    # Opened as a stream, so that the format is found from the content and not from the name.
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    shown = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    notes = _empty_cell_notes(path)
    if hidden := len(sheets) - len(shown):
        notes.append(LoadNote("hidden_sheet", count=hidden))
    for name in shown:
        sheet = book.get_sheet_by_name(name)
        rows: list[list[Any]] = sheet.to_python()
        merged = _fill_merged_cells(sheet, rows)
        fractions = {
            n for row in rows for n, cell in enumerate(row) if type(cell) is float and cell % 1
        }
        width = stage_rows(connection, ([_text(cell) for cell in row] for row in rows), scratch)
        own = [LoadNote("merged_cells", count=merged)] if merged else []
        yield Sheet(width, name, notes=notes + own, decimal_point_columns=fractions)


def _fill_merged_cells(sheet: CalamineSheet, rows: list[list[Any]]) -> int:
    """Repeats a label in each row that it spans, and returns how many ranges span rows.

    An amount is not repeated, since it would then be summed twice. A number in the first column
    is taken for a label, such as a year.
    """
    first_row, first_column = sheet.start or (0, 0)
    count = 0
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        top, bottom, left = top - first_row, bottom - first_row, left - first_column
        if bottom == top or not (0 <= top < len(rows) and 0 <= left < len(rows[top])):
            continue
        count += 1
        value = rows[top][left]
        if left == 0 or not isinstance(value, int | float):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = value
    return count


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        # Excel shows 15 digits, so that 0.1 + 0.2 is 0.3. A whole number keeps all that it has.
        return f"{Decimal(repr(int(cell)) if cell.is_integer() else f'{cell:.15g}'):f}"
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(round(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)


def _empty_cell_notes(path: Path) -> list[LoadNote]:
    if not zipfile.is_zipfile(path):
        return []
    counts: Counter[NoteKind] = Counter()
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                xml = archive.read(member)
                if b"<f" in xml or b' t="e"' in xml:
                    for kind, pattern in _READ_AS_EMPTY.items():
                        counts[kind] += sum(1 for _ in pattern.finditer(xml))
    return [LoadNote(kind, count=count) for kind, count in counts.items() if count]
