import logging

import pytest

from config.access import Rights
from tests.tools.sql.postgres.differential import SETUP, compare
from tools.sql.errors import QueryFailed, Refused, RoleUnusable
from tools.sql.lookup_tools import FindValues
from tools.sql.plan_check import PlanCheck

COMPANY = """
CREATE SCHEMA hr; CREATE SCHEMA vault; CREATE EXTENSION tablefunc;
CREATE TYPE grade AS ENUM ('junior', 'senior');
CREATE TABLE vault.mergers (id int PRIMARY KEY, target text);
INSERT INTO vault.mergers VALUES (1, 'Initech');
CREATE TABLE hr.people (id int PRIMARY KEY, "Name" text, salary int, team text, rating text,
    level grade, yearly int GENERATED ALWAYS AS (salary * 12) STORED,
    deal int REFERENCES vault.mergers, UNIQUE (team, salary));
COMMENT ON TABLE hr.people IS 'Staff and their salary';
COMMENT ON COLUMN hr.people.team IS 'Where they work';
INSERT INTO hr.people VALUES (1, 'Ann', 7001, 'east', 'poor', 'junior'),
    (2, 'Bob', 7002, 'west', 'stellar', 'senior');
CREATE TABLE hr.interns (school text) INHERITS (hr.people);
CREATE TABLE hr.changes (at date, before hr.people);
CREATE TABLE pay (year int, bonus int) PARTITION BY LIST (year);
CREATE TABLE pay_1 PARTITION OF pay FOR VALUES IN (1);
CREATE TABLE pay_2 PARTITION OF pay FOR VALUES IN (2);
CREATE TABLE vault.bids (n int) PARTITION BY LIST (n);
CREATE TABLE bids_1 PARTITION OF vault.bids FOR VALUES IN (1);
CREATE TABLE vault.date (d date);
CREATE TABLE "Teams" (team text); INSERT INTO "Teams" VALUES ('east');

CREATE VIEW names AS SELECT id, "Name" FROM hr.people;
CREATE VIEW wages AS SELECT salary AS wage FROM hr.people;
CREATE VIEW rewrapped AS SELECT wage FROM wages;
CREATE VIEW dump AS SELECT id, to_json(p)::text AS doc FROM hr.people p;
CREATE VIEW targets AS SELECT target FROM vault.mergers;
CREATE MATERIALIZED VIEW frozen AS SELECT rating AS mark FROM hr.people;
CREATE VIEW payroll AS SELECT team, sum(salary) AS total FROM hr.people GROUP BY 1;
CREATE VIEW directory AS SELECT id, team, salary FROM hr.people;
CREATE VIEW deals AS SELECT count(*) FROM vault.mergers;
CREATE FUNCTION worst() RETURNS text LANGUAGE sql SECURITY DEFINER
    AS 'SELECT min(rating) FROM hr.people';
CREATE VIEW called AS SELECT worst();
CREATE MATERIALIZED VIEW called_once AS SELECT worst();
CREATE FUNCTION top() RETURNS int LANGUAGE plpgsql SET search_path = hr
    AS 'BEGIN RETURN (SELECT max(salary) FROM people); END';
CREATE FUNCTION heads() RETURNS bigint LANGUAGE plpgsql SET search_path = hr
    AS 'BEGIN RETURN (SELECT count(p.id) FROM people p); END';
CREATE FUNCTION shown(anyelement) RETURNS text LANGUAGE sql AS 'SELECT $1::text';
CREATE FUNCTION earns(int, int) RETURNS bool RETURN top() > $2;
CREATE OPERATOR >>> (function = earns, leftarg = int, rightarg = int);
CREATE DOMAIN person AS hr.people;

CREATE TABLE orders (region text, client text, margin int);
INSERT INTO orders SELECT 'west', 'Umbrella', n FROM generate_series(1, 30000) n;
INSERT INTO orders SELECT 'east', 'Acme', n FROM generate_series(1, 3000) n;
ANALYZE orders;
CREATE ROLE "East ""Sales'";
GRANT SELECT (region, client) ON orders TO "East ""Sales'";
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY east ON orders USING (region = 'east');
CREATE FUNCTION as_login() RETURNS int SET role = none RETURN 1;
CREATE ROLE plain_login LOGIN PASSWORD 'plain';
"""
STAFF = Rights(
    tables=("public.*", "HR.*", "payroll", "public.directory", "deals"),
    hidden_columns=("hr.people.SALARY", "people.rat*", "pay_1.bonus"),
)
EAST = Rights(role="East \"Sales'")
SECRETS = ("salary", "rating", "yearly", "mergers", "vault", "700", "stellar", "poor", "initech")

