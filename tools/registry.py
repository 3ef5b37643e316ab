"""Every tool, by name. To add one, add a line here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from langchain_core.tools import BaseTool

from config.access import Rights
from config.settings import Settings
from tools.analysis.tool import ExplainChange
from tools.calculator import Calculate
from tools.documents.library import Library
from tools.documents.tool import QueryKnowledgeBase
from tools.results import ResultStore
from tools.sql.dbt.metrics.catalog import MetricCatalog
from tools.sql.dbt.metrics.tool import QueryMetrics
from tools.sql.lookup_tools import DescribeTables, FindValues
from tools.sql.query_tool import QuerySqlDatabase
from tools.sql.results.recorder import ResultRecorder
from tools.sql.sources import NamedSource, Sources
from tools.sql.sources.availability import Availability
from tools.sql.sources.search import across
from tools.web_search import SearchWeb

SQL_TOOL = "query_sql_database"
DESCRIBE_TOOL = "describe_tables"
VALUES_TOOL = "find_values"
METRICS_TOOL = "query_metrics"
EXPLAIN_TOOL = "explain_change"
DOCUMENTS_TOOL = "query_knowledge_base"
WEB_TOOL = "search_web"
CALCULATOR_TOOL = "calculate"
QUERY_TOOLS = (SQL_TOOL, METRICS_TOOL, EXPLAIN_TOOL)  # They get rows from a source.
# These steer the turn, so graph/control defines them. A profile can turn them off like any other.
CONTROL_TOOLS = ("ask_user", "cannot_answer", "remember", "report", "schedule", "stay_silent")


@dataclass(frozen=True)
class Resources:
    """What one profile's tools are built from. `sources.rights` is what it may read."""

    settings: Settings
    sources: Sources
    results: ResultStore
    library: Library

    @cached_property
    def recorder(self) -> ResultRecorder:
        return ResultRecorder(self.results, self.sources.rights, self.settings.sql_max_rows)

    @cached_property
    def availability(self) -> Availability:
        return Availability(self.sources)

    @cached_property
    def metrics(self) -> MetricCatalog:
        return MetricCatalog(self.sources, self.availability)

    @property
    def catalog(self) -> Sources:
        """The sources, under the name by which tools written for version 0.1 read `rights`."""
        return self.sources


def _web_search(resources: Resources) -> BaseTool | None:
    settings = resources.settings
    if not (key := settings.serper_api_key):
        return None
    return SearchWeb(url=settings.serper_url, key=key, seconds=settings.serper_timeout_seconds)


def _query_metrics(resources: Resources) -> BaseTool | None:
    if not resources.metrics:
        return None
    return QueryMetrics(
        sources=resources.sources,
        catalog=resources.metrics,
        recorder=resources.recorder,
        approval_cost=resources.settings.sql_approval_cost,
    )


def _look_up(tool: type[DescribeTables | FindValues], resources: Resources) -> BaseTool | None:
    def for_one(database: NamedSource) -> BaseTool:
        return tool(source=database.source, values=database.prompt.values)

    return across(resources.sources, resources.availability, for_one)


# None stands for a tool that lacks its settings.
REGISTRY: dict[str, Callable[[Resources], BaseTool | None]] = {
    SQL_TOOL: lambda r: QuerySqlDatabase(
        sources=r.sources,
        recorder=r.recorder,
        approval_cost=r.settings.sql_approval_cost,
    ),
    DESCRIBE_TOOL: lambda r: _look_up(DescribeTables, r),
    VALUES_TOOL: lambda r: _look_up(FindValues, r),
    METRICS_TOOL: _query_metrics,
    EXPLAIN_TOOL: lambda r: ExplainChange(
        sources=r.sources,
        recorder=r.recorder,
        metrics=r.metrics,
        time_zone=r.settings.file.timezone,
        approval_cost=r.settings.sql_approval_cost,
    ),
    DOCUMENTS_TOOL: lambda r: QueryKnowledgeBase(
        library=r.library, globs=r.sources.rights.documents
    ),
    WEB_TOOL: _web_search,
    CALCULATOR_TOOL: lambda r: Calculate(),
}


def reserved_names() -> set[str]:
    """The names that an operator's tool may not have. It replaces a tool newer than version 0.1."""
    return REGISTRY.keys() - {METRICS_TOOL, EXPLAIN_TOOL}


def build_tools(resources: Resources, own: Sequence[BaseTool] = ()) -> list[BaseTool]:
    """The built-in tools that are turned on, followed by the operator's own."""
    rights = resources.sources.rights
    off = set(rights.disabled_tools)
    if SQL_TOOL in off:
        off |= {DESCRIBE_TOOL, VALUES_TOOL, *QUERY_TOOLS}
    if not rights.send_rows_to_model:
        off.add(VALUES_TOOL)
    others = {*CONTROL_TOOLS, *(tool.name for tool in own)}
    named = dict.fromkeys(resources.settings.docmind_tools or REGISTRY)
    names = [name for name in named if name not in others]
    tools = [tool for name in names if (tool := REGISTRY[name](resources))]
    return [tool for tool in [*tools, *own] if tool.name not in off]


def misspelt_tools(
    rights: Rights, own: Sequence[BaseTool], others: Sequence[str] = ()
) -> list[str]:
    """Finds unknown tool names, since a misspelt one would leave the tool on."""
    known = [*REGISTRY, *CONTROL_TOOLS, *(tool.name for tool in own), *others]
    return [
        f"disabled_tools: there is no tool {name}; choose from {', '.join(known)}."
        for name in rights.disabled_tools
        if name not in known
    ]
