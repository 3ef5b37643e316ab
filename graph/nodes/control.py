"""Runs a call of a control tool."""

import json
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import ToolException
from langgraph.runtime import Runtime
from pydantic import ValidationError

from graph.answer import Step
from graph.control.tool import ControlTool, latest_calls, pending_control_call
from graph.state import State, TurnContext, Update

_OTHER_CALL_FAILED = "not done, because another call of this reply failed. Mend that one first."


@dataclass(frozen=True)
class RunControlTool:
    """The node of one control tool. A wrong call goes back to the model with the reason."""

    tool: ControlTool[Any]

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        call, name, context = pending_control_call(state), self.tool.name, runtime.context
        assert call
        given = json.dumps(call["args"], ensure_ascii=False)
        step = Step(node=name, state="respond", tool=name, input=given, outcome="ok")
        try:
            arguments = self._arguments(call["args"], state, context)
            with_step = state | {"steps": [*state["steps"], step]}
            changes = await self.tool.run(arguments, with_step, context)
        except ToolException as error:
            result = ToolMessage(f"Error: {error}", tool_call_id=call["id"], status="error")
            failure = {"failed": True, "outcome": "failed", "preview": result.text}
            step = step.model_copy(update={"state": "analyzing", **failure})
            return await context.record(step, messages=[result])
        result = ToolMessage(self.tool.receipt, tool_call_id=call["id"])
        steps, messages = [step, *changes.get("steps", [])], [result, *changes.get("messages", [])]
        return await context.record(step, **changes | {"steps": steps, "messages": messages})

    def _arguments(self, given: dict[str, Any], state: State, context: TurnContext) -> Any:
        if why := self.tool.why_unusable(state["question"], context):
            raise ToolException(why)
        if any(result.status == "error" for result in latest_calls(state)[1].values()):
            raise ToolException(_OTHER_CALL_FAILED)
        try:
            return self.tool.arguments.model_validate(given)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ToolException("; ".join(problems)) from None
