"""Makes a post safe to repeat, by writing down each attempt before it is made."""

import hashlib
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from redis.asyncio import Redis

from bots.retries import retry_rate_limited

# Long enough that a worker which was suspended while posting can still find its duplicate.
_KEEP_SECONDS = 3 * 24 * 60 * 60

_NOTE = f"""
redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2])
redis.call('EXPIRE', KEYS[1], {_KEEP_SECONDS})
return redis.call('HGET', KEYS[1], ARGV[1])"""
_ATTEMPT = f"""
local kept, tries = unpack(redis.call('HMGET', KEYS[1], ARGV[1], ARGV[2]))
if kept then return {{kept, tries or 0}} end
tries = redis.call('HINCRBY', KEYS[1], ARGV[2], 1)
redis.call('EXPIRE', KEYS[1], {_KEEP_SECONDS})
return {{'', tries}}"""


class Undeliverable(Exception):
    """The thread is gone or closed to the bot; trying again cannot help."""


class Post(NamedTuple):
    """A platform's calls for one message. `key` is 24 hex digits, the same on every attempt."""

    send: Callable[[str], Awaitable[str]]  # key -> the new message's id
    find: Callable[[str], Awaitable[Sequence[str]]]  # key -> the ids of its copies, oldest first
    delete: Callable[[str], Awaitable[None]]  # a message's id


class PostLog:
    """Records the messages posted for one question, so that a retry posts none of them twice."""

    def __init__(
        self,
        redis: Redis,
        question_id: str,
        check: Callable[[], Awaitable[None]],
        *,
        empty: bool = False,
    ):
        """`empty` says that no earlier attempt can have written to it, which saves look-ups."""
        self._redis = redis
        self._name = f"docmind:ledger:{question_id}"
        self._check = check  # raises once this worker has lost the thread
        self._was_empty = empty
        self._written: set[str] = set()  # added to before the write, whose reply may be lost

    def key(self, part: str) -> str:
        return hashlib.sha256(f"{self._name}/{part}".encode()).hexdigest()[:24]

    async def once(self, part: str, post: Post) -> str:
        """Post `part` unless it has arrived before, and return the one message's id."""
        key = self.key(part)
        kept, tries = await self._attempt(part)
        doubtful = tries > 1
        if kept:
            if doubtful:  # another attempt may have landed late, or its copy's deletion failed
                await _keep_only(kept, await post.find(key), post)
            return kept
        copies = list(await post.find(key)) if doubtful else []
        if not copies:
            copies = [await self._send(post, key)]
            if doubtful:  # the earlier attempt may have landed since the first look
                copies = list(dict.fromkeys([*copies, *await post.find(key)]))
        kept = await self.note(part, copies[0])
        await _keep_only(kept, copies, post)
        return kept

    async def attempted(self, part: str) -> bool:
        return await self.recall(f"{part}:tries") is not None

    async def note(self, name: str, value: str) -> str:
        """Remember a decision for later attempts. The first value wins, and is returned."""
        self._written.add(name)
        kept = await self._redis.eval(_NOTE, 1, self._name, name, value)
        return str(kept.decode())

    async def recall(self, name: str) -> str | None:
        if self._was_empty and name not in self._written:
            return None
        value = await self._redis.hget(self._name, name)
        return value.decode() if isinstance(value, bytes) else value

    async def _attempt(self, part: str) -> tuple[str, int]:
        """The id of the part's message, if any, and the number of attempts, counting a new one."""
        self._written |= {part, f"{part}:tries"}
        kept, tries = await self._redis.eval(_ATTEMPT, 1, self._name, part, f"{part}:tries")
        return kept.decode(), int(tries)

    async def _send(self, post: Post, key: str) -> str:
        async def send() -> str:
            await self._check()
            return await post.send(key)

        return await retry_rate_limited(send)


async def _keep_only(kept: str, copies: Sequence[str], post: Post) -> None:
    for copy in copies:
        if copy != kept:
            await post.delete(copy)
