"""Stored results stay within their budget."""

from redis.asyncio import Redis

from tests.support.servers import private_redis
from tools.results import Column, QueryResult, ResultStore

MEGABYTE = QueryResult(sql="SELECT …", columns=[Column(name="text")], rows=[["x" * 999_000]])


async def stored(store, count):
    return list(await store.by_id([str(n) for n in range(count)]))


async def test_the_oldest_go_first_and_a_deleted_one_frees_its_room(redis):
    store = ResultStore(redis, 600, max_bytes=3_000_000)
    for n in (0, 1, 2, 3, 4):
        await store.put(str(n), MEGABYTE)
    assert await stored(store, 6) == ["2", "3", "4"]
    await store.delete(["4", "0"])
    await store.put("5", MEGABYTE)
    assert await stored(store, 6) == ["2", "3", "5"]


async def test_a_small_redis_keeps_room_for_the_queue():
    async with private_redis("--maxmemory", "20mb") as server, Redis.from_url(server.url) as redis:
        store = ResultStore(redis, 600)
        for n in range(30):
            await store.put(str(n), MEGABYTE)
        assert await stored(store, 30) == ["25", "26", "27", "28", "29"]
