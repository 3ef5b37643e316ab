"""Where the code fences and pipe tables are in a model's Markdown."""

import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token


class Fence(NamedTuple):
    """A fenced code block, and its place in the text."""

    start: int  # line numbers; the end is exclusive
    end: int
    marker: str
    info: str
    code: str
    closed: bool


class PipeTable(NamedTuple):
    """A Markdown table, and its place in the text."""

    start: int
    end: int
    lines: list[list[str]]  # the header, then the rows, as plain text
    right: list[bool]  # the columns that the author aligned to the right


def lines_of(text: str) -> list[str]:
    """Lines with their ends, numbered as the parser numbers them."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def fences_in(text: str) -> list[Fence]:
    if "```" not in text and "~~~" not in text:
        return []
    found = []
    for token in _parser().disable("inline").parse(text + "\n"):
        if token.type == "fence" and token.map:
            start, end = token.map
            closed = end - start == token.content.count("\n") + 2
            found.append(Fence(start, end, token.markup, token.info, token.content, closed))
    return found


def tables_in(text: str) -> list[PipeTable]:
    if "|" not in text:
        return []
    source = lines_of(text)
    tables: list[PipeTable] = []
    for token, following in pairwise(_parser().enable("table").parse(text)):
        if token.type == "table_open" and token.map:
            tables.append(PipeTable(token.map[0], token.map[1], [], []))
        elif token.type == "tr_open" and token.map:
            table, number = tables[-1], token.map[0]
            line = source[number].lstrip("> \t").rstrip().removeprefix("|").removesuffix("|")
            # A sentence straight after a table parses as a row, and surplus cells are dropped.
            # Either would lose words, so the table ends before such a line.
            surplus = table.lines and len(re.findall(r"(?<!\\)\|", line)) >= len(table.right)
            if surplus or "|" not in source[number]:
                tables[-1] = table = table._replace(end=min(number, table.end))
            if inside := number < table.end:
                table.lines.append([])
        elif token.type in ("th_open", "td_open") and inside:
            tables[-1].lines[-1].append(_plain(following))
            if token.type == "th_open":
                tables[-1].right.append(token.attrGet("style") == "text-align:right")
    return [table for table in tables if table.lines]


def _parser() -> MarkdownIt:
    # Chat clients know no HTML, so a tag must not hide the blocks that follow it.
    return MarkdownIt("commonmark", {"html": False})


def _plain(inline: Token) -> str:
    parts, target = [], ""
    for child in inline.children or ():
        if child.type == "link_open":
            target = "" if child.markup == "autolink" else f" ({child.attrGet('href')})"
        parts.append(target if child.type == "link_close" else child.content)
    return "".join(parts)
