"""Loads and queries a 50 MB CSV file, against DuckDB alone: python -m benchmarks.data_file

The target is three times what DuckDB alone takes to load the file, plus two seconds, while this
process grows by under 200 MB. DuckDB alone is timed after its import, and DocMind from before it
has any child process. The exit status is 1 if the target is missed.
"""

import asyncio
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from config.access import Rights
from config.settings import Settings
from tools.sql.duckdb.runtime import DuckDB

SIZE = 50_000_000
ALONE = """
import sys, time, duckdb
connection = duckdb.connect()
wall, cpu = time.perf_counter(), time.process_time()
connection.execute(f"CREATE TABLE deals AS FROM read_csv('{sys.argv[1]}')")
print(time.perf_counter() - wall, time.process_time() - cpu)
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


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


async def small_queries(folder: Path) -> None:
    duck = DuckDB(Settings())
    tables = [await duck.load_rows([["n"], ["1"], ["2"]], "small", folder) for _ in range(2)]
    cases = {
        "the same table": (tables[:1], 0),
        "another thread's table, after a pause": (tables, 0.4),
        "another thread's table, with no pause": (tables, 0),
    }
    for name, (used, pause) in cases.items():
        times = []
        for n in range(15):
            await asyncio.sleep(pause)
            source = duck.source([used[n % len(used)]], Rights())
            start = time.perf_counter()
            await source.execute(await source.validate("SELECT sum(n) FROM small"), max_cost=1e6)
            times.append(time.perf_counter() - start)
        print(f"Warm query on {name}: median {statistics.median(times) * 1000:.0f} ms")
    await duck.close()


async def main(folder: Path) -> bool:
    path = folder / "deals.csv"
    total = write_file(path)
    printed = subprocess.check_output([sys.executable, "-c", ALONE, str(path)], text=True)
    alone, alone_cpu = map(float, printed.split()[-2:])

    duck = DuckDB(Settings())
    start, start_cpu, start_peak = time.perf_counter(), cpu_seconds(), peak_megabytes()
    source = duck.source(await duck.load_file(path, path.name, folder), Rights())
    result = await source.execute(await source.validate("SELECT sum(amount) FROM deals"))
    took = time.perf_counter() - start
    await duck.close()
    cpu, growth = cpu_seconds() - start_cpu, peak_megabytes() - start_peak
    assert result.rows == ((str(total),),), result.rows

    allowed = 3 * alone + 2
    print(f"DuckDB alone: {alone:.2f} s ({alone_cpu:.2f} s of CPU)")
    print(f"DocMind: {took:.2f} s ({cpu:.2f} s of CPU); the target is {allowed:.2f} s")
    print(f"This process grew by {growth:.0f} MB; the target is 200 MB")
    await small_queries(folder)
    return took <= allowed and growth < 200


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if asyncio.run(main(Path(scratch))) else 1)
