"""The text of charts and SmartArt, which Word and PowerPoint store alike."""

from collections.abc import Iterator

from lxml.etree import _Element as Element

from tools.documents.readers.cells import show
from tools.documents.readers.outline import Block, Table
from tools.documents.readers.prose import RAISED

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}"


def text(element: Element) -> str:
    """The paragraphs in an element, one on each line."""
    lines = ("".join(map(_run, p.iter("{*}t", A + "br", A + "rPr"))) for p in element.iter(A + "p"))
    return "\n".join(filter(str.strip, lines))


def _run(node: Element) -> str:
    if node.tag == A + "rPr":
        return "" if node.get("baseline", "0").startswith(("0", "-")) else RAISED
    return "\n" if node.tag == A + "br" else node.text or ""


def blocks(root: Element) -> Iterator[Block]:
    """A chart as a table of the values that it shows; a diagram as its words."""
    series = list(root.iter(C + "ser"))
    if not series:
        yield text(root)
        return
    labels: dict[int, str] = {}
    columns = []
    for one in series:
        labels = _points(one, "cat", "xVal") | labels
        columns.append(_points(one, "val", "yVal"))
    names = [" ".join(v.text or "" for v in one.iterfind(f"{C}tx//{C}v")) for one in series]
    rows = [
        [labels.get(at, ""), *(column.get(at, "") for column in columns)]
        for at in sorted(set(labels).union(*columns))
    ]
    titles = " ".join(text(title) for title in root.iter(C + "title"))
    yield Table([["Category", *names], *rows], titles)


def _points(series: Element, *tags: str) -> dict[int, str]:
    found: dict[int, str] = {}
    for source in series.iterchildren(*(C + tag for tag in tags)):
        code = source.findtext(f".//{C}formatCode")
        for point in source.iter(C + "pt"):
            at, value = int(point.get("idx", "0")), point.findtext(C + "v") or ""
            if code is not None:
                try:
                    value = show(float(value), code)
                except ValueError:  # such as #N/A
                    continue
            found[at] = f"{value} {found.get(at, '')}".rstrip()
    return found
