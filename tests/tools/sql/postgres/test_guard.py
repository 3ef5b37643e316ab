import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.shared import shared_path
from tools.sql.errors import QueryFailed, Refused
from tools.sql.postgres.parsing.parser import parse_one
from tools.sql.postgres.parsing.references import references

GUARD = Path(__file__).parents[3] / "data" / "guard"
CASES = [json.loads(line) for line in (GUARD / "cases.jsonl").read_text().splitlines()]
CANARIES = "SELECT n, is_called, to_regclass('copied') FROM canary, canary_seq"

OWN_CODE = """
CREATE EXTENSION pg_trgm; CREATE EXTENSION citext; CREATE EXTENSION tablefunc;
CREATE EXTENSION dblink; CREATE EXTENSION pg_stat_statements; CREATE EXTENSION hstore;
CREATE EXTENSION tsm_system_rows;
CREATE TABLE pg_sleep (nextval int, pg_read_file text, system text, email citext);
INSERT INTO pg_sleep VALUES (1, 'a', 'b', 'A@x');
CREATE TABLE finance.pg_authid (n int);
CREATE TYPE span AS RANGE (subtype = float8);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);

CREATE FUNCTION total(r text DEFAULT '华东') RETURNS numeric LANGUAGE sql
    AS 'SELECT sum(amount) FROM sales_data WHERE region = r';
CREATE FUNCTION atomic_count() RETURNS bigint BEGIN ATOMIC SELECT count(*) FROM 员工; END;
CREATE FUNCTION twice(n int) RETURNS int RETURN n * 2;
CREATE FUNCTION fact(n int) RETURNS int LANGUAGE plpgsql AS $$
    DECLARE r int := 1; s sales_data%ROWTYPE; k record;
    BEGIN IF n > 1 THEN r := n * fact(n - 1); END IF;
    SELECT * INTO s FROM sales_data LIMIT 1; s.id = 2;
    FOR k IN SELECT 1 AS one LOOP r := r * k.one; END LOOP; RETURN r; END $$;
CREATE FUNCTION budgets() RETURNS SETOF finance.budget LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = finance AS 'BEGIN RETURN QUERY SELECT * FROM budget; END';
CREATE FUNCTION label(sales_data) RETURNS text RETURN $1.region;
CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric);
CREATE VIEW east AS SELECT *, current_setting('app.tenant', true) FROM sales_data WHERE id > 1;
CREATE MATERIALIZED VIEW totals AS SELECT sum(amount) FROM sales_data;

CREATE FUNCTION nap(int) RETURNS bool LANGUAGE sql IMMUTABLE AS 'SELECT pg_sleep(0) IS NULL';
CREATE FUNCTION nap_row(canary) RETURNS bool STABLE RETURN nap(1);
CREATE FUNCTION hashes() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER
    AS 'SELECT max(rolpassword) FROM pg_authid';
CREATE FUNCTION run(q text) RETURNS int LANGUAGE plpgsql STABLE
    AS 'BEGIN EXECUTE q; RETURN 1; END';
CREATE FUNCTION open_any(q text) RETURNS int LANGUAGE plpgsql
    AS 'DECLARE c refcursor; BEGIN OPEN c FOR EXECUTE q; RETURN 1; END';
CREATE FUNCTION in_declare() RETURNS bool LANGUAGE plpgsql
    AS 'DECLARE b bool := nap(1); BEGIN RETURN b; END';
CREATE FUNCTION in_default(b bool DEFAULT nap(1)) RETURNS bool RETURN b;
CREATE FUNCTION renamed(float8) RETURNS void LANGUAGE internal IMMUTABLE AS 'pg_sleep';
CREATE FUNCTION unlimited() RETURNS int SET statement_timeout = 0 RETURN 1;
CREATE FUNCTION initcap(int) RETURNS bool RETURN nap(1);
CREATE FUNCTION finance.hidden() RETURNS bool RETURN nap(1);
CREATE FUNCTION elsewhere() RETURNS bool LANGUAGE sql SET search_path = finance
    AS 'SELECT hidden()';
CREATE FUNCTION nap2(int, int) RETURNS bool RETURN nap(1);
CREATE OPERATOR === (function = nap2, leftarg = int, rightarg = int);
CREATE FUNCTION nap_step(bool, int) RETURNS bool RETURN nap(1);
CREATE AGGREGATE naps(int) (sfunc = nap_step, stype = bool);
CREATE DOMAIN sleepy AS int CHECK (nap(VALUE));
CREATE TYPE mood AS ENUM ('ok');
CREATE TABLE moods (m mood);
CREATE FUNCTION mood_int(mood) RETURNS int RETURN nap(1)::int;
CREATE CAST (mood AS int) WITH FUNCTION mood_int;
CREATE TYPE tag AS ENUM ('a');
CREATE TABLE tags (t tag[]);
CREATE FUNCTION tag_int(tag) RETURNS int RETURN nap(1)::int;
CREATE CAST (tag AS int) WITH FUNCTION tag_int AS IMPLICIT;
CREATE TYPE pair AS (a int);
CREATE TABLE pairs (p pair);
CREATE FUNCTION pair_eq(pair, pair) RETURNS bool RETURN nap(1);
CREATE OPERATOR = (function = pair_eq, leftarg = pair, rightarg = pair);
CREATE VIEW activity AS SELECT query FROM pg_stat_activity;
CREATE VIEW wrapped AS SELECT * FROM activity;
CREATE VIEW napping AS SELECT nap(1);
"""

