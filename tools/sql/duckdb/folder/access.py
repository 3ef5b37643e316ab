"""Applies a profile's `tables` and `hidden_columns` to the tables of a folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from config.access import Rights, name_parts
from tools.sql.duckdb.stored import LoadNote, StoredTable
from tools.sql.name_patterns import is_exact

_SCHEMAS = ("main", "public")


@dataclass(frozen=True)
class FolderTable:
    """A table, with the other names that it would have among other files or sheets."""

    stored: StoredTable
    other_names: tuple[str, ...]


@dataclass(frozen=True)
class Allowed:
    """What a profile may read, and what is wrong with its rules."""

    tables: list[tuple[StoredTable, list[str]]]  # each with the names of its visible columns
    problems: list[str]
    concealed: frozenset[str]  # in lower case: names that only hidden tables and columns have


def apply_rights(rights: Rights, tables: Sequence[FolderTable]) -> Allowed:
    problems = []
    names = {table.stored.name for table in tables}
    listed = set(names) if rights.tables is None else set()
    for entry in rights.tables or ():
        if not (found := {name for name in names if _names_table(name_parts(entry), name)}):
            problems.append(f'"{entry}" in tables matches no table.')
        listed |= found

    hidden: dict[str, set[str]] = {name: set() for name in names}
    for entry in rights.hidden_columns:
        *table_parts, column_part = name_parts(entry)
        # A new sheet or a file of the same name renames a table, which must not reveal anything.
        named = [
            table.stored
            for table in tables
            if any(_names_table(table_parts, n) for n in (table.stored.name, *table.other_names))
        ]
        matched = False
        for table in named:
            columns = {each.name for each in table.columns if _hides(column_part, each.name)}
            hidden[table.name] |= columns
            matched |= bool(columns)
            if is_exact(entry) and not columns:
                listed.discard(table.name)
                problems.append(
                    f'"{entry}" in hidden_columns names no column of {table.name}, '
                    "so that whole table is withheld."
                )
        if not matched and not (is_exact(entry) and named):
            problems.append(f'"{entry}" in hidden_columns matches no column.')

    allowed = []
    for table in (each.stored for each in tables if each.stored.name in listed):
        unseen = hidden[table.name]
        if visible := [column.name for column in table.columns if column.name not in unseen]:
            allowed.append((replace(table, notes=_visible_notes(table.notes, unseen)), visible))
    shown = {name.lower() for table, visible in allowed for name in (table.name, *visible)}
    named_anywhere = {name.lower() for name in names.union(*hidden.values())}
    return Allowed(allowed, problems, frozenset(named_anywhere - shown))


def _names_table(parts: Sequence[str], table: str) -> bool:
    *schema, name = parts
    return _matches(name, table) and all(
        any(_matches(part, each) for each in _SCHEMAS) for part in schema
    )


def _hides(part: str, column: str) -> bool:
    # A second column with the same header is named salary_2.
    return _matches(part, column) or _matches(part, re.sub(r"_[0-9]+$", "", column))


def _matches(part: str, name: str) -> bool:
    """Case is ignored, as DuckDB ignores it. Within quotes, * is no wildcard."""
    if part[0] == '"':
        return part[1:-1].replace('""', '"').lower() == name.lower()
    return bool(re.fullmatch(".*".join(map(re.escape, part.split("*"))), name, re.I | re.S))


def _visible_notes(notes: tuple[LoadNote, ...], hidden: set[str]) -> tuple[LoadNote, ...]:
    if not hidden:
        return notes
    # The example of a note on whole rows can hold any column's cell.
    return tuple(
        note if note.column else replace(note, example=None)
        for note in notes
        if note.column not in hidden
    )
