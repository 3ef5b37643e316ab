"""A checkpointer on core Redis commands, for servers without the JSON and Search modules.

A thread is one hash, so it expires and is deleted as one. Its fields are the JSON lists
[namespace, id] for a checkpoint, and [namespace, id, task, index] for a write after it.
"""

import json
from collections.abc import AsyncIterator, Sequence
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from redis.asyncio import Redis

_PREFIX = "docmind:checkpoints:"
_PUT = "redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) redis.call('EXPIRE', KEYS[1], ARGV[3])"
# Lua's own < follows the server's locale, and in Danish "aa" comes after "ab".
IS_EARLIER_LUA = """
local function is_earlier(a, b)
  for at = 1, #b do
    if a:byte(at) ~= b:byte(at) then return (a:byte(at) or 0) < b:byte(at) end
  end
  return false
end"""
_PRUNE = f"""{IS_EARLIER_LUA}
local places, latest = {{}}, {{}}
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  local place = cjson.decode(field)
  places[field] = place
  if #place == 2 and is_earlier(latest[place[1]] or '', place[2]) then
    latest[place[1]] = place[2]
  end
end
for field, place in pairs(places) do
  if is_earlier(place[2], latest[place[1]] or '') then redis.call('HDEL', KEYS[1], field) end
end"""


class CoreSaver(BaseCheckpointSaver[int]):
    """Keeps checkpoints in Redis hashes, which expire `seconds` after the last write."""

    def __init__(self, redis: Redis, seconds: int) -> None:
        super().__init__()
        self._redis = redis
        self._seconds = seconds
        self._put = redis.register_script(_PUT)
        self._prune = redis.register_script(_PRUNE)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        scope: RunnableConfig = {"configurable": {"checkpoint_ns": "", **config["configurable"]}}
        found = [each async for each in self.alist(scope, limit=1)]
        return found[0] if found else None

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        wanted = config["configurable"] if config else {}
        only, below = wanted.get("checkpoint_id"), before and get_checkpoint_id(before)
        for thread in [wanted["thread_id"]] if wanted else await self._threads():
            stored = cast(dict[bytes, bytes], await self._redis.hgetall(_PREFIX + thread))
            fields = {tuple(json.loads(field)): value for field, value in stored.items()}
            for at, namespace in sorted(
                ((f[1], f[0]) for f in fields if len(f) == 2), reverse=True
            ):
                if limit == 0:
                    return
                if namespace != wanted.get("checkpoint_ns", namespace):
                    continue
                if (only and at != only) or (below and at >= below):
                    continue
                found = self._tuple(thread, namespace, at, fields)
                if all(found.metadata.get(key) == value for key, value in (filter or {}).items()):
                    limit = limit and limit - 1
                    yield found

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread, namespace, parent = _place(config)
        value = self._dump([checkpoint, get_checkpoint_metadata(config, metadata), parent])
        field = json.dumps([namespace, checkpoint["id"]])
        await self._put([_PREFIX + thread], [field, value, self._seconds])
        return _config(thread, namespace, checkpoint["id"])

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        thread, namespace, at = _place(config)
        async with self._redis.pipeline() as pipe:
            for position, (channel, value) in enumerate(writes):
                index = WRITES_IDX_MAP.get(channel, position)
                field = json.dumps([namespace, at, task_id, index])
                # An error or interrupt replaces the one before; an ordinary write is made once.
                put = pipe.hset if index < 0 else pipe.hsetnx
                put(_PREFIX + thread, field, self._dump([channel, value]))
            pipe.expire(_PREFIX + thread, self._seconds)
            await pipe.execute()

    async def adelete_thread(self, thread_id: str) -> None:
        await self._redis.unlink(_PREFIX + thread_id)

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        for thread in thread_ids:
            if strategy == "delete":
                await self.adelete_thread(thread)
            else:
                await self._prune([_PREFIX + thread])

    async def _threads(self) -> list[str]:
        keys = self._redis.scan_iter(f"{_PREFIX}*")
        return sorted({key.decode().removeprefix(_PREFIX) async for key in keys})

    def _tuple(
        self, thread: str, namespace: str, at: str, fields: dict[tuple[Any, ...], bytes]
    ) -> CheckpointTuple:
        checkpoint, metadata, parent = self._load(fields[namespace, at])
        writes = sorted(f for f in fields if len(f) == 4 and f[:2] == (namespace, at))
        return CheckpointTuple(
            _config(thread, namespace, at),
            checkpoint,
            metadata,
            _config(thread, namespace, parent) if parent else None,
            [(field[2], *self._load(fields[field])) for field in writes],
        )

    def _dump(self, value: Any) -> bytes:
        kind, data = self.serde.dumps_typed(value)
        return kind.encode() + b":" + data

    def _load(self, stored: bytes) -> Any:
        kind, _, data = stored.partition(b":")
        return self.serde.loads_typed((kind.decode(), data))


def _place(config: RunnableConfig) -> tuple[str, str, str | None]:
    given = config["configurable"]
    return given["thread_id"], given.get("checkpoint_ns", ""), given.get("checkpoint_id")


def _config(thread: str, namespace: str, at: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": at}}
