"""Questions, files and alerts on each platform while everything fails: python -m benchmarks.chaos

The seed fixes who asks when and what fails when. How that meets the processes' timing varies.
"""

import argparse
import asyncio
import json
import logging
import random
import resource
import signal
import sys
from collections import Counter
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from benchmarks.chaos.alerts import Alert, count_alert
from benchmarks.chaos.page import WebThread, open_page, person_id
from benchmarks.chaos.script import Script, Tally, has_file, question, table_file
from benchmarks.rig import machine, rig, stopwatch
from docmind.concurrency import in_background
from docmind.queue.inbox import Inbox
from docmind.storage.redis_store import connect
from tests.support.discord import DiscordStandIn
from tests.support.service import settings_from, spawned, until
from tests.support.slack import Fault, SlackStandIn
from tests.support.slack_rules import shown

FAULT_RATE = 0.03  # of platform calls, for each of: a 429, a lost reply, a 5xx
REDELIVERY_RATE = 0.1
MISHAPS = (
    *("kill worker", "kill gateway", "kill redis", "kill postgres"),
    *("kill worker", "kill worker", "pause worker", "terminate worker"),
)


@dataclass(frozen=True)
class Plan:
    seed: int = 1
    threads: int = 200
    alerts: int = 20
    turns: int = 10  # the questions of a thread, and the checks of an alert
    workers: int = 3
    seconds: float = 240  # over which the questions and the mishaps are spread
    mishaps: int = 32
    takeover: float = 10
    patience: float = 1800  # for the last answers, which a busy machine is slow to give
    modules: bool = False
    logs: Path | None = None


class Service:
    """A process that is started again whenever it ends, as a supervisor would."""

    def __init__(self, env, role):
        self._env, self._role = env, role
        self.process = None
        self.logs = []

    @property
    def up(self):
        running = self.process and self.process.returncode is None
        return running and '"serving"' in self.process.log()

    async def keep(self):
        while True:
            async with spawned(self._env, "serve", "--role", self._role) as self.process:
                with suppress(asyncio.CancelledError):
                    await self.process.wait()
                self.logs.append(self.process.log())
                if (self.process.returncode or 0) > 0:  # as when it starts while Redis is down
                    print(f"a {self._role} exited: {self.logs[-1][-300:]}", file=sys.stderr)
                self.process = None
            if asyncio.current_task().cancelling():
                return

    async def signal(self, number):
        await until(lambda: self.up, 300)
        process = self.process
        process.send_signal(number)
        if number != signal.SIGSTOP:
            await process.wait()
        return process


class SlackThread:
    def __init__(self, slack, number):
        self._slack, self._user, self._ts = slack, f"U{number}", None

    async def ask(self, text, files):
        if self._ts:
            await self._slack.say(text, thread=self._ts, user=self._user)
        else:
            shared = {"files": [self._slack.file(*each) for each in files.items()]} if files else {}
            self._ts = await self._slack.mention(text, user=self._user, **shared)
        self._last = self._slack.envelopes[-1]

    async def redeliver(self):
        await self._slack.redeliver(self._last)

    def answers(self):
        return [shown(each) for each in self._slack.answers("C1", self._ts)] if self._ts else []

    def status_lines(self):
        return len(self._slack.bot_messages("C1", self._ts)) - len(self.answers())


class DiscordThread:
    def __init__(self, discord, number):
        self._discord, self._user, self._id = discord, 2 * 10**17 + number, None

    async def ask(self, text, files):
        if self._id:
            while self._id not in self._discord.world.channels:  # the bot has yet to open it
                await asyncio.sleep(0.25)
            self._last = await self._discord.say(text, self._id, self._user)
        else:
            self._last = await self._discord.mention(text, user=self._user, files=files)
            self._id = self._last.id

    async def redeliver(self):
        self._discord.redeliver(self._last)

    def answers(self):
        return [each.text for each in self._discord.answers(self._id)]

    def status_lines(self):
        return len(self._discord.bot_messages(self._id)) - len(self.answers())


async def converse(plan, number, thread, happened):
    """Asks at random moments, without waiting for answers."""
    chance, elapsed = random.Random(f"{plan.seed}/{number}"), stopwatch()
    moments = sorted(chance.uniform(0, plan.seconds) for _ in range(plan.turns))
    for turn, moment in enumerate(moments):
        await asyncio.sleep(moment - elapsed())
        files = table_file(number, plan.turns) if has_file(number) and not turn else {}
        await thread.ask(question(number, turn), files)
        happened.update(file=len(files))
        if chance.random() < REDELIVERY_RATE:
            await asyncio.sleep(chance.uniform(0, 3))
            await thread.redeliver()
            happened["redelivery"] += 1


async def wreck(plan, servers, gateway, workers, happened):
    chance = random.Random(plan.seed)
    targets = {"redis": servers.redis, "postgres": servers.postgres, "gateway": gateway}
    busy = {target: asyncio.Lock() for target in [*targets.values(), *workers]}

    async def strike(mishap, moment, worker, outage):
        how, name = mishap.split()
        target = targets.get(name, worker)
        await asyncio.sleep(moment)
        async with busy[target]:
            if how == "pause":
                process = await target.signal(signal.SIGSTOP)
                await asyncio.sleep(plan.takeover * 1.5)
                process.send_signal(signal.SIGCONT)
            elif isinstance(target, Service):
                await target.signal(signal.SIGKILL if how == "kill" else signal.SIGTERM)
            else:
                await target.kill()
                await asyncio.sleep(outage)
                await target.start()
        happened[mishap] += 1

    async with asyncio.TaskGroup() as strikes:
        for number in range(plan.mishaps):
            moment, outage = chance.uniform(0.1, 1) * plan.seconds, chance.uniform(0, plan.takeover)
            mishap = MISHAPS[number % len(MISHAPS)]
            strikes.create_task(strike(mishap, moment, chance.choice(workers), outage))


