"""Requests that nobody typed: a schedule's runs, and the decision on a pause."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from bots.platform import Action, Request
from bots.post_log import Undeliverable
from graph.answer import Answer, Pause
from graph.question import Decision, Rerun
from tests.support.discord_bot import STEPS, NotingIngress, listening
from tests.support.discord_world import (
    ALICE,
    BOB,
    FORUM,
    GENERAL,
    GUILD,
    PRIVATE_THREAD,
    VOICE,
)
from tests.support.service import until

RUN_ID = "schedule:ab12cd:1790000000"


def run_of(bot, prepared, id_=RUN_ID, **changes):
    """As the core makes it, from what it stored."""
    stored = Request.load(bot.sender.in_new_thread(prepared).dump())
    assert stored.threadless
    rerun = Rerun(schedule="ab12cd", sql=("SELECT 1",))
    question = stored.question.model_copy(update={"id": id_, "rerun": rerun, **changes})
    return stored.model_copy(update={"question": question, "asked_at": time.time()})


async def post(bot, run):
    prepared = await bot.sender.prepare(run, bot.post_log(run))
    assert await bot.sender.prepare(prepared, bot.post_log(run)) == prepared
    await bot.deliver(prepared)
    return prepared


@pytest.mark.parametrize("made", ["by mention", "by command", "in a people's thread"])
async def test_a_run_starts_one_thread_that_takes_follow_ups(discord, bot, made):
    if made == "by command":
        command = await discord.command("Weekly")
    else:
        await discord.mention(
            "Weekly", channel=GENERAL if made == "by mention" else discord.add_thread()
        )
    run = run_of(bot, await bot.prepare("Weekly"), text=f"Sales\n# <@{BOB}> [x](https://a.test)")
    assert made != "by command" or command.event["token"] not in run.dump()
    before = len(discord.bot_messages(GENERAL))
    discord.rest.nonce_seconds = 0
    discord.fail("post", "lost")
    with pytest.raises(Exception, match="disconnected"):
        await post(bot, run)
    prepared = await post(bot, run)
    assert await post(bot, run) == prepared
    [heading] = discord.bot_messages(GENERAL)[before:]
    assert heading.text == rf"**Scheduled:** Sales ↵ # \<@{BOB}> \[x\](https://a.test)"
    assert prepared.question.thread_id == f"discord:{GUILD}:{GENERAL}:{heading.id}"
    assert prepared.own_thread and not prepared.threadless
    [answer] = discord.bot_messages(heading.id)

    await discord.say("And last week?", heading.id, user=BOB)
    follow_up = await bot.ingress.received("And last week?")
    assert follow_up.question.thread_id == prepared.question.thread_id
    await discord.press(answer, "sql")
    await until(lambda: bot.ingress.presses)
    assert bot.ingress.presses == [(Action.SQL, RUN_ID, f"discord:{ALICE}")]


async def test_a_retry_does_not_read_the_weeks_since_the_schedule_was_made(
    discord, bot, monkeypatch
):
    await discord.mention("Weekly")
    run = run_of(bot, await bot.prepare("Weekly"))
    for _ in range(100):
        await discord.say("chatter")
    discord.world.skip(days=21)
    later = datetime.now(UTC) + timedelta(days=21)
    monkeypatch.setattr("bots.discord.sending.thread_start.utcnow", lambda: later)
    discord.fail("post", "lost")
    with pytest.raises(Exception, match="disconnected"):
        await post(bot, run)
    calls = discord.calls["history"]
    await bot.sender.prepare(run, bot.post_log(run))
    assert discord.calls["history"] == calls + 1 and len(discord.bot_messages(GENERAL)) == 1


@pytest.mark.parametrize("where", ["direct", "private", "forum", "read-only"])
async def test_where_nothing_may_start_beside_it_a_run_joins_the_conversation(discord, bot, where):
    channel = {
        "direct": discord.direct,
        "private": lambda: discord.add_thread(type=PRIVATE_THREAD),
        "forum": lambda: discord.add_thread(discord.add_channel("help", FORUM)),
        "read-only": lambda: discord.deny("send_messages") or GENERAL,
    }[where]()
    question = await discord.mention("Weekly", channel=channel)
    made = await bot.prepare("Weekly")
    first = await post(bot, run_of(bot, made))
    second = await post(bot, run_of(bot, first, "schedule:ab12cd:1790604800"))
    assert first.question.thread_id == second.question.thread_id == made.question.thread_id
    assert (first.own_thread, first.question.earlier) == (made.own_thread, ())
    posts = discord.bot_messages(question.id if where == "read-only" else channel)
    assert [each.text[:10] for each in posts] == ["**Schedule", "East leads"] * 2
    assert not discord.bot_messages(GENERAL)


@pytest.mark.parametrize("why", ["voice", "a right was lost"])
async def test_without_a_thread_a_run_is_followed_up_by_reply(discord, bot, why):
    channel = discord.add_channel("standup", VOICE) if why == "voice" else GENERAL
    await discord.mention("Weekly", channel=channel)
    run = run_of(bot, await bot.prepare("Weekly"))
    discord.deny("create_public_threads")
    prepared = await post(bot, run)
    heading, answer = discord.bot_messages(channel)
    assert answer.reply_to is heading and "reply to this message" in answer.text
    await discord.say("Why?", channel, reply_to=answer)
    assert (await bot.ingress.received("Why?")).question.thread_id == prepared.question.thread_id


async def test_a_channel_that_is_closed_to_the_bot_gets_no_run(discord, bot):
    await discord.command("Weekly")
    run = run_of(bot, await bot.prepare("Weekly"))
    discord.deny("send_messages")
    with pytest.raises(Undeliverable):
        await post(bot, run)
    assert len(discord.bot_messages(GENERAL)) == 1
    await discord.command("Daily")
    with pytest.raises(Undeliverable, match="Send Messages"):
        bot.sender.in_new_thread(await bot.prepare("Daily"))


@pytest.mark.parametrize(
    ("kind", "yes", "style"), [("query", "run", 1), ("schedule", "confirm", 3)]
)
async def test_a_pause_is_decided_after_a_restart_in_its_thread(
    discord, idle_bot, redis, kind, yes, style
):
    bot, thread, ingress = idle_bot, discord.add_thread(), NotingIngress()
    paused = Answer(text="Go on?", steps=STEPS, pause=Pause(id="p", kind=kind, until=0))
    async with listening(discord, bot.ingress, redis):
        await discord.say("a remark", thread)
        await discord.mention("All?", channel=thread)
        request = await bot.answer("All?", paused)
    [message] = discord.bot_messages(thread)
    assert list(message.buttons) == [yes, "cancel"]
    assert [each["style"] for each in message.components[0]["components"]] == [style, 2]

    changes = {"id": "decision:" + "f" * 32, "decision": Decision(pause="p", yes=True)}
    decided = request.model_copy(update={"question": request.question.model_copy(update=changes)})
    async with listening(discord, ingress, redis):
        await discord.press(message, yes)
        await until(lambda: ingress.presses)
        assert await post(bot, decided) == decided
        _, answer = discord.bot_messages(thread)
        await discord.press(answer, "csv")
        await until(lambda: ingress.presses[1:])
    assert [each[:2] for each in ingress.presses] == [
        (yes, request.question.id),
        ("csv", changes["id"]),
    ]
