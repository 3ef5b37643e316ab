"""Pasted tables, forwards and apps' messages: the model gets what the asker sees."""

import asyncio
import json
import random
from contextlib import suppress

import pytest

from bots.quoting import MAX_CHARS, WITHHELD
from bots.slack.receiving.gateway import SlackGateway
from bots.slack.sending.sender import SlackSender
from config.settings import Settings
from graph.answer import Answer
from tests.support.discord_bot import STEPS, NotingIngress, post_log_for
from tests.support.service import serving, until
from tests.support.slack import BOT, BOT_ID
from tests.support.slack_rules import buttons_of, shown
from tests.support.strategies import result_of


def rich(*elements):
    return {
        "type": "rich_text",
        "elements": [{"type": "rich_text_section", "elements": [*elements]}],
    }


def words(text, **style):
    return {"type": "text", "text": text, "style": style}


def raw(text):
    return {"type": "raw_text", "text": text}


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text}


def pasted(rows):
    table = {"type": "table", "rows": rows}
    return {"id": 1, "fallback": "[no preview available]", "blocks": [table]}


def forward(text, **fields):
    original = {"team": "T1", "channel": "C9", "message": {"blocks": [rich(words(text))]}}
    marks = {"is_share": True, "is_msg_unfurl": True, "author_id": "U3", "author_name": "Cy"}
    return {**marks, "text": text, "fallback": text, "message_blocks": [original], **fields}


PASTE = pasted(
    [
        [rich(words("Plan", bold=True)), raw("Price"), raw("Note")],
        [raw("A|B"), {"type": "raw_number", "value": 1200, "text": "$1,200"}, raw("one\ntwo")],
        [None, {"type": "raw_number", "value": 0}, rich(words("40", strike=True), words(" 55"))],
        [raw("R&D <1>")],
    ]
)
TABLE = """\
| Plan | Price | Note |
| --- | --- | --- |
| A\\|B | $1,200 | one<br>two |
|  | 0 | ~~40~~ 55 |
| R&D <1> |  |  |"""


class Bot:
    def __init__(self, settings, redis):
        self.ingress, self.sender, self.redis = NotingIngress(), SlackSender(settings, redis), redis

    async def prepare(self, text):
        request = await self.ingress.received(text)
        return await self.sender.prepare(request, post_log_for(self.redis, request))

    async def question(self, text):
        return (await self.prepare(text)).question


@pytest.fixture
async def bot(slack, redis):
    settings = Settings(**{name.lower(): value for name, value in slack.env.items()})
    bot = Bot(settings, redis)
    task = asyncio.create_task(SlackGateway(settings, bot.ingress, redis).listen())
    await until(lambda: slack.connected)
    yield bot
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
    await bot.sender.close()


@pytest.mark.parametrize("channel", ["C1", "D1"])
async def test_a_pasted_table_comes_as_markdown(slack, bot, channel):
    typed = [rich({"type": "user", "user_id": BOT}, words(" Which?"))]
    await slack.mention("Which?", channel=channel, blocks=typed, attachments=[PASTE])
    assert [each.text for each in (await bot.question("Which?")).quoted] == [TABLE]


@pytest.mark.parametrize("twin", [True, False])
async def test_what_an_app_mention_leaves_out_is_found(slack, bot, twin):
    message = slack.add("C1", user="U1", text=f"<@{BOT}> Which?", attachments=[PASTE])
    await slack.event({**message, "type": "app_mention", "attachments": []})
    await bot.ingress.received("Which?")
    if twin:
        await slack.event(message)
        await slack.acknowledged()
    assert [each.text for each in (await bot.question("Which?")).quoted] == [TABLE]
    assert bool(slack.called("conversations.replies")) != twin


async def test_a_linked_messages_preview_is_found_though_it_comes_late(slack, bot):
    link = "https://acme.slack.com/archives/C9/p1700000000000100"
    await slack.mention(f"<{link}>")
    await slack.acknowledged()
    slack.messages("C1")[0]["attachments"] = [forward("East sold 12", is_share=False)]
    assert [each.text for each in (await bot.question(link)).quoted] == ["East sold 12"]


async def test_a_forward_brings_its_words_table_and_files(slack, bot):
    files = [slack.file("plan.csv", b"1,2", user="U3"), slack.file("result.csv", b"1", user=BOT)]
    nested = [PASTE, forward("It is 1800.", author_id=BOT)]
    await slack.mention("", attachments=[forward("See this", files=files, attachments=nested)])
    question = await bot.question("")
    [quoted], [file] = question.quoted, question.files
    assert (quoted.author, quoted.text) == ("Cy (forwarded)", f"See this\n\n{TABLE}")
    assert await bot.sender.download(file, 100) == b"1,2"


@pytest.mark.parametrize(
    ("author", "ours"),
    [
        ({"author_id": BOT}, True),
        ({"author_id": None}, True),
        ({"author_id": None, "author_link": f"https://acme.slack.com/services/{BOT_ID}"}, True),
        ({"author_id": None, "author_link": "https://acme.slack.com/services/B7"}, False),
    ],
)
async def test_the_bots_forwarded_rows_stay_out(slack, bot, author, ours):
    files = [slack.file("result.csv", b"1800")]
    await slack.mention("Why?", attachments=[forward("It is 1800.", files=files, **author)])
    question = await bot.question("Why?")
    assert (question.quoted == (WITHHELD,)) == (not question.files) == ours


