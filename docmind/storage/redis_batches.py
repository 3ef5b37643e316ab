"""Sends the commands of many questions to Redis together, when they come faster than it replies.

A command on its own takes a connection, a write and a read. In a crowd, that is a large part of
a worker's CPU time.
"""

import asyncio
from typing import Any, NamedTuple

from redis.asyncio import Redis

from bots.tasks import cancel_all

# None of them blocks, or leaves anything behind on its connection.
_BATCHED = {"EVAL", "EVALSHA", "GET", "MGET", "SET", "TTL", "ZRANGE"}
_BATCHED |= {"HDEL", "HEXISTS", "HGET", "HGETALL", "HKEYS", "HVALS"}
_MOST_ALONE = 4  # commands under way, from which further ones wait for a batch
_LARGEST_BATCH = 200


class _Waiting(NamedTuple):
    args: tuple[Any, ...]
    options: dict[str, Any]
    reply: asyncio.Future[Any]


class BatchingRedis(Redis):
    """A batch is a pipeline and no transaction: each caller gets its own reply or error.

    After a lost connection the batch is sent again, as a command on its own would be.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._encode = self.connection_pool.get_encoder().encode  # type: ignore[no-untyped-call]
        self._alone = 0
        self._waiting: list[_Waiting] = []
        self._sending: set[asyncio.Task[None]] = set()

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        if args[0] in _BATCHED and (self._alone >= _MOST_ALONE or self._sending):
            return await self._in_batch(args, options)
        self._alone += 1
        try:
            return await super().execute_command(*args, **options)  # type: ignore[no-untyped-call]
        finally:
            self._alone -= 1

    async def _in_batch(self, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        args = (args[0], *map(self._encode, args[1:]))  # here, so that only this caller can fail
        if not self._waiting or len(self._waiting) >= _LARGEST_BATCH:
            # The task starts once the tasks that are ready now have added their commands.
            self._waiting = []
            task = asyncio.create_task(self._send(self._waiting))
            self._sending.add(task)
            task.add_done_callback(self._sending.discard)
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(args, options, reply))
        return await reply

    async def _send(self, batch: list[_Waiting]) -> None:
        if self._waiting is batch:
            self._waiting = []
        batch = [each for each in batch if not each.reply.cancelled()]
        pipe = self.pipeline(transaction=False)
        for each in batch:
            pipe.execute_command(*each.args, **each.options)
        try:
            replies = await pipe.execute(raise_on_error=False)
        except Exception as error:
            replies = [error] * len(batch)
        except asyncio.CancelledError:
            for each in batch:
                each.reply.cancel()
            raise
        for each, reply in zip(batch, replies, strict=True):
            if each.reply.cancelled():
                continue
            if isinstance(reply, Exception):
                each.reply.set_exception(reply)
            else:
                each.reply.set_result(reply)

    async def aclose(self, close_connection_pool: bool | None = None) -> None:
        await cancel_all(self._sending)  # a patient client's batch would wait for Redis for ever
        await super().aclose(close_connection_pool)
