"""The sample's governed metrics, from the model's call to the answer."""

import asyncio
import json
import sys
from contextlib import closing
from decimal import Decimal

import psycopg2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from config import reloading
from docmind.cli.doctor.database import database_checks
from graph.knowledge.verified import NotRepeatable, query_to_verify
from graph.question import Decision
from tests.docmind.schedules.test_schedules import Scene, schedule
from tests.support.model import call, say, use
from tests.support.service import asking, configured, run, serving, settings_from
from tests.support.slack import SlackStandIn
from tests.support.slack_rules import shown
from tools.sql.dbt.metrics.filters import rewritten
from tools.sql.engines import Engines
from tools.sql.errors import QueryFailed

pytest_plugins = ["tests.support.mysql"]

TOML = """
dbt_manifest = "target/manifest.json"
[access]
default = "all"
[profiles.all]
[profiles.counter]
tables = ["public.orders", "public.products"]
hidden_columns = ["public.orders.total", "public.products.category"]
[profiles.sales]
tables = ["public.sales_data"]
"""
REVENUE = "sum(total) FILTER (WHERE status = 'delivered')"


@pytest.fixture
def env(env, shop_url, target):
    return configured(env | {"DATABASE_URL": shop_url}, TOML)


def rows(env, sql):
    with closing(psycopg2.connect(env["DATABASE_URL"])) as database, database.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def metrics(*names, **more):
    return call("query_metrics", {"metrics": names, **more})


def told(model):
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]


def offered(model):
    return "query_metrics" in [each["function"]["name"] for each in model.requests[-1]["tools"]]


async def checks(env):
    return [each for each in await database_checks(settings_from(env)) if "dbt" in each.name]


async def test_each_kind_of_metric_equals_its_plain_sql(env, model):
    year = "{{ TimeDimension('metric_time', 'year') }}"
    in_2025 = f"metric_time__day >= DATE '2025-01-01' AND {year} < '2026-01-01'"
    names = ("order_count", "revenue", "return_rate", "lost_revenue")
    model.script(
        use(
            metrics(
                *names, group_by=["customer__city"], where=in_2025, order_by=["-revenue"], limit=3
            )
        ),
        use(metrics("revenue_growth", group_by=["metric_time__month"], where=in_2025)),
        use(call("query_sql_database", {"query": "SELECT count(*) FROM r1", "source": "thread"})),
        say("Here they are."),
    )
    [answer] = (await run(env, "ask", "--json", "How did the cities do?")).lines
    cities, growth, count = answer["results"]
    expected = rows(
        env,
        f"""SELECT city, count(*), {REVENUE}, avg((status = 'returned')::int),
            sum(total) - {REVENUE}
        FROM orders JOIN customers c ON c.id = customer_id
        WHERE extract(year FROM ordered_on) = 2025 GROUP BY 1 ORDER BY 3 DESC LIMIT 3""",
    )
    assert (cities["name"], cities["columns"]) == ("r1", ["customer__city", *names])
    for row, (city, *numbers) in zip(cities["rows"], expected, strict=True):
        assert [row[0], *map(float, row[1:])] == pytest.approx([city, *map(float, numbers)])
    by_month = f"SELECT {REVENUE} FROM orders WHERE to_char(ordered_on, 'YYMM') = "
    [(december,)], [(january,)] = rows(env, f"{by_month}'2412'"), rows(env, f"{by_month}'2501'")
    assert len(growth["rows"]) == 12 and growth["rows"][0][0].startswith("2025-01")
    assert float(growth["rows"][0][1]) == pytest.approx(float(january / december - 1))
    assert count["rows"] == [["3"]] and {"orders", "customers"} <= set(answer["sources"])
    assert "Governed metric, as defined in dbt: `order_count`, `revenue`" in answer["answer"]
    listing = model.requests[0]["messages"][0]["content"].partition("## Governed metrics")[2]
    assert "- revenue: The value of delivered" in listing and "product__category" in listing


