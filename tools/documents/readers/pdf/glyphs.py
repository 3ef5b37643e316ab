"""The characters of a PDF page as a person sees them: placed, struck out, or a check box."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from tools.documents.readers.pdf import symbol_fonts
from tools.documents.readers.pdf.layout import BREAK_HYPHEN
from tools.documents.readers.pdf.page_marks import Drawings, PageBox, RuledLine, address, upright

_SYMBOLIC_FLAG = 4
_EMPTY_BOXES = "☐□❏❐❑❒◻○◯"


class GlyphStyle(NamedTuple):
    """What the characters of one text object share."""

    font: str
    symbolic: bool  # the font is flagged as having an encoding of its own
    size: float  # as displayed, in points
    level: bool  # false for text at an angle, such as a watermark
    order: int  # in which the page's objects are painted


@dataclass(slots=True)
class Glyph:
    """One character on a PDF page, with its position and style."""

    letter: str
    box: PageBox
    baseline: float
    style: GlyphStyle
    spaced: bool  # a word ends before it
    struck: bool = False
    divided: bool = False  # the border of a cell runs before it


def read(text: pdfium.PdfTextPage, drawings: Drawings, turns: int) -> list[Glyph]:
    """The page's characters in the order in which they were written, without white space."""
    glyphs = list(_characters(text, drawings, turns))
    _mark_struck(glyphs, drawings)
    for before, glyph in pairwise(glyphs):
        glyph.divided = glyph.spaced and drawings.divides(before.box, glyph.box)
    for box, checked in drawings.check_boxes:
        _insert_check_box(glyphs, box, checked)
    return glyphs


def _characters(text: pdfium.PdfTextPage, drawings: Drawings, turns: int) -> Iterator[Glyph]:
    rect, x, y, handle = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double(), text.raw
    styles: dict[int, GlyphStyle] = {}
    spaced = False
    for at in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, at)
        letter = chr(code) if code <= 0x10FFFF else "\ufffd"
        if letter.isspace():
            spaced = True
            continue
        owner = address(raw.FPDFText_GetTextObject(handle, at))
        if owner not in styles:
            styles[owner] = _style(text, at, turns, drawings.text_order.get(owner, 0))
        if letter in "\x02\ufffe" and raw.FPDFText_IsHyphen(handle, at):
            letter = BREAK_HYPHEN
        letter = symbol_fonts.shown(styles[owner].font, letter, symbolic=styles[owner].symbolic)
        raw.FPDFText_GetLooseCharBox(handle, at, rect)
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        left, right, top, bottom = rect.left, rect.right, -rect.top, -rect.bottom
        for _ in range(turns):
            left, right, top, bottom = top, bottom, -right, -left
        baseline = upright(x.value, y.value, turns)[1]
        yield Glyph(letter, PageBox(left, right, top, bottom), baseline, styles[owner], spaced)
        spaced = letter == BREAK_HYPHEN


def _style(text: pdfium.PdfTextPage, at: int, turns: int, order: int) -> GlyphStyle:
    name, flags, matrix = ctypes.create_string_buffer(256), ctypes.c_int(), raw.FS_MATRIX()
    raw.FPDFText_GetFontInfo(text, at, name, len(name), flags)
    raw.FPDFText_GetMatrix(text, at, matrix)
    size = abs(raw.FPDFText_GetFontSize(text, at)) * math.hypot(matrix.c, matrix.d)
    across, down = upright(matrix.a, matrix.b, turns)
    symbolic = bool(flags.value & _SYMBOLIC_FLAG)
    return GlyphStyle(name.value.decode("latin-1"), symbolic, size, abs(down) < across / 100, order)


def _mark_struck(glyphs: list[Glyph], drawings: Drawings) -> None:
    crossed: dict[RuledLine, list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        x, size = glyph.box.x, glyph.style.size
        glyph.struck = any(
            box.left <= x <= box.right and box.top <= glyph.baseline - 0.3 * size <= box.bottom
            for box in drawings.struck
        )
        # An underline is lower than this, and the line above a total or a root is higher.
        rules = drawings.rules_between(glyph.baseline - 0.55 * size, glyph.baseline - 0.15 * size)
        for rule in rules if glyph.style.level else ():
            if rule.box.left <= x <= rule.box.right:
                crossed[rule].append(glyph)
    for rule, under in crossed.items():
        if _strikes(rule, under):
            for glyph in under:
                glyph.struck = True


def _strikes(rule: RuledLine, under: list[Glyph]) -> bool:
    """A chart's grid lines cross text too, but run far beyond it and are painted before it."""
    size = max(glyph.style.size for glyph in under)
    before = min(glyph.box.left for glyph in under) - rule.box.left
    after = rule.box.right - max(glyph.box.right for glyph in under)
    fits = max(before, after) < size
    on_top = all(glyph.style.order < rule.order for glyph in under)
    height = rule.box.bottom - rule.box.top
    if rule.sloping:
        return fits and on_top and height < 1.5 * size
    return height < size / 4 and (fits or on_top)


def _insert_check_box(glyphs: list[Glyph], box: PageBox, checked: bool) -> None:
    """Beside the nearest character on its line, since a form field has no place in the text."""
    letter, size = "☑" if checked else "☐", box.bottom - box.top
    new = Glyph(letter, box, box.bottom, GlyphStyle("", False, size, False, 0), spaced=True)
    line = [at for at, g in enumerate(glyphs) if g.box.top < box.y < g.box.bottom]
    if not line:
        below = (at for at, glyph in enumerate(glyphs) if glyph.box.top >= box.y)
        glyphs.insert(next(below, len(glyphs)), new)
        return
    at = min(line, key=lambda each: abs(glyphs[each].box.x - box.x))
    nearest = glyphs[at]
    new.box = box._replace(top=nearest.box.top, bottom=nearest.box.bottom)
    if box.left < nearest.box.x < box.right and nearest.letter in _EMPTY_BOXES:
        glyphs[at] = new  # the field lies over a printed box
    else:
        at += nearest.box.x < box.x
        glyphs.insert(at, new)
    if at + 1 < len(glyphs):
        glyphs[at + 1].spaced = True
