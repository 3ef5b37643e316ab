"""Word documents, as they read with tracked changes accepted.

The XML is walked directly: python-docx passes over footnotes, text boxes, insertions and
content controls.
"""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import Element

from tools.documents.readers.chunking import outline
from tools.documents.readers.chunking.outline import Block, DocumentTable, Heading
from tools.documents.readers.chunking.tables import CellBudget, repeated
from tools.documents.readers.document import Document
from tools.documents.readers.formatting import equations, inline, symbols
from tools.documents.readers.formatting.inline import TextRun
from tools.documents.readers.formatting.numbering import Numbering, W, value
from tools.documents.readers.office import drawings, word_fields
from tools.documents.readers.office.package import RELATIONSHIP, Package
from tools.documents.readers.office.word_styles import OFF, Format, Styles

_MARKS = {W + "tab": "\t", W + "ptab": "\t", W + "br": "\n", W + "cr": "\n"}
_MARKS[W + "noBreakHyphen"] = "-"
_EQUATIONS = equations.M + "oMath", equations.M + "oMathPara"
_SLIVER = 120  # twentieths of a point: a grid column this narrow comes from uneven borders
_COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
# Deleted text, and the second copy of each text box that older programs use.
_UNSEEN = W + "del", W + "moveFrom", W + "pPrChange", _COMPATIBILITY + "Fallback"
_NOTES = {W + "footnoteReference", W + "endnoteReference"}


def read(package: Package, main: str) -> Document:
    reader = _Reader(package, main)
    passages = outline.passages(reader.part(main))
    unused = _unused_headers(package, main)
    for kind in ("header", "footer", "footnotes", "endnotes", "comments"):
        # Sections often repeat a header.
        links = package.related(main, kind)
        parts = [list(reader.part(name)) for link, name in links.items() if link not in unused]
        distinct = {outline.flatten(blocks): blocks for blocks in parts}
        passages += outline.passages((b for blocks in distinct.values() for b in blocks), kind)
    warnings = []
    if package.related(main, "aFChunk"):
        warnings.append("Content pasted in from another format was not read. Save it from Word.")
    return Document(passages, warnings)


def _unused_headers(package: Package, main: str) -> set[str | None]:
    """Word keeps the headers and footers of first and even pages after they are turned off."""
    if not (package.related(main, "header") or package.related(main, "footer")):
        return set()
    sections = list(package.xml(main).iter(W + "sectPr"))
    settings = map(package.xml, package.related(main, "settings").values())
    is_on = {
        "first": any(value(section, "titlePg") not in (None, *OFF) for section in sections),
        "even": any(value(root, "evenAndOddHeaders") not in (None, *OFF) for root in settings),
    }
    return {
        link.get(RELATIONSHIP + "id")
        for section in sections
        for link in section.iterchildren(W + "headerReference", W + "footerReference")
        if not is_on.get(link.get(W + "type", ""), True)
    }


