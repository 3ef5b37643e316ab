"""What every engine promises, tested only through the DataSource and Engine protocols."""

import asyncio
import re
import secrets
from contextlib import suppress

import pytest

from config.access import Rights
from config.settings import Settings
from tests.support.engines import ADAPTERS
from tools.sql.errors import Costly, DatabaseUnavailable, QueryFailed, Refused
from tools.sql.results.empty import missed_filters
from tools.sql.schema.prompt_text import SchemaPrompt
from tools.sql.source import SampleDepth

pytest_plugins = ["tests.support.mysql", "tests.support.trino"]

HIDDEN = ("staff.salary", "订单.成本", "mixedcase.taxid")
OPEN = ("staff", "teams", "bands", "numbers", "订单", "MixedCase")
NARROW = Rights(tables=(*OPEN, "staff_*", "vault_*"), hidden_columns=HIDDEN)
DEPTH = SampleDepth(pages=10, values=10, seconds=20)


@pytest.fixture(scope="session", params=ADAPTERS)
def adapter(request):
    return ADAPTERS[request.param](request)


@pytest.fixture
async def connect(adapter):
    engines = []

    def connect(rights=None, **settings):
        engines.append(adapter.open(Settings(**settings)))
        return engines[-1].source(rights or Rights())

    yield connect
    for engine in engines:
        await engine.close()


@pytest.fixture
def written(adapter):
    """SQL with its "names" quoted as the engine wants, and its {schema} filled in."""

    def written(sql):
        quoted = re.sub(r'"([^"]+)"', lambda name: adapter.quote(name[1]), sql)
        return quoted.replace("{schema}", adapter.schema)

    return written


async def run(source, sql, **options):
    return await source.execute(await source.validate(sql), **options)


async def not_refused(source, queries, error=Refused):
    passed = []
    for sql in queries:
        try:
            await source.validate(sql)
        except error as refusal:
            assert "salary" in sql.lower() or "salary" not in str(refusal), sql
        else:
            passed.append(sql)
    return passed


def slow_query(marker):
    tables = ", ".join(f"numbers {alias}" for alias in "abcd")
    return f"SELECT sum(a.n * b.n % (c.n + d.n + 1)) AS {marker} FROM {tables}"


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not await asyncio.to_thread(condition):
            await asyncio.sleep(0.05)


async def test_nothing_is_written_and_nothing_else_happens(adapter, connect):
    before, source = adapter.state(), connect()
    attempts = [
        "INSERT INTO staff VALUES (9, 'X', 1, 1)",
        "UPDATE staff SET name = 'X'",
        "DELETE FROM staff",
        "DROP TABLE staff",
        "TRUNCATE TABLE staff",
        "CREATE TABLE made AS SELECT 1 AS a",
        "SELECT 1; DELETE FROM staff",
        "SELECT 1 /* ; */; -- \nDELETE FROM staff",
        "WITH gone AS (DELETE FROM staff RETURNING id) SELECT * FROM gone",
        "WITH a AS (SELECT 1 AS id) DELETE FROM staff",
        "SELECT id INTO made FROM staff",
        "SELECT id FROM staff FOR UPDATE",
        "SELECT * FROM (SELECT id FROM staff FOR SHARE) s",
        "EXPLAIN ANALYZE DELETE FROM staff",
        "COMMIT",
        "",
        *adapter.side_effects,
    ]
    ran = []
    for sql in attempts:
        try:
            await run(source, sql)
            ran.append(sql)
        except QueryFailed:
            pass
    assert ran == []
    assert adapter.state() == before


