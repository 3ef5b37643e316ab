"""`explain_change` as the model calls it, on every engine."""

import csv
import json
import random
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from bots.buttons import sql_reply
from bots.rendering.sections import sections
from docmind import sample
from graph.question import Decision
from tests.support.model import call, query, say, use
from tests.support.service import asking, configured
from tests.tools.analysis.engines import MARCH, MAY
from tests.tools.analysis.test_explain import IVORY, literal

pytest_plugins = ["tests.support.mysql", "tests.support.trino"]

COLUMNS = {
    "sold_on": "date",
    "country": "varchar(20)",
    "device": "varchar(20)",
    "store": "varchar(20)",
    "shelf": "varchar(20)",
    "paid": "decimal(12,2)",
}
SAMPLE = Path(sample.__file__).parent
NAMES = ["dimension", "value", "before", "after", "change"]


def sales():
    """In May, nine in ten mobile sales in one country are lost."""
    rng = random.Random(2)
    for n in range(2400):
        month, device = (3, 5)[n % 2], rng.choice(["mobile", "mobile", "web"])
        country = rng.choice(["US", "US", "US", "DE", IVORY, IVORY, "FR", None])
        if not (month == 5 and (country, device) == (IVORY, "mobile") and rng.random() < 0.9):
            places = f"store {rng.randrange(25)}", f"shelf {rng.randrange(20)}"
            day, paid = f"2025-0{month}-{rng.randint(1, 31):02}", rng.randint(1000, 9000)
            yield day, country, device, *places, Decimal(paid) / 100


ROWS = list(sales())
CHANGE = sum(row[-1] if row[0] >= MAY[0] else -row[-1] for row in ROWS)
SQL = (
    f"CREATE TABLE sales ({', '.join(map(' '.join, COLUMNS.items()))});\nINSERT INTO sales VALUES "
    + ", ".join(f"(DATE {', '.join(map(literal, row))})" for row in ROWS)
)


def explain(**changed):
    arguments = {"table": "sales", "measure": "sum(paid)", "date_column": "sold_on"}
    return use(call("explain_change", arguments | {"before": MARCH, "after": MAY} | changed))


def told(model):
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]


@pytest.fixture(scope="module")
def database_url(postgres):
    return postgres.create_database(f"{SQL}; ANALYZE")


