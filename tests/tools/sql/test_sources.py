"""Several sources in one installation: PostgreSQL, MySQL and a folder of data files."""

import asyncio
import json
import socket
from contextlib import closing

import pytest

from tests.support.model import call, query, say, use
from tests.support.service import asking, configured, run

pytest_plugins = ["tests.support.mysql"]

INVOICES = """
CREATE TABLE invoices (id int PRIMARY KEY, region varchar(9), paid decimal(9, 2), card varchar(20));
INSERT INTO invoices VALUES
    (1, '华东', 100.50, '4111'), (2, '华东', 20, '4222'), (3, 'North', 7, '');
CREATE TABLE payroll (name varchar(9), salary int);
CREATE TABLE sales_data (amount int)
"""
SOURCES = """
[sources.billing]
url_env = "BILLING_URL"
description = "Invoices and payments"
[sources.plans]
url = "plans"
"""
PROFILES = """
[profiles.staff]
[profiles.finance]
sources = ["billing", "plans"]
tables = ["billing:{0}.invoices", "plans:*"]
hidden_columns = ["billing:{0}.invoices.card"]
"""
PAID = "SELECT `region`, sum(paid) AS paid FROM invoices GROUP BY 1 ORDER BY 2 DESC"


@pytest.fixture(scope="module")
def shop(mysql):
    return mysql.create_database(INVOICES)


@pytest.fixture
def company(env, mysql, shop, tmp_path):
    (tmp_path / "plans").mkdir()
    targets = "region,target,due\n华东,200,03/04/2025\nNorth,5,05/06/2025\n"
    (tmp_path / "plans/targets.csv").write_text(targets, "utf-8")
    return configured(env, SOURCES) | {"BILLING_URL": mysql.url(shop)}


def on(source, sql):
    return call("query_sql_database", {"query": sql, "source": source})


def system(request):
    return request["messages"][0]["content"]


def replies(request):
    return [each["content"] for each in request["messages"] if each["role"] == "tool"]


def source_argument(request):
    [tool] = [
        t["function"] for t in request["tools"] if t["function"]["name"].startswith("query_sql")
    ]
    return tool["parameters"]["properties"]["source"]["description"]


async def test_one_question_reads_three_engines_and_joins_them(company, model):
    join = "SELECT region, target - paid AS gap FROM r2 JOIN r3 USING (region) ORDER BY 2 DESC"
    model.script(
        query("SELECT count(*) FROM sales_data"),
        use(on("billing", PAID)),
        use(on("plans", "SELECT region, target, due FROM targets")),
        use(on("thread", join)),
        say("华东 is 79.50 short."),
    )
    [answer] = (await run(company, "ask", "--json", "Who is short of their target?")).lines

    assert [each["source"] for each in answer["results"]] == ["main", "billing", "plans", "thread"]
    assert answer["results"][-1]["rows"] == [["华东", "79.50"], ["North", "-2.00"]]
    assert answer["sources"][:3] == ["sales_data", "billing:invoices", "plans:targets"]
    assert (answer["unverified"], answer["error"]) == ([], None)
    assert "03/04/2025" in answer["answer"]  # the reading of an ambiguous date is named
    first = model.requests[0]
    for part in ("main (PostgreSQL)", "billing (MySQL): Invoices and", "backticks", "targets"):
        assert part in system(first)
    assert source_argument(first) == "One of: main (default), billing, plans, thread"
    assert company["BILLING_URL"].split(":")[2].split("@")[0] not in json.dumps(model.requests)

    [record] = (await run(company, "audit", "--json", "--source", "billing")).lines
    assert [each["source"] for each in record["calls"]] == ["main", "billing", "plans", "thread"]


async def test_a_profile_has_only_its_sources_and_a_thread_follows_its_rights(company, model, shop):
    model.script(use(on("billing", "SELECT card FROM invoices")), say("It is 4111."))
    async with asking(company) as ask:
        await ask("Which card?")

    company = configured(company, SOURCES + PROFILES.format(shop))
    async with asking(company, "staff") as ask:
        model.script(use(on("billing", PAID), on("thread", "SELECT * FROM r1")), say("No."))
        assert (await ask("And again?")).results == ()
    before, after = model.requests[-2:]
    assert "4111" not in json.dumps([before, after])
    assert "billing" not in json.dumps(before) and "no source billing" in replies(after)[0]

    refused = [
        call("query_sql_database", {"query": "SELECT * FROM sales_data"}),
        on("billing", "SELECT card FROM invoices"),
        on("billing", "SELECT * FROM payroll"),
    ]
    look_up = call("find_values", {"phrase": "nort"})
    async with asking(company, "finance") as ask:
        model.script(use(*refused, look_up, on("billing", PAID)), say("华东."))
        answer = await ask("Who paid most?", "other")
    assert answer.sources == ("billing:invoices",)
    *errors, found, _ = replies(model.requests[-1])
    assert all(each.startswith("Error") for each in errors) and "billing, plans" in errors[0]
    assert "invoices.region = 'North'" in found and "targets.region = 'North'" in found
    assert not any(name in system(model.requests[-1]) for name in ("sales_data", "payroll", "card"))


