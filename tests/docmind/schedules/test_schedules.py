"""Digests and alerts, from the model's call to the channel, through the whole service."""

import asyncio
import json
import re
import time
import uuid
from contextlib import closing
from functools import partial

import psycopg2
import pytest

from docmind.queue.inbox import Inbox
from docmind.storage.schedules import Schedules
from tests.bots.discord import test_company as on_discord
from tests.bots.slack.test_company import audited, said
from tests.support.discord import DiscordStandIn
from tests.support.discord_world import ALICE, BOB
from tests.support.model import Failure, call, query, say, use
from tests.support.service import configured, serving, settings_from, until
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown
from tools.registry import REGISTRY, SQL_TOOL

SIGNUPS = "SELECT sum(n) AS signups FROM signups"
BY_PLAN = "SELECT plan, n FROM signups ORDER BY plan"
TABLE = (
    "CREATE TABLE signups (plan text, n int); INSERT INTO signups VALUES ('free', 40), ('pro', 20);"
)
# The tests start each run themselves, so the clock must not start one meanwhile.
LATER = f"*/5 {(time.gmtime().tm_hour + 12) % 24} * * *"


def schedule(cron=LATER, title="Signups", **more):
    return use(call("schedule", {"cron": cron, "title": title, **more}))


def told(model):
    """The latest tool result that the model was given."""
    return model.requests[-1]["messages"][-1]["content"]


@pytest.fixture
async def slack():
    async with SlackStandIn(redeliver_after=1, retry_after=0.05) as stand_in:
        yield stand_in


@pytest.fixture
def env(env, slack, postgres):
    sweep = {"DOCMIND_TAKEOVER_SECONDS": "3"}  # workers look for queued runs ten times as often
    return env | slack.env | sweep | {"DATABASE_URL": postgres.create_database(TABLE)}


class Scene:
    def __init__(self, env, slack, model, redis):
        self.env, self.slack, self.model, self.redis = env, slack, model, redis
        self.schedules, self.inbox = Schedules(redis), Inbox(redis, settings_from(env))

    def write(self, sql):
        with closing(psycopg2.connect(self.env["DATABASE_URL"])) as database, database:
            database.cursor().execute(sql)

    async def propose(self, *replies, text="Keep me posted", **where):
        self.model.script(*replies)
        return await said(self.slack, text, **where)

    async def confirm(self, proposal):
        thread = proposal["thread_ts"]
        before = len(self.slack.answers("C1", thread))
        await self.slack.press(proposal, "confirm")
        [saved] = await until(lambda: self.slack.answers("C1", thread)[before:])
        return re.search(r" ([0-9a-f]{8})`", shown(saved))[1]

    async def sql_of(self, proposal):
        before = len(self.slack.ephemerals)
        await self.slack.press(proposal, "sql")
        [reply] = await until(lambda: self.slack.ephemerals[before:])
        return shown(reply)

    async def run(self, name, after=None, channel="C1"):
        """Has three workers queue one run, and returns what it posted in the channel."""
        if after:
            self.write(after)
        before, token = len(self.slack.answers(channel)), uuid.uuid4().hex
        saved = await self.schedules.get(name)
        await asyncio.gather(*(self.schedules.run_now(saved, self.inbox, token) for _ in "123"))
        await until(self.is_idle)
        return "\n".join(map(shown, self.slack.answers(channel)[before:]))

    async def is_idle(self):
        return not await self.redis.zcard("docmind:waiting")


@pytest.fixture
def scene(env, slack, model, redis):
    return Scene(env, slack, model, redis)


