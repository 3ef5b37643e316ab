"""The checkpointer that the graph is given for one turn."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    empty_checkpoint,
)
from langgraph.checkpoint.serde.types import INTERRUPT, RESUME, TASKS

from graph.checkpoints.codec import encode, encode_checkpoint

_CHECKPOINT_VERSION = 4  # LangGraph would migrate an older one

Fence = Callable[[], Awaitable[None]]  # raises once the thread belongs to another worker


class TurnSaver(BaseCheckpointSaver[Any]):
    """Wraps the real saver: encodes the state, skips needless writes, and checks the fence.

    A step that changes nothing outside the turn starts while its checkpoint is still on its way to
    Redis's disk. Every later write waits for that one, and so does every tool and the turn's end.

    A graph inside a user's own tool inherits this saver under a namespace. Its checkpoints are all
    saved, unchanged.
    """

    def __init__(
        self, saver: BaseCheckpointSaver[Any], latest: CheckpointTuple | None, fence: Fence | None
    ) -> None:
        super().__init__(serde=saver.serde)
        self._saver, self._latest, self._fence = saver, latest, fence
        self._forked_at = _fork(latest.checkpoint) if latest else None
        self._writing: asyncio.Task[RunnableConfig] | None = None

    async def aclose(self) -> None:
        """Lets the last write of an interrupted turn land. Its error must not hide the cause."""
        with suppress(Exception):
            await self._flush()

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self._saver.get_next_version(current, channel)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if _nested(config):
            return await self._saver.aget_tuple(config)
        new_thread: Checkpoint = {**empty_checkpoint(), "v": _CHECKPOINT_VERSION}
        latest = self._latest or CheckpointTuple(config, new_thread, {"step": -1}, None, [])
        # Only where some channel has a version does LangGraph go straight to a Command's node.
        versions = latest.checkpoint["channel_versions"] or {
            "phase": self.get_next_version(None, None)
        }
        return latest._replace(checkpoint={**latest.checkpoint, "channel_versions": versions})

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        if _nested(config):
            await self._before_write()
            return await self._saver.aput(config, checkpoint, metadata, new_versions)
        self._forked_at = _fork(checkpoint)
        if not _is_quickly_redone(checkpoint):
            encoded = encode_checkpoint(checkpoint)
            await self._before_write()
            self._writing = asyncio.create_task(
                # Of the metadata, LangGraph needs only the step's number to go on.
                self._saver.aput(config, encoded, {"step": metadata["step"]}, new_versions)
            )
            if not _next_step_only_reads(checkpoint):
                await self._flush()
        return {"configurable": config["configurable"] | {"checkpoint_id": checkpoint["id"]}}

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        # A task that ran alone needs no write of its own: the next checkpoint follows at once.
        alone = config["configurable"]["checkpoint_id"] != self._forked_at
        pauses = any(channel in (INTERRUPT, RESUME) for channel, _ in writes)
        if alone and not (pauses or _nested(config)):
            return
        if not _nested(config):
            writes = [(channel, encode(channel, value)) for channel, value in writes]
        await self._before_write()
        await self._saver.aput_writes(config, writes, task_id, task_path)

    async def _flush(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            await writing

    async def _before_write(self) -> None:
        await self._flush()
        if self._fence:
            await self._fence()


def _nested(config: RunnableConfig) -> bool:
    return bool(config["configurable"].get("checkpoint_ns"))


def _fork(checkpoint: Checkpoint) -> str | None:
    """The checkpoint's id if several tasks start from it, else None."""
    return checkpoint["id"] if len(checkpoint["channel_values"].get(TASKS, ())) > 1 else None


def _next_step_only_reads(checkpoint: Checkpoint) -> bool:
    """Whether it only asks the model."""
    due = {name for name in checkpoint["channel_values"] if name.startswith("branch:to:")}
    has_sends = bool(checkpoint["channel_values"].get(TASKS))
    return not has_sends and due == {"branch:to:agent"}


def _is_quickly_redone(checkpoint: Checkpoint) -> bool:
    """Whether it need not be saved: another follows before any model, tool or person is asked."""
    changed = set(checkpoint["updated_channels"] or ())
    opening = changed & {"__start__", "branch:to:abandon", "branch:to:prepare"}
    checking = "branch:to:verify" in changed or changed >= {"marked", "branch:to:respond"}
    return bool(opening) or checking
