"""What is common to the claims that a word makes, such as "rose", "highest" or "in May"."""

import math
from functools import cache
from typing import NamedTuple

from graph.grounding.numbers.data.series import Series
from graph.grounding.numbers.doubts import Doubt
from graph.grounding.numbers.linking.context import Context
from graph.grounding.numbers.linking.names import words_of
from graph.grounding.numbers.linking.reading import Direction, Problem, Reading
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.prose import Located
from graph.grounding.numbers.weights import ONE, Weight, weigh

_LOOSE = 4  # how much likelier a word claims nothing, if its clause has no figure or label


class Interpretation(NamedTuple):
    """One thing that a word may say of the data."""

    parts: tuple[Weight, ...]
    truth: float  # 1 if the data bear it out, 0 if they contradict it, and 0.5 if they cannot say

    @property
    def weight(self) -> float:
        return math.prod([each.value for each in self.parts])


class Statement(NamedTuple):
    """A word with all its interpretations, and what to report if it is wrong."""

    interpretations: list[Interpretation]
    idle: Weight  # the odds that the word means none of them
    place: Located
    reason: str

    @property
    def doubt(self) -> Doubt:
        weights = [each.weight for each in self.interpretations]
        true = sum(w * each.truth for w, each in zip(weights, self.interpretations, strict=True))
        share = true / sum(weights) if weights else 0.5
        odds = (1 - share + self.idle.value / 2) / (share + self.idle.value / 2)
        return Doubt(odds, Problem(self.place.start, self.place.end, self.reason))


def about_something_else(context: Context, found: list[Interpretation], *traits: str) -> Weight:
    """The odds that a word is not about the results, as in "it matters more"."""
    reading, clause, sentence = context.reading, context.clause, context.sentence
    labels = sum(len(reading.mentions(each, clause)) for each in reading.evidence.tables[:3])
    near, further = (min(2, len(reading.figures(each))) for each in (clause, sentence))
    place = (
        f"{near} figures in the clause, {further} in the sentence",
        f"{min(labels, 2)} labels",
        f"the only sentence: {sentence.end - sentence.start > len(reading.whole) - 4}",
    )
    # The less that points to even the likeliest interpretation, the likelier none is meant.
    best = max(found, key=lambda each: each.weight, default=Interpretation((), 0))
    clarity = [f"it rests on {group}" for part in best.parts for group, _ in part.terms]
    clarity.append(f"it weighs 100 to the {min(4, max(0, round(math.log(best.weight, 100))))}")
    traits = (*traits, *place, *dict.fromkeys(clarity), *context.wording)
    # A word with no figure or label beside it is never clear evidence in a longer answer.
    is_loose = not (near or labels) and len(reading.facts) > 1
    return weigh(f"{context.kind}: no claim", traits) * (Weight(_LOOSE) if is_loose else ONE)


class WordContext(Context):
    """The context of a word for a direction or an extreme."""

    def __init__(self, reading: Reading, word: Direction, kind: str) -> None:
        super().__init__(reading, word, kind)
        self.word, self.said = word, self.clause.of(reading.lower)
        self.own = [f"kind: {word.kind}", f"word: {reading.lower[word.start : word.end]}"]
        self.ways_round = cache(self._ways_round)
        # How well the wording suits one form of claim, such as a comparison of two columns.
        self.form = cache(lambda name: weigh(f"{kind}: {name}", [*self.own, *self.wording]))

    def _ways_round(self, series: Series | None, is_negative: bool) -> list[tuple[int, Weight]]:
        """Whether the word's "more" is a higher value (1) or a lower one (-1), with the odds.

        "Better" is more revenue but less churn, and a loss grows as the profit falls.
        """
        lower, word, said = self.reading.lower, self.word, self.said
        name = series.sources[0].name.lower() if series else ""
        if words.RANK.search(f"{self.sentence.of(lower)} {name.replace('_', ' ')}"):
            return [(0, ONE)]  # A rank may "rise" either way.
        is_of_size = word.kind in ("change", "size")
        may_be_negative = is_negative or (series and series.is_signed)
        if is_of_size and may_be_negative and words.LOSS.search(said):
            return [(-1 if is_negative and not (series and series.is_difference) else 0, ONE)]
        is_a_fall = any(each.search(said) for each in (words.FELL, words.LOST, words.OF_A_FALL))
        is_plain = word.kind in ("change", "size", "sign", "profit")
        is_plain |= word.kind == "speed" and bool(series and series.seconds)
        is_sized = is_negative and (is_a_fall or words.OF_A_CHANGE.search(said))  # "a bigger drop"
        if is_plain and not (is_sized or words.QUALITY.match(lower, word.start)):
            return [(1, ONE)]
        unsigned = sum(not each.sign for each in self.reading.figures(self.clause))
        of_clause = [
            self.own[1],
            f"of something bad: {bool(words.BAD_COLUMN.search(said))}",
            f"of a fall: {is_a_fall}",
            f"figures without a sign: {min(2, unsigned)}",
        ]
        traits = [f"negative: {is_negative}, {each}" for each in of_clause]
        traits += [*self.wording[:6], *(f"column: {each}" for each in words_of(name))]
        if series:
            traits.append(f"a {series.operation}, a duration: {bool(series.seconds)}")
            traits.append(f"better when low: {bool(words.BAD_COLUMN.search(name))}")
            traits.append(f"better when high: {bool(words.GOOD_COLUMN.search(name))}")
        return [(1, ONE), (-1, weigh(f"{word.kind}: reversed", traits))]
