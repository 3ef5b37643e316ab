"""Excel workbooks, new and old.

openpyxl's loader is not used whole: it fills every empty cell of a sparse sheet or a merged
range, and rejects a workbook over a style that it does not know. Its cell parser is.
"""

import io
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import xlrd
from lxml import etree
from lxml.etree import Element
from openpyxl.utils.cell import get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser

from tools.documents.readers.chunking import outline
from tools.documents.readers.chunking.prose import one_line
from tools.documents.readers.chunking.tables import (
    CellBudget,
    NumericText,
    Row,
    repeated,
    sheet_passages,
)
from tools.documents.readers.document import PASSWORD, Document, Unreadable
from tools.documents.readers.formatting import symbols
from tools.documents.readers.office import drawings, excel_styles
from tools.documents.readers.office.excel_styles import CellStyle, RichText, S, xlsx_string
from tools.documents.readers.office.package import RELATIONSHIP, Package

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing}"


@dataclass
class _Sheet:
    name: str
    cell_budget: CellBudget
    cells: dict[int, dict[int, str]] = field(default_factory=dict)  # by row and column, from 1
    merged: list[tuple[int, int, int, int]] = field(
        default_factory=list
    )  # left, top, right, bottom
    notes: list[str] = field(default_factory=list)  # comments and text boxes
    uncalculated: bool = False
    struck_by_rule: bool = False

    def put(self, row: int, column: int, text: str) -> None:
        if line := one_line(text):
            line = NumericText(line) if isinstance(text, NumericText) else line
            self.cells.setdefault(row, {})[column] = self.cell_budget.spend(line)

    def rows(self) -> list[Row]:
        """A cell merged over several rows is repeated in each, so that each row is complete."""
        numbers = sorted(self.cells)
        spans: dict[int, dict[int, int]] = {}
        for left, top, right, bottom in self.merged:
            text = self.cells.get(top, {}).get(left, "")
            for number in numbers[bisect_left(numbers, top) : bisect_left(numbers, bottom + 1)]:
                cells = self.cells[number]
                # A merged cell can hide the values that it covers.
                covered = range(left, right + 1)
                for column in covered if len(covered) < len(cells) else list(cells):
                    if column in covered:
                        cells.pop(column, None)
                self.cell_budget.spend(text)
                if text:
                    cells[left] = text if number == top else repeated(text)
                    if right > left:
                        spans.setdefault(number, {})[left] = right
        return [Row(n, self.cells[n], spans.get(n)) for n in numbers if self.cells[n]]


def read_xlsx(package: Package, main: str) -> Document:
    return _document(_xlsx_sheets(package, main))


def read_xls(data: bytes) -> Document:
    try:
        return _document(_xls_sheets(data))
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable(PASSWORD) from error
        raise


def _document(sheets: Iterable[_Sheet]) -> Document:
    document = Document([], [])
    for sheet in sheets:
        name = one_line(sheet.name)
        document.passages.extend(sheet_passages(sheet.rows(), name))
        document.passages.extend(outline.passages(sheet.notes, f"sheet {name}, notes"))
        if sheet.uncalculated:
            document.warnings.append(
                f"Some formulas in sheet {name} have no saved value. Open it in Excel and save it."
            )
        if sheet.struck_by_rule:
            document.warnings.append(
                f"Sheet {name} strikes out cells by a conditional format, which is not applied. "
                "Strike them out directly, or save the sheet as PDF."
            )
    return document


def _xlsx_sheets(package: Package, main: str) -> Iterator[_Sheet]:
    workbook = package.xml(main)
    mac_dates = any(p.get("date1904") in ("1", "true") for p in workbook.iter(S + "workbookPr"))
    styles: dict[int, CellStyle] = {}
    striking: set[str] = set()  # the conditional formats that strike text out
    for part in package.related(main, "styles").values():
        root = package.xml(part)
        styles = dict(enumerate(excel_styles.xlsx_styles(root)))
        for at, entry in enumerate(root.iterfind(f"{S}dxfs/{S}dxf")):
            if any(excel_styles.xlsx_font(font).struck for font in entry.iter(S + "font")):
                striking.add(str(at))
    strings: list[str | RichText] = []
    for part in package.related(main, "sharedStrings").values():
        strings = [xlsx_string(item) for item in _stream(package, part, "si")]
    parts, cell_budget = package.related(main), CellBudget()
    for entry in workbook.iter(S + "sheet"):
        if not (link := entry.get(RELATIONSHIP + "id")):  # a macro module
            continue
        sheet = _Sheet(entry.get("name", ""), cell_budget)
        parser = WorkSheetParser(None, strings, data_only=True)
        controls = {}
        for node in _stream(package, parts[link], "row", "mergeCell", "cfRule", "control"):
            if node.tag == S + "mergeCell":
                left, top, right, bottom = range_boundaries(node.get("ref", ""))
                sheet.merged.append((left or 1, top or 1, right or 1, bottom or 1))
            elif node.tag == S + "cfRule":
                sheet.struck_by_rule |= node.get("dxfId") in striking
            elif node.tag == S + "control":
                controls[node.get("shapeId")] = node.get(RELATIONSHIP + "id", "")
            else:
                for cell, value, source in _values(parser, node):
                    if value is not None:
                        text = styles.get(cell["style_id"], CellStyle()).text(value, mac_dates)
                        sheet.put(cell["row"], cell["column"], text)
                    elif cell["data_type"] == "n" and source.find(S + "f") is not None:
                        sheet.uncalculated = True
        sheet.notes += _notes(package, parts[link], controls)
        yield sheet


