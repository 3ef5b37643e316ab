"""What the entries of a profile's `tables` and `hidden_columns` match."""

import re
from collections.abc import Collection, Iterable

from config.access import name_parts
from tools.sql.postgres.catalog.objects import Objects
from tools.sql.postgres.catalog.relations import RelationInfo


def is_exact(entry: str) -> bool:
    return not any("*" in part for part in name_parts(entry) if part[:1] != '"')


def tables_matching(
    entry: str, tables: Collection[RelationInfo], objects: Objects
) -> list[RelationInfo]:
    *schema, name = name_parts(entry)
    if schema:
        schemas = _closest(schema[0], {table.schema for table in tables})
        within = [table for table in tables if table.schema in schemas]
    else:
        within = [table for table in tables if objects.is_visible(table.schema, table.name)]
    names = _closest(name, {table.name for table in within})
    return [table for table in within if table.name in names]


def columns_matching(
    entry: str, tables: Iterable[RelationInfo]
) -> list[tuple[RelationInfo, set[str]]]:
    """Each table that the entry names, with the columns that it names there, if any."""
    schema, name, column = (_regex(part, re.I) for part in ["*", *name_parts(entry)][-3:])
    return [
        (table, set(filter(column.fullmatch, table.names)))
        for table in tables
        if schema.fullmatch(table.schema) and name.fullmatch(table.name)
    ]


def _closest(part: str, names: Collection[str]) -> set[str]:
    """The exact matches, or else those after SQL's case folding, or else those in any case."""
    ways = [_regex(part)]
    if part[:1] != '"':
        ways += [_regex(part.lower()), _regex(part, re.I)]
    return next((found for way in ways if (found := set(filter(way.fullmatch, names)))), set())


def _regex(part: str, flags: int = 0) -> re.Pattern[str]:
    if part[:1] == '"':
        return re.compile(re.escape(part[1:-1].replace('""', '"')), flags)
    return re.compile(".*".join(map(re.escape, part.split("*"))), flags | re.DOTALL)
