"""What a question costs, and what that comes to in a busy day."""

import asyncio
import json
import os
import re
from itertools import pairwise
from statistics import mean

from redis.asyncio import Redis
from tokenizers import Tokenizer

from benchmarks.speed.bots_under_test import (
    WARM_UP,
    WORDS,
    Figure,
    docmind,
    docmind_as_in_compose,
    wide_database,
)
from benchmarks.table_recall import DATA, all_as_schemas
from graph.context.history import tokens
from tests.support.model import query, say
from tests.support.service import until

DAILY = 100_000
PEAK = 10  # times the day's mean rate
TOKENIZER = "openai-community/gpt2"  # small and public, and downloaded on first use
_DAY = 24 * 60 * 60


def _prompt(request):
    """In the order that a provider reads it."""
    parts = [request.get("tools"), *request["messages"]]
    return "".join(json.dumps(part, ensure_ascii=False) for part in parts)


def _unchanged(requests):
    """For each follow-up, the share of its prompt with which the request before it also began."""
    prompts = [(_prompt(each), each["messages"][-1]["role"]) for each in requests]
    return [
        len(os.path.commonprefix([before, after])) / len(after)  # noqa: RUF071  not paths
        for (before, _), (after, last) in pairwise(prompts)
        if last == "user"
    ]


async def instructions(servers, sized):
    """A reply in a Slack thread is offered the most tools, as it may not be meant for the bot."""
    async with docmind(servers) as bot:
        thread = (await bot.ask()).thread
        channel, requests = bot.channel_of[thread], servers.model.requests
        await bot.say("Which one is that?", channel=channel, thread=thread, user="U1")
        await bot.say("And the second?", channel=channel, thread=thread, user="U2")
        await until(lambda: len(bot.answers(channel, thread)) == 3)
    request = max(requests, key=lambda each: len(each["tools"]))
    system = re.sub("(?m)^TABLE .*\n", "", request["messages"][0]["content"])
    sent = system + json.dumps(request["tools"], ensure_ascii=False, separators=(",", ":"))
    counted, estimate = len(Tokenizer.from_pretrained(TOKENIZER).encode(sent)), tokens(sent)
    name = "Instructions and tool definitions, with only PostgreSQL set up"
    yield Figure(name, f"{counted:,} tokens", "Under 2,000", counted < 2000)
    yield Figure("The same, as DocMind estimates them: three bytes each", f"{estimate:,}", "None")


async def prompts(servers, sized):
    async def converse(bot, follow_ups):
        requests.clear()
        thread = (await bot.ask()).thread
        await bot.settle()
        calls = len(requests)
        for text in follow_ups:
            await bot.ask(text, thread)
        return calls, _unchanged(requests)

    requests, count, tables = servers.model.requests, sized(50), sized(1000)
    async with docmind(servers) as bot:
        calls, shares = await converse(bot, (f"And for product {n}?" for n in range(count)))
    yield Figure("Model calls for a simple question", str(calls), "2", calls == 2)
    yield Figure(
        "Unchanged start of a follow-up's prompt",
        f"{shares[0]:.0%} in the first; {mean(shares):.0%} over {count}; least {min(shares):.0%}",
        "At least 80%",
        min(shares[0], mean(shares)) >= 0.8,
    )
    async with docmind(servers, DATABASE_URL=wide_database(servers, tables)) as bot:
        _, (same, other) = await converse(bot, ["And the amount by region?", "And in ledger_1?"])
    for name, share in {
        f"The same among {tables:,} tables": same,
        "And when it turns to other tables": other,
    }.items():
        yield Figure(name, f"{share:.0%}", "At least 80%", share >= 0.8)


