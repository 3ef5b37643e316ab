"""What reaches the desk, through the real discord.py."""

import asyncio
import socket
import time

import pytest

from bots.discord.receiving.gateway import DiscordGateway
from bots.discord.receiving.session_limit import SessionLimit
from config.errors import SetupError
from tests.support.discord_bot import NotingIngress, listening, settings_for
from tests.support.discord_world import (
    ALICE,
    BOB,
    BOT,
    BOT_ROLE,
    GENERAL,
    GUILD,
    OTHER_BOT,
    PRIVATE_THREAD,
    TEAM_ROLE,
    Message,
    Refusal,
)
from tests.support.service import until


@pytest.fixture
def ingress():
    return NotingIngress()


async def bot_thread(discord):
    return discord.open_thread(await discord.say("an old question"), user=BOT)


async def test_a_mention_of_the_bot_or_its_role_is_a_question(discord, ingress, redis):
    async with listening(discord, ingress, redis):
        message = await discord.mention(f"What did <@{BOB}> sell?")
        await discord.say(f"<@&{BOT_ROLE}>，销售额是多少")
        await discord.say(f"Sales, <@!{BOT}>")
        await discord.mention("")
        await until(lambda: len(ingress.requests) == 4 and message.reactions)
    assert ingress.texts == ["What did @bob sell?", "销售额是多少", "Sales,", ""]
    question = ingress.requests[0].question
    assert question.thread_id == f"discord:{GUILD}:{GENERAL}:{message.id}"
    assert (question.asker, question.place) == (f"discord:{ALICE}", f"discord:{GENERAL}")
    assert not question.direct


async def test_everything_else_in_a_channel_is_ignored(discord, ingress, redis):
    async with listening(discord, ingress, redis):
        chatter = await discord.say("lunch?")
        await discord.edit(chatter, f"<@{BOT}> lunch?")
        await discord.say("@everyone look")
        await discord.say(f"<@&{TEAM_ROLE}> look")
        await discord.say(f"type `<@{BOT}>` to ask it")
        await discord.mention("from a bot", user=OTHER_BOT)
        await discord.mention("pinned a message", type=6)
        await discord.mention("the end")
        await ingress.received("the end")
    assert ingress.texts == ["the end"]


async def test_in_its_own_thread_it_answers_all_that_is_not_for_someone_else(
    discord, ingress, redis
):
    thread = await bot_thread(discord)
    answer = discord.rest.store(Message(discord.world.new_id(), thread, BOT, "42"))
    async with listening(discord, ingress, redis):
        first = await discord.say("and by month?", thread, user=BOB)
        await discord.say(f"<@{BOB}> is that right?", thread)
        await discord.say("I doubt it", thread, reply_to=first, ping=False)
        await discord.say(f"<@{BOB}> see this", thread, reply_to=answer)
        await discord.say("", thread)  # a sticker
        await discord.say("I meant by week", thread, user=BOB, reply_to=first)
        await discord.say("why?", thread, reply_to=answer)
        last = await ingress.received("why?")
    assert ingress.texts == ["and by month?", "I meant by week", "why?"]
    assert last.question.thread_id == f"discord:{GUILD}:{GENERAL}:{thread}"
    assert last.question.place == f"discord:{GENERAL}"


async def test_in_a_peoples_thread_only_mentions_count(discord, ingress, redis):
    thread = discord.open_thread(await discord.say("Sales look low"))
    async with listening(discord, ingress, redis):
        await discord.mention("are they?", channel=thread)
        await discord.say("interesting", thread)
        await discord.mention("and now?", channel=thread)
        await ingress.received("and now?")
    assert ingress.texts == ["are they?", "and now?"]
    assert not any(request.own_thread for request in ingress.requests)


async def test_a_follow_up_in_a_thread_that_is_not_cached(discord, ingress, redis):
    thread = await bot_thread(discord)
    discord.archive(thread)
    async with listening(discord, ingress, redis):
        await discord.mention("caught up")
        await ingress.received("caught up")
        discord.world.channels[thread].archived_at = None  # with no event to say so
        await discord.say("still there?", thread)
        request = await ingress.received("still there?")
    assert request.question.thread_id == f"discord:{GUILD}:{GENERAL}:{thread}"


