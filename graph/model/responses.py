"""Messages for OpenAI's Responses API, as the content blocks that ChatOpenAI sends and returns.

Nothing is stored at OpenAI, so each request carries the thread's encrypted reasoning items.
"""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage

from graph.model.attachments import Attachments
from graph.model.chat_completions import Json, add_call

# Why a response is incomplete, in the words of chat completions.
_FINISH_REASONS = {"max_output_tokens": "length", "content_filter": "content_filter"}


def write_messages(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """The input of a request. Any attachments on it must be the receiving endpoint's own."""
    return [AIMessage([*_blocks(m)]) if isinstance(m, AIMessage) else m for m in messages]


def _blocks(message: AIMessage) -> list[Json]:
    """The reply's items in their original order, with the text and calls that the thread kept."""
    text = str(message.text)
    calls = {
        call["id"]: {
            "type": "function_call",
            "call_id": call["id"],
            "name": call["name"],
            "arguments": json.dumps(call["args"], ensure_ascii=False),
        }
        for call in message.tool_calls
    }
    attached = Attachments.of(message)
    items = attached.items if attached else []
    if any(item["call_id"] not in calls for item in items if "call_id" in item):
        items = []  # Reasoning is refused without the call that followed it.
    blocks = []
    for item in items:
        if item["type"] == "reasoning":
            blocks.append(item)
        elif item["type"] == "function_call":
            blocks.append(item | calls.pop(item["call_id"]))
        elif text:
            blocks.append(item | {"text": text})
            text = ""
    if text:
        blocks.append({"type": "text", "text": text})
    return [*blocks, *calls.values()]


def read_reply(response: AIMessage, endpoint: str) -> AIMessage:
    """The reply with plain text as its content, and its reasoning items as attachments."""
    blocks = [block for block in response.content if isinstance(block, dict)]
    texts = [block for block in blocks if block["type"] in ("text", "refusal")]
    # A model may say what it is about to do before it answers. That is not part of the answer.
    texts = [block for block in texts if block.get("phase") != "commentary"] or texts
    metadata = response.response_metadata
    finish_reason = _FINISH_REASONS.get(
        (metadata.get("incomplete_details") or {}).get("reason", "")
    )
    if metadata.get("status") in ("failed", "cancelled"):
        finish_reason = "error"
    reply = AIMessage(
        "".join(block.get("text") or block.get("refusal") or "" for block in texts),
        response_metadata={"finish_reason": finish_reason},
        usage_metadata=response.usage_metadata,
    )
    items, call_ids = [], set()
    for block in blocks:
        if block["type"] == "reasoning":
            items.append(block)
        elif block["type"] == "function_call" and block["call_id"] not in call_ids:
            call_ids.add(block["call_id"])
            add_call(reply, block["call_id"], block)
            items.append({key: block[key] for key in ("type", "id", "call_id") if key in block})
        elif block in texts:
            items.append({"type": "text", "phase": block.get("phase")})
    # Reasoning that came without its content cannot go back, nor can the ids that point to it.
    if not all(item.get("encrypted_content") for item in items if item["type"] == "reasoning"):
        items = []
    reply.additional_kwargs = Attachments(endpoint=endpoint, items=items).as_kwargs()
    return reply


def translated(extra_body: dict[str, Any]) -> dict[str, Any]:
    """An extra body that was written for chat completions, under the Responses API's names."""
    body = dict(extra_body)
    for name in ("max_tokens", "max_completion_tokens"):
        if name in body:
            body["max_output_tokens"] = body.pop(name)
    if "reasoning_effort" in body:
        body["reasoning"] = {"effort": body.pop("reasoning_effort"), **body.get("reasoning", {})}
    if "verbosity" in body:
        body["text"] = {"verbosity": body.pop("verbosity"), **body.get("text", {})}
    return body
