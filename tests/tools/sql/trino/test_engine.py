"""What is particular to Trino. The contract suite has the rest."""

import base64
import ssl
import subprocess

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as StandIn

from config.access import Rights
from config.errors import SetupError
from config.secrets import Redactor
from config.settings import Settings
from tools.sql.errors import DatabaseUnavailable, QueryFailed, Refused
from tools.sql.source import ValidQuery
from tools.sql.trino.engine import TrinoEngine

pytest_plugins = ["tests.support.mysql", "tests.support.trino"]

SETUP = """
CREATE TABLE people (id int, home row(city varchar), tags array(int), salary int);
INSERT INTO people VALUES (1, ROW('Oslo'), ARRAY[1, 2], 71001);
CREATE VIEW short_names AS SELECT salary AS pay FROM people;
CREATE VIEW snooping AS SELECT query FROM system.runtime.queries;
"""
ANALYTICS = {
    "SELECT p.home.city FROM people p": "Oslo",
    "SELECT transform(tags, x -> x * 1.5e0) FROM people": "[1.5, 3.0]",
    "SELECT sum(t * n) FROM people CROSS JOIN UNNEST(tags) WITH ORDINALITY AS u (t, n)": "5",
    "SELECT count(*) FILTER (WHERE id > 0) FROM people GROUP BY ROLLUP (id)": "1",
    "SELECT date_trunc('month', DATE '2025-02-10' + INTERVAL '1' DAY)": "2025-02-01",
    "SELECT TIMESTAMP '2025-01-01 00:00:00.123456'": "2025-01-01 00:00:00.123456",
    "SELECT json_extract_scalar(JSON '{\"a\": 1}', '$.a') || '\\'": "1\\",
    "SELECT listagg(x, ',') WITHIN GROUP (ORDER BY x) FROM (VALUES 'b', 'a') t (x)": "a,b",
    "SELECT try_cast('x' AS decimal(5, 2)) IS DISTINCT FROM tags[1] FROM people": "true",
    "SELECT lag(id, 1, 0) OVER (ORDER BY id NULLS LAST) FROM people FETCH FIRST 1 ROW ONLY": "0",
    "SELECT extract(YEAR FROM current_timestamp AT TIME ZONE 'UTC') > 0": "true",
    "SELECT count(*) FROM people, tpch.tiny.region": "5",
}
HIDING = Rights(hidden_columns=("people.salary",))


@pytest.fixture(scope="module")
def url(trino):
    schema = trino.create_schema(SETUP)
    return trino.url(f"memory/{schema}?include=memory.{schema},tpch.tiny")


@pytest.fixture
async def connect():
    engines = []

    def connect(url, rights=None, **settings):
        engines.append(TrinoEngine(url, Settings(**settings)))
        return engines[-1].source(rights or Rights())

    yield connect
    for engine in engines:
        await engine.close()


async def cell(source, sql):
    return (await source.execute(await source.validate(sql))).rows[0][0]


async def test_analytics(connect, url):
    source = connect(url, HIDING, file={"timezone": "Asia/Shanghai"})
    assert {sql: await cell(source, sql) for sql in ANALYTICS} == ANALYTICS
    assert await cell(source, "SELECT current_timezone()") == "Asia/Shanghai"


async def test_hidden_columns_through_trinos_own_features(connect, url):
    source = connect(url, HIDING)
    for sql in [
        "SELECT d FROM people p (a, b, c, d)",
        "SELECT transform(tags, x -> x + salary) FROM people",
        "SELECT x FROM people, UNNEST(ARRAY[salary]) t (x)",
        "SELECT x FROM people, LATERAL (SELECT people.*) t (a, b, c, x)",
        "SELECT x AS p FROM people p, LATERAL (SELECT (p).*) t (a, b, c, x)",
        "SELECT * FROM (people CROSS JOIN tpch.tiny.region) j",
        "SELECT pay FROM short_names",
        "SELECT * FROM snooping",
    ]:
        with pytest.raises(Refused):
            await source.validate(sql)


async def test_rules_name_another_catalog_in_quotes(connect, url):
    source = connect(
        url, Rights(tables=('"tpch.tiny".region',), hidden_columns=("tiny.*.comment",))
    )
    [table] = (await source.schema()).tables
    assert table.outline() == "tpch.tiny.region (regionkey, name)"


async def test_the_transaction_is_read_only_without_the_guard(connect, url):
    with pytest.raises(QueryFailed, match="read-only"):
        await connect(url).execute(ValidQuery("INSERT INTO people (id) VALUES (2)", ()))


async def test_a_missing_catalog_is_named(connect, trino):
    with pytest.raises(DatabaseUnavailable, match="catalog nowhere"):
        await connect(trino.url("nowhere")).schema()


async def test_a_password_goes_only_over_verified_tls(connect, tmp_path):
    pem, key, logins = tmp_path / "server.pem", tmp_path / "server.key", []
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", pem, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)

    async def refuse(request):
        assert "X-Trino-User" not in request.headers
        logins.append(request.headers["Authorization"])
        return web.Response(status=401)

    app = web.Application()
    app.router.add_post("/v1/statement", refuse)
    server = StandIn(app)
    await server.start_server(ssl=context)
    url = f"trino://me:hunter%402@127.0.0.1:{server.port}/lake"
    try:
        for options, advice in {"": "TLS", f"?ssl-ca={pem}": "refused the login"}.items():
            with pytest.raises(DatabaseUnavailable, match=advice) as error:
                await connect(url + options).ping()
            assert "hunter" not in str(error.value)
        jdbc = f"trino://127.0.0.1:{server.port}?user=me@example.com&SSL=true&accessToken=hunter3"
        for options, advice in {"": "TLS", "&SSLVerification=NONE": "refused the login"}.items():
            with pytest.raises(DatabaseUnavailable, match=advice):
                await connect(jdbc + options).ping()
        assert Redactor(Settings(database_url=jdbc))("a hunter3") == "a ***"
    finally:
        await server.close()
    assert logins == [f"Basic {base64.b64encode(b'me:hunter@2').decode()}", "Bearer hunter3"]
    with pytest.raises(SetupError, match="only over TLS"):
        connect(f"{url}?ssl-mode=disabled")


async def test_proxies_and_access_control_in_front_of_the_cluster(connect):
    statuses, errors = [429], []

    async def statement(request):
        if statuses:
            return web.Response(status=statuses.pop(), headers={"Retry-After": "0"})
        page = {"id": "1"}
        if await request.text() == "SELECT 1" and errors:
            page["error"] = errors.pop()
        elif "X-Trino-Session" in request.headers:
            denied = "Access Denied: Cannot set system session property query_max_run_time"
            page["error"] = {"errorName": "PERMISSION_DENIED", "message": denied}
        return web.json_response(page, headers={"X-Trino-Started-Transaction-Id": "t"})

    app = web.Application()
    app.router.add_post("/v1/statement", statement)
    async with StandIn(app) as server:
        url = f"trino://me@127.0.0.1:{server.port}/lake?source=another-tool"
        statuses.insert(0, 406)
        with pytest.raises(DatabaseUnavailable, match="process-forwarded"):
            await connect(url).ping()
        await connect(url).ping()
        errors.append({"errorName": "UNKNOWN_TRANSACTION"})
        with pytest.raises(DatabaseUnavailable, match="several clusters"):
            await connect(url).ping()
