"""The part of a request that is not the conversation: instructions, schema and tools."""

import json
import re
from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

from langchain_core.messages import AnyMessage
from langchain_core.tools import BaseTool

from graph.context.history import History, tokens
from graph.context.knowledge import Relevant
from graph.context.prompts import PromptPrefix, system_prompt
from graph.context.tool_definitions import tool_definitions
from graph.model.profile import ModelProfile
from tools.registry import DESCRIBE_TOOL, DOCUMENTS_TOOL, REGISTRY, SQL_TOOL, WEB_TOOL, Resources
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.schema.prompt_text import SchemaQuestion, SchemaText
from tools.sql.sources_prompt import SourcesPrompt
from tools.sql.stored_sql import PlanCheck

_SCHEMA_SHARE = 0.48
# A model with less room than this gets fewer tables: it reads slowly, and they are not cached.
_SMALL_MODEL_TOKENS = 4000


class PromptBuilder:
    """Builds the start of each model request from one profile's schema and tools."""

    def __init__(self, resources: Resources, tools: Sequence[BaseTool]) -> None:
        settings = resources.settings
        self.model_profile = ModelProfile.of(settings)
        self._tools = tool_definitions(tools, self.model_profile.brief)
        self._schema_prompt = SourcesPrompt(resources.sources, resources.availability)
        self._availability = resources.availability
        self._plans = {
            name: PlanCheck(each.source) for name, each in resources.sources.databases.items()
        }
        self.rights = resources.sources.rights
        self._library = resources.library
        self._time_zone = settings.file.timezone
        self.parameters = {tool.name: list(tool.args) for tool in tools}
        # The tokens that are left for messages after the tools' descriptions.
        self.budget = settings.llm_context_tokens - tokens(json.dumps([*self._tools.values()]))

    async def prefix(
        self, thread_id: str, history: History, question: AnyMessage, budget: int
    ) -> PromptPrefix:
        """Raises DatabaseUnavailable, unless documents or another tool could still answer."""
        documents = DOCUMENTS_TOOL in self._tools and await self._library.has_documents(thread_id)
        try:
            schema = await self.schema(history, question, budget)
        except DatabaseUnavailable as error:
            if not (documents or WEB_TOOL in self._tools or self._tools.keys() - REGISTRY.keys()):
                raise
            schema = SchemaText(f"Say so if the question needs the database: {error}")
        # Without picked tables the whole schema is shown, so there is nothing to look up.
        useful = {DESCRIBE_TOOL: bool(schema.picked), DOCUMENTS_TOOL: documents}
        offered = [tool for name, tool in self._tools.items() if useful.get(name, True)]
        system = system_prompt(
            self._schema_prompt.dialect,
            schema,
            self.today(),
            self._time_zone,
            self.model_profile.brief,
        )
        return PromptPrefix(system, offered, schema.added, schema.subject)

    async def schema(self, history: History, question: AnyMessage, budget: int) -> SchemaText:
        if SQL_TOOL not in self._tools:
            return SchemaText("")
        # The questions are taken as the model reads them, with the glossary's definitions.
        thread = [
            SchemaQuestion(text=turn.entries[0].text, used=turn.sources) for turn in history.turns
        ]
        thread.append(SchemaQuestion(text=str(question.text)))
        room = int(budget * _SCHEMA_SHARE)
        schema = await self._schema_prompt.describe(thread, room, history.subject)
        if schema.picked and self.budget < _SMALL_MODEL_TOKENS:
            return await self._schema_prompt.describe(thread, room // 2, history.subject)
        return schema

    async def permitted(self, known: Relevant) -> Relevant:
        """Drops queries that are broken or not allowed here, and terms that name hidden things."""
        rights = self.rights
        if SQL_TOOL not in self._tools:
            known = Relevant(known.terms, [], None)
        narrows = rights.has_table_rules or rights.role is not None
        if not (known.examples or known.exact or (known.terms and narrows)):
            return known
        try:
            up, down = await self._availability.schemas()
            concealed = frozenset().union(*(schema.concealed for schema in up.values()))
            queries = [
                each
                for each in filter(None, {*known.examples, known.exact})
                if each.source in up and await self._plans[each.source].would_run(each.sql)
            ]
        except (DatabaseUnavailable, QueryFailed):
            return Relevant({} if narrows else known.terms, [], None)
        return Relevant(
            {
                term: meaning
                for term, meaning in known.terms.items()
                if not ((down and narrows) or _names_any(meaning, concealed))
            },
            [each for each in known.examples if each in queries],
            # Where nothing is hidden, a broken one is tried, so that the model reads its error.
            known.exact if known.exact in queries or not narrows else None,
        )

    def today(self) -> date:
        return datetime.now(ZoneInfo(self._time_zone)).date()


def _names_any(text: str, names: frozenset[str]) -> bool:
    text = text.lower()
    words = set(re.findall(r"\w+", text, re.ASCII))
    # Chinese has no spaces around a name, and a quoted name may hold some.
    return any(
        name in words if name.isascii() and name.isidentifier() else name in text for name in names
    )