async def test_an_alert_posts_each_change_once(env, scene, model, redis):
    async with serving(env):
        proposal = await scene.propose(query(SIGNUPS), schedule(only_if="signups < 50"))
        text = shown(proposal)
        assert "`signups < 50`" in text and "does not hold now" in text and "SELECT" not in text
        assert len(re.findall(r"- \w+day, \w+ \d+, \d{4}, \d\d:\d[05]", text)) == 3
        name = await scene.confirm(proposal)

        assert await scene.run(name) == ""
        fell = await scene.run(name, "UPDATE signups SET n = n / 2")
        assert "🔔 **Signups**" in fell and "**30** (-30, -50.0%)" in fell
        assert await scene.run(name, "UPDATE signups SET n = 1") == ""
        assert "check failed" in await scene.run(name, "ALTER TABLE signups RENAME n TO m")
        assert await scene.run(name) == ""
        assert "still holds" in await scene.run(name, "ALTER TABLE signups RENAME m TO n")
        assert "Recovered" in await scene.run(name, "UPDATE signups SET n = 30")
        assert await scene.run(name) == ""
        assert "is NULL" in await scene.run(name, "DELETE FROM signups")
        assert "(failed)" in shown(await said(scene.slack, "schedules"))
    assert len(model.requests) == 2
    runs = [each.entry for each in await audited(env, redis) if each.entry.schedule]
    assert [len(each.calls) for each in runs] == [1] * 9
    assert [each.outcome for each in runs].count("skipped") == 4


async def test_a_proposal_is_in_plain_words_with_a_checked_caveat(env, scene, model):
    titled = use(call(SQL_TOOL, {"query": BY_PLAN, "title": "Signups by plan"}))
    weekly = partial(schedule, "0 9 * * 1")
    async with serving(env):
        proposal = await scene.propose(
            titled,
            query(SIGNUPS),
            weekly(caveat="Trials make up 4,321 of them."),
            weekly(caveat="The 60 include trials. <!channel> https://example.com/made-up"),
        )
        text = shown(proposal)
        assert "4,321" in told(model) and "⚠️ The 60 include trials." in text
        assert "- `Signups by plan`, from `signups`\n- `signups`, from `signups`" in text
        assert not any(each in text for each in ("SELECT", "<!channel>", "made-up", "(?)"))
        sql = await scene.sql_of(proposal)
        assert BY_PLAN in sql and SIGNUPS in sql
        assert await scene.schedules.get(await scene.confirm(proposal))

        recent = query(f"{SIGNUPS} WHERE now() > now() - interval '28 days'")
        caveat = "It covers the last 28 days, so today is incomplete."
        assert f"⚠️ {caveat}\n" in shown(await scene.propose(recent, weekly(caveat=caveat)))

        wrong = [weekly(caveat=f"Trials make up {each} of them.") for each in ("4,321", "4,322")]
        assert "4,322 (?)" in shown(await scene.propose(query(SIGNUPS), *wrong))


async def test_conditions_on_many_rows_no_rows_and_cut_off_rows(env, scene, model):
    async with serving(env | {"SQL_MAX_ROWS": "3"}):
        thread = (await scene.propose(query(BY_PLAN), say("Here.")))["thread_ts"]
        scene.write("UPDATE signups SET n = 5 WHERE plan = 'pro'")
        proposal = await scene.propose(
            schedule(only_if="total < 10"),
            schedule(only_if="n < 10"),
            thread=thread,
        )
        assert "`plan`, `n`" in told(model)
        assert "holds now" in shown(proposal)  # by today's rows, and not the thread's
        low = await scene.confirm(proposal)
        none = "SELECT plan FROM signups WHERE n > 100"
        proposal = await scene.propose(query(none), schedule(only_if="plan <> ''"))
        assert "no rows" in shown(proposal)
        high = await scene.confirm(proposal)

        first = await scene.run(low)
        assert "pro: **5**" in first and "free" not in first and await scene.run(high) == ""
        many = "UPDATE signups SET n = 200; INSERT INTO signups VALUES ('x', 20), ('y', 1)"
        assert "more than 3 rows" in await scene.run(low, many)
        assert "🔔" in await scene.run(high)
        assert "Recovered" in await scene.run(low, "DELETE FROM signups WHERE n < 100")
        assert "no rows" in await scene.run(low, "DELETE FROM signups")
        assert "Recovered" in await scene.run(high)


async def test_a_run_speaks_its_threads_language_whatever_the_title(env, scene):
    async with serving(env):
        daily = schedule("0 9 * * *", "DAU")
        name = await scene.confirm(
            await scene.propose(query(SIGNUPS), daily, text="请每天发注册数")
        )
        await scene.run(name)
    [root] = scene.slack.answers("C1")
    assert "来源" in shown(scene.slack.answers("C1", root["ts"])[0])


