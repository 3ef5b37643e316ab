"""Conversations with the real service: real SDK, Redis and PostgreSQL, and a scripted model."""

import asyncio
import json

import pytest

from docmind.embedded.process import free_port
from tests.support.model import query, question_of, say
from tests.support.service import serving, until
from tests.support.slack import Fault, SlackStandIn
from tests.support.slack_rules import blocks_of, buttons_of, shown

LATEST = "SELECT id, product_name, region, amount FROM sales_data ORDER BY sale_date DESC LIMIT 3"
HIGHEST = "SELECT product_name, region, amount FROM sales_data ORDER BY amount DESC LIMIT 1"


@pytest.fixture
def env(env, slack):
    return env | slack.env


async def answer(slack, thread, number=1, channel="C1"):
    await until(lambda: len(slack.answers(channel, thread)) >= number)
    return slack.answers(channel, thread)[number - 1]


def rows_of(message):
    [table] = blocks_of(message, "table")
    return [[cell["text"] for cell in row] for row in table["rows"][1:]]


def prompt_of(model):
    return json.dumps(model.requests[-1]["messages"], ensure_ascii=False)


async def test_a_conversation_and_its_buttons_survive_a_restart(env, slack, model):
    model.script(query(LATEST), say("这是最新的三条。"), query(HIGHEST), say("最高的是智能助手。"))
    async with serving(env):
        await slack.command("查询最新三条销售记录")
        thread = (await answer(slack, None))["ts"]
        first = await answer(slack, thread)
        await slack.say("销售额最高的是哪条", thread=thread)
        second = await answer(slack, thread, 2)
    assert [row[0] for row in rows_of(first)] == ["10", "9", "3"]
    assert rows_of(second) == [["智能助手", "华东", "1,800.00"]]
    assert buttons_of(first)["sql"]["text"]["text"] == "查看 SQL"

    model.script(say("第二高的是数据中台，华东，1600.00。"))
    await slack.say("刚才那三条中销售额第二高的是哪条", thread=thread)
    async with serving(env):
        third = await answer(slack, thread, 3)
        await slack.press(first, "sql", user="U2")
        await slack.press(first, "csv")
        await until(lambda: len(slack.ephemerals) == 2)
        await slack.press(first, "xlsx")
        await until(lambda: len(slack.ephemerals) == 3)
    assert len(model.requests) == 5
    assert "数据中台" in prompt_of(model) and "1600.00" in prompt_of(model)
    assert "1600.00" in shown(third) and "sales_data" in shown(third)
    assert any(LATEST in shown(each) and each["user"] == "U2" for each in slack.ephemerals)
    file, workbook = slack.shared_files("C1", thread)
    assert workbook["content"].startswith(b"PK")
    assert "数据中台" in file["content"].decode("utf-8-sig")
    assert len(slack.answers("C1", thread)) == 3


async def test_questions_are_answered_once_and_in_order_through_faults(env, slack):
    slack.fail("chat.postMessage", Fault.LOST_REPLY, Fault.RATE_LIMIT, Fault.REJECT_BLOCKS)
    slack.fail_at_random(3, dict.fromkeys(Fault, 0.08))
    threads = [await slack.mention(f"thread {n} turn 0", user=f"U{n}") for n in range(4)]
    for turn in (1, 2):
        for n, thread in enumerate(threads):
            await slack.say(f"thread {n} turn {turn}", thread=thread, user=f"U{n}")
    for envelope in list(slack.envelopes):
        await slack.redeliver(envelope)
    async with serving(env):
        for thread in threads:
            await answer(slack, thread, 3)
        await slack.acknowledged()
    for n, thread in enumerate(threads):
        said = [shown(message) for message in slack.answers("C1", thread)]
        assert said == [f"You asked: thread {n} turn {turn}" for turn in range(3)]


async def test_a_reply_that_beats_its_commands_thread_is_answered_after_it(env, slack, model):
    resume = asyncio.Event()
    slack.fail("chat.postMessage", Fault.LOST_REPLY)
    slack.fail("conversations.history", resume.wait)
    async with serving(env):
        await slack.command("first")
        thread = (await answer(slack, None))["ts"]
        await slack.say("second", thread=thread)
        await slack.acknowledged()
        resume.set()
        await answer(slack, thread, 2)
    assert list(map(shown, slack.answers("C1", thread))) == [
        "You asked: first",
        "You asked: second",
    ]
    assert "You asked: first" in prompt_of(model) and len(slack.bot_messages("C1")) == 1


async def test_a_direct_conversation_rolls_on_until_new(env, slack, model):
    async with serving(env):
        await slack.say("apples", channel="D1")
        await slack.say("pears", channel="D1")
        await answer(slack, None, 2, "D1")
        assert "apples" in prompt_of(model)
        await slack.say("new", channel="D1")
        await slack.say("plums", channel="D1")
        assert "plums" in shown(await answer(slack, None, 4, "D1"))
        assert "apples" not in prompt_of(model)


async def test_help_a_peoples_thread_and_a_channel_without_the_bot(env, slack, model):
    slack.outside.add("C2")
    async with serving(env):
        helped = await answer(slack, await slack.mention(""))
        assert "`tables`" in shown(helped) and not buttons_of(helped) and not model.requests

        thread = await slack.say("The east looks weak", user="U2")
        await slack.mention("is that so?", thread=thread)
        await answer(slack, thread)
        assert "The east looks weak" in prompt_of(model)

        url = await slack.command("anyone there?", channel="C2")
        await until(lambda: len(slack.responses[url]) == 2)
        assert "You asked: anyone there?" in shown(slack.responses[url][1])


async def test_a_slow_turn_shows_progress_and_only_its_asker_can_stop_it(env, slack, model):
    model.script(lambda request: asyncio.Event().wait())
    async with serving(env):
        thread = await slack.mention("take your time")
        [status] = await until(lambda: model.requests and slack.bot_messages("C1", thread))
        await slack.press(status, "stop", user="U2")
        await until(lambda: slack.ephemerals)
        assert "Only the person who asked" in shown(slack.ephemerals[0])
        await slack.press(status, "stop")
        assert "Stopped" in shown(await answer(slack, thread))
        await until(lambda: status in slack.deleted)
        await slack.say("something quicker", thread=thread)
        assert "something quicker" in shown(await answer(slack, thread, 2))


async def test_over_http_a_deleted_thread_ends_its_job_and_the_next_is_answered(env, model, caplog):
    async with SlackStandIn(http_port=free_port(), redeliver_after=0.3) as slack:
        del env["SLACK_APP_TOKEN"]
        slack.remove("C1", await slack.mention("gone"))
        async with serving(env | slack.env):
            await until(lambda: "thread_not_found" in caplog.text)
            await answer(slack, await slack.mention("still here"))
    assert question_of(model.requests[-1]).endswith("still here")
    assert slack.bot_messages("C1") == []
