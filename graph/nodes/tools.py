"""Runs one tool call.

Each call of a step is a task of its own. They run side by side, and each is checkpointed as it
ends, so a crash repeats only those that had not.
"""

import json
import logging
import re
import time
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langchain_core.tools import BaseTool, ToolException
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolInvocationError
from langgraph.runtime import Runtime
from pydantic import ValidationError
from redis.exceptions import RedisError

from config.access import MAIN_SOURCE, THREAD_SOURCE
from config.messages import translate
from config.records import well_formed
from graph.answer import Step, rounded_seconds
from graph.context.history import within_tokens
from graph.spans import record_tool_update, tool_span
from graph.state import Task, TurnContext, Update
from tools.async_tool import AsyncTool
from tools.context import CONTEXT_KEY, ToolContext
from tools.mcp.tool import MountedTool, NeedsApproval
from tools.registry import QUERY_TOOLS, REGISTRY, SQL_TOOL
from tools.results import Call, Evidence, Query
from tools.sql.errors import INSUFFICIENT_PRIVILEGE, Costly, QueryFailed, Refused
from tools.sql.sources import Sources, cited

log = logging.getLogger(__name__)

_MOST_TOKENS = 8000


class RunTool:
    """The `tools` node. A tool's failure becomes an error message that the model can act on."""

    def __init__(
        self, tools: Sequence[BaseTool], sources: Sources, redact: Callable[[str], str]
    ) -> None:
        self._redact = redact
        self._names = [tool.name for tool in tools]
        self._ours = {*REGISTRY, *(tool.name for tool in tools if isinstance(tool, MountedTool))}
        self._sources = sources
        self._direct = {tool.name for tool in tools if tool.return_direct}
        self._built_in = {tool.name: tool for tool in tools if isinstance(tool, AsyncTool)}
        self._node = ToolNode(tools, handle_tool_errors=False)

    async def __call__(self, state: Task, runtime: Runtime[TurnContext]) -> Update:
        call = state["call"]
        # An unknown name is the model's own text.
        name = call["name"] if call["name"] in self._names else "unknown"
        with tool_span(name, call["id"], call["args"]) as span:
            update = await self._update(state, runtime)
            record_tool_update(span, update)
            return update

    async def _update(self, state: Task, runtime: Runtime[TurnContext]) -> Update:
        started = time.monotonic()
        call = state["call"]
        step = Step(
            node="tools",
            state="analyzing",
            tool=call["name"],
            input=input_of(call),
            source=self._source_of(call),
        )
        queries: list[str] = []
        try:
            result = await self._run(state, runtime.context, queries.append)
            facts = _facts(result)
        except Exception as error:
            # The model cannot fix an outage of our Redis, so the turn resumes once it is back.
            # A user's tool may have a Redis of its own, and that error goes to the model.
            if isinstance(error, RedisError) and call["name"] in self._ours:
                raise
            # An approved call is held again if its tool now writes other SQL than was shown.
            if isinstance(error, Costly) and (state["if_costly"] == "hold" or "sql" in state):
                return await _hold(state, error, step, runtime.context, queries)
            if isinstance(error, NeedsApproval) and state.get("may_pause"):
                step = step.model_copy(update={"outcome": "held", "reason": error.reason})
                held = {**state, "approval": uuid.uuid4().hex}
                return await runtime.context.record(step, held=[held])
            result = ToolMessage(self._explain(error), tool_call_id=call["id"], status="error")
            facts = _facts(result, error)
        failed = result.status == "error"
        direct = state["ends"] == "if it works" or (state["alone"] and call["name"] in self._direct)
        ends = state["ends"] == "always" or (direct and not failed)
        facts |= {
            "state": "respond" if ends else "analyzing",
            "input": "\n\n".join([input_of(call), *queries]),
            "seconds": rounded_seconds(time.monotonic() - started),
            "preview": within_tokens(str(result.text), 300),
            "failed": failed,
        }
        return await runtime.context.record(step.model_copy(update=facts), messages=[result])

    async def _run(
        self, task: Task, context: TurnContext, on_query: Callable[[str], None]
    ) -> ToolMessage:
        call = task["call"]
        if task["fault"]:
            raise ToolException(task["fault"])
        if call["name"] not in self._names:
            raise Refused(
                f"there is no tool {call['name']} here", f"Use one of: {', '.join(self._names)}."
            )
        context.on_tool(call["name"], partial(self._subject, call, task.get("language", "en")))
        config = get_config()
        given = ToolContext(
            thread_id=config["configurable"]["chat_thread"],
            language=task.get("language", "en"),
            approved=task["if_costly"] == "run",
            approved_sql=task.get("sql", ""),
            approval=task.get("approval", ""),
            results=task.get("results", {}),
            inputs={name: Query(**each) for name, each in task.get("inputs", {}).items()},
            call=Call(tool=call["name"], arguments=call["args"])
            if call["name"] != SQL_TOOL
            else None,
            on_query=on_query,
            on_result=context.results.__setitem__,
        )
        config = merge_configs(config, {"configurable": {CONTEXT_KEY: given}})
        return self._storable(await self._invoke(call, config), call)

    async def _invoke(self, call: ToolCall, config: RunnableConfig) -> ToolMessage:
        """ToolNode injects what a user's tool asks for. A built-in tool asks for nothing."""
        if not (tool := self._built_in.get(call["name"])):
            [output] = (await self._node.ainvoke([call], config))["messages"]
            return cast(ToolMessage, output)
        try:
            return cast(ToolMessage, await tool.ainvoke({**call, "type": "tool_call"}, config))
        except ValidationError as error:
            raise ToolInvocationError(tool.name, error, call["args"], error.errors()) from error

    def _source_of(self, call: ToolCall) -> str | None:
        """The source that the call names, or that a query reads by default."""
        named = call["args"].get("source") if call["name"] in REGISTRY else None
        if named and isinstance(named, str):
            return within_tokens(well_formed(named), 30)
        return self._sources.default if call["name"] in QUERY_TOOLS else None

    def _subject(self, call: ToolCall, language: str) -> str:
        """What a query reads, for the status line."""
        if call["name"] not in QUERY_TOOLS:
            return ""
        if self._source_of(call) == THREAD_SOURCE:
            return translate(language, "this thread's tables")
        if call["name"] != SQL_TOOL:
            named = call["args"].get("metrics") or call["args"].get("table") or []
            names = re.findall(r"\w[\w.]*", str(named))
            return ", ".join(names) if len(names) < 8 else ""
        if not (database := self._sources.databases.get(self._source_of(call) or "")):
            return ""
        tables = database.source.tables_named(input_of(call))
        unknown = "" if database.name == MAIN_SOURCE else database.name
        return ", ".join(cited(database.name, table) for table in tables) or unknown

    def _storable(self, output: ToolMessage, call: ToolCall) -> ToolMessage:
        """Makes a result safe to store, since a user's own tool may return anything."""
        text, evidence = well_formed(str(output.text)), output.artifact
        if call["name"] not in self._ours and output.status != "error":
            text = within_tokens(self._redact(text), _MOST_TOKENS) or "(nothing)"
            evidence = Evidence(sources=(call["name"],)).model_dump(mode="json")
        return ToolMessage(text, tool_call_id=call["id"], status=output.status, artifact=evidence)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, ToolException):
            return f"Error: {self._redact(well_formed(str(error)))}"
        log.error("a tool failed unexpectedly", exc_info=error)
        return f"Error: the tool failed with {type(error).__name__}."


