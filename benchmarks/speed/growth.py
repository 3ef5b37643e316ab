"""A question's cost in CPU time of `serve`, at one size and at ten times that."""

import asyncio
from statistics import median

from benchmarks.speed.bots_under_test import (
    PATIENCE_SECONDS,
    QUESTION,
    Figure,
    docmind,
    docmind_as_in_compose,
    respond,
    wide_database,
)

SAMPLE = 21
FLAT = 1.02
_BATCH = 20


def _growth(name, small, large):
    return Figure(name, f"{small:,.0f} ms | {large:,.0f} ms")


async def threads(servers, sized):
    async def at_once(bot, questions):
        """The model answers nobody until every thread's call has reached it."""
        everyone = asyncio.Barrier(questions)

        async def together(request):
            await asyncio.wait_for(everyone.wait(), PATIENCE_SECONDS)
            return respond(request)

        servers.model.script(*[together] * questions)
        before = bot.cpu()
        await bot.ask_together(questions)
        await bot.settle()
        return (bot.cpu() - before) * 1000 / questions, bot.megabytes()

    few = sized(50)
    async with docmind(servers) as bot:
        (small, less), (large, more) = await at_once(bot, few), await at_once(bot, 10 * few)
    yield _growth(f"One of {few} questions at once, then of {10 * few}", small, large)
    yield Figure("Memory of `serve` after those", f"{less:.0f} MB | {more:.0f} MB")


async def turns(servers, sized):
    early = sized(30)
    sample = min(11, early)
    for name, start in {
        f"Turn {early} of a thread, then turn {10 * early}": docmind,
        "The same turns, on Compose's Redis": docmind_as_in_compose,
    }.items():
        async with start(servers) as bot:
            thread, asked, costs = (await bot.ask()).thread, 1, []
            for turn in (early, 10 * early):
                for _ in range(turn - sample // 2 - asked - 1):
                    await bot.ask(thread=thread)
                    servers.model.requests.clear()
                await bot.settle()
                costs.append(await bot.cost(sample, thread=thread))
                asked = turn + sample // 2
        yield _growth(name, *costs)


async def tables(servers, sized):
    few, costs = sized(100), []
    for count in (few, 10 * few):
        async with docmind(servers, DATABASE_URL=wide_database(servers, count)) as bot:
            # Each in other words, or the tables would be picked only once.
            costs.append(median([await bot.cost(1, f"{QUESTION} Top {n}.") for n in range(SAMPLE)]))
    yield _growth(f"A question among {few} tables, then {10 * few:,}", *costs)


async def rows(servers, sized):
    fetched, stored = sized(1000), sized(100_000)
    url = servers.postgres.create_database(
        "".join(
            f"CREATE TABLE {name} AS SELECT 'area ' || n % 5 AS region, n AS amount "
            f"FROM generate_series(1, {count}) n;"
            for name, count in {"sales_data": stored, "all_sales": 10 * stored}.items()
        )
    )
    async with docmind(servers, DATABASE_URL=url) as bot:
        listed = [
            await bot.cost(7, f"Run: SELECT * FROM all_sales LIMIT {count}")
            for count in (fetched, 10 * fetched)
        ]
        summed = [
            await bot.cost(11, f"Run: SELECT region, sum(amount) FROM {table} GROUP BY 1")
            for table in ("sales_data", "all_sales")
        ]
    yield _growth(f"A result of {fetched:,} rows, then {10 * fetched:,}", *listed)
    yield _growth(f"A sum over {stored:,} rows, then {10 * stored:,}", *summed)


async def memory(servers, sized):
    batches, sizes = sized(20_000 // _BATCH // 10), []
    async with docmind(servers) as bot:
        for _ in range(10):
            for _ in range(batches):
                await bot.ask_together(_BATCH)
                servers.model.requests.clear()
            await bot.settle()
            sizes.append(bot.megabytes())
    yield Figure(
        f"Memory of `serve` over {10 * batches * _BATCH:,} questions",
        f"{sizes[0]:.0f} MB after a tenth, {sizes[4]:.0f} after half, {sizes[-1]:.0f} at the end",
        "Flat",
        sizes[-1] <= sizes[0] * FLAT,
    )
