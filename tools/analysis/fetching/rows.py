"""The rows that a measure is taken over, and the columns by which they can be split."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from langchain_core.tools import ToolException

from tools.sql.schema import Schema
from tools.sql.schema.tables import ForeignKey, Table, TableColumn
from tools.sql.schema.terms import nearest, runs
from tools.sql.schema.values.sensitive_columns import is_private, names_people

_CATEGORY_TYPE = re.compile(r"(n?(var)?char|bpchar|\w*text|string|enum|bool)[^\[]*$|enum\(", re.I)
_INTEGER_TYPE = re.compile(r"u?(tiny|small|medium|big)?int(eger|\d)?\b[^\[]*$", re.I)
_NOT_A_DATE_TYPE = re.compile(r"interval|year|time(tz)?\b", re.I)
_ID_WORDS = frozenset({"id", "uuid", "guid", "key", "pk", "fk"})
_QUANTITY_WORDS = frozenset({"quantity", "qty", "units", "count", "amount", "price", "total"})
# Such a column only repeats which period a row is in.
_CALENDAR_WORDS = frozenset({"date", "day", "week", "month", "quarter", "year", "period"})


@dataclass(frozen=True)
class SourceColumn:
    """A column of the table, or of a table that one of its foreign keys leads to."""

    name: str  # "status", or "customers.country"
    alias: str  # of its table in the query
    table: Table
    column: TableColumn
    key: ForeignKey | None = None  # the way to its table

    @property
    def is_integer(self) -> bool:
        return bool(_INTEGER_TYPE.match(self.column.type))


class RowSource:
    """Resolves the names in the tool's arguments to fields."""

    def __init__(self, table: str, schema: Schema) -> None:
        self.table = own = _find_table(table, schema)
        self.fields = [SourceColumn(column.name, own.name, own, column) for column in own.columns]
        links = list(_many_to_one(own, schema))
        uses = Counter([own.name, *(target.name for _, target in links)])
        for key, target in links:
            alias = target.name
            if uses[alias] > 1:
                alias = "_".join(label.strip('"`') for label in key.columns)
                uses[alias] += 1
                if uses[alias] > 1:
                    alias = f"{alias}_{target.name}"
            self.fields += [
                SourceColumn(f"{alias}.{column.name}", alias, target, column, key)
                for column in target.columns
            ]

    def field(self, name: str, argument: str) -> SourceColumn:
        """The field of that name. The table's own columns come before those of other tables."""
        *qualifiers, bare = re.sub(r'["`]', "", name.strip()).split(".")
        qualifier = qualifiers[-1].casefold() if qualifiers else None
        found = [each for each in self.fields if each.name == name]
        if not found:
            alike = [each for each in self.fields if each.column.name.casefold() == bare.casefold()]
            if qualifier:
                found = [each for each in alike if each.alias.casefold() == qualifier]
                found = found or [each for each in alike if each.table.name.casefold() == qualifier]
            else:
                found = [each for each in alike if not each.key] or alike
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(each.name for each in found)
            raise ToolException(f'"{name}" in `{argument}` is ambiguous. Use one of: {choices}.')
        raise ToolException(
            f'"{name}" in `{argument}` is not a column of {self.table.label}, nor of a table that '
            f"one of its foreign keys leads to. {suggestion(bare, [f.name for f in self.fields])}"
        )

    def date_field(self, name: str) -> SourceColumn:
        field = self.field(name, "date_column")
        if not _is_date(field):
            dates = ", ".join(each.name for each in self.fields if _is_date(each))
            raise ToolException(
                f"`date_column` must be a date or a timestamp, but {field.name} is "
                f"{field.column.type}. Columns that are: {dates or 'none'}."
            )
        return field

    def named_dimensions(self, names: Sequence[str]) -> list[SourceColumn]:
        fields = list(dict.fromkeys(self.field(name, "dimensions") for name in names))
        for field in fields:
            if is_private(field.table, field.column):
                raise ToolException(f"{field.name} is sensitive. Leave it out of `dimensions`.")
        return fields

    def suitable_dimensions(self) -> list[SourceColumn]:
        """The fields that look like categories, going by their names and types."""
        return [
            field
            for field in self.fields
            if _is_category(field)
            and not is_private(field.table, field.column)
            and not names_people(field.table, field.column)
        ]


def _find_table(name: str, schema: Schema) -> Table:
    found = [schema.by_label[name]] if name in schema.by_label else schema.named(name)
    if len(found) > 1:
        found = [table for table in found if table.visible] or found
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(table.full_label for table in found)
        raise ToolException(f'The table "{name}" is ambiguous. Use one of: {choices}.')
    if re.fullmatch(r"r\d+", name):
        raise ToolException(
            f'There is no table "{name}" here. A result is in the source "thread" once its call '
            "has returned, so a call made alongside it must be repeated."
        )
    raise ToolException(f'There is no table "{name}". {suggestion(name, list(schema.by_label))}')


def _many_to_one(table: Table, schema: Schema) -> Iterable[tuple[ForeignKey, Table]]:
    """MySQL lets a foreign key refer to columns that are not unique, which would repeat rows."""
    for key in dict.fromkeys(table.foreign_keys):
        if target := schema.by_label.get(key.table):
            unique = (target.primary_key, *target.unique_keys)
            if any(columns and set(columns) <= set(key.references) for columns in unique):
                yield key, target


def _is_date(field: SourceColumn) -> bool:
    return field.column.kind == "time" and not _NOT_A_DATE_TYPE.match(field.column.type)


def _is_category(field: SourceColumn) -> bool:
    table, column = field.table, field.column
    last_word = "".join(runs(column.name)[-1:])
    if last_word in _ID_WORDS or (last_word in _CALENDAR_WORDS and not field.key):
        return False
    if field.key:
        if column.label in field.key.references and not field.is_integer:
            return False  # the table's own column holds the same values
    elif (column.label,) in (table.primary_key, *table.unique_keys):
        return False
    if field.is_integer:
        if last_word in _QUANTITY_WORDS:
            return False
        keys = (table.primary_key, *table.unique_keys, *(k.columns for k in table.foreign_keys))
        return not any(column.label in columns for columns in keys)
    return bool(column.values or _CATEGORY_TYPE.match(column.type))


def suggestion(name: str, choices: Sequence[str]) -> str:
    if near := [choice for _, choice in nearest(name, choices, 5)]:
        return f"Nearest: {', '.join(near)}."
    return f"There are: {', '.join(choices[:30]) or 'none'}{', …' * (len(choices) > 30)}."