def tally(plan, threads):
    counted = Tally()
    for number, thread in enumerate(threads):
        counted.add(number, plan.turns, thread.answers())
    return counted


async def narrate(plan, threads):
    elapsed = stopwatch()
    while True:
        await asyncio.sleep(30)
        print(f"{elapsed():.0f} s: {tally(plan, threads).lost:,} to go", file=sys.stderr)


async def run(plan):
    """Returns the tally, how many questions lacked their history, and all that happened."""
    happened, script = Counter(), Script()
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        servers = await enter(rig(plan.modules))
        slack = await enter(SlackStandIn())
        discord = await enter(DiscordStandIn(check_schema=False))
        servers.model.respond, servers.model.delay = script, 0.5
        env = servers.env | slack.env | discord.env
        env["DOCMIND_TAKEOVER_SECONDS"] = str(plan.takeover)
        # Otherwise each worker would fetch the embedding model, to index a small file's text too.
        env["DOCMIND_TOOLS"] = "query_sql_database"
        home = Path(env["DOCMIND_HOME"])
        env["DOCMIND_CONFIG"] = str(home / "docmind.toml")
        members = json.dumps([person_id(number) for number in range(plan.threads)])
        (home / "docmind.toml").write_text(f"[access]\nadmins = {members}")
        page = await enter(open_page(settings_from(env), servers.redis.url))
        redis = await enter(connect(servers.redis.url))
        inbox = Inbox(redis, settings_from(env))
        alerts = [Alert(n, slack, discord, redis, env["DATABASE_URL"]) for n in range(plan.alerts)]
        for alert in alerts:
            await alert.save()
        gateway = Service(env, "gateway")
        # Each has a disk of its own, so a thread's file reaches the others only through Redis.
        disks = ({"DOCMIND_HOME": str(home / f"worker{n}")} for n in range(plan.workers))
        workers = [Service(env | disk, "worker") for disk in disks]
        services = [gateway, *workers]
        if plan.logs:
            stack.callback(lambda: plan.logs.write_text("".join(_logs(services))))
        for service in services:
            await enter(in_background(service.keep()))
        await until(lambda: discord.ready and all(each.up for each in services), 300)

        faults = (Fault.RATE_LIMIT, Fault.LOST_REPLY, Fault.SERVER_ERROR)
        slack.fail_at_random(plan.seed, dict.fromkeys(faults, FAULT_RATE))
        discord.fail_at_random(3 * FAULT_RATE, plan.seed)
        places = cycle([(SlackThread, slack), (DiscordThread, discord), (WebThread, page)])
        threads = [kind(at, n) for n, (kind, at) in zip(range(plan.threads), places, strict=False)]
        await enter(in_background(narrate(plan, threads)))
        with suppress(TimeoutError):  # what is missing by then counts as lost
            async with asyncio.timeout(plan.seconds + plan.patience):
                await asyncio.gather(
                    wreck(plan, servers, gateway, workers, happened),
                    *(converse(plan, *each, happened) for each in enumerate(threads)),
                    *(alert.exercise(plan) for alert in alerts),
                )
                while tally(plan, threads).lost or slack.unacknowledged or await _busy(inbox):
                    await asyncio.sleep(0.5)
                await asyncio.sleep(plan.takeover * 1.5)  # time for a duplicate to turn up

        happened |= {f"Slack {fault.name.lower()}": n for fault, n in slack.struck.items()}
        happened |= {f"Discord {fault}": n for fault, n in discord.faults.items()}
        happened["model call"] = len(servers.model.requests)
        happened["message"] = sum(len(thread.answers()) for thread in threads)
        happened["status line left"] = sum(thread.status_lines() for thread in threads)
        counted = tally(plan, threads)
        for alert in alerts:
            count_alert(counted, alert.outcomes, alert.posts())
            counted.lost += plan.turns - len(alert.outcomes)
            counted.errors += alert.misjudged
            happened.update(f"alert check: {outcome}" for outcome in alert.outcomes)
            happened["alert post"] += len(alert.posts())
        return counted, len(script.forgetful), happened


async def _busy(inbox):
    return (await inbox.backlog())[0] > 0


def _logs(services):
    return (log for service in services for log in service.logs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("seed", "threads", "alerts", "turns", "workers", "seconds", "mishaps", "patience"):
        parser.add_argument(f"--{name}", type=int, default=getattr(Plan, name))
    parser.add_argument("--modules", action="store_true", help="use the official checkpointer")
    parser.add_argument("--logs", type=Path, help="a file for the processes' logs")
    plan, elapsed = Plan(**vars(parser.parse_args())), stopwatch()
    logging.getLogger("aiohttp.server").disabled = True  # stand-ins, on each killed caller
    counted, forgetful, happened = asyncio.run(run(plan))
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"{plan.threads * plan.turns:,} questions in {plan.threads} threads, seed {plan.seed}")
    print(*(f"  {name}: {times:,}" for name, times in sorted(happened.items())), sep="\n")
    print(f"{elapsed():.0f} s, and {cpu:.0f} s of CPU in the service and servers; {machine()}")
    print(f"{counted.lost} lost, {counted.doubled} doubled, {counted.out_of_order} out of order")
    print(f"{counted.errors} answered with an error, {forgetful} asked without the turn before")
    return counted != Tally() or forgetful > 0
