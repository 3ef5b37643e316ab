"""Keeps a crash loop under Discord's 1,000 new sessions a day, past which it resets the token."""

import time
from contextlib import suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

_DAY = 24 * 60 * 60
_FREE = 100
_LONGEST_PAUSE = 120  # 720 a day, beside the 220 before the pause is this long


class Identifies:
    """The last day's sessions, of all processes. Without Redis, connecting matters more."""

    def __init__(self, redis: Redis, bot: int) -> None:
        self._redis = redis
        self._key = f"docmind:discord:{bot}:identifies"

    async def record(self) -> None:
        now = time.time()
        with suppress(RedisError, OSError):
            async with self._redis.pipeline() as pipe:
                pipe.zremrangebyscore(self._key, 0, now - _DAY)
                pipe.zadd(self._key, {repr(now): now})
                pipe.expire(self._key, _DAY)
                await pipe.execute()

    async def pause(self) -> float:
        """The seconds to wait before the next one."""
        now = time.time()
        try:
            async with self._redis.pipeline() as pipe:
                pipe.zcount(self._key, now - _DAY, "+inf")
                pipe.zrange(self._key, -1, -1, withscores=True)
                count, last = await pipe.execute()
        except (RedisError, OSError):
            return 0
        if count <= _FREE:
            return 0
        return max(0, float(last[0][1] + min(count - _FREE, _LONGEST_PAUSE) - now))
