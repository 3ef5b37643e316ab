"""Converts the typed state to and from the JSON strings that a checkpoint stores.

LangGraph would store each object with the path of its class. Plain JSON stays readable after a
class is renamed or moved. A new state field that holds one of our classes needs a line in _CODECS.
"""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from langgraph.checkpoint.base import Checkpoint, CheckpointTuple
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Overwrite
from pydantic import BaseModel

from config.records import FORMAT, checked_format, compressed_record, decompressed_record
from graph.answer import Answer, Step
from graph.context.history import History
from graph.question import Question
from graph.schedules.plan import Plan
from tools.results import Query


class _Codec(NamedTuple):
    encode: Callable[[Any], str]
    decode: Callable[[str], Any]


def _short_json(value: BaseModel) -> str:
    return value.model_dump_json(exclude_defaults=True)


def _load_query(stored: str) -> Query:
    """Version 0.1 stored the SQL alone."""
    return Query.model_validate_json(stored) if stored.startswith("{") else Query(sql=stored)


_CODECS = {
    "given_sql": _Codec(_short_json, _load_query),
    "history": _Codec(History.dump, History.load),
    "question": _Codec(_short_json, Question.model_validate_json),
    "steps": _Codec(_short_json, Step.model_validate_json),
    "held": _Codec(json.dumps, json.loads),
    "plan": _Codec(Plan.model_dump_json, Plan.model_validate_json),
    "answer": _Codec(_short_json, Answer.model_validate_json),
}


# What the next turn reads, and what answers the same question again. `prepare` resets the rest.
_LASTING = ("phase", "history", "question", "decided", "answer")


def encode(field: str, value: Any) -> Any:
    """The stored form of a state field's value, or of an update to it."""
    return _convert(value, _CODECS[field].encode) if field in _CODECS else value


def decode(field: str, value: Any) -> Any:
    """The typed form of a stored value."""
    return _convert(value, _CODECS[field].decode) if field in _CODECS else value


def encode_checkpoint(checkpoint: Checkpoint) -> Checkpoint:
    """Packs a checkpoint into one value, since the official saver is slow to walk through many.

    A finished turn's is kept for months, so it is cut down and compressed. The others are soon
    pruned. Either way the history's format stays readable, so that an older DocMind leaves the
    thread alone.
    """
    state, pack = checkpoint["channel_values"], JsonPlusSerializer().dumps_typed
    packed: dict[str, str | bytes]
    if state.get("phase") == "idle":
        values = {field: encode(field, state[field]) for field in _LASTING if field in state}
        _, whole = pack({"v": checkpoint["v"], "channel_values": values})
        packed = {"history": compressed_record(whole)}
    else:
        values = {field: encode(field, each) for field, each in state.items()}
        _, whole = pack({**checkpoint, "channel_values": values})
        packed = {"history": json.dumps({"format": FORMAT}), "msgpack": whole}
    return cast(Checkpoint, {**checkpoint, **_no_versions(), "channel_values": packed})


def decode_checkpoint(saved: CheckpointTuple) -> CheckpointTuple:
    """Decodes a checkpoint, and the updates of the tasks that have ended since."""
    packed = saved.checkpoint["channel_values"]
    if "history" in packed and "phase" not in packed:  # version 0.1 did not pack
        finished = decompressed_record(checked_format(json.loads(packed["history"])))
        whole = JsonPlusSerializer().loads_typed(("msgpack", finished or packed["msgpack"]))
        rest = {"id": saved.config["configurable"]["checkpoint_id"], "ts": "", **_no_versions()}
        saved = saved._replace(checkpoint=rest | whole)
    stored = saved.checkpoint["channel_values"]
    values = {field: decode(field, each) for field, each in stored.items()}
    writes = [
        (task, field, decode(field, each)) for task, field, each in saved.pending_writes or ()
    ]
    return saved._replace(
        checkpoint={**saved.checkpoint, "channel_values": values}, pending_writes=writes
    )


def _no_versions() -> dict[str, Any]:
    """LangGraph's versions tell which node is due, and between two turns none is."""
    return {"channel_versions": {}, "versions_seen": {}, "updated_channels": None}


def _convert(value: Any, convert: Callable[[Any], Any]) -> Any:
    match value:
        case Overwrite(value=inner) | {"__overwrite__": inner}:
            return Overwrite(_convert(inner, convert))
        case {"value": inner}:  # an Overwrite that a checkpointer has read back as a dict
            return Overwrite(_convert(inner, convert))
        case list():
            return [convert(each) for each in value]
        case _:
            return convert(value)
