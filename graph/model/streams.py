"""Joins a streamed chat completion into the response that an unstreamed request would get."""

import json
from typing import Any

_REPEATED = ("role", "id", "type", "name")  # chunks repeat these; other text is appended


def joined_stream(body: bytes) -> dict[str, Any]:
    """Raises ValueError if the server-sent events hold an error, or end before the reply does."""
    message: dict[str, Any] = {}
    calls: dict[Any, dict[str, Any]] = {}
    finish_reason = usage = None
    for line in body.splitlines():
        data = line.removeprefix(b"data:").strip()
        if not line.startswith(b"data:") or data in (b"", b"[DONE]"):
            continue
        chunk = json.loads(data)
        if chunk.get("error"):
            raise ValueError(chunk["error"])
        usage = chunk.get("usage") or usage
        for choice in (chunk.get("choices") or [])[:1]:
            finish_reason = choice.get("finish_reason") or finish_reason
            delta = choice.get("delta") or {}
            for call in delta.pop("tool_calls", None) or ():
                _merge(calls.setdefault(call.get("index", call.get("id")), {}), call)
            _merge(message, delta)
    if not finish_reason:
        raise ValueError("the stream ended early")
    message["tool_calls"] = list(calls.values())
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def _merge(whole: dict[str, Any], delta: dict[str, Any]) -> None:
    for name, value in delta.items():
        earlier = whole.get(name)
        if not earlier:
            whole[name] = earlier if value is None else value
        elif isinstance(value, dict):
            _merge(earlier, value)
        elif isinstance(value, str | list) and name not in _REPEATED:
            whole[name] = earlier + value
