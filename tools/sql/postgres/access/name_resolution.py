"""What a column's name can mean at one place in a query, by PostgreSQL's rules.

Where a name's meaning is not certain, the search goes on outwards, which can only refuse more.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# A grant of columns does not cover these either.
_SYSTEM_COLUMNS = frozenset({"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"})


class VisibleColumn(NamedTuple):
    """A column that a name can refer to at one place in a query."""

    name: str | None  # None stands for any number of columns, of unknown names
    hidden_in: int | None = None  # the oid of the relation that hides it


UNKNOWN = VisibleColumn(None)
Columns = Sequence[VisibleColumn]


class HiddenColumnReached(Exception):
    """The query reaches, or may reach, a hidden column."""

    def __init__(
        self,
        how: Literal["column", "unknown", "star", "row", "natural", "aliases"],
        written: str,
        columns: Columns,
        location: int = 0,
    ) -> None:
        self.how, self.written, self.location = how, written, location
        self.relations = list(dict.fromkeys(each.hidden_in for each in columns if each.hidden_in))


def hidden(columns: Columns, name: str | None = None) -> Columns:
    """The hidden columns. With a name, only those that the name could refer to."""
    any_name = name is None or name in _SYSTEM_COLUMNS
    return [each for each in columns if each.hidden_in and (any_name or each.name == name)]


def has(columns: Columns, name: str) -> bool:
    """Whether the name surely means one of them. Raises if it may mean a hidden one."""
    if found := hidden(columns, name):
        raise HiddenColumnReached("column", name, found)
    return VisibleColumn(name) in columns


@dataclass(frozen=True)
class FromItem:
    """An item of FROM."""

    name: str | None
    columns: Columns
    schemas: tuple[str, ...] = ()  # of a table that has no alias
    joined: bool = False  # a bare name finds its columns through the join


@dataclass(frozen=True)
class Namespace:
    """The FROM items whose columns can be named at one place in a query."""

    sources: Sequence[FromItem] = ()
    outer: "Namespace | None" = None

    @property
    def columns(self) -> Columns:
        return [each for source in self.sources if not source.joined for each in source.columns]

    def resolve(self, words: list[str | None], location: int) -> Columns:
        """The columns that a reference gives, where None is *. Raises if it is not allowed."""
        *qualifiers, name = words
        written = ".".join(word or "*" for word in words)
        if qualifiers:
            columns = self._row(qualifiers)
        elif name is None:
            columns = self.columns
        else:
            if not self._finds(name) and (found := hidden(self._row([name]))):
                raise HiddenColumnReached("row", name, found)
            return [VisibleColumn(name)]
        if name is None:
            if found := hidden(columns):
                raise HiddenColumnReached("star", written, found)
            # A function in FROM with no alias goes by a name of its own, which may be this one.
            is_here = not qualifiers or any(each.name == qualifiers[-1] for each in self.sources)
            return columns if is_here else [UNKNOWN]
        if not has(columns, name) and (found := hidden(columns)):
            raise HiddenColumnReached("unknown", written, found, location)  # t.f may call f(t)
        return [VisibleColumn(name)]

    def _finds(self, name: str) -> bool:
        return has(self.columns, name) or bool(self.outer and self.outer._finds(name))

    def _row(self, qualifiers: Sequence[str | None]) -> Columns:
        schema, name = [None, *qualifiers][-2:]
        meant = [s for s in self.sources if s.name == name and schema in (None, *s.schemas)]
        if meant:
            return [each for source in meant for each in source.columns]
        return self.outer._row(qualifiers) if self.outer else [UNKNOWN]
