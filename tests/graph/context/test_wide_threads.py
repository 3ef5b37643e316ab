"""A thread on a schema that is too wide to be shown whole."""

import json

import psycopg2
import pytest

from tests.support.model import query, say
from tests.support.service import asking

COLUMNS = ", ".join(f"measure_{letter} numeric" for letter in "abcdefgh")
WIDE = "CREATE TABLE sales (region text); CREATE TABLE trucks (plate text);" + "".join(
    f"CREATE TABLE {name}_{n} ({COLUMNS});" for name in ("ledger", "stock") for n in range(60)
)


@pytest.fixture
def env(env, postgres, model):
    model.respond = say("Fine.")
    return env | {"DATABASE_URL": postgres.create_database(WIDE), "LLM_CONTEXT_TOKENS": "6000"}


def texts(request):
    return [message["content"] for message in request["messages"]]


async def test_a_follow_up_brings_its_tables_and_leaves_the_start_alone(env, model):
    async with asking(env) as ask:
        await ask("Sales by region?")
        model.script(query("SELECT * FROM trucks"))
        await ask("And the trucks?")
    async with asking(env) as ask:  # any worker writes the same prompt
        await ask("And ledger_17?")
        first, *later = map(texts, model.requests)
        for before, after in zip([first, *later], later, strict=False):
            assert after[: len(before)] == before
        assert "TABLE trucks (" in later[0][-1] and "TABLE trucks (" not in first[0]
        assert later[-1][-1].splitlines()[1].startswith("TABLE ledger_17 (")

        with psycopg2.connect(env["DATABASE_URL"]) as admin:
            admin.cursor().execute("ALTER TABLE trucks RENAME plate TO licence")
        admin.close()
    async with asking(env) as ask:
        await ask("The trucks again?")
    assert "TABLE trucks (licence text" in json.dumps(model.requests[-1])
    assert "plate text" not in json.dumps(model.requests[-1])


async def test_a_subject_too_large_to_add_is_picked_afresh(env, model):
    async with asking(env) as ask:
        for question in ("The ledgers?", "The stocks?", "Thanks"):
            await ask(question)
    post_logs, stocks, thanks = map(texts, model.requests)
    assert "TABLE stock_" in stocks[0] and "TABLE stock_" not in post_logs[0]
    assert stocks[-1] == "The stocks?" and thanks[: len(stocks)] == stocks


async def test_a_table_in_use_outlives_the_turn_that_brought_it(env, model):
    async with asking(env) as ask:
        await ask("Sales by region?")
        for number in range(14):
            model.script(query("SELECT count(*) FROM trucks"), say("None at all. " * 70))
            await ask("And now?" if number else "How many trucks?")
    assert "Earlier in this conversation" in texts(model.requests[-1])[1]
    assert len({texts(request)[0] for request in model.requests}) == 1
    for request in model.requests[1:]:
        assert json.dumps(request).count("TABLE trucks (") == 1


async def test_a_follow_up_keeps_the_tables_of_a_query_too_large_to_remember(env, model):
    many = (
        "SELECT n, md5(n::text), sha256(n::text::bytea)::text "
        "FROM generate_series(1, 60) n LEFT JOIN trucks ON true"
    )
    async with asking(env | {"LLM_CONTEXT_TOKENS": "3000"}) as ask:
        await ask("The ledgers?")
        model.script(query(many), say("Many."), query("SELECT 1"))
        await ask("List the trucks")
        await ask("Only the red ones")
    *_, first, second = map(texts, model.requests)
    assert len(first) == 2 and "Earlier in this conversation" in first[1]
    assert "TABLE trucks (" in "".join(first) and second[:2] == first
