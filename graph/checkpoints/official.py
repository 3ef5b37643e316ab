"""langgraph-checkpoint-redis, for servers with the JSON and Search modules."""

import copy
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


class OfficialSaver(AsyncRedisSaver):
    """The library's saver, except that the latest checkpoint is the one with the highest id.

    The library takes the last one written, so a late write from a stalled worker would roll a
    thread back.
    """

    def __init__(self, redis: Redis, seconds: int) -> None:
        # Half a second more, since the library rounds its minutes down to whole seconds.
        super().__init__(redis_client=redis, ttl={"default_ttl": (seconds + 0.5) / 60})
        self._client = redis
        self._seconds = seconds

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
        async with self._client.pipeline() as pipe:

            async def load(documents: list[Any], keys: list[str], ttl: int) -> None:
                for key, document in zip(keys, documents, strict=True):
                    pipe.json().set(key, "$", document)
                    pipe.expire(key, ttl)

            queuing: Any = copy.copy(self)
            queuing._redis, queuing.checkpoints_index = pipe, SimpleNamespace(load=load)
            saved = await AsyncRedisSaver.aput(
                queuing, config, checkpoint, metadata, new_versions, stream_mode
            )
            if not config["configurable"].get("checkpoint_ns"):
                ids = _ids(config["configurable"]["thread_id"])
                pipe.zadd(ids, {checkpoint["id"]: 0})
                pipe.zremrangebyrank(ids, 0, -2)
                pipe.expire(ids, self._seconds)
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