async def test_direct_messages_are_one_conversation_a_person(discord, ingress, redis):
    async with listening(discord, ingress, redis):
        await discord.say("one", discord.direct())
        await discord.say("two", discord.direct())
        await discord.say("other", discord.direct(BOB), user=BOB)
        one, two, other = [(await ingress.received(t)).question for t in ("one", "two", "other")]
    assert one.direct and one.thread_id == two.thread_id != other.thread_id


async def test_it_types_where_it_may_not_react(discord, ingress, redis):
    discord.deny("add_reactions")
    async with listening(discord, ingress, redis):
        await discord.mention("hello")
        await until(lambda: discord.world.channels[GENERAL].typing)
    assert not discord.calls["react"]


async def test_while_storing_fails_it_keeps_trying_in_order(discord, ingress, redis):
    async with listening(discord, ingress, redis):
        ingress.down = True
        question = await discord.mention("0")
        thread = discord.open_thread(question)  # the asker is quicker than the bot
        for number in range(1, 6):
            await discord.say(str(number), thread)
        await until(lambda: ingress.submissions >= 2)
        assert not question.reactions
        ingress.down = False
        await ingress.received("5")
    assert ingress.texts == list("012345")


async def test_what_was_never_stored_is_caught_up_after_a_restart(discord, ingress, redis):
    async with listening(discord, ingress, redis):
        ingress.down = True
        await discord.mention("unstored")
        await discord.say("chatter behind it")
        await until(lambda: ingress.submissions)
    ingress.down = False
    async with listening(discord, ingress, redis):
        await ingress.received("unstored")
    assert ingress.texts == ["unstored"]


async def test_after_downtime_it_catches_up_everywhere_and_repeats_nothing(discord, ingress, redis):
    quiet = discord.add_channel("quiet")
    active, archived = await bot_thread(discord), await bot_thread(discord)
    private = discord.open_thread(await discord.say("secret"), type=PRIVATE_THREAD)
    await discord.mention("before the first start")
    await asyncio.sleep(0.002)  # ids count milliseconds
    async with listening(discord, ingress, redis):
        await discord.mention("seen")
        await discord.say("seen too", discord.direct())
        await until(lambda: len(ingress.requests) == 2)
    assert sorted(ingress.texts) == ["seen", "seen too"]

    for _ in range(120):  # more than a page of history
        await discord.say("chatter")
    await discord.mention("channel")
    await discord.say(f"<@&{BOT_ROLE}> quiet", quiet)
    await discord.say("active", active)
    await discord.say("archived", archived)
    await discord.mention("private", channel=private)
    await discord.say("direct", discord.direct())
    discord.archive(archived)
    discord.archive(private)

    later = NotingIngress()  # as if so long after that the desk has forgotten the earlier questions
    async with listening(discord, later, redis):
        await until(lambda: len(later.requests) >= 6)
    assert sorted(later.texts) == ["active", "archived", "channel", "direct", "private", "quiet"]


async def test_catching_up_reads_past_a_page_of_private_threads(discord, ingress, redis):
    threads = [discord.add_thread(type=PRIVATE_THREAD) for _ in range(101)]
    async with listening(discord, ingress, redis):
        pass
    await discord.mention("missed", channel=threads[0])
    for thread in threads:
        discord.archive(thread)
    async with listening(discord, ingress, redis):
        await ingress.received("missed")


async def test_a_channel_that_cannot_be_read_holds_up_no_other(discord, ingress, redis, caplog):
    thread, novel = await bot_thread(discord), discord.add_channel("of a new kind", type=99)
    odd, archived = discord.add_channel("odd"), discord.rest.archived

    def refusing(channel_id, **query):
        if int(channel_id) == odd:
            raise Refusal(400, 50024, "Cannot execute action on this channel type")
        return archived(channel_id, **query)

    async with listening(discord, ingress, redis):
        pass
    await discord.say("missed", thread)
    discord.archive(thread)
    discord.rest.archived = refusing
    async with listening(discord, ingress, redis):
        await discord.say("chatter", novel)
        await until(lambda: discord.calls["channel"])
        await ingress.received("missed")
    assert "trying again" not in caplog.text