async def test_one_line_names_the_metrics_of_all_calls_in_any_language(env, model):
    both = metrics("order_count", "revenue", group_by=["metric_time__year"])
    again = call("query_sql_database", {"query": "SELECT * FROM r1", "source": "thread"})
    model.script(use(metrics("revenue"), both), say("Here."))
    model.script(use(again, metrics("order_count")), say("好的。"))
    async with asking(env) as ask:
        first, second = await ask("Revenue and orders?"), await ask("请再给我看一下")
    for answer in (first, second):
        assert answer.text.count("📐") == 1 and answer.text.endswith("`revenue`, `order_count`")


async def test_people_see_a_metric_in_words_with_the_chart_that_was_asked_for(env, model):
    by = ["metric_time__year", "product__category"]
    chart = {"kind": "stacked_bar", "x": by[0], "y": ["revenue"], "series": by[1]}
    model.script(
        use(
            metrics("order_count", show=False),
            metrics("revenue", group_by=by, title="By year", chart=chart),
            metrics("order_count", group_by=["customer__city"]),
        ),
        say("Here they are."),
    )
    out = " ".join((await run(env, "ask", "How are sales?")).out.split())
    assert "By year | Year | " in out and "| Beans |" in out and "| Customer city | Orders |" in out
    assert "__" not in out and out.count("| Orders |") == 1


async def test_mistakes_go_back_with_what_mends_them(env, model, tmp_path):
    touch = f"cycler.__init__.__globals__.open('{tmp_path}/x', 'w')"
    mistakes = {
        "nearest: revenue": metrics("revenu"),
        "nearest: customer__city": metrics("revenue", group_by=["city"]),
        "nearest: order__status": metrics("revenue", where="status = 'returned'"),
        "Choose from: revenue.": metrics("revenue", order_by=["size"]),
        "metric_time": metrics("revenue_growth"),
        "may stand in": metrics("revenue", where=f"{{{{ {touch} }}}}"),
        "one SQL condition": metrics("revenue", where="true) UNION SELECT (1"),
        "no subquery": metrics("revenue", where="EXISTS (SELECT FROM sales_data)"),
        "even in quotes": metrics("revenue", where="order__status = '{% for x in y %}'"),
        "Refused": metrics("revenue", where="pg_read_file('PG_VERSION') > ''"),
    }
    model.script(use(*mistakes.values()), say("It was 5."))
    async with asking(env) as ask:
        answer = await ask("Revenue?")
    for expected, reply in zip(mistakes, told(model), strict=True):
        assert reply.startswith("Error: ") and expected in reply
    assert "every query that I tried failed" in answer.error and not (tmp_path / "x").exists()


async def test_a_filter_that_finds_nothing_hears_of_the_stored_spelling(env, model):
    where = "{{ Dimension('customer__city') }} = 'beijing'"
    model.script(use(metrics("revenue", where=where)), say("None."))
    async with asking(env) as ask:
        await ask("Revenue in beijing?")
    assert "nearest to 'beijing': 'Beijing'." in told(model)[0]


async def test_a_schedule_follows_the_definition(env, model, target, redis):
    path = target.folder / "semantic_manifest.json"
    [(cancelled,)] = rows(env, "SELECT sum(total) FROM orders WHERE status = 'cancelled'")
    async with SlackStandIn() as slack:
        scene = Scene(
            env := env | slack.env | {"DOCMIND_TAKEOVER_SECONDS": "3"}, slack, model, redis
        )
        async with serving(env):
            name = await scene.confirm(
                await scene.propose(use(metrics("revenue")), schedule("0 9 * * *"))
            )
            path.write_text(path.read_text().replace("= 'delivered'", "= 'cancelled'"))
            await asyncio.sleep(1.1)  # the files are looked at once a second
            assert f"{cancelled:,}" in await scene.run(name)
            [details] = slack.answers("C1", slack.answers("C1")[-1]["ts"])
            assert "Governed metric" in shown(details)
            path.write_text(path.read_text().replace('"revenue"', '"sales"'))
            await asyncio.sleep(1.1)
            assert "no metric named revenue" in await scene.run(name)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                *"{}%#' ()\n",
                "{{",
                "}}",
                "a",
                " = ",
                "'x'",
                "E'\\x7b'",
                "--",
                "/*",
                "*/",
                " AND ",
                "{{ Dimension('a') }}",
                "{{ Dimension('a').b }}",
                "{{ 7 * 7 }}",
                "{% raw %}",
                "||",
            ]
        ),
        max_size=8,
    )
)
def test_jinja_finds_nothing_to_do_in_a_filter(pieces):
    from jinja2 import Environment

    for text in ("".join(pieces), f"a = '{''.join(pieces)}'"):
        try:
            template = rewritten(text, "postgres", lambda reference: "name")
        except QueryFailed:
            continue
        assert {kind for _, kind, _ in Environment().lex(template)} == {"data"}


