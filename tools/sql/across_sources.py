"""Lets a look-up tool search one of several sources, or all of them."""

import asyncio
from collections.abc import Callable
from typing import Any, cast

from langchain_core.tools import BaseTool
from pydantic import BaseModel, Field, InstanceOf, create_model

from tools.async_tool import AsyncTool
from tools.sql.availability import Availability, naming_outages
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.sources import NamedSource, Sources


class AcrossSources(AsyncTool):
    """Calls a source's own copy of the tool. Without a source, it calls all that are up."""

    sources: InstanceOf[Sources]
    availability: InstanceOf[Availability]
    tools: dict[str, BaseTool]

    async def _arun(self, source: str | None = None, **arguments: Any) -> str:
        if source:
            database = self.sources.database(source)
            with naming_outages(database.name):
                return str(await self.tools[database.name].ainvoke(arguments))
        up, down = await self.availability.schemas()
        found = await asyncio.gather(*(self._search(name, arguments) for name in up))
        texts = dict(zip(up, found, strict=True)) | {n: _failed(why) for n, why in down.items()}
        return "\n\n".join(f"## In the source {name}\n{text}" for name, text in texts.items())

    async def _search(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            return str(await self.tools[name].ainvoke(arguments))
        except (DatabaseUnavailable, QueryFailed) as error:
            return _failed(str(error))


def across(
    sources: Sources, availability: Availability, build: Callable[[NamedSource], BaseTool]
) -> BaseTool | None:
    """The tool that `build` makes for one source, for all of a profile's. None if it has none."""
    tools = {name: build(database) for name, database in sources.databases.items()}
    first = next(iter(tools.values()), None)
    if first is None or len(tools) == 1:
        return first
    arguments = cast(type[BaseModel], first.args_schema)
    return AcrossSources(
        name=first.name,
        description=first.description,
        args_schema=with_source_argument(arguments, "Leave out to search every source"),
        sources=sources,
        availability=availability,
        tools=tools,
    )


def with_source_argument(arguments: type[BaseModel], description: str) -> type[BaseModel]:
    source: tuple[Any, Any] = (str | None, Field(None, description=description))
    return create_model(arguments.__name__, __base__=arguments, source=source)


def _failed(reason: str) -> str:
    return f"It was not searched. {reason}"
