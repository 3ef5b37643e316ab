"""Measures the number check on written answers: python -m benchmarks.number_check [FILE...]

A line of a FILE has a question, its results, perhaps the calculator's `calculations`, and a right
answer (`says`). `number` is a replacement that corrupts one number, and `swap` has replacements,
applied at once, that change a label, a period, a direction or an extreme. A model wrote those,
unless the line is marked `generated`: then a script made them, or made the answer itself.
--show prints each miss and false alarm. The exit status is 1 if a target is missed.
"""

import argparse
import json
import lzma
import random
import re
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from graph.grounding.numbers.check import untraced
from graph.grounding.numbers.data.evidence import NumberEvidence
from tools.results import Column, QueryResult

TUNING = Path(__file__).parent / "data" / "answers_tuning.jsonl.xz"
UNSEEN = TUNING.with_name("answers_unseen.jsonl")
WRITTEN_ON = date(2026, 12, 26)
MOST_FALSE_ALARMS, LEAST_NUMBERS, LEAST_SWAPS = 0.01, 0.95, 0.85


def result_of(written):
    """A result as the database would give it, from columns such as "month date" and JSON rows."""
    columns = []
    for index, column in enumerate(written["columns"]):
        name, _, type_name = column.partition(" ")
        if not type_name and any(type(row[index]) in (int, float) for row in written["rows"]):
            type_name = "numeric"
        is_number = re.match(
            r"numeric|decimal|(big|small)?int(?!erval)|double|real|float", type_name
        )
        is_time = re.match(r"date|timestamp", type_name)
        columns.append(
            Column(name=name, kind="number" if is_number else "time" if is_time else "text")
        )
    rows = [[_cell(value) for value in row] for row in written["rows"]]
    return QueryResult(sql=written.get("sql", "SELECT * FROM t"), columns=columns, rows=rows)


def evidence_of(case):
    results = [result_of(each) for each in reversed(case["results"])]
    return NumberEvidence(
        results, [case["question"]], WRITTEN_ON, len(results), case.get("calculations", ())
    )


def _cell(value):
    if isinstance(value, bool):
        return "t" if value else "f"
    return None if value is None else str(value)


def corrupted(text, old, new):
    """The text with one number replaced, and where the replacement is."""
    alone = re.search(rf"(?<![\d.,]){re.escape(old)}(?![.,]?\d)", text)
    start = alone.start() if alone else text.index(old)
    return text[:start] + new + text[start + len(old) :], start, start + len(new)


def swapped(text, pairs):
    new = dict(pairs)
    return re.sub(
        "|".join(map(re.escape, sorted(new, key=len, reverse=True))), lambda m: new[m[0]], text
    )


@dataclass
class Score:
    """How many answers of each kind were checked, and how many of them were flagged."""

    checked: Counter = field(default_factory=Counter)
    flagged: Counter = field(default_factory=Counter)
    errors: list = field(default_factory=list)
    seconds: list = field(default_factory=list)

    def count(self, flagged, *kinds):
        self.checked.update(kinds)
        self.flagged.update(kinds * flagged)

    def rate(self, kind):
        return self.flagged[kind] / max(1, self.checked[kind])


def cases_in(paths):
    files = (
        lzma.decompress(e.read_bytes()) if e.suffix == ".xz" else e.read_bytes() for e in paths
    )
    lines = (line for each in files for line in each.splitlines())
    return [json.loads(line) for line in lines if line.strip()]


def measure(cases):
    score = Score()
    for case in cases:

        def check(text, case=case):
            started = time.process_time()
            found = untraced(text, evidence_of(case))
            score.seconds.append(time.process_time() - started)
            return found

        alarms = check(case["says"])
        score.count(bool(alarms), "right answers")
        if alarms:
            said = [(each.written, each.reason) for each in alarms]
            score.errors.append(f"false alarm {case['id']}: {case['says']!r} {said}")
        if case.get("number"):
            text, start, end = corrupted(case["says"], *case["number"])
            caught = any(each.start < end and start < each.end for each in check(text))
            score.count(caught, "corrupted numbers")
            if not caught:
                score.errors.append(f"missed number {case['id']}: {text!r} {case['number']}")
        if case.get("swap"):
            text = swapped(case["says"], case["swap"])
            # What is flagged in the right answer as well is no catch.
            caught = bool({e.written for e in check(text)} - {e.written for e in alarms})
            score.count(caught, "swaps", f"swaps of {case.get('swap_kind', 'other')}")
            if not caught:
                score.errors.append(f"missed swap {case['id']}: {text!r} {case['swap']}")
    return score


def time_large_inputs():
    rng = random.Random(0)
    columns = (Column(name="name"), *(Column(name=f"m{n}", kind="number") for n in range(5)))
    rows = [(f"c{n}", *(f"{rng.uniform(0, 1e6):.2f}" for _ in range(5))) for n in range(10_000)]
    result = QueryResult(sql="SELECT * FROM t", columns=columns, rows=rows)
    long = "".join(f"c{n % 30} is up {rng.uniform(0, 1e6):,.2f} in total. " for n in range(100))
    for name, text in (
        ("a right number", f"It is {rows[0][1]}."),
        ("a wrong number", "It is 123,456.789."),
        ("100 wrong numbers", long),
    ):
        started = time.process_time()
        untraced(text, NumberEvidence([result], [], WRITTEN_ON))
        print(f"10,000 rows, {name}: {time.process_time() - started:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[UNSEEN])
    parser.add_argument("--large", action="store_true", help="also time very large inputs")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    score = measure(cases_in(arguments.files))
    for error in sorted(score.errors) if arguments.show else ():
        print(error)
    for kind in sorted(score.checked):
        name = "false alarms, per right answer" if kind == "right answers" else f"{kind} caught"
        print(f"{name}: {score.flagged[kind]} of {score.checked[kind]}, {score.rate(kind):.1%}")
    print(f"median CPU time: {statistics.median(score.seconds) * 1000:.1f} ms")
    if arguments.large:
        time_large_inputs()
    return (
        score.rate("right answers") >= MOST_FALSE_ALARMS
        or score.rate("corrupted numbers") < LEAST_NUMBERS
        or score.rate("swaps") < LEAST_SWAPS
    )


if __name__ == "__main__":
    sys.exit(main())
