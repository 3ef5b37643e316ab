"""Makes a model's reply safe to keep: no reasoning in its text, and tool calls that can be sent."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, ToolCall

from config.records import well_formed
from graph.model import attachments
from graph.model.chat_completions import new_call_id
from graph.model.leaked_reasoning import without_reasoning
from graph.model.written_calls import written_calls

_MOST_CALLS = 16


def tidy(reply: AIMessage, parameters: Mapping[str, Sequence[str]]) -> AIMessage:
    """`parameters` maps each tool to its argument names. Unusable calls go in `faults`."""
    text = without_reasoning(well_formed(str(reply.text)))
    wanted: list[Mapping[str, Any]] = [*reply.tool_calls, *reply.invalid_tool_calls]
    if not wanted and (wanted := list(written_calls(text, parameters))):
        text = ""
    calls: dict[str, ToolCall] = {}
    faults = {}
    for call in wanted:
        call_id = call.get("id")
        if not call_id or call_id in calls:
            call_id = new_call_id()
        args = call["args"]
        if not isinstance(args, dict):
            faults[call_id] = f"The arguments are not a JSON object: {str(args)[:300]}"
            args = {}  # some servers reject a thread that holds broken JSON
        elif len(calls) >= _MOST_CALLS:
            faults[call_id] = f"Not run: make at most {_MOST_CALLS} calls at once."
        name = re.sub(r"[^A-Za-z0-9_-]", "_", call.get("name") or "unnamed")[:64]
        calls[call_id] = ToolCall(name=name, args=well_formed(args), id=call_id, type="tool_call")
    extra = {"faults": faults, attachments.KEY: reply.additional_kwargs.get(attachments.KEY)}
    kept = well_formed({name: value for name, value in extra.items() if value})
    return AIMessage(text, tool_calls=list(calls.values()), additional_kwargs=kept)