async def test_an_unusual_day(env, scene):
    scene.write(
        "CREATE TABLE days AS SELECT current_date - g AS day, 400 + g * 7 % 11 AS orders "
        "FROM generate_series(-1, 56) g"
    )
    async with serving(configured(env, 'timezone = "UTC"')):
        series = query("SELECT day, orders FROM days ORDER BY day")
        proposal = await scene.propose(series, schedule("0 8 * * *", only_if="unusual"))
        assert "does not hold now" in shown(proposal)
        name = await scene.confirm(proposal)
        posted = await scene.run(name, "UPDATE days SET orders = 90 WHERE day >= current_date - 2")
        assert "🔔" in posted and "**90**. The expected range is" in posted
        gap = "DELETE FROM days WHERE day >= current_date - 2"
        assert "no value for its latest" in await scene.run(name, gap)


async def test_a_digest_repeats_a_chain_and_comments_while_it_can(env, scene, slack, model):
    doubled = {"query": "SELECT plan, 2 * n AS seats FROM r1", "source": "thread"}
    async with serving(env):
        proposal = await scene.propose(
            use(call("query_sql_database", {"query": BY_PLAN, "show": False})),
            use(call("query_sql_database", doubled)),
            schedule("0 9 * * 1", "Seats <!channel>", commentary=True),
        )
        assert BY_PLAN in await scene.sql_of(proposal)
        assert "every Monday at 09:00" in shown(proposal)
        name = await scene.confirm(proposal)

        model.script(say("Free has 80 seats."))
        first = await scene.run(name)
        assert "Seats" in first and "free: **80**\n" in first and "Free has 80 seats." in first
        model.script(say("Pro has 777 seats."), say("Pro has 778 seats."))
        second = await scene.run(name, "UPDATE signups SET n = 25 WHERE plan = 'pro'")
        assert "pro: **50** (+10, +25.0%)" in second and "**80** (no change)" in second
        assert "77" not in second and "+25.0%" in json.dumps(model.requests[-1])
        model.script(Failure(400))
        third = await scene.run(name, "INSERT INTO signups VALUES ('*team*', 1)")
        assert "pro: **50** (no change)" in third and r"\*team\*: **2** (new)" in third

        root = slack.answers("C1")[-1]["ts"]
        [table] = slack.answers("C1", root)
        assert "saved SQL" not in shown(table) and "seats" in json.dumps(table)
        await said(slack, "Why?", thread=root, user="U2")
        assert "| pro | 50 |" in json.dumps(model.requests[-1])


async def test_a_scheduled_report_keeps_its_summary(env, scene, model):
    def respond(request):
        last = request["messages"][-1]
        if "only plan the report" in last["content"]:
            return say("How many in all?\nHow many by plan?")
        if last["role"] == "user":
            return query(SIGNUPS if "in all" in last["content"] else BY_PLAN)
        return say("There are 60 signups.")

    model.respond = respond
    async with serving(env):
        thread = (await said(scene.slack, "report: signups"))["thread_ts"]
        await until(scene.is_idle)
        name = await scene.confirm(await said(scene.slack, "schedule: `0 9 * * 5`", thread=thread))
        posted = await scene.run(name)
    assert "**How many by plan?**" in posted and "There are 60 signups." in posted


async def test_what_cannot_be_scheduled_goes_back_to_the_model(env, scene, model):
    fixed = f"{SIGNUPS} WHERE current_date > '2020-01-01'"
    async with serving(env):
        for replies, reason in [
            ([schedule("0 9 * * *")], "nothing to post"),
            ([query(SIGNUPS), schedule()], "too often"),
            ([query(SIGNUPS), schedule("* * * * *", only_if="true")], "too often"),
            ([query(SIGNUPS), schedule("0 9 * * *", timezone="Mars")], "time zone"),
            ([query(SIGNUPS), schedule(only_if="signups + 1")], "true or false"),
            ([query(SIGNUPS), schedule(only_if="unusual")], "time series"),
            ([query("SELECT NULL::int AS n"), schedule(only_if="n < 5")], "is NULL"),
        ]:
            assert "Sorry" in shown(await scene.propose(*replies, say("Sorry.")))
            assert reason in told(model)

        mended = await scene.propose(
            query(fixed), schedule("0 9 * * *"), query(SIGNUPS), schedule("0 9 * * *")
        )
        sql = await scene.sql_of(mended)
        assert "2020-01-01" not in shown(mended) + sql and SIGNUPS in sql
        kept = await scene.propose(query(fixed), schedule("0 9 * * *"), schedule("0 9 * * *"))
        assert "fixed dates" in shown(kept) and "fixed dates" in told(model)
        typed = "schedule: */5 * * * * Asia/Tokyo if signups > 5"
        typed = shown(await said(scene.slack, typed, thread=mended["thread_ts"]))
        assert "every 5 minutes (Asia/Tokyo)" in typed and "holds now" in typed
        assert "five cron fields" in shown(await said(scene.slack, "schedule: weekly"))
    assert not await scene.schedules.listed(None)


