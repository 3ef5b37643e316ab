"""Commands that come in a crowd share round trips, and each still has its own outcome."""

import asyncio

from redis.exceptions import ResponseError

from docmind.storage.redis_client import connect


async def test_a_crowd_shares_round_trips_but_no_reply_error_or_cancellation(redis_url):
    async with connect(redis_url) as redis:
        await redis.mset({f"key{n}": n for n in range(500)})
        echo = redis.register_script("return ARGV[1]")  # which Redis has yet to load
        before = (await redis.info("stats"))["total_reads_processed"]
        reads = [asyncio.create_task(redis.get(f"key{n}")) for n in range(500)]
        others = asyncio.gather(
            redis.hget("key1", "field"),
            redis.set("key1", "\ud800"),
            echo(args=["back"]),
            return_exceptions=True,
        )
        dropped = asyncio.create_task(redis.set("dropped", 1))
        await asyncio.sleep(0)
        dropped.cancel()

        assert await asyncio.gather(*reads) == [b"%d" % n for n in range(500)]
        wrong_type, unwritable, echoed = await others
        assert isinstance(wrong_type, ResponseError)
        assert isinstance(unwritable, UnicodeEncodeError)
        assert echoed == b"back"
        assert not await redis.exists("dropped")
        assert (await redis.info("stats"))["total_reads_processed"] - before < 100
