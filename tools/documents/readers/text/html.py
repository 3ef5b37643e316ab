"""Reads web pages as a person sees them: no scripts, styles or hidden parts."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml import etree
from lxml.etree import Element

from tools.documents.readers.chunking.outline import Block, DocumentTable, Heading, flatten
from tools.documents.readers.chunking.tables import CellBudget, repeated
from tools.documents.readers.document import Unreadable
from tools.documents.readers.formatting import equations, inline, symbols
from tools.documents.readers.formatting.inline import Position, TextRun
from tools.documents.readers.formatting.numbering import spell
from tools.documents.readers.text.css import Stylesheet

_UNSEEN = {"script", "style", "template", "noscript", "nav", "xml", "datalist", "rp"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "details"),
    *("div", "dl", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "main", "ol", "p", "section", "table", "td", "th", "title", "tr", "ul"),
}
_EDGES = dict.fromkeys(("br", "dd", "dt", "li", "summary", "text"), "\n")
_EDGES |= dict.fromkeys(("button", "label", "tspan"), " ")
_STRIKING = {"del", "s", "strike"}
_POSITIONS: dict[str, Position] = {"sup": "^", "super": "^", "sub": "_"}
_LIST_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_ALL_ROWS = 10**9  # what rowspan="0" means
_ROWS = "tr | *[not(self::table)]/tr | form/*/tr | */form/tr"
# A table of one column, or around headings, only lays out the page.
_IS_DATA = f"({_ROWS})/*[2] and not(.//h1 | .//h2 | .//h3)"


class _Format(NamedTuple):
    """What an element's text inherits from the elements around it."""

    struck: bool = False
    position: Position = ""
    font: str = ""
    in_flex: bool = False  # its parent lays it out as a box of its own
    invisible: bool = False  # unlike `display: none`, a descendant can undo this

    def visible(self, text: str | None) -> str:
        return "" if self.invisible else text or ""

    def run(self, text: str | None) -> TextRun:
        text = self.visible(text)
        return TextRun(symbols.shown(_spaced(text), self.font), self.struck, self.position)


def blocks(text: str) -> list[Block]:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    # Browsers show what follows an early closing tag; the parser would drop it.
    root = etree.fromstring(re.sub(r"(?i)</(html|body)\s*>", "", text).encode() or b" ", parser)
    if any("depth" in entry.message for entry in parser.error_log):
        raise Unreadable("Its tags are nested too deeply. Print it to PDF from a browser.")
    return [] if root is None else _Page(root).content(root, _Format())


