import csv
import io
import json
import re
import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from config.errors import SetupError
from docmind.audit.filters import Filters, period
from docmind.audit.log import AuditLog
from docmind.cli.audit import AuditOptions, run_audit
from graph.answer import Answer, Pause, Step
from graph.question import Decision, Question, Rerun
from tests.support.service import Ran, run, settings_from, until

DAY = 24 * 3600
SQL = "query_sql_database"
THINK = Step(node="agent", state="tool_call", tokens_in=100, tokens_out=10)
FINE = Answer(text="fine", model_calls=2)


def call(tool=SQL, **fields):
    return Step(node="tools", state="analyzing", tool=tool, **{"input": "SELECT 1"} | fields)


def log_of(redis, ago=0, days=365, **env):
    now = time.time() - ago
    return AuditLog(redis, settings_from({"DOCMIND_AUDIT_DAYS": str(days), **env}), lambda: now)


async def note(log, id, answer=FINE, profile="", outcome="answered", steps=(), **fields):
    where = {"thread_id": "slack:T1:C1:1", "asker": "slack:U1", "place": "slack:C1"}
    question = Question(id=id, **where | {"text": "Sales?"} | fields)
    await log.record(question, answer, profile=profile, outcome=outcome, seconds=1.5, steps=steps)


async def everything(log, *span):
    return [found async for found in log.read(*span)]


async def test_no_row_and_no_secret_is_kept(redis):
    log = log_of(redis, SERPER_API_KEY="key-0123456789")
    answer = Answer(text="Ann earns 9137", error="bad value 9137", unverified=("9137",))
    steps = [THINK, call(preview="| Ann | 9137 |", failed=True, input="SELECT 'key-0123456789'")]
    await note(log, "q", answer, outcome="error", steps=steps, text="is key-0123456789 right?")
    [(_, entry, _)] = await everything(log)
    assert not re.search("Ann|9137|key-", entry.model_dump_json(exclude={"at"}))
    assert (entry.unverified, entry.calls[0].outcome) == (1, "failed")


async def test_the_first_record_stands(redis):
    await note(log_of(redis, ago=60), "q", outcome="paused")
    await note(log_of(redis), "q")
    [found] = await everything(log_of(redis), 0, time.time() - 30)
    assert found.entry.outcome == "paused"


async def test_odd_and_huge_text_is_kept_within_bounds(redis):
    log = log_of(redis)
    await note(log, "q", text="长" * 50_000, steps=[call(input="\ud83d\0", reason="\udc00")])
    [(_, entry, _)] = await everything(log)
    assert (len(entry.question), entry.calls[0].input) == (20_001, "\ufffd\0")


async def test_everything_expires_and_feedback_brings_nothing_back(redis):
    log = log_of(redis, days=0.3 / DAY)
    await note(log, "q")
    await log.rate("q", "slack:U1", "up")

    async def empty():
        return await redis.dbsize() == 0

    await until(empty, 10)
    await log.rate("q", "slack:U1", "down")
    await log.undelivered("q")
    assert await empty()


async def test_pages_lose_nothing_and_a_lower_retention_erases_older_records(redis):
    for age in (10, 11):  # each batch shares one time, and is longer than a page
        old = log_of(redis, ago=age * DAY)
        for number in range(520):
            await note(old, f"{age}-{number}")
    await old.rate("11-0", "slack:U1", "up")
    ids = [found.id for found in await everything(log_of(redis))]
    assert len(ids) == len(set(ids)) == 1040

    lower = log_of(redis, days=7)
    assert await everything(lower) == []
    assert await redis.zcard("docmind:audit") == 1040  # reading erased nothing
    await note(lower, "new")
    assert await redis.zcard("docmind:audit") == 541
    assert await redis.ttl("docmind:audit") > 7 * DAY  # or the rest could never be found
    for _ in range(2):
        await note(lower, "new")
    assert await redis.dbsize() == 2
    assert [found.id for found in await everything(log_of(redis))] == ["new"]


@pytest.fixture
async def filled(redis):
    refused = call(outcome="refused", reason="hr.people is not allowed")
    steps = [THINK, refused, THINK, call(outcome="ok", rows=4, seconds=0.25)]
    await note(log_of(redis, 3 * DAY), "a", profile="staff", steps=steps, text="各地区的销售额")
    log = log_of(redis, 40 * 3600)
    no = Answer.failure("No access here.", "en")
    await note(log, "b", no, None, "refused", asker="discord:7", place="discord:8", text="=1+1")
    waits = Answer(text="Run it?", pause=Pause(id="p1", kind="query", until=0))
    steps = [call(outcome="held"), call("calculate", input="\x1b]0;x\x07\x9b2J")]
    await note(
        log_of(redis, 30 * 3600), "c", waits, "", "paused", steps, text="\x1b[2J\x9b\u202ea\rb"
    )
    await note(log_of(redis, 20 * 3600), "d", decision=Decision(pause="p1", yes=False))
    await note(log_of(redis, 10 * 3600), "e", rerun=Rerun(schedule="s1", sql=()))
    for user, rating in [("slack:U1", "up"), ("slack:U2", "up"), ("slack:U1", "down")]:
        await log.rate("a", user, rating)
    await log.undelivered("e")
    return log


