"""Keeps a crash loop under Discord's 1,000 new sessions a day, past which it resets the token."""

import time
from contextlib import suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

_DAY = 24 * 60 * 60
_FREE = 100
_LONGEST_PAUSE = 120  # allows 720 sessions a day, after the 220 with shorter pauses


class SessionLimit:
    """Counts all processes' sessions of the last day. If Redis is down, it imposes no wait."""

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
        """The seconds to wait before the next session."""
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
