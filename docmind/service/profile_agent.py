"""What one access profile answers with."""

from dataclasses import dataclass

from langchain_core.tools import BaseTool

from config.access import Rights
from graph.agent import Agent
from graph.context.prompt_builder import PromptBuilder
from tools.registry import SQL_TOOL, Resources
from tools.sql.schema import Schema


@dataclass(frozen=True)
class ProfileAgent:
    """A profile's own agent, tools and caches. Profiles share none, so nothing can leak."""

    rights: Rights
    agent: Agent
    prompt_builder: PromptBuilder
    resources: Resources
    tools: list[BaseTool]

    async def schemas(self) -> tuple[dict[str, Schema], dict[str, str]]:
        """The schemas of the sources that are up, and why each of the others is down."""
        return await self.resources.availability.schemas() if self._queries else ({}, {})

    @property
    def has_small_model(self) -> bool:
        return self.prompt_builder.model_profile.brief

    @property
    def _queries(self) -> bool:
        return SQL_TOOL in self.prompt_builder.parameters