async def test_a_hidden_name_is_treated_as_one_that_does_not_exist(env, model, target):
    def tell(content):
        content["metrics"][0]["description"] = "All of them. See lost_revenue. Ask customers."

    target.edit("semantic_manifest.json", tell)
    model.script(
        use(
            metrics("revenue"),
            metrics("order_count", group_by=["product__category"]),
            metrics("order_count", where="customer__city = 'Beijing'"),
            metrics("order_count", where="{{ Metric('revenue', group_by=['customer']) }} > 5"),
            metrics("return_rate", group_by=["product__name"]),
        ),
        say("By product."),
    )
    async with asking(env, "counter") as ask:
        [result] = (await ask("Returns?")).results
    assert len(result.rows) == 8 and result.display.formats == {"return_rate": "percent"}
    listing = model.requests[0]["messages"][0]["content"].partition("## Governed metrics")[2]
    hints = [reply.partition("HINT")[2] for reply in told(model)[:4]]
    assert "All of them." in listing and all(hints)
    for hidden in ("revenue", "order_value", "category", "city", "Ask customers"):
        assert hidden not in " ".join([listing, *hints])
    async with asking(env, "sales") as ask:
        await ask("Revenue?", thread="other")
    assert not offered(model) and "metric" not in model.requests[-1]["messages"][0]["content"]


async def test_a_costly_metric_waits_for_a_yes_and_is_never_verified(env, model):
    model.script(use(metrics("revenue")), say("See the table."))
    async with asking(env | {"SQL_APPROVAL_COST": "1"}) as ask:
        paused = await ask("Revenue?")
        assert "SUM(" in paused.text and not paused.results
        answer = await ask("Revenue?", decision=Decision(pause=paused.pause.id, yes=True))
    [result] = answer.results
    assert [(Decimal(result.rows[0][0]),)] == rows(env, f"SELECT {REVENUE} FROM orders")
    assert any(result.sql in (step.input or "") for step in answer.steps if step.outcome == "ok")
    with pytest.raises(NotRepeatable, match="governed metric"):
        query_to_verify(answer)


async def test_a_new_definition_applies_and_a_broken_one_is_reported(
    env, model, target, monkeypatch
):
    monkeypatch.setattr(reloading, "_POLL_SECONDS", 0)
    monkeypatch.setattr(reloading.Reloading, "watch", lambda self: reloading.asyncio.sleep(0))
    path = target.folder / "semantic_manifest.json"
    good = path.read_text()
    async with asking(env) as ask:
        for text, status in [
            (good, "delivered"),
            (good.replace("= 'delivered'", "= 'cancelled'"), "cancelled"),
            (good.replace('"name":"order_total","agg"', '"name":"x","agg"'), "cancelled"),
        ]:
            path.write_text(text)
            model.script(use(metrics("revenue")), say("See the table."))
            [[value]] = (await ask("Revenue?")).results[0].rows
            total = f"SELECT sum(total) FROM orders WHERE status = '{status}'"
            assert [(Decimal(value),)] == rows(env, total)
    _, broken = await checks(env)
    assert "a metric uses 'order_total'" in broken.found and not broken.warning
    path.write_text(good)
    found = [(each.found, each.fix) for each in await checks(env)]
    assert found == [("4 models", None), ("8 of 8 compile and pass the guard", None)]


