"""Reads plain text and Markdown."""

import re
from collections import deque
from collections.abc import Iterator

from lxml.html.defs import tags
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType

from tools.documents.readers.chunking import outline
from tools.documents.readers.chunking.prose import clean, spans
from tools.documents.readers.document import Passage
from tools.documents.readers.text import html

_FRONT_MATTER = re.compile(r"---\n(\w[\w -]*:.*?)\n---\n", re.DOTALL)
# Left open, each of these hides what follows it, or has it read as source.
_ENCLOSING = "script|style|template|noscript|nav|xml|select|title|textarea|iframe|xmp|plaintext"
_CONTAINER = re.compile(
    rf"(?i)<(/?)(?:div|section|aside|details|table|del|s|strike|{_ENCLOSING})[\s>]"
)
_WINDOW = 100_000  # characters of Markdown that are parsed at once


def text_passages(text: str) -> list[Passage]:
    return list(_by_lines(clean(text)))


def markdown_passages(text: str) -> list[Passage]:
    return outline.passages(_markdown_blocks(clean(text)))


def _markdown_blocks(text: str) -> Iterator[outline.Block]:
    # Left as it is, front matter would be a rule and then a heading.
    if front := _FRONT_MATTER.match(text):
        yield front[1]
        text = text[front.end() :]
    # At its limit the parser drops the rest of the file, and by default that is ten lists deep.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    # "<region>" in a sentence is a placeholder far more often than a tag.
    parser.add_render_rule("html_inline", lambda _, tokens, at, *__: _tag(tokens[at].content))
    links: EnvType = {}
    if len(text) > _WINDOW and "]:" in text:  # a link may be defined long after it is used
        with parser.reset_rules():
            parser.disable("inline")
            deque(_in_parts(parser, text, links), maxlen=0)
    pages: list[str] = []
    depth = 0
    styled = re.search(
        r"(?im)^ *<style[\s>]", text
    )  # its rules may hide or strike text in any part
    for tokens in _in_parts(parser, text, links):
        pages.append(parser.renderer.render(tokens, parser.options, links))
        # An HTML element around several parts may hide them, so they are read together.
        for token in tokens:
            if token.type == "html_block":
                for closing in _CONTAINER.findall(token.content):
                    depth = max(0, depth + (-1 if closing else 1))
        if not (depth or styled):
            yield from html.blocks(_unclosed_as_text("".join(pages)))
            pages.clear()
    yield from html.blocks(_unclosed_as_text("".join(pages)))


def _in_parts(parser: MarkdownIt, text: str, links: EnvType) -> Iterator[list[Token]]:
    """The tokens of one part after another. All at once, they take 200 times the file's size.

    The last block, list item or table row of a window may be incomplete, so the next window
    starts with it.
    """
    start, window = 0, _WINDOW
    header = ""  # of a table that goes on from the previous part
    number: int | None = None  # at which a numbered list goes on
    while True:
        end = text.find("\n", start + window) + 1 or len(text)
        source = header + text[start:end]
        tokens = parser.parse(source, links)
        if number is not None:
            tokens[0].attrs["start"] = number
        if end == len(text):
            yield tokens
            return
        starts = [at for at in range(len(tokens)) if _can_start_part(tokens, at)]
        if not starts:
            window *= 2
            continue
        cut = starts[-1]
        outer = max(at for at in range(cut + 1) if tokens[at].level == 0)
        lines = source.split("\n")
        start = end - len("\n".join(lines[_first_line(tokens[cut]) :]))
        window, header, number, closing = _WINDOW, "", None, []
        if tokens[cut].type == "tr_open":
            top = _first_line(tokens[outer])
            header, closing = "\n".join([*lines[top : top + 2], ""]), tokens[-2:]
        elif tokens[cut].type == "list_item_open":
            closing = tokens[-1:]
            if tokens[outer].type == "ordered_list_open":
                items = sum(t.type == "list_item_open" and t.level == 1 for t in tokens[outer:cut])
                number = int(tokens[outer].attrs.get("start", 1)) + items
        yield tokens[:cut] + closing


def _can_start_part(tokens: list[Token], at: int) -> bool:
    """Any outermost block but the first, or a later item or row of one."""
    token = tokens[at]
    if at == 0 or token.nesting < 0:
        return False
    place = (tokens[at - 1].type, token.level)
    return token.level == 0 or place in (("list_item_close", 1), ("tr_close", 2))


def _first_line(token: Token) -> int:
    assert token.map  # every token that opens a block has one
    return token.map[0]


def _tag(source: str) -> str:
    name = re.match(r"</?([\w-]+)", source)
    return source if not name or name[1].lower() in tags else source.replace("<", "&lt;")


def _unclosed_as_text(page: str) -> str:
    closed = {tag[1].lower(): tag.start() for tag in re.finditer(rf"(?i)</({_ENCLOSING})\b", page)}
    return re.sub(
        rf"(?i)<({_ENCLOSING})\b",
        lambda tag: tag[0] if tag.start() < closed.get(tag[1].lower(), 0) else f"&lt;{tag[1]}",
        page,
    )


def _by_lines(text: str) -> Iterator[Passage]:
    first, counted = 1, 0
    for start, end in spans(text):
        first, counted = first + text.count("\n", counted, start), start
        last = first + text.count("\n", start, end)
        yield Passage(
            text[start:end], f"line {first}" if first == last else f"lines {first}-{last}"
        )
