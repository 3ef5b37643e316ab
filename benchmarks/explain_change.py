"""How often `explain_change` finds a planted cause, and how much CPU time it takes.

python -m benchmarks.explain_change causes [--tables 200] [--seed 5000]
python -m benchmarks.explain_change speed [--rows 10000000] [--pairs 3] [--only duckdb|postgres]
"""

import argparse
import asyncio
import os
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median

import duckdb
import numpy as np
import psycopg2
import pyarrow

from tests.support.servers import private_postgres
from tests.tools.analysis.engines import Engine, table
from tools.sql.schema import Schema

SIZES = {"device": 2, "plan": 4, "channel": 6, "country": 12, "category": 30, "store": 60}
# As an integer, `won` would be a dimension, and it does move in the tables that have no cause.
COLUMNS = "day date, paid decimal(14,2), won decimal(1,0), " + ", ".join(
    f"{name} text" for name in SIZES
)
SCHEMA = Schema((table("orders", COLUMNS),))
# A measure, and what is changed in one segment.
PLANTED = (
    ("count(*)", "rows"),
    ("sum(paid)", "rows"),
    ("sum(paid)", "paid"),
    ("avg(paid)", "paid"),
    ("sum(won) / count(*)", "won"),
)
NO_CAUSE = ("flat", "even", "heavy tails", "drift")


def generate(random, changed=None, background="flat"):
    """A table, and the dimension and value of its cause.

    Each period has 10,000 to 30,000 rows. Values' sizes follow Zipf's law, and amounts are
    log-normal with sigma 1. A cause holds 5% to 40% of the rows, and moves by 30% to 60%.
    Without a cause, nothing moves ("flat"), everything moves by up to 25% ("even"), amounts are
    also Pareto with index 1.5 ("heavy tails"), or each value also moves by about 2% ("drift").
    """
    shares = {name: 1 / np.arange(1, size + 1) for name, size in SIZES.items()}
    shares = {name: share / share.sum() for name, share in shares.items()}
    prices = {name: random.normal(0, 0.15, size) for name, size in SIZES.items()}
    suitable = [(name, n) for name in SIZES for n, s in enumerate(shares[name]) if 0.05 <= s <= 0.4]
    name, value = suitable[random.integers(len(suitable))]
    factor = 1 + random.choice([-1, 1]) * random.uniform(0.3, 0.6)
    rows, periods = random.integers(10_000, 30_000), []
    for later, first in enumerate(("2025-03-01", "2025-05-01")):
        more, dearer = random.uniform(0.75, 1.25, 2) if later and background != "flat" else (1, 1)
        weights = {key: share.copy() for key, share in shares.items()}
        if later and changed == "rows":
            weights[name][value] *= factor
            more *= weights[name].sum()
        if later and background == "drift":
            weights = {key: w * random.lognormal(0, 0.02, len(w)) for key, w in weights.items()}
        count = random.poisson(rows * more)
        codes = {key: random.choice(len(w), count, p=w / w.sum()) for key, w in weights.items()}
        level = np.exp(sum(prices[key][codes[key]] for key in SIZES)) * dearer
        heavy = background == "heavy tails"
        amounts = 1 + random.pareto(1.5, count) if heavy else random.lognormal(0, 1, count)
        effect = np.where(codes[name] == value, factor if later else 1, 1)
        columns = {
            "day": np.datetime64(first) + random.integers(31, size=count),
            "paid": 30 * amounts * level * (effect if changed == "paid" else 1),
            "won": random.random(count) < 0.25 * level * (effect if changed == "won" else 1),
        }
        periods.append(pyarrow.table(columns | codes))
    return pyarrow.concat_tables(periods), (name, str(value))


def largest_change(connection, measure):
    """The value whose own measure changed most, which is what a simple ranking would name."""
    changes = " UNION ALL ".join(
        f"SELECT '{name}' AS name, {name} AS value, max(m) - min(m) AS change FROM (SELECT {name}, "
        f"{measure} AS m FROM orders GROUP BY {name}, month(day)) GROUP BY {name}"
        for name in SIZES
    )
    return connection.execute(f"{changes} ORDER BY change DESC LIMIT 1").fetchall()[0][:2]


