"""One installation: its servers, its Slack workspace, and the two versions that run on it."""

import json
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from redis.asyncio import Redis

from benchmarks.rig import rig
from benchmarks.upgrade.release import write_set_up
from benchmarks.upgrade.script import Script
from docmind.embedded.process import free_port
from tests.support.service import run, spawned, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown
from tests.tools.documents.support import EmbeddingsApi

NEW = sys.executable
_SETTINGS = {
    "SQL_APPROVAL_COST": "500",
    "DOCMIND_TAKEOVER_SECONDS": "5",
    "DOCMIND_QUESTIONS_PER_MINUTE": "1000",
}


@dataclass
class World:
    old: Path  # the earlier release's Python
    folder: Path  # holds .env and docmind.toml, the same for both versions
    env: dict  # what .env holds
    slack: SlackStandIn
    model: object
    script: Script
    redis: Redis
    checks: list = field(default_factory=list)

    def check(self, what, passed, seen=""):
        self.checks.append(bool(passed))
        print(f"  ok      {what}" if passed else f"  FAILED  {what}: {seen}", flush=True)

    def expect(self, what, seen, *parts):
        text = seen if isinstance(seen, str) else json.dumps(seen, ensure_ascii=False)
        self.check(what, all(part in text for part in parts), text[:1500])

    async def run(self, python, *arguments):
        return await run({}, *arguments, cwd=self.folder, python=python)

    @asynccontextmanager
    async def serving(self, python, role="all"):
        """Leaving the block is a kill -9."""
        address = f"127.0.0.1:{free_port()}"
        env, command = {"DOCMIND_HEALTH_ADDRESS": address}, ("serve", "--role", role)
        async with spawned(env, *command, cwd=self.folder, python=python) as process:
            await until(lambda: '"serving"' in process.log() or process.returncode, 300)
            assert process.returncode is None
            process.url = f"http://{address}"
            yield process

    async def ask(self, text, after=None, **fields):
        """The bot's answer to a mention, in a new thread or in that of the message `after`."""
        thread = after and after.get("thread_ts", after["ts"])
        before = len(self.slack.answers("C1", thread)) if thread else 0
        first = await self.slack.mention(text, thread=thread, **fields)
        return (await self.answers(thread or first, before + 1))[before]

    async def answers(self, thread, count=1):
        await until(lambda: len(self.slack.answers("C1", thread)) >= count, 120)
        return self.slack.answers("C1", thread)

    async def press(self, message, action):
        """What the presser alone is shown."""
        before = len(self.slack.ephemerals)
        await self.slack.press(message, action)
        return shown((await until(lambda: self.slack.ephemerals[before:]))[0])

    async def decide(self, message, action):
        """The answer that a yes or a no leads to."""
        before = len(self.slack.answers("C1", message["thread_ts"]))
        await self.press(message, action)
        return (await self.answers(message["thread_ts"], before + 1))[before]

    async def idle(self):
        async def is_idle():
            return not await self.redis.zcard("docmind:waiting")

        await until(is_idle, 120)


@asynccontextmanager
async def open_world(release, old, modules):
    async with (
        rig(modules, fsync="no") as servers,
        SlackStandIn() as slack,
        EmbeddingsApi() as embeddings,
        Redis.from_url(servers.redis.url) as redis,
    ):
        slack.scopes.remove("im:write")  # the first release's manifest does not ask for it
        servers.model.respond = script = Script()
        embeddings.before = script.embed
        folder = Path(servers.env["DOCMIND_HOME"])
        env = servers.env | slack.env | embeddings.env | _SETTINGS
        del env["PYTHONSAFEPATH"]
        write_set_up(release, folder, env)
        try:
            yield World(old, folder, env, slack, servers.model, script, redis)
        finally:
            script.go_on.set()
