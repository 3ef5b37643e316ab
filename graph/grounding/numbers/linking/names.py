"""Finds where an answer uses the words of a result's column names, or their translations."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from graph.grounding.numbers.data.series import Series
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.data.terms import term
from graph.grounding.numbers.text.periods import NamedPeriod, period_in_name

_SYNONYMS = Path(__file__).with_name("synonyms.txt")
_NO_NAME = {"avg", "sum", "num", "cnt", "per", "the", "and", "for", "usd", "eur", "pct"}


class Name(NamedTuple):
    """A word in the answer that is also in the names of some columns."""

    start: int
    end: int
    word: str
    columns: frozenset[Series]
    is_a_synonym: bool = False

    @property
    def traits(self) -> tuple[str, ...]:
        return f"of {min(len(self.columns), 3)} columns", f"a synonym: {self.is_a_synonym}"


def names_of(table: IndexedResult, lower: str, periods: list[NamedPeriod]) -> list[Name]:
    """Each such word in a lower-case text, in order."""
    having = defaultdict(set)
    found: list[Name] = []
    for column in (*table.measures, *table.joined):
        for word in words_of(column.name):
            having[word].add(column)
    for word, columns in having.items():
        found += (
            Name(*match.span(), word, frozenset(columns), not match.lastindex)
            for match in list(pattern_of(word).finditer(lower))[:20]
        )
    # "Revenue" names the column `revenue`, and not also `sales`, for which it is a synonym.
    exact = {each.start for each in found if not each.is_a_synonym}
    found = [each for each in found if not (each.is_a_synonym and each.start in exact)]
    dated = [(e, its) for e in (*table.measures, *table.joined) if (its := period_in_name(e.name))]
    for said in periods if dated else ():
        if same := frozenset(
            e for e, its in dated if its.days(said.year or 2000) == said.days(its.year or 2000)
        ):
            found.append(Name(said.start, said.end, "a period", same))
    return sorted(found, key=lambda each: each.start)


@lru_cache(maxsize=1024)
def words_of(name: str) -> list[str]:
    """The words in a column's name. Chinese has no spaces, so there each two characters are one."""
    found = re.findall(r"[a-z]{3,}|\d{1,3}(?!\d)(?<!\d{4})(?<![qh]\d)", name.lower())
    found += re.findall(r"(?=([^\x00-\x7f]{2}))", name)
    return [each for each in dict.fromkeys(found) if each not in _NO_NAME][:8]


def synonyms(word: str) -> list[str]:
    """The other English and Chinese words for a common term of business."""
    known = _synonyms()
    return known.get(word) or known.get(word.removesuffix("s"), [])


@cache
def _synonyms() -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for line in _SYNONYMS.read_text("utf-8").splitlines()[1:]:
        for word in line.split():
            found[word] += (each for each in line.split() if each != word)
    return found


@lru_cache(maxsize=1024)
def pattern_of(word: str) -> re.Pattern[str]:
    """Finds a word of a column's name, in its first group, or one of its synonyms."""
    if word.isdigit():
        return re.compile(rf"(?<![\d.,])({word})(?![\d%]|[.,]\d)")
    known = term(word)
    own, *others = (
        rf"(?<![a-z]){each[: max(4, len(each) - 3)].replace('_', '[ -]')}[a-z]*"
        if each.isascii()
        else re.escape(each)
        for each in dict.fromkeys((word, *synonyms(word), *(known.synonyms if known else ())))
    )
    return re.compile("|".join((f"({own})", *others)))
