"""An answer's text, prepared once for all the steps of the check."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from graph.grounding.numbers import prose
from graph.grounding.numbers.evidence import NumberEvidence
from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.mentions import Mention, mentions_of
from graph.grounding.numbers.prose import Located, Span
from graph.grounding.numbers.series import AMOUNT, Factors, Rows, Series
from graph.grounding.numbers.tables import IndexedResult
from graph.grounding.numbers.vocabulary import CHANGE_COLUMN, PRONOUN


class Fact(NamedTuple):
    """A value that is in the evidence or follows from it, and where it comes from."""

    value: float
    cost: float  # roughly, how many other values are as natural a thing to say here
    operation: str = "value"
    factors: Factors = AMOUNT
    table: IndexedResult | None = None
    series: Series | None = None
    rows: Rows = frozenset()
    against: Rows = frozenset()  # the rows that a gap, a change or a ratio compares `rows` with
    figures: tuple[Figure | None, ...] = ()  # for arithmetic, the operands that the answer states
    is_converted: bool = False  # to another unit

    @property
    def is_difference(self) -> bool:
        if self.series is None or self.operation not in ("value", "mean"):
            return self.operation in ("gap", "change")
        return self.series.operation in ("gap", "change") or bool(
            CHANGE_COLUMN.search(self.series.name.lower())
        )

    @property
    def is_cell(self) -> bool:
        is_stored = self.series is not None and self.series.operation == "stored"
        return (
            is_stored
            and not self.is_converted
            and self.operation == "value"
            and len(self.rows) == 1
        )


class Problem(NamedTuple):
    """A part of the answer that the evidence does not support."""

    start: int
    end: int
    reason: str  # for the model
    nearest: str | None = None


class Reading:
    """The text, the rows that it names, and the facts that its figures have been traced to."""

    def __init__(self, text: str, evidence: NumberEvidence) -> None:
        self.whole, self.evidence = text, evidence
        self.lower = "".join(character.lower()[0] for character in text)  # of the same length
        self.text = prose.only_prose(text)
        self.facts: dict[Figure, list[Fact]] = {}  # the likeliest fact comes first
        self._mentions: dict[IndexedResult, list[Mention]] = {}

    def blank(self, spans: Iterable[Located]) -> None:
        """Hides the parts of `text` that have been dealt with, such as dates."""
        characters = list(self.text)
        for span in spans:
            characters[span.start : span.end] = " " * (span.end - span.start)
        self.text = "".join(characters)

    def sentence(self, part: Located) -> Span:
        return prose.sentence(self.whole, part)

    def clause(self, part: Located) -> Span:
        return prose.clause(self.whole, part)

    def with_antecedent(self, part: Located, table: IndexedResult) -> Span:
        """The sentence, and the one before it in a case like "May was best. It brought in 500"."""
        sentence = self.sentence(part)
        if self.mentions(table, sentence) or not PRONOUN.match(sentence.of(self.lower)):
            return sentence
        before = max(0, sentence.start - 2)
        return Span(self.sentence(Span(before, before)).start, sentence.end)

    def mentions(self, table: IndexedResult, within: Span) -> list[Mention]:
        """The mentions of a result's rows. Those in the questions come before position 0."""
        if table not in self._mentions:
            asked = mentions_of(table, self.evidence.questions)
            self._mentions[table] = [each._replace(start=-1, end=-1) for each in asked]
            self._mentions[table] += mentions_of(table, self.whole)
        found = self._mentions[table]
        first, last = (bisect_left(found, at, key=lambda each: each.start) for at in within)
        return found[first:last]

    def figures(self, within: Span) -> list[Figure]:
        """The traced figures in a stretch of the text, in order."""
        return sorted(filter(within.holds, self.facts), key=lambda each: each.start)


def distance(a: Located, b: Located) -> int:
    return max(a.start - b.end, b.start - a.end)
