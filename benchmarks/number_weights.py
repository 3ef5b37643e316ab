"""Fits the number check's weights to right answers: python -m benchmarks.number_weights

Nobody labels what a figure means. The weights are those under which the facts that fit the
figures are likeliest, among all the facts that the search lists. The search itself uses the
weights, so run this twice after a change to the traits.
"""

import argparse
import json
import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.number_check import TUNING, cases_in, evidence_of
from graph.grounding.numbers import check
from graph.grounding.numbers.claims import Claim
from graph.grounding.numbers.facts import Search
from graph.grounding.numbers.figures import narrow, spellings
from graph.grounding.numbers.reading import Reading
from graph.grounding.numbers.weights import FILE, WEIGHTS

PULL_TO_ONE = 0.25  # keeps a trait that few answers show from getting an extreme weight


def choices(case):
    """For each figure, the facts' sets of traits, with their mass in all and the mass that fits."""
    readings = [Reading(each, evidence_of(case)) for each in spellings(narrow(case["says"]))]
    reading = min(readings, key=lambda each: len(check.problems(each)))
    for figure in reading.facts:
        claim, masses = Claim(reading, figure), defaultdict(lambda: [0.0, 0.0])
        for fact in Search(claim, within=1e30).near:
            share = fact.weight / math.prod([WEIGHTS.get(each, 1) for each in fact.traits])
            masses[fact.traits][0] += share
            masses[fact.traits][1] += share * (
                figure.fits(fact.value) and not claim.objection(fact)
            )
        if any(fit for _, fit in masses.values()):
            yield masses


def fit(figures):
    rows = [(at, traits, *mass) for at, each in enumerate(figures) for traits, mass in each.items()]
    names = sorted({name for _, traits, _, _ in rows for name in traits})
    index = {name: at for at, name in enumerate(names)}
    figure, every, fitting = (np.array([row[at] for row in rows]) for at in (0, 2, 3))
    fact, trait = np.array([(at, index[e]) for at, row in enumerate(rows) for e in row[1]]).T
    logs = np.log([WEIGHTS.get(name, 1.0) for name in names])
    speed, size = np.zeros(len(names)), np.zeros(len(names))
    for step in range(120):  # gradient ascent with Adam's step sizes
        odds = np.exp(np.bincount(fact, logs[trait], len(rows)))
        meant, listed = (odds * e / np.bincount(figure, odds * e)[figure] for e in (fitting, every))
        slope = np.bincount(trait, (meant - listed)[fact]) - PULL_TO_ONE * logs
        speed, size = 0.8 * speed + 0.2 * slope, 0.95 * size + 0.05 * slope**2
        logs += 0.25 * (1 - step / 120) * speed / (np.sqrt(size) + 1e-9)
    return {name: float(f"{math.exp(log):.2g}") for name, log in zip(names, logs, strict=True)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[TUNING])
    cases = cases_in(parser.parse_args().files)
    weights = fit([each for case in cases for each in choices(case)])
    FILE.write_text(json.dumps(weights, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
