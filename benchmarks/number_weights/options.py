"""Lists each claim's interpretations ("options"), with the credit that each gets in the fitting."""

import math
from typing import NamedTuple

from benchmarks.number_check import evidence_of
from graph.grounding.numbers import check
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.reading import Reading
from graph.grounding.numbers.text.figures import narrow, spellings
from graph.grounding.numbers.values.facts import FULL_DEPTH, USUAL_DEPTH, Search
from graph.grounding.numbers.values.tracing import chance, underived

# The credit of an option that is not the labelled one, since a label can be wrong or too narrow.
ALSO_TRUE, NOT_MEANT = 0.02, 0.002


class Option(NamedTuple):
    weight: float
    parts: tuple
    credit: float  # from 0, if the writer cannot have meant it, to 1


def traced(case):
    """The answer with its figures traced, and the doubts about them."""
    readings = [Reading(each, evidence_of(case)) for each in spellings(narrow(case["says"]))]
    found = [(each, [*check.doubts_of_figures(each)]) for each in readings]
    return min(found, key=lambda each: len(each[0].written) - len(each[0].facts))


def of_figures(reading, case):
    """Yields each figure's options, after that of having no fact. All that it fits get credit."""
    for figure in reading.written:
        claim, fact = Claim(reading, figure), reading.facts.get(figure)
        if fact and fact.is_cell and not figure.coarse:
            facts = Search(claim, 1e30).cells().near
        else:
            depth = USUAL_DEPTH if fact and fact.weight > 0.01 else FULL_DEPTH
            facts = Search(claim, 1e30, depth).everything().near
        options = [Option(e.weight, e.parts, float(figure.fits(e.value))) for e in facts]
        yield Option(1, (underived(claim),), chance(figure)), options


def of_words(reading, case):
    """The same for words. A word fits half its options by chance, so labels say which is meant.

    A case's `meanings` has, for each labelled word, where it starts and ends and the values that it
    compares or ranks. They are none if it claims nothing.
    """
    for statement in check.statements(reading):
        word, every = statement.word, statement.interpretations
        labels = case.get("meanings", ())
        meant = next((e for start, end, e in labels if start < word.end and word.start < end), None)
        fits = [e.truth and any(is_same(e.values, one) for one in meant or ()) for e in every]
        if meant == []:
            idle, credits = 1, [NOT_MEANT * each.truth for each in every]
        elif any(fits):
            idle, credits = (
                NOT_MEANT,
                [f or ALSO_TRUE * e.truth for f, e in zip(fits, every, strict=True)],
            )
        else:  # It has no label, or its meaning is not among the options.
            idle, credits = 0.5, [each.truth for each in every]
        options = [Option(e.weight, e.parts, c) for e, c in zip(every, credits, strict=True)]
        yield Option(1, (statement.idle,), idle), options


def is_same(values, meant):
    """Whether two comparisons are one, in any unit. Either may be a stored difference against 0."""
    if not values:
        return False
    if len(values) == 1 or len(meant) == 1:  # an extreme
        return _is_close(values[0], meant[0], 0.004)
    (a, b), (x, y) = values, meant
    if b and y:
        return math.isclose((a - b) / b, (x - y) / y, rel_tol=0.03)
    if not (b or y):
        return _is_close(a, x, 0.01)
    stored, (subject, base) = (a, meant) if y else (x, values)
    return any(_is_close(stored, (subject - base) / by, 0.03) for by in (1, base))


def _is_close(a, b, share):
    return any(math.isclose(abs(a), abs(b) * by, rel_tol=share) for by in (1, 100, 0.01, 1e4, 1e-4))