class _Reader:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        self._styles = Styles(map(package.xml, package.related(main, "styles").values()))
        self._numbering = Numbering(map(package.xml, package.related(main, "numbering").values()))
        self._cell_budget = CellBudget()
        self._links: dict[str, str] = {}
        self._notes: dict[tuple[str, str], str] = {}  # the mark of each note, by kind and id

    def part(self, name: str) -> Iterator[Block]:
        root = self._package.xml(name)
        for row in root.findall(f".//{W}tr/{W}trPr/{W}del/../.."):
            row.clear()
        removed = [p for p in root.iter(W + "p") if _is_mark_removed(p)]
        etree.strip_elements(root, *_UNSEEN, with_tail=False)
        for paragraph in removed:
            # A deleted list item must not be counted, or each later number is one too high.
            if paragraph.find(f".//{W}r") is None:
                paragraph.clear()
        word_fields.resolve_controls(root)
        self._links = self._package.related(name)
        return self._blocks(root, [])

    def _blocks(self, parent: Element, table_style: list[Element]) -> Iterator[Block]:
        for node in _outermost(parent, "p", "tbl", "footnote", "endnote"):
            if node.tag == W + "p":
                yield from self._paragraph(node, table_style)
            elif node.tag == W + "tbl":
                yield from self._table(node)
            elif text := outline.flatten(self._blocks(node, [])):
                mark = self._notes.get((node.tag + "Reference", node.get(W + "id", "")), "")
                yield f"{mark} {text}".lstrip()

    def _paragraph(self, paragraph: Element, table_style: list[Element]) -> Iterator[Block]:
        floating: list[Block] = []
        styles = self._styles.of_paragraph(paragraph)
        runs = self._runs(paragraph, [styles, table_style], Format(), floating)
        text = inline.join(word_fields.resolve_fields(runs))
        # A note's mark follows the paragraph, where it breaks no phrase.
        for note in paragraph.iter(*_NOTES):
            key = note.tag, note.get(W + "id", "")
            text += " " + self._notes.setdefault(key, f"[{len(self._notes) + 1}]")
        layers = [paragraph, *styles]
        label = self._numbering.next_label(layers)
        if label and text.strip():
            text = f"{label} {text}"
        level = _level(layers)
        yield text if level is None else Heading(level, text)
        yield from floating

    def _runs(
        self, parent: Element, styles: list[list[Element]], form: Format, floating: list[Block]
    ) -> Iterator[TextRun | Element]:
        """The text, and the elements that mark fields. Text boxes and charts go to `floating`."""
        for node in parent:
            if node.tag == W + "r":
                if not (own := self._styles.of_run(node, styles)).hidden:
                    yield from self._runs(node, styles, own, floating)
            elif node.tag == W + "t":
                yield form.run(symbols.shown(node.text or "", form.font))
            elif node.tag in _MARKS:
                yield TextRun(_MARKS[node.tag], form.struck)
            elif node.tag == W + "sym":
                code = int(node.get(W + "char") or "0", 16)
                text = symbols.symbol(code, node.get(W + "font") or form.font)
                yield form.run(text)._replace(apart=text in symbols.MARKS)
            elif node.tag in _EQUATIONS:
                yield TextRun(equations.omml(node), apart=True)
            elif node.tag == W + "ruby":
                base, ruby = (
                    inline.join(
                        run
                        for part in node.iterfind(W + name)
                        for run in word_fields.resolve_fields(self._runs(part, styles, form, []))
                    )
                    for name in ("rubyBase", "rt")
                )
                yield TextRun(base, ruby=ruby)
            elif node.tag in (W + "fldChar", W + "instrText"):
                yield node
            elif node.tag == W + "fldSimple" and not len(node):
                yield word_fields.computed(node.get(W + "instr", ""))
            elif node.tag == W + "control" or node.get("ProgID", "").startswith("Equation"):
                yield TextRun(symbols.UNKNOWN, apart=True)  # its content is in a binary part
            elif node.tag == W + "txbxContent":
                floating += self._blocks(node, [])
            elif node.tag in (drawings.C + "chart", drawings.DIAGRAM + "relIds"):
                link = node.get(RELATIONSHIP + "id") or node.get(RELATIONSHIP + "dm")
                if part := self._links.pop(link or "", None):
                    floating += drawings.blocks(self._package.xml(part))
            elif node.tag not in (W + "pPr", W + "rPr"):
                yield from self._runs(node, styles, form, floating)

    def _table(self, table: Element) -> Iterator[Block]:
        grid = [list(_outermost(row, "tc")) for row in _outermost(table, "tr")]

        def content(row: int, at: int) -> Iterator[Block]:
            style = self._styles.of_cell(table, row, len(grid), at, len(grid[row]))
            return self._blocks(grid[row][at], style)

        if all(len(cells) <= 1 for cells in grid):  # a frame around text
            yield from (block for at, cells in enumerate(grid) if cells for block in content(at, 0))
            return
        widths = (column.get(W + "w", "") for column in table.iterfind(f"{W}tblGrid/{W}gridCol"))
        slivers = {at for at, w in enumerate(widths) if w.isdecimal() and 0 < int(w) < _SLIVER}
        if len(slivers) == len(table.findall(f"{W}tblGrid/{W}gridCol")):
            slivers = set()  # some programs write one token width for every column
        rows: list[list[str | None]] = []
        for number, row in enumerate(_outermost(table, "tr")):
            end = min(int(value(row, "trPr/gridBefore") or 0), 63)
            texts: list[str | None] = ["" for column in range(end) if column not in slivers]
            for at, cell in enumerate(grid[number]):
                text = outline.flatten(content(number, at))
                continues = value(cell, "tcPr/vMerge") in ("", "continue")
                if continues and rows and len(texts) < len(rows[-1]):
                    text = repeated(rows[-1][len(texts)] or "") or text
                is_covered = value(cell, "tcPr/hMerge") in ("", "continue") and not text
                texts.append(None if is_covered else self._cell_budget.spend(text))
                start, end = end, end + min(int(value(cell, "tcPr/gridSpan") or 1), 63)
                texts += [None] * (len(set(range(start, end)) - slivers) - 1)
            rows.append(texts)
        yield DocumentTable(rows)


def _outermost(parent: Element, *names: str) -> Iterator[Element]:
    """Elements of these names, through content controls and any other wrapping."""
    for node in parent.iterchildren("*"):
        if node.tag.removeprefix(W) in names:
            yield node
        else:
            yield from _outermost(node, *names)


def _is_mark_removed(paragraph: Element) -> bool:
    return any(value(paragraph, f"pPr/rPr/{name}") is not None for name in ("del", "moveFrom"))


def _level(layers: list[Element]) -> int | None:
    """Style ids are translated in each edition of Word. Names and outline levels are not."""
    for layer in layers:
        if level := value(layer, "pPr/outlineLvl"):
            return int(level) + 1 if int(level) < 9 else None
        if match := re.fullmatch(r"(?:heading|标题) ?(\d)", value(layer, "name") or "", re.I):
            return int(match[1])
    return None
