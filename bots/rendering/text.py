"""Measuring and cleaning text that came from the data or the model."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable

from wcwidth import width

# Platforms written for version 0.1 import these from here.
from tools.text import ELLIPSIS as ELLIPSIS
from tools.text import shorten as shorten

Measure = Callable[[str], int]

_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# These reorder the text around them, so that one cell could disguise its neighbours.
_DIRECTION = re.compile(r"[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# JSON allows these as they are, but a terminal or a reader of lines would obey them.
_OBEYED = re.compile(r"[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def utf16_length(text: str) -> int:
    """The strictest way in which a platform counts characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def display_width(text: str) -> int:
    """Columns in a monospace font, where Chinese and emoji take two."""
    return width(text, control_codes="ignore")


def printable(text: str) -> str:
    """`text` without anything that a terminal or a chat client would obey instead of show."""
    return _CONTROL.sub("\ufffd", _DIRECTION.sub("", _BREAK.sub("\n", text)))


def json_text(value: object) -> str:
    """JSON on one line, with Chinese left readable."""
    text = json.dumps(value, ensure_ascii=False)
    return _OBEYED.sub(lambda char: f"\\u{ord(char[0]):04x}", text)


def one_line(text: str) -> str:
    return printable(text).strip().replace("\n", " ↵ ").replace("\t", " ")


def most(available: int, fits: Callable[[int], bool]) -> int:
    """The largest count up to `available` that fits, or 0. Never tries one far too large."""
    low, high = 0, 1
    while high <= available and fits(high):
        low, high = high, high * 2
    untried = range(low + 1, min(high, available + 1))
    return low + bisect_left(untried, True, key=lambda count: not fits(count))
