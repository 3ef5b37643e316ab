"""From a stored request to the messages that people see."""

import asyncio
import csv
import io

import pytest

from bots.discord.sending.sender import DiscordSender
from bots.platform import Action, Attachment, Reply
from bots.post_log import Undeliverable
from config.file import ConfigFile
from graph.answer import Answer
from tests.support.discord_bot import STEPS, Bot, NotingIngress, listening, settings_for
from tests.support.discord_world import ALICE, BOB, BOT_ROLE, GENERAL, GUILD, VOICE, Refusal
from tests.support.service import until
from tests.support.strategies import result_of

MANY = result_of("name note", [(f"row {n}", "text") for n in range(500)])
LONG = Answer(text="\n\n".join(["The same paragraph. " * 80] * 3), steps=STEPS)


async def test_a_usual_answer_is_one_message_in_a_new_thread(discord, bot):
    question = await discord.mention("Sales?")
    await bot.answer("Sales?")
    [message] = discord.bot_messages(question.id)
    assert message.content == (
        "East leads.\n```\n"
        "| region | product  |   amount |\n"
        "| ------ | -------- | -------- |\n"
        "| 华东   | 智能助手 | 1,800.00 |\n"
        "| 华北   | BI       |    -9.50 |\n"
        "```\n-# Source: sales_data"
    )
    assert list(message.buttons) == ["sql", "steps", "csv", "xlsx", "up", "down"]
    assert discord.world.channels[question.id].name == "Sales?"
    assert not discord.bot_messages(GENERAL)


async def test_the_markdown_style_posts_plain_pipe_tables(discord, bot, redis):
    settings = settings_for(discord, file=ConfigFile(table_style="markdown"))
    bot.sender = DiscordSender(settings, redis)
    question = await discord.mention("Sales?")
    await bot.answer("Sales?")
    [message] = discord.bot_messages(question.id)
    assert "| 华东 | 智能助手 | 1,800.00 |" in message.text and "```" not in message.text


async def test_a_result_that_does_not_fit_comes_whole_as_csv(discord, bot):
    question = await discord.mention("All?")
    await bot.answer("All?", Answer(text="Here. " * 100, results=(MANY,), steps=STEPS))
    [message] = discord.bot_messages(question.id)
    assert "of 500 rows" in message.text
    rows = list(csv.reader(io.StringIO(message.files["result.csv"].decode("utf-8-sig"))))
    assert rows[1:] == [list(row) for row in MANY.rows]


async def test_a_chart_is_attached_as_a_picture(discord, bot):
    question = await discord.mention("Draw a bar chart of sales")
    result = result_of("region #total", [("a", 1), ("b", 2)], chart={"kind": "bar"})
    await bot.answer("Draw a bar chart of sales", Answer(text="Here.", results=(result,)))
    [message] = discord.bot_messages(question.id)
    assert message.files["chart.png"].startswith(b"\x89PNG")


async def test_a_report_shows_each_table_under_its_title_with_its_own_chart(discord, bot):
    question = await discord.mention("report: sales")
    ranked = result_of("region #amount", [(name, 90 - n) for n, name in enumerate("abcdef")])
    results, titles = (ranked, result_of("#total", [(7,)]), ranked), ("By *area*", "Sum", "Again")
    report = Answer(text="Up.", results=results, titles=titles, steps=STEPS)
    await bot.answer("report: sales", report)
    first, last = discord.bot_messages(question.id)
    assert first.text.startswith("Up.\n\n**By \\*area\\***\n```") and not first.buttons
    assert last.text.startswith("**Sum**") and "**Again**\n```" in last.text and last.buttons
    assert [list(first.files), list(last.files)] == [["chart-1.png"], ["chart-3.png"]]


@pytest.mark.parametrize("said", ["Attach Files", "too large"])
async def test_a_refused_attachment_is_said_and_the_answer_still_comes(discord, bot, said):
    if said == "too large":
        discord.rest.max_file_bytes = 100
    else:
        discord.deny("attach_files")
    question = await discord.mention("All?")
    await bot.answer("All?", Answer(text="Here.", results=(MANY,), steps=STEPS))
    [message] = discord.bot_messages(question.id)
    assert "row 1" in message.text and "result.csv" in message.text and said in message.text


async def test_a_thread_that_exists_is_used(discord, bot):
    question = await discord.mention("😀" * 300)
    discord.fail("thread", "429", "lost")
    with pytest.raises(Exception, match="disconnected"):
        await bot.prepare("😀" * 300)
    await bot.answer("😀" * 300)
    assert len(discord.bot_messages(question.id)) == 1


@pytest.mark.parametrize("nonce_seconds", [120, 0])
@pytest.mark.parametrize("part", [0, 1, 2])
async def test_a_post_whose_reply_was_lost_is_not_repeated(discord, bot, part, nonce_seconds):
    discord.rest.nonce_seconds = nonce_seconds
    question = await discord.mention("Long?")
    request = await bot.prepare("Long?")
    discord.fail("post", *[None] * part, "429", "lost")
    with pytest.raises(Exception, match="disconnected"):
        await bot.deliver(request, LONG)
    await bot.deliver(request, LONG)
    await bot.deliver(request, LONG)
    messages = discord.bot_messages(question.id)
    assert "\n\n".join(message.text for message in messages).split() == LONG.text.split()
    assert [bool(message.buttons) for message in messages] == [False, False, True]


