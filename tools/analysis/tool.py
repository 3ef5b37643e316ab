"""The tool with which the model asks where a change came from."""

import math
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ArgsSchema, ToolException
from pydantic import BaseModel, Field, InstanceOf

from config.messages import Message
from tools.analysis.fetching.rows import suggestion
from tools.analysis.reporting.table import columns_of, display_of, rows_of
from tools.analysis.reporting.wording import describe
from tools.async_tool import AsyncTool
from tools.context import ToolContext
from tools.results import QueryResult
from tools.sql.dbt.metrics.catalog import MetricCatalog, SourceMetric
from tools.sql.errors import Costly, QueryFailed
from tools.sql.results.recorder import ResultRecorder
from tools.sql.source import DataSource, QueryRun
from tools.sql.sources import Sources
from tools.sql.sources.availability import naming_outages

_SQLGLOT_NAMES = {"PostgreSQL": "postgres", "MariaDB": "mysql"}  # the others are in lower case
_METRIC = re.compile(r"\s*([\w:-]+)(?:\s+AS\s.*)?\s*", re.IGNORECASE)
_ONCE_MORE = Message("If one value stands out, this runs once more, on only that value's rows.")


class _Arguments(BaseModel):
    table: str
    measure: str = Field(description="Like sum(paid) AS revenue")
    date_column: str
    before: list[str] = Field(description="[first day, first day after]")
    after: list[str]
    dimensions: list[str] | None = Field(None, description="Leave out to try all")
    where: str | None = None
    source: str | None = None


class ExplainChange(AsyncTool):
    """Splits a change by the table's dimensions, and stores the parts as a result."""

    name: str = "explain_change"
    description: str = "Find why a number changed between two periods, with a chart."
    args_schema: ArgsSchema | None = _Arguments
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"

    sources: InstanceOf[Sources]
    metrics: InstanceOf[MetricCatalog]
    recorder: InstanceOf[ResultRecorder]
    time_zone: str
    approval_cost: float = math.inf

    def model_post_init(self, context: Any, /) -> None:
        if self.metrics:
            self.description += " `measure` may be a metric's name."

    async def _arun(
        self, config: RunnableConfig, source: str | None = None, **arguments: Any
    ) -> tuple[str, dict[str, Any]]:
        from tools.analysis.explain import Analysis, Change  # sqlglot is slow to import

        context, name = ToolContext.of(config), source or self.sources.default
        change, today = Change(**arguments), datetime.now(ZoneInfo(self.time_zone)).date()
        if governed := await self._metric(change.measure, source):
            name, split = governed.source, await governed.layer.split(governed.metric.name)
            change = replace(
                change,
                table=split.table,
                measure=split.measure,
                date_column=split.date_column,
                metric_where=split.where,
                name=governed.metric.label,
            )
        with naming_outages(name):
            opened = await self.sources.open(name, context)
            dialect = _SQLGLOT_NAMES.get(opened.dialect.name, opened.dialect.name.lower())
            analysis = Analysis(change, await opened.schema(), dialect, today)
            runner = _Runner(opened, context, self.approval_cost)
            try:
                found = await analysis.run(runner)
            except QueryFailed as error:
                if governed and not isinstance(error, Costly):
                    raise governed.layer.screened(error) from None
                raise
        run, language = runner.first, context.language
        result = run.result.model_copy(
            update={
                "columns": columns_of(found),
                "rows": rows_of(found, language),
                "truncated": False,  # What was not fetched is counted under "other".
                "statements": tuple(runner.statements),
            }
        )
        warnings = (each.text for each in found.findings.warnings)
        notices = (each(language) for each in warnings if isinstance(each, Message))
        run = replace(run, result=result, notices=(*run.notices, *notices), repairs=())
        text = describe(found, self.sources.rights.send_rows_to_model)
        if governed:
            text = f"This is the governed metric, by {change.table}.{change.date_column}.\n{text}"
        return await self.recorder.record(run, name, display_of(found, language), context, text)

    async def _metric(self, measure: str, source: str | None) -> SourceMetric | None:
        """The governed metric that `measure` names. SQL is never a bare name, as it aggregates."""
        if not (self.metrics and (named := _METRIC.fullmatch(measure))):
            return None
        metrics = await self.metrics.metrics()
        found = metrics.get(f"{source}:{named[1]}") or metrics.get(named[1])
        if not found and metrics:
            raise ToolException(
                "`measure` must be an aggregate, such as sum(paid), or a metric's name. "
                + suggestion(named[1], list(metrics))
            )
        if found and source not in (None, "", found.source):
            raise ToolException(f"The metric {named[1]} is in the source {found.source}.")
        return found


@dataclass
class _Runner:
    """Runs each query as the SQL tool would, and keeps what ran."""

    source: DataSource
    context: ToolContext
    approval_cost: float
    statements: list[str] = field(default_factory=list)
    first: QueryRun = field(init=False)

    async def sample(self, sql: str) -> QueryResult:
        """An approval never covers the sample, so the approved query stays as it was shown."""
        return (await self._run(sql, self.approval_cost, sql)).result

    async def first_level(self, sql: str) -> QueryResult:
        shown = f"-- {_ONCE_MORE(self.context.language)}\n{sql}"
        if self.context.approved_sql not in ("", shown):  # the schema or the metric has changed
            self.context = replace(self.context, approved=False)
        try:
            self.first = await self._run(sql, self._max_cost, sql)
        except Costly as error:
            raise Costly(shown, error.cost) from None
        return self.first.result

    async def inside(self, sql: str, without_value: str) -> QueryResult:
        return (await self._run(sql, self._max_cost, without_value)).result

    @property
    def _max_cost(self) -> float:
        return math.inf if self.context.approved else self.approval_cost

    async def _run(self, sql: str, max_cost: float, audited: str) -> QueryRun:
        was_held = False
        try:
            run = await self.source.run(sql, max_cost)
        except Costly:
            was_held = True
            raise
        finally:
            if not was_held:
                self.context.on_query(audited)
        self.statements.append(sql)
        return run
