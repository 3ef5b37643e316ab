"""What facts cost on a huge table and a wide catalog: python -m benchmarks.schema_facts"""

import asyncio
import time

from config.access import Rights
from config.settings import Settings
from tests.support.servers import private_postgres
from tools.sql.postgres.source import PostgresEngine
from tools.sql.schema.prompt_text import SchemaPrompt, SchemaQuestion

HUGE = """
CREATE UNLOGGED TABLE events AS SELECT n AS id, date '2020-01-01' + n / 2000 AS day,
    date '2020-01-01' + n / 2000 AS sent, nullif(n % 20 = 0, false) AS retried,
    jsonb_build_object('planTier', n % 3) AS meta FROM generate_series(1, 3000000) n;
CREATE INDEX ON events (day)"""
WIDE = """DO $$ BEGIN FOR n IN {0}..{0} + 499 LOOP EXECUTE format(
    'CREATE UNLOGGED TABLE sales_%s AS SELECT current_date AS day, ''open''::char(4) AS state', n);
END LOOP; END $$"""


async def measure(title, url, questions):
    engine = PostgresEngine(Settings(), url)
    source = engine.source(Rights())
    prompt, schema = SchemaPrompt(source), await source.schema()
    started = time.perf_counter()
    while len((await prompt.values.value_sample(schema)).tables) < min(len(schema.tables), 2000):
        await asyncio.sleep(0.1)
    print(f"{title}: background reading took {time.perf_counter() - started:.2f} s")
    for question in questions:
        started = time.perf_counter()
        text = (await prompt.describe([SchemaQuestion(text=question)], 7500)).text
        line = next(each for each in text.splitlines() if each.startswith("TABLE"))
        print(f"  {time.perf_counter() - started:.3f} s  {line}")
    await engine.close()


async def main():
    async with private_postgres() as postgres:
        await measure("3 million rows", postgres.create_database(HUGE), ["Events?"])
        wide = postgres.create_database()
        for first in range(0, 6000, 500):  # One transaction cannot hold so many locks.
            postgres.execute(WIDE.format(first), wide.rpartition("/")[2])
        await measure("6,000 tables", wide, ["sales_1017", "sales_5017", "sales_5017"])


if __name__ == "__main__":
    asyncio.run(main())