REFUSED = """
SELECT salary FROM hr.people
SELECT yearly FROM hr.people
SELECT * FROM hr.people
TABLE hr.people
SELECT to_json(p) FROM hr.people p
SELECT p::text FROM hr.people p
SELECT (p).salary FROM hr.people p
SELECT salary(p) FROM hr.people p
SELECT c FROM hr.people p (a, b, c)
SELECT id FROM hr.people ORDER BY salary
SELECT rank() OVER w FROM hr.people WINDOW w AS (ORDER BY salary)
SELECT id FROM hr.people NATURAL JOIN (SELECT 7001 AS salary) guess
SELECT id FROM hr.people JOIN (SELECT 7001 AS salary) guess USING (salary)
SELECT x FROM hr.people, XMLTABLE('/a' PASSING xmlelement(name a, salary) COLUMNS x text PATH '.')
SELECT (SELECT (SELECT salary FROM (SELECT abs.* FROM abs(1)) s) FROM hr.people) \
FROM (SELECT 1 AS salary) abs
WITH mergers AS (SELECT id FROM vault.mergers) SELECT id FROM mergers
WITH wages AS (SELECT * FROM wages) SELECT * FROM wages
SELECT salary FROM hr.interns
SELECT before FROM hr.changes
SELECT bonus FROM pay
SELECT n FROM bids_1
SELECT * FROM rewrapped
SELECT doc FROM dump
SELECT * FROM targets
SELECT * FROM frozen
SELECT * FROM called
SELECT * FROM called_once
SELECT salary FROM directory
SELECT worst()
SELECT top()
SELECT 1 >>> 2
SELECT to_json(NULL::hr.people)
SELECT to_json(NULL::person)
SELECT hr._people('{}')
SELECT * FROM ts_stat('SELECT to_tsvector(rating) FROM hr.people')
SELECT * FROM crosstab('SELECT team, team, rating FROM hr.people') AS t (a text, b text)
SELECT most_common_vals FROM pg_stats
SELECT attname FROM pg_attribute
SELECT column_name FROM information_schema.columns
SELECT n::regclass FROM generate_series(16384, 17000) n
SELECT regtype(16400)
SELECT pg_get_viewdef('payroll')
SELECT format_type(16400, NULL)
SELECT pg_partition_root('bids_1')
SELECT table_to_xml('hr.people', true, true, '')
""".strip().splitlines()
MISTAKEN = [
    "SELECT salry FROM hr.people",
    "SELECT p.ratin FROM hr.people p",
    'SELECT "Salary" FROM hr.people',
    "SELECT `salary` FROM hr.people",
    "SELECT p.shown FROM hr.people p",
    "SELECT p.person FROM hr.people p",
    "SELECT target FROM merger",
    'SELECT id FROM "Vault"."Mergers"',
]
ALLOWED = {
    "SELECT count(*) FROM hr.people": "2",
    "SELECT EXISTS (SELECT 1 FROM hr.people WHERE team = 'east')": "t",
    "SELECT p.name FROM hr.people p ORDER BY id": "Ann",  # repaired, though name(p) is a function
    "SELECT id AS salary FROM hr.people ORDER BY salary DESC": "2",
    'SELECT to_json(s) FROM (SELECT id FROM hr.people NATURAL JOIN "Teams") s': '{"id":1}',
    "WITH wages AS (SELECT 5 AS salary) SELECT salary FROM wages": "5",
    "SELECT count(bonus) FROM pay_2": "0",
    "SELECT min(id) FROM names": "1",
    "SELECT sum(total) FROM payroll": "14003",
    "SELECT min(team) FROM directory": "east",
    "SELECT * FROM deals": "1",
    "SELECT heads()": "2",
    "SELECT '2026-01-02'::date": "2026-01-02",
}


@pytest.fixture(scope="session")
def company(postgres):
    return postgres.create_database(COMPANY)


def leaks(text, sql=""):
    return [each for each in SECRETS if each in text.lower() and each not in sql.lower()]


async def failure(client, sql):
    try:
        await client.call(sql)
    except QueryFailed as error:
        return error
    raise AssertionError(f"it ran: {sql}")


async def test_what_is_hidden_is_neither_reached_nor_named(connect, company):
    staff = connect(company, rights=STAFF)
    for sql in REFUSED + MISTAKEN:
        error = await failure(staff, sql)
        assert isinstance(error, Refused) or sql in MISTAKEN, sql
        assert not leaks(f"{error} {error.reason}", sql), sql
    star = await failure(staff, "SELECT * FROM hr.people")
    assert 'hr.people (id, "Name", team, level, deal)' in star.hint
    assert {sql: await staff.cell(sql) for sql in ALLOWED} == ALLOWED


async def test_the_model_is_shown_only_what_it_may_read(connect, company):
    staff = connect(company, rights=STAFF)
    text = (await staff.shown()).stable
    assert "[values: 'east', 'west'] /* Where they work */" in text
    text += await staff.use("describe_tables", search="people pay")
    text += await staff.use("find_values", phrase="poo")
    assert not leaks(text)
    snapshot = await staff.catalog.snapshot()
    assert not {"wages", "rewrapped", "dump", "targets", "frozen", "bids_1", "pay_2"} & set(
        snapshot.schema.by_label
    )
    assert {"salary", "mergers", "target", "wage"} <= snapshot.schema.concealed
    assert not {"id", "people", "name", "pay_2"} & snapshot.schema.concealed
    assert "information_schema" not in (await staff.shown(max_tokens=150)).stable


