"""Row counts, dates, nulls, JSON keys and arrays. The contract suite has the other engines."""

import re
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from psycopg2.extensions import make_dsn

from config.access import Rights
from tools.sql.schema.tables import Table, TableColumn
from tools.sql.schema.values.facts import rows_note, without_rough_figures
from tools.sql.schema.values.identifiers import are_identifiers

WARNING = "The price on the public list. " * 15 + "Never use this for MRR."
COMPANY = f"""
CREATE TABLE accounts (created timestamptz, deleted date, legacy int, price int, meta jsonb,
    raw text, tags text[], by_owner json, contacts text[]);
COMMENT ON COLUMN accounts.price IS '{WARNING}';
INSERT INTO accounts SELECT timestamptz '2023-01-15' + n * interval '1 day',
    CASE WHEN n = 1 THEN date 'infinity' END, NULL, 1,
    '{{"planTier": "Pro", "seats": 3, "password": "hush", "firstName": "Ada",
       "items": [{{"sku": "a"}}], "billing": {{"cycle": "annual"}}, "flags": ["sso"]}}',
    '{{"utmSource": "ads"}}', '{{vip,beta}}', json_build_object('owner' || n, 1),
    '{{ada@example.com}}'
FROM generate_series(1, 200) n;
CREATE TABLE api_tokens AS SELECT jsonb '{{"hush": 1}}' AS scopes, date '2001-01-01' AS made;
CREATE TABLE unused (n int);
"""


@pytest.fixture(scope="module")
def company_url(postgres):
    return postgres.create_database(COMPANY)


async def test_the_prompt_has_the_facts_and_nothing_private(connect, company_url):
    client = connect(company_url)
    text = (await client.shown("?")).text
    for expected in (
        "created timestamptz [dates: 2023-01 to 2023-08], ",
        "deleted date [mostly null] [dates: infinity], legacy integer [always null], ",
        f"/* {WARNING} */",
        "[JSON keys: billing.cycle, firstName, flags[], items[].sku, password, planTier, seats] "
        "[elements of flags: 'sso'], raw text [JSON keys: utmSource], ",
        "tags text[] [elements: 'beta', 'vip'], by_owner json, contacts text[]) [~200 rows]",
        "TABLE api_tokens (scopes jsonb, made date) [<100 rows]",
        "TABLE unused (n integer) [empty]",
    ):
        assert expected in text
    assert "2023" not in without_rough_figures(text) and "200" not in without_rough_figures(text)
    assert "[~200 rows]" in await client.use("describe_tables", search="accounts")

    tight = (await client.shown("?", max_tokens=290)).text
    assert WARNING in tight and "JSON keys" not in tight


async def test_integer_codes_are_listed_but_not_keys_amounts_or_secrets(connect, postgres):
    url = postgres.create_database(
        "CREATE TABLE kinds (id int PRIMARY KEY); INSERT INTO kinds VALUES (0), (1);"
        "CREATE TABLE bills (state smallint, kind int REFERENCES kinds, cents int, n int, pin int);"
        "INSERT INTO bills SELECT (ARRAY[7, -1, 40, NULL])[1 + n % 4], n % 2, 4900, n, n % 3 "
        "FROM generate_series(1, 60) n"
    )
    text = (await connect(url).shown("?")).text
    assert "state smallint [values: -1, 7, 40], " in text and text.count("[values") == 1
    assert "40" not in without_rough_figures(text)


async def test_numbers_that_may_be_dates_have_their_raw_range(connect, postgres):
    url = postgres.create_database(
        "CREATE TABLE hits (s int PRIMARY KEY, ms bigint, exact float8, day int, unset bigint, "
        "cents int, paid money, phone bigint, odd numeric);"
        "INSERT INTO hits SELECT t, t * 1000::bigint, t + 0.5, "
        "to_char(to_timestamp(t), 'YYYYMMDD')::int, t * (n % 2), n * 1000, t, t, 'NaN' "
        "FROM generate_series(1, 200) n, LATERAL (SELECT 1673740800 + n * 86400 AS t) s"
    )
    text = (await connect(url).shown("?")).text
    assert re.findall(r"(\w+) [\w ]+ \[range: (.*?)\]", text) == [
        ("s", "1.674e9 to 1.691e9"),
        ("ms", "1.674e12 to 1.691e12"),
        ("exact", "1.674e9 to 1.691e9"),
        ("day", "202301xx to 202308xx"),
        ("unset", "0 to 1.691e9"),
    ]
    assert "1.674" not in without_rough_figures(text)


async def test_the_prompt_is_the_same_after_more_rows(connect, postgres):
    url = postgres.create_database(COMPANY)
    client = connect(url)
    before = await client.shown("?")
    client.admin("INSERT INTO accounts SELECT * FROM accounts WHERE deleted IS NULL LIMIT 40")
    client.admin("INSERT INTO accounts (created) VALUES ('2023-08-30')")
    assert await connect(url).shown("?") == before


