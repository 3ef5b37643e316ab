"""A profile's `tables`, `hidden_columns` and role, worked out for one version of the database."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from config.access import Rights
from tools.sql.name_patterns import is_exact
from tools.sql.postgres.access.patterns import columns_matching, tables_matching
from tools.sql.postgres.catalog.objects import Index, Objects
from tools.sql.postgres.catalog.relations import RelationInfo, Type


@dataclass(frozen=True)
class Denied:
    """The tables and columns that may not be read, by the relation's oid."""

    denied_tables: frozenset[int]
    hidden: Mapping[int, frozenset[str]]

    def hides(self, oid: int) -> frozenset[str]:
        return self.hidden.get(oid, frozenset())


class Rules:
    """Works out which tables and columns one profile may read."""

    def __init__(self, rights: Rights, found: dict[str, Any], objects: Objects) -> None:
        self.relation_infos = {row[0]: RelationInfo.read(row) for row in found["relations"] or ()}
        types = [Type(*row) for row in found["types"]]
        self.types = Index(types, objects.path)
        self.problems: list[str] = []  # for the operator
        self._withheld: set[int] = set()
        self._holds = {each.oid: each.holds for each in types}

        tables = self.relation_infos.values()
        listed = {entry: tables_matching(entry, tables, objects) for entry in rights.tables or ()}
        # The operator has vouched for these: they are listed without a wildcard.
        self.named = {t.oid for entry, some in listed.items() if is_exact(entry) for t in some}
        allowed = {table.oid for some in listed.values() for table in some}
        hidden = self._spread(self._hidden_by(rights))
        denied_tables = self._denied_tables(
            set(self.relation_infos) if rights.tables is None else allowed, hidden
        )
        # The database's own views and functions may read with more than the role's grants.
        self.for_stored = self._denied(denied_tables, hidden) if rights.has_table_rules else None
        for table in tables:
            hidden[table.oid] |= {field.name for field in table.fields if not field.granted}
        self.for_query = self._denied(denied_tables, hidden)
        self.problems += self._ineffective_entries(listed, denied_tables)

    def readable(self, table: RelationInfo) -> list[str]:
        if table.oid in self.for_query.denied_tables:
            return []
        return [name for name in table.names if name not in self.for_query.hides(table.oid)]

    @cached_property
    def concealed(self) -> frozenset[str]:
        """The names, in lower case, that belong only to hidden tables and columns."""
        names, shown = set(), set()
        for table in self.relation_infos.values():
            if table.kind != "S":
                names |= {table.name, *table.names}
                if table.oid not in self.for_query.denied_tables:
                    shown |= {table.name, *self.readable(table)}
        return frozenset(map(str.lower, names)) - frozenset(map(str.lower, shown))

    def ancestors(self, table: RelationInfo) -> Iterator[RelationInfo]:
        for oid in table.parents:
            if parent := self.relation_infos.get(oid):
                yield parent
                yield from self.ancestors(parent)

    def _hidden_by(self, rights: Rights) -> dict[int, set[str]]:
        hidden: dict[int, set[str]] = defaultdict(set)
        for entry in rights.hidden_columns:
            matches = columns_matching(entry, self.relation_infos.values())
            for table, names in matches:
                hidden[table.oid] |= names
                if not names and is_exact(entry):
                    # After a rename, any of its columns may be the one that was meant.
                    hidden[table.oid] |= set(table.names)
                    self._withheld.add(table.oid)
                    self.problems.append(
                        f"hidden_columns has '{entry}', but {table} has no such column, so that "
                        "whole table is withheld. Correct the entry."
                    )
            if not any(names or is_exact(entry) for _, names in matches):
                self.problems.append(
                    f"hidden_columns has '{entry}', which matches nothing and so hides nothing. "
                    "Correct or remove it."
                )
        return hidden

    def _spread(self, hidden: dict[int, set[str]]) -> dict[int, set[str]]:
        """The hidden columns, plus the other columns that hold the same data."""
        # Kept apart, so that what a parent hides for one child's sake stays open in the others.
        lifted: dict[int, set[str]] = defaultdict(set)

        def hides(oid: int) -> set[str]:
            return hidden[oid] | lifted[oid]

        count = -1
        while count != (count := sum(map(len, [*hidden.values(), *lifted.values()]))):
            for table in self.relation_infos.values():
                passed = {name for oid in table.parents for name in hidden[oid]}
                for oid, name in table.uses:
                    if oid in self._withheld:
                        passed |= set(table.names)
                    elif name in hides(oid):
                        passed |= hides(oid)
                own = hides(table.oid)
                hidden[table.oid] |= {
                    field.name
                    for field in table.fields
                    if field.name in passed
                    or not own.isdisjoint(field.generated_from)
                    or any(map(hides, self._holds.get(field.type, ())))
                }
                for parent in self.ancestors(table):
                    lifted[parent.oid] |= own.intersection(parent.names)
        return {oid: hides(oid) for oid in self.relation_infos}

    def _denied_tables(self, allowed: set[int], hidden: dict[int, set[str]]) -> set[int]:
        """Tables that are not allowed, or that a wildcard allows but that expose hidden data."""
        denied_tables = set(self._denied(set(self.relation_infos) - allowed, hidden).denied_tables)
        count = -1
        while count != (count := len(denied_tables)):
            for table in self.relation_infos.values():
                leads_out = not denied_tables.isdisjoint(table.parents) or any(
                    oid in denied_tables
                    or name in hidden.get(oid, ())
                    or (table.uses_whole_rows and hidden.get(oid))
                    for oid, name in table.uses
                )
                if leads_out and table.oid not in self.named:
                    denied_tables.add(table.oid)
        return denied_tables

    def _denied(self, denied_tables: set[int], hidden: dict[int, set[str]]) -> Denied:
        some = {oid: frozenset(names) for oid, names in hidden.items() if names}
        whole = {
            oid for oid, names in some.items() if names.issuperset(self.relation_infos[oid].names)
        }
        return Denied(frozenset(denied_tables | whole), some)

    def _ineffective_entries(
        self, listed: dict[str, list[RelationInfo]], denied_tables: set[int]
    ) -> Iterator[str]:
        for entry, tables in listed.items():
            oids = {table.oid for table in tables}
            if not oids:
                yield f"tables has '{entry}', which matches nothing. Correct or remove it."
            elif oids <= denied_tables and not is_exact(entry):
                yield (
                    f"tables has '{entry}', but all that it matches is withheld. A view or "
                    "partition of something hidden must be listed by its own name."
                )
            elif oids <= self.for_query.denied_tables and not oids <= denied_tables:
                yield f"tables has '{entry}', which the role may not read. GRANT SELECT on it."
