"""langgraph-checkpoint-redis, for servers with the JSON and Search modules."""

import copy
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.redis.aio import AsyncRedisSaver
from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError
from redisvl.exceptions import RedisSearchError, RedisVLError

from graph.checkpoints.core import IS_EARLIER_LUA

# KEYS[1] holds the id of a thread's latest checkpoint. Version 0.1 kept it in a sorted set. It
# takes the error that a string gives it for an outage of Redis, and so leaves the thread alone.
_PUT = f"""{IS_EARLIER_LUA}
local document, seconds, id = unpack(ARGV)
redis.call('JSON.SET', KEYS[2], '$', document)
redis.call('EXPIRE', KEYS[2], seconds)
local is_old = redis.call('TYPE', KEYS[1]).ok == 'zset'
local before = is_old and redis.call('ZRANGE', KEYS[1], -1, -1)[1] or redis.call('GET', KEYS[1])
redis.call('SET', KEYS[1], before and is_earlier(id, before) and before or id, 'EX', seconds)"""
_INDEXES = 2  # of checkpoints, and of writes
# Those of a document's fields by which the library finds, reads and prunes it.
_KEPT = ("thread_id", "checkpoint_ns", "checkpoint_id", "metadata")


class OfficialSaver(AsyncRedisSaver):
    """The library's saver, except that the latest checkpoint is the one with the highest id.

    The library takes the last one written, so a late write from a stalled worker would roll a
    thread back. Outside a namespace, checkpoints must come packed by `encode_checkpoint`.
    """

    def __init__(self, redis: Redis, seconds: int) -> None:
        # Half a second more, since the library rounds its minutes down to whole seconds.
        super().__init__(redis_client=redis, ttl={"default_ttl": (seconds + 0.5) / 60})
        self._client = redis
        self._put = redis.register_script(_PUT)

    async def asetup(self) -> None:
        for _ in range(_INDEXES):  # another worker may create each just before this one does
            with suppress(RedisSearchError):
                return await super().asetup()
        return await super().asetup()

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        given = config["configurable"]
        if not (given.get("checkpoint_id") or given.get("checkpoint_ns")):
            if not (latest := await self._latest(given["thread_id"])):
                return None
            config = {"configurable": {**given, "checkpoint_id": latest.decode()}}
        with _as_redis_errors():
            return await super().aget_tuple(config)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
        stream_mode: str = "updates",  # in other modes a cancelled write is made again
    ) -> RunnableConfig:
        """Writes with one script, where the library would wait for Redis three times.

        A copy of the saver hands over the library's document. That copy's client is a pipeline that
        never runs, so the library's own pointer to the latest checkpoint is not stored.
        """
        given = config["configurable"]
        if given.get("checkpoint_ns"):
            with _as_redis_errors():
                return await super().aput(config, checkpoint, metadata, new_versions, stream_mode)

        async def load(documents: list[Any], keys: list[str], ttl: int) -> None:
            document = json.dumps(_trimmed(*documents))
            keys = [_latest_key(given["thread_id"]), *keys]
            await self._put(keys, [document, ttl, checkpoint["id"]])

        writer: Any = copy.copy(self)
        writer._redis = self._client.pipeline()
        writer.checkpoints_index = SimpleNamespace(load=load)
        return await AsyncRedisSaver.aput(
            writer, config, checkpoint, metadata, new_versions, stream_mode
        )

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        with _as_redis_errors():
            await super().aput_writes(config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await self._client.unlink(_latest_key(thread_id))
        await self.aprune([thread_id], strategy="delete")

    async def aprune(self, thread_ids: Sequence[str], **options: Any) -> None:
        try:
            await super().aprune(thread_ids, **options)
        except RedisSearchError:  # a server that came back empty has lost its indexes too
            with _as_redis_errors():
                await self.asetup()
                await super().aprune(thread_ids, **options)

    async def _latest(self, thread_id: str) -> bytes | None:
        try:
            return cast(bytes | None, await self._client.get(_latest_key(thread_id)))
        except ResponseError:  # version 0.1's sorted set
            ids = cast(list[bytes], await self._client.zrange(_latest_key(thread_id), -1, -1))
            return ids[0] if ids else None


@contextmanager
def _as_redis_errors() -> Iterator[None]:
    """Unwraps Redis errors, so that the turn waits for Redis and resumes instead of failing."""
    try:
        yield
    except RedisVLError as error:
        if isinstance(cause := error.__cause__ or error.__context__, RedisError):
            raise cause from None
        raise


def _trimmed(document: dict[str, Any]) -> dict[str, Any]:
    """Each field of a JSON document takes about a hundred bytes of Redis's memory."""
    return {
        **{name: document[name] for name in _KEPT},
        "parent_checkpoint_id": "",  # it will be pruned, and the library would search for it
        "checkpoint": {"channel_values": document["checkpoint"]["channel_values"]},
    }


def _latest_key(thread_id: str) -> str:
    return f"docmind:latest:{thread_id}"