@pytest.fixture(params=["postgres", "thread", "folder", "mysql", "trino"])
def source(request, database_url, tmp_path):
    """The URL of a source that holds the sales, or None for the thread."""
    if request.param == "folder":
        (tmp_path / "files").mkdir()
        with (tmp_path / "files/sales.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([COLUMNS, *ROWS])
        return str(tmp_path / "files")
    if request.param == "mysql":
        admin = request.getfixturevalue("mysql")
        return admin.url(admin.create_database(SQL))
    if request.param == "trino":
        admin = request.getfixturevalue("trino")
        return admin.url(f"memory/{admin.create_schema(SQL)}")
    return database_url if request.param == "postgres" else None


async def test_every_engine_finds_the_cause(env, model, source):
    if source:
        env = configured(env, f"[sources.shop]\nurl = {json.dumps(source)}")
    place = {"source": "shop"} if source else {"source": "thread", "table": "r1"}
    async with asking(env) as ask:
        model.script(
            *([] if source else [query("SELECT * FROM sales")]),
            explain(measure="avg(paid)", where="device <> 'tv'", **place),
            explain(measure="count(distinct store)", dimensions=["device", "shelf"], **place),
            explain(**place),
            say("One country accounts for it."),
        )
        answer = await ask("Why did sales fall?")
    assert not any(step.failed for step in answer.steps), told(model)
    distinct, result = answer.results[-2:]
    assert {row[2:5] for row in distinct.rows if row[0] == "device"} == {("25", "25", "0")}
    assert "Distinct counts do not add up" in answer.text
    assert [column.name for column in result.columns][:5] == NAMES
    assert result.rows[0][:2] == ("country", IVORY)
    assert (f"device within {IVORY}", "mobile") in [row[:2] for row in result.rows]
    changes = Counter()
    for row in result.rows:
        changes[row[0]] += Decimal(row[4])
    assert list(changes.values()) == [CHANGE] * 5
    assert answer.sources == ("shop:sales" if source else "sales",)
    title, _, chart, _ = sections(answer)[-1]
    assert title == "Sum of paid by country, May 2025 against March 2025"
    *steps, last = chart.series[0].values
    assert (chart.kind, sum(steps)) == ("waterfall", pytest.approx(last))


async def test_natural_sentences_pass_the_number_check(env, model):
    def total(month, *segment):
        rows = (row for row in ROWS if row[0][:7] == month[0][:7])
        return sum(row[-1] for row in rows if row[1 : 1 + len(segment)] == segment)

    before, after = total(MARCH), total(MAY)
    own, inner = (total(MAY, *s) - total(MARCH, *s) for s in ([IVORY], [IVORY, "mobile"]))
    text = (
        f"Revenue fell {-CHANGE / before:.1%}, from {before:,.0f} in March to {after:,.0f} in May. "
        f"{IVORY} accounts for {own / CHANGE:.0%} of the drop: it fell by {-own:,.0f}, from "
        f"{total(MARCH, IVORY):,.0f} to {total(MAY, IVORY):,.0f}. Within {IVORY}, mobile fell by "
        f"{-inner:,.0f}, which is {inner / own:.0%} of that decline."
    )
    async with asking(env) as ask:
        model.script(query("SELECT nothing FROM sales"), explain(), say(text))
        answer = await ask("Why did revenue fall from March to May 2025?")
        assert (answer.text, answer.unverified) == (text, ())
        assert 'Say "accounts for", never "caused"' in told(model)[-1]

        model.script(explain(), *[say("Revenue fell by 123,456.")] * 2)
        assert (await ask("Why did revenue fall?", "other")).unverified == ("123,456",)


async def test_the_sample_shop_has_a_cause_and_governed_metrics(env, model, postgres):
    env |= {"DATABASE_URL": postgres.create_database((SAMPLE / "sample.sql").read_text("utf-8"))}
    periods = {"before": ["2026-01-01", "2026-02-01"], "after": ["2026-03-01", "2026-04-01"]}
    visits = {
        "table": "website_visits",
        "measure": "count(*) AS visits",
        "date_column": "visited_on",
    }
    manifest = json.dumps(str(SAMPLE / "dbt/manifest.json"))
    async with asking(configured(env, f"dbt_manifest = {manifest}")) as ask:
        model.script(
            explain(**visits | periods),
            explain(measure="revenue", where="quantity = 1 OR quantity = 2", **periods),
            query(
                "SELECT sum(total) FROM orders WHERE status = 'delivered' AND quantity < 3 "
                "AND ordered_on >= '2026-03-01'"
            ),
            say("Search accounts for it."),
        )
        fall, revenue, by_hand = (await ask("Why did website visits fall?")).results
    assert [row[1] for row in fall.rows if row[-1] == "stands out"][:2] == ["Search", "Phone"]
    assert fall.display.title.startswith("Visits by channel")
    assert revenue.display.title.startswith("Revenue by")
    assert revenue.display.waterfall[-1].amount == float(by_hand.rows[0][0])


async def test_a_costly_one_waits_and_then_runs_what_it_showed(env, model):
    async with asking(env | {"SQL_APPROVAL_COST": "1"}) as ask:
        model.script(explain(), say("One country accounts for it."))
        waiting = await ask("Why did sales fall?")
        assert not waiting.results
        answer = await ask("yes", decision=Decision(pause=waiting.pause.id, yes=True))
    [result] = answer.results
    assert result.rows[0][1] == IVORY
    assert result.statements[0] in waiting.text
    assert all(sql in sql_reply(answer).text for sql in result.statements)
    audited = [step.input for step in answer.steps if step.outcome == "ok"][-1]
    assert audited.count("GROUPING SETS") == len(result.statements) == 2
    assert "Ivoire" not in audited


async def test_a_profile_keeps_its_limits(env, model):
    rules = '[profiles.narrow]\nhidden_columns = ["sales.device"]\nsend_rows_to_model = false'
    wrong = [
        {"dimensions": ["device"]},
        {"where": "store IN (SELECT device FROM sales)"},
        {"where": "pg_sleep(1) IS NULL"},
        {"table": "sales; DROP TABLE sales"},
        {"source": "billing"},
    ]
    async with asking(configured(env, rules), "narrow") as ask:
        longer = explain(after=["2025-05-01", "2025-07-01"])
        model.script(longer, say("See the table."))
        answer = await ask("Why did sales fall?")
        assert answer.results[0].rows[0][1] == IVORY
        assert "device" not in {row[0] for row in answer.results[0].rows}
        assert "31 days, then 61 days" in answer.text
        for arguments in wrong:
            model.script(explain(**arguments), say("It fell."))
            assert (await ask("And now?")).error, arguments
    sent = json.dumps(model.requests, ensure_ascii=False)
    whole = str(int(Decimal(answer.results[0].rows[0][2])))
    assert not any(each in sent for each in ("Ivoire", whole, f"{int(whole):,}", "Per day"))


async def test_row_security_and_a_cut_off_input_are_named(env, model, postgres):
    role = "explain_reader"
    url = postgres.create_database(
        f"{SQL}; CREATE ROLE {role}; GRANT SELECT ON sales TO {role};"
        "ALTER TABLE sales ENABLE ROW LEVEL SECURITY;"
        "CREATE POLICY web ON sales USING (device = 'web')"
    )
    env |= {"DATABASE_URL": url, "SQL_MAX_ROWS": "500"}
    async with asking(configured(env, f'[profiles.web]\nrole = "{role}"'), "web") as ask:
        model.script(explain(), say("No cause."))
        assert "Row security applies to `sales`" in (await ask("Why?")).text
        model.script(query("SELECT * FROM sales"), explain(table="r2", source="thread"), say("No."))
        answer = await ask("And in the rows?")
    assert "cut off at 500 rows" in answer.text
    assert answer.results[-1].lineage.cut_off == {"r2": 500}


async def test_it_is_off_without_the_sql_tool(env, model):
    rules = '[profiles.plain]\ndisabled_tools = ["query_sql_database"]'
    async with asking(configured(env, rules), "plain") as ask:
        model.script(say("Hello."))
        await ask("Why did sales fall?")
    assert "explain_change" not in json.dumps(model.requests)
