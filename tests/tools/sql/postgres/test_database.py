import asyncio
import socket
import time
from uuid import uuid4

import psycopg2
import pytest
from psycopg2.extensions import make_dsn

from config.file import ConfigFile
from tests.support.servers import private_postgres
from tools.sql.errors import DatabaseUnavailable, QueryFailed

OURS = "FROM pg_stat_activity WHERE application_name = 'docmind' AND datname = current_database()"
SLEEPING = f"SELECT pid {OURS} AND wait_event = 'PgSleep'"


@pytest.fixture(scope="module")
def own_url(postgres):
    return postgres.create_database("CREATE TABLE t (n int)")


async def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.02)


async def test_cells_are_postgresqls_own_text(client):
    cells = {
        "true": "t",
        "NULL": None,
        "''": "",
        "'a'::char(3)": "a  ",
        "'10.0.0.1'::inet": "10.0.0.1",
        "ROW(NULL, NULL)": "(,)",
        "ARRAY['a b', NULL]": '{"a b",NULL}',
        "0.1::float8 + 0.2": "0.30000000000000004",
        "1.50": "1.50",
        "'{\"a\":  1e2}'::json": '{"a":  1e2}',
        "'0044-03-15 BC'::date": "0044-03-15 BC",
        "interval '1 month'": "1 mon",
        r"'\N'": r"\N",
        r"E'\\\\n\t\x01\"😀\x7f'": '\\\\n\t\x01"😀\x7f',
    }
    result = await client.result(f"SELECT {', '.join(cells)}")
    assert result.rows == (tuple(cells.values()),)


async def test_columns_keep_their_names_and_rows_their_order(client):
    result = await client.result(
        "SELECT id, id, sale_date, region FROM sales_data ORDER BY amount;"
    )
    assert [(each.name, each.kind) for each in result.columns] == [
        ("id", "number"),
        ("id", "number"),
        ("sale_date", "time"),
        ("region", "text"),
    ]
    assert [int(row[0]) for row in result.rows] == [6, 4, 5, 9, 7, 1, 8, 2, 10, 3]


@pytest.mark.parametrize(("rows", "truncated"), [(10_000, False), (10_001, True)])
async def test_the_row_cap(client, rows, truncated):
    result = await client.result(f"SELECT generate_series(1, {rows})")
    assert (len(result.rows), result.truncated) == (10_000, truncated)


async def test_the_byte_cap_keeps_whole_rows(connect, database_url):
    client = connect(database_url, sql_max_bytes=10_500)
    result = await client.result("SELECT repeat('x', 1000) FROM generate_series(1, 9000)")
    assert (result.rows, result.truncated) == ((("x" * 1000,),) * 10, True)
    assert "first alone is over" in (await client.call("SELECT repeat('x', 20000)")).content
    assert await client.cell("SELECT 1") == "1"


async def test_errors_carry_the_databases_hint_and_position(client):
    with pytest.raises(
        QueryFailed, match=r"(?s)amont.*POSITION: 14.*HINT.*sales_data\.amount"
    ) as caught:
        await client.call("SELECT '员工', amont FROM sales_data")
    assert (caught.value.position, caught.value.code) == (14, "42703")
    with pytest.raises(QueryFailed, match="POSITION: 19, at: FROM"):
        await client.call("SELECT '员工' WHERE FROM")
    with pytest.raises(QueryFailed, match=r"function date_format.* does not exist"):
        await client.call("SELECT date_format(now(), 'x')")
    with pytest.raises(QueryFailed, match="division by zero"):
        await client.call("SELECT 1 / (5 - id) FROM sales_data")


async def test_the_databases_defaults_do_not_change_the_reading(connect, database_url):
    options = "-c standard_conforming_strings=off -c DateStyle=German -c client_encoding=LATIN1"
    client = connect(
        make_dsn(database_url, options=options), file=ConfigFile(timezone="Asia/Tokyo")
    )
    result = await client.result(r"SELECT 'a\', '员', to_timestamp(0)")
    assert result.rows == (("a\\", "员", "1970-01-01 09:00:00+09"),)


async def test_the_timeout_covers_all_rows_together(connect, database_url):
    client = connect(database_url, sql_timeout_seconds=0.3)
    with pytest.raises(QueryFailed, match=r"(?s)statement timeout.*0\.3 s"):
        await client.database.query("SELECT pg_sleep(0.01) FROM generate_series(1, 5000)")


async def test_a_locked_table_times_out_and_the_schema_is_still_read(connect, own_url):
    client = connect(own_url, sql_lock_timeout_seconds=0.1)
    other = psycopg2.connect(own_url)
    try:
        other.cursor().execute("LOCK t")
        assert (await client.catalog.current()).tables
        with pytest.raises(QueryFailed, match="lock timeout"):
            await client.call("TABLE t")
    finally:
        other.close()


