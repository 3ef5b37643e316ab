"""Workers keep to the gateway's access rules, also while a deploy changes them."""

import asyncio
import json
import time
import tomllib

import pytest

from config.file import ConfigFile
from docmind.queue.inbox import Inbox
from docmind.storage.schedules import Schedules
from tests.docmind.queue.scene import Hold, idle, reached
from tests.support.discord import DiscordStandIn
from tests.support.endpoints import Endpoints
from tests.support.model import query, question_of, say
from tests.support.service import serving, settings_from, spawned, until

HIDING = '[access]\ndefault = "staff"\n[profiles.staff]\nhidden_columns = ["sales_data.amount"]\n'
SQL = "SELECT 'lea' || 'ked' AS word FROM sales_data WHERE amount IS NOT NULL LIMIT 1"
LEFT = "left for other workers, since a gateway has other access rules"


@pytest.fixture
def hiding(env, tmp_path):
    """The environment of a process with the docmind.toml; `env` is that of one without it."""
    (path := tmp_path / "hiding.toml").write_text(HIDING)
    return env | {"DOCMIND_CONFIG": str(path)}


@pytest.fixture(autouse=True)
def hold(model):
    """Keeps back the model's last word on the question "slowly"."""
    held = Hold()

    async def respond(request):
        if request["messages"][-1]["role"] != "tool":
            return query(SQL)
        if question_of(request).endswith("slowly"):
            await held.wait()
        return say("Done.")

    model.respond = respond
    return held


async def leaks(slack, thread):
    """Whether the thread's one answer was made from the hidden column."""
    [answer] = await until(lambda: slack.answers("C1", thread))
    return "leaked" in json.dumps(answer)


async def test_a_worker_without_the_file_takes_nothing(env, hiding, slack, model, caplog, tmp_path):
    ends = Endpoints()
    (same := tmp_path / "same.toml").write_text(f'timezone = "Asia/Tokyo"\n{HIDING}# a remark')
    async with serving(env | ends.env, "worker"):
        await ends.become(200, redis=True, database=True)  # no gateway has published rules yet
        async with serving(hiding, "gateway"):
            thread = await slack.mention("amounts")
            await slack.acknowledged()
            assert "access.default, profiles.staff" in await ends.problem("access_rules")
            await until(lambda: "differ from the gateway's" in caplog.text)
        await asyncio.sleep(1)  # the rules outlast the gateway
        assert await ends.problem("access_rules") and not model.requests
        async with serving(env | {"DOCMIND_CONFIG": str(same)}, "worker"):
            assert not await leaks(slack, thread)


@pytest.mark.parametrize("narrowing", [True, False])
async def test_a_deploy_that_starts_with_the_workers(env, hiding, slack, narrowing):
    (old, new), ends = (env, hiding) if narrowing else (hiding, env), Endpoints()
    async with serving(new | ends.env, "worker"):
        async with serving(old, "gateway"):
            assert await ends.problem("access_rules")
            async with serving(old, "worker"):
                assert await leaks(slack, await slack.mention("before")) == narrowing
            queued = await slack.mention("queued")
            await slack.acknowledged()
        async with serving(new, "gateway"):
            await ends.become(200, redis=True, database=True)
            assert await leaks(slack, queued) != narrowing


async def test_a_deploy_that_starts_with_the_gateway_in_mid_turn(env, hiding, slack, hold, caplog):
    async with serving(env, "worker"):
        async with serving(env, "gateway"):
            begun = await slack.mention("slowly")
            await reached(hold)
        async with serving(hiding, "gateway"):
            later = await slack.mention("later")
            await slack.acknowledged()
            hold.release.set()
            await until(lambda: LEFT in caplog.text)
            async with serving(hiding, "worker"):
                assert not await leaks(slack, begun) and not await leaks(slack, later)


