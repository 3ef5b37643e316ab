import pytest

from tools.sql.errors import Costly

PAIRS = "generate_series(1, {0}) a, generate_series(1, {0}) b"


async def test_a_costly_query_waits_for_approval(connect, database_url):
    client = connect(database_url, sql_approval_cost=100)
    # It would fail on its first row, had it run.
    with pytest.raises(Costly):
        await client.call(f"SELECT sum(1 / (a - b)) FROM {PAIRS.format(300)}")
    with pytest.raises(Costly) as caught:
        await client.call(f'SELECT count(id) FROM "Order Items", {PAIRS.format(300)}')
    assert caught.value.sql.startswith('SELECT count("Id")')
    assert caught.value.cost > 100
    message = await client.call(caught.value.sql, approved=True)
    assert "90000" in message.content
    assert message.artifact["rows"] == 1


async def test_only_the_rows_that_are_fetched_count(connect, database_url):
    client = connect(database_url, sql_max_rows=50)
    sql = f"SELECT a, b FROM {PAIRS.format(100_000)}"
    assert (await client.call(sql)).artifact["rows"] == 50
    with pytest.raises(Costly):
        await client.call(f"{sql} ORDER BY a + b")


async def test_a_plan_that_is_switched_off_adds_no_cost(connect, database_url):
    client = connect(f"{database_url}?options=-cenable_seqscan%3Doff")
    assert await client.cell("SELECT count(*) FROM canary") == "1"
