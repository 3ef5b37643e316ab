"""Files that people drop into Discord, through the real service."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.support.discord_world import BOB
from tests.support.model import call, say, use
from tests.support.service import serving, until
from tests.support.thread_files import KEYWORDS_ONLY, MINUTES, PLAN, researcher

ASK = "What is the launch codename and venue?"


@pytest.fixture
def running(env, discord, model):
    model.respond = researcher

    @asynccontextmanager
    async def running(role="all", **more):
        async with serving(env | discord.env | KEYWORDS_ONLY | more, role):
            await until(lambda: discord.ready)
            yield
        await until(lambda: not discord.connected)

    return running


async def said(discord, channel, number=1):
    await until(lambda: len(discord.answers(channel)) >= number)
    return discord.answers(channel)[number - 1].text


async def test_a_file_is_known_in_its_thread_only_until_forget(running, discord, model):
    async with running():
        thread = (await discord.mention("", files={"发布计划.txt": PLAN})).id
        assert "我已读完 `发布计划.txt`" in await said(discord, thread)
        assert discord.world.channels[thread].name == "发布计划.txt"
        await discord.say("", thread, files={"cat.png": b"png"})
        await discord.say("", thread, files={"minutes.md": MINUTES, "@everyone.exe": b"MZ"})
        receipt = await said(discord, thread, 2)
        assert receipt.index("could not read") < receipt.index("I have read `minutes.md`")
        assert not model.requests

        await discord.say(ASK, thread)
        assert "Found Bluebird and Lisbon" in await said(discord, thread, 3)
        await discord.say(ASK, discord.direct(), files={"minutes.md": MINUTES})
        assert "Found Lisbon" in await said(discord, discord.direct())
        assert "Found nothing" in await said(discord, (await discord.mention(ASK)).id)

        await discord.say("forget", thread)
        await discord.say(ASK, thread)
        assert "Found nothing" in await said(discord, thread, 5)


async def test_other_peoples_files_are_read_on_a_mention(running, discord):
    async with running():
        theirs = discord.open_thread(await discord.say("", user=BOB, files={"plan.txt": PLAN}))
        await discord.say("", theirs, user=BOB, files={"minutes.md": MINUTES, "cat.png": b"png"})
        await discord.mention("", channel=theirs)
        assert (await said(discord, theirs)).startswith("I have read `plan.txt`, `minutes.md`.")
        await discord.mention("forget", channel=theirs)
        await discord.mention(ASK, channel=theirs)
        assert "Found nothing" in await said(discord, theirs, 3)

        shared = await discord.say("Have a look", user=BOB, files={"plan.txt": PLAN})
        reply = await discord.mention(ASK, reply_to=shared)
        assert "Found Bluebird" in await said(discord, reply.id)


async def test_a_link_that_expired_in_the_queue_is_renewed(running, discord):
    async with running("gateway"):
        kept = await discord.mention(ASK, files={"plan.txt": PLAN})
        deleted = await discord.say(ASK, discord.direct(), files={"plan.txt": PLAN})
        await until(lambda: kept.reactions and deleted.reactions)
    discord.world.signature += 1
    del discord.world.channels[discord.direct()].messages[deleted.id]
    async with running():
        assert "Found Bluebird" in await said(discord, kept.id)
        assert "It has been deleted" in await said(discord, discord.direct())


async def test_each_question_gives_the_files_their_threads_life(running, discord):
    async with running():
        kept, brief = [(await discord.mention("", files={"plan.txt": PLAN})).id for _ in range(2)]
        for thread in (kept, brief):
            assert "I have read" in await said(discord, thread)
    async with running(DOCMIND_THREAD_DAYS=str(1 / 86400)):
        await discord.say(ASK, brief)
        await said(discord, brief, 2)
    await asyncio.sleep(1.1)
    async with running():
        for thread in (kept, brief):
            await discord.say(ASK, thread)
        assert "Found Bluebird" in await said(discord, kept, 2)
        assert "Found nothing" in await said(discord, brief, 3)


async def test_a_data_file_is_a_table_until_its_thread_expires(running, discord, model, redis):
    total = {"query": "SELECT sum(n) AS total FROM 销量", "source": "thread"}
    async with running():
        model.script(use(call("query_sql_database", total)), say("It is 6,000."))
        files = {"销量.csv": b"n\n" + b"2\n" * 3000}
        answer = await said(discord, (await discord.mention("Total?", files=files)).id)
    assert "It is 6,000." in answer and "销量.csv" in answer
    [key] = await redis.keys("docmind:tables:*")
    assert await redis.ttl(key) > 0
