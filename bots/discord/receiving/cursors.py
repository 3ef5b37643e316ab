"""How far each channel has been read, as message ids in Redis."""

from datetime import timedelta

import discord
from discord.utils import snowflake_time, time_snowflake, utcnow
from redis.asyncio import Redis

_FLOOR = "floor"
_MARGIN = timedelta(minutes=10)  # events of different channels are only roughly in order


class Cursors:
    """The last message read in each channel, in one hash a server (`guild` None for DMs).

    They do not expire: a lost cursor would have old questions answered again.
    """

    def __init__(self, redis: Redis, bot: int) -> None:
        self._redis = redis
        self._prefix = f"docmind:discord:{bot}"
        self._first_start = time_snowflake(utcnow())

    async def begin(self) -> None:
        """Record the bot's first start. Nothing said before it is ever answered."""
        key = f"{self._prefix}:first-start"
        await self._redis.set(key, self._first_start, nx=True)
        self._first_start = int(await self._redis.get(key) or self._first_start)

    async def floor(self, guild: discord.Guild | None) -> int:
        """Where reading starts in a channel that has no cursor."""
        stored = int(await self._redis.hget(self._key(guild), _FLOOR) or 0)
        joined = guild.me.joined_at if guild and guild.me else None
        return max(self._first_start, stored, time_snowflake(joined) if joined else 0)

    async def get(self, guild: discord.Guild | None, channel: int) -> int:
        return int(await self._redis.hget(self._key(guild), str(channel)) or 0)

    async def all(self, guild: discord.Guild | None) -> dict[int, int]:
        stored = await self._redis.hgetall(self._key(guild))
        return {int(name): int(value) for name, value in stored.items() if name.isdigit()}

    async def advance(self, guild: discord.Guild | None, channel: int, message: int) -> None:
        if message > await self.get(guild, channel):
            await self._redis.hset(self._key(guild), str(channel), str(message))

    async def raise_floor(self, guild: discord.Guild, message: int) -> None:
        """Every channel of the server has been read up to `message`; drop the older cursors."""
        floor = time_snowflake(snowflake_time(message) - _MARGIN)
        if floor <= await self.floor(guild):
            return
        await self._redis.hset(self._key(guild), _FLOOR, str(floor))
        if old := [str(name) for name, at in (await self.all(guild)).items() if at <= floor]:
            await self._redis.hdel(self._key(guild), *old)

    def _key(self, guild: discord.Guild | None) -> str:
        return f"{self._prefix}:cursors:{guild.id if guild else 'dm'}"
