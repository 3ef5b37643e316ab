"""Decides which doubts about an answer's words are strong enough to report."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graph.grounding.numbers.linking.reading import Problem

# These were set on benchmarks/data. A lower value catches more, and raises more false alarms.
_LEAST_ODDS = 15
_PER_CLAIM = 2  # how fast the odds that are needed grow with the number of claims, as a power
_SECOND_DOUBT = 0.3  # how much another doubt in the same answer adds to one, as a power


class Doubt(NamedTuple):
    """A problem, with how much likelier the words are if it is real than if it is not."""

    odds: float
    problem: Problem


def reported(doubts: Iterable[Doubt], claims: float) -> Iterator[Problem]:
    """The problems to report in an answer that makes this many claims, the likeliest first.

    The more an answer says, the likelier it is that some true part of it looks wrong. But a mistake
    often shows twice, as when "rose" and "fell" are exchanged.
    """
    ranked = sorted(doubts, key=lambda each: -each.odds)
    for each in ranked:
        other = next((e.odds for e in ranked if e.problem.start != each.problem.start), 1)
        odds = each.odds * max(1, min(other, each.odds)) ** _SECOND_DOUBT
        if odds / claims**_PER_CLAIM > _LEAST_ODDS:
            yield each.problem
