from uuid import uuid4

import pytest
from psycopg2.extensions import make_dsn

from config.access import Rights
from config.file import ConfigFile
from config.settings import Settings
from docmind.cli.doctor.database import database_checks

SUFFIX = uuid4().hex[:8]
READER, OWNER, TEAM, OTHER = (f"{name}_{SUFFIX}" for name in ("reader", "owner", "team", "other"))
SECURED = ("closed", "forced", "half", "open", "narrowed", "writable", "mine", "parent", "leaf")
SETUP = f"""
GRANT CREATE ON SCHEMA public TO {OWNER}; SET ROLE {OWNER};
CREATE TABLE plain AS SELECT generate_series(1, 4) AS n;
{"".join(f"CREATE TABLE {name} AS TABLE plain;" for name in SECURED[:-2])}
CREATE TABLE parent (n int) PARTITION BY RANGE (n); CREATE TABLE part PARTITION OF parent DEFAULT;
CREATE TABLE root (n int); CREATE TABLE leaf () INHERITS (root);
INSERT INTO parent TABLE plain; INSERT INTO leaf TABLE plain;
{"".join(f"ALTER TABLE {name} ENABLE ROW LEVEL SECURITY;" for name in SECURED)}
ALTER TABLE forced FORCE ROW LEVEL SECURITY;
CREATE POLICY p ON closed TO {OTHER} USING (true);
CREATE POLICY p ON half USING (n > 2);
CREATE POLICY p ON open FOR SELECT TO {TEAM} USING (true);
CREATE POLICY p ON narrowed USING (true); CREATE POLICY r ON narrowed AS RESTRICTIVE USING (n = 1);
CREATE POLICY p ON writable FOR UPDATE USING (true);
CREATE VIEW as_owner AS TABLE closed;
CREATE VIEW as_forced_owner AS TABLE forced;
CREATE VIEW as_invoker WITH (security_invoker = on) AS TABLE closed;
CREATE VIEW over_invoker AS TABLE as_invoker;
CREATE MATERIALIZED VIEW stored AS TABLE as_invoker;
CREATE FUNCTION called() RETURNS SETOF int LANGUAGE sql AS 'TABLE closed';
CREATE FUNCTION defined() RETURNS SETOF int LANGUAGE sql SECURITY DEFINER AS 'SELECT called()';
CREATE VIEW calling AS SELECT called();
RESET ROLE; REVOKE CREATE ON SCHEMA public FROM {OWNER};
GRANT SELECT ON ALL TABLES IN SCHEMA public TO {READER}, {OTHER};
ALTER TABLE mine OWNER TO {TEAM};
"""
NAMED = {
    **{name: [name] for name in ("closed", "forced", "half", "narrowed", "writable")},
    **{name: [name] for name in ("parent", "leaf")},
    **{name: [] for name in ("plain", "open", "mine", "part", "root", "as_owner", "stored")},
    **{name: ["closed"] for name in ("as_invoker", "over_invoker", "called()", "calling")},
    "as_forced_owner": ["forced"],
    "defined()": [],
    "(SELECT defined() INTERSECT ALL SELECT called()) both_ways": ["closed"],
}


@pytest.fixture(scope="module")
def roles(postgres):
    postgres.execute(
        f"CREATE ROLE {OWNER}; CREATE ROLE {TEAM}; CREATE ROLE {OTHER};"
        f"CREATE ROLE {READER} LOGIN PASSWORD 'pw' IN ROLE {TEAM}"
    )


@pytest.fixture
def url(postgres, roles):
    return postgres.create_database(SETUP)


async def named(client, source):
    return (await client.call(f"SELECT count(*) FROM {source}")).artifact["row_security"]


async def test_a_table_is_named_exactly_when_postgresql_hides_rows(connect, url):
    login = connect(make_dsn(url, user=READER, password="pw"))
    for client in (login, connect(url, rights=Rights(role=READER))):
        for source, names in NAMED.items():
            assert await named(client, source) == names, source
            assert (await client.cell(f"SELECT count(*) FROM {source}") != "4") == bool(names)
    assert "row security applies to closed" in (await login.call("TABLE closed")).content
    assert "row security" not in (await login.call("TABLE open")).content
    assert await named(connect(url), "forced") == []  # a superuser


async def test_a_table_that_the_profile_may_not_know_goes_by_its_view(connect, url):
    listed = connect(url, rights=Rights(role=READER, tables=("over_invoker",)))
    reply = await listed.call("TABLE over_invoker")
    assert reply.artifact["row_security"] == ["over_invoker"] and "closed" not in reply.content
    listed.admin(f"REVOKE SELECT ON forced FROM {READER}")
    ungranted = connect(make_dsn(url, user=READER, password="pw"))
    assert await named(ungranted, "as_forced_owner") == ["as_forced_owner"]


async def test_a_change_counts_at_once(connect, url):
    owner, role = connect(url), f"late_{uuid4().hex}"
    owner.admin(f"CREATE ROLE {role} LOGIN PASSWORD 'pw'; GRANT SELECT ON plain TO {role}")
    client = connect(make_dsn(url, user=role, password="pw"))
    assert await named(client, "plain") == []
    owner.admin("ALTER TABLE plain ENABLE ROW LEVEL SECURITY")
    assert await named(client, "plain") == ["plain"]
    owner.admin(f"ALTER ROLE {role} BYPASSRLS")
    assert await named(client, "plain") == []


async def test_a_table_is_named_when_the_result_is_too_large_to_fetch(connect, url):
    client = connect(url, rights=Rights(role=READER), sql_max_bytes=1000)
    reply = await client.call("SELECT repeat('x', 600), (SELECT count(*) FROM closed) FROM plain")
    assert (reply.artifact["truncated"], reply.artifact["row_security"]) == (True, ["closed"])


async def test_the_evidence_says_whether_rows_were_cut_off(connect, url):
    client = connect(url, sql_max_rows=3)
    assert (await client.call("TABLE plain")).artifact["truncated"]
    assert not (await client.call("TABLE plain LIMIT 3")).artifact["truncated"]


async def test_the_doctor_names_the_tables_and_a_fix_that_works(connect, url, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", url)

    async def checks(url, **profiles):
        found = await database_checks(
            Settings(database_url=url, file=ConfigFile(profiles=profiles))
        )
        return [check for check in found if check.name.startswith("Row security")]

    login = make_dsn(url, user=READER, password="pw")
    empty, partial = await checks(login)
    assert "closed, forced, leaf, parent, writable: every count there is 0" in empty.found
    assert partial.found.endswith("in half, narrowed")
    connect(url).admin(empty.fix[empty.fix.index("CREATE POLICY") : empty.fix.index(";")])
    assert "closed" not in (await checks(login))[0].found
    [check] = await checks(url, east={"role": OTHER, "tables": ["closed", "open"]})
    assert check.name.endswith("east") and f"lets {OTHER} read open:" in check.found
