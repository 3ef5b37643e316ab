import asyncio
from uuid import uuid4

import psycopg2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from psycopg2.extensions import make_dsn

from tools.sql.schema.terms import nearest, phrase_key

SHOPS = """
CREATE EXTENSION citext;
CREATE TABLE shops (city text, state char(6), kind citext, "Owner's" varchar(20));
INSERT INTO shops VALUES ('Paris', 'open', 'Deli', 'it''s'), ('São Paulo', 'closed', NULL, NULL),
    ('北京市', 'open', NULL, NULL), ('New York', NULL, NULL, NULL);
CREATE VIEW open_shops AS SELECT city FROM shops WHERE state = 'open';
CREATE TABLE products AS SELECT 'Widget ' || n AS title FROM generate_series(1, 900) n
    UNION ALL SELECT 'Zebra Lamp';
CREATE TABLE customers (name text, "passwordHash" text, 手机号 text, c1 text, c2 text, c3 text,
    citizen_id text);
COMMENT ON COLUMN customers.c3 IS '身份证';
INSERT INTO customers VALUES ('Ada Byron', 'hidden1', 'hidden2', 'hidden3@example.com',
    '+44 20 7946 0000', 'hidden4', 'hidden6');
CREATE TABLE app_settings AS SELECT 'smtp' AS key, 'hidden5' AS value;
"""
BIG = """
CREATE TABLE big (state text, pad char(500)) WITH (autovacuum_enabled = off, fillfactor = 10);
INSERT INTO big SELECT CASE WHEN n > 2500 THEN 'new' ELSE 'old' END, ''
    FROM generate_series(1, 5000) n;
CREATE TABLE parted (state text) PARTITION BY LIST (state);
CREATE VIEW over_big AS SELECT DISTINCT state FROM big;
CREATE TABLE parent (state text); ALTER TABLE big INHERIT parent;
CREATE TABLE part (state text) WITH (autovacuum_enabled = off, fillfactor = 10);
INSERT INTO part SELECT 'only' FROM generate_series(1, 50000);
ALTER TABLE parted ATTACH PARTITION part DEFAULT;
CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
CREATE FOREIGN TABLE far (state text) SERVER nowhere;
"""


@pytest.fixture(scope="module")
def shops_url(postgres):
    return postgres.create_database(SHOPS)


@pytest.fixture
def client(connect, shops_url):
    return connect(shops_url)


async def test_few_values_are_listed_and_private_ones_never(client):
    text = (await client.shown("?")).stable
    assert "city text [values: 'New York', 'Paris', 'São Paulo', '北京市']" in text
    assert "[values: 'closed', 'open']" in text
    assert "[values: 'Deli']" in text
    assert "[values: 'it''s']" in text
    assert "VIEW open_shops (city text [values: 'Paris', '北京市'])" in text
    assert not any(each in text for each in ("Widget", "hidden", "7946", "Ada"))
    for phrase in ("hidden", "7946"):
        assert "No similar value" in await client.use("find_values", phrase=phrase)
    for column in ('"passwordHash"', "手机号", "c1", "c3"):
        reply = await client.call(f"SELECT 1 FROM customers WHERE {column} = 'hidden'")
        assert reply.content.endswith("no rows.")


async def test_values_are_found_however_they_are_spelled(client):
    for phrase, line in {
        "paris": "shops.city = 'Paris'",
        "Pariss": "shops.city = 'Paris'",
        "sao paulo": "shops.city = 'São Paulo'",
        "york": "shops.city = 'New York'",
        "NY": "shops.city = 'New York'",
        "北京": "shops.city = '北京市'",
        "zebra lamps": "products.title = 'Zebra Lamp'",
        "ada": "customers.name = 'Ada Byron'",
    }.items():
        assert line in (await client.use("find_values", phrase=phrase)).splitlines(), phrase
    narrowed = await client.use("find_values", phrase="paris", table="Shops.city")
    assert narrowed == "shops.city = 'Paris'"


