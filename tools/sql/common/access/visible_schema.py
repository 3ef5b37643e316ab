"""The schema that the model is shown: a catalog, cut down to what the profile may read."""

from collections.abc import Iterable

from tools.sql.common.access.policy import Policy
from tools.sql.common.access.rules import mentions
from tools.sql.common.catalog import Key, Relation, name_key
from tools.sql.schema import Schema
from tools.sql.schema.tables import ForeignKey, Table, TableColumn


def narrowed_schema(policy: Policy) -> Schema:
    readable = {relation.path: relation for relation in policy.readable}

    def labels(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(policy.grammar.label, names))

    def comment(text: str | None, hidden: frozenset[str]) -> str | None:
        if not text or mentions(text, hidden) or mentions(text, policy.concealed):
            return None
        return text

    def shows(relation: Relation, names: Iterable[str]) -> bool:
        shown = {name_key(field.name) for field in relation.fields} - policy.hidden(relation)
        return shown.issuperset(map(name_key, names))

    def foreign_key(key: Key) -> ForeignKey | None:
        target = readable.get(key.target or ())
        if not (target and shows(target, key.references)):
            return None
        return ForeignKey(labels(key.columns), policy.label(target), labels(key.references))

    def table(relation: Relation) -> Table:
        hidden = policy.hidden(relation)
        keys = [key for key in relation.keys if shows(relation, key.columns)]
        columns = tuple(
            TableColumn(
                field.name,
                policy.grammar.label(field.name),
                field.type,
                field.kind,
                comment(field.comment, hidden),
                # An enum's labels are its column's values.
                field.values if policy.rights.send_rows_to_model else (),
            )
            for field in relation.fields
            if name_key(field.name) not in hidden
        )
        return Table(
            relation.schema,
            relation.name,
            policy.label(relation),
            policy.label(relation, full=True),
            "view" if relation.is_view else "table",
            comment(relation.comment, hidden),
            columns,
            next((labels(key.columns) for key in keys if key.primary), ()),
            tuple(labels(key.columns) for key in keys if not (key.primary or key.target)),
            tuple(filter(None, map(foreign_key, keys))),
        )

    return Schema(tuple(map(table, policy.readable)), policy.concealed)
