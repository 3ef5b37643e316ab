import asyncio
import contextlib
import json
import logging
import socket
import time

import aiohttp
import pytest

from bots.platform import Action, Attachment, Reply, Thread
from bots.slack.receiving.gateway import SlackGateway
from config.errors import SetupError
from config.settings import Settings
from tests.support.service import until
from tests.support.slack import BOT, Fault, SlackStandIn, signed
from tests.support.slack_rules import shown


class NotingIngress:
    """Keeps what it is given, and can be made slow or broken."""

    def __init__(self):
        self.requests, self.threads, self.presses = [], {}, []
        self.reply = Reply(text="Thanks")
        self.broken = False
        self.refusals = 0
        self.open = asyncio.Event()
        self.open.set()

    @property
    def texts(self):
        return [request.question.text for request in self.requests]

    async def submit(self, request):
        await self.open.wait()
        if self.broken:
            self.refusals += 1
            raise ConnectionError("Redis is down")
        if any(known.question.id == request.question.id for known in self.requests):
            return False
        self.requests.append(request)
        thread = Thread(starter=request.question.asker, own=request.own_thread)
        self.threads.setdefault(request.question.thread_id, thread)
        return True

    async def thread(self, thread_id):
        return self.threads.get(thread_id)

    async def press(self, action, question_id, user):
        if self.broken:
            raise ConnectionError("Redis is down")
        self.presses.append((action, question_id, user))
        return self.reply


def settings_of(env):
    return Settings(**{name.lower(): value for name, value in env.items()})


@contextlib.asynccontextmanager
async def listening(slack, redis):
    ingress = NotingIngress()
    ingress.gateway = SlackGateway(settings_of(slack.env), ingress, redis)
    ingress.task = asyncio.create_task(ingress.gateway.listen())
    try:
        await until(lambda: ingress.gateway.connected or ingress.task.done())
        yield ingress
    finally:
        ingress.task.cancel()
        await asyncio.wait([ingress.task])


@pytest.fixture
async def ingress(slack, redis):
    async with listening(slack, redis) as ingress:
        yield ingress


@pytest.fixture
async def over_http(redis):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    async with (
        SlackStandIn(http_port=port, redeliver_after=1) as slack,
        listening(slack, redis) as ingress,
        aiohttp.ClientSession() as session,
    ):
        yield slack, ingress, session


def message_with_button(slack, action):
    thread = slack.add("C1", user="U1", text="hi")["ts"]
    button = {"type": "button", "action_id": action, "value": "q1"}
    blocks = [{"type": "actions", "elements": [button]}]
    return slack.add("C1", thread, user=BOT, text="Sales rose.", blocks=blocks)


async def test_a_mention_is_one_question_however_often_it_arrives(slack, ingress):
    ts = await slack.mention("R&amp;D in <#C9|sales> by <http://orders.id|orders.id> &gt; 5")
    await slack.redeliver()
    await slack.acknowledged()
    [request] = ingress.requests
    assert request.question.text == "R&D in #sales by orders.id > 5"
    assert request.question.thread_id == f"slack:T1:C1:{ts}"
    assert (request.question.asker, request.question.place) == ("slack:U1", "slack:C1")
    assert request.own_thread and not request.question.direct
    await until(lambda: slack.reactions)
    assert len(slack.called("reactions.add")) == 1


async def test_nothing_is_acknowledged_until_it_is_stored(slack, ingress):
    ingress.broken = True
    await slack.mention("first")
    await slack.command("second")
    await until(lambda: ingress.refusals >= 3)
    assert len(slack.unacknowledged) == 3
    ingress.broken = False
    await slack.acknowledged()
    assert sorted(ingress.texts) == ["first", "second"]


async def test_a_stuck_reaction_does_not_hold_up_the_ack(slack, ingress):
    slack.fail("reactions.add", asyncio.Event().wait)
    await slack.mention("hello")
    await slack.acknowledged()
    assert (ingress.texts, slack.reactions) == (["hello"], [])


