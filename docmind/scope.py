"""One profile's own agent, tools and caches, so that nothing is shared that could leak."""

from dataclasses import dataclass

from config.access import Rights
from graph.agent import Agent
from graph.briefing import Briefing
from graph.question import Rerun
from tools.registry import SQL_TOOL
from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.permits import has_rows
from tools.sql.schema import Schema


@dataclass(frozen=True)
class Scope:
    rights: Rights
    agent: Agent
    briefing: Briefing
    database: Database
    catalog: Catalog

    async def schema(self) -> Schema | None:
        return await self.catalog.current() if self._queries else None

    async def finds_nothing(self, rerun: Rerun) -> bool:
        """False too when a query fails, since that is worth a post."""
        try:
            for sql in rerun.sql:
                if not self._queries or await has_rows(sql, self.catalog, self.database):
                    return False
        except (DatabaseUnavailable, QueryFailed):
            return False
        return True

    @property
    def _queries(self) -> bool:
        return SQL_TOOL in self.briefing.parameters
