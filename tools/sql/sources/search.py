"""Lets a look-up tool search one of several sources, or all of them."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from pydantic import BaseModel, Field, InstanceOf, create_model

from config.access import THREAD_SOURCE
from tools.async_tool import AsyncTool
from tools.context import ToolContext
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.sources import NamedSource, Sources
from tools.sql.sources.availability import Availability, naming_outages


class AcrossSources(AsyncTool):
    """Calls a source's own copy of the tool. Without a source, it calls all that are up."""

    sources: InstanceOf[Sources]
    availability: InstanceOf[Availability]
    tools: dict[str, BaseTool]
    build: Callable[[NamedSource], BaseTool]

    async def _arun(
        self, config: RunnableConfig, source: str | None = None, **arguments: Any
    ) -> str:
        context, tools = ToolContext.of(config), dict(self.tools)
        if source == THREAD_SOURCE:
            thread = await self.sources.open(source, context)
            return str(await self.build(NamedSource(source, thread)).ainvoke(arguments))
        if not source and self.sources.thread:
            # Its files are searched too, but not its results, which repeat the other sources.
            files = await self.sources.open(THREAD_SOURCE, replace(context, results={}))
            if (await files.schema()).tables:
                tools[THREAD_SOURCE] = self.build(NamedSource(THREAD_SOURCE, files))
        if source or len(tools) == 1:
            database = self.sources.database(source)
            with naming_outages(database.name):
                return str(await tools[database.name].ainvoke(arguments))
        _, down = await self.availability.schemas()
        up = [name for name in tools if name not in down]
        found = await asyncio.gather(*(_search(tools[name], arguments) for name in up))
        texts = dict(zip(up, found, strict=True)) | {n: _failed(why) for n, why in down.items()}
        return "\n\n".join(f"## In the source {name}\n{text}" for name, text in texts.items())


async def _search(tool: BaseTool, arguments: dict[str, Any]) -> str:
    try:
        return str(await tool.ainvoke(arguments))
    except (DatabaseUnavailable, QueryFailed) as error:
        return _failed(str(error))


def across(
    sources: Sources, availability: Availability, build: Callable[[NamedSource], BaseTool]
) -> BaseTool | None:
    """The tool that `build` makes for one source, for all of a profile's. None if it has none."""
    tools = {name: build(database) for name, database in sources.databases.items()}
    first = next(iter(tools.values()), None)
    if first is None:
        return None
    arguments = cast(type[BaseModel], first.args_schema)
    if len(tools) > 1:
        arguments = with_source_argument(arguments, "Leave out to search every source")
    return AcrossSources(
        name=first.name,
        description=first.description,
        args_schema=arguments,
        sources=sources,
        availability=availability,
        tools=tools,
        build=build,
    )


def with_source_argument(arguments: type[BaseModel], description: str) -> type[BaseModel]:
    source: tuple[Any, Any] = (str | None, Field(None, description=description))
    return create_model(arguments.__name__, __base__=arguments, source=source)


def _failed(reason: str) -> str:
    return f"It was not searched. {reason}"