async def test_two_whole_processes_each_answer_their_own_questions(env, hiding, slack, redis):
    old, new = Endpoints(), Endpoints()
    async with DiscordStandIn(check_schema=False) as discord, serving(hiding | old.env):
        await old.ready()
        # Only the first takes Slack's questions, but either could post their answers.
        other = env | discord.env | new.env | {"SLACK_APP_TOKEN": "xapp-wrong"}
        async with serving(other):
            await new.ready()
            await old.ready()
            for thread in [await slack.mention(f"amounts {n}") for n in range(6)]:
                assert not await leaks(slack, thread)
            asked = await discord.mention("amounts")
            assert "leaked" in str(await until(lambda: discord.answers(asked.id)))
            await idle(redis)


async def test_a_killed_gateways_questions_pass_to_the_next_ones_rules(env, hiding, slack):
    ends = Endpoints()
    async with spawned(env | ends.env, "serve", "--role", "gateway"):
        await ends.ready()
        thread = await slack.mention("amounts")
        await slack.acknowledged()
    async with serving(hiding):
        assert not await leaks(slack, thread)


async def test_a_question_of_the_first_release_gets_the_rules_in_force(env, hiding, slack, redis):
    ends = Endpoints()
    async with serving(hiding, "gateway"):
        thread = await slack.mention("amounts")
        await slack.acknowledged()
        # That release stored the same but for this field.
        assert await redis.hdel(f"docmind:request:slack:T1:C1:{thread}", "rules")
        async with serving(env | ends.env, "worker"):
            assert await ends.problem("access_rules")
            async with serving(hiding, "worker"):
                assert not await leaks(slack, thread)


async def test_approvals_and_schedules_wait_for_the_right_worker(env, hiding, slack, model, redis):
    def respond(request):
        if request["messages"][-1]["role"] == "tool":
            return say("Done.")
        return query("SELECT count(*) FROM sales_data")

    async def ignored_by_the_wrong_worker(posted):
        async with serving(env | ends.env, "worker"):
            assert await ends.problem("access_rules")
            await asyncio.sleep(0.5)
            assert await redis.zcard("docmind:waiting") == 1
        async with serving(hiding, "worker"):
            await until(posted)
            await idle(redis)

    model.respond, ends = respond, Endpoints()
    async with serving(hiding, "gateway"):
        async with serving(hiding, "worker"):
            thread = await slack.mention("count")
            await slack.say("schedule: 0 9 * * 1", thread=thread)
            [proposal] = await until(lambda: slack.answers("C1", thread)[1:])
        await slack.press(proposal, "confirm")
        await until(lambda: redis.zcard("docmind:waiting"))
        await ignored_by_the_wrong_worker(lambda: slack.answers("C1", thread)[2:])
        await Schedules(redis).fire(Inbox(redis, settings_from(env)), time.time() + 8 * 86400)
        await ignored_by_the_wrong_worker(lambda: slack.answers("C1"))


A, B = '[profiles.a]\ngroups = ["slack:S1"]\n', '[profiles.b]\ngroups = ["slack:S2"]\n'
P = "[profiles.p]\n"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("", 'timezone = "Asia/Tokyo"\ntable_style = "markdown"\n[glossary]\na = "b"', True),
        (P + 'tables = ["a", "b"]', P + 'tables = ["b", "a", " a"]\nhidden_columns = []', True),
        (P + A, A + P, True),
        (A + B, B + A, False),
        (P, P + "tables = []", False),
        (P, P + "documents = []", False),
        (P, P + 'role = "east"', False),
        (P, P + 'disabled_tools = ["search_web"]', False),
        (P, P + 'channels = ["slack:C1"]', False),
        (P, P + 'users = ["slack:U1"]', False),
        (P, P + "send_rows_to_model = false", False),
        ("", "send_rows_to_model = false", False),
        ("", '[access]\ndefault = "none"', False),
        ("", '[access]\nadmins = ["slack:U1"]', False),
        ("", '[access]\nworkspaces = ["slack:T1"]', False),
    ],
)
def test_rules_are_compared_by_meaning(one, other, same):
    first, second = (ConfigFile(**tomllib.loads(text)).access_rules() for text in (one, other))
    assert (first == second) == same
