"""Requests and replies of the chat-completions API.

They are written and read here because ChatOpenAI drops every field that OpenAI does not define,
in both directions, and other providers refuse a thread that has lost theirs.
"""

import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, SystemMessage, ToolMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import invalid_tool_call, tool_call

from config.providers import ProviderRule
from graph.model.attachments import LEGACY_KEY, Attachments

Json = dict[str, Any]

# Any other field of a message or a call is the provider's own.
_MESSAGE_FIELDS = {"role", "content", "tool_calls", "function_call", "name", "index"}
_OUTPUT_ONLY_FIELDS = {"refusal", "annotations", "audio", "prefix"}
_CALL_FIELDS = {"id", "type", "function", "index"}
# Google documents this value for a call that Gemini did not make.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_FILLER_REPLY = {"role": "assistant", "content": "I have the results."}


def write_messages(messages: Sequence[AnyMessage], rules: ProviderRule) -> list[Json]:
    """The `messages` of a request. Any attachments on them must be the receiving endpoint's own."""
    written: list[Json] = []
    for message in messages:
        text = str(message.text)
        if isinstance(message, AIMessage):
            written.append(_assistant_message(message, rules))
        elif isinstance(message, ToolMessage):
            written.append({"role": "tool", "content": text, "tool_call_id": message.tool_call_id})
        elif isinstance(message, SystemMessage):
            written.append({"role": "system", "content": text})
        else:
            after_tool = written and written[-1]["role"] == "tool"
            if after_tool and ProviderRule.NO_USER_AFTER_TOOL in rules:
                written.append(dict(_FILLER_REPLY))
            written.append({"role": "user", "content": text})
    # A server that writes reasoning_content may want it on every message, as DeepSeek does.
    has_reasoning = any("reasoning_content" in each for each in written)
    if has_reasoning or ProviderRule.REASONING_CONTENT in rules:
        for each in written:
            if each["role"] == "assistant":
                each.setdefault("reasoning_content", "")
    return written


def _assistant_message(message: AIMessage, rules: ProviderRule) -> Json:
    attached = Attachments.of(message) or Attachments(endpoint="")
    written: Json = {"role": "assistant", "content": str(message.text), **attached.fields}
    for reasoning in message.additional_kwargs.get(LEGACY_KEY, {}).values():
        written["reasoning_content"] = reasoning
    calls: list[Json] = [
        {
            "id": call["id"],
            "type": "function",
            "function": {
                "name": call["name"],
                "arguments": json.dumps(call["args"], ensure_ascii=False),
            },
            **attached.call_fields.get(call["id"] or "", {}),
        }
        for call in message.tool_calls
    ]
    # Gemini signs only the first of several calls, and OpenRouter moves the signature elsewhere.
    signed = "reasoning_details" in written or any("extra_content" in call for call in calls)
    if ProviderRule.SIGNED_CALLS in rules and not signed:
        calls = [call | {"extra_content": _NO_SIGNATURE} for call in calls]
    if calls:
        written |= {"content": written["content"] or None, "tool_calls": calls}
    return written


def read_reply(response: Json, endpoint: str) -> AIMessage:
    """The reply in a response. Raises ValueError or LookupError if it holds none."""
    if response.get("error"):
        raise ValueError(response["error"])
    choice = response["choices"][0]
    said = choice["message"]
    reply = AIMessage(
        said.get("content") or "", response_metadata={"finish_reason": choice.get("finish_reason")}
    )
    call_fields: dict[str, Json] = {}
    for call in said.get("tool_calls") or ():
        call_id = call.get("id")
        if not call_id or call_id in call_fields:
            call_id = new_call_id()
        call_fields[call_id] = _own_fields(call, _CALL_FIELDS)
        add_call(reply, call_id, call["function"])
    reply.additional_kwargs = Attachments(
        endpoint=endpoint,
        fields=_own_fields(said, _MESSAGE_FIELDS | _OUTPUT_ONLY_FIELDS),
        call_fields={call_id: fields for call_id, fields in call_fields.items() if fields},
    ).as_kwargs()
    if usage := response.get("usage"):
        used, made = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        cached = cached or usage.get("prompt_cache_hit_tokens") or 0  # DeepSeek's name for it
        reply.usage_metadata = UsageMetadata(
            input_tokens=used,
            output_tokens=made,
            total_tokens=used + made,
            input_token_details={"cache_read": cached},
        )
    return reply


def new_call_id() -> str:
    """An id that every provider accepts."""
    return uuid.uuid4().hex[:9]


def add_call(reply: AIMessage, call_id: str, function: Json) -> None:
    """Adds a call to the reply, as an invalid one unless its arguments are a JSON object."""
    name, written = function.get("name") or "", function.get("arguments") or {}
    args = written
    if isinstance(written, str):
        with suppress(ValueError, RecursionError):
            args = json.loads(written.strip() or "{}", strict=False)
    if isinstance(args, dict):
        reply.tool_calls.append(tool_call(name=name, args=args, id=call_id))
    else:
        reply.invalid_tool_calls.append(invalid_tool_call(name=name, args=str(written), id=call_id))


def _own_fields(part: Json, standard: set[str]) -> Json:
    return {
        name: value
        for name, value in part.items()
        if name not in standard and value not in (None, [], {})
    }
