"""Access, approvals, reports and schedules, through Discord and the whole service."""

import asyncio
import json
import time

import pytest

from docmind.audit.log import AuditLog
from docmind.queue.inbox import Inbox
from docmind.storage.schedules import Schedules
from graph.context.prompts import PLAN
from tests.support.discord_world import ALICE, BOB, GENERAL, OWNER, TEAM_ROLE
from tests.support.model import call, query, question_of, say, use
from tests.support.service import configured, serving, settings_from, until

AMOUNTS = "SELECT region, amount FROM sales_data ORDER BY amount DESC LIMIT 1"
REGIONS = "SELECT min(region) AS first_region, count(*) FROM sales_data"
COSTLY = "SELECT count(*) FROM generate_series(1, 300) a, generate_series(1, 300) b"
WEEK = 7 * 24 * 60 * 60
RULES = f"""
[access]
default = "staff"
admins = ["discord:{OWNER}"]

[profiles.staff]
hidden_columns = ["sales_data.amount"]

[profiles.finance]
groups = ["discord:{TEAM_ROLE}"]
"""


@pytest.fixture
def env(env, discord, model):
    def respond(request):
        asked = question_of(request)
        if PLAN in asked:
            return say(f"1. Run {REGIONS}\n2. Run {AMOUNTS}")
        sql = asked.partition("Run ")[2]
        return query(sql) if sql and request["messages"][-1]["role"] == "user" else say("Done.")

    model.respond = respond
    return configured(env | discord.env | {"SQL_APPROVAL_COST": "500"}, RULES)


async def answer_in(discord, channel, after=0):
    """The next answer's last message, which has its buttons."""
    found = await until(lambda: [m for m in discord.answers(channel)[after:] if m.buttons])
    return found[0]


async def said(discord, text, channel=GENERAL, user=ALICE):
    await until(lambda: discord.ready)
    if channel == GENERAL:
        return await answer_in(discord, (await discord.mention(text, user=user)).id)
    before = len(discord.answers(channel))
    await discord.say(text, channel, user)
    return await answer_in(discord, channel, before)


async def pressed(discord, message, action, user=ALICE):
    press = await discord.press(message, action, user)
    return (await until(lambda: press.whispers))[0].text


async def audited(env, redis):
    return [each.entry async for each in AuditLog(redis, settings_from(env)).read()][::-1]


async def test_a_roles_rights_hold_in_direct_messages_only(env, discord, redis):
    discord.join(ALICE, TEAM_ROLE)
    places = {
        (discord.direct(ALICE), ALICE): "finance",
        (discord.direct(BOB), BOB): "staff",
        (GENERAL, ALICE): "staff",
    }
    async with serving(env):
        answers = await asyncio.gather(*(said(discord, f"Run {AMOUNTS}", *at) for at in places))
    assert ["800.00" in each.text for each in answers] == [True, False, False]
    assert {(each.place, each.user): each.profile for each in await audited(env, redis)} == {
        (f"discord:{place}", f"discord:{user}"): name for (place, user), name in places.items()
    }


async def test_a_costly_query_runs_once_for_its_asker_or_an_admin(env, discord, redis):
    async with serving(env):
        paused = await said(discord, f"Run {COSTLY}")
        assert COSTLY in paused.text and list(paused.buttons) == ["run", "cancel"]
        assert "Only the person who asked" in await pressed(discord, paused, "run", BOB)
        await asyncio.gather(*(pressed(discord, paused, "run", OWNER) for _ in range(2)))
        answer = await answer_in(discord, paused.channel, after=1)
        await until(lambda: all(each["disabled"] for each in paused.components[0]["components"]))
    assert "90,000" in answer.text and discord.answers(paused.channel) == [paused, answer]
    assert [(each.user, each.calls[0].outcome) for each in await audited(env, redis)] == [
        (f"discord:{ALICE}", "held"),
        (f"discord:{OWNER}", "ok"),
    ]


async def test_a_report_names_the_part_that_its_place_may_not_read(env, discord, model):
    async with serving(env):
        last = await said(discord, "report: sales")
    text = "\n".join(each.text for each in discord.answers(last.channel))
    assert "| first_region" in text and f"- Run {AMOUNTS} (Refused" in text.replace("\\", "")
    assert "800.00" not in text + json.dumps(model.requests)


async def test_a_schedule_fires_once_and_its_thread_takes_follow_ups(env, discord, redis, model):
    async with serving(env):
        thread = (await said(discord, f"Run {REGIONS}")).channel
        proposal = await said(discord, "schedule: 0 9 * * 1", thread)
        assert "Monday at 09:00" in proposal.text and REGIONS in proposal.text
        await discord.press(proposal, "confirm")
        await answer_in(discord, thread, after=2)

        calls, inbox = len(model.requests), Inbox(redis, settings_from(env))
        later = time.time() + 3 * WEEK  # three workers, after weeks of downtime
        await asyncio.gather(*(Schedules(redis).fire(inbox, later) for _ in range(3)))
        [heading] = await until(lambda: discord.answers(GENERAL))
        run = await answer_in(discord, heading.id)
        assert "| first_region" in run.text and len(model.requests) == calls

        await said(discord, "Which region is that?", heading.id, BOB)
    [seen] = [each for each in model.requests[-1]["messages"] if each["role"] == "tool"]
    assert "first_region" in seen["content"]
    assert [each.outcome for each in await audited(env, redis) if each.schedule] == ["answered"]


async def test_an_option_goes_on_in_the_thread_and_thanks_get_no_reply(env, discord, model):
    asking = call("ask_user", {"question": "Which?", "options": ["By revenue", "By orders"]})
    model.script(use(asking), say("By that."), use(call("stay_silent", {})), say("Still here."))
    async with serving(env):
        asked = await said(discord, "Who is best?")
        thread = asked.channel
        await discord.press(asked, "option2")
        await answer_in(discord, thread, after=1)
        assert question_of(model.requests[1]) == "By orders"
        await discord.say("thanks!", channel=thread)
        await discord.say("one more", channel=thread)
        assert "Still here." in (await answer_in(discord, thread, after=2)).text
    assert len(model.requests) == 4
