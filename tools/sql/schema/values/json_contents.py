"""The keys and values that occur inside a column of JSON or of arrays."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_core import from_json

from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.values.identifiers import is_identifier
from tools.sql.schema.values.sensitive_columns import is_private, names_people, without_private

_MOST_LEVELS = 4
_MOST_CHARS = 1_000_000  # of JSON text, parsed for one column
_MOST_KEYS = 50  # of one object; with more, it is a map from data to values
_COMMON_KEY = 0.1  # the share of a map's occurrences that a real key is in
_KEY = re.compile(r"[\w$@][\w$@ :./-]{0,49}")
_VALUE_CHARS = 100


@dataclass
class Contents:
    """What was found at one place in the documents. An array's elements count as being there."""

    times: int = 0
    keys: dict[str, "Contents"] = field(default_factory=lambda: defaultdict(Contents))
    values: Counter[str] = field(default_factory=Counter)  # of text
    is_array: bool = False
    all_keys: bool = True  # none was withheld
    all_values: bool = True

    def add(self, item: Any, level: int = 0) -> None:
        if isinstance(item, list):
            self.is_array = True
            for element in item:
                self.add(element, level)
            return
        self.times += 1
        if isinstance(item, dict) and level < _MOST_LEVELS:
            for key, value in item.items():
                self.keys[key].add(value, level + 1)
        elif isinstance(item, dict):
            self.all_keys = False
        elif isinstance(item, str) and len(item) <= _VALUE_CHARS:
            self.values[item] += 1
        elif item is not None:
            self.all_values = False

    def places(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Contents"]]:
        """This place and all below it, each with the keys that lead to it."""
        yield path, self
        for key in sorted(self.keys):
            yield from self.keys[key].places((*path, key))

    def texts(self, complete: bool) -> Values:
        seen = tuple(value for value, _ in self.values.most_common())
        return Values(seen, complete and self.all_values)


@dataclass(frozen=True)
class SampledContents:
    """The contents of a column, and whether every row was read whole."""

    contents: Contents
    complete: bool


def read_documents(
    table: Table, column: TableColumn, texts: Sequence[str], complete: bool, hidden: frozenset[str]
) -> SampledContents:
    """Without what is private, and without keys that are `hidden` names or are themselves data."""
    step = 1 + sum(map(len, texts)) // _MOST_CHARS
    contents = Contents()
    for text in texts[::step]:
        with suppress(ValueError):  # Text may only begin as JSON does.
            contents.add(from_json(text, allow_partial=True))
    _screen(contents, table, column, hidden)
    return SampledContents(contents, complete and step == 1)


def _screen(contents: Contents, table: Table, column: TableColumn, hidden: frozenset[str]) -> None:
    """A key is judged as if it were a column whose name ends with it."""
    if is_private(table, column):
        contents.all_keys, contents.all_values = not contents.keys, False
        contents.keys, contents.values = {}, Counter()
        return
    values = [] if names_people(table, column) else without_private(list(contents.values))
    contents.all_values &= len(values) == len(contents.values)
    contents.values = Counter({value: contents.values[value] for value in values})

    found = contents.keys
    least = _COMMON_KEY * contents.times if len(found) > _MOST_KEYS else 0
    keys = [
        key
        for key in without_private(list(found))
        if _KEY.fullmatch(key) and found[key].times > least and key.lower() not in hidden
        if not (key[0].isdigit() or is_identifier(key))
    ]
    contents.all_keys &= len(keys) == len(found)
    contents.keys = {key: found[key] for key in keys}
    for key, inner in contents.keys.items():
        _screen(inner, table, replace(column, name=f"{column.name} {key}"), hidden)
