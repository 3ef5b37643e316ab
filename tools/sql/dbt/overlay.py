"""Lays what a manifest says over a profile's schema. It never adds a table or a column."""

from dataclasses import replace

from tools.sql.dbt.manifest import DbtRelation, Manifest
from tools.sql.dbt.matching import Matcher
from tools.sql.hidden_names import HiddenNames
from tools.sql.schema import Schema
from tools.sql.schema.tables import LAYER_WEIGHTS, ForeignKey, Table, TableColumn
from tools.sql.schema.values.sensitive_columns import is_private, names_people, without_private


def overlaid(
    schema: Schema, manifest: Manifest, matcher: Matcher, hidden: HiddenNames, with_values: bool
) -> Schema:
    """The schema with the manifest's descriptions, the marts first and the raw tables last."""
    tables = {table.full_label: table for table in schema.tables}
    # A table that is both a model and a source is a model.
    for relation in sorted(manifest.relations, key=lambda each: not each.is_source):
        if found := matcher.table(relation.address):
            table = _described(tables[found.full_label], relation, matcher, hidden)
            table = _with_keys(table, relation, matcher)
            tables[found.full_label] = (
                _with_values(table, relation, matcher) if with_values else table
            )
    ordered = sorted(tables.values(), key=lambda table: -LAYER_WEIGHTS[table.layer])
    return replace(schema, tables=tuple(ordered))


def _described(table: Table, relation: DbtRelation, matcher: Matcher, hidden: HiddenNames) -> Table:
    def comment(stored: str | None, description: str) -> str | None:
        text = " ".join(hidden.without(description)[0].split())
        # With persist_docs, the database's comment is the description.
        if text in " ".join((stored or "").split()):
            return stored
        return f"{text}\n{stored}" if stored else text

    texts = {
        column.name: text
        for name, text in relation.columns.items()
        if (column := matcher.column(table, name))
    }
    columns = tuple(
        replace(each, comment=comment(each.comment, texts[each.name]))
        if each.name in texts
        else each
        for each in table.columns
    )
    about = comment(table.comment, relation.description)
    return replace(table, comment=about, columns=columns, layer=relation.layer)


def _with_keys(table: Table, relation: DbtRelation, matcher: Matcher) -> Table:
    keys = {(key.columns, key.table): key for key in table.foreign_keys}
    for each in relation.relationships:
        column, target = matcher.column(table, each.column), matcher.table(each.to)
        if column and target and (field := matcher.column(target, each.field)):
            key = ForeignKey((column.label,), target.label, (field.label,), declared=False)
            keys.setdefault((key.columns, key.table), key)
    unique = [(c.label,) for name in relation.unique if (c := matcher.column(table, name))]
    unique_keys = tuple(dict.fromkeys([*table.unique_keys, *unique]))
    return replace(table, foreign_keys=tuple(keys.values()), unique_keys=unique_keys)


def _with_values(table: Table, relation: DbtRelation, matcher: Matcher) -> Table:
    accepted: dict[str, TableColumn] = {}
    for name, values in relation.accepted.items():
        column = matcher.column(table, name)
        if not column or column.values or is_private(table, column) or names_people(table, column):
            continue
        # A list with a value left out would read as if that value did not occur.
        if len(without_private(values)) == len(values):
            accepted[column.name] = replace(column, accepted=values)
    return replace(table, columns=tuple(accepted.get(each.name, each) for each in table.columns))
