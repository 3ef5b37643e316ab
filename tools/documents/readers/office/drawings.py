"""The text of shapes, charts and SmartArt, which all Office programs store alike."""

from collections.abc import Iterator, Sequence

from lxml.etree import Element

from tools.documents.readers.chunking.outline import Block, DocumentTable
from tools.documents.readers.formatting import equations, inline, symbols
from tools.documents.readers.formatting.inline import Position, TextRun
from tools.documents.readers.formatting.numbering import spell
from tools.documents.readers.office.cells import show

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}"
_NUMBER_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter"}
_NUMBER_STYLES |= {"romanLc": "lowerRoman", "romanUc": "upperRoman"}


def text(element: Element, inherited: Sequence[Element] = ()) -> str:
    """The paragraphs in an element, one on each line.

    `inherited` has the list styles of the placeholders that a shape is based on, nearest first.
    """
    lines = []
    counts: dict[int, int] = {}  # the last automatic number at each level
    own_style = element.findall(f"*/{A}lstStyle")
    for paragraph in element.iter(A + "p"):
        layers = paragraph.findall(A + "pPr")
        level = int(layers[0].get("lvl", "0")) if layers else 0
        styles = [
            found
            for style in (*own_style, *inherited)
            for found in style.iterfind(f"{A}lvl{level + 1}pPr")
        ]
        defaults = [found for style in styles for found in style.iterfind(A + "defRPr")]
        line = inline.join(_runs(paragraph, defaults))
        if line.strip():
            lines.append(_label(layers + styles, level, counts) + line)
    return "\n".join(lines)


def _runs(parent: Element, defaults: list[Element]) -> Iterator[TextRun]:
    for node in parent.iterchildren("*"):
        if node.tag in (A + "r", A + "fld"):
            yield _run(node.findtext(A + "t") or "", node.findall(A + "rPr") + defaults)
        elif node.tag == A + "br":
            yield TextRun("\n")
        elif node.tag.startswith(equations.M):
            yield TextRun(equations.omml(node), apart=True)
        elif not node.tag.endswith("}Fallback"):
            yield from _runs(node, defaults)


def _run(words: str, layers: list[Element]) -> TextRun:
    def first(name: str, path: str = ".") -> str:
        values = (found.get(name) for layer in layers for found in layer.iterfind(path))
        return next(filter(None, values), "")

    baseline = float(first("baseline").rstrip("%") or 0)
    position: Position = "^" if baseline > 0 else "_" if baseline < 0 else ""
    words = symbols.shown(words, first("typeface", A + "latin"), first("typeface", A + "sym"))
    return TextRun(words, first("strike") in ("sngStrike", "dblStrike"), position)


def _label(layers: list[Element], level: int, counts: dict[int, int]) -> str:
    """A paragraph's automatic number, or its bullet if that says yes or no."""
    tags = A + "buNone", A + "buAutoNum", A + "buChar"
    bullet = next((found for layer in layers for found in layer.iterchildren(*tags)), None)
    previous = counts.get(level)
    for ended in [at for at in counts if at >= level]:
        del counts[ended]
    if bullet is None:
        return ""
    if bullet.tag == A + "buAutoNum":
        counts[level] = int(bullet.get("startAt", "1")) if previous is None else previous + 1
        kind = bullet.get("type", "")
        number = spell(counts[level], _NUMBER_STYLES.get(kind[:7], ""))
        return f"{'(' * ('Both' in kind)}{number}{')' if 'Paren' in kind else '.'} "
    fonts = (font.get("typeface") for layer in layers for font in layer.iterfind(A + "buFont"))
    mark = symbols.shown(bullet.get("char", ""), next(fonts, None))
    return f"{mark} " if mark in symbols.MARKS else ""


def blocks(root: Element) -> Iterator[Block]:
    """A chart as a table of the values that it shows; a diagram as its words."""
    series = list(root.iter(C + "ser"))
    if not series:
        yield "\n".join(filter(None, map(text, _diagram_points(root) or [root])))
        return
    # Series share a table only if they agree on the categories. Those of a scatter chart may not.
    groups: list[tuple[dict[int, str], list[Element]]] = []
    for one in series:
        labels = _points(one, "cat", "xVal")
        if not groups or any(groups[-1][0].get(at, t) != t for at, t in labels.items()):
            groups.append(({}, []))
        groups[-1][0].update(labels)
        groups[-1][1].append(one)
    titles = " ".join(text(title) for title in root.iter(C + "title"))
    for labels, group in groups:
        columns = [_points(one, "val", "yVal") for one in group]
        names = [" ".join(v.text or "" for v in one.iterfind(f"{C}tx//{C}v")) for one in group]
        rows = [
            [labels.get(at, ""), *(column.get(at, "") for column in columns)]
            for at in sorted(set(labels).union(*columns))
        ]
        yield DocumentTable([["Category", *names], *rows], titles)


def _diagram_points(root: Element) -> list[Element]:
    """SmartArt's items in the order of its outline. The file has them in order of creation."""
    points = {point.get("modelId"): point for point in root.iter(DIAGRAM + "pt")}
    children: dict[str | None, list[str | None]] = {}
    links = (link for link in root.iter(DIAGRAM + "cxn") if link.get("type", "parOf") == "parOf")
    for link in sorted(links, key=lambda link: int(link.get("srcOrd", "0"))):
        children.setdefault(link.get("srcId"), []).append(link.get("destId"))
    stack = [name for name, point in points.items() if point.get("type") == "doc"]
    ordered = []
    while stack:
        if (name := stack.pop()) in points:
            ordered.append(points.pop(name))
            stack += reversed(children.get(name, []))
    return [*ordered, *points.values()]


def _points(series: Element, *tags: str) -> dict[int, str]:
    found: dict[int, str] = {}
    for source in series.iterchildren(*(C + tag for tag in tags)):
        code = source.findtext(f".//{C}formatCode")
        for point in source.iter(C + "pt"):
            at, value = int(point.get("idx", "0")), point.findtext(C + "v") or ""
            if code is not None:
                try:
                    value = show(float(value), point.get("formatCode", code))
                except ValueError:  # such as #N/A
                    continue
            found[at] = f"{value} {found.get(at, '')}".rstrip()
    return found