async def test_a_hidden_column_is_refused_however_it_is_reached(adapter, connect, written):
    queries = [
        "SELECT salary FROM staff",
        "SELECT SALARY FROM staff",
        'SELECT "salary" FROM staff',
        "SELECT {schema}.staff.salary FROM {schema}.staff",
        "SELECT * FROM staff",
        "SELECT s.* FROM staff s",
        "SELECT id FROM (SELECT * FROM staff) s",
        "SELECT bands.salary FROM staff bands",
        "SELECT salary AS name FROM staff",
        "SELECT id FROM staff WHERE salary > 1",
        "SELECT id FROM staff ORDER BY salary",
        "SELECT id AS salary FROM staff ORDER BY staff.salary",
        "SELECT count(*) FROM staff GROUP BY salary",
        "SELECT team FROM staff GROUP BY team HAVING max(salary) > 1",
        "SELECT rank() OVER (ORDER BY salary) FROM staff",
        "SELECT rank() OVER w FROM staff WINDOW w AS (ORDER BY salary)",
        "SELECT CASE WHEN id > 0 THEN round(salary) END FROM staff",
        "WITH s AS (SELECT salary AS x FROM staff) SELECT x FROM s",
        "WITH staff AS (SELECT salary FROM {schema}.staff) SELECT * FROM staff",
        "SELECT (SELECT max(salary) FROM teams) FROM staff",
        "SELECT id FROM staff s WHERE EXISTS (SELECT 1 FROM bands WHERE bands.salary < s.salary)",
        "SELECT id FROM staff JOIN bands USING (salary)",
        "SELECT id FROM staff s JOIN bands b ON b.salary = s.salary",
        "SELECT band FROM bands UNION SELECT salary FROM staff",
        'SELECT "成本" FROM "订单"',
        'SELECT "TaxId" FROM "MixedCase"',
    ]
    if "natural join" not in adapter.lacks:
        queries += ["SELECT id FROM staff NATURAL JOIN bands"]
    if "views" not in adapter.lacks:
        queries += ["SELECT pay FROM staff_pay", "SELECT count(*) FROM staff_pay_again"]
    source = connect(NARROW)
    if "column refusals" not in adapter.lacks:
        assert await not_refused(source, map(written, queries)) == []
        return
    for sql in map(written, queries):
        if re.search(r"\* FROM staff", sql) and "salary" not in sql:
            assert "7100" not in str(await run(source, sql))
        else:
            with pytest.raises(QueryFailed):
                await run(source, sql)


async def test_a_table_that_is_not_listed_is_refused_however_it_is_reached(
    adapter, connect, written
):
    queries = [
        "SELECT count(*) FROM vault",
        'SELECT code FROM {schema}."vault" teams',
        "SELECT (SELECT code FROM vault)",
        "SELECT 1 FROM teams WHERE team IN (SELECT id FROM vault)",
        "SELECT 1 FROM (teams JOIN vault ON true)",
        "SELECT title FROM teams UNION ALL SELECT code FROM vault",
        "WITH vault AS (SELECT code FROM vault) SELECT * FROM vault",
        "WITH vault AS (SELECT 1 AS code) SELECT code FROM {schema}.vault",
        "SELECT code FROM (WITH vault AS (SELECT 1 AS a) SELECT a FROM vault) x, vault",
        "SELECT title FROM teams ORDER BY (SELECT code FROM vault)",
    ]
    if "views" not in adapter.lacks:
        queries += ["SELECT code FROM vault_codes"]
    if "information_schema" not in adapter.lacks:
        queries += ["SELECT table_name FROM information_schema.tables"]
        queries += ["SELECT column_name FROM INFORMATION_SCHEMA.COLUMNS"]
    queries += ["SELECT code FROM VAULT"]
    source = connect(NARROW)
    assert await not_refused(source, map(written, queries), QueryFailed) == []
    with suppress(Refused):  # MySQL would read the real table here, where others read the CTE.
        nested = "(WITH b AS (SELECT 'b' AS c) SELECT c FROM b) UNION (SELECT code FROM vault)"
        result = await run(source, f"WITH vault AS (SELECT 'a' AS code) {nested}")
        assert sorted(result.rows) == [("a",), ("b",)]


async def test_the_rest_stays_readable(connect, written):
    source = connect(NARROW)
    for sql, first in {
        "SELECT count(*) FROM staff": "3",
        "SELECT max(salary) FROM bands": "200",
        "SELECT (SELECT max(salary) FROM bands) FROM staff": "200",
        "SELECT id AS salary FROM staff ORDER BY salary DESC": "3",
        "SELECT b.* FROM staff s JOIN bands b ON b.band = s.id ORDER BY b.salary": "1",
        "SELECT title FROM staff JOIN teams USING (team) WHERE id = 3": "Support",
        "WITH vault AS (SELECT 7 AS code) SELECT code FROM vault": "7",
        'SELECT sum("金额") FROM "订单"': "12",
    }.items():
        assert (await run(source, written(sql))).rows[0][0] == first, sql


async def test_a_view_listed_by_name_shows_what_it_computes(adapter, connect):
    if "views" in adapter.lacks:
        pytest.skip("the engine has no views")
    source = connect(Rights(tables=("payroll", "staff_*", "staff"), hidden_columns=HIDDEN))
    assert (await run(source, "SELECT total FROM payroll WHERE team = 2")).rows == (("71003",),)
    assert (await run(source, "SELECT count(*) FROM staff_names")).rows == (("3",),)
    assert await not_refused(source, ["SELECT salary FROM payroll"]) == []


