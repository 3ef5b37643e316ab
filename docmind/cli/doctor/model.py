"""The doctor's checks of the model and its fallback."""

import asyncio
from datetime import date

from langchain_core.messages import AnyMessage, HumanMessage, ToolMessage

from config.checks import Check
from config.settings import Endpoint, Settings
from docmind.cli.doctor.settings import unset_checks
from graph.model.client import ModelClient
from graph.model.errors import ModelError
from graph.model.replies import tidy
from tools.registry import SQL_TOOL

_PROBE_QUESTION = f"Use the {SQL_TOOL} tool to run: SELECT 1. Then say what it returned."
_PROBE_RESULT = "| ?column? |\n| --- |\n| 1 |"
_MOST_CALLS = 3
_LIST_SECONDS = 10
_PROBE_TOOL = {
    "type": "function",
    "function": {
        "name": SQL_TOOL,
        "description": "Run a SQL query.",
        "parameters": {
            "type": "object",
            "properties": {"query": {"type": "string"}},
            "required": ["query"],
        },
    },
}


async def model_checks(settings: Settings) -> list[Check]:
    endpoints = {"Model": settings.endpoint, "Fallback model": settings.fallback_endpoint}
    checks = []
    for name, endpoint in endpoints.items():
        if endpoint:
            model = ModelClient([endpoint], settings.llm_timeout_seconds)
            try:
                checks.append(await _round_trip(name, endpoint, model))
                checks += await _shutdown(name, endpoint, model)
            finally:
                await model.close()
    return checks or unset_checks("Model", "model")


async def _round_trip(name: str, endpoint: Endpoint, model: ModelClient) -> Check:
    """Tests a tool call and the answer to its result, where most providers' rules first apply."""
    messages: list[AnyMessage] = [HumanMessage(_PROBE_QUESTION)]
    for step in range(_MOST_CALLS):
        try:
            reply = await model.reply(messages, [_PROBE_TOOL], tries=2)
        except ModelError as error:
            fault = "calls tools, but gave no reply to a result" if step else "gave no reply"
            return Check(name=name, found=f"{endpoint.model} {fault}", fix=str(error))
        message = tidy(reply.message, {})
        if not message.tool_calls:
            break
        results = [ToolMessage(_PROBE_RESULT, tool_call_id=c["id"]) for c in message.tool_calls]
        messages += [message, *results]
    if len(messages) == 1:
        fix = (
            "Choose a model that supports tools. "
            "vLLM also needs --enable-auto-tool-choice and --tool-call-parser."
        )
        return Check(name=name, found=f"{endpoint.model} answers, but did not call a tool", fix=fix)
    if message.tool_calls or not message.text:
        found = f"{endpoint.model} calls tools, but did not answer from the result"
        fix = "Choose another model, or check that the server's chat template shows tool results."
        return Check(name=name, found=found, fix=fix)
    return Check(name=name, found=f"{endpoint.model} answers and calls tools")


async def _shutdown(name: str, endpoint: Endpoint, model: ModelClient) -> list[Check]:
    try:
        day = await asyncio.wait_for(model.shutdown_date(), _LIST_SECONDS)
    except TimeoutError:
        return []
    if day is None:
        return []
    found = f"{endpoint.model} {'was' if day < date.today() else 'will be'} shut down on {day}"
    variable = "LLM_MODEL" if name == "Model" else "LLM_FALLBACK_MODEL"
    return [Check(name=name, found=found, fix=f"Set {variable} to its successor.", warning=True)]
