"""Makes the tool calls for a verified question or a scheduled run, with no model call."""

import uuid
from typing import Any

from langchain_core.messages import AIMessage, ToolCall
from langgraph.runtime import Runtime

from graph.answer import Step
from graph.schedules.found import replayed
from graph.state import State, TurnContext, Update
from tools.registry import SQL_TOOL
from tools.results import Query


async def shortcut(state: State, runtime: Runtime[TurnContext]) -> Update:
    if (rerun := state["question"].rerun) and rerun.found:
        step = Step(node="shortcut", state="respond" if rerun.found.reply else "analyzing")
        changes = replayed(rerun.found)
        return await runtime.context.record(step, **changes | {"steps": [*changes["steps"], step]})
    queries = {uuid.uuid4().hex[:9]: query for query in state["given_sql"]}
    calls = [
        ToolCall(
            name=query.call.tool if query.call else SQL_TOOL, args=_arguments(query), id=call_id
        )
        for call_id, query in queries.items()
    ]
    inputs = {
        call_id: query.model_dump(mode="json", exclude_defaults=True)["inputs"]
        for call_id, query in queries.items()
        if query.inputs
    }
    message = AIMessage("", tool_calls=calls, additional_kwargs={"inputs": inputs})
    step = Step(node="shortcut", state="tool_call")
    return await runtime.context.record(step, messages=[message])


def _arguments(query: Query) -> dict[str, Any]:
    if query.call:
        return query.call.arguments
    display = query.display.model_dump(mode="json", exclude_defaults=True)
    # Main is named too: where a profile lacks it, the default would be another source.
    return {"query": query.sql, "source": query.source, **display}
