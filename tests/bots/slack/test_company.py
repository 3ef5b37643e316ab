"""Access, approvals, schedules and the audit log, through Slack and the whole service."""

import asyncio
import copy
import json
import re
import time

import pytest

from docmind.audit.log import AuditLog
from docmind.queue.inbox import Inbox
from docmind.storage.schedules import Schedules
from tests.support.model import call, query, question_of, say, use
from tests.support.service import configured, serving, settings_from, until
from tests.support.slack_rules import blocks_of, buttons_of, shown

AMOUNTS = "SELECT region, amount FROM sales_data ORDER BY amount DESC LIMIT 1"
COSTLY = "SELECT count(*) FROM generate_series(1, 300) a, generate_series(1, 300) b"
WEEK = 7 * 24 * 60 * 60
RULES = """
[access]
default = "staff"
admins = ["slack:U9"]

[profiles.staff]
hidden_columns = ["sales_data.amount"]

[profiles.finance]
channels = ["slack:C2", "slack:C4"]
users = ["slack:U2"]
groups = ["slack:S1"]
"""


@pytest.fixture
def env(env, slack, model):
    def respond(request):
        asked = question_of(request)
        sql = asked.partition("Run ")[2]
        return query(sql) if sql and request["messages"][-1]["role"] == "user" else say("Done.")

    model.respond = respond
    return env | slack.env | {"SQL_APPROVAL_COST": "500"}


async def said(slack, text, *, channel="C1", thread=None, user="U1"):
    """Sends a message, and returns the answer to it."""
    before = len(slack.answers(channel, thread))
    if thread or channel.startswith("D"):
        await slack.say(text, channel=channel, thread=thread, user=user)
    else:
        thread, before = await slack.mention(text, channel=channel, user=user), 0
    return (await until(lambda: slack.answers(channel, thread)[before:]))[0]


async def pressed(slack, message, action, user="U1"):
    before = len(slack.ephemerals)
    await slack.press(message, action, user=user)
    return shown((await until(lambda: slack.ephemerals[before:]))[0])


async def audited(env, redis):
    return [each async for each in AuditLog(redis, settings_from(env)).read()][::-1]


async def test_who_can_read_the_answer_decides(env, slack, redis):
    slack.shared |= {"C3", "C4"}
    slack.guests |= {"U5"}
    slack.groups["S1"] = {"U3"}
    places = {
        ("C1", "U1"): "staff",
        ("C1", "U2"): "staff",  # a person's own rights do not follow them into a channel
        ("C2", "U1"): "finance",
        ("C3", "U2"): None,
        ("C4", "U1"): "finance",
        ("D1", "U1"): "staff",
        ("D2", "U2"): "finance",
        ("D3", "U3"): "finance",
        ("D5", "U5"): None,
    }
    env = configured(env, RULES)
    async with serving(env):
        asks = (said(slack, f"Run {AMOUNTS}", channel=c, user=u) for c, u in places)
        answers = await asyncio.gather(*asks)
    for profile, answer in zip(places.values(), answers, strict=True):
        assert ("800.00" in json.dumps(answer)) == (profile == "finance")
        assert ("in a profile" in shown(answer)) == (profile is None)

    entries = [each.entry for each in await audited(env, redis)]
    assert {(each.place[6:], each.user[6:]): each.profile for each in entries} == places
    calls = {each.profile: [(c.outcome, c.rows) for c in each.calls] for each in entries}
    assert calls == {"staff": [("refused", None)], "finance": [("ok", 1)], None: []}
    assert "800.00" not in str(entries)


@pytest.mark.parametrize(
    ("rules", "fix"),
    [('default = "none"', "slack:C1"), ('workspaces = ["slack:T7"]', "access.workspaces")],
)
async def test_a_place_without_access_learns_nothing(env, slack, model, rules, fix):
    async with serving(configured(env, f"[access]\n{rules}")):
        answers = [await said(slack, text) for text in ("tables", "help", f"Run {AMOUNTS}")]
    assert all(fix in shown(each) and "sales_data" not in shown(each) for each in answers)
    assert not model.requests


async def test_buttons_follow_the_places_rights_as_they_are_now(env, slack, redis):
    async with serving(env):
        answer = await said(slack, f"Run {AMOUNTS}")
        assert "Thanks" in await pressed(slack, answer, "down")
    async with serving(configured(env, RULES), "gateway"):
        for action in ("csv", "sql", "steps"):
            assert "rights have changed" in await pressed(slack, answer, action)
    assert not slack.shared_files("C1", answer["thread_ts"])
    assert [each.marks.ratings for each in await audited(env, redis)] == [{"slack:U1": "down"}]


async def test_a_costly_query_runs_once_for_its_asker_or_an_admin(env, slack, redis, model):
    env = configured(env, RULES)
    async with serving(env):
        paused, overtaken = await asyncio.gather(*(said(slack, f"Run {COSTLY}") for _ in "12"))
    thread = paused["thread_ts"]
    assert COSTLY in shown(paused) and list(buttons_of(paused)) == ["run", "cancel"]

    async with serving(env):
        assert "Only the person who asked" in await pressed(slack, paused, "run", "U2")
        seen = dict(paused)
        await asyncio.gather(*(slack.press(seen, "run", user=u) for u in ("U9", "U9", "U1")))
        [answer] = await until(lambda: slack.answers("C1", thread)[1:])
        await until(lambda: len(slack.ephemerals) == 4)
        await said(slack, "Never mind", thread=overtaken["thread_ts"])
        assert "no longer waiting" in await pressed(slack, overtaken, "run")
        await until(lambda: not (buttons_of(paused) or buttons_of(overtaken)))
    assert COSTLY in shown(paused)
    assert "90,000" in json.dumps(blocks_of(answer, "table")) + shown(answer)
    assert len(slack.answers("C1", thread)) == 2
    entries = [each.entry for each in await audited(env, redis) if thread in each.entry.thread]
    assert [(each.outcome, each.model_calls, each.calls[0].outcome) for each in entries] == [
        ("paused", 1, "held"),
        ("answered", 1, "ok"),
    ]


