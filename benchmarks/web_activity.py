"""How long the web page's Activity and Review take to open over a large audit log.

python -m benchmarks.web_activity [RECORDS]
"""

import asyncio
import random
import sys
import tempfile
import time

from redis.asyncio import Redis

from docmind.audit.log import AuditLog
from graph.answer import Answer, Step
from graph.question import Question
from tests.support.browser import chromium, new_page, settled, web_page
from tests.support.servers import private_postgres, private_redis
from tests.support.service import settings_from

_OUTCOMES = {"answered": 88, "unanswerable": 4, "error": 2, "refused": 1, "command": 5}
_TOPICS = ("revenue", "refunds", "new customers", "churn", "orders", "margin")


async def fill(redis, settings, count):
    """Records of 200 people over the last four weeks, written as a worker writes them."""
    chance, at = random.Random(1), [0.0]
    log = AuditLog(redis, settings, lambda: at[0])

    async def record(number):
        at[0] = time.time() - chance.triangular(0, 28, 0) * 86400
        user, topic = f"slack:U{chance.randrange(200):03}", chance.choice(_TOPICS)
        text = f"What was {topic} by region in week {number % 52 + 1}?"
        question = Question(id=f"q{number}", thread_id="t", asker=user, place="slack:C1", text=text)
        sql = f"SELECT region, sum(amount) FROM sales WHERE week = {number % 52 + 1} GROUP BY 1"
        tokens = {"tokens_in": chance.randrange(2000, 9000), "tokens_out": chance.randrange(400)}
        steps = [
            Step(node="agent", state="", model=settings.llm_model, **tokens),
            Step(node="tools", state="", tool="query_sql_database", input=sql, rows=4),
        ]
        [outcome] = chance.choices(list(_OUTCOMES), list(_OUTCOMES.values()))
        seconds = chance.lognormvariate(1.4, 0.5)
        await log.record(
            question, Answer(text=""), profile="", outcome=outcome, seconds=seconds, steps=steps
        )
        if number % 40 == 0:
            await log.rate(question.id, user, "up" if number % 200 else "down", "It is too high.")

    for start in range(0, count, 20):
        await asyncio.gather(*map(record, range(start, min(start + 20, count))))
    await redis.delete("docmind:audit:marked")  # real ratings would not all be from the last hour


async def timed(name, page, action, awaited):
    started = time.monotonic()
    await action
    await awaited.first.wait_for()
    await settled(page)
    print(f"{name}: {time.monotonic() - started:.2f} s", flush=True)


async def main(count):
    async with private_postgres() as postgres, private_redis() as server:
        with tempfile.TemporaryDirectory() as home:
            env = {
                "DATABASE_URL": postgres.create_database(),
                "REDIS_URL": server.emptied(),
                "LLM_BASE_URL": "http://127.0.0.1:9/v1",  # never asked
                "LLM_MODEL": "any",
                "LLM_PRICES": "0.5,1.5",
                "DOCMIND_HOME": home,
            }
            async with Redis.from_url(env["REDIS_URL"]) as redis:
                await fill(redis, settings_from(env), count)
            async with chromium() as browser, web_page(env) as web:
                page = await new_page(browser)
                await page.goto(web.link)
                menu = page.get_by_test_id("stSidebarNav")
                total = page.get_by_text(f"{count:,}", exact=True)
                for name, awaited in (
                    ("Activity", total),
                    ("Review", page.get_by_text("Rated down ·")),
                    ("Activity", total),
                ):
                    await menu.wait_for()
                    await settled(page)
                    await timed(name, page, menu.get_by_role("link", name=name).click(), awaited)
                search = page.get_by_placeholder("Search questions and people")
                await search.fill("churn U007")
                await timed(
                    "Search",
                    page,
                    search.press("Enter"),
                    page.locator('[data-testid="stMetricValue"]').get_by_text("1", exact=True),
                )


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