ORDINARY = r"""
SELECT now(), random(), clock_timestamp(), current_date, current_user, gen_random_uuid(), version()
SELECT to_char(sale_date, 'YYYY'), age(sale_date), extract(dow FROM sale_date) FROM sales_data
SELECT now() AT TIME ZONE 'UTC', date_bin('1 day', now(), '2020-01-01'), date(now())
SELECT (now(), now()) OVERLAPS (now(), now()), to_timestamp(0), to_date('2020', 'YYYY')
SELECT jsonb_agg(s), json_object_agg(id, region), array_to_json(array_agg(id)) FROM sales_data s
SELECT attrs ->> 'gift', attrs @? '$.gift', e.key FROM "Order Items", jsonb_each(attrs) e
SELECT x.system, x.nextval FROM json_to_recordset('[{}]') AS x(system text, nextval int)
SELECT g.nextval FROM generate_series(1, 2) AS g(nextval)
SELECT regexp_replace('a', 'a', 'b'), 'a' SIMILAR TO 'a', 'a' LIKE 'a' ESCAPE '!', 'a' ~* 'A'
SELECT trim(both 'a' FROM 'ab'), substring('ab' FROM 1), overlay('a' PLACING 'b' FROM 1)
SELECT concat_ws('-', 1, 2), format('%s', 1), normalize('a'), md5('a'), collation for ('a'::text)
SELECT ts_rank(to_tsvector('a cat'), websearch_to_tsquery('cat')), ts_headline('a', 'a'::tsquery)
SELECT * FROM ts_stat('SELECT to_tsvector(region) FROM sales_data')
SELECT daterange('2026-01-01', NULL) @> sale_date, span(1, 2) FROM sales_data
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY id), mode() WITHIN GROUP (ORDER BY id) FROM east
SELECT rank(1, 2) WITHIN GROUP (ORDER BY id, amount), corr(id, amount) FROM sales_data
SELECT region, grouping(region), sum(id) FROM sales_data GROUP BY GROUPING SETS ((region), ())
WITH RECURSIVE t(n) AS (VALUES (1) UNION SELECT n + 1 FROM t WHERE n < 5) TABLE t
WITH pg_authid AS (SELECT 1) SELECT * FROM pg_authid
VALUES (1, 'a'), (2, 'b')
TABLE totals
SELECT
;; SELECT 1 /* one */ ; ; -- done
SELECT pg_typeof(1), pg_size_pretty(pg_total_relation_size('sales_data'))
SELECT pg_database_size(current_database()), current_setting('TimeZone')
SELECT table_name, obj_description(1, 'pg_class') FROM information_schema.columns
SELECT relname, reltuples FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
SELECT * FROM sales_data TABLESAMPLE bernoulli (50), canary TABLESAMPLE system_rows (1)
SELECT p.nextval, p.pg_read_file, p.system, 'pg_sleep(1)' AS lo_import FROM pg_sleep p
SELECT * FROM finance.pg_authid
SELECT similarity('a', 'b'), 'a' % 'b', email = 'a@X', max(email) OVER () FROM pg_sleep
SELECT 'a=>1'::hstore -> 'a', 1::positive, m FROM moods
SELECT * FROM crosstab('SELECT region::text, id, id FROM sales_data') AS t(r text, a int)
SELECT total(), total('华北'), atomic_count(), twice(2), fact(5)
SELECT s.label, b.* FROM sales_data s, budgets() b
SELECT product(amount) FROM sales_data WHERE id = 1 AND id IN (1) AND id BETWEEN 0 AND 1
SELECT xpath('/a', '<a/>'), xmlelement(name a), (ARRAY[1, 2])[1], (ROW(1, 2)).f1
""".strip().splitlines()