async def test_queries_wait_for_a_connection(connect, own_url):
    client = connect(own_url, sql_pool_size=2)
    sql = "SELECT pg_backend_pid(), pg_sleep(0.01)"
    results = await asyncio.gather(*(client.database.query(sql) for _ in range(20)))
    assert len({result.rows[0][0] for result in results}) <= 2


async def test_dead_connections_are_replaced(connect, own_url):
    client = connect(own_url)
    await asyncio.gather(*(client.database.query("SELECT pg_sleep(0.05)") for _ in range(4)))
    assert client.admin(f"SELECT pg_terminate_backend(pid) {OURS}")
    for _ in range(5):
        assert await client.cell("SELECT 1") == "1"


async def test_a_query_that_loses_its_connection_runs_again(connect, own_url):
    client = connect(own_url)
    query = asyncio.create_task(client.database.query("SELECT 1, pg_sleep(1)"))
    await until(lambda: client.admin(f"SELECT pg_terminate_backend(pid) FROM ({SLEEPING}) s"))
    assert (await query).rows == (("1", ""),)


async def test_cancelling_stops_the_query_on_the_server(connect, own_url):
    client = connect(own_url, sql_pool_size=1, sql_timeout_seconds=100)
    query = asyncio.create_task(client.database.query("SELECT pg_sleep(100)"))
    await until(lambda: client.admin(SLEEPING))
    query.cancel()
    with pytest.raises(asyncio.CancelledError):
        await query
    await until(lambda: not client.admin(SLEEPING))
    assert await client.cell("SELECT 1") == "1"


async def test_an_unreachable_database_says_what_to_check(connect, database_url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/db"
        with pytest.raises(DatabaseUnavailable, match=r"is running.*DATABASE_URL") as caught:
            await connect(url).call("SELECT 1")
    assert "hunter2" not in str(caught.value)
    for name in ("missing", "slots"):  # a name is not the server's own word
        with pytest.raises(DatabaseUnavailable, match="database does not exist"):
            await connect(make_dsn(database_url, dbname=name)).database.ping()


async def test_a_restart_is_waited_for_but_a_lasting_outage_only_once(connect, monkeypatch):
    async with private_postgres() as server:
        client = connect(server.create_database())
        # A pool full of dead connections must not use up the tries.
        await asyncio.gather(*(client.database.query("SELECT pg_sleep(0.2)") for _ in range(8)))
        monkeypatch.setattr("tools.sql.postgres.connection.pool._RETRY_SECONDS", 0.01)
        await server.kill()
        waiting = asyncio.create_task(client.cell("SELECT 2"))
        for impatient in (client.database.ping(), connect(client.url).call("SELECT 1")):
            with pytest.raises(DatabaseUnavailable):
                await impatient
        assert not waiting.done()
        await server.start()
        assert await waiting == "2"

        await server.kill()
        monkeypatch.setattr("tools.sql.postgres.connection.pool._RESTART_SECONDS", 1)
        with pytest.raises(DatabaseUnavailable, match="is running"):
            await client.database.query("SELECT 1")
        monkeypatch.setattr("tools.sql.postgres.connection.pool._RETRY_SECONDS", 3600)
        with pytest.raises(DatabaseUnavailable, match="is running"):
            await client.database.query("SELECT 1")


async def test_a_changed_password_is_not_waited_for(connect, own_url, monkeypatch):
    monkeypatch.setattr("tools.sql.postgres.connection.pool._RETRY_SECONDS", 3600)
    owner, role = connect(own_url), f"reader_{uuid4().hex}"
    owner.admin(f"CREATE ROLE {role} LOGIN PASSWORD 'pw'")
    reader = connect(make_dsn(own_url, user=role, password="pw"))
    await reader.database.ping()
    owner.admin(f"ALTER ROLE {role} PASSWORD 'new'")
    owner.admin(f"SELECT pg_terminate_backend(pid, 5000) {OURS} AND usename = '{role}'")
    with pytest.raises(DatabaseUnavailable, match="login was refused"):
        await reader.database.query("SELECT 1")


async def test_write_rights(connect, own_url):
    owner, role = connect(own_url), f"reader_{uuid4().hex}"
    assert "superuser" in await owner.database.write_rights()
    owner.admin(f"CREATE ROLE {role} LOGIN PASSWORD 'pw'; GRANT SELECT ON t TO {role}")
    reader = connect(make_dsn(own_url, user=role, password="pw"))
    assert await reader.database.write_rights() is None
    assert await reader.cell("SELECT count(*) FROM t") == "0"
    owner.admin(f"GRANT UPDATE (n) ON t TO {role}")
    assert await reader.database.write_rights() == "it has UPDATE on public.t"
