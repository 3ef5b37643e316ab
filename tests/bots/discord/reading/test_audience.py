"""Who can read an answer, and what never reaches the core."""

import asyncio

import pytest
from discord import DiscordServerError

from bots.discord.sending.sender import DiscordSender
from config.file import ConfigFile
from graph.question import Audience
from tests.support.discord_bot import listening, settings_for
from tests.support.discord_world import (
    ALICE,
    BOB,
    FORUM,
    GENERAL,
    GROUP_DM,
    GUILD,
    PRIVATE_THREAD,
    TEAM_ROLE,
    Channel,
    Message,
    Refusal,
)
from tests.support.service import until

OTHER, OTHERS_ROLE, UNNAMED_ROLE = GUILD + 1000, 77, 78
OUTSIDER = Audience(outsiders=True)


@pytest.fixture
async def sender_with(discord, redis):
    made = []

    def make(*workspaces, groups=(TEAM_ROLE, OTHERS_ROLE)):
        profiles = {"team": {"groups": [f"discord:{each}" for each in groups]}}
        file = ConfigFile(access={"workspaces": workspaces}, profiles=profiles)
        made.append(DiscordSender(settings_for(discord, file=file), redis))
        return made[-1]

    yield make
    for sender in made:
        await sender.close()


@pytest.fixture
async def direct(discord, bot):
    await discord.say("Sales?", discord.direct())
    return await bot.ingress.received("Sales?")


async def test_a_threads_place_is_its_parent_and_costs_no_call(discord, bot):
    forum = discord.add_channel("help", FORUM)
    places = {
        GENERAL: GENERAL,
        discord.add_thread(): GENERAL,
        discord.add_thread(type=PRIVATE_THREAD): GENERAL,
        discord.add_thread(forum): forum,
    }
    for channel, place in places.items():
        await discord.mention(f"mention {channel}", channel=channel)
        await discord.command(f"command {channel}", channel)
        for how in ("mention", "command"):
            request = await bot.ingress.received(f"{how} {channel}")
            assert request.question.place == f"discord:{place}"
            assert request.question.thread_id.startswith(f"discord:{GUILD}:{place}:")
            assert await bot.sender.audience(request) == Audience()
    assert not discord.calls["member"] + discord.calls["guilds"]


async def test_only_a_full_member_is_no_outsider(discord, direct, sender_with):
    assert await sender_with().audience(direct) == Audience()
    for standing in ("pending", "guest"):
        discord.join(ALICE, TEAM_ROLE, **{standing: True})
        assert await sender_with().audience(direct) == OUTSIDER
    discord.leave(ALICE)
    assert await sender_with().audience(direct) == OUTSIDER


async def test_only_allowed_servers_and_named_roles_count(discord, direct, sender_with):
    async def groups(*workspaces, **named):
        audience = await sender_with(*workspaces, **named).audience(direct)
        assert not audience.outsiders
        return {int(each.removeprefix("discord:")) for each in audience.groups}

    discord.join(ALICE, TEAM_ROLE, UNNAMED_ROLE)
    discord.join(ALICE, OTHERS_ROLE, server=OTHER)
    assert await groups() == await groups("slack:T012") == {TEAM_ROLE, OTHERS_ROLE}
    assert await groups("discord:404", f"discord:{GUILD}") == {TEAM_ROLE}
    assert await groups(groups=[GUILD]) == {GUILD}  # @everyone
    discord.leave(ALICE)
    assert await sender_with(f"discord:{GUILD}").audience(direct) == OUTSIDER


async def test_servers_past_the_first_page_count(discord, direct, sender_with):
    discord.leave(ALICE)
    for number in range(200):
        discord.join(BOB, server=OTHER + number)
    discord.join(ALICE, server=OTHER + 199)
    assert await sender_with().audience(direct) == Audience()


async def test_callers_share_one_call_until_it_is_stale(discord, direct, sender_with, monkeypatch):
    sender = sender_with()
    discord.fail("member", answer := asyncio.Event())
    stopped, *others = (asyncio.create_task(sender.audience(direct)) for _ in range(9))
    await until(lambda: discord.calls["member"])
    stopped.cancel()
    answer.set()
    assert set(await asyncio.gather(*others)) == {await sender.audience(direct)} == {Audience()}
    assert (discord.calls["guilds"], discord.calls["member"]) == (1, 1)

    monkeypatch.setattr("bots.discord.reading.audience.CACHE_SECONDS", 0)
    sender = sender_with()
    assert await sender.audience(direct) == Audience()
    discord.leave(ALICE)
    await asyncio.sleep(0.01)
    assert await sender.audience(direct) == OUTSIDER


@pytest.mark.parametrize("call", ["guilds", "member"])
async def test_a_passing_failure_raises_and_a_lasting_one_is_explained(
    discord, direct, sender_with, call
):
    sender = sender_with()
    discord.fail(call, "500", "429", None, Refusal(403, 40333, "Blocked"))
    with pytest.raises(DiscordServerError):
        await sender.audience(direct)
    assert await sender.audience(direct) == Audience()
    refused = await sender_with().audience(direct)
    assert "40333" in refused.unknown and "docmind doctor" in refused.unknown


async def test_it_cannot_be_used_where_it_was_not_added(discord, bot):
    group = discord.world.new_id()
    discord.world.channels[group] = Channel(group, GROUP_DM, owner=ALICE)
    commands = [
        await discord.command("another server", guild_id=str(OTHER)),
        await discord.command("a group", group),
        await discord.command("two people's messages", discord.direct(), context=2),
    ]
    stray = Message(discord.world.new_id(), GENERAL, ALICE, "from a server that is not known")
    event = discord.world.message_json(stray, True) | {"guild_id": str(OTHER)}
    discord.socket.emit("MESSAGE_CREATE", event)
    for text in ("next", "the end"):  # a catch-up could read the first before the stray is taken
        await discord.mention(text)
        await bot.ingress.received(text)
    await until(lambda: all(each.whispers for each in commands))
    assert bot.ingress.texts == ["next", "the end"]
    assert all("only in servers" in each.whispers[0].text for each in commands)


async def test_the_bots_own_answers_never_come_back_with_a_question(discord, bot):
    await discord.command("Sales?")
    await bot.answer("Sales?")
    [start] = discord.bot_messages(GENERAL)
    start.content, start.files = "East sold 1800.00", {"result.csv": b"1800.00"}
    discord.world.channels[start.id].owner = BOB  # as if Bob had opened a thread on an answer
    discord.archive(start.id)
    [answer] = discord.bot_messages(start.id)
    answer.files = start.files
    await discord.say("Hm", start.id, reply_to=answer, ping=False)
    await discord.forward(answer, start.id)
    await discord.mention("Why?", channel=start.id, reply_to=answer)
    await discord.mention("How?", reply_to=start)
    why, how = (await bot.prepare("Why?")).question, (await bot.prepare("How?")).question
    assert [each.text for each in why.earlier] == ["Hm"]
    assert not (why.files or how.files or how.earlier)


async def test_a_forwarded_answer_does_not_carry_its_conversation_along(discord, idle_bot, redis):
    discord.world.content_intent = False
    elsewhere = discord.add_channel("everyone")
    async with listening(discord, idle_bot.ingress, redis):
        await discord.mention("Sales?")
        await idle_bot.answer("Sales?")
        await discord.forward(discord.bot_messages(GENERAL)[0], elsewhere)
        await discord.mention("the end", channel=elsewhere)
        await idle_bot.ingress.received("the end")
    assert idle_bot.ingress.texts == ["Sales?", "the end"]
