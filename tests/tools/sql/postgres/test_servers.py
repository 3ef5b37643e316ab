import asyncio
from contextlib import closing
from uuid import uuid4

import psycopg2
import pytest
from psycopg2.extensions import make_dsn

from config.access import Rights
from config.settings import Settings
from docmind.cli.doctor.database import database_checks
from tests.support.servers import private_postgres
from tests.support.service import until
from tests.tools.sql.postgres.servers import PGBOUNCER, PgBouncer, old_postgres, standby_of
from tools.sql.errors import DatabaseUnavailable, QueryFailed, Refused


@pytest.mark.skipif(not PGBOUNCER, reason="pgbouncer is not installed")
async def test_a_restart_behind_pgbouncer_is_waited_for(connect):
    async with private_postgres() as server, PgBouncer(server) as pooler:
        client = connect(f"{pooler.url}?pgbouncer=true")
        await asyncio.gather(*(client.database.query("SELECT pg_sleep(0.1)") for _ in range(5)))
        assert await client.cell("SELECT 1") == "1"
        running = asyncio.create_task(client.database.query("SELECT 1, pg_sleep(0.5)"))
        await asyncio.sleep(0.1)
        await server.stop()
        asked = []
        for number in range(5):
            asked.append(asyncio.create_task(client.cell(f"SELECT {number}")))
            await asyncio.sleep(0.8)
        await server.start()
        assert await asyncio.gather(*asked) == list("01234")
        assert (await running).rows == (("1", ""),)
        with pytest.raises(DatabaseUnavailable, match="no such database"):
            await connect(make_dsn(pooler.url, dbname="password")).database.ping()


async def test_a_query_that_a_standby_cancels_runs_again(connect):
    async with private_postgres() as primary:
        primary.execute("CREATE TABLE t AS SELECT 1 AS n")
        async with standby_of(primary) as standby:
            client = connect(standby.url())
            query = asyncio.create_task(client.database.query("SELECT n, pg_sleep(2 - n) FROM t"))
            sleeping = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
            await until(lambda: client.admin(sleeping))
            primary.execute("LOCK t; UPDATE t SET n = 2")
            assert (await query).rows == (("2", ""),)


async def test_postgresql_13_works(connect):
    async with await old_postgres(13) as server:
        url = server.create_database(
            "CREATE TYPE span AS RANGE (subtype = float8); CREATE ROLE reader;"
            "CREATE TABLE t (n int, s span, city text, pay int); GRANT SELECT ON t TO reader;"
            "INSERT INTO t VALUES (1, '[1,2)', 'Oslo', 5); CREATE VIEW v AS SELECT n FROM t;"
            "ALTER TABLE t ENABLE ROW LEVEL SECURITY"
        )
        assert await connect(url).cell("SELECT n FROM v") == "1"
        assert "'Oslo'" in (await connect(url).shown("cities")).stable
        narrowed = connect(url, rights=Rights(role="reader", hidden_columns=("t.pay",)))
        assert (await narrowed.call("SELECT s FROM t")).artifact["row_security"] == ["t"]
        with pytest.raises(Refused):
            await narrowed.call("SELECT pay FROM t")


async def test_an_older_postgresql_is_told_the_minimum(connect):
    async with await old_postgres(12) as server:
        with pytest.raises(DatabaseUnavailable, match=r"PostgreSQL 12\.\d+, .* needs 13 or newer"):
            await connect(server.url()).call("SELECT 1")


@pytest.fixture(scope="module")
def ascii_url(postgres):
    name = f"ascii_{uuid4().hex}"
    postgres.execute(
        f"CREATE DATABASE {name} ENCODING 'SQL_ASCII' LOCALE_PROVIDER libc LOCALE 'C' "
        "TEMPLATE template0"
    )
    with closing(psycopg2.connect(postgres.url(name), client_encoding="LATIN1")) as raw:
        raw.autocommit = True
        raw.cursor().execute(
            "CREATE TABLE shops (city text); COMMENT ON TABLE shops IS 'Cafés';"
            "INSERT INTO shops VALUES ('Zürich'), ('Oslo');"
            'CREATE TABLE "años" ("día" int); INSERT INTO "años" VALUES (7);'
            'CREATE VIEW days AS TABLE "años";'
            "CREATE TABLE modern AS SELECT E'\\xe5\\x8c\\x97\\xe4\\xba\\xac'::text AS city"
        )
    return postgres.url(name)


async def test_sql_ascii_is_read_as_utf8_and_other_bytes_fail_nothing(
    connect, ascii_url, monkeypatch
):
    client = connect(ascii_url)
    shown = (await client.shown("shops")).stable
    assert "Caf\ufffds" in shown and "[some values: 'Oslo']" in shown and "'北京'" in shown
    assert (await client.result("TABLE shops")).rows == (("Z\ufffdrich",), ("Oslo",))
    assert (await client.result("TABLE days")).columns[0].name == "d\ufffda"
    assert await client.cell("SELECT '北京', CITY FROM \"Modern\" WHERE city = '北京'") == "北京"
    with pytest.raises(Refused, match="client_encoding"):  # it would silently match nothing
        await client.call("SELECT count(*) FROM shops WHERE city = 'Z\ufffdrich'")
    monkeypatch.setenv("DATABASE_URL", ascii_url)
    checks = await database_checks(Settings(database_url=ascii_url))
    assert any("client_encoding=" in (check.fix or "") for check in checks)


async def test_client_encoding_says_what_the_bytes_of_sql_ascii_are(connect, ascii_url):
    client = connect(f"{ascii_url}?client_encoding=latin1")
    shown = (await client.shown("shops")).stable
    assert "Cafés" in shown and "'Zürich'" in shown
    assert await client.cell("SELECT city FROM shops WHERE city = 'Zürich'") == "Zürich"
    result = await client.result("SELECT día FROM años")
    assert (result.columns[0].name, result.rows) == ("día", (("7",),))
    with pytest.raises(QueryFailed, match='"Zürich"'):
        await client.call("SELECT city::int FROM shops")
    with pytest.raises(Refused, match="encoding lacks"):
        await client.call("SELECT '北京'")
    with pytest.raises(Refused, match="encoding lacks"):  # Python would send it as a backslash
        await connect(f"{ascii_url}?client_encoding=EUC_JP").call("SELECT '¥'")
    for unusable in ("SJIS", "gbk", "klingon"):
        with pytest.raises(DatabaseUnavailable, match="server encodings"):
            await connect(f"{ascii_url}?client_encoding={unusable}").call("SELECT 1")


async def test_a_variadic_function_is_judged_by_its_body(connect, postgres):
    function = "CREATE FUNCTION {} RETURNS text LANGUAGE plpgsql AS $$ BEGIN {}; END $$;".format
    url = postgres.create_database(
        "CREATE TYPE mood AS ENUM ('calm');"
        + function("head(n int, VARIADIC xs int[] = ARRAY[]::int[])", "xs[1] := n; RETURN xs[1]")
        + function("moods(VARIADIC xs mood[])", "xs[2] := xs[1]; RETURN xs[2]")
        + function("nap(VARIADIC xs int[])", "RETURN pg_sleep(xs[1])")
    )
    client = connect(url)
    assert (await client.result("SELECT head(1, 2, 3), moods('calm')")).rows == (("1", "calm"),)
    with pytest.raises(Refused, match="pg_sleep"):
        await client.call("SELECT nap(0, 0)")
