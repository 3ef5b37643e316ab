"""Fits the weights that tell a doubt about a wrong answer from one about a right answer."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import optimize

from benchmarks.number_check import corrupted, swapped
from benchmarks.number_weights.fitting import by_group, matrix
from benchmarks.number_weights.options import traced
from graph.grounding.numbers import check

GENERATED = 0.2  # A mistake that a script made counts less than one that a model wrote.
LEAST_DOUBTS = 8  # A trait in fewer doubts gets no weight.
PULL_TO_ONE = 3  # keeps a rare trait from getting an extreme weight


class Doubts(NamedTuple):
    """The doubts about one case."""

    needless: list  # those about the right answer
    of_number: list  # those at the corrupted number
    of_swap: list  # those that the swap added; one of them at least should be reported
    counts_as: float  # how much its two mistakes count


def doubts_of(case):
    reading, of_figures = traced(case)
    of_words, of_number, of_swap = [*check.doubts_of_words(reading)], [], []
    if case.get("number"):
        text, start, end = corrupted(case["says"], *case["number"])
        every = traced(case | {"says": text})[1]
        of_number = [e for e in every if e.problem.start < end and start < e.problem.end]
    if case.get("swap"):
        before = {each.problem.reason: each.strength for each in of_words}
        wrong, _ = traced(case | {"says": swapped(case["says"], case["swap"])})
        every = check.doubts_of_words(wrong)
        of_swap = [each for each in every if each.strength > 2 * before.get(each.problem.reason, 0)]
    counts_as = GENERATED if case.get("generated") else 1
    return Doubts(of_figures + of_words, of_number, of_swap, counts_as)


def fit(cases):
    """A logistic regression, in which the odds of one mistake's doubts are added up."""
    bags = [([each], 0) for case in cases for each in case.needless]
    bags += [
        (each, case.counts_as) for case in cases for each in (case.of_number, case.of_swap) if each
    ]
    bags = [each for each in bags if all(doubt.strength < math.inf for doubt in each[0])]
    traits = [[(f"verdict: {e.kind}", name) for name in e.traits] for bag, _ in bags for e in bag]
    counts = Counter(name for each in traits for name in set(each))
    names = sorted(name for name, count in counts.items() if count >= LEAST_DOUBTS)
    index = {name: at for at, name in enumerate(names)}
    cells = [
        (row, index[name]) for row, each in enumerate(traits) for name in each if name in index
    ]
    has_trait = matrix(cells, len(traits), len(names))
    bag = np.repeat(np.arange(len(bags)), [len(each) for each, _ in bags])
    counts_as = np.array([each or 1 for _, each in bags])
    is_wrong = np.array([each > 0 for _, each in bags])

    def loss(logs):
        odds = np.exp(np.clip(has_trait @ logs, -40, 40))
        total = np.bincount(bag, odds)
        surprise = counts_as @ (np.log1p(total) - is_wrong * np.log(total))
        slope = odds * (counts_as * (1 / (1 + total) - is_wrong / total))[bag]
        return surprise + PULL_TO_ONE * logs @ logs, slope @ has_trait + 2 * PULL_TO_ONE * logs

    best = optimize.minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B")
    return by_group(names, best.x)
