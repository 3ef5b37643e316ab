"""A bot in processes of its own, behind a Slack stand-in that times its answers. Linux only."""

import asyncio
import os
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.support.model import call, query, question_of, say, use
from tests.support.servers import private_redis
from tests.support.service import spawned, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown

QUESTION = "What are the sales by region?"
SQL = "SELECT region, sum(amount) AS total FROM sales_data GROUP BY 1 ORDER BY 2 DESC"
WARM_UP = 10
PATIENCE_SECONDS = 300
WORDS = "The first is"
_PEOPLE = count(1)  # a new one for each question, since one person's rate is limited


def respond(request):
    """A query, then a sentence with a number from its rows. A question may name its own SQL."""
    last = request["messages"][-1]
    if last["role"] != "tool":
        if sql := question_of(request).partition("On the thread: ")[2]:
            return use(call("query_sql_database", {"query": sql, "source": "thread"}))
        return query(question_of(request).partition("Run: ")[2] or SQL)
    first = [line for line in last["content"].splitlines() if line.startswith("|")][2]
    label, value = (cell.strip() for cell in first.strip("|").split("|"))
    return say(f"{WORDS} {label}, with {value}.")


def wide_database(servers, tables):
    columns = ", ".join(f"measure_{n} numeric" for n in range(8))
    return servers.postgres.create_database(
        "CREATE TABLE sales_data AS SELECT 'east' AS region, 12.5 AS amount;"
        + "".join(f"CREATE TABLE ledger_{n} (id int, {columns});" for n in range(1, tables))
    )


class Figure(NamedTuple):
    """A row of docs/performance.md."""

    name: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self):
        verdict = {True: "Met", False: "**Missed**", None: ""}[self.met]
        cells = (self.name, self.measured, *((self.target, verdict) if self.target else ()))
        return f"| {' | '.join(cells)} |"


class Asked(NamedTuple):
    thread: str
    seconds: float  # from the event to the posted answer


class Bot(SlackStandIn):
    def __init__(self):
        super().__init__(redeliver_after=PATIENCE_SECONDS)
        self.processes = []
        self.channel_of = {}  # by thread
        self._waiting = {}

    async def ask(self, text=QUESTION, thread=None, **fields):
        """A new thread gets a new channel, for which nothing is cached or rationed yet."""
        started, number = time.perf_counter(), next(_PEOPLE)
        channel = self.channel_of.get(thread, f"C{number}")
        ts = await self.mention(text, channel=channel, thread=thread, user=f"U{number}", **fields)
        thread = thread or ts
        self.channel_of[thread] = channel
        self._waiting[thread] = asyncio.get_running_loop().create_future()
        posted, message = await asyncio.wait_for(self._waiting[thread], PATIENCE_SECONDS)
        assert WORDS in shown(message), shown(message)
        return Asked(thread, posted - started)

    async def ask_together(self, questions):
        """Seconds until the last is answered."""
        started = time.perf_counter()
        await asyncio.gather(*(self.ask() for _ in range(questions)))
        return time.perf_counter() - started

    def add(self, channel, thread=None, **fields):
        message = super().add(channel, thread, **fields)
        if thread in self._waiting and message in self.answers(channel, thread)[-1:]:
            self._waiting.pop(thread).set_result((time.perf_counter(), message))
        return message

    async def settle(self):
        """Waits for the work that follows an answer, and lets go of what the stand-in noted."""
        before = -1
        while (now := self.cpu()) - before > 0.001 * len(self.processes):
            before = now
            await asyncio.sleep(0.02)
        for noted in (self.calls, self.envelopes, self.reactions):
            noted.clear()

    async def cost(self, questions, text=QUESTION, thread=None):
        """The median CPU milliseconds of questions that are asked one at a time."""
        costs = []
        for _ in range(questions):
            before = self.cpu()
            await self.ask(text, thread)
            await self.settle()
            costs.append(self.cpu() - before)
        return median(costs) * 1000

    def cpu(self):
        # Linux's id for another process's CPU clock. /proc counts only hundredths of a second.
        return sum(time.clock_gettime(~each.pid << 3 | 2) for each in self.processes)

    def megabytes(self):
        pages = (Path(f"/proc/{each.pid}/statm").read_text().split()[1] for each in self.processes)
        return sum(map(int, pages)) * os.sysconf("SC_PAGESIZE") / 1e6

    async def warm_up(self):
        await until(lambda: self.connected, PATIENCE_SECONDS)
        for _ in range(WARM_UP):
            await self.ask()
        await self.settle()


@asynccontextmanager
async def docmind(servers, roles=("all",), **env):
    """`docmind serve`, once for each role, on an empty Redis."""
    servers.redis.emptied()
    async with Bot() as bot, AsyncExitStack() as stack:
        env = servers.env | bot.env | env
        bot.redis_url = env["REDIS_URL"]
        for role in roles:
            process = spawned(env, "serve", "--role", role)
            bot.processes.append(await stack.enter_async_context(process))
        await until(
            lambda: all('"serving"' in each.log() for each in bot.processes), PATIENCE_SECONDS
        )
        await bot.warm_up()
        yield bot


@asynccontextmanager
async def docmind_as_in_compose(servers):
    """On a Redis that has the modules, and flushes every write to disk."""
    async with (
        private_redis("--appendfsync", "always", modules=True) as redis,
        docmind(servers, REDIS_URL=redis.url) as bot,
    ):
        yield bot


@asynccontextmanager
async def baseline(servers):
    async with Bot() as bot:
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            Path(__file__).with_name("plain_bot.py"),
            env=os.environ | servers.env | bot.env,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
        )
        try:
            bot.processes.append(process)
            await bot.warm_up()
            yield bot
        finally:
            process.kill()
            await process.wait()