async def test_follow_ups_right_behind_their_mention_keep_their_order(slack, ingress):
    ingress.open.clear()
    thread = await slack.mention("0")
    for number in range(1, 20):
        await slack.say(str(number), thread=thread)
    await slack.say("chatter")
    await until(lambda: len(slack.unacknowledged) == 21)
    ingress.open.set()
    await slack.acknowledged()
    assert ingress.texts == [str(number) for number in range(20)]


async def test_a_follow_up_that_overtakes_its_mention_is_not_lost(slack, ingress, redis):
    first = slack.add("C1", user="U1", text=f"<@{BOT}> first")
    await slack.say("second", thread=first["ts"])
    await slack.acknowledged()
    assert ingress.texts == []
    await slack.event(first)
    await slack.acknowledged()
    assert ingress.texts == ["first", "second"]
    assert await redis.keys() == []


async def test_what_is_not_for_the_bot_is_acknowledged_and_ignored(slack, ingress, redis):
    thread = await slack.mention("question")
    await slack.say("chatter")
    await slack.say("chatter in an old thread", thread="1600000000.000100")
    for text in ("<@U2> look", "what do you think, <@U2>?", "<!here> look", "<!subteam^S1> hi", ""):
        await slack.say(text, thread=thread)
    await slack.mention("from a bot", thread=thread, user="U7", bot_id="B7")
    await slack.mention("edited", edited={"user": "U1", "ts": "1.0"})
    await slack.say("joined", thread=thread, subtype="channel_join")
    await slack.say("reminder", channel="D1", user="USLACKBOT")
    for subtype in ("message_changed", "message_deleted"):
        await slack.event({"type": "message", "subtype": subtype, "channel": "C1", "ts": "2.0"})
    await slack.event({"type": "reaction_added", "user": "U1"})
    await slack.command("from another workspace", team_id="T2")
    await slack.say("with a file", thread=thread, subtype="file_share")
    await slack.say("to the channel too", thread=thread, subtype="thread_broadcast", user="U2")
    await slack.say(f"<@U2> and <@{BOT}> both", thread=thread)
    await slack.acknowledged()
    assert ingress.texts == ["question", "with a file", "to the channel too", "@U2 and both"]
    assert await redis.keys() == []


async def test_in_a_peoples_thread_only_mentions_count(slack, ingress):
    thread = await slack.say("Why did sales dip?", user="U2")
    await slack.say("no idea", thread=thread)
    await slack.mention("any idea?", thread=thread)
    await slack.say("thanks", thread=thread)
    await slack.mention("and now?", thread=thread)
    await slack.acknowledged()
    assert ingress.texts == ["any idea?", "and now?"]
    assert not any(request.own_thread for request in ingress.requests)


async def test_direct_messages_are_one_conversation(slack, ingress):
    first = await slack.say("one", channel="D1")
    await slack.say("about <@U2>", channel="D1", thread=first)
    await slack.acknowledged()
    questions = [request.question for request in ingress.requests]
    assert [(q.thread_id, q.direct) for q in questions] == [("slack:T1:D1", True)] * 2


async def test_a_reply_waits_in_line_behind_its_command(slack, ingress):
    await slack.command("sales?")
    await slack.redeliver()
    await slack.say("and costs?", thread=slack.add("C1", user=BOT, text="sales?")["ts"])
    await slack.acknowledged()
    command, reply = ingress.requests
    assert command.threadless and reply.threadless
    assert command.question.thread_id == reply.question.thread_id


async def test_a_press_is_answered_once_to_the_presser_and_files_go_to_the_thread(slack, ingress):
    file = Attachment(name="result.csv", content=b"a,b")
    ingress.reply = Reply(text="word <!channel> " * 2000, files=(file,))
    message = message_with_button(slack, "csv")
    slack.fail("chat.postEphemeral", Fault.RATE_LIMIT, Fault.REJECT_BLOCKS)
    await slack.press(message, "csv", user="U2")
    await slack.redeliver()
    await until(lambda: sum(shown(each).count("word") for each in slack.ephemerals) == 2000)
    assert ingress.presses == [(Action.CSV, "q1", "slack:U2")]
    assert {(e["user"], e["thread_ts"]) for e in slack.ephemerals} == {("U2", message["thread_ts"])}
    assert [each["content"] for each in slack.shared_files("C1", message["thread_ts"])] == [b"a,b"]


