"""Turns the claims' options into sparse matrices, and finds the weights that suit them best."""

import math
import random
from collections import Counter, defaultdict
from functools import cache
from heapq import nlargest
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graph.grounding.numbers.weights import WEIGHTS, weigh

LEAST_ANSWERS = {"figures": 12, "words": 6}  # A trait in fewer answers gets no weight.
# These are AdaGrad's. Few and short steps keep it from overfitting.
PASSES, BATCH = 8, 48
STEP = {"figures": 0.13, "words": 0.05}
LEAST_EFFECT = 0.07  # A weight that is nearer to 1 than this is left out of the file.
SAMPLE = 60  # of a claim's options that have full credit, and of its others


class Answer(NamedTuple):
    """An answer's interpretations ("options"). A term is the traits of one group of weights."""

    traits: list
    has_trait: sparse.csr_array  # a row for each term, a column for each trait
    has_term: sparse.csr_array  # a row for each option, a column for each term
    options: np.ndarray  # each one's claim, the log of its unfitted weight, and its credit
    telling: list  # the traits of the likeliest options, with and without credit


@cache
def part_of(group):
    """Which of the three fittings a group of weights belongs to."""
    if group.startswith("verdict"):
        return "verdicts"
    return "words" if group.startswith(("word:", "word,")) else "figures"


def sampled(options, rng):
    """Draws by weight, and gives each option that is drawn the number that it stands for."""
    if len(options) <= SAMPLE:
        return [(1.0, *each[1:]) for each in options]
    # The root gives light options a chance, since the fitting may make them heavy.
    odds = [weight**0.4 for weight, _, _ in options]
    scale = SAMPLE / sum(odds)
    chances = [min(1.0, each * scale) for each in odds]
    return [(1 / p, *e[1:]) for p, e in zip(chances, options, strict=True) if rng.random() < p]


def tabulate(claims):
    rng, traits, terms, weights = random.Random(0), {}, {}, {}
    has_trait, has_term, options, telling = [], [], [], set()

    def place(term):
        """A term's row in the matrix, and what it weighs now."""
        group, names = term
        if (key := (group, id(names))) not in terms:
            has_trait.extend(
                [(len(terms), traits.setdefault((group, e), len(traits))) for e in names]
            )
            terms[key] = len(terms), weigh(*term).value, term
        return terms[key]

    for claim, (none, every) in enumerate(claims):
        true, false = ([e for e in every if (e.credit == 1) == wanted] for wanted in (True, False))
        if not every:
            continue
        likeliest = (nlargest(2, each, key=lambda e: e[0]) for each in (true, false))
        for _, parts, _ in chain([none], *likeliest):
            telling.update((group, e) for part in parts for group, own in part.terms for e in own)
        for share, parts, truth in chain([none], sampled(true, rng), sampled(false, rng)):
            for part in parts:
                if part not in weights:
                    placed = [*map(place, part.terms)]
                    weights[part] = (
                        [e[0] for e in placed],
                        part.value / math.prod(e[1] for e in placed),
                    )
                rows, unfitted = weights[part]
                has_term += [(len(options), row) for row in rows]
                share *= unfitted
            options.append((claim, math.log(share), truth))
    if not options:
        return None
    return Answer(
        list(traits),
        matrix(has_trait, len(terms), len(traits)),
        matrix(has_term, len(options), len(terms)),
        np.array(options),
        list(telling),
    )


def matrix(cells, *shape):
    rows, columns = np.array(cells, dtype=np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(cells), np.float32), (rows, columns)), shape=shape)


class Batch:
    """Some answers' options, as matrices over all the traits that get a weight."""

    def __init__(self, answers, index, kind):
        blocks, given = [], []
        for own, has_trait, *_ in answers:
            known = [(at, index[name]) for at, name in enumerate(own) if name in index]
            # The words' options also have traits of the figures, whose weights stay as they are.
            others = [WEIGHTS.get(g, {}).get(e, 1) if part_of(g) != kind else 1 for g, e in own]
            given.append(has_trait @ np.log(others))
            blocks.append(has_trait @ matrix(known, len(own), len(index)))
        self.has_trait = sparse.vstack(blocks, format="csr")
        self.has_term = sparse.block_diag([each.has_term for each in answers], format="csr")
        _, self.fixed, self.credit = np.concatenate([each.options for each in answers]).T
        self.fixed += self.has_term @ np.concatenate(given)
        is_first = np.concatenate([np.diff(each.options[:, 0], prepend=-1) > 0 for each in answers])
        self.claim, self.starts = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
        self.of_words = kind == "words"

    def gradient(self, logs):
        """Of the surprise at the credit that the claims' options get, by the traits' logs."""
        claim, starts, credit = self.claim, self.starts, self.credit
        scores = self.has_term @ (self.has_trait @ logs) + self.fixed
        # A claim's first option is that it means none of the others.
        idle, scores[starts] = scores[starts], -1e9
        highest = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - highest[claim])
        total = np.bincount(claim, odds)
        odds /= total[claim]
        # For a figure it is the odds against all the others. For a word it competes with each.
        idle = np.exp(np.clip(idle - self.of_words * (highest + np.log(total)), -50, 50))
        true, by_chance = np.bincount(claim, odds * credit), idle * credit[starts] + 1e-30
        of_idle = idle / (1 + idle) - by_chance / (true + by_chance)
        slope = (true[claim] - credit) / (true + by_chance)[claim] - self.of_words * of_idle[claim]
        slope *= odds
        slope[starts] = of_idle
        return (slope.astype(np.float32) @ self.has_term) @ self.has_trait


def fit(answers, kind):
    """The weights, by group. They are the mean of those that the later steps had."""
    counts = Counter(chain.from_iterable(each.telling for each in answers))
    common = (name for name, count in counts.items() if count >= LEAST_ANSWERS[kind])
    names = sorted(each for each in common if part_of(each[0]) == kind)
    index = {name: at for at, name in enumerate(names)}
    count = max(1, len(answers) // BATCH)
    batches = [Batch(answers[at::count], index, kind) for at in range(count)]
    # Whether a word is turned round rests on few traits, so those must move further.
    steps = np.float32(
        [STEP[kind] * (3 if group.endswith("reversed") else 1) for group, _ in names]
    )
    rng = np.random.default_rng(0)
    logs, mean, squares = np.zeros((3, len(names)), np.float32)
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(PASSES)])
    for step, at in enumerate(order):
        gradient = batches[at].gradient(logs)
        squares += gradient**2
        logs -= steps * gradient / np.sqrt(squares + 0.3)
        mean += (logs - mean) / max(1, step - len(order) // 3)
    return by_group(names, mean)


def by_group(names, logs):
    weights = defaultdict(dict)
    for (group, name), log in zip(names, logs, strict=True):
        if abs(log) >= LEAST_EFFECT:
            weights[group][name] = float(f"{math.exp(log):.3g}")
    return dict(weights)
