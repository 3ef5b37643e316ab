"""The tools of `docmind mcp`, as a client is told of them."""

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from mcp import types
from pydantic import BaseModel, ConfigDict, Field

from config.values import NonEmptyText
from docmind.mcp.stdio import SCHEMA_TOOL
from tools.definitions import Definition, definition_of
from tools.display import Display
from tools.mcp.tool import MountedTool
from tools.registry import REGISTRY, WEB_TOOL

ASK_TOOL = "ask"


class Ask(BaseModel):
    """Ask DocMind's own analyst in plain words. Its numbers are checked against the rows."""

    model_config = ConfigDict(extra="forbid")

    question: NonEmptyText
    thread: str | None = Field(
        None, max_length=200, description="For a follow-up: an earlier answer's, or any name"
    )


class GetSchema(BaseModel):
    """Read the tables, the SQL dialect, and the company's definitions and notes. Call it first."""

    model_config = ConfigDict(extra="forbid")

    question: str = Field(
        "",
        max_length=8000,
        description="What you want to find out. It picks tables, terms and verified queries",
    )


async def listed(tools: list[BaseTool], with_ask: bool) -> list[types.Tool]:
    """An operator's own tool may do anything, so neither it nor `ask` beside it is read-only."""
    found = [_described(definition_of(GetSchema, name=SCHEMA_TOOL), True, False)]
    for tool in tools:
        if isinstance(tool, MountedTool):
            if tool.read_only:
                found.append(_described(await tool.definition(), True, True))
        elif tool.name in REGISTRY:
            definition = definition_of(tool)
            for name in Display.model_fields:  # nothing is drawn here
                definition["function"]["parameters"]["properties"].pop(name, None)
            found.append(_described(definition, True, tool.name == WEB_TOOL))
        else:
            found.append(_described(convert_to_openai_tool(tool), False, True))
    if with_ask:
        hints = [each.annotations for each in found if each.annotations]
        read_only = all(each.read_only_hint for each in hints)
        open_world = any(each.open_world_hint for each in hints)
        found.append(_described(definition_of(Ask, name=ASK_TOOL), read_only, open_world))
    return found


def _described(definition: Definition, read_only: bool, open_world: bool) -> types.Tool:
    function = definition["function"]
    return types.Tool(
        name=function["name"],
        description=function["description"],
        input_schema=function["parameters"],
        annotations=types.ToolAnnotations(read_only_hint=read_only, open_world_hint=open_world),
    )
