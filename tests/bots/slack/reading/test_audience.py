"""Who can read a place: requests from the real gateway, judged by the real courier."""

import asyncio

import pytest

from bots.platform import Action
from bots.post_log import PostLog
from bots.slack.api import SlackUnavailable
from bots.slack.reading import audience
from bots.slack.sending.sender import SlackSender
from config.errors import SetupError
from config.file import ConfigFile
from graph.answer import Answer, Pause
from graph.question import Audience, Decision
from tests.bots.slack.receiving.test_gateway import listening, settings_of
from tests.support.service import until
from tests.support.slack import Fault
from tests.support.slack_rules import shown

INFO = "conversations.info"


@pytest.fixture
def named():
    return []


@pytest.fixture
async def sender(slack, redis, named):
    file = ConfigFile(profiles={"hr": {"groups": named}})
    sender = SlackSender(settings_of(slack.env | {"file": file}), redis)
    yield sender
    await sender.close()


@pytest.fixture
def enterprise():
    return None


@pytest.fixture
async def ingress(slack, redis, enterprise):
    slack.enterprise = enterprise
    async with listening(slack, redis) as ingress:
        yield ingress


@pytest.fixture
def ask(slack, ingress):
    async def ask(how=slack.mention, **where):
        count = len(ingress.requests)
        await how("sales?", **where)
        return (await until(lambda: ingress.requests[count:]))[0]

    return ask


def post_log_of(redis, request):
    return PostLog(redis, request.question.id, lambda: asyncio.sleep(0))


async def test_a_channel_has_outsiders_if_another_organisation_is_in_or_invited(slack, sender, ask):
    slack.shared, slack.pending, slack.org_shared = {"C2", "G2"}, {"C3"}, {"C3", "C4"}
    for how in slack.mention, slack.command:
        for channel in "C1", "C2", "C3", "C4", "G1", "G2":
            request = await ask(how, channel=channel)
            expected = Audience(outsiders=channel in ("C2", "C3", "G2"))
            assert await sender.audience(request) == expected, channel


async def test_a_channel_that_has_just_been_shared_is_known_at_once(slack, sender, ask):
    assert not (await sender.audience(await ask())).outsiders
    slack.shared.add("C1")
    request = await ask(user="U9", team="T9", user_team="T9")
    assert (await sender.audience(request)).outsiders and len(slack.called(INFO)) == 1
    assert request.question.thread_id.split(":")[1] == "T1"
    assert "shared" not in sender.in_new_thread(request).address


@pytest.mark.parametrize("enterprise", [None, "E1"])
async def test_a_direct_message_is_judged_by_the_person(slack, sender, ask, enterprise):
    slack.guests, slack.outsiders, slack.colleagues = {"U2"}, {"U3"}, {"U4"}
    for user, outsider in {"U1": False, "U2": True, "U3": True, "U4": not enterprise}.items():
        request = await ask(channel=f"D{user}", user=user)
        for each in request, sender.in_new_thread(request):
            assert await sender.audience(each) == Audience(outsiders=outsider), user
    assert not slack.called("usergroups.list")


@pytest.mark.parametrize("named", [["slack:S1", "slack:S2", "slack:SGONE", "discord:5"]])
async def test_named_groups_count_in_direct_messages_only(slack, sender, ask):
    slack.groups = {"S1": {"U1", "U2"}, "S2": {"U2"}, "S3": {"U1"}}
    requests = [await ask(channel="D1"), await ask(channel="D2", user="U2"), await ask()]
    found = [(await sender.audience(each)).groups for each in requests]
    assert found == [("slack:S1",), ("slack:S1", "slack:S2"), ()]
    assert len(slack.called("usergroups.list")) == 1


