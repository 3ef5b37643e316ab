"""Which columns' values are read, and which of those the prompt lists."""

import re

from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.values.identifiers import are_identifiers
from tools.sql.schema.values.sensitive_columns import is_private, names_people

_TEXT = re.compile(r"((tiny|medium|long)?text|(var|bp)?char|character|.+\.citext)(\(\d+\))?")
_INTEGER = re.compile(r"u?(tiny|small|medium|big)?int(eger|[248])?(\(\d+\))?( unsigned)?")
_LISTED_VALUES = 25
_LISTED_CHARS = 350


def is_searchable(table: Table, column: TableColumn) -> bool:
    return bool(_TEXT.fullmatch(column.type)) and not is_private(table, column)


def may_hold_codes(table: Table, column: TableColumn) -> bool:
    """Whether it holds whole numbers that no key or dbt test already explains."""
    keys = [table.primary_key, *table.unique_keys, *(key.columns for key in table.foreign_keys)]
    return bool(_INTEGER.fullmatch(column.type)) and not (
        column.accepted or (column.label,) in keys
    )


def is_listable(table: Table, column: TableColumn, values: Values) -> bool:
    """Whether the values are a few categories, rather than people, ids, JSON or prose."""
    return (
        0 < len(values.seen) <= _LISTED_VALUES
        and sum(map(len, values.seen)) <= _LISTED_CHARS
        and all(len(value) <= 50 and value.isprintable() for value in values.seen)
        and not any(value.startswith(('{"', '["', "[{")) for value in values.seen)
        and not names_people(table, column)
        and not are_identifiers(table, column, values.seen)
    )