async def test_the_same_words_for_another_question_are_no_copy(discord, bot):
    same = Answer(text="Help is here.")
    await discord.say("one", discord.direct())
    await discord.say("two", discord.direct())
    await bot.answer("one", same)
    discord.fail("post", "500")
    with pytest.raises(Exception, match="500"):
        await bot.answer("two", same)
    await bot.answer("two", same)
    messages = discord.bot_messages(discord.direct())
    assert [(each.text, each.buttons) for each in messages] == [("Help is here.", {})] * 2


async def test_a_late_copy_from_a_paused_worker_is_deleted(discord, bot, redis):
    discord.rest.nonce_seconds = 0
    question = await discord.mention("Sales?")
    request = await bot.prepare("Sales?")
    discord.fail("post", wake := asyncio.Event())
    paused = asyncio.create_task(bot.deliver(request))
    await until(lambda: discord.calls["post"])
    other = Bot(discord, redis)
    await other.deliver(request)
    await other.sender.close()
    [kept] = discord.bot_messages(question.id)
    wake.set()
    await paused
    assert discord.bot_messages(question.id) == [kept]


@pytest.mark.parametrize("what", ["deleted", "closed", "locked"])
async def test_a_thread_that_is_gone_or_closed_is_undeliverable(discord, bot, what):
    question = await discord.mention("Sales?")
    request = await bot.prepare("Sales?")
    if what == "deleted":
        discord.remove(question.id)
    elif what == "closed":
        discord.deny("send_messages_in_threads")
    else:
        discord.fail("post", Refusal(403, 160005, "Thread is locked"))
    with pytest.raises(Undeliverable):
        await bot.deliver(request)


@pytest.mark.parametrize(
    ("right", "name"),
    [
        ("create_public_threads", "Create Public Threads"),
        ("send_messages_in_threads", "Send Messages in Threads"),
        ("read_message_history", "Read Message History"),
    ],
)
async def test_without_a_right_it_replies_in_place_and_names_it(discord, bot, right, name):
    discord.deny(right)
    question = await discord.mention("Sales?")
    first = await bot.answer("Sales?")
    [message] = discord.bot_messages(GENERAL)
    assert "East leads." in message.text and f"I am missing: {name}." in message.text
    assert question.id not in discord.world.channels

    await discord.say("And then?", reply_to=message, ping=False)
    second = await bot.answer("And then?")
    assert second.question.thread_id == first.question.thread_id
    assert len(discord.bot_messages(GENERAL)) == 2


async def test_a_right_lost_after_intake_is_named_too(discord, bot):
    question = await discord.mention("Sales?")
    await bot.ingress.received("Sales?")
    discord.deny("create_public_threads")
    await bot.answer("Sales?")
    [message] = discord.bot_messages(GENERAL)
    assert "Create Public Threads" in message.text and message.reply_to is question


async def test_a_voice_channels_chat_is_answered_in_place(discord, bot):
    voice = discord.add_channel("standup", VOICE)
    await discord.mention("Sales?", channel=voice)
    await bot.answer("Sales?")
    [message] = discord.bot_messages(voice)
    assert "missing" not in message.text


async def test_without_the_intent_it_still_answers_and_says_so(discord, idle_bot, redis):
    discord.world.content_intent = False
    async with listening(discord, idle_bot.ingress, redis):
        await discord.say("chatter")
        await discord.mention("Sales?")
        await idle_bot.answer("Sales?")
        await discord.say(f"<@&{BOT_ROLE}> this text is withheld")
        await idle_bot.answer("", Answer(text="The help."))
    answer, excuse = discord.bot_messages(GENERAL)
    assert "East leads." in answer.text and "Message Content Intent" in answer.text
    assert "hid your message" in excuse.text and "The help." not in excuse.text


async def test_a_command_gets_its_question_posted_once_and_a_thread(discord, bot):
    command = await discord.command("Sales @everyone?")
    await until(lambda: command.whispers)
    command.expired = True
    discord.rest.nonce_seconds = 0
    discord.fail("post", "lost")
    with pytest.raises(Exception, match="disconnected"):
        await bot.prepare("Sales @everyone?")
    request = await bot.prepare("Sales @everyone?")
    assert await bot.sender.prepare(request, bot.post_log(request)) == request
    await bot.deliver(request)
    [shown] = discord.bot_messages(GENERAL)
    assert shown.text == f"<@{ALICE}> asked:\n>>> Sales @everyone?"
    assert request.question.thread_id == f"discord:{GUILD}:{GENERAL}:{shown.id}"
    assert not request.threadless and len(discord.bot_messages(shown.id)) == 1


