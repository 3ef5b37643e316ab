"""The chaos run's alerts: each is checked many times while its figure rises and falls."""

import asyncio
import random
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import pairwise

import psycopg2
from redis.exceptions import RedisError

from benchmarks.rig import stopwatch
from bots.discord.address import DiscordAddress
from bots.platform import Request
from docmind.storage.schedules import Schedules
from graph.question import Question, Rerun
from graph.schedules.plan import Plan
from graph.schedules.timing import Timing
from tests.support.discord_world import ALICE, GUILD
from tests.support.slack_rules import shown
from tests.support.slack_workspace import BOT, TEAM
from tools.results import Query

SIGNS = {"holds": "🔔", "clear": "✅", "failed": "⚠"}


def execute(url, sql):
    with closing(psycopg2.connect(url)) as database, database:
        database.cursor().execute(sql)


class Alert:
    """An alert in a channel of its own. Odd numbers are on Discord."""

    def __init__(self, number, slack, discord, redis, database_url):
        self._name, self._redis, self._url = f"alert{number}", redis, database_url
        self._slack, self._discord = slack, discord if number % 2 else None
        self._channel = discord.add_channel(self._name) if self._discord else f"C9{number}"
        self.outcomes = []
        self.misjudged = 0  # checks whose outcome is not that of the figure which they read

    async def save(self):
        channel = self._channel
        if self._discord:
            platform, workspace, user = "discord", GUILD, ALICE
            fields = {"guild": GUILD, "parent": channel, "channel": channel, "asked": 0}
            address = DiscordAddress(**fields, open_thread=True).dump()
        else:
            platform, workspace, user = "slack", TEAM, "U1"
            address = {"team": TEAM, "channel": channel, "bot": BOT}
        question = Question(
            id=self._name,
            thread_id=f"{platform}:{workspace}:{channel}:schedules",
            asker=f"{platform}:{user}",
            place=f"{platform}:{channel}",
            text="",
        )
        request = Request(
            platform=platform, question=question, asked_at=0, address=address, threadless=True
        )
        query = Query(sql=f"SELECT level FROM {self._name}")
        run = Rerun(schedule=self._name, queries=(query,), only_if="level < 50")
        plan = Plan(question=self._name, timing=Timing.of("0 0 29 2 *", "UTC"), run=run)
        create = f"CREATE TABLE {self._name} AS SELECT 0 AS level"
        await asyncio.to_thread(execute, self._url, create)
        await Schedules(self._redis).save(request.dump(), plan)

    async def exercise(self, plan):
        """Makes it due again and again. Every worker sees that, and queues the run."""
        chance, elapsed, start = (
            random.Random(f"{plan.seed}/{self._name}"),
            stopwatch(),
            time.time(),
        )
        for turn in range(plan.turns):
            await asyncio.sleep(plan.seconds * turn / plan.turns - elapsed())
            level = chance.choice([10, 90]) if turn else 10
            while not await self._set(level):
                await asyncio.sleep(0.25)
            while not (outcome := await self._check(int(start) - plan.turns + turn)):
                await asyncio.sleep(0.25)
            self.outcomes.append(outcome)
            self.misjudged += outcome not in ("failed", "holds" if level < 50 else "clear")

    def posts(self):
        """Each message in the channel, with the number of answers in its thread."""
        if discord := self._discord:
            return [(m.text, len(discord.answers(m.id))) for m in discord.answers(self._channel)]
        answers = self._slack.answers
        return [(shown(m), len(answers(self._channel, m["ts"]))) for m in answers(self._channel)]

    async def _set(self, level):
        with suppress(psycopg2.Error):
            await asyncio.to_thread(execute, self._url, f"UPDATE {self._name} SET level = {level}")
            return True
        return False

    async def _check(self, due):
        with suppress(RedisError):
            schedules = Schedules(self._redis)
            last = (await schedules.status(await schedules.get(self._name))).last_run
            if last and last.id.endswith(f":{due}"):
                return last.outcome
            await self._redis.zadd("docmind:schedules:due", {self._name: due})
        return None


def count_alert(tally, outcomes, posts):
    """Each change of outcome must have one post, in order, with one answer in its thread."""
    wanted = [SIGNS[now] for before, now in pairwise(["clear", *outcomes]) if now != before]
    signs = [text[0] for text, _ in posts]
    missing, extra = Counter(wanted) - Counter(signs), Counter(signs) - Counter(wanted)
    tally.lost += missing.total() + sum(answers == 0 for _, answers in posts)
    tally.doubled += extra.total() + sum(answers > 1 for _, answers in posts)
    tally.out_of_order += signs != wanted and not (missing or extra)
    return tally