async def test_a_paste_alone_is_a_follow_up_but_the_bots_own_answer_is_not(slack, bot):
    thread = await slack.mention("Sales?")
    await slack.say("", thread=thread, attachments=[forward("It is 1800.", author_id=BOT)])
    await slack.say("", thread=thread, attachments=[PASTE])
    assert [each.text for each in (await bot.question("")).quoted] == [TABLE]
    assert bot.ingress.texts == ["Sales?", ""]


async def test_an_alert_and_the_replies_to_it_are_read_whole(slack, bot):
    button = {"type": "button", "text": {"type": "plain_text", "text": "Silence"}}
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Orders are down"}},
        {"type": "section", "fields": [mrkdwn("*Drop:* 41%")], "accessory": button},
        {"type": "container", "child_blocks": [{"type": "card", "body": mrkdwn("p95 &gt; 9 s")}]},
        {"type": "context", "elements": [mrkdwn("<https://g.example/7|rule 7>")]},
        {"type": "actions", "elements": [button]},
    ]
    legacy = {"title": "Firing", "fields": [{"title": "Region", "value": "East"}], "fallback": "x"}
    alert = {"text": "Orders are down", "blocks": blocks, "attachments": [legacy]}
    thread = slack.add("C1", bot_id="B7", username="Grafana", **alert)["ts"]
    slack.add("C1", thread, user="U2", text="Ours:", attachments=[PASTE])
    shared = forward("Same here", files=[slack.file("plan.csv", b"1")])
    slack.add("C1", thread, user="U2", text="", attachments=[shared])
    await slack.mention("Why?", thread=thread)
    question = await bot.question("Why?")
    assert [each.text for each in question.earlier] == [
        "Orders are down\n*Drop:* 41%\np95 > 9 s\nrule 7 (https://g.example/7)\n"
        "Firing\nRegion: East",
        f"Ours:\n\n{TABLE}",
        "Forwarded from Cy:\nSame here",
    ]
    assert [file.name for file in question.files] == ["plan.csv"]


async def test_what_is_too_long_is_cut_between_rows_and_says_so(slack, bot):
    long = pasted([[raw(f"customer {number}"), raw("123456.78")] for number in range(3000)])
    thread = slack.add("C1", user="U2", text="", attachments=[long])["ts"]
    for text in ("older", "newer"):
        slack.add("C1", thread, user="U2", text=text, attachments=[long])
    await slack.mention("Total?", thread=thread, attachments=[long, PASTE])
    question = await bot.question("Total?")
    (cut, whole), (first, left_out, newer) = question.quoted, question.earlier
    assert whole.text == TABLE and "left out: 1" in left_out.text
    for each in (cut, first, newer):
        *rows, note = each.text.split("\n")
        assert rows[-1].endswith("| 123456.78 |") and f"only the start: {len(rows)} of 300" in note
    for remarks in (question.quoted, question.earlier):
        assert MAX_CHARS - 1000 < sum(len(each.text) for each in remarks) <= MAX_CHARS


async def test_no_shape_of_attachment_loses_the_question(slack, bot):
    chance = random.Random(1)
    kinds = ["table", "rich_text_section", "rich_text_list", "link", "mrkdwn", "data_visualization"]
    keys = ["text", "rows", "elements", "blocks", "fields", "message_blocks", "message", "chart"]

    def junk(depth):
        if not depth or chance.random() < 0.2:
            return chance.choice([None, 3, "<@", "\ud83d", [], {}])
        if chance.random() < 0.4:
            return [junk(depth - 1) for _ in range(3)]
        return {"type": chance.choice(kinds)} | {k: junk(depth - 1) for k in chance.sample(keys, 4)}

    for number in range(30):
        attachments = [junk(4), {"blocks": [junk(4)]}, PASTE]
        await slack.say(f"q{number}", channel="D1", attachments=attachments)
        assert (await bot.question(f"q{number}")).quoted[-1].text == TABLE


async def test_outside_the_channel_no_post_is_spent_on_a_newer_block(slack, bot, redis):
    slack.outside.add("C1")
    url = await slack.command("Chart sales by region")
    request = await bot.prepare("Chart sales by region")
    rows = result_of("region #amount", [("East", "30"), ("West", "20"), ("<!here>", "10")])
    answer = Answer(text="**East** leads.", results=(rows,), steps=STEPS)
    await bot.sender.deliver(request, answer, post_log_for(redis, request))
    _, posted = slack.responses[url]
    assert len(slack.called("response_url")) == 2
    assert "*East* leads." in shown(posted) and "West" in shown(posted)

    bot.ingress.reply = bot.ingress.reply.model_copy(update={"text": "SELECT 1;\n\n" * 3000})
    assert "sql" in buttons_of(posted)
    await slack.press(slack.bot_messages("C1")[-1], "sql")
    await until(lambda: slack.ephemerals[4:])
    assert "SELECT 1" in shown(slack.ephemerals[0]) and "not fit" in shown(slack.ephemerals[4])


async def test_a_mention_with_only_a_paste_reaches_the_model(env, slack, model):
    async with serving(env | slack.env):
        thread = await slack.mention("", attachments=[PASTE])
        await until(lambda: slack.answers("C1", thread))
    assert json.dumps(TABLE) in model.requests[0]["messages"][-1]["content"]
