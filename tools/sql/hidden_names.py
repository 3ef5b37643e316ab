"""Finds the names of hidden tables and columns in text that people wrote."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tools.sql.common.catalog import name_key
from tools.sql.schema import Schema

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

    def with_words(self, words: Iterable[str]) -> "HiddenNames":
        """With more names, of which the plain words count as everyday ones."""
        added = _keys(words) - self.names
        return HiddenNames(self.names | added, self.everyday | set(filter(str.isalpha, added)))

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


def compare(
    own: Sequence[Schema], whole: Sequence[Schema], aliases: Iterable[str] = ()
) -> HiddenNames:
    """`aliases` are further names of hidden tables."""
    readable = [table for schema in own for table in schema.tables]
    tables = [table for schema in whole for table in schema.tables]
    shown = _keys(name for t in readable for name in (t.name, *(c.name for c in t.columns)))
    seen = {(table.schema, table.name) for table in readable}
    distinct, everyday = _keys([*aliases, *(table.name for table in tables)]), set[str]()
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
