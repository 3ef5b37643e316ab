"""Cuts running text into chunks: at paragraphs, then at sentences, then at words."""

import re
import unicodedata
from collections.abc import Iterator

LIMIT = 1000  # in Latin characters
_OVERLAP = 120  # a phrase up to this long is whole in some chunk, wherever a paragraph is cut
_WIDE_WEIGHT = 2.5
_WIDE = re.compile("[\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_PARAGRAPH = re.compile(r"\n\s*\n")
_LINE_PARAGRAPH = re.compile(r"[.!?。！？][\"'”’）)]?[ \t]*\n")
_SENTENCE = re.compile(r"[.!?][\"'”’)]?\s|[。！？；][”’）]?")
_LINE = re.compile(r"\n")
_WORD = re.compile(r"[\s，、：]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # from a terminal
_BREAK = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")


def clean(text: str) -> str:
    """Normalises line breaks and accents, and removes invisible characters."""
    text = _INVISIBLE.sub("", _BREAK.sub("\n", _COLOUR.sub("", text)))
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def size(text: str) -> float:
    """The length in Latin characters. A Chinese character counts as 2.5 of them."""
    if text.isascii():
        return len(text)
    return len(text) + (_WIDE_WEIGHT - 1) * len(_WIDE.findall(text))


def spans(text: str, limit: float = LIMIT) -> Iterator[tuple[int, int]]:
    """The start and end of each chunk. Chunks overlap only where a paragraph had to be cut."""
    start = 0
    while True:
        while start < len(text) and text[start].isspace():
            start += 1
        if start == len(text):
            return
        end, following = _cut(text, start, limit)
        yield start, start + len(text[start:end].rstrip())
        start = following


def _cut(text: str, start: int, limit: float) -> tuple[int, int]:
    """Where this chunk ends, and where the next one starts."""
    end = _reach(text, start, limit)
    if end == len(text):
        return end, end
    half = (start + end) // 2
    for pattern in (_PARAGRAPH, _LINE_PARAGRAPH):
        if cut := _last(pattern, text, start, end + 2):
            reach = _reach(text, cut, limit)
            next_fits = reach == len(text) or pattern.search(text, cut, reach + 2)
            if cut >= half or next_fits:
                return cut, cut
    cut = _pause(text, half, end)
    back = cut - _reach(text[start:cut][::-1], 0, _OVERLAP)
    floor = max(start + (cut - start) // 3, back - _OVERLAP)
    return cut, max(_pause(text, floor, back), start + 1)


def _pause(text: str, start: int, end: int) -> int:
    """The last sentence end in the range, or else line end, or else word end, or `end`."""
    pauses = (_last(pattern, text, start, end) for pattern in (_SENTENCE, _LINE, _WORD))
    return next(filter(None, pauses), end)


def _reach(text: str, start: int, limit: float) -> int:
    """The furthest end of a piece that begins at `start` and keeps to the limit."""
    end = min(len(text), start + int(limit))
    while (excess := size(text[start:end]) - limit) > 0:
        end -= max(1, int(excess / _WIDE_WEIGHT))
    return end


def _last(pattern: re.Pattern[str], text: str, start: int, end: int) -> int | None:
    return max((match.end() for match in pattern.finditer(text, start, end)), default=None)
