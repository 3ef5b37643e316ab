"""People on Discord and the whole service: gateway, queue, agent, database and courier."""

import asyncio
import json
from contextlib import asynccontextmanager

from tests.support.discord_world import BOB, GENERAL, Refusal
from tests.support.model import call, query, say, use
from tests.support.service import serving, until

LATEST = "SELECT id, product_name, region, amount FROM sales_data ORDER BY sale_date DESC LIMIT 3"
HIGHEST = "SELECT product_name, region, amount FROM sales_data ORDER BY amount DESC LIMIT 1"


@asynccontextmanager
async def running(discord, env):
    async with serving(env | discord.env):
        await until(lambda: discord.ready)
        yield
    await until(lambda: not discord.connected)


async def answer(discord, channel, number):
    await until(lambda: len(discord.answers(channel)) >= number)
    return discord.answers(channel)[number - 1]


async def shown(discord, message, action, **who):
    press = await discord.press(message, action, **who)
    return (await until(lambda: press.whispers))[0]


async def test_three_turns_with_a_restart_before_the_third(discord, env, model):
    discord.rest.acknowledge_seconds = 60
    model.script(query(LATEST), say("这是最新的三条销售记录。"))
    model.script(query(HIGHEST), say("销售额最高的是华东的智能助手，1800.00。"))
    model.script(say("第二高的是华东的数据中台，1600.00。"))
    async with running(discord, env):
        thread = (await discord.mention("查询最新三条销售记录")).id
        first = await answer(discord, thread, 1)
        await discord.say("销售额最高的是哪条", thread)
        second = await answer(discord, thread, 2)
    async with running(discord, env):
        await discord.say("刚才那三条中销售额第二高的是哪条", thread)
        third = await answer(discord, thread, 3)
        assert "ORDER BY sale_date DESC" in (await shown(discord, first, "sql", user=BOB)).text
        [rows] = (await shown(discord, first, "csv")).files.values()
        assert (await shown(discord, first, "xlsx")).files["result.xlsx"].startswith(b"PK")

    table = [line.split("|")[1].strip() for line in first.text.splitlines() if line[:1] == "|"]
    assert table[2:] == ["10", "9", "3"] and "来源：sales_data" in first.text
    assert "| 智能助手     | 华东   | 1,800.00 |" in second.text
    assert "1600.00" in third.text and "```" not in third.text and "sales_data" in third.text
    assert "数据中台,华东,1600.00" in rows.decode()
    assert len(model.requests) == 5
    assert "1600.00" in json.dumps(model.requests[-1]["messages"][1:])
    assert discord.bot_messages(thread) == [first, second, third]


async def test_every_way_in(discord, env, model):
    discord.rest.acknowledge_seconds = 60
    direct = discord.direct()
    async with running(discord, env):
        await discord.command("By command?")
        posted = await answer(discord, GENERAL, 1)
        assert "By command?" in (await answer(discord, posted.id, 1)).text
        await discord.say("And then?", posted.id)
        await answer(discord, posted.id, 2)
        assert "By command?" in json.dumps(model.requests[-1])

        for text in ("In private?", "new", "Afresh?"):
            await discord.say(text, direct)
        await answer(discord, direct, 3)
        assert "In private?" not in json.dumps(model.requests[-1])

        theirs = discord.open_thread(await discord.say("The east looks low", user=BOB))
        await discord.mention("Does it?", channel=theirs)
        await answer(discord, theirs, 1)
        assert "The east looks low" in json.dumps(model.requests[-1])

        bare = await discord.mention("")
        help = await answer(discord, bare.id, 1)
        assert "`tables`" in help.text and not help.buttons


async def test_the_asker_can_stop_a_slow_turn(discord, env, model):
    discord.rest.acknowledge_seconds = 60
    model.script(lambda _: asyncio.Event().wait())
    async with running(discord, env):
        thread = (await discord.mention("Slow?")).id
        [status] = await until(lambda: discord.bot_messages(thread))
        assert "Only the person" in (await shown(discord, status, "stop", user=BOB)).text
        await shown(discord, status, "stop")
        stopped = await answer(discord, thread, 1)
        await until(lambda: discord.bot_messages(thread) == [stopped])
    assert "Stopped" in stopped.text


async def test_the_asker_is_told_when_discord_blocks_the_answer(discord, env):
    post = discord.rest.post

    def moderated(body, **call):
        if "You asked" in body["content"]:
            raise Refusal(400, 200000, "Message was blocked by automatic moderation")
        return post(body=body, **call)

    discord.rest.post = moderated
    async with running(discord, env):
        thread = (await discord.mention("Anything?")).id
        assert "went wrong" in (await answer(discord, thread, 1)).text


async def test_each_question_is_answered_once_and_in_order_under_faults(discord, env):
    discord.rest.nonce_seconds = 0
    async with running(discord, env):
        threads = [(await discord.mention(f"q{number}-0")).id for number in range(4)]
        for thread in threads:
            await answer(discord, thread, 1)
    for number, thread in enumerate(threads):
        await discord.say(f"q{number}-1", thread)  # while it is down
    async with running(discord, env):
        discord.fail_at_random(0.25, seed=1)
        for turn in (2, 3):
            for number, thread in enumerate(threads):
                discord.redeliver(await discord.say(f"q{number}-{turn}", thread))
        await until(lambda: all(len(discord.answers(each)) >= 4 for each in threads))
        discord.fail_at_random(0)
    assert discord.faults.total()
    for number, thread in enumerate(threads):
        texts = [message.text for message in discord.answers(thread)]
        assert texts == [f"You asked: q{number}-{turn}" for turn in range(4)]


async def test_a_chart_that_the_rows_cannot_make_is_explained(discord, env, model):
    asked = {"query": "SELECT DISTINCT region FROM sales_data", "chart": {"kind": "bar"}}
    model.script(use(call("query_sql_database", asked)), say("These regions."))
    async with running(discord, env):
        reply = await answer(discord, (await discord.mention("Chart the regions")).id, 1)
    assert "make no chart" in reply.text and not reply.files
