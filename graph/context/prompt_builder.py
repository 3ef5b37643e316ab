"""The part of a request that is not the conversation: instructions, schema and tools."""

import json
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from langchain_core.messages import AnyMessage
from langchain_core.tools import BaseTool

from graph.context.history import History, tokens
from graph.context.instructions import BRIEF, FULL, in_language
from graph.context.prompts import PromptPrefix, system_prompt, without_possible_terms
from graph.context.tool_definitions import tool_definitions
from graph.knowledge.base import Knowledge
from graph.knowledge.standing import Standing
from graph.model.profile import ModelProfile
from tools.mcp.tool import MountedTool
from tools.registry import (
    DESCRIBE_TOOL,
    DOCUMENTS_TOOL,
    METRICS_TOOL,
    REGISTRY,
    SQL_TOOL,
    WEB_TOOL,
    Resources,
)
from tools.sql.errors import DatabaseUnavailable
from tools.sql.schema.prompt_text import SchemaQuestion, SchemaText
from tools.sql.sources.prompt_text import SourcesPrompt
from tools.sql.thread.file_tables import FileTable
from tools.sql.thread.prompt_text import describe_files

_SCHEMA_SHARE = 0.48
_METRICS_SHARE = 0.3  # of the schema's room
_FILES_SHARE = 0.5  # in bytes for each token, and so a sixth of the budget
_WITH_KNOWLEDGE_SHARE = 0.62  # the most that the schema and the written knowledge take together
# A model with less room than this gets fewer tables: it reads slowly, and they are not cached.
_SMALL_MODEL_TOKENS = 4000


class Background(NamedTuple):
    """What a prompt takes from Redis and the disk. A turn reads it once, for all its requests."""

    standing: Standing
    has_documents: bool
    tables: tuple[FileTable, ...]  # from the thread's data files


class PromptBuilder:
    """Builds the start of each model request from one profile's schema and tools."""

    def __init__(
        self, resources: Resources, tools: Sequence[BaseTool], knowledge: Knowledge
    ) -> None:
        self.knowledge = knowledge
        settings = resources.settings
        self.model_profile = ModelProfile.of(settings)
        # Their definitions come from their servers, so the `agent` node adds them to each request.
        self.mounted = [tool for tool in tools if isinstance(tool, MountedTool)]
        fixed = [tool for tool in tools if not isinstance(tool, MountedTool)]
        self._tools = tool_definitions(fixed, self.model_profile.brief)
        self._schema_prompt = SourcesPrompt(resources.sources, resources.availability)
        self._metrics = resources.metrics
        self.rights = resources.sources.rights
        self._library, self._thread = resources.library, resources.sources.thread
        self._time_zone, self._language = settings.file.timezone, settings.file.language
        self.parameters = {tool.name: list(tool.args) for tool in tools}
        # The tokens that are left for messages after the tools' descriptions.
        self.budget = settings.llm_context_tokens - tokens(json.dumps([*self._tools.values()]))

    async def background(self, thread_id: str) -> Background:
        documents = DOCUMENTS_TOOL in self._tools and await self._library.has_documents(thread_id)
        tables: tuple[FileTable, ...] = ()
        if self._thread and SQL_TOOL in self._tools:
            tables = await self._thread.files.listed(thread_id, self.rights)
        return Background(await self.knowledge.standing(), documents, tables)

    async def prefix(
        self, background: Background, history: History, question: AnyMessage, budget: int
    ) -> PromptPrefix:
        """Raises DatabaseUnavailable, unless documents or another tool could still answer."""
        standing, documents, _ = background
        files, all_files = self.files(background, budget)
        try:
            schema = await self.schema(history, question, budget)
        except DatabaseUnavailable as error:
            others = WEB_TOOL in self._tools or self._tools.keys() - REGISTRY.keys()
            if not (documents or files or others or self.mounted):
                raise
            schema = SchemaText(f"Say so if the question needs the database: {error}")
        # Without picked tables the whole schema is shown, so there is nothing to look up.
        useful = {DESCRIBE_TOOL: bool(schema.picked) or not all_files, DOCUMENTS_TOOL: documents}
        if self._metrics:  # else a tool of that name is the operator's own
            useful[METRICS_TOOL] = bool(await self._metric_list(budget))
        offered = [tool for name, tool in self._tools.items() if useful.get(name, True)]
        system = system_prompt(
            self._schema_prompt.dialect,
            standing.text,
            schema,
            self.today(),
            self._time_zone,
            self.model_profile.brief,
        )
        system = "\n\n".join(filter(None, [in_language(system, self._language), files]))
        return PromptPrefix(system, offered, schema.added, schema.subject)

    def files(self, background: Background, budget: int) -> tuple[str, bool]:
        """Describes the thread's data files. It returns what `describe_files` does."""
        room = int(budget * _FILES_SHARE)
        return describe_files(background.tables, room, self.rights.send_rows_to_model)

    async def schema(self, history: History, question: AnyMessage, budget: int) -> SchemaText:
        if SQL_TOOL not in self._tools:
            return SchemaText("")
        # The questions are taken as the model reads them, with the glossary's definitions.
        thread = [
            SchemaQuestion(text=without_possible_terms(turn.entries[0].text), used=turn.sources)
            for turn in history.turns
        ]
        thread.append(SchemaQuestion(text=without_possible_terms(str(question.text))))
        left = int(budget * _WITH_KNOWLEDGE_SHARE) - tokens(self.knowledge.latest.text)
        room = min(int(budget * _SCHEMA_SHARE), max(left, budget // 4))
        if metrics := await self._metric_list(budget):
            room -= tokens(metrics)
        schema = await self._schema_prompt.describe(thread, room, history.subject)
        if schema.picked and self.budget < _SMALL_MODEL_TOKENS:
            schema = await self._schema_prompt.describe(thread, room // 2, history.subject)
        return schema._replace(stable=f"{schema.stable}\n\n{metrics}\n") if metrics else schema

    async def _metric_list(self, budget: int) -> str:
        if METRICS_TOOL not in self._tools:
            return ""
        return await self._metrics.describe(int(budget * _SCHEMA_SHARE * _METRICS_SHARE))

    @property
    def instructions(self) -> str:
        """The instructions with which every prompt starts."""
        return (BRIEF if self.model_profile.brief else FULL).format(dialect=self.dialect)

    @property
    def dialect(self) -> str:
        return self._schema_prompt.dialect

    def today(self) -> date:
        return datetime.now(ZoneInfo(self._time_zone)).date()
