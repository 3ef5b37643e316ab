"""Queries over stored tables: results, the guard, limits and the child processes."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_asyncio

from config.access import Rights
from config.settings import Settings
from tools.results import Column, QueryResult
from tools.sql.duckdb.names import KEYWORDS
from tools.sql.duckdb.runtime import DuckDB
from tools.sql.errors import Costly, DatabaseUnavailable, QueryFailed, Refused
from tools.sql.schema.tables import Values
from tools.sql.source import SampleDepth, ValidQuery

pytestmark = pytest.mark.asyncio(loop_scope="module")

ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000)"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def tables(duck, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd [x] year=1 it's")
    deals = [["name", "amount"], ["Ann", "1.50"], ["Bob", "2"], ["Ann", "3"]]
    people = [["name", "Order"], ["Ann", "7"]]
    return [
        await duck.load_rows(deals, "deals", folder),
        await duck.load_rows(people, "people", folder),
    ]


@pytest.mark.parametrize(
    ("sql", "read"),
    [
        ("SELECT 'é;' AS \"a;\"; -- done", ""),
        ("SELECT * FROM DEALS JOIN public.people USING (name);", "deals people"),
        ("WITH deals AS (FROM people) FROM deals", "people"),
        ("WITH deals AS (FROM deals) FROM deals", "deals"),
        ("WITH deals AS (SELECT 1) FROM main.deals", "deals"),
        ("WITH unused AS (FROM people) FROM deals", "deals"),
        ("WITH a AS (FROM people), people AS (SELECT 1) FROM a", "people"),
        ("FROM (WITH deals AS (SELECT 1) FROM deals) AS a, deals", "deals"),
        ("SELECT 1 ORDER BY (SELECT max(name) FROM people)", "people"),
        ("WITH RECURSIVE deals AS (SELECT 1 n UNION SELECT 2 FROM deals) FROM deals", ""),
        ("WITH RECURSIVE deals AS (SELECT name FROM deals UNION FROM deals) FROM deals", "deals"),
        ("PIVOT deals ON name IN ('Ann') USING sum(amount)", "deals"),
        (
            "SELECT name, rank() OVER (ORDER BY sum(amount) DESC NULLS LAST), count(*) FILTER "
            "(WHERE name ILIKE 'a%' AND amount BETWEEN 1 AND 2), CASE WHEN name IN ('x') THEN 1 "
            "END, percentile_cont(0.5) WITHIN GROUP (ORDER BY amount), extract(year FROM "
            "current_date - INTERVAL '1 day'), 1::numeric(9, 2), [x + 1 FOR x IN [1]], now() AT "
            "TIME ZONE 'UTC', name IS DISTINCT FROM 'a', grouping(name), trim(name) SIMILAR TO 'A' "
            "FROM deals GROUP BY ROLLUP (name) QUALIFY true LIMIT 50%",
            "deals",
        ),
    ],
)
async def test_a_valid_query_names_exactly_the_tables_it_reads(duck, tables, sql, read):
    source = duck.source(tables, Rights())
    query = await source.validate(sql)
    assert query.tables == tuple(read.split())
    assert (await source.execute(query)).rows


@pytest.mark.parametrize(
    "sql",
    [
        "DROP VIEW deals",
        "SELECT 1; SELECT 2",
        "",
        "SET threads = 1",
        "PRAGMA version",
        "COPY deals TO '{file}'",
        "ATTACH '{file}'",
        "WITH x AS (INSERT INTO deals VALUES ('a', 1) RETURNING *) SELECT 1",
        "FROM '{path}'",
        "FROM read_parquet('{path}')",
        "FROM range((SELECT count(*) FROM glob('{file}')))",
        "FROM query('SELECT 1')",
        "FROM duckdb_views",
        "FROM information_schema.tables",
        "DESCRIBE deals",
        "SELECT current_setting('allowed_paths')",
        "SELECT 'threads'.current_setting()",
        "SELECT $1",
        "SELECT " + "(SELECT " * 300 + "1" + ")" * 300,
    ],
    ids=lambda sql: sql[:40],
)
async def test_all_but_reading_is_refused(duck, tables, tmp_path, sql):
    source = duck.source(tables, Rights())
    sql = sql.format(file=tmp_path / "out", path=tables[0].path.replace("'", "''"))
    for attempt in (source.validate(sql), source.execute(ValidQuery(sql, ()))):
        with pytest.raises(QueryFailed) as caught:
            await attempt
        assert isinstance(caught.value, Refused) or caught.value.code in ("42P01", "42601")
    assert not list(tmp_path.iterdir())


async def test_one_source_never_sees_the_tables_of_another(duck, tables, run, tmp_path):
    other = await duck.load_rows([["name"], ["Zed"]], "deals", tmp_path)
    assert len((await run(tables, "FROM deals")).rows) == 3
    assert (await run([other], "FROM deals")).rows == (("Zed",),)
    with pytest.raises(QueryFailed, match="There are no tables"):
        await run([], "FROM deals")
    Path(other.path).unlink()
    with pytest.raises(DatabaseUnavailable):
        await run([other], "FROM deals")


async def test_cells_are_written_as_postgresql_writes_them(run):
    result = await run(
        [], "SELECT 4 / 2 a, true a, 1.50, INTERVAL 2 MONTH, DATE '2025-01-02', NULL"
    )
    assert result.rows == (("2", "t", "1.50", "2 mons", "2025-01-02", None),)
    assert [column.name for column in result.columns[:2]] == ["a", "a"]
    assert [c.kind for c in result.columns[:5]] == ["number", "text", "number", "text", "time"]


async def test_errors_give_near_names_and_withhold_values(tables, run):
    with pytest.raises(QueryFailed, match="meant deals"):
        await run(tables, "FROM deal")
    with pytest.raises(QueryFailed, match="meant amount"):
        await run(tables, "SELECT amont FROM deals")
    with pytest.raises(QueryFailed, match="Ann"):
        await run(tables, "SELECT name::int FROM deals")
    for sql in ("SELECT name::int FROM deals", "SELECT strptime(name, '%Y') FROM people"):
        with pytest.raises(QueryFailed, match="withheld") as caught:
            await run(tables, sql, Rights(send_rows_to_model=False))
        assert "Ann" not in str(caught.value)


async def test_the_schema_the_values_and_the_cost(duck, tables):
    source = duck.source(tables, Rights())
    deals, people = (await source.schema()).tables
    assert people.describe() == 'TABLE people (name text, "Order" bigint)'
    for most, expected in [(5, Values(("Ann", "Bob"), True)), (1, Values(("Ann",), False))]:
        found = await source.sample_values(deals, deals.columns[:1], SampleDepth(1, most, 20))
        assert found == {"name": expected}
    assert await source.estimate(await source.validate("FROM deals")) < 1
    with pytest.raises(Costly):
        query = await source.validate("SELECT count(*) FROM range(1000000) a, range(1000000) b")
        await source.execute(query, max_cost=5_000_000)


@pytest.mark.parametrize(
    ("kind", "cells", "type_name", "back"),
    [
        ("number", ["1", None], "BIGINT", None),
        ("number", ["12345678901234567890.12"], "DECIMAL(38,2)", None),
        ("number", ["NaN", "1e+30"], "DOUBLE", None),
        ("number", ["-$1,250.00"], "DECIMAL(18,2)", ["-1250.00"]),
        ("time", ["2025-01-02"], "DATE", None),
        ("time", ["2025-01-02 03:04:05.678"], "TIMESTAMP", None),
        ("time", ["0000-00-00"], "VARCHAR", None),
        ("time", ["2025-01-02 10:30:00+05:30", "2025-01-02 06:00:00.000 Europe/Paris"],
         "TIMESTAMP WITH TIME ZONE", ["2025-01-02 00:00:00-05"] * 2),
        ("boolean", ["t", "f"], "BOOLEAN", None),
        ("text", ["f"], "VARCHAR", None),
        ("text", ["1 year 2 mons 3 days 04:05:06.000007", "-00:00:01"], "INTERVAL", None),
        ("text", ["007", "", " a\r\n\"", "NULL", None], "VARCHAR", None),
        ("text", [], "VARCHAR", None),
    ],
)  # fmt: skip
async def test_a_result_becomes_a_typed_table(duck, run, tmp_path, kind, cells, type_name, back):
    columns = (Column(name="v", **{"type" if kind == "boolean" else "kind": kind}),) * 2
    result = QueryResult(sql="", columns=columns, rows=[(cell, cell) for cell in cells])
    table = await duck.load_result(result, "r1", tmp_path)
    assert [(c.name, c.type) for c in table.columns] == [("v", type_name), ("v_2", type_name)]
    assert [cell for (cell,) in (await run([table], "SELECT v_2 FROM r1")).rows] == (back or cells)


async def test_the_caps_and_the_memory_limit():
    duck = DuckDB(Settings(sql_max_rows=5, sql_max_bytes=100), processes=1)
    source = duck.source([], Rights())
    try:
        for sql, rows, truncated in [
            ("FROM range(5)", 5, False),
            ("FROM range(1000000000000)", 5, True),
            ("SELECT repeat('x', 40) FROM range(5)", 2, True),
        ]:
            result = await source.execute(await source.validate(sql))
            assert (len(result.rows), result.truncated) == (rows, truncated)
        if sys.platform == "linux":
            with pytest.raises(QueryFailed, match="memory"):
                await source.execute(ValidQuery("SELECT len(repeat('x', 3000000000))", ()))
        assert (await source.execute(ValidQuery("FROM range(5)", ()), max_rows=1)).rows == (("0",),)
    finally:
        await duck.close()


async def test_children_are_bounded_and_end_on_a_timeout_a_cancel_or_when_idle():
    async def until(condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.01)

    slow = DuckDB(Settings(sql_timeout_seconds=0.5))
    with pytest.raises(QueryFailed, match="stopped after"):
        await slow.source([], Rights()).execute(ValidQuery(ENDLESS, ()))
    await until(lambda: not slow.child_count)

    duck = DuckDB(Settings(), processes=1, idle_seconds=0.5)
    source = duck.source([], Rights())
    assert not duck.child_count
    await asyncio.gather(*(source.validate("SELECT 1") for _ in range(5)))
    assert duck.child_count == 1
    running = asyncio.create_task(source.execute(ValidQuery(ENDLESS, ())))
    await asyncio.sleep(0.2)
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)
    async with asyncio.timeout(20):  # the pool's only thread is free again once the child is dead
        await source.validate("SELECT 1")
    await until(lambda: not duck.child_count)


async def test_only_a_child_imports_duckdb_and_its_keywords_are_known():
    script = (
        "import sys, tools.sql.duckdb.folder.engine; assert 'duckdb' not in sys.modules; "
        "import duckdb; print(*(word for word, kind in duckdb.sql('FROM duckdb_keywords()')"
        ".fetchall() if kind != 'unreserved'))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert set(printed.decode().split()) == KEYWORDS