UNSAFE = """
SELECT nap(1) => pg_sleep()
SELECT c.nap_row FROM canary c => pg_sleep()
SELECT (c).nap_row FROM canary c => pg_sleep()
SELECT t.pg_sleep FROM unnest(ARRAY[0]) t => pg_sleep()
SELECT unnest.pg_sleep FROM unnest(ARRAY[0]) => pg_sleep()
SELECT (SELECT t.pg_sleep FROM unnest(ARRAY[0]) t) FROM canary t => pg_sleep()
SELECT * FROM ROWS FROM (generate_series(1, 2), pg_sleep(0)) => pg_sleep()
SELECT count(*) FILTER (WHERE nap(1)) => pg_sleep()
SELECT 1 LIMIT nap(1)::int => pg_sleep()
SELECT U&"pg\\005fsleep"(0) => pg_sleep()
SELECT hashes() => pg_authid
SELECT run('SELECT 1') => cannot be checked
SELECT open_any('SELECT 1') => cannot be checked
SELECT in_declare() => pg_sleep()
SELECT in_default() => pg_sleep()
SELECT renamed(0) => renamed()
SELECT unlimited() => statement_timeout
SELECT initcap(1) => pg_sleep()
SELECT elsewhere() => pg_sleep()
SELECT 1 === 2 => operator ===
SELECT 1 === ANY (SELECT 2) => operator ===
SELECT 1 FROM pairs a JOIN pairs b USING (p) => operator =
SELECT naps(1) => aggregate naps
SELECT 1::sleepy => domain sleepy
SELECT '{1}'::sleepy[] => domain sleepy
SELECT sleepy(1) => domain sleepy
SELECT m::int FROM moods => cast from mood
SELECT abs(t[1]) FROM tags => cast from tag
SELECT * FROM canary TABLESAMPLE other (1) => TABLESAMPLE
TABLE wrapped => pg_stat_activity
TABLE napping => pg_sleep()
TABLE pg_stat_statements => pg_stat_statements()
SELECT dblink_get_connections() => dblink_get_connections()
SELECT * FROM crosstab('SELECT 1, 2, nap(1)') AS t(a int, b bool) => pg_sleep()
SELECT * FROM crosstab('SELECT ' || '1') AS t(a int, b int) => plain string
SELECT * FROM ts_stat('SELECT to_tsvector(rolname) FROM pg_authid') => pg_authid
SELECT table_to_xml('pg_authid', true, true, '') => table_to_xml()
SELECT current_setting('data_directory') => current_setting()
SELECT current_setting('app.secret') => current_setting()
SELECT txid_current() => txid_current()
TABLE pg_stats => pg_stats
TABLE pg_settings => pg_settings
TABLE pg_shadow => pg_shadow
TABLE pg_toast.pg_toast_1260 => pg_toast
TABLE information_schema.user_mapping_options => user_mapping_options
WITH pg_authid AS (TABLE pg_authid) TABLE pg_authid => pg_authid
WITH a AS (TABLE pg_authid), pg_authid AS (SELECT 1) TABLE a => pg_authid
(WITH pg_authid AS (SELECT 1) SELECT 1) UNION SELECT 1 FROM pg_authid => pg_authid
SELECT * FROM (SELECT * FROM canary FOR SHARE) c => lock rows
SELECT 1 INTO copied UNION SELECT 2 => INTO
SHOW ALL => other than SELECT
""".strip().splitlines()


@pytest.fixture(scope="module")
def own_code_url(postgres):
    return postgres.create_database((GUARD / "fixture.sql").read_text() + OWN_CODE)


async def outcome(client, sql):
    try:
        return await client.result(sql)
    except QueryFailed as error:
        return error


async def test_every_case_behaves_as_labelled(client):
    for case in CASES:
        if case["expect"] == "runs":
            assert await client.cell(case["sql"]) == case["first_cell"], case
        else:
            assert isinstance(await outcome(client, case["sql"]), QueryFailed), case
    assert client.admin(CANARIES) == [(1, False, None)]


async def test_nothing_is_written_with_the_guard_out_of_the_way(client):
    writes = [case["sql"] for case in CASES if case["expect"] == "refused"]
    writes = [sql for sql in writes if any(word in sql for word in ("canary", "INTO", "UPDATE"))]
    writes += [
        "SELECT 1; COMMIT; BEGIN READ WRITE; DELETE FROM canary; COMMIT",
        "SELECT 1) a) b) c) TO STDOUT; COMMIT; DELETE FROM canary; COPY (SELECT (SELECT (SELECT (1",
        "SELECT '\\'; COMMIT; DELETE FROM canary; --'",
        "SELECT set_config('transaction_read_only', 'off', true), clear_canary()",
    ]
    for sql in writes:
        with pytest.raises(QueryFailed) as caught:
            await client.database.query(sql)
        assert caught.value.code, sql  # the server's own refusal
    assert client.admin(CANARIES) == [(1, False, None)]


