"""An answer's text, prepared once for all the steps of the check."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from graph.grounding.numbers import prose
from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.evidence import NumberEvidence
from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.mentions import Mention, mentions_of
from graph.grounding.numbers.prose import Located, Span
from graph.grounding.numbers.series import Rows, Series
from graph.grounding.numbers.tables import IndexedResult

QUESTION = Span(-1, 0)  # Mentions in the questions are placed before the answer.


class Fact(NamedTuple):
    """A value that is in the evidence or follows from it, and where it comes from."""

    value: float
    weight: float  # how likely the writer is to mean it here
    traits: tuple[str, ...] = ()  # what the weight was made from; see `weights`
    operation: str = "value"
    table: IndexedResult | None = None
    series: Series | None = None
    rows: Rows = frozenset()
    against: Rows = frozenset()  # the rows that a gap, a change or a ratio compares `rows` with
    operands: tuple[Figure | None, ...] = ()  # for arithmetic, those that the answer states

    @property
    def is_difference(self) -> bool:
        if self.series and self.operation in ("value", "mean"):
            return self.series.is_difference
        return self.operation in ("gap", "change")

    @property
    def is_cell(self) -> bool:
        is_stored = self.series is not None and self.series.operation == "stored"
        return is_stored and self.operation == "value" and len(self.rows) == 1

    def is_like(self, other: "Fact") -> bool:
        """Whether the two measure the same thing, though perhaps for other rows."""
        return (
            self.table is not None
            and self.series is other.series
            and self.operation == other.operation
        )


class Problem(NamedTuple):
    """A part of the answer that the evidence does not support."""

    start: int
    end: int
    reason: str  # for the model
    nearest: str | None = None


class Direction(NamedTuple):
    """A word such as "rose" (a change over time), "less" (a comparison) or "lowest"."""

    start: int
    end: int
    sign: int
    kind: str  # a key of `vocabulary.DIRECTIONS` or `vocabulary.EXTREMES`


class Reading:
    """The text, the rows that it names, and the facts that its figures have been traced to."""

    def __init__(self, text: str, evidence: NumberEvidence) -> None:
        self.whole, self.evidence = text, evidence
        self.lower = "".join(character.lower()[0] for character in text)  # of the same length
        self.text = prose.only_prose(text)
        self.written: list[Figure] = []  # all that claim something, traced or not
        self.facts: dict[Figure, Fact] = {}
        self._mentions: dict[IndexedResult, list[Mention]] = {}
        self._sentences = self._split(prose.SENTENCE_END)
        self._clauses = self._split(prose.CLAUSE_END)
        self.directions = self.find(words.DIRECTIONS)

    def find(self, kinds: dict[str, tuple[re.Pattern[str], re.Pattern[str]]]) -> list[Direction]:
        """The words of these kinds that the text asserts, in order."""
        found = (
            Direction(*match.span(), sign, kind)
            for kind, patterns in kinds.items()
            for pattern, sign in zip(patterns, (1, -1), strict=True)
            for match in list(pattern.finditer(self.lower))[:30]
        )
        return sorted(filter(self._is_asserted, found))

    def _split(self, ends: re.Pattern[str]) -> list[Span]:
        edges = [0, *(at for each in ends.finditer(self.whole) for at in each.span())]
        edges.append(len(self.whole))
        return [Span(*each) for each in zip(edges[::2], edges[1::2], strict=True)]

    def blank(self, spans: Iterable[Located]) -> None:
        """Hides the parts of `text` that have been dealt with, such as dates."""
        characters = list(self.text)
        for span in spans:
            characters[span.start : span.end] = " " * (span.end - span.start)
        self.text = "".join(characters)

    def sentence(self, part: Located) -> Span:
        """The sentence, line or table row that holds `part`."""
        return _holder(self._sentences, part)

    def clause(self, part: Located) -> Span:
        """The stretch of its sentence that holds `part`, between commas or words such as "and"."""
        return _holder(self._clauses, part)

    def with_antecedent(self, part: Located) -> Span:
        """The sentence, and the one before it in a case like "May was best. It brought in 500"."""
        sentence = self.sentence(part)
        if not words.PRONOUN.match(sentence.of(self.lower)):
            return sentence
        return Span(self.sentence(Span(max(0, sentence.start - 1), 0)).start, sentence.end)

    def between(self, a: Located, b: Located) -> str:
        return self.lower[min(a.end, b.end) : max(a.start, b.start)]

    def _is_asserted(self, word: Located) -> bool:
        """Whether the word is in plain prose, and is not denied, supposed or a part of a label."""
        clause = self.clause(word)
        labels = (each for table in self.evidence.tables for each in self.mentions(table, clause))
        return not (
            self.text[word.start].isspace()
            or words.UNREAL.search(
                self.lower, max(clause.start, self.lower.rfind(":", 0, word.start)), clause.end
            )
            or any(each.start <= word.start < each.end for each in labels)
        )

    def mentions(self, table: IndexedResult, within: Span) -> list[Mention]:
        """The mentions of a result's rows in a stretch of the text, in order."""
        if table not in self._mentions:
            asked = mentions_of(table, self.evidence.questions)
            self._mentions[table] = [each._replace(start=-1, end=-1) for each in asked]
            self._mentions[table] += mentions_of(table, self.whole)
        found = self._mentions[table]
        first, last = (bisect_left(found, at, key=lambda each: each.start) for at in within)
        return found[first:last][:40]

    def figures(self, within: Span) -> list[Figure]:
        """The traced figures in a stretch of the text, in order."""
        return sorted(filter(within.holds, self.facts), key=lambda each: each.start)


def _holder(spans: list[Span], part: Located) -> Span:
    span = spans[bisect_right(spans, part.start, key=lambda each: each.start) - 1]
    return Span(max(span.start, part.start - prose.REACH), min(span.end, part.start + prose.REACH))


def distance(a: Located, b: Located) -> int:
    return max(a.start - b.end, b.start - a.end)


def sign(value: float) -> int:
    return (value > 0) - (value < 0)