def _stream(package: Package, part: str, *names: str) -> Iterator[Element]:
    """The elements of these names. Each is freed once it is used."""
    tags = [S + name for name in names]
    for _, node in etree.iterparse(package.open(part), tag=tags, resolve_entities=False):
        yield node
        node.clear()
        while node.getprevious() is not None:
            del node.getparent()[0]


def _values(parser: Any, row: Element) -> Iterator[tuple[dict[str, Any], object, Element]]:
    """Each cell as openpyxl parses it, its value with any fonts, and its element."""
    # openpyxl drops the fonts of a string within a cell, so such strings are taken out first.
    strings = {}
    for string in row.findall(f"{S}c/{S}is"):
        if (source := string.getparent()) is not None:
            strings[source] = xlsx_string(string)
            source.remove(string)
    for cell, source in zip(parser.parse_row(row)[1], row, strict=True):
        value = strings.get(source, cell["value"])
        yield cell, unescape(value) if value and source.get("t") == "str" else value, source
    parser.row_dimensions.clear()


def _notes(package: Package, sheet: str, controls: dict[str | None, str]) -> Iterator[str]:
    """`controls` has the link to each form control's state, by the id of its shape."""
    for part in package.related(sheet, "comments").values():
        for text in package.xml(part).iterfind(f".//{S}comment"):
            strings = map(xlsx_string, text.iterfind(S + "text"))
            yield f"{text.get('ref')}: " + "".join(map(CellStyle().text, strings))
    states = package.related(sheet, "ctrlProp")
    for part in package.related(sheet, "drawing").values():
        root = package.xml(part)
        etree.strip_elements(root, "{*}Fallback")
        for shape in root.iter(_DRAWING + "sp"):
            text = drawings.text(shape)
            name = next((entry.get("id") for entry in shape.iter(_DRAWING + "cNvPr")), None)
            if state := states.get(controls.get(name, "")):
                text = _control(package.xml(state), shape, text)
            yield text


def _control(state: Element, shape: Element, label: str) -> str:
    """A check box or an option button, with the cell that it lies on."""
    if state.get("objectType") not in ("CheckBox", "Radio"):
        return label
    box = symbols.CHECKED if state.get("checked") == "Checked" else symbols.UNCHECKED
    corner = shape.find(f"../{_DRAWING}from")
    if corner is None:
        return f"{box} {label}"
    column, row = (int(corner.findtext(_DRAWING + name) or 0) + 1 for name in ("col", "row"))
    return f"{get_column_letter(column)}{row}: {box} {label}"


def _xls_sheets(data: bytes) -> Iterator[_Sheet]:
    book = xlrd.open_workbook(
        file_contents=data,
        logfile=io.StringIO(),
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,  # many exporters miscount, and Excel opens their files
    )
    fonts = excel_styles.xls_fonts(book)
    styles = dict(enumerate(excel_styles.xls_styles(book, fonts)))
    cell_budget = CellBudget()
    for index in range(book.nsheets):
        source = book.sheet_by_index(index)
        sheet = _Sheet(source.name, cell_budget)
        for row in range(source.nrows):
            for column, cell in enumerate(source.row(row)):
                value = cell.value
                if cell.ctype == xlrd.XL_CELL_BOOLEAN:
                    value = bool(value)
                elif cell.ctype == xlrd.XL_CELL_ERROR:
                    value = xlrd.error_text_from_code.get(value)
                elif changes := source.rich_text_runlist_map.get((row, column)):
                    value = excel_styles.xls_string(value, changes, fonts)
                text = styles.get(cell.xf_index, CellStyle()).text(value, bool(book.datemode))
                sheet.put(row + 1, column + 1, text)
        sheet.merged = [
            (left + 1, top + 1, right, bottom) for top, bottom, left, right in source.merged_cells
        ]
        sheet.notes = [
            f"{xlrd.cellname(*at)}: {note.text}" for at, note in source.cell_note_map.items()
        ]
        book.unload_sheet(index)
        yield sheet