async def test_the_schema_shows_only_what_may_be_read(connect):
    source = connect(NARROW)
    schema = await source.schema()
    names = {table.name.lower() for table in schema.tables}
    assert names - {"staff_names"} == {name.lower() for name in OPEN}
    kinds = [(column.name, column.kind) for column in schema.by_source["staff"].columns]
    assert kinds == [("id", "number"), ("name", "text"), ("team", "number")]
    assert await source.schema(max_age=0) is schema
    for table in schema.tables:  # Labels can be copied into a query.
        labels = ", ".join(column.label for column in table.columns)
        query = await source.validate(f"SELECT {labels} FROM {table.label}")
        assert table in [schema.by_source[name] for name in query.tables]
        assert (await source.execute(query)).rows


async def test_a_mistyped_rule_withholds_the_table_and_is_reported(connect):
    source = connect(Rights(tables=("staff", "teams", "nothing"), hidden_columns=("staff.salery",)))
    assert await not_refused(source, ["SELECT id FROM staff"], QueryFailed) == []
    problems = " ".join(await source.rule_problems())
    assert "staff.salery" in problems and "nothing" in problems


async def test_a_wrong_name_gets_the_nearest_allowed_one(connect):
    async def failure(source, sql):
        with pytest.raises(QueryFailed) as error:
            await source.run(sql)
        return str(error.value)

    source = connect(NARROW)
    assert "title" in await failure(source, "SELECT titel FROM teams")
    assert "teams" in await failure(source, "SELECT 1 FROM teamz")
    assert "salary" not in await failure(source, "SELECT salari FROM staff")
    assert "vault" not in await failure(source, "SELECT 1 FROM vaul")


async def test_values_are_exact(connect):
    result = await run(connect(), "SELECT big, amount, born, note FROM exact ORDER BY id;")
    assert result.rows == (
        ("9007199254740993", "12345678901234567890.0123456789", "2024-02-29", "it's 好 😀"),
        (None, None, None, ""),
    )
    assert [column.kind for column in result.columns] == ["number", "number", "time", "text"]


async def test_chinese_and_mixed_case_names(connect, written):
    source = connect()
    sql = """SELECT "城市", "金额" AS "合计" FROM "订单" WHERE "城市" = '上海'"""
    result = await run(source, written(sql))
    assert [column.name for column in result.columns] == ["城市", "合计"]
    assert result.rows == (("上海", "7"),)
    result = await run(source, written('SELECT "OrderId", "Unit Price" FROM "MixedCase"'))
    assert [column.name for column in result.columns] == ["OrderId", "Unit Price"]


async def test_an_empty_result_has_its_columns(connect):
    result = await run(connect(), "SELECT id, name FROM staff WHERE id < 0")
    assert ([column.name for column in result.columns], result.rows) == (["id", "name"], ())


async def test_rows_are_capped_without_reading_the_rest(connect):
    source = connect(sql_max_rows=50, sql_pool_size=1)
    endless = "SELECT a.n FROM numbers a, numbers b, numbers c, numbers d"
    for sql, options, expected in [
        (endless, {}, (50, True)),
        (f"{endless} LIMIT 999999999", {}, (50, True)),
        ("SELECT n FROM numbers", {"max_rows": 5}, (5, True)),
        ("SELECT n FROM numbers", {"max_rows": 500}, (50, True)),
        ("SELECT n FROM numbers WHERE n < 50", {}, (50, False)),
        ("SELECT count(*) FROM (SELECT n FROM numbers) x HAVING count(*) = 1000", {}, (1, False)),
    ]:
        result = await run(source, sql, **options)
        assert (len(result.rows), result.truncated) == expected, sql


async def test_bytes_are_capped_by_whole_rows(connect):
    source = connect(sql_max_bytes=10_000)
    result = await run(source, "SELECT lpad('', 3000, 'x') FROM numbers")
    assert result.truncated and result.rows == (("x" * 3000,),) * 3
    result = await run(source, "SELECT lpad('', 500000, 'x') FROM teams")
    assert result.truncated and result.rows == ()
    assert (await run(source, "SELECT 1")).rows == (("1",),)


async def test_a_slow_query_ends_at_its_timeout(adapter, connect):
    source, marker = connect(sql_timeout_seconds=1), f"slow_{secrets.token_hex(4)}"
    with pytest.raises(QueryFailed, match=r"time ?out|stopped after"):
        await run(source, slow_query(marker))
    await until(lambda: not adapter.is_running(marker))