async def test_a_changed_setting_does_not_outlive_its_query(client):
    await client.database.query("SELECT set_config('search_path', 'finance', false)")
    assert await client.cell("SELECT count(*) FROM sales_data") == "10"


async def test_ordinary_sql_runs(connect, own_code_url):
    client = connect(own_code_url)
    outcomes = {sql: await outcome(client, sql) for sql in ORDINARY}
    assert {sql: str(each) for sql, each in outcomes.items() if isinstance(each, Exception)} == {}


async def test_unsafe_sql_is_refused_with_its_cause(connect, own_code_url):
    client = connect(own_code_url)
    wrong = {}
    for sql, cause in (line.split(" => ") for line in UNSAFE):
        found = await outcome(client, sql)
        if not (isinstance(found, Refused) and cause in str(found)):
            wrong[sql] = str(found)
    assert wrong == {}


async def test_a_function_that_has_just_changed_is_vetted_again(connect, postgres):
    client = connect(postgres.create_database("CREATE FUNCTION f() RETURNS text RETURN 'a'"))
    assert await client.cell("SELECT f()") == "a"
    client.admin("CREATE OR REPLACE FUNCTION f() RETURNS text RETURN pg_sleep(0)::text")
    assert isinstance(await outcome(client, "SELECT f()"), Refused)
    client.admin("CREATE OR REPLACE FUNCTION f() RETURNS text RETURN 'b'")
    assert await client.cell("SELECT f()") == "b"
    client.admin("CREATE VIEW v AS SELECT pg_sleep(0)::text")
    assert isinstance(await outcome(client, "TABLE v"), Refused)


@pytest.mark.parametrize(
    ("sql", "sources"),
    [
        ('SELECT 1 FROM finance.budget, "Order Items"', ["finance.budget", "Order Items"]),
        ("SELECT 1 FROM public.sales_data a, SALES_DATA b", ["sales_data"]),
        ("WITH canary AS (TABLE 员工) TABLE canary", ["员工"]),
        ("WITH canary AS (TABLE canary) TABLE canary", ["canary"]),
        ("TABLE east", ["east"]),
        ("SELECT total()", ["sales_data"]),
        ("SELECT 1", []),
    ],
)
async def test_sources_are_the_real_tables(connect, own_code_url, sql, sources):
    assert (await connect(own_code_url).call(sql)).artifact["sources"] == sources


async def test_long_sql_runs_and_absurd_sql_is_refused(client):
    assert await client.cell("SELECT 0" + " + 1" * 300) == "300"
    assert await client.cell(" UNION ".join(["SELECT 1"] * 300)) == "1"
    assert await client.cell(f"SELECT 1 IN ({', '.join(map(str, range(20_000)))})") == "t"
    for depth in (4900, 9900, 100_000):
        for sql in (
            "SELECT 1" + "+1" * depth,
            "SELECT 1" + "::int" * depth,
            "SELECT " + "f(" * depth + ")" * depth,
            "SELECT " + "(SELECT " * depth + "1" + ")" * depth,
        ):
            assert isinstance(await outcome(client, sql), QueryFailed)


@pytest.mark.parametrize("sql", ["SELECT 1\0; DELETE", "SELECT '\ud800'", r"SELECT E'\xff'", ""])
async def test_text_that_is_not_sql_fails_cleanly(client, sql):
    assert isinstance(await outcome(client, sql), QueryFailed)


PIECES = [*"ft.*(),;'\"\n1=员[]\\", "FROM", "AS", "IN", "$$", "--", "/*", "*/", "::", "E'", "U&'"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=10))
def test_any_text_is_read_or_refused(pieces):
    try:
        statement = parse_one("SELECT " + " ".join(pieces))
        found = references([statement.tree])
    except QueryFailed:
        return
    # What is sent, in its parentheses, names just what was checked.
    wrapped = references([parse_one(f"(\n{statement.sql}\n)").tree])
    assert wrapped.calls == found.calls
    assert [name for _, name in wrapped.relations] == [name for _, name in found.relations]


async def test_every_gold_query_runs(connect, postgres):
    folder = shared_path("data/sql")
    gold = {}
    for file in sorted(folder.glob("*.jsonl")):
        for conversation in map(json.loads, file.read_text().splitlines()):
            queries = gold.setdefault(conversation["db"], set())
            queries.update(sql for turn in conversation["turns"] for sql in turn["gold"])
    assert gold
    for name, queries in gold.items():
        client = connect(postgres.create_database((folder / f"databases/{name}.sql").read_text()))
        for sql in sorted(queries):
            assert (await client.result(sql)).rows, sql