async def _hold(
    task: Task, costly: Costly, step: Step, context: TurnContext, ran: Sequence[str]
) -> Update:
    """Keeps the SQL as it would run, so that what is shown for approval is what runs."""
    call = task["call"]
    # The costly SQL may instead be one that the call rests on, or that its tool wrote.
    if call["name"] == SQL_TOOL and not task.get("inputs"):
        call = {**call, "args": {**call["args"], "query": costly.sql}}
    shown = costly.sql
    if inputs := task.get("inputs"):  # a yes lets every query of a saved chain run
        chain = Query(sql=call["args"]["query"], inputs=inputs).chain()
        shown = "\n\n".join(dict.fromkeys(each.sql for each in chain))
    held = {**task, "call": call, "cost": costly.cost, "sql": shown}
    sql = "\n\n".join(dict.fromkeys([*ran, costly.sql]))
    step = step.model_copy(update={"input": sql, "outcome": "held", "reason": costly.reason})
    return await context.record(step, held=[held])


def _facts(result: ToolMessage, error: Exception | None = None) -> dict[str, object]:
    """What the audit log keeps of a call. An error's own text may quote a stored value."""
    if result.status != "error":
        return {"outcome": "ok", "rows": (result.artifact or {}).get("rows")}
    if isinstance(error, NeedsApproval):
        return {"outcome": "refused", "reason": error.reason}
    if isinstance(error, QueryFailed):
        refused = isinstance(error, Refused | Costly) or error.code == INSUFFICIENT_PRIVILEGE
        return {"outcome": "refused" if refused else "failed", "reason": error.reason}
    return {"outcome": "failed", "reason": type(error).__name__ if error else None}


def input_of(call: ToolCall) -> str:
    if call["name"] == SQL_TOOL and isinstance(sql := call["args"].get("query"), str):
        return sql
    match list(call["args"].values()):
        case [str(only)]:
            return only
        case _:
            return json.dumps(call["args"], ensure_ascii=False)
