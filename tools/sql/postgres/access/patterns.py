"""What the entries of a profile's `tables` and `hidden_columns` match."""

from collections.abc import Collection, Iterable

from config.access import name_parts
from tools.sql.name_patterns import best_matches, column_patterns
from tools.sql.postgres.catalog.objects import Objects
from tools.sql.postgres.catalog.relations import RelationInfo


def tables_matching(
    entry: str, tables: Collection[RelationInfo], objects: Objects
) -> list[RelationInfo]:
    *schema, name = name_parts(entry)
    if schema:
        schemas = best_matches(schema[0], {table.schema for table in tables})
        within = [table for table in tables if table.schema in schemas]
    else:
        within = [table for table in tables if objects.is_visible(table.schema, table.name)]
    names = best_matches(name, {table.name for table in within})
    return [table for table in within if table.name in names]


def columns_matching(
    entry: str, tables: Iterable[RelationInfo]
) -> list[tuple[RelationInfo, set[str]]]:
    """Each table that the entry names, with the columns that it names there, if any."""
    schema, name, column = column_patterns(entry)
    return [
        (table, set(filter(column.fullmatch, table.names)))
        for table in tables
        if schema.fullmatch(table.schema) and name.fullmatch(table.name)
    ]
