"""The optional daily budget of model tokens, shared by all workers."""

from datetime import datetime
from zoneinfo import ZoneInfo

from redis.asyncio import Redis

from config.messages import Language, Message
from config.settings import Settings

_KEEP_SECONDS = 2 * 24 * 60 * 60

_BUDGET_SPENT = Message(
    "Today's budget of {limit:,} model tokens is used up. It resets at midnight, {zone} time."
)


class Budget:
    """Counts today's tokens in Redis, and refuses questions once they are used up."""

    def __init__(self, redis: Redis, settings: Settings) -> None:
        self._redis = redis
        self._limit = settings.docmind_daily_tokens
        self._zone = settings.file.timezone

    async def refusal(self, language: Language) -> str | None:
        if self._limit is None or int(await self._redis.get(self._today()) or 0) < self._limit:
            return None
        return _BUDGET_SPENT(language, limit=self._limit, zone=self._zone)

    async def spend(self, tokens: int) -> None:
        if self._limit is not None and tokens:
            key = self._today()
            async with self._redis.pipeline() as pipe:
                pipe.incrby(key, tokens)
                pipe.expire(key, _KEEP_SECONDS)
                await pipe.execute()

    def _today(self) -> str:
        return f"docmind:tokens:{datetime.now(ZoneInfo(self._zone)).date()}"