async def conversations(servers, sized):
    """Public questions, on all the public databases as schemas of one."""

    async def unchanged(threads):
        shares = []
        for turns in threads[: sized(len(threads))]:
            servers.model.requests.clear()
            thread = None
            for question, sql in turns:
                servers.model.script(query(sql), say(f"{WORDS} above."))
                thread = (await bot.ask(question, thread)).thread
            shares += _unchanged(servers.model.requests)
        return f"{mean(shares):.0%} over {len(shares)}; least {min(shares):.0%}", mean(shares)

    if not DATA.is_dir():
        print(f"conversations: skipped, since there is no {DATA}")
        return
    warm_up = "CREATE TABLE public.sales_data AS SELECT 'east' AS region, 1 AS amount"
    url = servers.postgres.create_database(all_as_schemas() + warm_up)
    async with docmind(servers, DATABASE_URL=url) as bot:
        await asyncio.sleep(20)  # while stored values are being read, the tables' text changes
        english, chinese = _threads("followups_en"), _threads("followups_zh")
        for language, threads in {"English": english, "Chinese": chinese}.items():
            measured, share = await unchanged(threads)
            name = f"The same in public {language} conversations, among 569 tables"
            yield Figure(name, measured, "At least 80%", share >= 0.8)
        openings = [turns[0] for turns in english]
        pairs = zip(openings, openings[::-1], strict=True)
        measured, _ = await unchanged([each for each in pairs if _apart(*each)])
        yield Figure("An unrelated question in such a thread", measured, "None")


def _threads(name):
    """Each as its turns: the question, and a right query with its schema named."""
    cases = map(json.loads, (DATA / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [
        [
            (turn["question"], re.sub('(FROM|JOIN) "', rf'\1 {case["db"]}."', turn["gold"][0]))
            for turn in case["turns"]
        ]
        for case in cases
    ]


def _apart(*turns):
    return len({re.search(r"FROM (\w+)\.", sql)[1] for _, sql in turns}) > 1


async def sizing(servers, sized):
    questions, rate = sized(50), DAILY / _DAY * PEAK
    async with docmind(servers) as bot, Redis.from_url(bot.redis_url) as redis:
        idle = bot.megabytes()
        servers.model.requests.clear()
        before, cpu = await _redis_seconds(redis), await bot.cost(questions)
        redis_cpu = (await _redis_seconds(redis) - before) * 1000 / questions
        sent = sum(tokens(_prompt(each)) for each in servers.model.requests) / questions
        stored, steady = await _kept(redis, WARM_UP + questions)
    async with docmind_as_in_compose(servers) as bot, Redis.from_url(bot.redis_url) as redis:
        await bot.cost(questions)
        in_compose, steady_in_compose = await _kept(redis, WARM_UP + questions)
    yield Figure("Memory of `serve`, idle", f"{idle:.0f} MB", "Under 250 MB", idle < 250)
    for name, size in {
        "Redis kept for a simple question": stored,
        "The same, in Compose's Redis": in_compose,
    }.items():
        yield Figure(name, f"{size:.1f} kB", "At most 4 kB", size <= 4)
    for name, each, needed in [
        ("CPU of `serve`", f"{cpu:.0f} ms", f"{cpu * rate / 1000:.2f} cores at the peak"),
        ("CPU of Redis", f"{redis_cpu:.1f} ms", f"{redis_cpu * rate / 1000:.2f} cores at the peak"),
        ("Memory of Redis", f"{stored:.1f} kB", f"{steady:.0f} GB once it levels off"),
        ("Memory of Compose's Redis", f"{in_compose:.1f} kB", f"{steady_in_compose:.0f} GB"),
        ("Prompt tokens", f"{sent:,.0f}", f"{sent * DAILY / 1e6:.0f} million a day"),
    ]:
        yield Figure(name, f"{each} | {needed}")


async def _kept(redis, questions):
    """The kB of one question, and the GB that busy days come to once keys expire as they come."""
    keys = [
        (await redis.memory_usage(key, samples=0) / questions, life)
        for key in await redis.keys()
        if (life := await redis.ttl(key)) > 0
    ]
    steady = sum(size * life / _DAY * DAILY for size, life in keys)
    return sum(size for size, _ in keys) / 1e3, steady / 1e9


async def _redis_seconds(redis):
    used = await redis.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]
