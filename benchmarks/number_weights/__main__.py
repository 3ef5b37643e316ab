"""Fits the number check's weights to written answers: python -m benchmarks.number_weights

First come the weights of the figures and of the words: those under which the interpretations that
the writer meant are likeliest, among all that the check lists. Then come the verdicts on doubts.
The listing itself uses the weights, so run this twice after a large change to the traits.
"""

import json
from multiprocessing import get_context

from benchmarks.number_check import TUNING, cases_in
from benchmarks.number_weights import fitting, options, verdicts
from graph.grounding.numbers.weights import FILE, WEIGHTS

FOLDS = 5
OPTIONS = {"figures": options.of_figures, "words": options.of_words}


def in_parallel(function, cases):
    with get_context("fork").Pool() as pool:  # The workers must see the weights as they are now.
        return pool.map(function, cases, chunksize=20)


def tables_of(case):
    reading, _ = options.traced(case)
    return {kind: fitting.tabulate(each(reading, case)) for kind, each in OPTIONS.items()}


def use(kind, weights):
    for group in [each for each in WEIGHTS if fitting.part_of(each) == kind]:
        del WEIGHTS[group]
    WEIGHTS.update(weights)


def fit_links(tables):
    for kind in OPTIONS:
        use(kind, fitting.fit([each[kind] for each in tables if each[kind]], kind))


def write():
    lines = (
        f"{json.dumps(group)}: {json.dumps(own, ensure_ascii=False, separators=(',', ':'))}"
        for group, own in sorted(WEIGHTS.items())
    )
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def main():
    cases = cases_in([TUNING])
    tables, doubts = in_parallel(tables_of, cases), []
    # A verdict must learn how the check errs on new answers, so each part of the cases is checked
    # with weights that were fitted to the others. Answers about one result stay together.
    folds = [len(json.dumps(each["results"])) % FOLDS for each in cases]
    for fold in range(FOLDS):
        fit_links([each for each, its in zip(tables, folds, strict=True) if its != fold])
        held_out = [each for each, its in zip(cases, folds, strict=True) if its == fold]
        doubts += in_parallel(verdicts.doubts_of, held_out)
    fit_links(tables)
    use("verdicts", verdicts.fit(doubts))
    write()


if __name__ == "__main__":
    main()
