"""Every tool, by name. To add one, add a line here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from langchain_core.tools import BaseTool

from config.access import Rights
from config.settings import Settings
from tools.calculator import Calculate
from tools.documents.library import Library
from tools.documents.tool import QueryKnowledgeBase
from tools.results import ResultStore
from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.lookups import DescribeTables, FindValues
from tools.sql.overview import Overview
from tools.sql.tool import QuerySqlDatabase
from tools.web_search import SearchWeb

SQL_TOOL = "query_sql_database"
DESCRIBE_TOOL = "describe_tables"
VALUES_TOOL = "find_values"
DOCUMENTS_TOOL = "query_knowledge_base"
WEB_TOOL = "search_web"
CALCULATOR_TOOL = "calculate"


@dataclass(frozen=True)
class Resources:
    """What one profile's tools are built from. The catalog carries its rights."""

    settings: Settings
    database: Database
    catalog: Catalog
    results: ResultStore
    library: Library

    @cached_property
    def overview(self) -> Overview:
        return Overview(self.database, self.catalog)


def _web_search(resources: Resources) -> BaseTool | None:
    settings = resources.settings
    if not (key := settings.serper_api_key):
        return None
    return SearchWeb(url=settings.serper_url, key=key, seconds=settings.serper_timeout_seconds)


# None stands for a tool that lacks its settings.
REGISTRY: dict[str, Callable[[Resources], BaseTool | None]] = {
    SQL_TOOL: lambda r: QuerySqlDatabase(
        database=r.database,
        catalog=r.catalog,
        results=r.results,
        values=r.overview.values,
        approval_cost=r.settings.sql_approval_cost,
    ),
    DESCRIBE_TOOL: lambda r: DescribeTables(catalog=r.catalog, values=r.overview.values),
    VALUES_TOOL: lambda r: FindValues(catalog=r.catalog, values=r.overview.values),
    DOCUMENTS_TOOL: lambda r: QueryKnowledgeBase(
        library=r.library, globs=r.catalog.rights.documents
    ),
    WEB_TOOL: _web_search,
    CALCULATOR_TOOL: lambda r: Calculate(),
}


def build_tools(resources: Resources, own: Sequence[BaseTool] = ()) -> list[BaseTool]:
    """Those that DOCMIND_TOOLS names, or all; then the user's own; less those that are off."""
    rights = resources.catalog.rights
    off = set(rights.disabled_tools)
    if SQL_TOOL in off:
        off |= {DESCRIBE_TOOL, VALUES_TOOL}
    if not rights.send_rows_to_model:
        off.add(VALUES_TOOL)
    names = dict.fromkeys(resources.settings.docmind_tools or REGISTRY)
    tools = [tool for name in names if (tool := REGISTRY[name](resources))]
    return [tool for tool in [*tools, *own] if tool.name not in off]


def misspelt_tools(rights: Rights, own: Sequence[BaseTool]) -> list[str]:
    """A misspelt name would leave the tool on."""
    known = [*REGISTRY, *(tool.name for tool in own)]
    return [
        f"disabled_tools: there is no tool {name}; choose from {', '.join(known)}."
        for name in rights.disabled_tools
        if name not in known
    ]
