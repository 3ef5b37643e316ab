"""Answers that a model wrote freely. benchmarks/number_check.py measures the whole set."""

import json
import random
from pathlib import Path

import pytest

from benchmarks.number_check import TUNING, WRITTEN_ON, cases_in, measure, result_of
from graph.grounding.numbers.check import untraced
from graph.grounding.numbers.data.evidence import NumberEvidence

CASES = Path(__file__).parents[3] / "data" / "numbers" / "cases.jsonl"


@pytest.mark.parametrize("case", [*map(json.loads, CASES.read_text("utf-8").splitlines())])
def test_a_sentence_is_flagged_only_if_it_is_wrong(case):
    evidence = NumberEvidence([result_of(case)], [case["question"]], WRITTEN_ON, 1)
    assert bool(untraced(case["says"], evidence)) != case["right"], case["says"]


def test_the_rates_on_a_sample_do_not_fall_back():
    score = measure([each for each in cases_in([TUNING]) if "calculations" in each][::10])
    assert score.flagged["right answers"] <= 1, score.errors
    assert score.rate("corrupted numbers") >= 0.9, score.errors
    assert score.rate("swaps") >= 0.6, score.errors


ODD_CELLS = [None, 0, 1e99, "NaN", "", "9999-12-31", "0001-01-01", "2024-02-30", "infinity"]


def test_real_answers_can_be_checked_against_empty_and_damaged_results():
    rng = random.Random(0)
    for case in rng.sample(cases_in([TUNING]), 120):
        results = []
        for each in case["results"]:
            rows = [
                [rng.choice([e, e, e, rng.choice(ODD_CELLS)]) for e in row] for row in each["rows"]
            ]
            results.append(result_of(each | {"rows": rows * rng.choice([0, 1, 2])}))
        found = untraced(case["says"], NumberEvidence(results, [case["question"]], WRITTEN_ON, 1))
        assert all(case["says"][each.start : each.end] == each.written for each in found)
