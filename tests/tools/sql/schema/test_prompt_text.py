import json

import pytest

from tests.support.shared import shared_path

FILLER = "".join(f"CREATE TABLE misc_{n} (n int, remark text);" for n in range(120))
WIDE = f"""{FILLER}
CREATE TABLE organisationunit (id int PRIMARY KEY);
CREATE TABLE "InvoiceLine" (n int);
CREATE TABLE categories (n int);
CREATE TABLE t17 (n int); COMMENT ON TABLE t17 IS 'Refunded payments';
CREATE TABLE t18 (n int); COMMENT ON COLUMN t18.n IS '库存数量';
CREATE TABLE 员工档案 (n int);
CREATE TABLE t19 AS SELECT 'Reykjavík' AS c;
CREATE TABLE authors (id int PRIMARY KEY);
CREATE TABLE books (id int PRIMARY KEY);
CREATE TABLE x1 (id int PRIMARY KEY, a int REFERENCES authors);
CREATE TABLE x2 (x int REFERENCES x1, b int REFERENCES books);
CREATE TABLE depots (id int); CREATE TABLE trucks (depot_id int);
CREATE SCHEMA hr; CREATE VIEW hr."Pay" AS SELECT 1 AS n;
"""


@pytest.fixture(scope="module")
def wide_url(postgres):
    return postgres.create_database(WIDE)


async def test_a_small_schema_is_whole_and_the_same_for_every_question(client):
    first = await client.shown("Sales by region")
    assert first == await client.shown("Sales by region", "员工", used=["sales_data"])
    assert not first.picked
    assert all(table.label in first.stable for table in (await client.catalog.current()).tables)


async def test_tables_are_picked_by_whatever_the_question_shares_with_them(connect, wide_url):
    client = connect(wide_url)
    for question, labels in {
        "How many organization units?": ["organisationunit"],
        "Count the invoice lines": ['"InvoiceLine"'],
        "Which category is largest?": ["categories"],
        "Any refunds?": ["t17"],
        "还有多少库存？": ["t18"],
        "有多少员工？": ['"员工档案"'],
        "What about reykjavik?": ["t19"],
        "Books by author": ["books", "authors", "x1", "x2"],
        "Where are the trucks?": ["trucks", "depots"],
    }.items():
        stable, picked, *_ = await client.shown(question, max_tokens=400)
        assert "133 tables and 1 view in 2 schemas" in stable
        assert all(f"TABLE {label} (" in picked for label in labels), question
        assert "TABLE misc" not in picked
    assert "TABLE misc_97 (" in (await client.shown("What is in misc_97?", max_tokens=400)).picked
    followed = await client.shown("?", "And last year?", used=["hr.Pay", "gone"], max_tokens=400)
    assert 'VIEW hr."Pay" (' in followed.picked


async def test_the_budget_is_kept(connect, wide_url):
    client = connect(wide_url)
    for tokens in range(100, 2500, 150):
        text = await client.shown("misc remarks of 员工", max_tokens=tokens)
        assert len(text.text.encode()) <= tokens * 3


async def test_more_tables_can_be_looked_up(connect, wide_url):
    client = connect(wide_url)
    found = await client.use("describe_tables", search="invoiceline, HR.pay")
    assert found.splitlines()[:2] == [
        'TABLE "InvoiceLine" (n integer) [empty]',
        'VIEW hr."Pay" (n integer) [<100 rows]',
    ]
    assert (await client.use("describe_tables", search="refund")).startswith("TABLE t17 (")
    assert "TABLE trucks (" in await client.use("describe_tables", search="turcks")
    assert "No table matches" in await client.use("describe_tables", search="")


async def test_dhis2(connect, postgres):
    url = postgres.create_database(shared_path("data/sql/databases/dhis2.sql").read_text())
    client = connect(url)
    question = "How many tracked entity instances does each organisation unit have?"
    first = await client.shown(question)
    assert "473 tables" in first.stable
    assert len(json.dumps(first.text)) < 23_000
    tables = (await client.catalog.current()).by_label
    used = ["trackedentityinstance", "organisationunit"]
    assert all(tables[name].describe() in first.picked for name in used)

    changed = await client.shown(question, "Which SQL views are there?", used=used)
    assert tables["sqlview"].describe() in changed.picked

    client.admin("CREATE TABLE vaccine_fridges (litres int)")
    assert "TABLE vaccine_fridges (" in (await client.shown("How many fridges?")).picked
