"""Who holds which thread. A thread runs one turn at a time, under a lease that lapses in a crash.

A lease that has lapsed stays its holder's until someone else takes it, so a stall or a restart of
Redis loses no work unless another worker really has stepped in.
"""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NoReturn, cast

from redis.asyncio import Redis
from redis.exceptions import RedisError

from docmind.telemetry.logs import reason

log = logging.getLogger(__name__)

LINES = "docmind:lines"  # sorted set: each line with work or a holder → when its lease lapses
OWNERS = "docmind:owners"  # hash: line → the holder's token
LINE = "docmind:line:"  # sorted set: question id → when it was asked
REQUEST = "docmind:request:"  # hash: a question and how far it has got

_RELEASE_SECONDS = 2

NOW = "local clock = redis.call('TIME'); local now = clock[1] + clock[2] / 1e6\n"
_TAKE = f"""{NOW}
local line, token, seconds = unpack(ARGV)
local held = tonumber(redis.call('ZSCORE', '{LINES}', line) or 0) > now
if held and redis.call('HGET', '{OWNERS}', line) ~= token then return 0 end
redis.call('ZADD', '{LINES}', now + seconds, line)
redis.call('HSET', '{OWNERS}', line, token)
return 1"""
_RENEW = f"""{NOW}
local kept = {{}}
for i = 2, #ARGV, 2 do
  local ours = redis.call('HGET', '{OWNERS}', ARGV[i]) == ARGV[i + 1]
  if ours then redis.call('ZADD', '{LINES}', now + ARGV[1], ARGV[i]) end
  table.insert(kept, ours and 1 or 0)
end
return kept"""
_RELEASE = f"""
local line, token = unpack(ARGV)
if redis.call('HGET', '{OWNERS}', line) ~= token then return end
redis.call('HDEL', '{OWNERS}', line)
local head = redis.call('ZRANGE', '{LINE}' .. line, 0, 0)[1]
if not head then return redis.call('ZREM', '{LINES}', line) end
redis.call('HDEL', '{REQUEST}' .. head, 'holder')
redis.call('ZADD', '{LINES}', 0, line)"""
_UNHELD = f"{NOW} return redis.call('ZRANGEBYSCORE', '{LINES}', 0, now, 'LIMIT', 0, ARGV[1])"


class LeaseLost(Exception):
    """Another worker has taken the thread."""


class Lease:
    def __init__(self, leases: "Leases", line: str) -> None:
        self.line = line
        self.token = uuid.uuid4().hex
        self.lost = asyncio.Event()  # taken over, or given back
        self.sure_until = 0.0
        self._leases = leases

    async def check(self) -> None:
        """Raises LeaseLost. Asks Redis only after a stall that may have cost the lease."""
        if time.time() >= self.sure_until:  # the wall clock, which also runs while suspended
            await self._leases.renew([self])
        if self.lost.is_set():
            raise LeaseLost

    async def until_lost(self) -> NoReturn:
        await self.lost.wait()
        raise LeaseLost


class Leases:
    def __init__(self, redis: Redis, seconds: float) -> None:
        """`redis` is a client of its own, so that renewals never queue behind other work."""
        self.seconds = seconds
        self._held: dict[str, Lease] = {}  # by line
        self._take, self._renew, self._release, self._unheld = (
            redis.register_script(script) for script in (_TAKE, _RENEW, _RELEASE, _UNHELD)
        )

    @asynccontextmanager
    async def hold(self, line: str) -> AsyncIterator[Lease | None]:
        """The line's lease; None while another worker has it."""
        lease, asked = Lease(self, line), time.time()
        # After a stall, this process must not take a lapsed lease from itself.
        if self._is_ours(line) or not await self._take(args=[line, lease.token, self.seconds]):
            yield None
            return
        lease.sure_until = asked + self.seconds / 2
        self._held[line] = lease
        try:
            yield lease
        finally:
            if self._held.get(line) is lease:
                del self._held[line]
            if not lease.lost.is_set():
                with suppress(RedisError, TimeoutError):  # then it lapses instead
                    async with asyncio.timeout(_RELEASE_SECONDS):
                        await self._release(args=[line, lease.token])

    async def renew(self, leases: Sequence[Lease]) -> None:
        asked = time.time()
        pairs = [word for lease in leases for word in (lease.line, lease.token)]
        for lease, kept in zip(leases, await self._renew(args=[self.seconds, *pairs]), strict=True):
            if kept:
                lease.sure_until = asked + self.seconds / 2
            else:
                lease.lost.set()

    async def keep(self) -> None:
        """Renews this process's leases until cancelled."""
        while True:
            await asyncio.sleep(self.seconds / 5)
            try:
                if self._held:
                    await self.renew(list(self._held.values()))
            except RedisError as error:
                log.warning("leases could not be renewed: %s", reason(error))

    async def unheld(self, most: int) -> list[str]:
        """Lines with work that nobody is doing."""
        lines = (line.decode() for line in cast(list[bytes], await self._unheld(args=[most])))
        return [line for line in lines if not self._is_ours(line)]

    def _is_ours(self, line: str) -> bool:
        return line in self._held and not self._held[line].lost.is_set()
