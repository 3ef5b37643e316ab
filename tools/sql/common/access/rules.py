"""What a profile's `tables` and `hidden_columns` match in a catalog."""

import re
from collections.abc import Collection

from config.access import Rights, name_parts
from tools.sql.common.catalog import Catalog, Relation, name_key
from tools.sql.name_patterns import best_matches, column_patterns, is_exact

_QUOTES = '"`'


class Rules:
    """The entries' direct matches. `Policy` follows them through views."""

    def __init__(self, rights: Rights, catalog: Catalog) -> None:
        self.narrow = rights.tables is not None or bool(rights.hidden_columns)
        self.problems: list[str] = []  # for the operator
        self.allowed = set(catalog.relations) if rights.tables is None else set()
        self.named: set[Relation] = set()  # listed without a wildcard: the operator vouches for it
        self.hidden: dict[Relation, set[str]] = {}  # as name keys
        for entry in rights.tables or ():
            self._allow(entry, catalog)
        for entry in rights.hidden_columns:
            self._hide(entry, catalog)
        for relation, names in self.hidden.items():
            _add_generated_columns(relation, names)

    def _allow(self, entry: str, catalog: Catalog) -> None:
        *schema, name = name_parts(entry)
        if schema:
            schemas = best_matches(schema[0], {each.schema for each in catalog.relations}, _QUOTES)
            within = [each for each in catalog.relations if each.schema in schemas]
        else:
            within = [each for each in catalog.relations if catalog.is_home(each)]
        names = best_matches(name, {each.name for each in within}, _QUOTES)
        matches = {each for each in within if each.name in names}
        self.allowed |= matches
        if is_exact(entry, _QUOTES):
            self.named |= matches
        if not matches:
            self.problems.append(
                f"tables has '{entry}', which matches nothing. Correct or remove it."
            )

    def _hide(self, entry: str, catalog: Catalog) -> None:
        schema, table, column = column_patterns(entry, _QUOTES)
        matched = False
        for relation in catalog.relations:
            # In Trino, a schema that is named without its catalog is hidden in every catalog.
            schemas = (relation.schema, relation.path[-2], ".".join(relation.path[:-1]))
            if not (table.fullmatch(relation.name) and any(map(schema.fullmatch, schemas))):
                continue
            names = [each.name for each in relation.fields if column.fullmatch(each.name)]
            if not names and is_exact(entry, _QUOTES):
                # After a rename, any of its columns may be the one that was meant.
                names = [each.name for each in relation.fields]
                self.problems.append(
                    f"hidden_columns has '{entry}', but the account sees no such column in "
                    f"{relation}, so that whole table is withheld. Correct or remove the entry."
                )
            if names:
                matched = True
                self.hidden.setdefault(relation, set()).update(map(name_key, names))
        if not matched:
            self.problems.append(
                f"hidden_columns has '{entry}', which matches nothing and so hides nothing. "
                "Correct or remove it."
            )


def mentions(text: str, keys: Collection[str]) -> bool:
    """Whether the text holds any of the names, other than as part of a longer English name."""
    folded = name_key(text).replace("``", "`")
    return any(
        re.search(rf"(?<![a-z\d_]){re.escape(key)}(?![a-z\d_])", folded)
        for key in keys
        if key in folded
    )


def _add_generated_columns(relation: Relation, hidden: set[str]) -> None:
    while made := {
        name_key(field.name)
        for field in relation.fields
        if name_key(field.name) not in hidden and mentions(field.expression, hidden)
    }:
        hidden |= made
