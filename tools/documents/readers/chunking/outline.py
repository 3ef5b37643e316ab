"""Turns a run of headings, paragraphs and tables into passages, placed by their headings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tools.documents.readers.chunking.prose import LIMIT, clean, one_line, size
from tools.documents.readers.chunking.tables import Cells, chunks, numbered
from tools.documents.readers.document import Passage
from tools.documents.readers.formatting.inline import split
from tools.text import shorten

_HEADING = 150  # anything longer is a paragraph in a heading's style


class Heading(NamedTuple):
    """A heading in a document. Level 1 is the outermost."""

    level: int
    text: str


class DocumentTable(NamedTuple):
    """A table in a document, as rows of cell texts."""

    rows: Sequence[Cells]
    caption: str = ""


Block = Heading | DocumentTable | str


def passages(blocks: Iterable[Block], place: str | None = None) -> list[Passage]:
    """Each chunk opens with its heading. The place is the heading path, unless one is given."""
    found: list[Passage] = []
    for path, content in _sections(blocks):
        here = place or " > ".join(shorten(heading.text, 80, size) for heading in path) or "body"
        lead = path[-1].text if path else ""
        texts = list(_chunks(content, lead)) or filter(None, [lead])
        found += (Passage(text, here) for text in texts)
    return found


def flatten(blocks: Iterable[Block]) -> str:
    """Blocks as the text of one table cell."""
    texts = []
    for block in blocks:
        if isinstance(block, DocumentTable):
            rows = (", ".join(filter(None, row)) for row in block.rows)
            texts += [block.caption, "; ".join(rows)]
        else:
            texts.append(block if isinstance(block, str) else block.text)
    return one_line(" ".join(texts))


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[list[Heading], list[DocumentTable | str]]]:
    path: list[Heading] = []
    content: list[DocumentTable | str] = []
    unsaid: list[str] = []  # headings with nothing but a subheading under them
    for block in blocks:
        if isinstance(block, Heading) and not 0 < size(one_line(block.text)) <= _HEADING:
            block = block.text
        if isinstance(block, Heading):
            if path and not content and block.level > path[-1].level:
                unsaid.append(path[-1].text)
            else:
                yield path, [*unsaid, *content]
                content, unsaid = [], []
            path = [above for above in path if above.level < block.level]
            path.append(Heading(block.level, one_line(block.text)))
        elif isinstance(block, DocumentTable):
            content.append(block)
        elif text := clean(block).strip("\n").rstrip():
            content.append(text)
    yield path, [*unsaid, *content]


def _chunks(content: list[DocumentTable | str], lead: str) -> Iterator[str]:
    caption = ""
    runs = [list(run) for _, run in groupby(content, type)]
    for run in runs:
        if paragraphs := [block for block in run if isinstance(block, str)]:
            # A short line just above a table says what the table is.
            if run is not runs[-1] and size(paragraphs[-1]) <= _HEADING:
                caption = paragraphs.pop()
            yield from (f"{lead}\n{text}".lstrip() for text in split("\n\n".join(paragraphs)))
        for table in (block for block in run if isinstance(block, DocumentTable)):
            title = "\n".join(filter(None, [lead, caption, one_line(table.caption)]))
            texts = [chunk.text for chunk in chunks(numbered(table.rows), title)]
            yield from texts or (split(title, LIMIT) if title != lead else [])
            caption = ""
