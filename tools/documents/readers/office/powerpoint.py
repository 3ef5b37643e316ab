"""PowerPoint presentations: shapes, groups, tables, charts, SmartArt and the speaker's notes."""

from collections.abc import Iterator

from lxml.etree import Element
from pptx.package import Package as PptxPackage
from pptx.slide import Slide

from tools.documents.readers.chunking import outline
from tools.documents.readers.chunking.outline import Block, DocumentTable, Heading
from tools.documents.readers.chunking.tables import CellBudget, repeated
from tools.documents.readers.document import Document
from tools.documents.readers.office import drawings, reading_order
from tools.documents.readers.office.drawings import DIAGRAM, A, C
from tools.documents.readers.office.package import RELATIONSHIP, Package, parse
from tools.documents.readers.office.reading_order import Shape, ShapeBox

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_FURNITURE = {"sldNum", "dt", "sldImg"}
_SHAPES = {P + "sp", P + "grpSp", P + "graphicFrame"}
_ON = ("1", "true")


def read(package: Package) -> Document:
    # Not pptx.Presentation, which refuses slide shows and templates.
    presentation = PptxPackage.open(package.zipped()).presentation_part.presentation
    document, cell_budget = Document([], []), CellBudget()
    for number, slide in enumerate(presentation.slides, 1):
        blocks = _blocks(slide.element, slide, cell_budget)
        blocks.sort(key=lambda block: not isinstance(block, Heading))
        if slide.has_notes_slide:
            notes = outline.flatten(_blocks(slide.notes_slide.element, slide, cell_budget))
            blocks.append(f"Notes: {notes}" if notes else "")
        document.passages.extend(outline.passages(blocks, f"slide {number}"))
    return document


def _blocks(parent: Element, slide: Slide, cell_budget: CellBudget) -> list[Block]:
    """The content of a slide or a group, in reading order."""
    shapes, unplaced = [], []
    for node in _shapes(parent):
        bases = _placeholders(node, slide)
        blocks = [block for block in _content(node, bases, slide, cell_budget) if block]
        box = next(filter(None, map(_box, [node, *bases])), None)
        if box and blocks and not isinstance(blocks[0], Heading):
            shapes.append(Shape(box, blocks))
        else:
            unplaced += blocks
    return [*reading_order.blocks(shapes), *unplaced]


def _shapes(parent: Element) -> Iterator[Element]:
    """By element, because the library's shapes leave out SmartArt and shapes with equations."""
    for node in parent.iterchildren("*"):
        if node.tag in _SHAPES:
            if not any(entry.get("hidden") in _ON for entry in node.iterfind(f"*/{P}cNvPr")):
                yield node
        elif not node.tag.endswith("}Fallback"):
            yield from _shapes(node)


def _content(
    shape: Element, bases: list[Element], slide: Slide, cell_budget: CellBudget
) -> Iterator[Block]:
    if shape.tag == P + "grpSp":
        yield from _blocks(shape, slide, cell_budget)
    elif shape.tag == P + "sp":
        styles = [style for base in bases for style in base.iterfind(f"*/{A}lstStyle")]
        role, text = _role(shape), drawings.text(shape, styles)
        if role not in _FURNITURE:
            yield Heading(1, text) if role == "title" else text
    else:
        yield from (_table(table, cell_budget) for table in shape.iter(A + "tbl"))
        for node in shape.iter(C + "chart", DIAGRAM + "relIds"):
            link = node.get(RELATIONSHIP + "id") or node.get(RELATIONSHIP + "dm")
            if link in slide.part.rels:
                yield from drawings.blocks(parse(slide.part.related_part(link).blob))


def _placeholder(shape: Element, attribute: str, default: str) -> str | None:
    holder = shape.find(f"*/{P}nvPr/{P}ph")
    return None if holder is None else holder.get(attribute, default)


def _role(shape: Element) -> str | None:
    role = _placeholder(shape, "type", "body")
    return {"ctrTitle": "title", "subTitle": "body", "obj": "body"}.get(role or "", role)


def _placeholders(shape: Element, slide: Slide) -> list[Element]:
    """The layout's and the master's shapes, from which a placeholder takes its place and style."""
    index = _placeholder(shape, "idx", "0")
    if index is None or shape.getroottree().getroot() is not slide.element:
        return []
    try:
        layout, master = slide.slide_layout.element, slide.slide_layout.slide_master.element
    except KeyError:  # some programs write slides without a layout
        return []
    bases = [base for base in _shapes(layout) if _placeholder(base, "idx", "0") == index][:1]
    return bases + [base for base in _shapes(master) if _role(base) == _role(shape)][:1]


def _box(shape: Element) -> ShapeBox | None:
    for frame in (*shape.iterfind(P + "xfrm"), *shape.iterfind(f"*/{A}xfrm")):
        corner, extent = frame.find(A + "off"), frame.find(A + "ext")
        if corner is None or extent is None:
            continue
        try:
            width, height = float(extent.get("cx", "0")), float(extent.get("cy", "0"))
            x, y = float(corner.get("x", "0")) + width / 2, float(corner.get("y", "0")) + height / 2
            degrees = float(frame.get("rot", "0")) / 60_000
        except ValueError:  # a length with a unit, which PowerPoint itself never writes
            continue
        if 45 < degrees % 180 < 135:
            width, height = height, width
        return ShapeBox(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return None


def _table(table: Element, cell_budget: CellBudget) -> DocumentTable:
    rows: list[list[str | None]] = []
    for row in table.iterfind(A + "tr"):
        texts: list[str | None] = []
        for column, cell in enumerate(row.iterfind(A + "tc")):
            if cell.get("hMerge") in _ON:
                texts.append(None)
            elif cell.get("vMerge") in _ON and rows and column < len(rows[-1]):
                above = rows[-1][column]
                texts.append(above and cell_budget.spend(repeated(above)))
            else:
                texts.append(cell_budget.spend(drawings.text(cell)))
        rows.append(texts)
    return DocumentTable(rows)
