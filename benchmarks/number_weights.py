"""Fits the number check's weights to right answers: python -m benchmarks.number_weights

Nobody labels what a figure or a word means. The weights are those under which the interpretations
that the data bear out are likeliest, among all that the check lists. The listing itself uses the
weights, so run this twice after a change to the traits. A run takes about five minutes.
"""

import argparse
import json
import math
import random
from collections import Counter, defaultdict
from heapq import nlargest
from itertools import chain
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from benchmarks.number_check import TUNING, cases_in, evidence_of
from graph.grounding.numbers import check
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.reading import Reading
from graph.grounding.numbers.text.figures import narrow, spellings
from graph.grounding.numbers.values.facts import FULL_DEPTH, USUAL_DEPTH, Search
from graph.grounding.numbers.values.tracing import chance, underived
from graph.grounding.numbers.weights import FILE, WEIGHTS, weigh

PULL_TO_ONE = 1.2  # keeps a trait that few answers show from getting an extreme weight
LEAST_ANSWERS = 15  # A trait in fewer answers gets no weight.
LEAST_EFFECT = 0.05  # A weight that is nearer to 1 than this is left out of the file.
SAMPLE = 70  # of a claim's true interpretations, and of its false ones


class Answer(NamedTuple):
    """An answer's interpretations ("options"). A term is the traits of one group of weights."""

    traits: list
    has_trait: sparse.csr_array  # a row for each term, a column for each trait
    has_term: sparse.csr_array  # a row for each option, a column for each term
    options: np.ndarray  # each one's claim, the log of the weight that is not fitted, and its truth
    telling: list  # the traits of the likeliest true and false options


def claims_of(case):
    """Each claim's interpretations as their weight, parts and truth, and the same for none."""
    readings = [Reading(each, evidence_of(case)) for each in spellings(narrow(case["says"]))]
    reading = min(readings, key=lambda each: len([*check.wrong_figures(each)]))
    for figure in reading.written:
        claim, fact = Claim(reading, figure), reading.facts.get(figure)
        if fact and fact.is_cell and not figure.coarse:
            facts = Search(claim, 1e30).cells().near
        else:
            depth = USUAL_DEPTH if fact and fact.weight > 0.01 else FULL_DEPTH
            facts = Search(claim, 1e30, depth).everything().near
        options = [(each.weight, each.parts, float(figure.fits(each.value))) for each in facts]
        yield options, (1, (underived(claim),), chance(figure))
    for statement in check.statements(reading):
        options = [(each.weight, each.parts, each.truth) for each in statement.interpretations]
        yield options, (1, (statement.idle,), 0.5)


def sampled(options, rng):
    """Draws by weight, and gives each option that is drawn the number that it stands for."""
    if len(options) <= SAMPLE:
        return [(1.0, *each[1:]) for each in options]
    # The root gives light options a chance, since the fitting may make them heavy.
    odds = [weight**0.4 for weight, _, _ in options]
    scale = SAMPLE / sum(odds)
    chances = [min(1.0, each * scale) for each in odds]
    return [(1 / p, *e[1:]) for p, e in zip(chances, options, strict=True) if rng.random() < p]


def tabulate(case):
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

    for claim, (every, none) in enumerate(claims_of(case)):
        true, false = ([e for e in every if bool(e[2]) == wanted] for wanted in (True, False))
        if not every:
            continue
        likeliest = (nlargest(2, each, key=lambda e: e[0]) for each in (true, false))
        for _, parts, _ in chain([none], *likeliest):
            telling.update(
                (group, e) for part in parts for group, names in part.terms for e in names
            )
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
        _matrix(has_trait, len(terms), len(traits)),
        _matrix(has_term, len(options), len(terms)),
        np.array(options),
        list(telling),
    )


def _matrix(cells, *shape):
    rows, columns = np.array(cells, dtype=np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(cells), np.float32), (rows, columns)), shape=shape)


def fit(answers):
    counts = Counter(chain.from_iterable(each.telling for each in answers))
    names = sorted(name for name, count in counts.items() if count >= LEAST_ANSWERS)
    index = {name: at for at, name in enumerate(names)}
    blocks = []
    for own, has_trait, *_ in answers:
        known = [(at, index[name]) for at, name in enumerate(own) if name in index]
        blocks.append(has_trait @ _matrix(known, len(own), len(names)))
    has_trait = sparse.vstack(blocks, format="csr")
    has_term = sparse.block_diag([each.has_term for each in answers], format="csr")
    _, fixed, truth = np.concatenate([each.options for each in answers]).T
    is_first = np.concatenate([np.diff(each.options[:, 0], prepend=-1) > 0 for each in answers])
    claim, starts = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
    # Dividing each trait by how common it is lets rare and common ones converge together.
    scale = 1 / np.sqrt(2 * PULL_TO_ONE + np.array([counts[name] for name in names]) / 20)

    def loss(scaled):
        logs = scaled * scale
        scores = has_term @ (has_trait @ logs.astype(np.float32)) + fixed
        # A claim's first option is that it means none of the others.
        idle, scores[starts] = np.exp(scores[starts]), -1e9
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[claim])
        odds /= np.bincount(claim, odds)[claim]
        true, by_chance = np.bincount(claim, odds * truth), idle * truth[starts] + 1e-30
        slope = odds * (true[claim] - truth) / (true + by_chance)[claim]
        slope[starts] = idle / (1 + idle) - by_chance / (true + by_chance)
        gradient = (slope.astype(np.float32) @ has_term) @ has_trait + 2 * PULL_TO_ONE * logs
        surprise = np.log((1 + idle) / (true + by_chance)).sum()
        return surprise + PULL_TO_ONE * logs @ logs, gradient * scale

    start = np.log([WEIGHTS.get(group, {}).get(name, 1.0) for group, name in names]) / scale
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80})
    print(f"{len(starts)} claims, {len(names)} traits, loss {best.fun / len(starts):.3f} a claim")
    weights = defaultdict(dict)
    for (group, name), log in zip(names, best.x * scale, strict=True):
        if abs(log) >= LEAST_EFFECT:
            weights[group][name] = float(f"{math.exp(log):.3g}")
    return weights


def write(weights):
    groups = (
        f"{json.dumps(group)}: {json.dumps(own, ensure_ascii=False)}"
        for group, own in weights.items()
    )
    FILE.write_text("{\n" + ",\n".join(groups) + "\n}\n", "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[TUNING])
    with Pool() as pool:
        answers = pool.map(tabulate, cases_in(parser.parse_args().files), chunksize=20)
    write(fit([each for each in answers if each]))


if __name__ == "__main__":
    main()
