"""What any released version stored still opens, and can be used."""

import asyncio
import json
import shutil
from base64 import b64decode

import ormsgpack
import pytest
from redis.asyncio import Redis

from bots.web.person import WebAddress
from bots.web.sign_ins import SignIns
from bots.web.transcripts import Transcripts
from config.compression import decompress
from config.load import load_settings
from config.records import FORMAT
from docmind.audit.log import AuditLog
from docmind.queue.inbox import Inbox
from docmind.storage.redis_store import open_store
from docmind.storage.schedules import Schedules
from graph.context.history import History
from graph.knowledge.notes import NoteStore
from tests.support.model import call, say, use
from tests.support.service import asking, configured, run, serving, settings_from, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown
from tests.support.stored import DATA, RULES, SETTINGS, SOURCES, idle, over_thread, restore
from tests.tools.documents.support import EmbeddingsApi
from tools.documents.library import Library

SERVERS = {"core": "redis_url", "official": "redis_modules_url"}


async def reply(slack, channel, action):
    before = len(slack.answers(channel))
    await action
    return json.dumps((await until(lambda: slack.answers(channel)[before:]))[-1])


@pytest.mark.parametrize("checkpointer", SERVERS)
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
async def test_each_stored_thing_opens_and_works(env, model, request, version, checkpointer):
    url = await asyncio.to_thread(request.getfixturevalue, SERVERS[checkpointer])
    async with SlackStandIn() as slack, EmbeddingsApi() as api, Redis.from_url(url) as redis:
        env = env | slack.env | api.env | SETTINGS | {"REDIS_URL": url}
        rules = RULES + (SOURCES if version >= 2 else "")
        env = configured(env | {"COPY_URL": env["DATABASE_URL"]}, rules)
        settings = settings_from(env)
        old = await restore(DATA / f"format-{version}", checkpointer, redis, settings.docmind_home)

        paused, *_, first = [each async for each in AuditLog(redis, settings).read()]
        assert (first.entry.question, first.entry.calls[0].rows) == ("The two best sales", 2)
        assert first.marks.ratings == {"slack:U1": "down"} and paused.entry.outcome == "paused"

        # Whatever today's date is, the schedule is due exactly once.
        [weekly] = await Schedules(redis).listed("slack:D1")
        await redis.zadd("docmind:schedules:due", {weekly.id: 1}, xx=True)
        async with serving(env):
            await until(lambda: "1,800.00" in json.dumps(slack.answers("D1")))
            await idle(redis)
            [queued] = slack.answers("D3")
            assert "A question that waited" in shown(queued)
            assert int(await redis.get("docmind:format")) == FORMAT

            assert "90,000" in await reply(slack, "D2", slack.press(old["paused"], "run"))

            # In Chinese, so that only the stored vectors can find it.
            model.script(use(call("query_knowledge_base", {"query": "假期"})), say("25 days."))
            assert "handbook.md" in await reply(slack, "D1", slack.say("And leave?", channel="D1"))
            assert not api.saw("25 days")
            assert "The best sale is 1800.00." in json.dumps(model.requests[-1])

            assert "Verified" in await reply(
                slack, "D4", slack.say("The two best sales", channel="D4")
            )
            await slack.press(old["answer"], "csv")
            [file] = await until(lambda: slack.shared_files("D1"))
            assert b"1800.00" in file["content"]

            model.script(over_thread("SELECT max(amount) * 10 FROM r1"), say("Tenfold."))
            assert "18,000" in await reply(slack, "D1", slack.say("Tenfold?", channel="D1"))
            if version >= 2:
                await use_what_format_2_added(old, settings, redis, slack, model)


async def use_what_format_2_added(old, settings, redis, slack, model):
    async def said(text, channel):
        return await reply(slack, channel, slack.say(text, channel=channel))

    model.script(over_thread("SELECT sum(paid) * 100 AS cents FROM deals"), say("Paid."))
    assert "4,200" in await said("What was paid?", "D5")
    assert "Prices are in yuan." in model.requests[-1]["messages"][0]["content"]
    chain = await said("Ten best", "D4")
    assert all(part in chain for part in ("Verified", "18,000", "copy:sales_data"))
    assert {"slack:U1": "Too high"} in [
        each.marks.reasons async for each in AuditLog(redis, settings).read()
    ]

    [(alert, due, last)] = await Schedules(redis).statuses("slack:D6")
    assert (alert.plan.run.only_if, due, last.holds) == ("tenfold > 1", None, True)
    assert "resumed" in await said(f"schedules resume {alert.id}", "D6")
    await said(f"schedules run {alert.id}", "D6")
    await idle(redis)
    again = (await Schedules(redis).status(alert)).last_run
    assert again.id != last.id and again.holds and len(slack.answers("D6")) == 2  # no news

    assert "South" in await reply(slack, "D8", slack.press(old["options"], "option2"))
    await slack.press(old["proposal"], "accept")
    await until(lambda: "Kept" in json.dumps(slack.ephemerals))
    assert "Skip tests." in [each.text for each in await NoteStore(redis, "").notes()]

    person = await SignIns(redis, settings).person(old["session"])
    model.script(over_thread("SELECT max(amount) FROM r1"), say("It is 1800.00."))
    await Inbox(redis, settings).submit(person.request("first", "2", "The very best?"))
    await idle(redis)
    turns = await Transcripts(redis, 60).turns(WebAddress(owner=person.id, key="first"))
    assert [each.answer.text for each in turns] == ["On the page.", "It is 1800.00."]


def test_a_loaded_record_is_stored_again_in_todays_format():
    """Else an older DocMind would read the fields that it has gained, and ignore them."""
    history = History.load('{"format": 1, "summaries": ["Asked: Hi"]}')
    assert json.loads(history.dump())["format"] == FORMAT


async def test_only_a_command_that_stores_records_raises_the_format(env, redis):
    await redis.set("docmind:format", 1)
    assert (await run(env, "audit")).code == 0
    assert await redis.get("docmind:format") == b"1"
    async with open_store(settings_from(env), print):
        assert int(await redis.get("docmind:format")) == FORMAT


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
    outer = json.loads(saved.checkpoint["channel_values"]["history"])
    assert outer["format"] == FORMAT  # as far as an older version reads
    stored = ormsgpack.unpackb(decompress(b64decode(outer["zlib"])))["channel_values"]
    assert json.loads(stored["question"])["text"] == "Hi"
    assert json.loads(stored["answer"])["text"] == "Hello."
    assert json.loads(stored["history"])["format"] == FORMAT
