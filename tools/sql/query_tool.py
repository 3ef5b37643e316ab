"""The tool with which the model queries a data source."""

import math
import re
from contextlib import suppress
from typing import Any, Literal

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ArgsSchema
from pydantic import BaseModel, Field, InstanceOf

from tools.async_tool import AsyncTool
from tools.context import ToolContext
from tools.display import ChartSpec, Display, FileKind
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.results.empty import found_nothing, missed_filters
from tools.sql.results.recorder import ResultRecorder
from tools.sql.source import QueryRun
from tools.sql.sources import Sources
from tools.sql.sources.availability import naming_outages
from tools.sql.sources.search import with_source_argument

_SAVED_NAMES = (
    "This query was saved elsewhere, so the tables that it names are not this thread's. To vary "
    "it, first run the queries that they stand for:"
)
_FENCED = re.compile(
    r"```(?:(?:postgres(?:ql)?|(?:p?g?|my)sql)\b)?(.*)```", re.DOTALL | re.IGNORECASE
)


class _Arguments(BaseModel):
    query: str = Field(description="One SELECT, with a line for each clause")
    source: str | None = None
    title: str | None = Field(None, description="A short heading. Redo a table under the same one")
    show: bool = Field(True, description="false for a look-up that people need not see")
    formats: dict[str, str] | None = Field(
        None, description='By column: "percent" (of a fraction), "currency:EUR" or "number:1"'
    )
    chart: ChartSpec | None = None
    attach: FileKind | None = None


class QuerySqlDatabase(AsyncTool):
    """Runs a query, stores its whole result, and shows the model part of it."""

    name: str = "query_sql_database"
    description: str = "Run one read-only SELECT and get its rows."
    args_schema: ArgsSchema | None = _Arguments
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"

    sources: InstanceOf[Sources]
    recorder: InstanceOf[ResultRecorder]
    approval_cost: float = math.inf

    def model_post_init(self, context: Any, /) -> None:
        self.args_schema = with_source_argument(_Arguments, self.sources.choices)

    async def _arun(
        self, query: str, config: RunnableConfig, source: str | None = None, **display: Any
    ) -> tuple[str, dict[str, Any]]:
        context, name = ToolContext.of(config), source or self.sources.default
        max_cost = math.inf if context.approved else self.approval_cost
        with naming_outages(name):
            opened = await self.sources.open(name, context)
            run = await opened.run(_without_fence(query), max_cost)
        asked = Display(**{key: value for key, value in display.items() if value is not None})
        hint = await self._why_nothing(run, name) if found_nothing(run.result) else ""
        if context.inputs:
            saved = (f"{table}, in {q.source}: {q.sql}" for table, q in context.inputs.items())
            hint = "\n".join([_SAVED_NAMES, *saved])
        return await self.recorder.record(run, name, asked, context, hint)

    async def _why_nothing(self, run: QueryRun, name: str) -> str:
        database = self.sources.databases.get(name)
        if database and self.sources.rights.send_rows_to_model:
            with suppress(DatabaseUnavailable, QueryFailed):  # the result stands without a hint
                known = (await database.source.schema(max_age=math.inf)).by_source
                tables = [known[each] for each in run.tables if each in known]
                filters = await database.source.text_filters(run.result.sql)
                return await missed_filters(filters, tables, database.prompt.values, run.result.sql)
        return ""


def _without_fence(text: str) -> str:
    """The SQL, without a Markdown code fence around it."""
    fenced = _FENCED.fullmatch(text.strip())
    return (fenced[1] if fenced else text).strip()
