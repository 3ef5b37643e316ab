"""Word documents, as they read with tracked changes accepted.

The XML is walked directly: python-docx passes over footnotes, text boxes, insertions and
content controls.
"""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from tools.documents.readers import drawings, outline
from tools.documents.readers.document import Document
from tools.documents.readers.numbering import Numbering, W, value
from tools.documents.readers.outline import Block, Heading, Table
from tools.documents.readers.package import RELATIONSHIP, Package
from tools.documents.readers.prose import RAISED
from tools.documents.readers.tables import Allowance

_MARKS = {W + "tab": "\t", W + "ptab": "\t", W + "br": "\n", W + "cr": "\n"}
_MARKS[W + "noBreakHyphen"] = "-"
_TEXT = {W + "t", "{http://schemas.openxmlformats.org/officeDocument/2006/math}t"}
_COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
# Deleted text, phonetic guides, and the second copy of each text box that older programs use.
_UNSEEN = W + "del", W + "moveFrom", W + "rt", W + "pPrChange", _COMPATIBILITY + "Fallback"
_NOTES = {W + "footnoteReference", W + "endnoteReference"}


def read(package: Package, main: str) -> Document:
    reader = _Reader(package, main)
    passages = outline.passages(reader.part(main))
    for kind in ("header", "footer", "footnotes", "endnotes", "comments"):
        # Sections often repeat a header.
        parts = [list(reader.part(name)) for name in package.related(main, kind).values()]
        distinct = {outline.flatten(blocks): blocks for blocks in parts}
        passages += outline.passages((b for blocks in distinct.values() for b in blocks), kind)
    warnings = []
    if package.related(main, "aFChunk"):
        warnings.append("Content pasted in from another format was not read. Save it from Word.")
    return Document(passages, warnings)


class _Reader:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        self._styles = {
            style.get(W + "styleId"): style
            for part in package.related(main, "styles").values()
            for style in package.xml(part).iter(W + "style")
        }
        self._numbering = Numbering(map(package.xml, package.related(main, "numbering").values()))
        self._allowance = Allowance()
        self._links: dict[str, str] = {}
        self._notes: dict[tuple[str, str], str] = {}  # the mark of each note, by kind and id

    def part(self, name: str) -> Iterator[Block]:
        root = self._package.xml(name)
        for row in root.findall(f".//{W}tr/{W}trPr/{W}del/../.."):
            row.clear()
        etree.strip_elements(root, *_UNSEEN, with_tail=False)
        self._links = self._package.related(name)
        return self._blocks(root)

    def _blocks(self, parent: Element) -> Iterator[Block]:
        for node in _outermost(parent, "p", "tbl", "footnote", "endnote"):
            if node.tag == W + "p":
                yield from self._paragraph(node)
            elif node.tag == W + "tbl":
                yield from self._table(node)
            elif text := outline.flatten(self._blocks(node)):
                mark = self._notes.get((node.tag + "Reference", node.get(W + "id", "")), "")
                yield f"{mark} {text}".lstrip()

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        floating: list[Block] = []
        text = "".join(self._runs(paragraph, floating))
        # A note's mark follows the paragraph, where it breaks no phrase.
        for note in paragraph.iter(*_NOTES):
            key = note.tag, note.get(W + "id", "")
            text += " " + self._notes.setdefault(key, f"[{len(self._notes) + 1}]")
        layers = list(self._layers(paragraph))
        label = self._numbering.next_label(layers)
        if label and text.strip():
            text = f"{label} {text}"
        level = _level(layers)
        yield text if level is None else Heading(level, text)
        yield from floating

    def _runs(self, parent: Element, floating: list[Block]) -> Iterator[str]:
        for node in parent:
            if node.tag in _TEXT:
                yield node.text or ""
            elif node.tag in _MARKS:
                yield _MARKS[node.tag]
            elif node.tag == W + "rPr" and value(node, "vertAlign") == "superscript":
                yield RAISED
            elif node.tag == W + "txbxContent":
                floating += self._blocks(node)
            elif node.tag in (drawings.C + "chart", drawings.DIAGRAM + "relIds"):
                link = node.get(RELATIONSHIP + "id") or node.get(RELATIONSHIP + "dm")
                if part := self._links.pop(link or "", None):
                    floating += drawings.blocks(self._package.xml(part))
            elif node.tag != W + "pPr" and not _is_hidden(node):
                yield from self._runs(node, floating)

    def _layers(self, paragraph: Element) -> Iterator[Element]:
        """The paragraph, its style, and the styles that this is based on."""
        yield paragraph
        name = value(paragraph, "pPr/pStyle")
        for _ in range(10):  # styles can form a loop
            if (style := self._styles.get(name)) is None:
                return
            yield style
            name = value(style, "basedOn")

    def _table(self, table: Element) -> Iterator[Block]:
        grid = [list(_outermost(row, "tc")) for row in _outermost(table, "tr")]
        if all(len(cells) <= 1 for cells in grid):  # a frame around text
            yield from (block for cells in grid for cell in cells for block in self._blocks(cell))
            return
        rows: list[list[str]] = []
        for row, cells in zip(_outermost(table, "tr"), grid, strict=True):
            texts = [""] * min(int(value(row, "trPr/gridBefore") or 0), 63)
            for cell in cells:
                text = outline.flatten(self._blocks(cell))
                continues = value(cell, "tcPr/vMerge") in ("", "continue")
                if continues and not text and rows and len(texts) < len(rows[-1]):
                    text = rows[-1][len(texts)]
                texts.append(self._allowance.spend(text))
                texts += [""] * (min(int(value(cell, "tcPr/gridSpan") or 1), 63) - 1)
            rows.append(texts)
        yield Table(rows)


def _outermost(parent: Element, *names: str) -> Iterator[Element]:
    """Elements of these names, through content controls and any other wrapping."""
    for node in parent.iterchildren("*"):
        if node.tag.removeprefix(W) in names:
            yield node
        else:
            yield from _outermost(node, *names)


def _is_hidden(node: Element) -> bool:
    return node.tag == W + "r" and value(node, "rPr/vanish") in ("", "1", "true", "on")


def _level(layers: list[Element]) -> int | None:
    """Style ids are translated in each edition of Word. Names and outline levels are not."""
    for layer in layers:
        if level := value(layer, "pPr/outlineLvl"):
            return int(level) + 1 if int(level) < 9 else None
        if match := re.fullmatch(r"(?:heading|标题) ?(\d)", value(layer, "name") or "", re.I):
            return int(match[1])
    return None
