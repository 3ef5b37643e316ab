"""What one access profile answers with."""

from dataclasses import dataclass

from config.access import Rights
from graph.agent import Agent
from graph.context.prompt_builder import PromptBuilder
from graph.question import Rerun
from tools.context import ToolContext
from tools.registry import SQL_TOOL, Resources
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.schema import Schema
from tools.sql.stored_sql import has_rows


@dataclass(frozen=True)
class ProfileAgent:
    """A profile's own agent, tools and caches. Profiles share none, so nothing can leak."""

    rights: Rights
    agent: Agent
    prompt_builder: PromptBuilder
    resources: Resources

    async def schemas(self) -> tuple[dict[str, Schema], dict[str, str]]:
        """As Availability.schemas."""
        return await self.resources.availability.schemas() if self._queries else ({}, {})

    async def finds_nothing(self, rerun: Rerun) -> bool:
        """Whether no query of a scheduled run has rows. A failure gives False, to be posted."""
        try:
            for query in rerun.to_run:
                context = ToolContext(inputs=query.inputs)
                source = await self.resources.sources.open(query.source, context)
                if not self._queries or await has_rows(query.sql, source):
                    return False
        except (DatabaseUnavailable, QueryFailed):
            return False
        return True

    @property
    def _queries(self) -> bool:
        return SQL_TOOL in self.prompt_builder.parameters
