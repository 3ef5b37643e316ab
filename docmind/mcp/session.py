"""What one MCP client can do under one profile. Every call is audited."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from langchain_core.messages import ToolCall
from mcp import types
from pydantic import ValidationError
from redis.exceptions import RedisError

from bots.platform import Request
from config.errors import SetupError
from config.load import faults
from config.secrets import Redactor
from docmind.app.wiring import Services
from docmind.audit.outcome import Outcome
from docmind.cli.runner import redis_fault
from docmind.mcp.definitions import ASK_TOOL, Ask, GetSchema, listed
from docmind.mcp.replies import answer_reply, text_reply
from docmind.mcp.stdio import SCHEMA_TOOL
from docmind.service.local_turn import answer_locally
from graph.answer import Answer, Step
from graph.context.history import History
from graph.context.prompts import question_message
from graph.context.result_names import result_id_of, with_result_names
from graph.direct_call import DirectCall
from graph.nodes.tools import input_of
from graph.question import Question
from graph.state import Task, TurnContext
from tools.registry import SQL_TOOL
from tools.results import Evidence
from tools.sql.errors import Costly, DatabaseUnavailable, QueryFailed

MCP = "mcp:local"  # the id of both asker and place. Unlike the terminal, it is no admin.

_NEEDS_FLAG = "To allow it, start `docmind mcp` with --allow-costly, or raise SQL_APPROVAL_COST."
_NO_MODEL = "ask needs a model, and none is set. Use the other tools, or set LLM_MODEL."
_MOST_RESULTS = 50


class McpSession:
    """The results of its direct calls are the tables r1, r2, … of the source `thread`."""

    def __init__(self, services: Services, profile: str, allow_costly: bool) -> None:
        self._services, self._profile, self._allow_costly = services, profile, allow_costly
        self._settings = services.responder.settings
        self._agent = services.responder.agents[profile]
        tools, sources = self._agent.tools, self._agent.resources.sources
        if taken := {ASK_TOOL, SCHEMA_TOOL} & {tool.name for tool in tools}:
            raise SetupError(
                f"`docmind mcp` has its own tool {min(taken)}. Rename the other one, or put it in "
                "this profile's disabled_tools."
            )
        self._run = DirectCall(tools, sources, Redactor(self._settings))
        self._thread = f"session-{uuid.uuid4().hex}"
        self._results: dict[str, str] = {}  # ids, by name
        self._result_count = 0

    async def tools(self) -> list[types.Tool]:
        return await listed(self._agent.tools, with_ask=self._settings.endpoint is not None)

    async def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            if name == ASK_TOOL:
                return await self._ask(Ask.model_validate(arguments))
            call = ToolCall(name=name, args=arguments, id=uuid.uuid4().hex, type="tool_call")
            if name == SCHEMA_TOOL:
                question = GetSchema.model_validate(arguments).question
                return await self._audited(call, partial(self._schema, question))
            return await self._audited(call, partial(self._tool, call))
        except ValidationError as error:
            problems = "; ".join(": ".join(each) for each in faults(error))
            return text_reply(f"Error: {problems}", failed=True)
        except RedisError as error:
            return text_reply(f"Error: {redis_fault(error)}", failed=True)

    async def _ask(self, ask: Ask) -> types.CallToolResult:
        if not self._settings.endpoint:
            return text_reply(_NO_MODEL, failed=True)
        thread = ask.thread or uuid.uuid4().hex[:12]
        request = await self._services.responder.with_language(self._request(ask.question, thread))
        answer = await answer_locally(self._services, request, TurnContext())
        while answer.pause:
            paused, yes = answer, self._allow_costly and answer.pause.kind == "query"
            request = request.with_question(thread_language=paused.language)
            decision = request.with_decision(paused, MCP, yes)
            answer = await answer_locally(self._services, decision, TurnContext())
            if not yes:
                answer = Answer.failure(f"{paused.text}\n{_NEEDS_FLAG}", paused.language)
        sends_rows = self._agent.rights.send_rows_to_model
        return answer_reply(answer, thread, sends_rows, self._settings.sql_max_rows)

    async def _schema(self, text: str) -> tuple[str, Step]:
        builder, question = self._agent.prompt_builder, self._request(text).question
        step = Step(node="tools", state="idle", tool=SCHEMA_TOOL, input=text, outcome="ok")
        background = await builder.background(question.thread_id)
        known = await builder.knowledge.relevant(
            text, background.standing, with_queries=SQL_TOOL in builder.parameters, with_exact=True
        )
        message = question_message(question, known, room=builder.budget // 6)
        try:
            prefix = await builder.prefix(background, History(), message, builder.budget)
        except (DatabaseUnavailable, QueryFailed) as error:
            return f"Error: {error}", step.model_copy(update={"outcome": "failed", "failed": True})
        facts = prefix.system.removeprefix(builder.instructions)  # those are about a chat
        parts = [f"Write {builder.dialect}.{facts}", *prefix.added, message.text]
        return "\n\n".join(filter(None, parts)), step

    async def _tool(self, call: ToolCall) -> tuple[str, Step]:
        if call["name"] == SQL_TOOL and not self._agent.rights.send_rows_to_model:
            # Otherwise the result would say that people see its table.
            call = {**call, "args": call["args"] | {"show": False}}
        task = Task(
            call=call,
            fault=None,
            alone=True,
            ends="no",
            if_costly="run" if self._allow_costly else "refuse",
            results=dict(self._results),
        )
        result, step = await self._run(task, self._thread_id(self._thread))
        if result_id := result_id_of(result):
            self._result_count += 1
            self._results[f"r{self._result_count}"] = result_id
            self._results.pop(f"r{self._result_count - _MOST_RESULTS}", None)
        [named] = with_result_names([result], self._results)
        notices = Evidence.model_validate(result.artifact or {}).notices
        notes = [each for each in notices if each not in result.text]
        if (step.reason or "").startswith(Costly.REASON):
            notes.append(_NEEDS_FLAG)
        return "\n\n".join([named.text, *notes]), step

    async def _audited(
        self, call: ToolCall, run: Callable[[], Awaitable[tuple[str, Step]]]
    ) -> types.CallToolResult:
        """Nothing is returned until its record is written."""
        request, started = self._request(call["name"]), time.monotonic()

        async def record(step: Step, outcome: Outcome) -> None:
            await self._services.responder.audit.record(
                request.question,
                Answer(text="", error=step.reason),
                profile=self._profile,
                outcome=outcome,
                seconds=time.monotonic() - started,
                steps=[step],
            )

        try:
            with self._services.tracer.trace("tools/call", "SERVER", request):
                text, step = await run()
        except asyncio.CancelledError:
            begun = Step(
                node="tools", state="idle", tool=call["name"], input=input_of(call), failed=True
            )
            with suppress(RedisError, TimeoutError):
                async with asyncio.timeout(1):
                    await record(begun, "stopped")
            raise
        failure: Outcome = "refused" if step.outcome == "refused" else "error"
        await asyncio.shield(record(step, failure if step.failed else "answered"))
        return text_reply(text, step.failed)

    def _request(self, text: str, thread: str = "") -> Request:
        question = Question(
            id=f"mcp:{uuid.uuid4().hex}",
            thread_id=self._thread_id(thread or self._thread),
            asker=MCP,
            place=MCP,
            text=text,
            profile=self._profile,
            from_program=True,
        )
        return Request(platform="mcp", question=question, asked_at=time.time(), address={})

    def _thread_id(self, name: str) -> str:
        """Each profile has its own threads, so that none reads another's questions."""
        return f"{MCP}:{self._profile.replace(':', '%3A')}:{name}"
