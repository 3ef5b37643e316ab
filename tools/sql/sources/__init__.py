"""The data sources that one profile may query, by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from config.access import MAIN_SOURCE, THREAD_SOURCE, Rights
from tools.context import ToolContext
from tools.sql.errors import Refused
from tools.sql.schema.prompt_text import SchemaPrompt
from tools.sql.source import DataSource

if TYPE_CHECKING:
    from tools.sql.dbt.source import DbtSource
    from tools.sql.thread.source import ThreadTables


def cited(source: str, table: str) -> str:
    """A table's name in an answer. That of a named source is written as in docmind.toml."""
    return table if source in (MAIN_SOURCE, THREAD_SOURCE) else f"{source}:{table}"


@dataclass(frozen=True)
class NamedSource:
    """A database of one profile, with what is cached about its schema and values."""

    name: str
    source: DataSource
    description: str = ""
    dbt: "DbtSource | None" = None  # `source` itself, if it has a dbt manifest

    @cached_property
    def prompt(self) -> SchemaPrompt:
        return SchemaPrompt(self.source)


@dataclass(frozen=True)
class Sources:
    """One profile's databases. There may be no main one, or none at all."""

    rights: Rights
    databases: Mapping[str, NamedSource]
    thread: "ThreadTables | None" = None

    @property
    def default(self) -> str:
        """The source of a call that names none: main, or else the only one that there is."""
        return next(iter(self.databases)) if len(self.databases) == 1 else MAIN_SOURCE

    @property
    def names(self) -> list[str]:
        return [*self.databases, *([THREAD_SOURCE] if self.thread else [])]

    @property
    def choices(self) -> str:
        """What a tool's definition says of its `source` argument."""
        listed = (f"{name} (default)" if name == self.default else name for name in self.names)
        return f"One of: {', '.join(listed)}"

    def database(self, name: str | None) -> NamedSource:
        """Raises Refused if this profile has no database of that name."""
        name = name or self.default
        if name not in self.databases:
            names = ", ".join(self.names)
            hint = f"Set source to one of: {names}." if names else "No database may be read here."
            raise Refused(f"there is no source {name} here", hint)
        return self.databases[name]

    async def open(self, name: str, context: ToolContext) -> DataSource:
        """Raises Refused if this profile has no source of that name."""
        if name == THREAD_SOURCE and self.thread:
            return await self.thread.open(context, self.rights, self.open)
        return self.database(name).source.in_language(context.language)
