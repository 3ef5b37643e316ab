"""Weighs which measure a word such as "longer" or "worst" is said of, and which way it points."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from graph.grounding.numbers.data.series import Series
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.data.terms import merit_of, terms_in
from graph.grounding.numbers.doubts import levels
from graph.grounding.numbers.linking.context import Context
from graph.grounding.numbers.linking.links import tokens
from graph.grounding.numbers.linking.names import words_of
from graph.grounding.numbers.linking.reading import Direction, Reading, sign
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.prose import Located
from graph.grounding.numbers.weights import ONE, Traits, Weight, weigh
from graph.grounding.numbers.words.statements import Interpretation, Statement


class Way(NamedTuple):
    """Whether a word's "more" is a higher value (1) or a lower one (-1), and how sure that is."""

    sign: int
    weight: Weight
    traits: Traits


class WordContext(Context):
    """The context of a word. Each kind of word has its own weights, and those that all share."""

    def __init__(self, reading: Reading, word: Direction, kind: str) -> None:
        super().__init__(reading, word)
        self.kind = kind
        self.word, self.said = word, self.clause.of(reading.lower)
        self.text = reading.lower[word.start : word.end] if word.kind != "sign" else "a sign"
        self.own = [
            f"kind: {word.kind}",
            f"word: {self.text}",
            *(f"{self.text}: {each}" for each in self.adjacent),
            *(f"{word.kind}: {each}" for each in self.adjacent[6:]),
            f"in a column's name: {self._is_in_a_name()}, {word.kind}",
        ]
        self.shapes = {"stored", "ratio", "count"}  # of the series that it may be about
        self.ways_round = cache(self._ways_round)
        self.suits = cache(self._suits)
        # How well the wording suits one form of claim, such as a comparison of two columns.
        self.form = cache(lambda name: self.weigh(name, [*self.own, *self.wording]))
        # The measure is often named right beside the word, as in "the most expensive".
        after = reading.lower[word.end : min(self.clause.end, word.end + 16)]
        before = reading.lower[max(self.clause.start, word.start - 16) : word.start]
        self._next = next(iter(tokens(after)), "")
        self._beside = [*terms_in(after)[:1], *terms_in(before)[-1:]]

    def weigh(self, group: str, traits: Traits, among: float = 1) -> Weight:
        return weigh(f"word: {group}", traits, among) * weigh(f"word, {self.kind}: {group}", traits)

    def weigh_link(self, group: str, traits: Traits) -> Weight:
        # A word finds its label or its column much as a figure does, and figures are more common.
        return super().weigh_link(group, traits) * self.weigh(group, traits)

    def _statement(
        self, found: list[Interpretation], place: Located, why: str, *traits: str
    ) -> Statement:
        reading, clause, sentence = self.reading, self.clause, self.sentence
        labels = sum(len(reading.mentions(each, clause)) for each in reading.evidence.tables[:3])
        near, further = (min(2, len(reading.figures(each))) for each in (clause, sentence))
        traits = (
            *self.own,
            *traits,
            f"{near} figures in the clause, {further} in the sentence",
            f"{min(labels, 2)} labels",
            f"the only sentence: {sentence.end - sentence.start > len(reading.whole) - 4}",
            f"supposed: {bool(words.SUPPOSED.search(sentence.of(reading.lower)))}",
        )
        idle = self.weigh("no claim", (*traits, *self.wording))
        return Statement(self.kind, self.word, (*traits, *self.adjacent), found, idle, place, why)

    def _is_in_a_name(self) -> bool:
        names = (e for table in self.reading.evidence.tables[:3] for e in self.reading.names(table))
        return any(e.start < self.word.end and self.word.start < e.end for e in names)

    def likeliest_series(self, table: IndexedResult, most: int) -> list[tuple[Series, Weight]]:
        """The columns that it may be about, with the simple rates and those that are quoted."""
        quoted = {each.series for each in self.neighbours.values()}
        every = [
            each
            for each in table.series
            if each in quoted or each.shape in self.shapes or each.baseline > 0
        ]
        shapes, found = Counter(each.shape for each in every), []
        first = next((e.series for e in self.reading.facts.values() if e.table is table), None)
        for each in every:
            traits = [
                f"{each.shape}, quoted: {each in quoted}",
                f"sorted by: {each is table.sorted_by}",
                f"quoted first: {each is first}",
                f"the first column: {[each] == table.measures[:1]}",
                f"the last column: {[each] == table.measures[-1:]}",
            ]
            weight = self.weigh("series", traits, among=shapes[each.shape])
            found.append((each, weight * self.suits(each) * self.series(table, each)))
        return sorted(found, key=lambda each: -each[1].value)[:most]

    def _suits(self, series: Series) -> Weight:
        """How well the word suits what the series measures, as "longest" suits a duration."""
        measures, word = series.measures, self.text
        traits = [
            f"{self.word.kind}: {measures}",
            f"{self.word.kind}, good or bad: {bool(series.merit)}",
            f"{word}: {measures}",
            f"{word}: {series.merit}",
            f"{word} {self._next}: {measures}",
            *(f"beside a word for {each.measures}: {measures}" for each in self._beside),
            *(f"{word}: named {each}" for each in words_of(series.name)),
        ]
        return self.weigh("measure", traits)

    def _ways_round(self, series: Series | None, *values: float) -> list[Way]:
        """Both ways: "better" is more revenue but less churn, and a loss grows as the profit falls.

        `values` are the signs of what is compared.
        """
        lower, word, said = self.reading.lower, self.word, self.said
        name = series.sources[0].name.lower() if series else ""
        is_a_quality = bool(words.QUALITY.match(lower, word.start))
        kind = "quality" if is_a_quality else word.kind
        others = lower[self.clause.start : word.start] + " " + lower[word.end : self.clause.end]
        merit, of_clause = series.merit if series else "", merit_of(others)
        is_a_fall = any(each.search(others) for each in (words.FELL, words.LOST, words.OF_A_FALL))
        unsigned = sum(not each.sign for each in self.reading.figures(self.clause))
        by_sign = [
            kind,
            self.text,
            f"{kind}, of a loss: {bool(words.LOSS.search(others))}",
            f"{kind}, of a fall: {is_a_fall}, of a change: {bool(words.OF_A_CHANGE.search(said))}",
            f"{kind}, said of: {of_clause}",
            f"figures without a sign: {min(2, unsigned)}",
        ]
        is_a_rank = words.RANK.search(f"{self.sentence.of(lower)} {name.replace('_', ' ')}")
        traits = [
            *(f"signs {values}: {each}" for each in by_sign),
            *(f"{kind}: {each}" for each in (*self.adjacent, *words_of(name))),
            f"{self.text} {self._next}",
            f"{self.text}, a column: {merit}",
            f"{kind}, a column: {merit}",
            f"{kind}, a column: {merit}, said of: {of_clause}",
            f"{kind}, a rank: {bool(is_a_rank)}",
            f"any {kind}",
        ]
        if series:
            traits += (f"{each}, of {series.measures}" for each in (kind, self.text))
            traits.append(f"{kind}, a column: {merit}, of {series.measures}")
        timed = any(map(self.reading.seconds, self.reading.figures(self.sentence)))
        traits.append(f"{kind}, a figure is a time: {timed}")
        # A plain "rose" or "more" is hardly ever said of a positive value that fell.
        is_plain = kind in ("change", "size", "sign") and values[0] > 0
        odds = self.weigh("reversed", traits, among=30 if is_plain else 1)
        return [
            Way(1, ONE, levels("this way round", 1 / odds.value, 8)),
            Way(-1, odds, levels("this way round", odds.value, 8)),
        ]


def signs(*values: float) -> tuple[int, ...]:
    return tuple(sorted(map(sign, values)))
