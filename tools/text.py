"""Text helpers that every layer shares: shortening, code, Han characters and words."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable

ELLIPSIS = "…"
# Ranges for a character class. Stored search terms and wording keys depend on them.
HAN = "\u3400-\u4dbf\u4e00-\u9fff"
HAN_CHARACTER = re.compile(f"[{HAN}]")

_NUMBER = re.compile(r"[-+]?\.?\d(?:[.,]?\d|[eE][-+]?\d)*")


def shorten(text: str, limit: float, size: Callable[[str], float] | None = None) -> str:
    """`text`, or its start and an ellipsis if it is over the limit.

    By default the result is for people to read: it has at most `limit` characters, the ellipsis
    included, and is cut neither inside a grapheme nor inside a number. With `size`, which must
    count at least 1 for each character, the limit is a budget for the part that is kept.
    """
    most = int(limit)
    if size:
        ends = range(1, min(len(text), most) + 1)
        end = bisect_right(ends, limit, key=lambda end: size(text[:end]))
        return text if end == len(text) else text[:end] + ELLIPSIS
    if len(text) <= most:
        return text
    from wcwidth import iter_graphemes

    end = 0
    for grapheme in iter_graphemes(text[: most + 1]):
        if end + len(grapheme) >= most:
            break
        end += len(grapheme)
    for number in _NUMBER.finditer(text, 0, end + 3):
        if number.start() < end < number.end():
            end = number.start()
    return text[:end].rstrip() + ELLIPSIS


def code(name: str) -> str:
    """A name as inline code, where no platform makes a link or a style of it."""
    return "`" + " ".join(name.replace("`", "'").split()) + "`"


def fence(text: str, syntax: str = "") -> str:
    """A code block that `text` cannot end.

    Slack and Discord end one at any three backticks, so a longer marker would not do.
    """
    inert = re.sub("`{3,}", lambda run: "\u200b".join(run[0]), text)
    return f"```{syntax}\n{inert}\n```"


def character_pairs(run: str) -> list[str]:
    """Every two neighbouring characters, which stand in for words where no dictionary is used."""
    return [run[at : at + 2] for at in range(max(len(run) - 1, 1))]


def split_words(
    text: str,
    split_han: Callable[[str], Iterable[str]] = character_pairs,
    *,
    digits: bool = True,
    han: str = HAN,
) -> list[str]:
    """The words of `text`, in order. The caller normalises case and accents first.

    Chinese has no spaces, so `split_han` divides each unbroken run of the characters in `han`.
    Without `digits`, a digit separates words as punctuation does.
    """
    separators = r"\W_" if digits else r"\W\d_"
    words: list[str] = []
    for run, word in re.findall(f"([{han}]+)|([^{separators}{han}]+)", text):
        words += split_han(run) if run else [word]
    return words


def first_few(items: Iterable[str], most: int, rest: str = " and {count} more") -> str:
    """The first `most` items, separated by commas, and then `rest` if there are more."""
    listed = list(items)
    more = len(listed) - most
    return ", ".join(listed[:most]) + rest.format(count=more) * (more > 0)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