async def test_a_filter_on_json_or_an_array_that_finds_nothing(connect, company_url):
    client = connect(company_url)
    await client.shown("?")

    async def reply(condition, client=client):
        return (await client.call(f"SELECT 1 FROM accounts a WHERE {condition}")).content

    for condition, hint in {
        "meta->>'plan_tier' = 'Pro'": "no key 'plan_tier'. The nearest keys: planTier.",
        """a."meta" @> '{"plantier": "Pro"}'""": "keys: planTier.",
        "meta ? 'plan_tier'": "keys: planTier.",
        "meta['PlanTier'] IS NOT NULL": "keys: planTier.",
        "jsonb_path_exists(meta, '$.plan_tier')": "keys: planTier.",
        "(meta->>'seat')::int > 1": "keys: seats.",
        "meta->>'cycle' = 'annual'": "keys: billing.cycle.",
        "meta #>> '{billing,term}' = 'x'": "meta at billing has no key 'term'. Its keys: cycle.",
        "jsonb_extract_path_text(meta, 'billing', 'cycel') = 'x'": "keys: billing.cycle.",
        "meta->'items'->0->>'SKU' = 'a'": "keys: items.sku.",
        "meta->>'planTier' IN ('pro')": "no value 'pro'. The nearest stored values: 'Pro'.",
        "meta->'flags' ? 'SSO'": "values: 'sso'.",
        "raw::json->>'utm_source' = 'ads'": "keys: utmSource.",
        "tags @> ARRAY['Beta']": "values: 'beta'.",
        "tags && '{VIP}'": "values: 'vip'.",
    }.items():
        assert hint in await reply(condition), condition
    for condition in (
        "coalesce(meta->>'planTier', 'none') = 'x' OR meta->>'seats' = '4'",
        "meta->>'password' = 'hus' OR meta->>'firstName' = 'ada'",
        "'ada@example.co' = ANY(contacts) OR by_owner->>'owner' = '1'",
    ):
        assert "no rows" in (text := await reply(condition)) and "Query again" not in text
    blind = connect(company_url, rights=Rights(send_rows_to_model=False))
    assert "planTier" not in await reply("meta->>'plan_tier' = 'Pro'", blind)


async def test_row_security_applies_to_every_fact(connect, postgres):
    role = f"reader_{uuid4().hex}"
    url = postgres.create_database(
        f"CREATE ROLE {role} LOGIN PASSWORD 'pw'; CREATE TABLE t (own bool, day date, meta json);"
        """INSERT INTO t VALUES (true, '2024-05-01', '{"mine": 1}');"""
        """INSERT INTO t SELECT false, '1999-01-01', '{"theirs": 1}' FROM generate_series(1, 99);"""
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (own);"
        f"GRANT SELECT ON t TO {role}; CREATE INDEX ON t (day); ANALYZE t"
    )
    text = (await connect(make_dsn(url, user=role, password="pw")).shown("?")).text
    expected = "TABLE t (own boolean, day date [dates: 2024-05], meta json [JSON keys: mine])"
    assert text.splitlines()[1] == expected


def test_identifiers_are_told_from_categories():
    def judged(name, values):
        column = TableColumn(name, name, "text", "text")
        table = Table("public", "t", "t", "public.t", "table", None, (column,))
        return are_identifiers(table, column, values.split())

    for name, values in {
        "invoice": "INV-2024-001 INV-2024-002",
        "bill": " ".join(f"B{n}" for n in range(17)),
        "order_no": "A7 B9",
        "customer": "C001 C002",
        "stripe": "cus_9s6XKzk2 cus_4QFJOjw2",
        "batch": "550e8400-e29b-41d4-a716-446655440000",
        "订单编号": "甲1 甲2",
    }.items():
        assert judged(name, values), name
    for name, values in {
        "plan_id": "free pro",
        "period": "2024-Q1 2024-Q2 FY2025 2023 2024-01 2024-01-31",
        "status": "200 404 500",
        "size": "1-10 11-50 51-200 201-1000 1000+",
        "tier": "tier1 tier2 tier3",
        "version": "v1.2 v2.0",
        "storage": "128GB 256GB 1080p",
        "paid": "0 1",
    }.items():
        assert not judged(name, values), name


@settings(derandomize=True, deadline=None)
@given(st.integers(100, 10**12))
def test_a_row_count_is_near_and_rarely_changes(rows):
    told = int("".join(filter(str.isdigit, rows_note(rows))))
    assert 1 / 1.6 < told / rows < 1.6
    assert len({rows_note(rows * (1 + step / 20)) for step in range(20)}) <= 2
