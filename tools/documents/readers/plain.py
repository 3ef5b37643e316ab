"""Plain text and Markdown."""

import re
from collections.abc import Iterator

from lxml.html.defs import tags
from markdown_it import MarkdownIt

from tools.documents.readers import html, outline
from tools.documents.readers.document import Passage
from tools.documents.readers.prose import clean, spans

_FRONT_MATTER = re.compile(r"---\n(\w[\w -]*:.*?)\n---\n", re.DOTALL)
# Left open, each of these hides what follows it, or has it read as source.
_ENCLOSING = "script|style|template|noscript|nav|xml|select|title|textarea|iframe|xmp|plaintext"


def text_passages(text: str) -> list[Passage]:
    return list(_by_lines(clean(text)))


def markdown_passages(text: str) -> list[Passage]:
    # Left as it is, front matter would be a rule and then a heading.
    text = clean(text)
    front = _FRONT_MATTER.match(text)
    # At its limit the parser drops the rest of the file, and by default that is ten lists deep.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    # "<region>" in a sentence is a placeholder far more often than a tag.
    parser.add_render_rule("html_inline", lambda _, tokens, at, *__: _tag(tokens[at].content))
    page = _unclosed_as_text(parser.render(text[front.end() :] if front else text))
    return outline.passages([front[1] if front else "", *html.blocks(page)])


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
