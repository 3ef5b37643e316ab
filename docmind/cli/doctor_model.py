"""The doctor's checks of the model and its fallback."""

from langchain_core.messages import HumanMessage

from bots.platform import Check
from config.settings import Endpoint, Settings
from docmind.cli.doctor_settings import unset_checks
from graph.model.client import Model
from graph.model.errors import ModelError
from tools.registry import SQL_TOOL

_PROBE_QUESTION = f"Use the {SQL_TOOL} tool to run: SELECT 1"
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
    checks = [await _model(name, each, settings) for name, each in endpoints.items() if each]
    return checks or unset_checks("Model", "model")


async def _model(name: str, endpoint: Endpoint, settings: Settings) -> Check:
    model = Model([endpoint], settings.llm_timeout_seconds)
    try:
        reply, *_ = await model.reply([HumanMessage(_PROBE_QUESTION)], [_PROBE_TOOL], tries=2)
    except ModelError as error:
        return Check(name=name, found=f"{endpoint.model} gave no reply", fix=str(error))
    finally:
        await model.close()
    if reply.tool_calls:
        return Check(name=name, found=f"{endpoint.model} answers and calls tools")
    fix = (
        "Choose a model that supports tools. "
        "vLLM also needs --enable-auto-tool-choice and --tool-call-parser."
    )
    return Check(name=name, found=f"{endpoint.model} answers, but did not call a tool", fix=fix)
