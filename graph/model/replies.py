"""Makes a model's reply safe to keep: no reasoning in its text, and tool calls that can be sent."""

import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, ToolCall

from config.records import well_formed
from graph.model.written_calls import written_calls

_MOST_CALLS = 16
_TAG = "(?:think|thinking|thought|reasoning)"
# Either tag may be missing: a template can open the block, and a length limit can cut it.
_REASONING = re.compile(
    rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)|\A(?:(?!<{_TAG}>).)*?</{_TAG}>", re.DOTALL | re.IGNORECASE
)


def tidy(reply: AIMessage, parameters: Mapping[str, Sequence[str]]) -> AIMessage:
    """`parameters` names each tool's arguments. Calls that cannot run are listed in `faults`."""
    text = _REASONING.sub("", well_formed(str(reply.text))).strip()
    wanted: list[Mapping[str, Any]] = [*reply.tool_calls, *reply.invalid_tool_calls]
    if not wanted and (wanted := list(written_calls(text, parameters))):
        text = ""
    calls: dict[str, ToolCall] = {}
    faults = {}
    for call in wanted:
        call_id = call.get("id")
        if not call_id or call_id in calls:
            call_id = uuid.uuid4().hex[:9]  # some servers take nine letters or digits, no more
        args = call["args"]
        if not isinstance(args, dict):
            faults[call_id] = f"The arguments are not a JSON object: {str(args)[:300]}"
            args = {}  # some servers reject a thread that holds broken JSON
        elif len(calls) >= _MOST_CALLS:
            faults[call_id] = f"Not run: make at most {_MOST_CALLS} calls at once."
        name = re.sub(r"[^A-Za-z0-9_-]", "_", call.get("name") or "unnamed")[:64]
        calls[call_id] = ToolCall(name=name, args=well_formed(args), id=call_id, type="tool_call")
    extra = {"faults": faults, "reasoning_by": reply.additional_kwargs.get("reasoning_by")}
    kept = well_formed({name: value for name, value in extra.items() if value})
    return AIMessage(text, tool_calls=list(calls.values()), additional_kwargs=kept)
