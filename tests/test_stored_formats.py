"""What any released version stored still opens, and can be used."""

import asyncio
import json
import shutil
import time

import pytest
from redis.asyncio import Redis

from config.load import load_settings
from config.records import FORMAT
from docmind.audit.log import AuditLog
from docmind.queue.inbox import Inbox
from docmind.storage.schedules import Schedules
from tests.support.model import call, say, use
from tests.support.service import asking, configured, serving, settings_from, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown
from tests.support.stored import DATA, RULES, SETTINGS, restore
from tests.tools.documents.support import EmbeddingsApi
from tools.documents.library import Library

SERVERS = {"core": "redis_url", "official": "redis_modules_url"}


@pytest.mark.parametrize("checkpointer", SERVERS)
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
async def test_each_stored_thing_opens_and_works(env, model, request, version, checkpointer):
    async def reply(channel, action):
        before = len(slack.answers(channel))
        await action
        return json.dumps((await until(lambda: slack.answers(channel)[before:]))[-1])

    async def is_idle():
        return not await redis.zcard("docmind:waiting")

    url = await asyncio.to_thread(request.getfixturevalue, SERVERS[checkpointer])
    async with SlackStandIn() as slack, EmbeddingsApi() as api, Redis.from_url(url) as redis:
        env = configured(env | slack.env | api.env | SETTINGS | {"REDIS_URL": url}, RULES)
        settings = settings_from(env)
        old = await restore(DATA / f"format-{version}", checkpointer, redis, settings.docmind_home)

        paused, *_, first = [each async for each in AuditLog(redis, settings).read()]
        assert (first.entry.question, first.entry.calls[0].rows) == ("The two best sales", 2)
        assert first.marks.ratings == {"slack:U1": "down"} and paused.entry.outcome == "paused"

        async with serving(env):
            [queued] = await until(lambda: slack.answers("D3"))
            assert "A question that waited" in shown(queued)
            await Schedules(redis).fire(Inbox(redis, settings), time.time() + 8 * 24 * 60 * 60)
            await until(lambda: "Reply here" in json.dumps(slack.answers("D1")))
            await until(is_idle)  # the worker has queued a run of its own, for the time since
            assert "1,800.00" in json.dumps(slack.answers("D1")[-1])

            assert "90,000" in await reply("D2", slack.press(old["paused"], "run"))

            # In Chinese, so that only the stored vectors can find it.
            model.script(use(call("query_knowledge_base", {"query": "假期"})), say("25 days."))
            assert "handbook.md" in await reply("D1", slack.say("And leave?", channel="D1"))
            assert not api.saw("25 days")
            assert "The best sale is 1800.00." in json.dumps(model.requests[-1])

            assert "Verified" in await reply("D4", slack.say("The two best sales", channel="D4"))
            await slack.press(old["answer"], "csv")
            [file] = await until(lambda: slack.shared_files("D1"))
            assert b"1800.00" in file["content"]


async def test_a_released_index_is_outdated_and_outlives_its_folder(tmp_path):
    shutil.unpack_archive(DATA / "format-1" / "index.zip", tmp_path / "index")
    (tmp_path / "empty").mkdir()
    async with EmbeddingsApi() as api:
        env = api.env | {"DOCMIND_HOME": str(tmp_path)}
        library = Library(load_settings(environ=env, folder=tmp_path))
        assert await library.count_outdated() == 1
        summary = await library.refresh(tmp_path / "empty", print)
        assert "earlier release" in summary.warnings[0]
        assert "25 days" in (await library.search("假期"))[0].text
        await library.close()


async def test_the_state_is_stored_as_plain_json(env, model):
    model.script(say("Hello."))
    async with asking(env) as ask:
        await ask("Hi")
        [saved] = [each async for each in ask.agent.graph.checkpointer.alist(None)]
    stored = saved.checkpoint["channel_values"]
    assert json.loads(stored["question"])["text"] == "Hi"
    assert json.loads(stored["answer"])["text"] == "Hello."
    assert json.loads(stored["history"])["format"] == FORMAT
