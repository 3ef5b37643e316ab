"""All that an answer's numbers may rest on."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from datetime import date
from functools import cached_property

from graph.grounding.numbers.dates import Calendar
from graph.grounding.numbers.figures import Figure, narrow, values
from graph.grounding.numbers.partial import split_notes
from graph.grounding.numbers.tables import IndexedResult, topics
from tools.results import QueryResult

# varchar(100) is no fact about the data.
_TYPE_SIZE = re.compile(
    r"(?:char|character|varying|numeric|decimal|time|timestamp|interval|bit|vector)\([\d, ]+\)",
    re.IGNORECASE,
)
_STAMP = re.compile(r"(?<=\d{4})-\d\d-\d\d|\d\d:\d\d(?::\d\d)?")
# What a query filters or cuts by is fine to repeat. What it merely selects is not a finding.
_CONDITION = re.compile(
    r"(?:[<>=]|[*/](?!\s*(?:100|1)(?:\.0*)?\b)|\b(?:limit|offset|first|interval|like|ilike|ntile|percentile_\w+)\b|_date\s*-)"
    r"[\s(]*(?:'[^']{0,80}'|-?[\d.]+)|\bbetween\s+\S+\s+and\s+\S+|\bin\s*\([^()a-z]{0,400}\)"
    r"|\b(?:then|else)\s+'[^']{0,80}'",
    re.IGNORECASE,
)
_ENGLISH = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_SPELLED = {word: value for value, word in enumerate(_ENGLISH.split(), 2)} | {
    "one": 1,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "sixty": 60,
    "ninety": 90,
    "hundred": 100,
    "thousand": 1000,
    "million": 10**6,
    "twice": 2,
    "dozen": 12,
}
_HAN_DIGITS = dict(zip("一二三四五六七八九两", (*range(1, 10), 2), strict=True))
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_IN_WORDS = re.compile(
    rf"\b(?:{'|'.join(_SPELLED)})\b|(?!一[^十百千万亿])[一二三四五六七八九两十][一二三四五六七八九两零十百千万亿]{{0,12}}"
)
_CLAUSE = re.compile(r"[\n。]|\. ")
_QUESTION_CHARS = 600


class NumberEvidence:
    """`results` come newest first. `texts` are whatever else the model read, but no answers.

    `fresh` is how many of the results this turn found. Given any, a small number is traced to an
    earlier turn's result only where the answer points back to it.
    """

    def __init__(
        self, results: Sequence[QueryResult], texts: Sequence[str], today: date, fresh: int = 0
    ) -> None:
        self.tables = [IndexedResult(result) for result in results]
        self.earlier = self.tables[fresh:] if fresh else []
        self.fresh = fresh
        noted = [split_notes(text) for text in texts]
        self._texts = [text for text, _ in noted]
        # How many rows were fetched of a result that was cut off, or were shown of a long one.
        self.partial_counts = {count for _, counts in noted for count in counts}
        self.partial_counts |= {table.size for table in self.tables if table.cut_off}
        self.partial_counts |= {len(t.shown) for t in self.tables if len(t.shown) < t.size}
        self._today = today

    @cached_property
    def prose(self) -> str:
        return narrow("\n".join(self._texts))

    @cached_property
    def cell_text(self) -> str:
        return "\n".join(table.words for table in self.tables).lower()

    @cached_property
    def calendar(self) -> Calendar:
        data = [table.words for table in self.tables]
        labels = (each for table in self.tables for each in table.series if not each.is_id)
        data += [f"{value:g}" for each in labels for value in each.present]
        asked = [self.prose, *(table.result.sql for table in self.tables)]
        return Calendar("\n".join(data), "\n".join(asked), self._today)

    @cached_property
    def hidden_calendar(self) -> Calendar:
        """Of the newest result's other rows: only its range, which an answer may well give."""
        cells = [cell for table in self.tables[:1] for cell in table.hidden_text()]
        stamps = [cell for cell in cells if _STAMP.match(cell, 4)]
        return Calendar(f"{min(stamps)}\n{max(stamps)}" if stamps else "", "", self._today)

    @cached_property
    def stated(self) -> list[float]:
        """The numbers in the texts, in order of size."""
        found = set(values(_STAMP.sub(" ", _TYPE_SIZE.sub(" ", self.prose))))
        for text in self._texts:
            if len(text) <= _QUESTION_CHARS:  # "top five" is answered with "top 5"
                found.update(_spelled(word) for word in _IN_WORDS.findall(text.lower()))
        return sorted(found)

    def states_in_context(self, value: float, sentence: str) -> bool:
        """Whether a short text has the value, or a line on the same subject in a long one."""
        short, lines = self._stated_where
        return value in short or any(topic in sentence for topic in lines.get(value, ()))

    @cached_property
    def _stated_where(self) -> tuple[set[float], dict[float, set[str]]]:
        short: set[float] = set()
        lines: dict[float, set[str]] = {}
        for text in map(narrow, self._texts):
            if len(text) <= _QUESTION_CHARS:
                short.update(values(text), map(_spelled, _IN_WORDS.findall(text.lower())))
                continue
            for line in _CLAUSE.split(text):
                found = set(values(line[:2000]))
                words = topics(line[:2000]) if found else set()
                for value in found:
                    lines.setdefault(value, set()).update(words)
        return short, lines

    @cached_property
    def conditions(self) -> list[float]:
        """The queries' thresholds and limits, and the numbers in their columns' names."""
        parts = [part for table in self.tables for part in _CONDITION.findall(table.result.sql)]
        parts += [column.name for table in self.tables for column in table.result.columns]
        return sorted(set(values(_STAMP.sub(" ", " ; ".join(parts)))))

    @cached_property
    def in_cells(self) -> list[float]:
        """The numbers inside text cells."""
        return sorted(set(values(_STAMP.sub(" ", self.cell_text))))


def among(ordered: Sequence[float], figure: Figure, factor: float = 1) -> float | None:
    """A value, times `factor`, that the figure can stand for."""
    at = bisect_left(ordered, figure.low / factor)
    fits = at < len(ordered) and figure.fits(ordered[at] * factor)
    return ordered[at] * factor if fits else None


def _spelled(word: str) -> int:
    if word in _SPELLED:
        return _SPELLED[word]
    total = digit = 0
    for character in word:
        unit = _HAN_UNITS.get(character)
        if unit is None:
            digit = _HAN_DIGITS.get(character, 0)
        else:
            total = (total + digit) * unit if unit >= 10**4 else total + (digit or 1) * unit
            digit = 0
    return total + digit
