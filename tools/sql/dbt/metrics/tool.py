"""The tool with which the model asks for governed metrics."""

import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ArgsSchema
from pydantic import BaseModel, BeforeValidator, Field, InstanceOf

from config.access import MAIN_SOURCE
from tools.async_tool import AsyncTool
from tools.context import ToolContext
from tools.display import ChartSpec, Display, FileKind
from tools.presentation.columns import Unusable
from tools.presentation.formats import checked_format
from tools.results import QueryResult
from tools.sql.dbt.metrics.catalog import MetricCatalog, SourceMetric
from tools.sql.dbt.metrics.notice import governed_notice
from tools.sql.errors import Costly, DatabaseUnavailable, QueryFailed
from tools.sql.quoting import literal
from tools.sql.results.empty import found_nothing
from tools.sql.results.recorder import ResultRecorder
from tools.sql.source import QueryRun
from tools.sql.sources import Sources
from tools.sql.sources.availability import naming_outages

_TEXT = re.compile(r"\{\{.*?\}\}|'((?:[^']|'')*)'")  # in quotes, and not in a Jinja call
_MOST_TEXTS = 4

_Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v or [])]


class _Arguments(BaseModel):
    metrics: _Names
    group_by: _Names = Field([], description="Such as metric_time__month, order__status")
    where: str | None = Field(
        None, description="SQL on those names, no subquery: metric_time__day >= DATE '2025-01-01'"
    )
    order_by: _Names = Field([], description="-name for descending")
    limit: int | None = Field(None, ge=1)
    title: str | None = None
    show: bool = True
    chart: ChartSpec | None = None
    attach: FileKind | None = None


class QueryMetrics(AsyncTool):
    """MetricFlow writes the SQL, which then runs as the model's own would."""

    name: str = "query_metrics"
    description: str = "Compute governed metrics. People see their labels and formats."
    args_schema: ArgsSchema | None = _Arguments
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"

    sources: InstanceOf[Sources]
    catalog: InstanceOf[MetricCatalog]
    recorder: InstanceOf[ResultRecorder]
    approval_cost: float = math.inf

    async def _arun(
        self, metrics: list[str], config: RunnableConfig, **request: Any
    ) -> tuple[str, dict[str, Any]]:
        context, chosen = ToolContext.of(config), await self._chosen(metrics)
        source, layer, _ = chosen[0]
        names = [each.metric.name for each in chosen]
        asked = {key: request.pop(key) for key in Display.model_fields if key in request}
        # The definitions may have changed since the yes.
        sql = context.approved_sql or await layer.sql(names, **request)
        context.on_query(sql)
        max_cost = math.inf if context.approved else self.approval_cost
        try:
            with naming_outages(source):
                run = await (await self.sources.open(source, context)).run(sql, max_cost)
        except Costly:
            raise
        except QueryFailed as error:
            raise layer.screened(error) from None
        notice = governed_notice(names, context.language)
        labels = {each.metric.name: each.metric.label for each in chosen}
        display = Display(
            **asked | {"title": asked.get("title") or ", ".join(labels.values())},
            formats=_formats(chosen, run.result),
            headings={c.name: labels.get(c.name) or _heading(c.name) for c in run.result.columns},
        )
        # The cautions are advice on writing SQL, which the model cannot act on here.
        run = replace(run, notices=(*run.notices, notice), cautions=(), repairs=())
        where = request.get("where")
        hint = (
            await self._why_nothing(source, run, where)
            if where and found_nothing(run.result)
            else ""
        )
        if call := context.call:  # A schedule repeats it, perhaps where other sources are read.
            arguments = call.arguments | {"metrics": [f"{source}:{name}" for name in names]}
            context = replace(context, call=call.model_copy(update={"arguments": arguments}))
        return await self.recorder.record(run, source, display, context, hint)

    async def _why_nothing(self, source: str, run: QueryRun, where: str) -> str:
        """Names stored values that resemble the filter's texts. The result stands without that."""
        database, lines = self.sources.database(source), []
        texts = [t.replace("''", "'") for t in _TEXT.findall(where) if any(map(str.isalpha, t))]
        with suppress(DatabaseUnavailable, QueryFailed):
            known = (await database.source.schema(max_age=math.inf)).by_source
            tables = [known[each] for each in run.tables if each in known]
            for text in texts[:_MOST_TEXTS] if self.sources.rights.send_rows_to_model else ():
                near = [e.value for e in (await database.prompt.values.near(text, tables)).matches]
                if near and text not in near:
                    listed = ", ".join(map(literal, dict.fromkeys(near)))
                    lines.append(f"The stored values nearest to {literal(text)}: {listed}.")
        return "\n".join(lines)

    async def _chosen(self, names: list[str]) -> list[SourceMetric]:
        # Imported late, because it loads sqlglot.
        from tools.sql.dbt.metrics.layer import refuse_name

        known = {name.lower(): each for name, each in (await self.catalog.metrics()).items()}
        wanted = list(dict.fromkeys(name.strip().lower() for name in names))
        choices = list(known)
        bare = Counter(each.metric.name for each in known.values())
        known |= {f"{e.source}:{e.metric.name}".lower(): e for e in known.values()}
        if not known.keys() >= set(wanted) and (outage := await self.catalog.outage()):
            raise DatabaseUnavailable(outage)
        # The source may be left out of a name that only one source has.
        known |= {e.metric.name: e for e in known.values() if bare[e.metric.name] == 1}
        if not known:
            raise QueryFailed("No governed metric can be used here.")
        for name in wanted or ['""']:
            if name not in known:
                refuse_name("metric", name.removeprefix(f"{MAIN_SOURCE}:"), choices)
        if len({known[name].source for name in wanted}) > 1:
            raise QueryFailed("These metrics are in different sources.", hint="Ask for each apart.")
        return [known[name] for name in wanted]


def _heading(grouping: str) -> str:
    """MetricFlow's name in words: "Customer city" for customer__city, "Month" for the metric's."""
    return " ".join(grouping.removeprefix("metric_time__").replace("_", " ").split()).capitalize()


def _formats(chosen: list[SourceMetric], result: QueryResult) -> dict[str, str]:
    """`meta` is free text in dbt, so a format that was written for another tool is passed over."""
    formats = {}
    for _, _, metric in chosen:
        with suppress(Unusable):
            checked_format(result, metric.name, metric.format)
            formats[metric.name] = metric.format
    return formats