async def scheduled(slack, sql, wish):
    thread = (await said(slack, f"Run {sql}"))["thread_ts"]
    proposal = await said(slack, wish, thread=thread)
    await slack.press(proposal, "confirm")
    [saved] = await until(lambda: slack.answers("C1", thread)[2:])
    return proposal, re.search(r"schedules remove (\w+)", shown(saved))[1]


async def test_a_schedule_fires_once_under_current_rights_until_removed(env, slack, redis, model):
    def fire(weeks):
        now, inbox = time.time() + weeks * WEEK, Inbox(redis, settings_from(env))
        return asyncio.gather(*(Schedules(redis).fire(inbox, now) for _ in range(3)))

    async def latest_run(number):
        [root] = await until(lambda: slack.answers("C1")[number - 1 :])
        return root, (await until(lambda: slack.answers("C1", root["ts"])))[0]

    env = configured(env, 'timezone = "Asia/Shanghai"')
    async with serving(env):
        assert "nothing to post" in shown(await said(slack, "schedule: 0 9 * * 1"))
        proposal, name = await scheduled(slack, AMOUNTS, "schedule: 0 9 * * 1")
        _, quiet = await scheduled(
            slack,
            "SELECT id FROM sales_data WHERE id < 0",
            "schedule: 0 9 * * * if count(*) > 0",
        )
        assert "Monday at 09:00 (Asia/Shanghai)" in shown(proposal) and AMOUNTS in shown(proposal)
        calls = len(model.requests)
        await fire(weeks=3)  # three workers, after weeks of downtime
        root, run = await latest_run(1)
        assert "800.00" in json.dumps(run) and len(model.requests) == calls
        await said(slack, "Which region is that?", thread=root["ts"], user="U2")
        assert "800.00" in json.dumps(model.requests[-1])

    async with serving(configured(env, RULES)):
        await fire(weeks=4)
        _, run = await latest_run(2)
        assert "failed" in shown(run) and "800.00" not in json.dumps(run)

        assert "Nothing is scheduled" in shown(await said(slack, "schedules", channel="C2"))
        assert "Only whoever" in shown(await said(slack, f"schedules remove {name}", user="U2"))
        assert "removed" in shown(await said(slack, f"schedules remove {name}"))
        listed = shown(await said(slack, "schedules"))
    assert quiet in listed and name not in listed and len(slack.answers("C1")) == 2
    runs = [(each.entry.schedule, each.entry.outcome) for each in await audited(env, redis)]
    assert [outcome for id, outcome in runs if id == quiet] == ["skipped", "skipped"]
    assert [outcome for id, outcome in runs if id == name] == ["answered", "error"]


async def test_a_run_in_a_direct_message_leaves_its_approval_waiting(env, slack, redis):
    async with serving(env):
        await said(slack, f"Run {AMOUNTS}", channel="D1")
        await slack.press(await said(slack, "schedule: 0 9 * * *", channel="D1"), "confirm")
        await until(lambda: slack.answers("D1")[2:])
        paused = await said(slack, f"Run {COSTLY}", channel="D1")
        await Schedules(redis).fire(Inbox(redis, settings_from(env)), time.time() + WEEK)
        [run] = await until(lambda: slack.answers("D1")[5:])  # after its heading
        assert "Going ahead" in await pressed(slack, paused, "run")
        [answer] = await until(lambda: slack.answers("D1")[6:])
        assert "800.00" in json.dumps(run) and "90,000" in json.dumps(answer)
        await said(slack, "forget", channel="D1")
    assert not await redis.keys("*aside*")


async def test_an_option_goes_on_once_as_text_and_thanks_get_no_reply(env, slack, model):
    asking = call("ask_user", {"question": "Which?", "options": ["<!channel>", "forget"]})
    model.script(use(asking), say("By that."), use(call("stay_silent", {})), say("Still here."))
    async with serving(env):
        thread = await slack.mention("Who is best?")
        [asked] = await until(lambda: slack.answers("C1", thread))
        assert list(buttons_of(asked)) == ["option1", "option2"]
        assert "person who asked" in await pressed(slack, asked, "option1", user="U2")
        stale = copy.deepcopy(asked)
        await pressed(slack, asked, "option2")
        await pressed(slack, stale, "option1")
        await until(lambda: len(slack.answers("C1", thread)) == 2)
        assert question_of(model.requests[1]) == "forget"  # a reply, and not the command
        await slack.say("thanks!", thread=thread)
        assert "Still here." in shown(await said(slack, "one more", thread=thread))
    first, _, _ = slack.answers("C1", thread)
    assert "✓ forget" in shown(first) and not buttons_of(first)
    assert len(model.requests) == 4
