"""Works out the format of Word's text from its own properties and from every style above it."""

from collections.abc import Iterable
from typing import NamedTuple

from lxml.etree import Element

from tools.documents.readers.formatting.inline import Position, TextRun
from tools.documents.readers.formatting.numbering import W, value

OFF = ("0", "false", "off")
_POSITIONS: dict[str | None, Position] = {"superscript": "^", "subscript": "_"}
_RELEVANT = {W + name for name in ("strike", "dstrike", "vanish", "vertAlign", "position")}
# Older files give the table style's options as bits of one number.
_LOOK_BITS = {"firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100}
_LOOK_BITS |= {"noHBand": 0x200, "noVBand": 0x400}


class Format(NamedTuple):
    """The properties of a run's format that change what its text means."""

    hidden: bool = False
    struck: bool = False
    position: Position = ""
    offset: Position = ""  # moved off the line by a distance, and not as a superscript
    font: str | None = None

    def run(self, text: str) -> TextRun:
        # Converters move whole phrases by a few points, which means nothing.
        is_mark = len(text) <= 3 and text.strip().isdecimal()
        return TextRun(text, self.struck, self.position or (self.offset if is_mark else ""))


class Styles:
    """A document's styles. Each list of styles starts with the one of highest priority."""

    def __init__(self, parts: Iterable[Element]) -> None:
        roots = list(parts)
        styles = [style for root in roots for style in root.iter(W + "style")]
        self._styles = {style.get(W + "styleId"): style for style in styles}
        self._default_names = {
            style.get(W + "type"): style.get(W + "styleId")
            for style in styles
            if style.get(W + "default", "0") not in OFF
        }
        self._defaults = [found for root in roots for found in root.iter(W + "rPrDefault")]
        self._properties: dict[Element, dict[str, str]] = {}

    def of_paragraph(self, paragraph: Element) -> list[Element]:
        return self._chain(value(paragraph, "pPr/pStyle") or self._default_names.get("paragraph"))

    def of_cell(self, table: Element, row: int, rows: int, at: int, cells: int) -> list[Element]:
        """The table's style, after its parts for the regions that a cell lies in."""
        chain = self._chain(value(table, "tblPr/tblStyle"))
        parts = [part for style in chain for part in style.iterfind(W + "tblStylePr")]
        if not parts:
            return chain
        look = _look(table)
        top, bottom = row == 0 and "firstRow" in look, row == rows - 1 and "lastRow" in look
        left, right = at == 0 and "firstColumn" in look, at == cells - 1 and "lastColumn" in look

        def band(index: int, name: str) -> int:
            sizes = (value(style, f"tblPr/tblStyle{name}BandSize") for style in (table, *chain))
            return index // max(int(next(filter(None, sizes), 1)), 1) % 2 + 1

        horizontal = band(row - ("firstRow" in look), "Row")
        vertical = band(at - ("firstColumn" in look), "Col")
        regions = {
            "nwCell": top and left,
            "neCell": top and right,
            "swCell": bottom and left,
            "seCell": bottom and right,
            "firstRow": top,
            "lastRow": bottom,
            "firstCol": left,
            "lastCol": right,
            f"band{horizontal}Horz": not (top or bottom or "noHBand" in look),
            f"band{vertical}Vert": not (left or right or "noVBand" in look),
            "wholeTable": True,
        }
        names = [name for name, applies in regions.items() if applies]
        return [part for name in names for part in parts if part.get(W + "type") == name] + chain

    def of_run(self, run: Element, outer: list[list[Element]]) -> Format:
        """`outer` has the styles of the run's paragraph, and those of its table cell."""
        own = _properties(run)
        chains = self._chain(own.get("rStyle")), *outer
        levels, defaults = [self._merged(chain) for chain in chains], self._merged(self._defaults)
        found = defaults
        for level in (*reversed(levels), own):
            found = found | level

        def toggled(name: str) -> bool:
            """Word's rule: a character style that strikes, within a struck paragraph, undoes it."""
            if name in own or name not in found:
                return own.get(name, "0") not in OFF
            count = sum(level.get(name, "0") not in OFF for level in levels)
            return count % 2 == 1 or defaults.get(name, "0") not in OFF

        distance = found.get("position", "0")
        is_moved = distance.strip("-0.pt") and distance.lstrip("-") not in ("1", "2")
        return Format(
            hidden=toggled("vanish"),
            struck=toggled("strike") or found.get("dstrike", "0") not in OFF,
            position=_POSITIONS.get(found.get("vertAlign"), ""),
            offset="" if not is_moved else "_" if distance.startswith("-") else "^",
            font=found.get("font"),
        )

    def _chain(self, name: str | None) -> list[Element]:
        """A style, and the styles that it is based on."""
        chain: list[Element] = []
        # Styles can form a loop.
        while name and (style := self._styles.get(name)) is not None and style not in chain:
            chain.append(style)
            name = value(style, "basedOn") if len(chain) < 20 else None
        return chain

    def _merged(self, chain: list[Element]) -> dict[str, str]:
        found: dict[str, str] = {}
        for style in reversed(chain):
            if style not in self._properties:
                self._properties[style] = _properties(style)
            found |= self._properties[style]
        return found


def _properties(owner: Element) -> dict[str, str]:
    found = {}
    for node in owner.iterfind(f"{W}rPr/*"):
        if node.tag in _RELEVANT or node.tag == W + "rStyle":
            found[str(node.tag).removeprefix(W)] = node.get(W + "val", "")
        elif node.tag == W + "rFonts":
            names = (node.get(W + name) for name in ("asciiTheme", "ascii", "hAnsi"))
            if font := next(filter(None, names), None):
                found["font"] = font
    return found


def _look(table: Element) -> set[str]:
    """The options of its style that a table turns on."""
    look = table.find(f"{W}tblPr/{W}tblLook")
    if look is None:
        return {"firstRow", "firstColumn", "noVBand"}
    bits = int(look.get(W + "val") or "0", 16)
    return {n for n, bit in _LOOK_BITS.items() if look.get(W + n, str(bits & bit)) not in OFF}
