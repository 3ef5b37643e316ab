"""Which tools a model is told of, and with which arguments."""

from collections.abc import Sequence

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from tools.definitions import Definition, definition_of
from tools.display import Display
from tools.registry import EXPLAIN_TOOL, METRICS_TOOL, REGISTRY, SQL_TOOL

_TOO_HARD_FOR_SMALL_MODELS = (EXPLAIN_TOOL, METRICS_TOOL)


def tool_definitions(tools: Sequence[BaseTool], brief: bool) -> dict[str, Definition]:
    """By name. An operator's own tools are described exactly as they are written."""
    definitions = {
        tool.name: definition_of(tool) if tool.name in REGISTRY else convert_to_openai_tool(tool)
        for tool in tools
        if not (brief and tool.name in _TOO_HARD_FOR_SMALL_MODELS)
    }
    if brief and SQL_TOOL in definitions:
        for name in Display.model_fields:
            definitions[SQL_TOOL]["function"]["parameters"]["properties"].pop(name, None)
    return definitions
