"""Decides which written knowledge and which verified queries a profile may be given."""

import asyncio
import logging
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from config.access import THREAD_SOURCE
from tools.results import Query
from tools.sql.common.catalog import name_key
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.schema import Schema
from tools.sql.sources import NamedSource, Sources
from tools.sql.stored_sql import PlanCheck

log = logging.getLogger(__name__)

_RETRY_SECONDS = 10
_WORD = re.compile(r"\w+", re.ASCII)
_CODE = re.compile(r"`[^`]+`|\w+(?:\.\w+)+|\w+\s*[<>=]|\w\([^()]*\)", re.ASCII)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


@dataclass(frozen=True)
class HiddenNames:
    """The names that only the tables and columns hidden from a profile have."""

    names: frozenset[str] = frozenset()
    # Plain words, such as "year", that are among `names` only because some hidden table has such a
    # column. In a sentence they say nothing of that table, and most sentences hold one.
    everyday: frozenset[str] = frozenset()

    def in_definition(self, text: str) -> bool:
        """A definition is often a piece of SQL, so any hidden name counts."""
        return bool(self._found(text))

    def in_prose(self, text: str) -> bool:
        """An everyday word counts only where it is written as code."""
        found = self._found(text)
        as_code = _WORD.findall(name_key(" ".join(_CODE.findall(text)))) if found else ()
        return bool(found - self.everyday.difference(as_code))

    def without(self, prose: str) -> tuple[str, list[str]]:
        """The text without its sentences that name something hidden, and those sentences."""
        lines, dropped = list[str](), list[str]()
        for line in prose.splitlines():
            if self.in_prose(line):
                sentences = _SENTENCE.split(line)
                dropped += filter(self.in_prose, sentences)
                line = " ".join(each for each in sentences if not self.in_prose(each))
            lines.append(line)
        return "\n".join(lines).strip(), dropped

    def _found(self, text: str) -> set[str]:
        if not self.names:
            return set()
        text = name_key(text)
        # Chinese has no spaces around a name, and a quoted name may hold some.
        phrases = {name for name in self._phrases if name in text}
        return phrases | (set(_WORD.findall(text)) & self.names)

    @cached_property
    def _phrases(self) -> list[str]:
        return [name for name in self.names if not _WORD.fullmatch(name)]


class Visibility:
    """Compares a profile's sources with `everything`, which no profile's rules narrow."""

    def __init__(self, sources: Sources, everything: Sources) -> None:
        rights = sources.rights
        self._own = sources.databases
        narrows = rights.has_table_rules or rights.role is not None
        # Where every source is whole, nothing is hidden, and no schema has to be read.
        self.narrows = narrows or bool(everything.databases.keys() - self._own.keys())
        self._everything = everything.databases
        self._plans = {name: PlanCheck(each.source) for name, each in self._own.items()}
        self._schemas: dict[int, Schema] = {}  # the last that was read, by the source's identity
        self._retry_at: dict[int, float] = {}
        self._compared: list[Schema] = []
        self._hidden = HiddenNames()

    async def hidden(self) -> HiddenNames | None:
        """None if that cannot be known, because a source has never been reached."""
        if not self.narrows:
            return self._hidden
        sources = [*self._own.values(), *self._everything.values()]
        read = await asyncio.gather(*map(self._schema, sources))
        schemas = [each for each in read if each is not None]
        if len(schemas) < len(read):
            return None
        if list(map(id, schemas)) != list(map(id, self._compared)):
            self._compared, own = schemas, len(self._own)
            self._hidden = _compare(schemas[:own], schemas[own:])
        return self._hidden

    async def would_run(self, query: Query) -> bool:
        """Whether the profile could run every database query that this one consists of."""
        try:
            for step in query.chain():
                plans = self._plans.get(step.source)
                if step.source != THREAD_SOURCE and not (plans and await plans.would_run(step.sql)):
                    return False
        except (DatabaseUnavailable, QueryFailed):
            return False
        return True

    async def _schema(self, named: NamedSource) -> Schema | None:
        """The last schema stands in while a source is down, so one outage takes nothing away."""
        key = id(named)
        if time.monotonic() >= self._retry_at.get(key, 0):
            try:
                self._schemas[key] = await named.source.schema()
            except (DatabaseUnavailable, QueryFailed):
                self._retry_at[key] = time.monotonic() + _RETRY_SECONDS
                if key not in self._schemas:
                    log.warning(
                        "the source %s cannot be read, so it is not known what a restricted "
                        "profile may be told of the instructions, glossary and notes",
                        named.name,
                    )
        return self._schemas.get(key)


def _compare(own: Sequence[Schema], whole: Sequence[Schema]) -> HiddenNames:
    readable = [table for schema in own for table in schema.tables]
    tables = [table for schema in whole for table in schema.tables]
    shown = _keys(name for t in readable for name in (t.name, *(c.name for c in t.columns)))
    seen = {(table.schema, table.name) for table in readable}
    distinct, everyday = _keys(table.name for table in tables), set[str]()
    for table in tables:
        columns = _keys(column.name for column in table.columns)
        (distinct if (table.schema, table.name) in seen else everyday).update(columns)
    concealed = _keys(name for schema in own for name in schema.concealed)
    return HiddenNames(
        frozenset((concealed | distinct | everyday) - shown - {""}),
        frozenset(name for name in everyday - distinct if name.isalpha()),
    )


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(name_key, names))
