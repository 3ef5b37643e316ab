"""The fonts and number formats of Excel's cells, and text that changes font within a cell."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml.etree import Element
from openpyxl.utils.escape import unescape

from tools.documents.readers.chunking.tables import NumericText
from tools.documents.readers.formatting import inline, symbols
from tools.documents.readers.formatting.inline import Position, TextRun
from tools.documents.readers.office.cells import builtin_format, show

S = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_POSITIONS: dict[str | int | None, Position] = {"superscript": "^", "subscript": "_"}
_POSITIONS |= {1: "^", 2: "_"}  # as .xls files number them


class Font(NamedTuple):
    """The properties of a font that change what its text means."""

    name: str | None = None
    struck: bool = False
    position: Position = ""

    def run(self, text: str) -> TextRun:
        return TextRun(symbols.shown(text, self.name), self.struck, self.position)


class RichText(tuple[tuple[str, Font | None], ...]):
    """Pieces of text with their fonts. A piece without one has the font of its cell."""

    __slots__ = ()


class CellStyle(NamedTuple):
    """How a cell shows its value."""

    code: str = "General"
    font: Font = Font()

    def text(self, value: object, mac_dates: bool = False) -> str:
        if isinstance(value, RichText):
            runs = ((font or self.font).run(text) for text, font in value)
            return show(inline.join(runs), self.code)
        text = show(value, self.code, mac_dates)
        text = symbols.shown(text, self.font.name)
        text = inline.strike(text) if self.font.struck else text
        is_number = isinstance(value, int | float) and any(map(str.isdigit, text))
        return NumericText(text) if is_number and not text.isdigit() else text


def xlsx_styles(root: Element) -> list[CellStyle]:
    custom = {
        int(entry.get("numFmtId", "0")): entry.get("formatCode")
        for entry in root.iterfind(f"{S}numFmts/{S}numFmt")
    }
    fonts = dict(enumerate(map(xlsx_font, root.iterfind(f"{S}fonts//{S}font"))))
    styles = []
    for entry in root.iterfind(f"{S}cellXfs/{S}xf"):
        number, font = int(entry.get("numFmtId", "0")), int(entry.get("fontId", "0"))
        styles.append(
            CellStyle(custom.get(number) or builtin_format(number), fonts.get(font, Font()))
        )
    return styles


def xlsx_font(font: Element) -> Font:
    values = {str(child.tag).removeprefix(S): child.get("val", "1") for child in font}
    return Font(
        values.get("name") or values.get("rFont"),
        values.get("strike") in ("1", "true"),
        _POSITIONS.get(values.get("vertAlign"), ""),
    )


def xlsx_string(item: Element) -> str | RichText:
    """A shared string, a string within a cell, or a comment. Phonetic guides are left out."""
    plain = unescape(item.findtext(S + "t") or "")
    pieces: list[tuple[str, Font | None]] = []
    for run in item.iterchildren(S + "r"):
        font = run.find(S + "rPr")
        text = unescape(run.findtext(S + "t") or "")
        pieces.append((text, None if font is None else xlsx_font(font)))
    return RichText([(plain, None), *pieces]) if pieces else plain


def xls_fonts(book: Any) -> dict[int, Font]:
    return {
        at: Font(font.name, bool(font.struck_out), _POSITIONS.get(font.escapement, ""))
        for at, font in enumerate(book.font_list)
    }


def xls_styles(book: Any, fonts: dict[int, Font]) -> Iterator[CellStyle]:
    for entry in book.xf_list:
        code = getattr(book.format_map.get(entry.format_key), "format_str", None)
        yield CellStyle(
            code or builtin_format(entry.format_key), fonts.get(entry.font_index, Font())
        )


def xls_string(text: str, changes: list[tuple[int, int]], fonts: dict[int, Font]) -> RichText:
    """`changes` has the offset at which each font starts, in UTF-16 code units."""
    units = text.encode("utf-16-le", "surrogatepass")
    starts = [(0, -1), *changes]
    ends = [*(offset for offset, _ in changes), len(units)]
    return RichText(
        (units[2 * start : 2 * end].decode("utf-16-le", "replace"), fonts.get(font))
        for (start, font), end in zip(starts, ends, strict=True)
    )