async def causes(options):
    connection = duckdb.connect(config={"threads": 1})
    connection.execute(f"CREATE TABLE orders ({COLUMNS})")
    engine, counts = Engine(connection, "duckdb", SCHEMA), {}

    async def trial(random, measure, **how):
        rows, cause = generate(random, **how)
        connection.register("generated", rows)
        connection.execute("TRUNCATE orders; INSERT INTO orders SELECT * FROM generated")
        return await engine.explain(measure), cause

    for n in range(options.tables):
        random = np.random.default_rng(options.seed + n)
        measure, changed = PLANTED[n % len(PLANTED)]
        found, cause = await trial(random, measure, changed=changed)
        first = (found.parts[0][0].dimension, found.parts[0][0].value) == cause
        for key in (f"{measure}, {changed} changed", "all with a cause"):
            counts.setdefault(key, Counter()).update(
                tables=1,
                first=int(first),
                first_and_named=int(first and bool(found.findings.cause)),
                largest_change_first=int(largest_change(connection, measure) == cause),
            )
        background = NO_CAUSE[n % len(NO_CAUSE)]
        found, _ = await trial(random, measure, background=background)
        for key in (f"no cause, {background}", "all without a cause"):
            counts.setdefault(key, Counter()).update(
                tables=1, named=int(bool(found.findings.cause))
            )
        if (n + 1) % 20 == 0 or n + 1 == options.tables:
            lines = (f"{key}: {dict(counted)}" for key, counted in sorted(counts.items()))
            print(f"After {n + 1} tables of each kind:", *lines, sep="\n  ", flush=True)


class Timed(Engine):
    """Notes the CPU time of each query, which a busy machine changes less than elapsed time."""

    def __init__(self, cursor, dialect, clock):
        super().__init__(cursor, dialect, SCHEMA)
        self.clock, self.seconds = clock, []

    async def run(self, sql):
        start = self.clock()
        result = await super().run(sql)
        self.seconds.append(self.clock() - start)
        return result


async def compare(engine, options):
    """The dimensions are independent and skewed. One channel's rows are cut in the later period."""
    values = ", ".join(
        f"'{name} ' || CAST(floor({size} * power(random(), 2)) AS int)"
        for name, size in SIZES.items()
    )
    engine.cursor.execute(
        f"SELECT setseed(0.5); CREATE TABLE orders ({COLUMNS}); INSERT INTO orders SELECT DATE "
        f"'2025-03-02' + CAST(n % 60 AS int), random() * 1000, n % 2, {values} FROM generate_series"
        f"(1, {options.rows}) AS numbers(n); UPDATE orders SET day = day - 30, paid = paid * 2 "
        "WHERE day >= '2025-04-16' AND channel = 'channel 1'; ANALYZE orders"
    )
    engine.cursor.execute("SELECT count(*) FROM orders")  # The first scan also sets hint bits.
    periods = {"before": ["2025-03-02", "2025-04-01"], "after": ["2025-04-01", "2025-05-01"]}
    for measure in ("count(*)", "sum(paid)", "avg(paid)"):
        by_hand = (
            f"SELECT later, {', '.join(SIZES)}, {measure} FROM (SELECT *, day >= '2025-04-01' AS "
            "later FROM orders WHERE day >= '2025-03-02' AND day < '2025-05-01') AS o GROUP BY "
            f"GROUPING SETS ((later), {', '.join(f'(later, {name})' for name in SIZES)})"
        )
        pairs = []
        for _ in range(options.pairs):
            engine.seconds = []
            await engine.explain(measure, **periods)
            await engine.run(by_hand)
            sample, first, inside, theirs = engine.seconds
            pairs.append((theirs, (sample + first) / theirs, (sample + first + inside) / theirs))
        theirs, first, whole = map(median, zip(*pairs, strict=True))
        print(
            f"{engine.dialect} {measure}: by hand {theirs:.2f} s; the sample and the first level "
            f"{first:.2f} times that; with the level inside the cause {whole:.2f} times",
            flush=True,
        )


async def speed(options):
    """Each engine has one thread. PostgreSQL's clock is read from /proc, so this needs Linux."""
    if options.only != "postgres":
        with duckdb.connect(config={"threads": 1}) as connection:
            await compare(Timed(connection, "duckdb", time.process_time), options)
    if options.only == "duckdb":
        return
    async with private_postgres() as server:
        with closing(psycopg2.connect(server.create_database())) as connection:
            connection.autocommit = True
            stat = Path(f"/proc/{connection.get_backend_pid()}/stat")

            def clock():
                ticks = stat.read_text().rpartition(")")[2].split()[11:13]
                return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

            cursor = connection.cursor()
            cursor.execute("SET max_parallel_workers_per_gather = 0")
            await compare(Timed(cursor, "postgres", clock), options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["causes", "speed"])
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--seed", type=int, default=5000)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--only", choices=["duckdb", "postgres"])
    options = parser.parse_args()
    asyncio.run({"causes": causes, "speed": speed}[options.part](options))