async def test_without_database_url_the_only_source_is_the_default(company, model):
    del company["DATABASE_URL"]
    verified = f'[[verified]]\nquestion = "Paid"\nsql = "{PAID}"\nsource = "billing"\n'
    company = configured(company, '[sources.billing]\nurl_env = "BILLING_URL"\n' + verified)
    model.script(use(on("billing", PAID)), query(PAID), say("华东."))
    async with asking(company | {"SQL_APPROVAL_COST": "0.001"}) as ask:
        held = await ask("Who paid most?")
    assert held.pause and "`billing`" in held.text
    async with asking(company) as ask:
        assert (await ask("Who paid most?", "unnamed")).sources == ("billing:invoices",)
        answer = await ask("Paid", "other")
    assert answer.verified and answer.results[0].rows[0] == ("华东", "120.50")


async def test_a_source_that_hangs_or_is_gone_is_named_and_stops_nothing(env, model):
    with closing(socket.create_server(("127.0.0.1", 0))) as silent:  # it accepts, and says nothing
        url = f"mysql://me:pw@127.0.0.1:{silent.getsockname()[1]}/shop"
        env = configured(env, f'[sources.stuck]\nurl = "{url}"\n[sources.gone]\nurl = "./gone"')
        model.script(
            query("SELECT count(*) FROM sales_data"), use(on("gone", "SELECT 1")), say("Ok.")
        )
        async with asking(env) as ask:
            answer = await ask("How many sales?")
            silent.close()
    assert (answer.error, answer.sources) == (None, ("sales_data",))
    assert "stuck is unavailable. It has not answered" in system(model.requests[0])
    assert "gone is unavailable. The folder" in system(model.requests[0])
    assert "gone is unavailable" in replies(model.requests[-1])[-1]


async def test_wide_sources_share_the_room_by_what_is_asked(env, postgres, model):
    def wide(word):
        columns = ", ".join(f"{word}_figure_{n} int" for n in range(8))
        tables = (f"CREATE TABLE {word}_{n} ({columns});" for n in range(80))
        return postgres.create_database("".join(tables))

    listed = "".join(f'[sources.{each}]\nurl = "{wide(each)}"\n' for each in ("ship", "farm"))
    env = configured(env, listed) | {"LLM_CONTEXT_TOKENS": "10000"}
    async with asking(env) as ask:
        model.script(
            use(call("describe_tables", {"search": "ship_7", "source": "ship"})), say("Ok.")
        )
        await ask("Show the farm figures")
        await ask("And the ship figures?")
        await ask("Show the ship figures", "other")
    farm, looked_up, follow_up, ship = model.requests
    assert "TABLE ship_7 " in replies(looked_up)[0]
    for request, more, fewer in ((farm, "farm", "ship"), (ship, "ship", "farm")):
        text = system(request)
        assert text.count(f"TABLE {more}_") > 2 * text.count(f"TABLE {fewer}_")
        assert "TABLE sales_data" in text and len(text.encode()) < 10_000 * 3 * 0.6
    assert "TABLE ship_" in json.dumps(follow_up["messages"])
    assert system(farm).partition("Today is")[0] == system(ship).partition("Today is")[0]


async def test_the_operators_commands_know_sources(company, model, shop, tmp_path):
    ordered = {"question": "Regions", "gold": ["SELECT `region` FROM invoices ORDER BY id > 2"]}
    cases = [
        {"id": "a", "source": "billing", "turns": [ordered | {"ordered": True}]},
        {"id": "b", "source": "biling", "turns": [ordered]},
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    model.script(use(on("billing", "SELECT region FROM invoices ORDER BY id")), say("These."))
    evaluated, tables = await asyncio.gather(
        run(company, "eval", str(tmp_path / "cases.jsonl")), run(company, "ask", "--json", "tables")
    )
    assert "a: right" in evaluated.err and "no source biling" in evaluated.err
    assert "`billing` (MySQL): Invoices and payments\n\n- **invoices**" in tables.lines[0]["answer"]

    more = (
        '[sources.gone]\nurl = "./gone"\n[profiles.half]\nsources = ["billing"]\ntables = ["a"]\n'
    )
    doctor = await run(configured(company, SOURCES + more + PROFILES.format(shop)), "doctor")
    for line in (
        "ok    Source plans: 1 tables",
        "warn  Source billing role: can write",
        "FAIL  Source gone: cannot be read",
        "warn  Source gone: is in no profile",
        "ok    Profile finance, source billing: 1 tables",
        'add "billing:*.*"',
    ):
        assert line in doctor.out
