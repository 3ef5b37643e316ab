"""The threads in which the bot has been asked something. The inbox records them."""

from redis.asyncio import Redis

from bots.platform import Thread


def thread_key(thread_id: str) -> str:
    return f"docmind:thread:{thread_id}"


class Threads:
    """Looks up who started a thread, and whether it is the bot's own."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def get(self, thread_id: str) -> Thread | None:
        stored = await self._redis.get(thread_key(thread_id))
        return Thread.load(stored) if stored else None