async def test_a_filter_that_finds_nothing_gets_the_nearest_values(client):
    for sql, hint in {
        "SELECT * FROM shops WHERE city = 'paris'": "nearest stored values: 'Paris'",
        "SELECT count(*) FROM shops s WHERE s.city IN ('Paris', '北京') AND false": "'北京市'",
        "SELECT sum(1) FROM shops WHERE lower(city) LIKE '%sao%'": "'São Paulo'",
        "SELECT * FROM shops WHERE state = 'active'": "[values: 'closed', 'open']",
        "SELECT * FROM shops WHERE state = 'Paris'": "'Paris' is stored in shops.city",
        "SELECT * FROM products WHERE 'zebra lamp' = title": "'Zebra Lamp'",
    }.items():
        assert hint in (await client.call(sql)).content, sql
    for truly_none in (
        "SELECT 1 FROM shops WHERE city ILIKE 'par%' AND state = 'closed' AND kind = 'deli'",
        r"SELECT nullif(state, 'gone') FROM shops WHERE city LIKE 'Par\i_' AND false",
    ):
        assert (await client.call(truly_none)).content.endswith("no rows.")


async def test_big_tables_are_sampled_and_said_to_be(connect, postgres):
    client = connect(postgres.create_database(BIG))
    lines = (await client.shown("?")).stable.splitlines()
    assert "TABLE parent (state text [some values: 'new', 'old']) [~5,000 rows]" in lines
    assert "PARTITIONED TABLE parted (state text [some values: 'only']) [~50,000 rows]" in lines
    assert {"VIEW over_big (state text)", "FOREIGN TABLE far (state text)"} < set(lines)
    await client.database.close()  # a session reports its reading when it ends
    async with asyncio.timeout(30):
        read = "SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 'big'"
        while not (rows := client.admin(read)[0][0]):
            await asyncio.sleep(0.1)
    assert rows < 1000


async def test_a_locked_table_is_skipped(connect, shops_url):
    client = connect(shops_url, sql_lock_timeout_seconds=600)
    other = psycopg2.connect(shops_url)
    try:
        other.cursor().execute("LOCK app_settings")
        text = (await client.shown("?")).stable
    finally:
        other.close()
    assert "'Paris'" in text
    assert "'smtp'" not in text


async def test_grants_and_row_security_apply(connect, postgres):
    role = f"reader_{uuid4().hex}"
    url = postgres.create_database(
        f"CREATE ROLE {role} LOGIN PASSWORD 'pw';"
        "CREATE TABLE t (a text, b text); INSERT INTO t VALUES ('mine', 'b1'), ('theirs', 'b2');"
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (a = 'mine');"
        f"GRANT SELECT (a) ON t TO {role}; ANALYZE t"
    )
    text = await connect(make_dsn(url, user=role, password="pw")).shown("?")
    assert text.stable.splitlines()[1:] == ["TABLE t (a text [values: 'mine'])"]


async def test_values_are_kept_and_then_read_again(connect, postgres, monkeypatch):
    url = postgres.create_database("CREATE TABLE t AS SELECT 'one' AS a")
    kept, renewed = connect(url), connect(url)
    first = await kept.shown("?")
    monkeypatch.setattr("tools.sql.schema.values.stored_values._FRESH_SECONDS", 0)
    assert await renewed.shown("?") == first
    kept.admin("INSERT INTO t VALUES ('two')")
    assert await kept.shown("?") == first
    assert "t.a = 'two'" in await kept.use("find_values", phrase="Two")
    async with asyncio.timeout(120):
        while "'two'" not in (await renewed.shown("?")).stable:
            await asyncio.sleep(0.2)


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=20), st.lists(st.text(max_size=20), max_size=5))
def test_a_stored_value_is_nearest_to_itself(value, others):
    found = nearest(value, [*others, value], 6)
    assert ((100, value) in found) == bool(phrase_key(value))
