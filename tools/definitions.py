"""Built-in tools' definitions as the model is sent them, without pydantic's needless words."""

from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

Definition = dict[str, Any]


def definition_of(tool: BaseTool | type[BaseModel], **overrides: str) -> Definition:
    """`overrides` gives a name and a description to a model of arguments."""
    function = convert_to_openai_tool(tool)["function"] | overrides
    return {
        "type": "function",
        "function": function | {"parameters": _plain(function["parameters"])},
    }


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Leaves out that an optional argument may be null, empty defaults, and repeated names."""
    schema = {key: value for key, value in schema.items() if key not in ("title", "minLength")}
    if len(kinds := [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]) == 1:
        del schema["anyOf"]
        schema = _plain(kinds[0]) | schema
    if schema.get("default", "") in (None, "", [], (), {}):
        schema.pop("default", None)
    if "properties" in schema:
        schema["properties"] = {name: _plain(each) for name, each in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _plain(schema["items"])
    return schema