async def test_without_the_extra_it_says_how_to_install_it(env, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "metricflow.engine.metricflow_engine", None)
    model.script(use(metrics("revenue")), say("Sorry."))
    async with asking(env) as ask:
        assert "pip install 'docmind[dbt] @" in (await ask("Revenue?")).text


async def test_a_folder_computes_metrics_and_mysql_says_that_it_cannot(env, model, target, mysql):
    (target.folder / "orders.csv").write_text(
        "id,total,status,ordered_on\n1,5,delivered,2025-01-20\n2,7,returned,2025-01-21\n"
    )
    name = mysql.create_database("CREATE TABLE orders (total int, status text, ordered_on date)")
    (other := target.folder.with_name("other")).mkdir()
    for each in target.folder.glob("*.json"):
        (other / each.name).write_text(each.read_text().replace('"public"', json.dumps(name)))
        each.rename(target.folder.with_name(each.name))
    toml = f"""
    [sources.files]
    url = "target"
    dbt_manifest = "manifest.json"
    [sources.billing]
    url = "{mysql.url(name)}"
    dbt_manifest = "other/manifest.json"
    """
    model.script(
        use(metrics("files:revenue", group_by=["metric_time__month"]), metrics("billing:revenue")),
        say("See the table."),
    )
    async with asking(env := configured(env, toml)) as ask:
        [result] = (await ask("Revenue?")).results
    assert (result.source, result.rows[0][1]) == ("files", "5")
    assert "MetricFlow has no M" in told(model)[1]
    system = model.requests[0]["messages"][0]["content"]
    assert "billing:revenue" not in system and system.count("Only a delivered order") == 2
    assert any("MetricFlow has no M" in (each.fix or "") for each in await checks(env))


async def test_a_metric_that_is_taken_apart_keeps_its_value(env):
    engines = Engines(settings_from(env))
    try:
        database = engines.unrestricted().database("main")
        layer = (await database.dbt.view()).metrics
        for name in layer.listed.keys() - {"revenue_growth"}:
            part = await layer.split(name)
            [(value,)] = rows(
                env, f"SELECT {part.measure} FROM {part.table} WHERE {part.where or 'true'}"
            )
            [(governed,)] = rows(env, await layer.sql([name]))
            assert (float(value), part.date_column) == (
                pytest.approx(float(governed)),
                "ordered_on",
            )
        with pytest.raises(QueryFailed, match="outside its period"):
            await layer.split("revenue_growth")
    finally:
        await engines.close()


async def test_a_yes_covers_only_the_sql_that_was_shown(env, model, target):
    path = target.folder / "semantic_manifest.json"
    good, costly = path.read_text(), env | {"SQL_APPROVAL_COST": "1"}
    periods = {"before": ["2000-01-01", "2020-01-01"], "after": ["2020-01-01", "2040-01-01"]}
    change = {"table": "orders", "measure": "revenue", "date_column": "ordered_at", **periods}
    model.script(use(metrics("revenue")), use(call("explain_change", change)))
    async with asking(costly) as ask:
        metric, why = await ask("Revenue?", "a"), await ask("Why?", "b")
    path.write_text(good.replace("= 'delivered'", "= 'cancelled'"))
    async with asking(costly) as ask:

        async def yes(paused, thread):
            return await ask("", thread, decision=Decision(pause=paused.pause.id, yes=True))

        [result] = (await yes(metric, "a")).results
        assert "'delivered'" in result.sql and result.sql in metric.text
        again = await yes(why, "b")
        assert "'cancelled'" in again.text and not again.results
        assert (await yes(again, "b")).results
    assert result.call.arguments["metrics"] == ["main:revenue"]  # so a schedule keeps its source