class _Page:
    def __init__(self, root: Element) -> None:
        self._stylesheet = Stylesheet(root)
        self._cell_budget = CellBudget()
        self._labels: dict[Element, str] = {}  # the numbers of list items still to be read

    def content(self, root: Element, form: _Format) -> list[Block]:
        """The element's blocks. It avoids recursion, since unclosed tags nest very deeply."""
        found: list[Block] = []
        runs = [form.run(root.text)]
        label = ""

        def flush() -> None:
            text = re.sub(r" *\n[ \n]*", "\n", re.sub(" +", " ", inline.join(runs))).strip()
            found.append(text)
            runs.clear()

        # None ends a paragraph, and a string replaces the list number that is waiting for text.
        stack: list[tuple[Element, _Format] | TextRun | str | None]
        stack = [(child, form) for child in reversed(root)]
        while stack:
            item = stack.pop()
            if item is None:
                flush()
                continue
            if isinstance(item, str):
                label = item
                continue
            if isinstance(item, TextRun):
                if label and item.text.strip():
                    runs.append(TextRun(label))
                    label = ""
                runs.append(item)
                continue
            node, outer = item
            stack.append(outer.run(node.tail))
            style = self._style(node)
            if style is None:
                continue
            form = _format(node, style, outer)
            if node in self._labels:
                label = form.visible(self._labels.pop(node))
                stack.append("")  # an empty item's number must not pass to the text after it
            if (block := self._block(node, form)) is not None:
                flush()
                if label and flatten([block]):
                    block, label = _with_label(block, label), ""
                found.append(block)
            elif (whole := self._inline(node, form)) is not None:
                stack += reversed(whole)
            else:
                if node.tag == "ol":
                    self._number(node)
                edge = _edge(node, style, outer)
                text = f" {node.get('alt')} " if node.get("alt") else node.text
                stack += [edge, *((child, form) for child in reversed(node)), form.run(text), edge]
        flush()
        return found

    def _style(self, node: Element) -> dict[str, str] | None:
        """The element's CSS properties, or None if a reader does not see it."""
        if not isinstance(node.tag, str) or node.tag in _UNSEEN or node.get("hidden") is not None:
            return None
        style = self._stylesheet.properties(node)
        is_hidden = style.get("display") == "none"
        is_hidden &= node.tag != "body"  # pages hide their whole body until a script has run
        is_hidden |= node.tag == "dialog" and node.get("open") is None
        # KaTeX draws each equation a second time, beside its MathML.
        return None if is_hidden or node.get("class") == "katex-html" else style

    def _seen(self, nodes: Iterable[Element], outer: _Format) -> Iterator[tuple[Element, _Format]]:
        for node in nodes:
            if (style := self._style(node)) is not None:
                yield node, _format(node, style, outer)

    def _block(self, node: Element, form: _Format) -> Block | None:
        if node.tag in _HEADINGS:
            return Heading(_HEADINGS[node.tag], flatten(self.content(node, form)).rstrip("¶"))
        if node.tag == "pre":
            return inline.join(self._preformatted(node, form))
        if node.tag == "table" and node.xpath(_IS_DATA):
            captions = self._seen(node.findall("caption"), form)
            caption = " ".join(flatten(self.content(*each)) for each in captions)
            return DocumentTable(list(self._rows(node, form)), caption)
        return None

    def _preformatted(self, root: Element, form: _Format) -> Iterator[TextRun]:
        stack: list[tuple[Element, _Format] | TextRun] = [(root, form)]
        while stack:
            if isinstance(item := stack.pop(), TextRun):
                yield item
                continue
            node, form = item
            text = "\n" if node.tag == "br" else form.visible(node.text)
            yield TextRun(text, form.struck, form.position)
            for child in reversed(node):
                stack.append(TextRun(form.visible(child.tail), form.struck, form.position))
                stack += self._seen([child], form)

    def _inline(self, node: Element, form: _Format) -> list[TextRun] | None:
        """The text of an element that is read as a whole."""
        if node.tag in ("input", "select", "textarea"):
            return [TextRun(form.visible(f" {_field(node)} "), form.struck)]
        if node.tag.rpartition(":")[2] == "math":
            return [TextRun(form.visible(equations.mathml(node).strip()), form.struck, apart=True)]
        if node.tag == "ruby" and not form.invisible:
            guides = node.findall(".//rt")
            ruby = " ".join(flatten(self.content(guide, _Format())) for guide in guides).strip()
            etree.strip_elements(node, "rt", with_tail=False)
            return [TextRun(flatten(self.content(node, _Format())), form.struck, ruby=ruby)]
        return None

    def _number(self, items: Element) -> None:
        """Numbers a list's items as a browser does, since people ask about "step 3"."""
        seen = [item for item, _ in self._seen(items.iterchildren("li"), _Format())]
        step = 1 if items.get("reversed") is None else -1
        number = _count(items, "start", 1 if step == 1 else len(seen))
        for item in seen:
            number = _count(item, "value", number)
            self._labels[item] = f"{spell(number, _LIST_STYLES.get(items.get('type', ''), ''))}. "
            number += step

    def _rows(self, table: Element, form: _Format) -> Iterator[list[str | None]]:
        # By column: the last row that a cell spans, and its text.
        above: dict[int, tuple[int, str | None]] = {}
        group = None
        for number, (row, row_form) in enumerate(self._seen_rows(table, form)):
            if row.getparent() is not group:  # no cell reaches from the head into the body
                group, above = row.getparent(), {}
            above = {column: span for column, span in above.items() if span[0] >= number}
            texts = {column: text for column, (_, text) in above.items()}
            column = 0
            for cell in self._seen(row.iterchildren("td", "th"), row_form):
                text: str | None = flatten(self.content(*cell))
                while column in texts:
                    column += 1
                last = number + (_count(cell[0], "rowspan", 1) or _ALL_ROWS) - 1
                for _ in range(min(max(_count(cell[0], "colspan", 1), 1), 1000)):
                    texts[column], above[column] = text, (last, text and repeated(text))
                    column, text = column + 1, None
                    self._cell_budget.spend("")
            for text in texts.values():
                self._cell_budget.spend(text or "")
            yield [texts.get(at, "") for at in range(max(texts, default=-1) + 1)]

    def _seen_rows(self, table: Element, form: _Format) -> Iterator[tuple[Element, _Format]]:
        """A table's foot is shown last, wherever it stands in the source."""
        for row in sorted(table.xpath(_ROWS), key=lambda row: row.getparent().tag == "tfoot"):
            group = row.getparent()
            for _, outer in [(table, form)] if group is table else self._seen([group], form):
                yield from self._seen([row], outer)


