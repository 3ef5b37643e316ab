"""What one access profile answers with."""

from dataclasses import dataclass

from config.access import Rights
from graph.agent import Agent
from graph.context.prompt_builder import PromptBuilder
from graph.question import Rerun
from tools.registry import SQL_TOOL
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.schema import Schema
from tools.sql.source import DataSource
from tools.sql.stored_sql import has_rows


@dataclass(frozen=True)
class ProfileAgent:
    """A profile's own agent, tools and caches. Profiles share none, so nothing can leak."""

    rights: Rights
    agent: Agent
    prompt_builder: PromptBuilder
    source: DataSource

    async def schema(self) -> Schema | None:
        return await self.source.schema() if self._queries else None

    async def finds_nothing(self, rerun: Rerun) -> bool:
        """Whether no query of a scheduled run has rows. A failure gives False, to be posted."""
        try:
            for sql in (query.sql for query in rerun.to_run):
                if not self._queries or await has_rows(sql, self.source):
                    return False
        except (DatabaseUnavailable, QueryFailed):
            return False
        return True

    @property
    def _queries(self) -> bool:
        return SQL_TOOL in self.prompt_builder.parameters
