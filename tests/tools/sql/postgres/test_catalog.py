import asyncio
from contextlib import closing
from uuid import uuid4

import psycopg2
import pytest
from psycopg2.extensions import make_dsn

from tests.support.servers import private_postgres

SHOP = """
CREATE TYPE state AS ENUM ('new', 'it''s done');
CREATE DOMAIN price AS numeric;
CREATE TABLE "user" (id int PRIMARY KEY, "Name" varchar(9) UNIQUE, secret text);
COMMENT ON TABLE "user" IS E'People\\nwho buy';
CREATE TABLE orders (id int, day date, who int REFERENCES "user", state state, cost price,
    PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
COMMENT ON COLUMN orders.cost IS '金额';
CREATE TABLE orders_rest PARTITION OF orders DEFAULT;
CREATE SCHEMA "Old";
CREATE TABLE "Old".lines (id int, day date, FOREIGN KEY (id, day) REFERENCES orders);
CREATE VIEW names AS SELECT "Name" FROM "user";
CREATE MATERIALIZED VIEW counts AS SELECT count(*) FROM orders;
CREATE FOREIGN DATA WRAPPER nothing;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
CREATE FOREIGN TABLE far (at timestamp) SERVER nowhere;
CREATE TABLE pg_class ();
"""


@pytest.fixture(scope="module")
def shop_url(postgres):
    return postgres.create_database(SHOP)


def lines(schema):
    return [schema.summary(), *(table.describe() for table in schema.tables)]


async def test_the_description(connect, shop_url):
    schema = await connect(shop_url).catalog.current()
    assert lines(schema) == [
        "The database has 5 tables and 2 views in 2 schemas "
        "(public: 4 tables and 2 views; Old: 1 table).",
        "MATERIALIZED VIEW counts (count bigint)",
        "FOREIGN TABLE far (at timestamp)",
        'VIEW names ("Name" varchar(9))',
        'PARTITIONED TABLE orders (id integer, day date, who integer REFERENCES "user"(id), '
        "state public.state ENUM('new', 'it''s done'), cost numeric /* 金额 */, "
        "PRIMARY KEY (id, day))",
        'TABLE "user" (id integer PRIMARY KEY, "Name" varchar(9) UNIQUE, secret text) '
        "/* People who buy */",
        'TABLE "Old".lines (id integer, day date, '
        "FOREIGN KEY (id, day) REFERENCES orders(id, day))",
        "TABLE public.pg_class ()",
    ]
    kinds = [column.kind for column in schema.tables[3].columns]
    assert kinds == ["number", "time", "number", "text", "number"]


async def test_only_what_the_role_may_read_is_listed(connect, shop_url):
    role = f"reader_{uuid4().hex}"
    connect(shop_url).admin(
        f"CREATE ROLE {role} LOGIN PASSWORD 'pw'; GRANT SELECT ON \"Old\".lines TO {role};"
        f'GRANT SELECT ("Name") ON "user" TO {role}; GRANT SELECT (who) ON orders_rest TO {role}'
    )
    schema = await connect(make_dsn(shop_url, user=role, password="pw")).catalog.current()
    assert lines(schema)[1:] == [
        "TABLE orders_rest (who integer)",
        'TABLE "user" ("Name" varchar(9) UNIQUE) /* People who buy */',
    ]


async def test_changes_are_noticed_and_nothing_else_causes_a_reading(connect, postgres):
    client = connect(postgres.create_database("CREATE TYPE e AS ENUM (); CREATE TABLE t (a e)"))
    first, *others = await asyncio.gather(*(client.catalog.current() for _ in range(20)))
    assert all(each is first for each in others)
    client.admin("INSERT INTO t VALUES (NULL); CREATE TEMP TABLE scratch (n int PRIMARY KEY)")
    assert (await client.catalog.snapshot(max_age=0)).schema is first
    for change, sign in {
        "ALTER TABLE t RENAME a TO b": "(b ",
        "COMMENT ON TABLE t IS 'note'": "note",
        "ALTER TYPE e ADD VALUE 'x'": "'x'",
        "ALTER TABLE t ADD UNIQUE (b)": "UNIQUE",
    }.items():
        client.admin(change)
        assert sign in lines((await client.catalog.snapshot(max_age=0)).schema)[1]
    client.admin("DROP TABLE t")
    async with asyncio.timeout(30):
        while (await client.catalog.current()).tables:
            await asyncio.sleep(0.1)


async def test_upkeep_and_temporary_objects_cause_no_reading(connect):
    async with private_postgres() as server:  # others' GRANTs of roles would count as changes
        client = connect(
            server.create_database(
                "CREATE TABLE t (id serial PRIMARY KEY, note text); CREATE ROLE reader;"
                "CREATE MATERIALIZED VIEW m AS TABLE t; CREATE UNIQUE INDEX ON m (id)"
            )
        )
        known = await client.catalog.snapshot(max_age=0)
        with closing(psycopg2.connect(client.url)) as other:
            other.autocommit = True
            for upkeep in (
                *("TRUNCATE t RESTART IDENTITY", "VACUUM FULL t", "VACUUM (FREEZE, ANALYZE)"),
                *("REFRESH MATERIALIZED VIEW m", "REFRESH MATERIALIZED VIEW CONCURRENTLY m"),
                *("REINDEX TABLE CONCURRENTLY t", "CLUSTER t USING t_pkey"),
                *("CREATE INDEX ON t (note)", "ALTER TABLE t SET (fillfactor = 50)"),
                "CREATE TEMP TABLE s (n serial PRIMARY KEY); COMMENT ON TABLE s IS 'scratch'",
                "CREATE TEMP VIEW v AS TABLE s; CREATE TEMP TABLE child () INHERITS (t)",
                "CREATE FUNCTION pg_temp.f() RETURNS int LANGUAGE sql AS 'SELECT 1'",
            ):
                other.cursor().execute(upkeep)
                assert await client.catalog.snapshot(max_age=0) is known, upkeep
        for change in (
            *("ALTER TABLE t RENAME TO u", "GRANT SELECT ON u TO reader"),
            *("GRANT SELECT (id) ON m TO reader", "ALTER TABLE u OWNER TO reader"),
            *("ALTER TABLE u ENABLE ROW LEVEL SECURITY", "CREATE POLICY p ON u USING (true)"),
            *("CREATE SCHEMA s", "ALTER TABLE u SET SCHEMA s", "CREATE VIEW v AS SELECT 1 AS n"),
            *("CREATE OR REPLACE VIEW v AS SELECT 2 AS n", "ALTER TABLE s.u ADD n int"),
            "ALTER TABLE s.u DROP CONSTRAINT t_pkey",
        ):
            client.admin(change)
            before, known = known, await client.catalog.snapshot(max_age=0)
            assert known is not before, change
