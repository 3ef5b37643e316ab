"""langgraph-checkpoint-redis, for servers with the JSON and Search modules."""

import copy
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from redis.exceptions import RedisError
from redisvl.exceptions import RedisSearchError, RedisVLError

_PUT = """
redis.call('JSON.SET', KEYS[1], '$', ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[2])
if not KEYS[2] then return end
redis.call('ZADD', KEYS[2], 0, ARGV[3])
redis.call('ZREMRANGEBYRANK', KEYS[2], 0, -2)
redis.call('EXPIRE', KEYS[2], ARGV[2])"""


class OfficialSaver(AsyncRedisSaver):
    """The library's saver, except that the latest checkpoint is the one with the highest id.

    The library takes the last one written, so a late write from a stalled worker would roll a
    thread back.
    """

    def __init__(self, redis: Redis, seconds: int) -> None:
        # Half a second more, since the library rounds its minutes down to whole seconds.
        super().__init__(redis_client=redis, ttl={"default_ttl": (seconds + 0.5) / 60})
        self._client = redis

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        given = config["configurable"]
        if not (given.get("checkpoint_id") or given.get("checkpoint_ns")):
            latest = cast(list[bytes], await self._client.zrange(_ids(given["thread_id"]), -1, -1))
            if not latest:
                return None
            config = {"configurable": {**given, "checkpoint_id": latest[0].decode()}}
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
        """Writes in one transaction, where the library would wait for Redis three times.

        The library takes no pipeline, so a copy of the saver is given one as its client.
        """
        given = config["configurable"]
        ids = [] if given.get("checkpoint_ns") else [_ids(given["thread_id"])]
        async with self._client.pipeline() as pipe:

            async def load(documents: list[Any], keys: list[str], ttl: int) -> None:
                (document,), keys = documents, [*keys, *ids]
                pipe.eval(_PUT, len(keys), *keys, json.dumps(document), ttl, checkpoint["id"])

            queuing: Any = copy.copy(self)
            queuing._redis, queuing.checkpoints_index = pipe, SimpleNamespace(load=load)
            saved = await AsyncRedisSaver.aput(
                queuing, config, checkpoint, metadata, new_versions, stream_mode
            )
            await pipe.execute()
        return saved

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
        await self._client.unlink(_ids(thread_id))
        await self.aprune([thread_id], strategy="delete")

    async def aprune(self, thread_ids: Sequence[str], **options: Any) -> None:
        try:
            await super().aprune(thread_ids, **options)
        except RedisSearchError:  # a server that came back empty has lost its indexes too
            with _as_redis_errors():
                await self.asetup()
                await super().aprune(thread_ids, **options)


@contextmanager
def _as_redis_errors() -> Iterator[None]:
    """Unwraps Redis errors, so that the turn waits for Redis and resumes instead of failing."""
    try:
        yield
    except RedisVLError as error:
        if isinstance(cause := error.__cause__ or error.__context__, RedisError):
            raise cause from None
        raise


def _ids(thread_id: str) -> str:
    return f"docmind:latest:{thread_id}"