def _with_label(block: Block, label: str) -> Block:
    """The block that starts a list item, with the item's number in front."""
    if isinstance(block, DocumentTable):
        return block._replace(caption=label + block.caption)
    return label + block if isinstance(block, str) else block._replace(text=label + block.text)


def _format(node: Element, style: dict[str, str], outer: _Format) -> _Format:
    decoration = style.get("text-decoration", "line-through" if node.tag in _STRIKING else "")
    position = _POSITIONS.get(node.tag) or _POSITIONS.get(style.get("vertical-align", ""))
    if not position and node.tag in ("span", "small", "a") and _is_short_number(node):
        position = _offset(style)
    font = style.get("font-family") or node.get("face") or outer.font
    # Pages hide their whole body until a script has run.
    visibility = "" if node.tag == "body" else style.get("visibility")
    return _Format(
        outer.struck or "line-through" in decoration,
        position or outer.position,
        font.partition(",")[0].strip("'\" "),
        style.get("display", "").endswith(("flex", "grid")),
        visibility in ("hidden", "collapse")
        or (outer.invisible and visibility not in ("visible", "initial")),
    )


def _is_short_number(node: Element) -> bool:
    return (node.text or "").strip().isdecimal() and len((node.text or "").strip()) <= 3


def _offset(style: dict[str, str]) -> Position:
    """Cents and footnote marks are also raised by `vertical-align: top`, or by a length."""
    align = style.get("vertical-align", "")
    top = style.get("top", "") if style.get("position") == "relative" else ""
    if align.endswith("top") or re.match(r"[0.]*[1-9]", align) or top.startswith("-"):
        return "^"
    return "_" if align.startswith("-") or re.match(r"[0.]*[1-9]", top) else ""


def _edge(node: Element, style: dict[str, str], outer: _Format) -> TextRun | None:
    """What sets an element's text apart from the text around it. None is a paragraph break."""
    if node.tag in _BLOCKS:
        return None
    is_box = outer.in_flex or style.get("display", "inline") not in ("inline", "contents")
    return TextRun(_EDGES.get(node.tag, " " if is_box else ""))


def _field(node: Element) -> str:
    """What a form field shows."""
    if node.tag == "select":
        options = list(node.iter("option"))
        chosen = [option for option in options if option.get("selected") is not None]
        if node.get("multiple") is None:
            chosen = chosen[-1:] or options[:1]
        labels = (_spaced(option.get("label") or option.text).strip() for option in chosen)
        return ", ".join(labels) or inline.unfilled()
    kind = node.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return symbols.UNCHECKED if node.get("checked") is None else symbols.CHECKED
    if kind in ("hidden", "password", "submit", "reset", "button", "image", "file", "search"):
        return ""
    text = _spaced(node.text if node.tag == "textarea" else node.get("value")).strip()
    return text or inline.unfilled(node.get("placeholder", ""))


def _count(node: Element, name: str, default: int) -> int:
    digits = re.match(r"\s*(\d{1,6})", node.get(name, ""))
    return int(digits[1]) if digits else default


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")
