"""A schema, for any engine: its tables, its stored values, and what the prompt shows of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tools.sql.schema.joins import Joins
from tools.sql.schema.relevance import Relevance
from tools.sql.schema.tables import Table

_MOST_SCHEMAS = 20
_LAYERS = "Use a table marked [staging] or [raw] only if no other holds the answer. "


@dataclass(frozen=True)
class Schema:
    """The tables of one database that one profile may read."""

    tables: tuple[Table, ...]
    concealed: frozenset[str] = frozenset()  # in lower case: names that only hidden things have

    @cached_property
    def joins(self) -> Joins:
        return Joins(self.tables)

    @cached_property
    def relevance(self) -> Relevance:
        return Relevance(self.tables)

    @cached_property
    def by_label(self) -> dict[str, Table]:
        return {table.label: table for table in self.tables}

    @cached_property
    def by_source(self) -> dict[str, Table]:
        """By the name under which an answer cites it."""
        return {t.name if t.visible else f"{t.schema}.{t.name}": t for t in self.tables}

    @cached_property
    def by_schema(self) -> dict[str, list[Table]]:
        groups: dict[str, list[Table]] = {}
        for table in self.tables:
            groups.setdefault(table.schema, []).append(table)
        return groups

    def named(self, name: str) -> list[Table]:
        """The tables of that name, whatever its case and quoting, with or without a schema."""
        bare = name.strip().replace('"', "").replace("`", "").casefold()
        return [
            table
            for table in self.tables
            if bare in (table.name.casefold(), f"{table.schema}.{table.name}".casefold())
        ]

    def summary(self, by_schema: bool = True) -> str:
        if not self.tables:
            return "The database has no tables that may be read."
        has_layers = any(table.layer in ("staging", "raw") for table in self.tables)
        text = f"{_LAYERS * has_layers}The database has {_count(self.tables)}"
        if len(self.by_schema) == 1:
            return f"{text}."
        text += f" in {len(self.by_schema)} schemas"
        if not by_schema:
            return f"{text}."
        parts = [f"{name}: {_count(tables)}" for name, tables in self.by_schema.items()]
        if len(parts) > _MOST_SCHEMAS:
            parts[_MOST_SCHEMAS:] = ["…"]
        return f"{text} ({'; '.join(parts)})."


def _count(tables: Sequence[Table]) -> str:
    kinds = Counter("view" if "view" in table.kind else "table" for table in tables)
    return " and ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in sorted(kinds.items()))
