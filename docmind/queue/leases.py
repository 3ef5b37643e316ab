"""Leases on thread queues, so that a thread runs one turn at a time.

A lease expires when its worker dies. An expired lease stays its holder's until another worker takes
it, so a stall or a restart of Redis loses no work unless another worker has stepped in.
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

# The stored keys call a thread queue a "line".
QUEUES = "docmind:lines"  # sorted set: each queue with work or a holder → when its lease lapses
OWNERS = "docmind:owners"  # hash: queue → the holder's token
QUEUE = "docmind:line:"  # sorted set: question id → when it was asked
REQUEST = "docmind:request:"  # hash: a question and how far it has got

_RELEASE_SECONDS = 2

NOW = "local clock = redis.call('TIME'); local now = clock[1] + clock[2] / 1e6\n"
_TAKE = f"""{NOW}
local queue, token, seconds = unpack(ARGV)
local held = tonumber(redis.call('ZSCORE', '{QUEUES}', queue) or 0) > now
if held and redis.call('HGET', '{OWNERS}', queue) ~= token then return 0 end
redis.call('ZADD', '{QUEUES}', now + seconds, queue)
redis.call('HSET', '{OWNERS}', queue, token)
return 1"""
_RENEW = f"""{NOW}
local kept = {{}}
for i = 2, #ARGV, 2 do
  local ours = redis.call('HGET', '{OWNERS}', ARGV[i]) == ARGV[i + 1]
  if ours then redis.call('ZADD', '{QUEUES}', now + ARGV[1], ARGV[i]) end
  table.insert(kept, ours and 1 or 0)
end
return kept"""
_RELEASE = f"""
local queue, token = unpack(ARGV)
if redis.call('HGET', '{OWNERS}', queue) ~= token then return end
redis.call('HDEL', '{OWNERS}', queue)
local head = redis.call('ZRANGE', '{QUEUE}' .. queue, 0, 0)[1]
if not head then return redis.call('ZREM', '{QUEUES}', queue) end
redis.call('HDEL', '{REQUEST}' .. head, 'holder')
redis.call('ZADD', '{QUEUES}', 0, queue)"""
_UNHELD = f"{NOW} return redis.call('ZRANGEBYSCORE', '{QUEUES}', 0, now, 'LIMIT', 0, ARGV[1])"


class LeaseLost(Exception):
    """Another worker has taken the thread."""


class Lease:
    """One worker's exclusive right to work on a thread queue."""

    def __init__(self, leases: "Leases", queue: str) -> None:
        self.queue = queue
        self.token = uuid.uuid4().hex
        self.lost = asyncio.Event()  # taken over, or given back
        self.valid_until = 0.0
        self._leases = leases

    async def check(self) -> None:
        """Raises LeaseLost. Asks Redis only after a stall that may have cost the lease."""
        if time.time() >= self.valid_until:  # the wall clock, which also runs while suspended
            await self._leases.renew([self])
        if self.lost.is_set():
            raise LeaseLost

    async def until_lost(self) -> NoReturn:
        await self.lost.wait()
        raise LeaseLost


class Leases:
    """Takes, renews and releases this process's leases."""

    def __init__(self, redis: Redis, seconds: float) -> None:
        """`redis` is a client of its own, so that renewals never queue behind other work."""
        self.seconds = seconds
        self._held: dict[str, Lease] = {}  # by queue
        self._take, self._renew, self._release, self._unheld = (
            redis.register_script(script) for script in (_TAKE, _RENEW, _RELEASE, _UNHELD)
        )

    @asynccontextmanager
    async def hold(self, queue: str) -> AsyncIterator[Lease | None]:
        """The queue's lease; None while another worker has it."""
        lease, asked = Lease(self, queue), time.time()
        # After a stall, a lease may have expired while this process still works under it.
        if self._is_ours(queue) or not await self._take(args=[queue, lease.token, self.seconds]):
            yield None
            return
        lease.valid_until = asked + self.seconds / 2
        self._held[queue] = lease
        try:
            yield lease
        finally:
            if self._held.get(queue) is lease:
                del self._held[queue]
            if not lease.lost.is_set():
                # If the release fails, the lease expires by itself.
                with suppress(RedisError, TimeoutError):
                    async with asyncio.timeout(_RELEASE_SECONDS):
                        await self._release(args=[queue, lease.token])

    async def renew(self, leases: Sequence[Lease]) -> None:
        asked = time.time()
        pairs = [word for lease in leases for word in (lease.queue, lease.token)]
        for lease, kept in zip(leases, await self._renew(args=[self.seconds, *pairs]), strict=True):
            if kept:
                lease.valid_until = asked + self.seconds / 2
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
        """The thread queues that have work and no live worker."""
        queues = (queue.decode() for queue in cast(list[bytes], await self._unheld(args=[most])))
        return [queue for queue in queues if not self._is_ours(queue)]

    def _is_ours(self, queue: str) -> bool:
        return queue in self._held and not self._held[queue].lost.is_set()
