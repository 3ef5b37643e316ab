"""Decides which doubts about an answer are strong enough to report.

The weights that link words to data are often too sure of themselves. So each doubt is weighed once
more, by how often doubts like it arose in wrong answers and how often in right ones.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.grounding.numbers.linking.reading import Problem
from graph.grounding.numbers.weights import Traits, weigh

# These were set on benchmarks/data. A lower value catches more, and raises more false alarms.
_LEAST_ODDS_OF_FIGURES, _LEAST_ODDS_OF_WORDS = 2.2, 1.7
# In an answer that says only one thing, a doubt of this strength about its words needs no verdict.
_PLAIN_STRENGTH = 5


class Doubt(NamedTuple):
    """A possible problem, with the traits that speak for and against it."""

    kind: str
    strength: float  # how much likelier the words seem if the problem is real
    traits: Traits
    problem: Problem

    @property
    def odds(self) -> float:
        if self.strength == math.inf:
            return math.inf
        return weigh(f"verdict: {self.kind}", self.traits).value

    def is_clear(self, claims: float) -> bool:
        """The more an answer says, the likelier it is that some true part of it looks wrong."""
        if self.kind == "figure":
            return self.odds > _LEAST_ODDS_OF_FIGURES * math.sqrt(max(1, claims) - 0.7)
        is_plain = claims < 2 and self.kind != "column" and self.strength > _PLAIN_STRENGTH
        return is_plain or self.odds > _LEAST_ODDS_OF_WORDS * (claims - 0.6)


def certain(problem: Problem) -> Doubt:
    """A problem that needs no weighing, such as a long figure that follows from nothing."""
    return Doubt("figure", math.inf, (), problem)


def levels(name: str, odds: float, most: int = 14) -> list[str]:
    """Turns a ratio into traits: one for each doubling that it reaches, or each halving."""
    reached = max(-most, min(most, round(math.log2(max(odds, 1e-30)))))
    steps = range(1, reached + 1) if reached > 0 else range(reached, 0)
    return [f"{name}: 2^{each}" for each in steps]


def together(doubts: Sequence[Doubt], language: str) -> Iterator[Doubt]:
    """Adds to each what the others say. A mistake often shows twice, as when two words swap."""
    for each in doubts:
        others = [e for e in doubts if e.problem.start != each.problem.start or e.kind != each.kind]
        other = max(others, key=lambda e: e.strength, default=None)
        traits = ["any", language, *each.traits, *levels("strength", each.strength)]
        if other:
            traits += levels("another doubt", other.strength, 8)
            traits += levels(f"a doubt of {other.kind}", other.strength, 6)
        yield each._replace(traits=traits)
