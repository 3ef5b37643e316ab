"""Decides which written knowledge and which verified queries a profile may be given."""

import asyncio
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from config.access import THREAD_SOURCE
from tools.results import Query
from tools.sql.availability import Availability
from tools.sql.common.catalog import name_key
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.schema import Schema
from tools.sql.sources import Sources
from tools.sql.stored_sql import PlanCheck

log = logging.getLogger(__name__)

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
    """Compares what a profile may read of each source with the whole of that source."""

    def __init__(
        self, sources: Sources, own: Availability, names: Iterable[str], whole: Availability
    ) -> None:
        """`own` watches the profile's `sources`, and `whole` all the `names`, with no rules."""
        rights = sources.rights
        self._narrowed = {
            name
            for name in names
            if name not in sources.databases or rights.role or rights.within(name).has_table_rules
        }
        self._watches = (own, whole)
        self._plans = {name: PlanCheck(each.source) for name, each in sources.databases.items()}
        # The last schemas stand in while a source is down, so an outage takes nothing away.
        self._own: dict[str, Schema] = {}
        self._whole: dict[str, Schema] = {}
        self._compared: list[Schema] = []
        self._hidden = HiddenNames()

    @property
    def narrows(self) -> bool:
        return bool(self._narrowed)

    async def hidden(self) -> HiddenNames | None:
        """None if that cannot be known, because a source with hidden parts was never reached."""
        if not self._narrowed:
            return self._hidden
        own, whole = await asyncio.gather(*map(_schemas, self._watches))
        self._own |= own
        self._whole |= whole
        unknown = self._narrowed - self._whole.keys()
        if unknown := unknown | (self._narrowed & self._plans.keys()) - self._own.keys():
            log.warning(
                "a restricted profile is given no instructions, glossary or notes until %s can be "
                "read, because they might name something hidden there",
                ", ".join(sorted(unknown)),
            )
            return None
        readable = list(self._own.values())
        narrowed = [self._whole[name] for name in sorted(self._narrowed)]
        if list(map(id, readable + narrowed)) != list(map(id, self._compared)):
            self._compared, self._hidden = readable + narrowed, _compare(readable, narrowed)
        return self._hidden

    async def would_run(self, query: Query) -> bool:
        """Whether the profile could run every database query that this one consists of."""
        up = await _schemas(self._watches[0])
        try:
            for step in (each for each in query.chain() if each.source != THREAD_SOURCE):
                if not (step.source in up and await self._plans[step.source].would_run(step.sql)):
                    return False
        except (DatabaseUnavailable, QueryFailed):
            return False
        return True


async def _schemas(watch: Availability) -> dict[str, Schema]:
    try:
        return (await watch.schemas())[0]
    except (DatabaseUnavailable, QueryFailed):
        return {}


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