async def test_files_and_other_tools_are_repeated_or_refused(env, scene, slack, model, monkeypatch):
    def renamed(name):
        return lambda resources: REGISTRY[SQL_TOOL](resources).model_copy(update={"name": name})

    def over(table):
        return use(call(SQL_TOOL, {"query": f"SELECT * FROM {table}", "source": "thread"}))

    for name in ("query_metrics", "explain_change"):
        monkeypatch.setitem(REGISTRY, name, renamed(name))
    metric = {"query": SIGNUPS}
    daily = schedule("0 9 * * *"), say("No.")
    async with serving(env):
        files = [slack.file("deals.csv", b"deal,paid\na,1\nb,2\n")]
        model.script(over("deals"), over("r1"), *daily)
        thread = await slack.mention("Post these daily", files=files)
        await until(lambda: slack.answers("C1", thread))
        assert "deals.csv" in told(model) and "cannot run it again" in told(model)
        await scene.propose(use(call("explain_change", metric)), *daily)
        assert "`explain_change` worked out" in told(model)
        await scene.propose(
            use(call("query_metrics", metric | {"show": False})), over("r1"), *daily
        )
        assert "`query_metrics` worked out" in told(model)
        proposal = await scene.propose(use(call("query_metrics", metric)), schedule("0 9 * * *"))
        name = await scene.confirm(proposal)
        assert "**60**" in await scene.run(name)
    last = (await scene.schedules.statuses(None))[0].last_run
    assert [step.tool for step in last.found.steps] == ["query_metrics"]


async def test_pause_resume_and_run_now(env, scene, slack):
    async def fire():
        await scene.schedules.fire(scene.inbox, time.time() + 86400)
        await until(scene.is_idle)
        return len(slack.answers("C1"))

    async with serving(env):
        name = await scene.confirm(await scene.propose(query(SIGNUPS), schedule("0 9 * * *")))
        assert "Only whoever" in shown(await said(slack, f"schedules pause {name}", user="U2"))
        assert "no such" in shown(await said(slack, f"schedules run {name}", channel="C2"))
        assert "is paused" in shown(await said(slack, f"schedules pause {name}"))
        assert await fire() == 0
        await said(slack, f"schedules run {name}")
        assert await fire() == 1
        listed = shown(await said(slack, "schedules"))
        assert "paused" in listed and "(posted)" in listed
        assert "next run is on" in shown(await said(slack, f"resume schedule {name}"))
        assert await fire() == 2


async def test_another_channel_needs_membership_and_its_own_rights(env, scene, slack, model):
    slack.names = {"C2": "ops", "C3": "board", "C4": "lobby", "C5": "away", "C6": "partners"}
    slack.members = {each: {"U0", "U1"} for each in slack.names} | {"C3": {"U2"}}
    slack.outside, slack.shared, slack.page_size = {"C5"}, {"C6"}, 1
    rules = '[profiles.lobby]\nchannels = ["slack:C4"]\nhidden_columns = ["signups.n"]\n'
    rules += '[profiles.all]\n[access]\ndefault = "all"'
    async with serving(configured(env, rules)):
        refusals = dict.fromkeys(["#board", "C3", "away", "nowhere"], "are both in")
        for channel, reason in (refusals | {"<#C4|lobby>": "rights", "partners": "rights"}).items():
            await scene.propose(query(SIGNUPS), schedule("0 9 * * *", channel=channel), say("No."))
            assert reason in told(model)
        proposal = await scene.propose(query(SIGNUPS), schedule("0 9 * * *", channel="#ops"))
        assert "`#ops`" in shown(proposal)
        name = await scene.confirm(proposal)
        assert "**60**" in await scene.run(name, channel="C2") and not slack.answers("C1")
        for channel in ("C1", "C2"):
            assert name in shown(await said(slack, "schedules", channel=channel))
    async with serving(configured(env, rules.replace("slack:C4", "slack:C2"))):
        narrowed = await scene.run(name, channel="C2")
        await said(slack, "Why?", channel="C2", thread=slack.answers("C2")[-1]["ts"])
    assert "sum(n)" not in json.dumps(model.requests[-1]) and "query failed" not in told(model)
    assert "A query failed" in narrowed and "60" not in narrowed


