"""A table and its columns, for any engine, and how they are described to the model."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from tools.sql.quoting import literal
from tools.sql.schema.values.facts import TableFacts
from tools.text import first_few, shorten

TableKind = Literal["table", "view", "materialized view", "foreign table", "partitioned table"]
Layer = Literal["mart", "staging", "raw"]  # of a dbt project

# A staging or raw table has the same words as the mart that is built from it, and is seldom meant.
LAYER_WEIGHTS: dict[Layer | None, float] = {"mart": 1.25, None: 1, "staging": 0.55, "raw": 0.45}
WHOLE_COMMENTS = sys.maxsize
_ENUM_VALUES = 50


@dataclass(frozen=True)
class Values:
    """The known values of a text column, and whether they are all that it holds."""

    seen: tuple[str, ...]  # the commonest first
    complete: bool


@dataclass(frozen=True)
class TableColumn:
    """A table's column, as it is described to the model."""

    name: str
    label: str  # as a query would write it
    type: str
    kind: Literal["number", "time", "text"]
    comment: str | None = None
    values: tuple[str, ...] = ()  # of an enum
    accepted: tuple[str, ...] = ()  # the values that a dbt test allows


@dataclass(frozen=True)
class ForeignKey:
    """Columns that refer to the columns of another table."""

    columns: tuple[str, ...]  # labels, as are the other two
    table: str
    references: tuple[str, ...]
    declared: bool = True  # in the database, and not only tested by dbt


@dataclass(frozen=True)
class Table:
    """A table or view that the profile may read, with its columns and keys."""

    schema: str
    name: str
    label: str  # as a query would write it
    full_label: str  # with its schema
    kind: TableKind
    comment: str | None
    columns: tuple[TableColumn, ...]
    primary_key: tuple[str, ...] = ()  # labels
    unique_keys: tuple[tuple[str, ...], ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    layer: Layer | None = None

    @property
    def visible(self) -> bool:
        """Whether its bare name leads to it."""
        return self.label != self.full_label

    def describe(
        self,
        comment_chars: int = WHOLE_COMMENTS,
        values: Mapping[str, Values] | None = None,
        facts: TableFacts | None = None,
    ) -> str:
        known, facts = values or {}, facts or TableFacts()
        parts = [
            " ".join([self._column(each, known.get(each.name)), *facts.columns.get(each.name, ())])
            + _comment(each.comment, comment_chars)
            for each in self.columns
        ]
        if len(self.primary_key) > 1:
            parts.append(f"PRIMARY KEY ({', '.join(self.primary_key)})")
        parts += [f"UNIQUE ({', '.join(key)})" for key in self.unique_keys if len(key) > 1]
        parts += [
            f"FOREIGN KEY ({', '.join(key.columns)}) {_target(key)}"
            for key in self.foreign_keys
            if len(key.columns) > 1
        ]
        layer = f" [{self.layer}]" if self.layer in ("staging", "raw") else ""
        after = f"{layer} {facts.rows}".rstrip() + _comment(self.comment, comment_chars)
        return f"{self.kind.upper()} {self.label} ({', '.join(parts)}){after}"

    def outline(self) -> str:
        return f"{self.label} ({', '.join(column.label for column in self.columns)})"

    def _column(self, column: TableColumn, values: Values | None) -> str:
        words, alone = [column.label, column.type], (column.label,)
        if column.values:
            words.append(f"ENUM({_first([*map(literal, column.values)])})")
        if self.primary_key == alone:
            words.append("PRIMARY KEY")
        elif alone in self.unique_keys:
            words.append("UNIQUE")
        words += [_target(key) for key in self.foreign_keys if key.columns == alone]
        if column.accepted:
            written = map(str if column.kind == "number" else literal, column.accepted)
            words.append(f"[accepted values: {_first([*written])}]")
        # The stored values add something only where they break the test.
        if values and not set(values.seen) <= set(column.accepted[:_ENUM_VALUES]):
            words.append(value_note(values))
        return " ".join(words)


def value_note(values: Values, title: str = "values") -> str:
    # Sorted, so that the text stays the same while the values' counts change.
    listed = ", ".join(map(literal, sorted(values.seen)))
    return f"[{'' if values.complete else 'some '}{title}: {listed}]"


def _first(values: list[str]) -> str:
    return first_few(values, _ENUM_VALUES, ", and {count} more")


def _target(key: ForeignKey) -> str:
    return f"REFERENCES {key.table}({', '.join(key.references)})"


def _comment(comment: str | None, limit: int) -> str:
    text = " ".join((comment or "").split()).replace("*/", "* /")
    if not (text and limit):
        return ""
    return f" /* {shorten(text, limit, len)} */"
