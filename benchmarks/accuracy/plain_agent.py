"""The baseline: table and column names in the prompt, one SQL tool, and nothing else."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp
import openai

from config.access import Rights
from config.settings import Endpoint, Settings
from docmind.embedded.model.catalog import SMOLLM
from docmind.embedded.model.local_model import LocalModel
from docmind.embedded.model.ollama import STOP
from docmind.evaluation.gold import GoldRunner
from docmind.evaluation.run import Outage
from docmind.evaluation.subject import Subject
from graph.answer import Answer, Step
from graph.question import Question
from tools.registry import SQL_TOOL
from tools.results import QueryResult
from tools.sql.errors import QueryFailed
from tools.sql.postgres.connection.database import Database
from tools.sql.postgres.source import PostgresSource
from tools.sql.sources import NamedSource, Sources

STEPS = 4
_ROWS_SHOWN = 20
_NAMES = """
SELECT table_name || '(' || string_agg(column_name, ', ' ORDER BY ordinal_position) || ')'
FROM information_schema.columns WHERE table_schema = 'public' GROUP BY table_name ORDER BY 1"""
_TOOL: Any = {
    "type": "function",
    "function": {
        "name": SQL_TOOL,
        "description": "Run one read-only PostgreSQL SELECT and get its rows.",
        "parameters": {
            "type": "object",
            "properties": {"query": {"type": "string", "description": "The SQL"}},
            "required": ["query"],
        },
    },
}


class PlainAgent:
    def __init__(
        self, client: openai.AsyncOpenAI, endpoint: Endpoint, queries: GoldRunner, tables: str
    ) -> None:
        self._client, self._endpoint, self._queries = client, endpoint, queries
        prompt = f"Answer questions by querying this PostgreSQL database. Its tables:\n{tables}"
        self._system = {"role": "system", "content": prompt}
        self._threads: dict[str, tuple[list[Any], list[QueryResult]]] = {}

    async def answer(self, question: Question) -> Answer:
        messages, results = self._threads.setdefault(question.thread_id, ([self._system], []))
        messages.append({"role": "user", "content": question.text})
        before, steps, text = len(results), [], ""
        for _ in range(STEPS):
            try:
                reply = await self._client.chat.completions.create(
                    model=self._endpoint.model,
                    messages=messages,
                    tools=[_TOOL],
                    extra_body=self._endpoint.extra_body,
                )
            except openai.APIError as error:
                raise Outage(f"The model failed: {type(error).__name__}") from None
            used = reply.usage
            read, written = (used.prompt_tokens, used.completion_tokens) if used else (0, 0)
            steps.append(Step(node="agent", state="", tokens_in=read, tokens_out=written))
            message = reply.choices[0].message.model_dump(exclude_none=True)
            messages.append(message)
            if not message.get("tool_calls"):
                text = message.get("content", "")
                break
            for call in message["tool_calls"]:
                step = await self._call(call["function"]["arguments"], results)
                steps.append(step)
                output = step.preview
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
        return Answer(
            text=text,
            results=tuple(results[before:]),
            recalled=tuple(results[-1:]) if len(results) == before else (),
            model_calls=sum(step.node == "agent" for step in steps),
            error=None if text else "no answer",
            steps=tuple(steps),
        )

    async def forget(self, thread_id: str) -> None:
        self._threads.pop(thread_id, None)

    async def _call(self, arguments: str, results: list[QueryResult]) -> Step:
        sql, failed = arguments, True
        try:
            sql = str(json.loads(arguments)["query"])
            result = await self._queries.run(sql)
        except (ValueError, KeyError, TypeError):
            output = 'Error: the arguments should be {"query": "SELECT ..."}'
        except QueryFailed as error:
            output = f"Error: {error}"
        else:
            results.append(result)
            rows = [[column.name for column in result.columns], *result.rows[:_ROWS_SHOWN]]
            output, failed = "\n".join(" | ".join(map(str, row)) for row in rows), False
        return Step(node="tools", state="", tool=SQL_TOOL, input=sql, preview=output, failed=failed)


async def plain_model(local: LocalModel) -> str:
    """The name of the local model with an ordinary tool-calling template."""
    if local.name != SMOLLM.name:
        return local.name
    name = f"{local.name}-plain"
    template = Path(__file__).with_name("plain_smollm2.gotmpl").read_text("utf-8")
    recipe = {"from": local.name, "template": template, "parameters": {"stop": STOP}}
    url = f"{local.base_url.removesuffix('/v1')}/api/create"
    async with aiohttp.request(
        "POST", url, json={"model": name, "stream": False, **recipe}
    ) as sent:
        sent.raise_for_status()
    return name


@asynccontextmanager
async def open_baseline(settings: Settings) -> AsyncIterator[Subject]:
    endpoint = settings.endpoint
    assert endpoint
    key = endpoint.api_key.get_secret_value() if endpoint.api_key else "unset"
    client = openai.AsyncOpenAI(
        base_url=endpoint.base_url, api_key=key, timeout=settings.llm_timeout_seconds
    )
    database = Database(settings)
    try:
        async with client:
            queries = GoldRunner(PostgresSource(database, Rights()))
            tables = "\n".join(row[0] for row in await database.look_up(_NAMES))
            sources = Sources(Rights(), {"main": NamedSource("main", queries.source)})
            yield Subject(PlainAgent(client, endpoint, queries, tables), sources)
    finally:
        await database.close()