async def test_a_live_message_does_not_overtake_missed_ones(discord, ingress, redis):
    thread = await bot_thread(discord)
    async with listening(discord, ingress, redis):
        pass
    await discord.say("missed", thread)
    await discord.say("first ever", discord.direct())
    slow = asyncio.Event()
    discord.fail("history", "500", *[slow] * 5)
    async with listening(discord, ingress, redis):
        await discord.say("live", thread)
        await discord.say("second ever", discord.direct())
        await until(lambda: discord.calls["history"] >= 3)
        slow.set()
        await until(lambda: len(ingress.requests) == 4)
    assert ingress.texts.index("missed") < ingress.texts.index("live")
    assert ingress.texts.index("first ever") < ingress.texts.index("second ever")


async def test_a_channel_opened_to_it_later_is_not_answered_from_the_start(discord, ingress, redis):
    closed = discord.add_channel("closed")
    discord.deny("view_channel", channel=closed)
    async with listening(discord, ingress, redis):
        await discord.mention("never meant to be seen", channel=closed)
        discord.world.skip(days=10)

        async def floor_has_risen():
            await discord.say("life goes on")
            return await redis.hexists(f"docmind:discord:{BOT}:cursors:{GUILD}", "floor")

        await until(floor_has_risen)
    discord.deny(channel=closed)
    await discord.mention("missed", channel=closed)
    async with listening(discord, ingress, redis):
        await ingress.received("missed")
    assert ingress.texts == ["missed"]


async def test_a_dropped_connection_is_resumed(discord, ingress, redis):
    async with listening(discord, ingress, redis):
        await discord.disconnect()
        await discord.mention("meanwhile")
        await ingress.received("meanwhile")
    assert (discord.socket.identifies, discord.socket.resumes) == (1, 1)


async def test_a_session_that_cannot_be_resumed_is_caught_up(discord, ingress, redis):
    async with listening(discord, ingress, redis):
        await discord.mention("before")
        await ingress.received("before")
        await discord.disconnect(resumable=False)
        await discord.mention("meanwhile")
        await ingress.received("meanwhile")
    assert (discord.socket.identifies, ingress.texts) == (2, ["before", "meanwhile"])


async def test_a_command_is_stored_and_then_acknowledged(discord, ingress, redis):
    async with listening(discord, ingress, redis):
        command = await discord.command("销售额是多少")
        await until(lambda: command.whispers)
        assert ingress.texts == ["销售额是多少"] and ingress.requests[0].threadless
        assert "收到" in command.whispers[0].text
        discord.redeliver(command)
        await until(lambda: discord.calls["acknowledge"] == 2)
    assert len(ingress.requests) == len(command.whispers) == 1


async def test_a_command_that_cannot_be_stored_yet_says_so_and_is_kept(discord, ingress, redis):
    discord.rest.acknowledge_seconds = 60
    async with listening(discord, ingress, redis):
        ingress.down = True
        command = await discord.command("How many?")
        await until(lambda: command.whispers)
        assert "cannot store" in command.whispers[0].text
        ingress.down = False
        await ingress.received("How many?")


async def test_a_bad_token_is_the_operators_to_fix(discord, ingress, redis):
    gateway = DiscordGateway(settings_for(discord, discord_token="wrong"), ingress, redis)
    with pytest.raises(SetupError, match="Reset Token"):
        await gateway.listen()


async def test_a_gateway_that_cannot_be_reached_is_a_connection_error(discord, ingress, redis):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{deaf.getsockname()[1]}"
        gateway = DiscordGateway(settings_for(discord, discord_gateway_url=url), ingress, redis)
        with pytest.raises(ConnectionError, match="cannot be reached"):
            await gateway.listen()


async def test_a_crash_loop_stays_under_a_thousand_sessions_a_day(redis, monkeypatch):
    identifies, clock, times = SessionLimit(redis, BOT), [time.time()], []
    monkeypatch.setattr(
        "bots.discord.receiving.session_limit.time", type("Clock", (), {"time": lambda: clock[0]})
    )
    while len(times) <= 1000:
        clock[0] += await identifies.pause() + 1
        await identifies.record()
        times.append(clock[0])
    assert times[50] - times[0] == pytest.approx(50)  # ordinary restarts never wait
    assert times[1000] - times[0] > 24 * 60 * 60
