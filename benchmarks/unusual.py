"""False alarms and detections of `check_unusual` on seeded series.

python -m benchmarks.unusual [--series 300] [--seed 1000]
"""

import argparse
import math
from datetime import datetime, timedelta

import numpy as np

from tools.analysis.anomalies.unusual import check_unusual
from tools.results import Column, QueryResult

WEEK = (1.1, 1.15, 1.1, 1.05, 1.0, 0.6, 0.5)
# The cadence, the points of history, and the kind of noise.
CASES = (
    ("day", 56, "proportional"),
    ("day", 21, "proportional"),
    ("day", 56, "counts"),
    ("day", 56, "small counts"),
    ("day", 56, "gaps and outages"),
    ("day", 56, "wandering"),
    ("day", 56, "heavy tails"),
    ("hour", 672, "counts"),
    ("week", 26, "proportional"),
    ("month", 36, "proportional"),
)


def series(random, cadence, points, noise, factor):
    """A result whose last complete point is multiplied by `factor`, and the time to check it."""
    if cadence == "month":
        times = [datetime(2020 + n // 12, n % 12 + 1, 1) for n in range(points + 2)]
        rhythm = [1 + 0.3 * (time.month >= 11) for time in times]
    else:
        first = datetime(2025, 1, 6) + timedelta(hours=int(random.integers(168)))
        first = first if cadence == "hour" else first.replace(hour=0)
        times = [first + n * timedelta(**{f"{cadence}s": 1}) for n in range(points + 2)]
        rhythm = [WEEK[t.weekday()] * (1 - 0.6 * math.cos(t.hour / 12 * math.pi)) for t in times]
    size = len(times)
    values = np.array(rhythm) / np.mean(rhythm) * np.linspace(1, random.uniform(0.8, 1.4), size)
    values *= 8 if noise == "small counts" else 400
    values[-2] *= factor
    values[-1] *= 0.3  # the unfinished period
    if "counts" in noise:
        values = random.poisson(values)
    else:
        errors = random.standard_t(4, size) if noise == "heavy tails" else random.normal(size=size)
        if noise == "wandering":
            for n in range(1, size):
                errors[n] = 0.6 * errors[n - 1] + 0.8 * errors[n]
        values *= np.exp(0.07 * errors)
    kept = np.ones(size, bool)
    if noise == "gaps and outages":
        values[random.choice(points, 2)] *= 0.1
        kept[random.choice(points, 5)] = False
    rows = [(str(t), str(y)) for t, y, keep in zip(times, values, kept, strict=True) if keep]
    columns = (Column(name="time", kind="time"), Column(name="value", kind="number"))
    return QueryResult(sql="", columns=columns, rows=rows), times[-1] + timedelta(minutes=20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    print("| Series | False alarms | Fall of 30% found | Fall of 50% found | Doubling found |")
    print("| --- | --- | --- | --- | --- |")
    for number, case in enumerate(CASES):
        random, rates = np.random.default_rng([options.seed, number]), []
        for factor in (1, 0.7, 0.5, 2):
            count = options.series // (1 if factor == 1 else 5) // (4 if case[0] == "hour" else 1)
            checks = (check_unusual(*series(random, *case, factor)) for _ in range(count))
            rates.append(f"{sum(each.outcome == 'unusual' for each in checks)} of {count}")
        print(f"| {case[1]} {case[0]}s, {case[2]} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
