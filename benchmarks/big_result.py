"""Peak memory of a process that runs a query with a huge result: python -m benchmarks.big_result

Each case has a process of its own. DATABASE_URL names the server; unset, one is started.
"""

import asyncio
import os
import resource
import sys
import time

from config.settings import Settings
from tools.sql.postgres.connection.database import Database
from tools.sql.result_text import to_markdown

TARGET_MB = 500
CASES = {
    "20 million rows": "SELECT n, md5(n::text) FROM (SELECT generate_series(1, 20000000) n) g",
    "10,000 rows of 1 MB": "SELECT repeat('x', 1000000), generate_series(1, 10000)",
    "one cell of 300 MB": "SELECT repeat(repeat('x', 1000), 300000)",
}


async def measure(name):
    database = Database(Settings(database_url=os.environ["DATABASE_URL"]))
    started = time.perf_counter()
    result = await database.query(CASES[name])
    to_markdown(result, database.limits.rows)
    result.dump()
    seconds = time.perf_counter() - started
    await database.close()
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    print(f"{name}: kept {len(result.rows):,} rows in {seconds:.2f} s, peak {peak:.0f} MB")
    return peak >= TARGET_MB or not result.truncated


async def measure_all(url):
    failed = False
    for name in CASES:
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", __spec__.name, name, env={**os.environ, "DATABASE_URL": url}
        )
        failed |= await process.wait() != 0
    return failed


async def main():
    if sys.argv[1:]:
        return await measure(sys.argv[1])
    if url := os.environ.get("DATABASE_URL"):
        return await measure_all(url)
    from tests.support.servers import private_postgres

    async with private_postgres() as server:
        return await measure_all(server.create_database())


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