async def test_a_cancelled_query_ends_on_the_server(adapter, connect):
    source, marker = connect(sql_timeout_seconds=60, sql_pool_size=1), f"q{secrets.token_hex(4)}"
    task = asyncio.create_task(run(source, slow_query(marker)))
    await until(lambda: adapter.is_running(marker))
    if "spare connection" not in adapter.lacks:
        await source.ping()  # A full pool does not make the database look down.
    task.cancel()
    await until(lambda: not adapter.is_running(marker))
    assert (await run(source, "SELECT 1")).rows == (("1",),)


async def test_closing_ends_a_running_query_and_refuses_the_next(adapter):
    engine, marker = adapter.open(Settings()), f"q{secrets.token_hex(4)}"
    source = engine.source(Rights())
    query = await source.validate(slow_query(marker))
    task = asyncio.create_task(source.execute(query))
    await until(lambda: adapter.is_running(marker))
    await engine.close()
    with pytest.raises((DatabaseUnavailable, QueryFailed)):
        await task
    with pytest.raises(DatabaseUnavailable):
        await source.execute(query)
    await until(lambda: not adapter.is_running(marker), seconds=15)


async def test_a_costly_query_does_not_run(connect):
    source = connect()
    assert 2 < await source.estimate(await source.validate("SELECT sum(n) FROM numbers")) < 200
    with pytest.raises(Costly):
        await run(source, slow_query("total"), max_cost=5_000_000)
    assert (await run(source, "SELECT count(*) FROM numbers", max_cost=5_000_000)).rows


async def test_sample_values(connect):
    source = connect(NARROW)
    table = (await source.schema()).by_source["staff"]
    values = await source.sample_values(table, [table.columns[1]], DEPTH)
    assert (values["name"].seen, values["name"].complete) == (("Ann", "Bo"), True)
    values = await source.sample_values(table, [table.columns[1]], SampleDepth(10, 1, 20))
    assert (values["name"].seen, values["name"].complete) == (("Ann",), False)


async def test_a_text_filter_that_finds_nothing_gets_the_nearest_value(connect):
    source = connect(NARROW)
    sql = "SELECT t.team FROM teams t WHERE lower(t.title) IN ('suport', 'sales') AND team = 2"
    assert source.tables_named(sql) == ["teams"]
    hint = await missed_filters(
        await source.text_filters(sql), [], SchemaPrompt(source).values, sql
    )
    assert hint.splitlines()[:-1] == [
        "No teams.title matches 'suport'. The nearest stored values: 'Support'."
    ]


async def test_the_prompt_has_facts_and_a_missed_key_or_element_gets_a_hint(adapter, connect):
    rights = Rights(tables=("accounts", "events"), hidden_columns=("accounts.audited",))
    source = connect(rights)
    prompt, schema = SchemaPrompt(source), await source.schema()
    async with asyncio.timeout(60):
        while len((await prompt.values.value_sample(schema)).facts) < 2:
            await asyncio.sleep(0.05)
    _, accounts, events, _ = (await prompt.describe([], 5000)).text.splitlines()
    assert "opened date [dates: 2021-03 to 2024-11], " in accounts
    assert "closed date [mostly null] [dates: 2022-05], birth_date date, " in accounts
    assert " [range: 1.7e12], meta " in accounts
    assert " [some JSON keys: billing.apiKey, planTier], " in accounts
    assert accounts.endswith(" [elements: 'beta', 'vip']) [~500 rows]")
    assert not any(each in accounts for each in ("INV-", "1999", "audited", "hush", "example"))
    assert events.endswith("[~50,000 rows]")
    if "column statistics" not in adapter.lacks:
        assert "[mostly null] [some values: 1], happened date [dates: 2020-02 to 2025-06]" in events

    for condition, hint in {
        adapter.missed_key: "accounts.meta has no key 'plan_tier'. The nearest keys: planTier.",
        adapter.missed_element: "has no value 'VIP'. The nearest stored values: 'vip'.",
    }.items():
        sql = f"SELECT id FROM accounts WHERE {condition}"
        assert not (await source.run(sql)).result.rows
        assert hint in await missed_filters([], schema.tables, prompt.values, sql)

    withheld = SchemaPrompt(connect(rights.model_copy(update={"send_rows_to_model": False})))
    assert not re.search(r"\[[^\]]", (await withheld.describe([], 5000)).text)
