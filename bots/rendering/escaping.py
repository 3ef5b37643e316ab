"""Keeps text from the data, the model or a person from being read as Markdown."""

import re

from bots.rendering.text import one_line
from tools.text import shorten

# An underscore inside a word, a lone "<" and a lone "&" mean nothing, and read better unescaped.
_MARKDOWN = re.compile(r"[\\`*~|\[\]]|(?<![^\W_])_|_(?![^\W_])|<(?=\S)|&(?=#?\w+;)")


def escape_markdown(text: str) -> str:
    """Keeps text within a line from being read as Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", text)


def escaped_line(text: str, limit: int = 100) -> str:
    return escape_markdown(shorten(one_line(text), limit))
