"""Each engine's own text for values. PostgreSQL's is tested from end to end, with the bots."""

import pytest

from config.access import Rights
from config.settings import Settings
from tests.support.engines import ADAPTERS
from tools.presentation.cells import readable_rows
from tools.sql.duckdb.runtime import DuckDB

pytest_plugins = ["tests.support.mysql", "tests.support.trino"]

EVERYWHERE = {
    "CAST(1097163 AS DECIMAL(20, 8))": "1,097,163.00",
    "TIMESTAMP '2026-06-02 00:00:00'": "2026-06-02",
    "TIMESTAMP '2026-06-02 14:30:00'": "2026-06-02 14:30",
}
NOT_IN_MYSQL = {
    "1 > 2": "no",
    "INTERVAL '36' HOUR": "1 d 12 h",
    "INTERVAL '14' MONTH": "1 y 2 mo",
    "CAST(TIMESTAMP '2026-06-02 14:30:00' AS TIMESTAMP WITH TIME ZONE)": "2026-06-02 14:30",
}


async def assert_readable(source, expected):
    columns = ", ".join(f"{sql} AS c{n}" for n, sql in enumerate(expected))
    result = await source.execute(await source.validate(f"SELECT {columns}"))
    assert readable_rows(result, "en") == [tuple(expected.values())]


@pytest.fixture(params=["mysql", "trino"])
def server(request):
    return ADAPTERS[request.param](request), NOT_IN_MYSQL if request.param == "trino" else {}


async def test_a_servers_values(server):
    adapter, more = server
    engine = adapter.open(Settings())
    try:
        await assert_readable(engine.source(Rights()), EVERYWHERE | more)
    finally:
        await engine.close()


async def test_duckdbs_values():
    duck = DuckDB(Settings(), processes=1)
    try:
        await assert_readable(duck.source([], Rights()), EVERYWHERE | NOT_IN_MYSQL)
    finally:
        await duck.close()
