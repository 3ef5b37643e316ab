"""How tables join: by their foreign keys and, where a table has none, by its columns' names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

from tools.sql.schema.tables import ForeignKey, Table, TableColumn
from tools.sql.schema.terms import stems

_KEY_NAME = re.compile(r"(.+?)[_ ]?(?:id|code|key|编号|代码)")
# In a table that nothing else joins, a shared city_name is a key. A person's name never is.
_NATURAL_KEY = re.compile(r"(?!first|middle|last|full|given|family|display|file)\w+_name")
_MOST_SHARERS = 12  # a column that more tables have, such as tenant_id, says nothing
_MOST_HOPS = 3

Hop = tuple[str, ForeignKey]  # the table that a join leaves, and the key to the next


class Joins:
    """The graph of joins between tables, for finding a path from one to another."""

    def __init__(self, tables: Sequence[Table]) -> None:
        # For each table's label, the key that leads to each neighbour, whichever way it points.
        self.links: dict[str, dict[str, ForeignKey]] = {table.label: {} for table in tables}
        for table in tables:
            for key in table.foreign_keys:
                self._link(table.label, key)
        self._infer(tables)
        self._infer_by_names(tables)

    def path(self, starts: Sequence[str], goal: str) -> list[Hop]:
        """The fewest joins from any of `starts` to `goal`."""
        paths: dict[str, list[Hop]] = {start: [] for start in starts}
        edge = list(starts)
        for _ in range(_MOST_HOPS):
            # A table that everything refers to, such as the users, is the worst way through.
            ordered, edge = sorted(edge, key=lambda label: len(self.links[label])), []
            for label in ordered:
                for other, key in self.links[label].items():
                    if other not in paths:
                        paths[other] = [*paths[label], (label, key)]
                        edge.append(other)
            if goal in paths:
                return paths[goal]
        return []

    def _link(self, label: str, key: ForeignKey) -> None:
        if label != key.table and key.table in self.links:
            self.links[label].setdefault(key.table, key)
            self.links[key.table].setdefault(label, ForeignKey(key.references, label, key.columns))

    def _infer(self, tables: Sequence[Table]) -> None:
        names = stems(table.name.lower() for table in tables)
        by_name = {(table.schema, name): table for table, name in zip(tables, names, strict=True)}
        sharers: dict[tuple[str, str], list[tuple[Table, TableColumn]]] = defaultdict(list)
        for table in tables:
            for column in table.columns:
                if _KEY_NAME.fullmatch(name := column.name.lower()):
                    sharers[table.schema, name].append((table, column))
        for (schema, name), holders in sharers.items():
            owner = by_name.get((schema, stems([_KEY_NAME.sub(r"\1", name)])[0]))
            owned = [
                (owner, column)
                for wanted in (name, "id")
                if owner
                for column in owner.columns
                if column.name.lower() == wanted
            ]
            keyed = [(table, each) for table, each in holders if table.primary_key == (each.label,)]
            targets = owned[:1] or keyed[:1] or (holders if len(holders) <= _MOST_SHARERS else [])
            for table, column in holders:
                # dbt's tests seldom cover every key, so they settle only their own column.
                is_keyed = any(k.declared or column.label in k.columns for k in table.foreign_keys)
                for other, theirs in () if is_keyed else targets:
                    if theirs.kind == column.kind:
                        key = ForeignKey((column.label,), other.label, (theirs.label,))
                        self._link(table.label, key)

    def _infer_by_names(self, tables: Sequence[Table]) -> None:
        alone = {label for label, links in self.links.items() if not links}
        sharers: dict[tuple[str, str], list[str]] = defaultdict(list)
        for table in tables:
            for column in table.columns:
                if _NATURAL_KEY.fullmatch(column.name.lower()):
                    sharers[table.schema, column.label].append(table.label)
        for (_, name), labels in sharers.items():
            for label, other in permutations(labels, 2) if len(labels) <= _MOST_SHARERS else ():
                if label in alone:
                    self._link(label, ForeignKey((name,), other, (name,)))