async def test_a_renamed_column_withholds_its_table_at_once(connect, postgres, caplog):
    url = postgres.create_database(
        'CREATE TABLE people (id int, salary int); CREATE TABLE "Sales" (); CREATE TABLE sales ();'
        'CREATE TABLE "Shops" (); CREATE VIEW everyone AS TABLE people'
    )
    rights = Rights(
        tables=("people", "everyone", "Sales", "shops", '"SHOPS"', '"*"'),
        hidden_columns=("people.salary", "staff.salary"),
    )
    client = connect(url, rights=rights)
    labels = ['"Sales"', '"Shops"', "everyone", "people"]
    assert list((await client.catalog.current()).by_label) == labels
    client.admin("ALTER TABLE people RENAME salary TO pay")
    with caplog.at_level(logging.WARNING):
        for sql in ("SELECT pay FROM people", "SELECT id FROM people", "TABLE everyone"):
            assert isinstance(await failure(client, sql), Refused)
            client.admin("COMMENT ON TABLE sales IS 'changed'")
    assert caplog.text.count("whole table is withheld") == 1
    entries = [problem.split("'")[1] for problem in await client.source.rule_problems()]
    assert entries == ["people.salary", "staff.salary", '"SHOPS"', '"*"']


async def test_a_role_brings_its_grants_and_row_security(connect, company):
    east = connect(company, rights=EAST, sql_pool_size=1)
    assert await east.cell("SELECT count(*) FROM orders") == "3000"
    login = await east.database.as_role(None).query("SELECT count(*) FROM orders")
    assert login.rows == (("33000",),)
    text = (await east.shown()).stable + await east.use("find_values", phrase="umbrela")
    text += (await east.call("SELECT table_name, column_name FROM information_schema.columns "
        "WHERE table_schema IN ('public', 'hr')")).content  # fmt: skip
    assert "Acme" in text
    for sql in (
        "SELECT margn FROM orders",
        "SELECT * FROM orders GROUP BY region, client",
        "SELECT id FROM hr.people",
        "SELECT relname FROM pg_class",
        "SELECT set_config('role', 'none', true)",
        "SELECT as_login()",
        "RESET ROLE",
    ):
        text += (await failure(east, sql)).hint or ""
    assert not [word for word in ("Umbrella", "west", "margin", "people") if word in text]


async def test_a_role_that_cannot_be_assumed_runs_nothing(connect, company):
    plain = f"postgresql://plain_login:plain@{company.partition('@')[2]}"
    for url, role in ((company, "nobody's"), (company, "none"), (plain, EAST.role)):
        client = connect(url, rights=Rights(role=role))
        with pytest.raises(RoleUnusable, match=r"docmind\.toml"):
            await client.database.query("SELECT 1")
        [problem] = await client.source.rule_problems()
        assert role in problem


async def test_sql_is_permitted_without_being_run(connect, company):
    cases = {
        "SELECT 1 / (length(region) - 4) FROM orders": [True, True],
        "SELECT margin FROM orders": [True, False],
        "SELECT salary FROM hr.people": [False, False],
        "SELECT target FROM vault.merger": [False, False],
    }
    clients = [connect(company, rights=rights) for rights in (STAFF, EAST)]
    for sql, expected in cases.items():
        assert [await PlanCheck(c.source).would_run(sql) for c in clients] == expected


async def test_no_stored_value_reaches_the_model_when_rows_are_withheld(connect, company):
    client = connect(company, rights=Rights(send_rows_to_model=False))
    sql = "SELECT team, salary FROM hr.people ORDER BY id"
    assert (await client.result(sql)).rows == (("east", "7001"), ("west", "7002"))
    text = (await client.call(sql)).content
    assert "2 rows. Columns: team, salary." in text
    text += (await client.call("SELECT id FROM hr.people WHERE team = 'East'")).content
    text += (await client.shown()).stable + await client.use("describe_tables", search="people")
    for wrong in ("team::int", "team::regclass", "level = 'top'", "to_date(team, 'YYYY')"):
        error = await failure(client, f"SELECT {wrong} FROM hr.people")
        text += f"{error} {error.reason}"
    assert not [word for word in ("east", "west", "700", "junior", "Ann", "Acme") if word in text]
    assert "nearest columns: team" in str(await failure(client, "SELECT teem FROM hr.people"))
    with pytest.raises(Exception, match="withheld"):
        await FindValues(source=client.source, values=client.schema_prompt.values).ainvoke("east")


async def test_a_reason_quotes_no_value(connect, company):
    error = await failure(connect(company), "SELECT team::int FROM hr.people")
    assert "east" in str(error)
    assert error.reason == "22P02 invalid_text_representation"


async def test_postgresql_denies_nothing_that_we_allow(postgres):
    outcomes = await compare(postgres.create_database(SETUP), 350, seed=7)
    assert outcomes["allowed", "denied"] == []
    assert min(len(outcomes["allowed", "granted"]), len(outcomes["refused", "denied"])) > 60
    assert len(outcomes["refused", "granted"]) < 0.15 * len(outcomes["allowed", "granted"])
