"""How many wrong numbers the check catches: python -m benchmarks.number_check [SEED] [--show]

The answers are generated from the gold results of the public questions. --show prints each miss
and false alarm. The exit status is 1 if a target is missed.
"""

import asyncio
import json
import random
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import date

from benchmarks.number_answers import CORRUPTIONS, Writer, corrupt, written
from config.access import Rights
from config.settings import Settings
from graph.grounding.numbers.check import NumberEvidence, untraced
from tests.support.shared import shared_path
from tools.results import Column, QueryResult
from tools.sql.postgres.connection.database import Database
from tools.sql.postgres.source import PostgresSource
from tools.sql.schema.prompt_text import SchemaPrompt

LEAST_CAUGHT, MOST_FALSE_ALARMS = 0.95, 0.02
FILES = ("questions", "followups_en", "followups_zh")
SETTINGS = {  # earlier turns, and whether the schema prompt is among the texts
    "one result": (0, False),
    "four earlier turns": (4, False),
    "four earlier turns and the schema": (4, True),
}


async def gold_results(postgres):
    """For each database, its schema prompt and its questions with their results."""
    turns = {}
    for name in FILES:
        for line in shared_path(f"data/sql/{name}.jsonl").read_text("utf-8").splitlines():
            conversation = json.loads(line)
            turns.setdefault(conversation["db"], []).extend(conversation["turns"])
    found = []
    for name, asked in turns.items():
        sql = shared_path(f"data/sql/databases/{name}.sql").read_text("utf-8")
        database = Database(Settings(database_url=postgres.create_database(sql)))
        try:
            schema = (
                await SchemaPrompt(PostgresSource(database, Rights())).describe([], 10_000)
            ).text
            results = [(each["question"], await database.query(each["gold"][0])) for each in asked]
        finally:
            await database.close()
        found.append((schema, [each for each in results if each[1].rows]))
    return found


@dataclass
class Score:
    right: int = 0
    alarms: list = field(default_factory=list)
    wrong: Counter = field(default_factory=Counter)
    caught: Counter = field(default_factory=Counter)
    misses: list = field(default_factory=list)
    seconds: list = field(default_factory=list)

    @property
    def false_alarms(self):
        return len(self.alarms) / self.right

    def catch_rate(self, group="all"):
        return self.caught[group] / self.wrong[group]


def measure(gold, seed, rounds, earlier, with_schema):
    rng, score = random.Random(seed), Score()
    cases = [(schema, turns, turn) for schema, turns in gold for turn in turns]
    for schema, turns, turn in cases * rounds:
        thread = [turn, *rng.sample([each for each in turns if each is not turn], earlier)]
        texts = [question for question, _ in thread] + [schema] * with_schema
        evidence = ([result for _, result in thread], texts, date.today(), 1)
        language = rng.choice(("en", "zh"))
        parts = Writer(turn[1], language, rng).answer()
        started = time.process_time()
        found = untraced(written(parts), NumberEvidence(*evidence))
        score.seconds.append(time.process_time() - started)
        score.right += 1
        if found:
            score.alarms.append(([each.written for each in found], written(parts)))
        for how in CORRUPTIONS:
            if case := corrupt(parts, how, rng):
                text, number, span = case
                found = untraced(text, NumberEvidence(*evidence))
                caught = any(each.start < span.stop and span.start < each.end for each in found)
                small = number.value < 10 and number.value.as_tuple().exponent == 0
                groups = ("all", language, how, number.kind, "one digit" if small else "longer")
                score.wrong.update(groups)
                score.caught.update(groups * caught)
                if not caught:
                    score.misses.append((number.kind, str(number), text))
    return score


def time_extremes():
    rng = random.Random(0)
    columns = (Column(name="name"), *(Column(name=f"m{n}", kind="number") for n in range(5)))
    rows = [(f"c{n}", *(f"{rng.uniform(0, 1e6):.2f}" for _ in range(5))) for n in range(10_000)]
    result = QueryResult(sql="SELECT * FROM t", columns=columns, rows=rows)
    long = "".join(f"c{n % 30} is up {rng.uniform(0, 1e6):,.2f} in total. " for n in range(3200))
    for name, text in (
        ("a right number", f"It is {rows[0][1]}."),
        ("a wrong number", "It is 123,456.789."),
        (f"{len(long) // 1000} kB of wrong numbers", long),
    ):
        started = time.process_time()
        untraced(text, NumberEvidence([result], [], date.today()))
        print(f"10,000 rows, {name}: {(time.process_time() - started) * 1000:.1f} ms")


def report(gold, seed, show):
    failed = False
    for name, setting in SETTINGS.items():
        score = measure(gold, seed, 3 if setting[0] else 8, *setting)
        print(
            f"{name}: caught {score.catch_rate():.1%} of {score.wrong['all']:,}, "
            f"false alarms {score.false_alarms:.1%} of {score.right:,}, "
            f"median {statistics.median(score.seconds) * 1000:.2f} ms"
        )
        print(
            "  " + ", ".join(f"{each} {score.catch_rate(each):.1%}" for each in sorted(score.wrong))
        )
        for each in score.alarms + score.misses if show else ():
            print("   ", each)
        failed |= score.catch_rate() < LEAST_CAUGHT or score.false_alarms > MOST_FALSE_ALARMS
    time_extremes()
    return failed


async def main():
    from tests.support.servers import private_postgres

    async with private_postgres() as server:
        gold = await gold_results(server)
    seed = next((int(each) for each in sys.argv[1:] if each.isdigit()), 2718)
    return report(gold, seed, "--show" in sys.argv)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
