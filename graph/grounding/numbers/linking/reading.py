"""An answer's text, prepared once for all the steps of the check."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from graph.grounding.numbers.data.evidence import NumberEvidence
from graph.grounding.numbers.data.series import Rows, Series
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.linking.mentions import Mention, mentions_of
from graph.grounding.numbers.linking.names import Name, names_of
from graph.grounding.numbers.text import prose
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.figures import Figure
from graph.grounding.numbers.text.periods import named_periods
from graph.grounding.numbers.text.prose import Located, Span
from graph.grounding.numbers.weights import Weight

QUESTION = Span(-1, 0)  # Mentions in the questions are placed before the answer.


class Fact(NamedTuple):
    """A value that is in the evidence or follows from it, and where it comes from."""

    value: float
    weight: float  # how likely the writer is to mean it here
    stored: float = 0  # the value before it was put in the figure's unit
    parts: tuple[Weight, ...] = ()  # the weights of its unit, its series and its rows
    operation: str = "value"
    table: IndexedResult | None = None
    series: Series | None = None
    rows: Rows = frozenset()
    against: Rows = frozenset()  # the rows that a gap, a change or a ratio compares `rows` with

    @property
    def is_difference(self) -> bool:
        if self.series and self.operation in ("value", "mean", "sum of averages"):
            return self.series.is_difference
        return self.operation in ("gap", "change")

    @property
    def is_cell(self) -> bool:
        is_stored = self.series is not None and self.series.operation == "stored"
        return is_stored and self.operation == "value" and len(self.rows) == 1

    @property
    def is_signed(self) -> bool:
        """Whether its sign is the data's, and not that of the order of a subtraction."""
        return bool(self.table and self.series and (self.is_cell or not self.is_difference))

    def follows(self, other: "Fact") -> int:
        """1 if it is of a later row or column than the other, and -1 if of an earlier one."""
        if not (self.table and self.table is other.table and self.series and other.series):
            return 0
        return self.table.order_in_time(self.rows, other.rows) or self.series.follows(other.series)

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
        self.text = self._prose = prose.only_prose(text)
        self.written: list[Figure] = []  # all that claim something, traced or not
        self.facts: dict[Figure, Fact] = {}
        self._mentions: dict[IndexedResult, list[Mention]] = {}
        self._names: dict[IndexedResult, list[Name]] = {}
        self.periods = named_periods(text, evidence.today)
        self._sentences = self._split(prose.SENTENCE_END)
        self._clauses = self._split(prose.CLAUSE_END)
        self.directions, self.extremes = self._find(words.DIRECTIONS), self._find(words.EXTREMES)

    def _find(self, kinds: dict[str, tuple[re.Pattern[str], re.Pattern[str]]]) -> list[Direction]:
        """The words of these kinds that the text asserts, in order."""
        found = (
            Direction(*match.span(), sign, kind)
            for kind, patterns in kinds.items()
            for pattern, sign in zip(patterns, (1, -1), strict=True)
            for match in list(pattern.finditer(self.lower))[:30]
        )
        kept: list[Direction] = []
        idioms = {each.end() for each in words.PHRASAL.finditer(self.lower)}
        for each in sorted(found, key=lambda each: (each.start, -each.end)):
            kept += [each] * (not kept or each.start >= kept[-1].end)  # "sped up" is one word
        return [each for each in kept if each.end not in idioms and self.is_asserted(each)]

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

    def breaks_between(self, first: Located, second: Located) -> tuple[int, int]:
        """How many sentences, and how many clauses, begin after one part and up to another."""
        sentences, clauses = (
            sum(
                first.start < each.start <= second.start and each.end > each.start + 1
                for each in spans
            )
            for spans in (self._sentences, self._clauses)
        )
        return sentences, clauses

    def unit(self, figure: Figure) -> str:
        """The sign of a currency before the figure, or else the word after it."""
        around = f"{self.lower[figure.start - 1 : figure.start]}#{self.lower[figure.end :][:12]}"
        return "".join(re.findall(r"[$€£¥](?=#)|(?<=#)[* ]*(?:[a-z]+|\w)", around)[:1])

    def seconds(self, figure: Figure) -> float | None:
        """If the figure is a length of time, how many seconds its unit has."""
        after = self.lower[figure.end : figure.end + 24]
        return 1 if figure.kind == "duration" else words.unit_after(after)

    def are_alike(self, a: Figure, b: Figure) -> bool:
        """Whether two figures are written as two values of one column would be."""
        if a.kind != b.kind or a.kind != "plain":
            return a.kind == b.kind
        is_bare = not (self.unit(a) and self.unit(b)) and a.whole == b.whole
        return self.unit(a) == self.unit(b) or (is_bare and a.value / 9 < b.value < a.value * 9)

    def between(self, a: Located, b: Located) -> str:
        return self.masked[min(a.end, b.end) : max(a.start, b.start)]

    @cached_property
    def language(self) -> str:
        """A trait for the verdicts, since the check errs more outside English and Chinese."""
        return f"in another language: {len(words.OTHER_LANGUAGE.findall(self.lower)) > 1}"

    @cached_property
    def masked(self) -> str:
        """The lower-case text with "@" for each label, so that "than @" is one phrase for all."""
        characters = list(self.lower)
        for table in self.evidence.tables[:3]:
            for start, end, column, _, sure in self.mentions(table, Span(0, len(characters))):
                if sure and column not in table.periods:
                    characters[start:end] = "@".ljust(end - start)
        return "".join(characters)

    def is_asserted(self, word: Located) -> bool:
        """Whether the word is in plain prose, and is not denied, supposed or a part of a label."""
        clause = self.clause(word)
        opening = max(clause.start, self.lower.rfind(":", 0, word.start))
        labels = (
            each
            for table in self.evidence.tables
            for each in self.mentions(table, clause)
            if each.column not in table.periods and each.sure
        )
        return not (
            self._prose[word.start].isspace()
            or words.UNREAL.search(self.lower, opening, word.start)
            or words.DENIED_AFTER.search(self.lower, word.end, clause.end)
            or any(each.start <= word.start < each.end for each in labels)
        )

    def mentions(self, table: IndexedResult, within: Span) -> list[Mention]:
        """The mentions of a result's rows in a stretch of the text, in order."""
        if table not in self._mentions:
            asked = mentions_of(table, self.evidence.questions, self.evidence.periods_asked)
            self._mentions[table] = [each._replace(start=-1, end=-1) for each in asked]
            self._mentions[table] += mentions_of(table, self.whole, self.periods)
        found = self._mentions[table]
        first, last = (bisect_left(found, at, key=lambda each: each.start) for at in within)
        return found[first:last][:40]

    def names(self, table: IndexedResult) -> list[Name]:
        """The words of a result's column names, in the questions and then in the text."""
        if table not in self._names:
            asked = names_of(table, self.evidence.questions.lower(), self.evidence.periods_asked)
            self._names[table] = [each._replace(start=-1, end=-1) for each in asked]
            self._names[table] += names_of(table, self.lower, self.periods)
        return self._names[table]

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