@pytest.mark.parametrize(
    ("given", "ids"),
    [
        ({"user": "discord:7"}, "b"),
        ({"user": "U1"}, "edca"),
        ({"place": "8"}, "b"),
        ({"profile": "none"}, "b"),
        ({"profile": ""}, "edc"),
        ({"outcome": "refused"}, "b"),
        ({"tool": SQL}, "ca"),
        ({"tool_outcome": "refused"}, "a"),
        ({"tool": "calculate", "tool_outcome": "held"}, ""),
        ({"rating": "down", "profile": "staff"}, "a"),
    ],
)
async def test_filters(filled, given, ids):
    assert [each.id for each in await everything(filled) if Filters(**given).match(each)] == [*ids]


async def test_the_command_needs_only_redis(filled, redis_url):
    flags = "--json --since 1d --until 15h --user U1 --limit 1"
    ran = await run({"REDIS_URL": redis_url}, "audit", *flags.split())
    assert (ran.code, [each["id"] for each in ran.lines]) == (0, ["d"]), ran.err


async def test_every_format_is_whole_and_inert(filled, redis_url, tmp_path, monkeypatch, capsys):
    (tmp_path / "docmind.toml").write_text('timezone = "Asia/Shanghai"')
    env = {"REDIS_URL": redis_url, "DOCMIND_CONFIG": str(tmp_path / "docmind.toml")}
    monkeypatch.setattr("docmind.cli.audit.start", lambda: settings_from(env))

    async def shown(as_json=False, as_csv=False, summary=False):
        code = await run_audit(Filters(), AuditOptions(None, None, None, as_json, as_csv, summary))
        ran = Ran(code, *capsys.readouterr())
        assert not re.search("[\x1b\x07\x9b\u202e]|\r(?!\n)", ran.out)
        return ran

    table, lines, sheet = await shown(), await shown(as_json=True), await shown(as_csv=True)
    summary, sums = await shown(summary=True), await shown(as_json=True, summary=True)

    e, d, c, b, a = lines.lines
    assert a["time"].endswith("+08:00")
    assert a["ratings"] == {"slack:U1": "down", "slack:U2": "up"}
    assert (a["tokens_in"], a["tokens_out"], a["model_calls"], a["seconds"]) == (200, 20, 2, 1.5)
    assert [list(each.values()) for each in a["calls"]] == [
        [SQL, "SELECT 1", "refused", "hr.people is not allowed", None, 0, "main"],
        [SQL, "SELECT 1", "ok", None, 4, 0.25, "main"],
    ]
    assert (b["profile"], b["reason"], c["profile"]) == (None, "No access here.", "")
    assert (c["question"], c["pause"]) == ("\x1b[2J\x9b\u202ea\rb", "p1")
    assert (d["decision"], d["pause"], e["schedule"], e["undelivered"]) == ("no", "p1", "s1", True)

    rows = list(csv.DictReader(io.StringIO(sheet.out.removeprefix("\ufeff"))))
    assert list(rows[0]) == list(a)
    assert (rows[3]["question"], rows[3]["profile"]) == ("'=1+1", "none")
    assert json.loads(rows[4]["calls"]) == a["calls"]

    assert len(table.out.splitlines()) == 6
    assert re.search(
        r"staff +answered +sql\(refused\), sql\(4\) +220 +- +1.5 +\+1 -1 +各", table.out
    )
    assert re.search(r"^total +4 +1 +1 +0 +200 +20 +8 +1 +1 +0 +1 +-$", summary.out, re.M)
    by = {(each["by"], each["name"]): each for each in sums.lines}
    assert (by["user", "slack:U1"]["questions"], by["user", "slack:U1"]["seconds"]) == (3, 6)
    assert by["profile", "none"]["refused"] == by["day", a["time"][:10]]["refused_calls"] == 1


def span(since, until):
    return period(since, until, datetime(2026, 3, 9, 2, tzinfo=UTC), ZoneInfo("America/New_York"))


@pytest.mark.parametrize(
    ("since", "until", "start", "end"),
    [
        ("2026-03-08", "2026-03-08", "03-08 05:00", "03-09 04:00"),  # a day of 23 hours
        ("yesterday", "today", "03-07 05:00", "03-09 04:00"),
        ("7d", "90m", "03-02 02:00", "03-09 00:30"),
        ("2026-03-01 9:30", "9:30", "03-01 14:30", "03-08 13:30"),
        ("2026-03-01T09:30+08:00", "2026-03-01T09:30Z", "03-01 01:30", "03-01 09:30"),
    ],
)
def test_times_are_in_the_configured_zone(since, until, start, end):
    shown = [f"{datetime.fromtimestamp(each, UTC):%m-%d %H:%M}" for each in span(since, until)]
    assert shown == [start, end]


@pytest.mark.parametrize("until", ["soon", "", "7", "2026-02-30", "25:00", "9999-12-31x", "8d"])
def test_a_bad_time_names_its_flag(until):
    with pytest.raises(SetupError, match="--until"):
        span("7d", until)