async def test_a_press_outside_the_channel_says_that_its_file_failed(slack, ingress):
    ingress.reply = Reply(text="Here", files=(Attachment(name="result.csv", content=b"a"),))
    slack.outside.add("C1")
    await slack.press(message_with_button(slack, "csv"), "csv")
    await until(lambda: slack.ephemerals)
    assert "could not attach result.csv" in shown(slack.ephemerals[0])
    assert slack.ephemerals[0]["replace_original"] is False


async def test_a_press_that_fails_says_so(slack, ingress):
    ingress.broken = True
    await slack.press(message_with_button(slack, "sql"), "sql")
    await until(lambda: slack.ephemerals)
    assert "Press the button again" in shown(slack.ephemerals[0])


async def test_a_routine_reconnection_loses_nothing(slack, ingress):
    await slack.disconnect()
    await slack.mention("during")
    await until(lambda: len(slack.called("apps.connections.open")) > 1)
    await slack.mention("after")
    await slack.acknowledged()
    assert sorted(ingress.texts) == ["after", "during"]


async def test_a_lost_connection_ends_listening_so_that_it_starts_afresh(slack, ingress):
    slack.fail("apps.connections.open", *["token_revoked"] * 5)
    await slack.disconnect(politely=False)
    await until(ingress.task.done)
    assert "connection to Slack was lost" in str(ingress.task.exception())
    assert not ingress.gateway.connected


@pytest.mark.parametrize("name", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
async def test_a_bad_token_is_named_and_not_shown(slack, redis, name):
    gateway = SlackGateway(settings_of(slack.env | {name: "wrong-secret"}), NotingIngress(), redis)
    with pytest.raises(SetupError, match=f"{name} .invalid_auth") as raised:
        await gateway.listen()
    assert "wrong-secret" not in str(raised.value)


async def test_over_http_everything_arrives_and_a_replay_changes_nothing(over_http):
    slack, ingress, _ = over_http
    await slack.mention("one")
    await slack.command("two")
    await slack.press(message_with_button(slack, "up"), "up")
    await until(lambda: slack.ephemerals)
    for envelope in list(slack.envelopes):
        await slack.redeliver(envelope)
    await slack.acknowledged()
    assert (sorted(ingress.texts), len(ingress.presses)) == (["one", "two"], 1)


async def test_over_http_only_fresh_signed_requests_count(over_http, caplog):
    slack, ingress, session = over_http
    caplog.set_level(logging.DEBUG)
    event = slack.add("D1", user="U1", text="a private question")
    body = json.dumps({"type": "event_callback", "team_id": "T1", "event": event})

    async def status(body, headers):
        async with session.post(slack.events_url, data=body, headers=headers) as reply:
            return reply.status

    assert await status(body, {"Content-Type": "application/json"}) == 401
    assert await status(body, signed(body, secret="another")) == 401
    assert await status(body, signed(body, at=time.time() - 301)) == 401
    assert await status(body.replace("U1", "U2"), signed(body)) == 401
    assert await status("{broken", signed("{broken")) == 400
    ingress.broken = True
    assert await status(body, signed(body)) == 500
    assert ingress.requests == []
    ingress.broken = False
    assert await status(body, signed(body)) == 200
    assert ingress.texts == ["a private question"]
    assert "a private question" not in caplog.text


async def test_bolt_leaves_our_own_logging_alone(slack, redis, caplog):
    caplog.set_level(logging.INFO, "docmind")
    async with listening(slack, redis):
        await slack.mention("hello")
        await slack.acknowledged()
    assert logging.getLogger("docmind").level == logging.INFO


async def test_over_http_the_url_can_be_verified_and_a_taken_port_is_said(over_http, redis):
    slack, ingress, session = over_http
    body = json.dumps({"type": "url_verification", "challenge": "abc"})
    async with session.post(slack.events_url, data=body, headers=signed(body)) as reply:
        assert await reply.json() == {"challenge": "abc"}
    with pytest.raises(SetupError, match="SLACK_HTTP_ADDRESS"):
        await SlackGateway(settings_of(slack.env), ingress, redis).listen()
