"""All that an account can see of a database's structure, before any profile narrows it."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tools.sql.schema.terms import fold

Path = tuple[str, ...]  # (database, name) in MySQL; (catalog, schema, name) in Trino

_QUICK_SECONDS = 0.5


def name_key(name: str) -> str:
    """Equal for any two names that a server might take for the same, and for some others."""
    return fold(name.replace("ß", "s")).strip()


@dataclass(frozen=True)
class Field:
    """A column of a table or view."""

    name: str
    type: str
    kind: Literal["number", "time", "text"]
    comment: str | None = None
    values: tuple[str, ...] = ()  # of an enum
    expression: str = ""  # of a generated column
    invisible: bool = False  # `*` leaves it out


@dataclass(frozen=True)
class Key:
    """A primary, unique or foreign key."""

    columns: tuple[str, ...]
    primary: bool = False
    target: Path | None = None  # the table that a foreign key refers to
    references: tuple[str, ...] = ()


@dataclass(frozen=True)
class Relation:
    """A table or a view."""

    path: Path
    schema: str  # as a profile's rules write it
    fields: tuple[Field, ...]
    comment: str | None = None
    keys: tuple[Key, ...] = ()
    is_view: bool = False
    definition: str | None = None  # a view's, if the account may read it

    @property
    def name(self) -> str:
        return self.path[-1]

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    def __hash__(self) -> int:
        return hash(self.path)


@dataclass(frozen=True)
class Function:
    """A stored function."""

    path: Path
    definition: str | None  # its body as a SELECT, if it can be read as one


@dataclass(frozen=True)
class Catalog:
    """The tables, views and stored functions, and how names lead to them."""

    relations: tuple[Relation, ...]
    home: Path  # the start of the full name that a short name leaves out
    ignore_case: bool  # in the names of tables
    functions: tuple[Function, ...] = ()
    views_use_own_schema: bool = True  # for the short names in their definitions
    problems: tuple[str, ...] = ()  # for the operator

    def find(self, path: Path) -> list[Relation]:
        """The relations whose full name ends with `path`."""
        wanted = self.spelling(path)
        named = self._by_name.get(path[-1].lower(), ())
        return [each for each in named if self.spelling(each.path[-len(path) :]) == wanted]

    def has_table(self, name: str) -> bool:
        """In any schema, and in any case."""
        return name.lower() in self._by_name

    def find_functions(self, schema: str, name: str) -> list[Function]:
        return self._functions.get((name_key(schema), name_key(name)), [])

    def spelling(self, path: Path) -> Path:
        return tuple(part.lower() for part in path) if self.ignore_case else path

    def is_home(self, relation: Relation) -> bool:
        return self.spelling(relation.path[:-1]) == self.spelling(self.home)

    @cached_property
    def _by_name(self) -> dict[str, list[Relation]]:
        groups: dict[str, list[Relation]] = {}
        for relation in self.relations:
            groups.setdefault(relation.name.lower(), []).append(relation)
        return groups

    @cached_property
    def _functions(self) -> dict[Path, list[Function]]:
        groups: dict[Path, list[Function]] = {}
        for function in self.functions:
            groups.setdefault(tuple(map(name_key, function.path)), []).append(function)
        return groups


class CatalogCache:
    """The latest catalog of an engine. It stays the same object until the structure changes."""

    def __init__(self, load: Callable[[], Awaitable[Catalog]]) -> None:
        self._load = load
        self._lock = asyncio.Lock()
        self._catalog: Catalog | None = None
        self._loaded_at = -math.inf
        self._seconds = 0.0

    async def get(self, max_age: float, *, force: bool = False) -> Catalog:
        """A catalog that is slow to read is kept for ten times as long as that took."""
        asked_at = time.monotonic()
        async with self._lock:
            if self._seconds > _QUICK_SECONDS and not force:
                max_age = max(max_age, 10 * self._seconds)
            if self._catalog is None or self._loaded_at < asked_at - max_age:
                started = time.monotonic()
                catalog = await self._load()
                self._loaded_at, self._seconds = started, time.monotonic() - started
                if self._catalog is None or catalog != self._catalog:
                    self._catalog = catalog
            return self._catalog
