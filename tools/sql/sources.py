"""The data sources that one profile may query, by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from config.access import Rights
from tools.context import ToolContext
from tools.sql.errors import Refused
from tools.sql.schema.prompt_text import SchemaPrompt
from tools.sql.source import DataSource


@dataclass(frozen=True)
class NamedSource:
    """A database of one profile, with what is cached about its schema and values."""

    name: str
    source: DataSource
    description: str = ""

    @cached_property
    def prompt(self) -> SchemaPrompt:
        return SchemaPrompt(self.source)


@dataclass(frozen=True)
class Sources:
    """One profile's databases."""

    rights: Rights
    databases: Mapping[str, NamedSource]

    async def open(self, name: str, context: ToolContext) -> DataSource:
        """Raises Refused if this profile has no source of that name."""
        if name not in self.databases:
            names = ", ".join(self.databases)
            raise Refused(f"there is no source {name} here", f"Use one of: {names}.")
        return self.databases[name].source
