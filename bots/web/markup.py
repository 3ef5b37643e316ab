"""Keeps the words of people, rows and the model from acting as markup on the page."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bots.rendering.text import one_line, printable

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds icons, emoji and links even in escaped text. An invisible mark breaks them up.
_SHORTCODE = re.compile(r":(?=[\w+/-])(?!\d\d\b)|(?<=www)\.|@(?=\w)", re.IGNORECASE)


def label(text: str) -> str:
    """One line of text for a Streamlit label, caption or alert, all of which read Markdown."""
    parted = _SHORTCODE.sub("\\g<0>\u2060", one_line(text))
    return _PUNCTUATION.sub(r"\\\g<0>", parted)


def html_of(markdown: str) -> str:
    """Markdown as HTML that loads nothing. Tags and images stay text, and a link shows its host.

    Streamlit's own Markdown would load images, and take two prices for a formula between dollars.
    """
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"]).disable("image")
    parser.validateLink = is_web_link  # type: ignore[method-assign,assignment]
    parser.add_render_rule("link_open", _link_open)
    parser.add_render_rule("link_close", _link_close)
    return str(parser.render(printable(markdown)))


def is_web_link(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and "\\" not in parts.netloc


def link(url: str, text: str) -> str:
    return f"{_anchor(url)}{escape(text)}</a>"


def _anchor(url: str) -> str:
    return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">'


def _link_open(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    return _anchor(str(tokens[at].attrGet("href")))


def _link_close(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    opening = next(each for each in reversed(tokens[:at]) if each.type == "link_open")
    url = str(opening.attrGet("href"))
    if tokens[at - 1].content == url:
        return "</a>"
    return f"</a> ({escape(urlsplit(url).hostname or '')})"