async def test_callers_share_one_call_even_if_the_first_gives_up(slack, sender, ask):
    request, reply = await ask(), asyncio.Event()
    slack.fail(INFO, reply.wait)
    first, *others = (asyncio.create_task(sender.audience(request)) for _ in range(20))
    await until(lambda: slack.called(INFO))
    first.cancel()
    reply.set()
    assert await asyncio.gather(*others) == [Audience()] * 19
    assert len(slack.called(INFO)) == 1


async def test_a_look_up_is_not_kept_for_good(slack, redis, ask, monkeypatch):
    monkeypatch.setattr(audience, "CACHE_SECONDS", 0.01)
    sender, request = SlackSender(settings_of(slack.env), redis), await ask()
    try:
        assert not (await sender.audience(request)).outsiders
        slack.pending.add("C1")
        async with asyncio.timeout(30):
            while not (await sender.audience(request)).outsiders:
                await asyncio.sleep(0.01)
    finally:
        await sender.close()


async def test_a_passing_failure_raises_and_is_not_remembered(slack, sender, ask):
    request = await ask()
    slack.fail(INFO, Fault.SERVER_ERROR, "org_login_required", "account_inactive", Fault.RATE_LIMIT)
    for error in SlackUnavailable, SlackUnavailable, SetupError:
        with pytest.raises(error):
            await sender.audience(request)
    assert await sender.audience(request) == Audience()


@pytest.mark.parametrize("named", [["slack:S1"]])
async def test_a_missing_scope_is_named_until_it_is_added(slack, sender, ask):
    needs = {
        "channels:read": "C1",
        "groups:read": "G1",
        "usergroups:read": "D1",
        "users:read": "D2",
    }
    for scope, channel in needs.items():
        slack.scopes.remove(scope)
        request = await ask(channel=channel, user=f"U{channel}")
        assert f"`{scope}`" in (await sender.audience(request)).unknown
        slack.scopes.add(scope)
        assert await sender.audience(request) == Audience()


async def test_where_the_readers_are_hidden_only_the_asker_is_answered(slack, sender, ask, redis):
    slack.outside, slack.shared, slack.guests = {"G1", "D1"}, {"G1"}, {"U2"}
    for channel in "G1", "D1":
        for user in "U1", "U2":
            asked = await ask(slack.command, channel=channel, user=user)
            before = await sender.audience(asked)
            request = await sender.prepare(asked, post_log := post_log_of(redis, asked))
            assert before == await sender.audience(request) == Audience(outsiders=user == "U2")
            await sender.deliver(request, Answer(text="It is 1800."), post_log)
            assert "1800" in shown(slack.ephemerals[-1]) and slack.ephemerals[-1]["user"] == user
            assert not slack.messages(channel) and not request.question.direct


async def test_a_public_channel_is_judged_without_the_bot_in_it(slack, sender, ask, redis):
    slack.outside, slack.shared = {"C1"}, {"C1"}
    asked = await ask(slack.command)
    request = await sender.prepare(asked, post_log_of(redis, asked))
    assert (await sender.audience(request)).outsiders


async def test_a_decision_is_answered_by_its_presss_url(slack, sender, ask, ingress, redis):
    slack.outside.add("G1")
    asked = await ask(slack.command, channel="G1")
    request = await sender.prepare(asked, post_log := post_log_of(redis, asked))
    paused = Answer(text="Costly.", pause=Pause(id="p", kind="query", until=0))
    await sender.deliver(request, paused, post_log)
    await slack.press(slack.ephemerals[-1], "run")
    await until(lambda: shown(slack.ephemerals[-1]) == "Thanks")
    assert ingress.presses == [(Action.RUN, asked.question.id, "slack:U1")]
    changes = {"id": "decided", "decision": Decision(pause="p", yes=True)}
    request = request.model_copy(update={"question": request.question.model_copy(update=changes)})
    await sender.deliver(request, Answer(text="It is 1800."), post_log_of(redis, request))
    *_, last = slack.responses[slack.envelopes[-1]["payload"]["response_url"]]
    assert "1800" in shown(last) and not slack.messages("G1")
