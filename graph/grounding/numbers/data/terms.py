"""What the words in columns' names mean: what they measure, and whether more of it is better.

A line of terms.txt has a word, what it measures, "+" if more is better or "-" if less is, and the
other English and Chinese words that an answer may use for it. A dot stands for "not known".
"""

import re
from collections import Counter, defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

_FILE = Path(__file__).with_name("terms.txt")
_WORD = re.compile(r"p\d\d|[a-z]{2,}|(?=([^\x00-\x7f]{2})([^\x00-\x7f]?))")


class Term(NamedTuple):
    measures: str  # money, count, time, rate, score, size or rank
    merit: str
    synonyms: tuple[str, ...] = ()


def term(word: str) -> Term | None:
    """The entry for a lower-case word or for its singular."""
    known = _terms()
    return known.get(word) or known.get(word.removesuffix("s"))


@lru_cache(maxsize=2048)
def terms_in(text: str) -> list[Term]:
    """The entries for a text's words, in order. A Chinese word has two or three characters."""
    found = (
        term(each[0]) if each[0] else term(each[1] + each[2]) or term(each[1])
        for each in _WORD.finditer(text.lower())
    )
    return [each for each in found if each]


def merit_of(text: str) -> str:
    """The first and the last of its words' signs, such as "-+" for `late_orders`."""
    signs = [each.merit for each in terms_in(text) if each.merit != "."]
    return "".join(dict.fromkeys(signs[:1] + signs[-1:]))


@cache
def _terms() -> dict[str, Term]:
    found = {}
    translated: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for line in _FILE.read_text("utf-8").splitlines()[1:]:
        word, measures, merit, synonyms = line.split("|")
        found[word] = Term(measures, merit, tuple(synonyms.split()))
        for each in found[word].synonyms:
            translated[each] += [(measures, merit)] * (not each.isascii())
    # A Chinese word means what most of the English ones that list it mean.
    chinese = {k: Term(*Counter(own).most_common(1)[0][0]) for k, own in translated.items() if own}
    return chinese | found
