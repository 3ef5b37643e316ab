"""A 50 MB CSV file, end to end: python -m benchmarks.data_file

`docmind serve` runs behind the Slack stand-in, with a scripted model. The file is timed from its
event to the posted answer, before the worker has any child process. DuckDB alone is timed after its
import. `--write` puts the figures into docs/performance.md. The exit status is 1 if a target is
missed. Linux only.
"""

import asyncio
import random
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

from benchmarks.rig import machine, rig, stopwatch
from benchmarks.speed.bots_under_test import Figure, docmind, respond
from benchmarks.speed.page import write_figure, write_run
from tests.support.slack_rules import shown

SIZE = 50_000_000
ALONE = """
import sys, time, duckdb
connection = duckdb.connect()
start = time.perf_counter()
connection.execute(f"CREATE TABLE deals AS FROM read_csv('{sys.argv[1]}')")
print(time.perf_counter() - start)
"""


def write_file(path: Path) -> Decimal:
    """Returns the sum of the amounts."""
    rng, total, size, number = random.Random(1), Decimal(0), 0, 0
    with path.open("w") as file:
        file.write("id,day,customer,region,product,quantity,amount,note\n")
        while size < SIZE:
            number += 1
            amount = Decimal(rng.randint(-5000, 999_999)).scaleb(-2)
            total += amount
            size += file.write(
                f"{number},2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02},"
                f"Customer {rng.randint(1, 50_000)},{rng.choice(['East', 'West', 'North'])},"
                f"SKU-{rng.randint(1, 999)},{rng.randint(1, 40)},{amount},"
                f'"Called, ref {rng.getrandbits(40):x}"\n'
            )
    return total


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def idle(bot):
    folder = Path(f"/proc/{bot.processes[0].pid}")
    children = "".join(each.read_text() for each in folder.glob("task/*/children")).split()
    has_duckdb = "_duckdb" in (folder / "maps").read_text()
    measured = f"{len(children)} child processes, DuckDB {'' if has_duckdb else 'not '}imported"
    return Figure("Before any file", measured, "Neither", not (children or has_duckdb))


async def large_file(bot, path):
    total = write_file(path)
    printed = subprocess.check_output([sys.executable, "-c", ALONE, str(path)], text=True)
    alone, before = float(printed.split()[-1]), bot.megabytes()
    files = [bot.file(path.name, path.read_bytes())]
    text = "On the thread: SELECT 'all' AS label, sum(amount) AS total FROM deals"
    asking, others = asyncio.create_task(bot.ask(text, files=files)), []
    while not (await asyncio.wait([asking], timeout=0.5))[0]:
        others.append((await bot.ask()).seconds)
    thread, took = asking.result()
    assert f"{total:,}" in shown(bot.answers(bot.channel_of[thread], thread)[0])
    allowed, growth = 3 * alone + 2, peak_megabytes(bot.processes[0]) - before
    measured = f"{took:.1f} s; DuckDB alone {alone:.1f} s"
    return [
        Figure("A 50 MB CSV file", measured, f"At most {allowed:.1f} s", took <= allowed),
        Figure("The worker's growth", f"{growth:.0f} MB", "Under 200 MB", growth < 200),
        Figure("The slowest other question meanwhile", f"{max(others, default=0):.2f} s", "None"),
    ]


async def main():
    elapsed, before = stopwatch(), machine()
    async with rig() as servers:
        servers.model.respond = respond
        async with docmind(servers) as bot:
            figures = [idle(bot)]
            figures += await large_file(bot, Path(servers.env["DOCMIND_HOME"], "deals.csv"))
    print(before, *figures, sep="\n")
    if "--write" in sys.argv:
        for figure in figures:
            write_figure(figure)
        write_run("data_file", elapsed(), before)
    return any(figure.met is False for figure in figures)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