async def test_another_channel_in_discord(env, scene, model):
    async with DiscordStandIn() as discord:
        ops, board = discord.add_channel("ops"), discord.add_channel("board")
        discord.world.channels[ops].members, discord.world.channels[board].members = [ALICE], [BOB]
        async with serving(env | discord.env):
            await until(lambda: discord.ready)
            model.script(
                query(SIGNUPS), *(schedule("0 9 * * *", channel=c) for c in ("#board", "#ops"))
            )
            await discord.press(await on_discord.said(discord, "Post it in #ops"), "confirm")
            assert "are both in" in told(model)
            [saved] = await until(lambda: scene.schedules.listed(f"discord:{ops}"))
            await scene.run(saved.id)
        [headline] = discord.answers(ops)
        [table] = discord.answers(headline.id)
    assert headline.text == "**Signups**\n\n- signups: **60**" and "Signups" not in table.text


async def test_another_channels_rows_stay_there_and_its_member_must_stay(env, scene, slack, model):
    role = f"few_{uuid.uuid4().hex}"
    scene.write(
        f"CREATE ROLE {role}; GRANT {role} TO current_user; GRANT SELECT ON signups TO {role};"
        "ALTER TABLE signups ENABLE ROW LEVEL SECURITY;"
        f"CREATE POLICY free ON signups TO {role} USING (plan = 'free')"
    )
    slack.names = {"C2": "ops", "C3": "quiet"}
    slack.members = {each: {"U0", "U1"} for each in slack.names}
    rules = f'[profiles.few]\nchannels = ["slack:C1"]\nrole = "{role}"\n'
    rules += '[profiles.quiet]\nchannels = ["slack:C3"]\ndisabled_tools = ["schedule"]\n'
    rules += '[profiles.all]\n[access]\ndefault = "all"'
    async with serving(configured(env, rules)):
        await scene.propose(query(SIGNUPS), schedule("0 9 * * *", channel="#quiet"), say("No."))
        assert "rights do not allow" in told(model)
        alert = schedule(only_if="plan = 'pro'", channel="#ops")
        proposal = await scene.propose(query(BY_PLAN), alert)
        assert "does not hold now" in shown(proposal)
        name = await scene.confirm(proposal)
        assert "pro: **20**" in await scene.run(name, channel="C2")
        assert "condition holds" not in shown(await said(slack, "schedules"))
        assert "condition holds" in shown(await said(slack, "schedules", channel="C2"))

        daily = await scene.propose(query(SIGNUPS), schedule("0 9 * * *", channel="#ops"))
        name = await scene.confirm(daily)
        slack.members["C2"].remove("U1")
        left = await scene.run(name, channel="C2")
        assert "no longer in this channel" in left and "**60**" not in left
        assert await scene.run(name, channel="C2") == ""
        slack.members["C2"].add("U1")
        assert "**60**" in await scene.run(name, channel="C2")


async def test_no_rows_from_a_cut_off_result_are_not_all_clear(env, scene, model):
    low = {"query": "SELECT plan, n FROM r1 WHERE n < 10", "source": "thread"}
    link = "'https://example.com/?plan=' || plan AS plan"
    async with serving(env | {"SQL_MAX_ROWS": "2"}):
        replies = (
            query(f"SELECT {link}, n FROM signups ORDER BY 1"),
            use(call("query_sql_database", low)),
            schedule(only_if="n < 10"),
        )
        name = await scene.confirm(await scene.propose(*replies))
        posted = await scene.run(name, "INSERT INTO signups VALUES ('team', 1)")
        assert "more than 2 rows" in posted
        await scene.propose(*replies, say("Sorry."))
        assert "more than 2 rows" in told(model)
        posted = await scene.run(name, "DELETE FROM signups WHERE plan = 'pro'")
        assert "`https://example.com/?plan=team`" in posted
