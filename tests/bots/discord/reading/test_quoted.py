"""Replies, forwards, embeds and components: the model gets what the asker sees."""

import pytest

from bots.quoting import WITHHELD
from tests.support.discord_world import BOB, FORUM, GENERAL, OTHER_BOT, Refusal
from tests.support.service import serving, until

ALERT = {
    "type": "rich",
    "author": {"name": "Grafana"},
    "title": "Orders are down",
    "fields": [{"name": "Region", "value": "East"}, {"name": "Drop", "value": "41%"}],
    "footer": {"text": "rule 7"},
}
ALERT_TEXT = "Grafana\nOrders are down\nRegion: East\nDrop: 41%\nrule 7"
LINK = {"type": 2, "style": 5, "label": "Open", "url": "https://example.com"}
SECTION = {"type": 9, "components": [{"type": 10, "content": "p95 is 930 ms"}], "accessory": LINK}
CONTAINER = {"type": 17, "components": [{"type": 10, "content": "# Slow checkout"}, SECTION]}


def pairs(remarks):
    return [(each.author, each.text) for each in remarks]


@pytest.mark.parametrize("resolved", [True, False])
@pytest.mark.parametrize("place", ["channel", "direct", "thread"])
async def test_the_replied_to_message_comes_with_the_question(discord, bot, resolved, place):
    channel = {"channel": GENERAL, "direct": discord.direct(), "thread": discord.add_thread()}[
        place
    ]
    alert = await discord.say("Look", channel, OTHER_BOT, embeds=[ALERT], files={"a.csv": b"1"})
    await discord.mention("Why?", channel=channel, reply_to=alert, resolved=resolved)
    question = (await bot.prepare("Why?")).question
    assert pairs(question.quoted) == [("alerts (replied to)", f"Look\n{ALERT_TEXT}")]
    assert [file.name for file in question.files] == ["a.csv"]


@pytest.mark.parametrize("how", ["deleted", "deleted and unresolved", "forbidden"])
async def test_a_reply_to_a_message_that_cannot_be_read_is_still_asked(discord, bot, how):
    original = await discord.say("Sales look low", user=OTHER_BOT)
    if how == "forbidden":
        discord.fail("message", Refusal(403, 50001, "Missing Access"))
    else:
        del discord.world.channels[GENERAL].messages[original.id]
    await discord.mention("Why?", reply_to=original, resolved=how == "deleted")
    [note] = (await bot.answer("Why?")).question.quoted
    assert "deleted" in note.text and "Sales" not in note.text


async def test_a_forward_goes_with_its_comment_and_its_link_can_be_renewed(discord, bot):
    alerts = discord.add_channel("alerts")
    alert = await discord.say("", alerts, OTHER_BOT, embeds=[ALERT], files={"a.csv": b"1,2"})
    await discord.forward(alert, GENERAL)
    await discord.mention("Why?")
    await discord.mention("Another matter", user=BOB)
    question = (await bot.prepare("Why?")).question
    assert pairs(question.quoted) == [("someone (forwarded)", ALERT_TEXT)]
    discord.world.signature += 1
    assert await bot.sender.download(question.files[0], 100) == b"1,2"
    assert not (await bot.prepare("Another matter")).question.quoted


@pytest.mark.parametrize("visible", [True, False])
async def test_a_forward_alone_is_a_question_in_the_bots_thread(discord, bot, visible):
    elsewhere = discord.add_channel("sales")
    original = await discord.say("East sold 12", elsewhere, BOB)
    asked = await discord.mention("Sales?")
    await bot.answer("Sales?")
    if not visible:
        discord.deny("view_channel", channel=elsewhere)
    await discord.forward(original, asked.id)
    assert [each.text for each in (await bot.prepare("")).question.quoted] == ["East sold 12"]


@pytest.mark.parametrize("original", ["readable", "hidden", "deleted", "replied to"])
async def test_the_bots_forwarded_rows_stay_out(discord, bot, original):
    asked = await discord.mention("Sales?")
    await bot.answer("Sales?")
    [answer] = discord.answers(asked.id)
    answer.files = {"result.csv": b"1800.00"}
    if original == "hidden":
        discord.deny("view_channel")
    elif original == "deleted":
        del discord.world.channels[asked.id].messages[answer.id]
    everyone = discord.add_channel("everyone")
    forward = await discord.forward(answer, everyone)
    await discord.mention("Why?", channel=everyone)
    question = (await bot.prepare("Why?")).question
    assert question.quoted == (WITHHELD,) and not question.files
    if original == "replied to":
        thread = discord.open_thread(forward)
        await discord.mention("How?", channel=everyone, reply_to=forward, user=BOB)
        await discord.mention("When?", channel=thread)
        for text in ("How?", "When?"):
            question = (await bot.prepare(text)).question
            assert "1800" not in question.model_dump_json(include={"quoted", "earlier"})
            assert not question.files


@pytest.mark.parametrize("forum", [False, True])
async def test_the_alert_that_starts_a_long_thread_is_read(discord, bot, forum):
    if forum:
        thread = discord.add_thread(discord.add_channel("incidents", FORUM))
        alert = await discord.say("", thread, OTHER_BOT, embeds=[ALERT])
        messages = discord.world.channels[thread].messages
        alert.id, messages[thread] = thread, messages.pop(alert.id)  # a post has its thread's id
    else:
        thread = discord.open_thread(await discord.say("", user=OTHER_BOT, embeds=[ALERT]))
    for number in range(55):
        await discord.say(f"remark {number}", thread, OTHER_BOT)
    await discord.say("", thread, OTHER_BOT, components=[CONTAINER], flags=1 << 15)
    await discord.forward(await discord.say("East sold 12", user=BOB), thread)
    await discord.mention("Why?", channel=thread)
    first, *_, components, forward = (await bot.prepare("Why?")).question.earlier
    assert (first.author, first.text) == ("alerts", ALERT_TEXT)
    assert components.text == "# Slow checkout\np95 is 930 ms"
    assert forward.text == "Forwarded:\nEast sold 12"


async def test_a_bare_mention_in_reply_to_an_alert_reaches_the_model(env, discord, model):
    async with serving(env | discord.env):
        await until(lambda: discord.ready)
        alert = await discord.say("", user=OTHER_BOT, embeds=[ALERT])
        asked = await discord.mention("", reply_to=alert)
        await until(lambda: discord.answers(asked.id))
    assert "Drop: 41%" in model.requests[0]["messages"][-1]["content"]
