"""Web pages, as a reader sees them: no scripts, styles or hidden parts."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from tools.documents.readers.document import Unreadable
from tools.documents.readers.outline import Block, Heading, Table, flatten
from tools.documents.readers.prose import RAISED, clean
from tools.documents.readers.tables import Allowance

_CHARSET = re.compile(rb"<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*[\"']?([\w-]+)", re.I)
_HIDDEN = re.compile(r"display\s*:\s*none", re.I)
_UNSEEN = {"script", "style", "template", "noscript", "nav", "xml", "select"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "details"),
    *("div", "dl", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "main", "ol", "p", "section", "table", "td", "th", "title", "tr", "ul"),
}
_EDGES = dict.fromkeys(("br", "dd", "dt", "li", "summary", "text"), "\n")
_EDGES |= dict.fromkeys(("del", "s", "strike"), "~~")
_ROWS = "tr | *[not(self::table)]/tr | form/*/tr | */form/tr"
# A table of one column, or around headings, only lays out the page.
_IS_DATA = f"({_ROWS})/*[2] and not(.//h1 | .//h2 | .//h3)"


def declared_encoding(data: bytes) -> str | None:
    match = _CHARSET.search(data[:8192])
    return match[1].decode() if match else None


def blocks(text: str) -> list[Block]:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    # Browsers show what follows an early closing tag; the parser would drop it.
    root = etree.fromstring(re.sub(r"(?i)</(html|body)\s*>", "", text).encode() or b" ", parser)
    if any("depth" in entry.message for entry in parser.error_log):
        raise Unreadable("Its tags are nested too deeply. Print it to PDF from a browser.")
    return [] if root is None else _content(root, Allowance())


def _content(root: Element, allowance: Allowance) -> list[Block]:
    """Without recursion, since unclosed tags nest a page hundreds of levels deep."""
    found: list[Block] = []
    words = [_spaced(root.text)]

    def flush() -> None:
        found.append(re.sub(r" *\n[ \n]*", "\n", re.sub(" +", " ", "".join(words))).strip())
        words.clear()

    stack: list[Element | str | None] = list(reversed(root))  # None ends a paragraph
    while stack:
        node = stack.pop()
        if node is None:
            flush()
        elif isinstance(node, str):
            words.append(node)
        else:
            stack.append(_spaced(node.tail))
            if not _is_seen(node):
                continue
            if (block := _block(node, allowance)) is not None:
                flush()
                found.append(block)
                continue
            edge = None if node.tag in _BLOCKS else _EDGES.get(node.tag, "")
            text = f" {node.get('alt')} " if node.get("alt") else node.text
            if node.tag == "ol":
                _number(node)
            elif node.tag == "sup":
                words.append(RAISED)
            stack += [edge, *reversed(node), _spaced(text), edge]
    flush()
    return found


def _block(node: Element, allowance: Allowance) -> Block | None:
    if node.tag in _HEADINGS:
        return Heading(_HEADINGS[node.tag], flatten(_content(node, allowance)).rstrip("¶"))
    if node.tag == "pre":
        return "".join(node.itertext())
    if node.tag == "table" and node.xpath(_IS_DATA):
        captions = (flatten(_content(part, allowance)) for part in node.findall("caption"))
        return Table(list(_rows(node, allowance)), " ".join(captions))
    return None


def _number(items: Element) -> None:
    """People ask about "step 3", and only the browser knows which that is."""
    for number, item in enumerate(items.iterchildren("li"), _count(items, "start")):
        opening = (
            item[0] if len(item) and item[0].tag == "p" and not _spaced(item.text).strip() else item
        )
        opening.text = f"{number}. {clean(opening.text or '')}"


def _rows(table: Element, allowance: Allowance) -> Iterator[list[str]]:
    above: dict[int, tuple[int, str]] = {}  # by column: the last row that a cell spans, its text
    rows = filter(_is_seen, table.xpath(_ROWS))
    for number, row in enumerate(rows):
        above = {column: span for column, span in above.items() if span[0] >= number}
        texts = {column: allowance.spend(text) for column, (_, text) in above.items()}
        column = 0
        for cell in filter(_is_seen, row.iterchildren("td", "th")):
            text = flatten(_content(cell, allowance))
            while column in texts:
                column += 1
            for _ in range(min(_count(cell, "colspan"), 1000)):
                texts[column] = allowance.spend(text)
                above[column] = number + _count(cell, "rowspan") - 1, text
                column, text = column + 1, ""
        yield [texts.get(at, "") for at in range(max(texts, default=-1) + 1)]


def _count(node: Element, name: str) -> int:
    digits = re.match(r"\s*(\d{1,6})", node.get(name, ""))
    return max(int(digits[1]), 1) if digits else 1


def _is_seen(node: Element) -> bool:
    return (
        isinstance(node.tag, str)
        and node.tag not in _UNSEEN
        and node.get("hidden") is None
        and not _HIDDEN.search(node.get("style", ""))
    )


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")
