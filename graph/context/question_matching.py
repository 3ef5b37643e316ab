"""Comparing two texts by their words, in English and Chinese."""

import re
import unicodedata
from collections.abc import Iterator

from tools.text import HAN, split_words

NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_ENDING = re.compile(r"(?<=..)[es]{0,4}(?:(?<=...)(?:ed|ings?))?$")
_FILLER = frozenset(
    "a an the of in on for by to and or is are was were do does did what which who how many much "  # noqa: SIM905
    "me show list give our we with per each all there".split()
)


def wording_of(text: str) -> str:
    """The text without case, extra spaces or closing mark. Other signs stay: > 5 is not < 5."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip("?.!。 ")
    return re.sub(f"(?<=[{HAN}]) | (?=[{HAN}])", "", text)


def words_of(text: str) -> Iterator[str]:
    """English words without their endings, and Chinese as pairs of characters."""
    for word in split_words(unicodedata.normalize("NFKC", text).casefold()):
        if word not in _FILLER:
            # Rough, but the same for both forms: purchase(s), status(es), category and categories.
            yield re.sub("y$", "i", _ENDING.sub("", word))


def numbers_of(text: str) -> set[str]:
    """Its numbers, with 1,200.50 and 1200.5 as one."""
    numbers = (each.replace(",", "") for each in NUMBER.findall(text))
    return {each.rstrip("0").rstrip(".") if "." in each else each for each in numbers}