async def test_a_command_is_answered_where_the_bot_cannot_post(discord, bot):
    discord.deny("view_channel")
    command = await discord.command("All?")
    request = await bot.prepare("All?")
    for status in ("Thinking…", "Querying…"):
        await bot.sender.show_progress(request, status, bot.post_log(request))
    await bot.deliver(request, Answer(text="Here.", results=(MANY,), steps=STEPS))
    await bot.sender.clear_progress(request, bot.post_log(request))
    _, message = discord.bot_messages(GENERAL)
    assert "View Channel" in message.text and message.files and message.buttons

    command = await discord.command("Late?")
    await until(lambda: command.whispers)
    command.expired = True
    with pytest.raises(Undeliverable):
        await bot.prepare("Late?")


async def test_a_peoples_thread_is_read_once(discord, bot):
    thread = discord.open_thread(await discord.say("Sales look low"))
    await discord.say(f"East only, <@{ALICE}>", thread, user=BOB)
    await discord.mention("help", channel=thread)
    await bot.answer("help", Answer(text="The help."))
    await discord.mention("Are they?", channel=thread)
    await discord.say("said after the question", thread)
    first = (await bot.answer("Are they?")).question
    assert [(each.author, each.text) for each in first.earlier] == [
        ("alice", "Sales look low"),
        ("bob", "East only, @alice"),
        ("alice", "@DocMind help"),
    ]
    await discord.mention("And now?", channel=thread)
    second = (await bot.prepare("And now?")).question
    assert [each.text for each in second.earlier] == ["said after the question"]


@pytest.mark.parametrize("how", ["role", "command"])
async def test_forgotten_files_stay_forgotten_however_it_was_called(discord, bot, how):
    thread = discord.open_thread(await discord.say("", files={"old.txt": b"1"}))
    if how == "role":
        await discord.say(f"<@&{BOT_ROLE}> forget", thread)
    else:
        await discord.command("forget", thread)
    await bot.answer("forget", Answer(text="Erased."))
    await discord.say("", thread, files={"new.txt": b"2"})
    await discord.mention("So?", channel=thread)
    assert [each.name for each in (await bot.prepare("So?")).question.files] == ["new.txt"]


async def test_of_a_long_peoples_thread_the_newest_is_kept(discord, bot):
    thread = discord.open_thread(await discord.say("the start"))
    for number in range(80):
        await discord.say(f"{number} " + "word " * 390, thread)
    await discord.mention("So?", channel=thread)
    earlier = (await bot.prepare("So?")).question.earlier
    assert earlier[-1].text.startswith("79 ") and sum(len(each.text) for each in earlier) <= 6000


async def test_progress_is_one_line_that_any_worker_can_remove(discord, bot, redis):
    question = await discord.mention("Sales?")
    request = await bot.prepare("Sales?")
    calls = discord.calls["history"]
    await bot.sender.clear_progress(request, bot.post_log(request))
    assert discord.calls["history"] == calls
    for status in ("Thinking…", "Querying sales_data…"):
        await bot.sender.show_progress(request, status, bot.post_log(request))
    [line] = discord.bot_messages(question.id)
    assert (line.text, list(line.buttons)) == ("-# Querying sales_data…", ["stop"])
    other = Bot(discord, redis)
    await other.sender.clear_progress(request, other.post_log(request))
    await other.sender.close()
    assert not discord.bot_messages(question.id)


@pytest.mark.parametrize("fault", ["lost", "429", "in flight"])
async def test_progress_that_went_wrong_leaves_nothing_behind(discord, bot, fault):
    question = await discord.mention("Sales?")
    request = await bot.prepare("Sales?")
    discord.retry_after, arrive = 600, asyncio.Event()
    discord.fail("post", arrive if fault == "in flight" else fault)
    showing = asyncio.create_task(bot.sender.show_progress(request, "…", bot.post_log(request)))
    await until(lambda: discord.calls["post"])
    showing.cancel()
    await asyncio.gather(showing, return_exceptions=True)
    clearing = asyncio.create_task(bot.sender.clear_progress(request, bot.post_log(request)))
    await asyncio.wait([clearing], timeout=0.1)
    arrive.set()
    await clearing
    await bot.deliver(request)
    assert [each.text[:11] for each in discord.bot_messages(question.id)] == ["East leads."]


async def test_a_press_is_shown_to_the_presser_alone_after_a_restart(discord, idle_bot, redis):
    async with listening(discord, idle_bot.ingress, redis):
        question = await discord.mention("Sales?")
        request = await idle_bot.answer("Sales?")
    [message] = discord.bot_messages(question.id)
    ingress, sql = NotingIngress(), "SELECT 1\n" * 400
    ingress.reply = Reply(text=f"```sql\n{sql}```", files=(Attachment(name="a.csv", content=b"1"),))
    async with listening(discord, ingress, redis):
        press = await discord.press(message, "sql", user=BOB)
        await until(lambda: any(each.files for each in press.whispers))
        ingress.down = True
        failed = await discord.press(message, "up")
        await until(lambda: failed.whispers)
    assert ingress.presses == [(Action.SQL, request.question.id, f"discord:{BOB}")]
    assert sum(each.text.count("SELECT 1") for each in press.whispers) == 400
    assert "Press the button again" in failed.whispers[0].text
    assert discord.bot_messages(question.id) == [message]
