"""The tools with which the model looks up tables and stored values."""

import asyncio

from langchain_core.tools import ArgsSchema, ToolException
from pydantic import BaseModel, Field

from tools.async_tool import AsyncTool
from tools.sql.quoting import literal
from tools.sql.schema import Schema
from tools.sql.schema.prompt_text import describe_within, size
from tools.sql.schema.table_picking import ranked
from tools.sql.schema.tables import Table
from tools.sql.schema.terms import nearest
from tools.sql.schema.values.stored_values import StoredValues
from tools.sql.source import DataSource

_MOST_TABLES = 6
_MOST_NAMES = 30
_ROOM = 6000
_SEARCH_CHARS = 500


class _Lookup(AsyncTool):
    source: DataSource
    values: StoredValues


class _Search(BaseModel):
    search: str = Field(description="Table names, or words for what they hold")


class DescribeTables(_Lookup):
    """Describes tables that the prompt leaves out, found by name or by words."""

    name: str = "describe_tables"
    description: str = "Show the columns of tables that are not shown yet."
    args_schema: ArgsSchema | None = _Search

    async def _arun(self, search: str) -> str:
        schema = await self.source.schema()
        named, others = await asyncio.to_thread(_search, schema, search[:_SEARCH_CHARS])
        if not (named or others):
            names = ", ".join(table.label for table in schema.tables[:_MOST_NAMES])
            return f"No table matches. Try other words, in the language of these names: {names}"
        tables = named or others[:_MOST_TABLES]
        value_sample = await self.values.value_sample(schema)
        await self.values.prioritize(value_sample, tables, tables[:_MOST_TABLES])
        lines: dict[str, str] = {}
        for table in tables:
            lists, facts = value_sample.lists.get(table.label), value_sample.facts.get(table.label)
            line = describe_within(table, lists, _ROOM, facts)
            if not lines or sum(map(size, [*lines.values(), line])) <= _ROOM:
                lines[table.label] = line
        rest = [*dict.fromkeys(each.label for each in named + others if each.label not in lines)]
        more = [f"Other matches: {', '.join(rest[:_MOST_NAMES])}"] if rest else []
        return "\n".join([*lines.values(), *more])


class _Phrase(BaseModel):
    phrase: str = Field(description="The name or value to look for")
    table: str = Field(default="", description="Where to look, if known")


class FindValues(_Lookup):
    """Finds the stored values that resemble a phrase."""

    name: str = "find_values"
    description: str = "Find how a name or value is spelled in the database, for use in WHERE."
    args_schema: ArgsSchema | None = _Phrase

    async def _arun(self, phrase: str, table: str = "") -> str:
        if not self.source.rights.send_rows_to_model:
            raise ToolException(
                "Stored values are withheld from you here. Filter with lower() and LIKE."
            )
        if not phrase.strip():
            raise ToolException("The phrase is empty. Give the name or value to look for.")
        schema = await self.source.schema()
        # A model may give table.column, or a table that does not exist.
        tables = schema.named(table) or schema.named(table.rpartition(".")[0]) or schema.tables
        found = await self.values.near(phrase[:_SEARCH_CHARS], tables)
        lines = [
            f"{match.table.label}.{match.column.label} = {literal(match.value)}"
            for match in found.matches
        ] or [
            "No similar value was found. Contact details, ID numbers and secrets are not searched."
        ]
        if not found.complete:
            lines.append("Not every row was searched. A query with LIKE can find more.")
        return "\n".join(lines)


def _search(schema: Schema, search: str) -> tuple[list[Table], list[Table]]:
    """The tables that the search names exactly, and those that match its words."""
    named: list[Table] = []
    for parts in (search.split(","), search.replace(",", " ").split()):
        if not named and all(found := [schema.named(part) for part in parts]):
            named = [table for tables in found for table in tables]
    labels = ranked(schema.relevance.scores(search))
    labels = labels or [label for _, label in nearest(search, [*schema.by_label], _MOST_TABLES)]
    return named, [schema.by_label[label] for label in labels]
