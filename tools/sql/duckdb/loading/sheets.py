"""Turns one staged sheet into a typed table, leaving out the rows that are not data."""

from collections.abc import Sequence
from dataclasses import replace

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading import totals
from tools.sql.duckdb.loading.cells import SPACES, Sheet, Typed, remove_rows, trimmed, write_table
from tools.sql.duckdb.loading.inference.column_types import decide_types
from tools.sql.duckdb.loading.layout import Layout, StagedRow
from tools.sql.duckdb.names import column_names
from tools.sql.duckdb.stored import LoadNote, NoteKind, StoredTable
from tools.sql.quoting import literal

_HEAD_ROWS = 100
_TAIL_ROWS = 30
_EXAMPLE_CHARS = 100


def store_sheet(
    connection: Connection, sheet: Sheet, path: str, time_zone: str
) -> StoredTable | None:
    """None if the sheet is empty."""
    everything = ", ".join(f"c{n}" for n in range(sheet.width))
    blank = literal(f"[{SPACES}\x1a]*")
    connection.execute(
        "DELETE FROM cells WHERE CASE WHEN c0 IS NULL OR c0 NOT BETWEEN '!' AND '~' "
        f"THEN regexp_full_match(concat({everything}), {blank}) END"
    )
    if not (head := _rows(connection, f"LIMIT {_HEAD_ROWS}")):
        return None
    notes = list(sheet.notes)
    if sheet.header:
        header = dict(enumerate(sheet.header))
        types = decide_types(connection, sheet, list(header), time_zone)
    else:
        layout = Layout(head)
        notes += _remove_surroundings(connection, layout)
        header = _used_columns(connection, layout, sheet.width)
        notes += _ragged_row_notes(connection, layout, list(header))
        types, total_notes = _types_without_totals(connection, sheet, list(header), time_zone)
        notes += total_notes
    columns = dict(zip(column_names(header.values()), types.values(), strict=True))
    notes += [replace(note, column=name) for name, each in columns.items() for note in each.notes]
    notes = [replace(n, example=n.example and n.example[:_EXAMPLE_CHARS]) for n in notes]
    return write_table(connection, columns, path, notes=notes)


def _rows(connection: Connection, clauses: str) -> list[StagedRow]:
    return list(
        map(StagedRow.of, connection.execute(f"SELECT rowid, * FROM cells {clauses}").fetchall())
    )


def _tail(connection: Connection) -> list[StagedRow]:
    last = f"SELECT rowid FROM cells ORDER BY rowid DESC LIMIT {_TAIL_ROWS}"
    ids = connection.execute(last).fetchall()
    return _rows(connection, f"WHERE rowid >= {ids[-1][0]}") if ids else []


def _remove_surroundings(connection: Connection, layout: Layout) -> list[LoadNote]:
    remove_rows(connection, (row.id for row in layout.titles + layout.header_rows + layout.units))
    repeats: list[StagedRow] = []
    for row in layout.header_rows:
        # In one column of words, a cell that equals the header is as likely to be data.
        if len(row.filled) > 1:
            first = row.filled[0]
            same = [f"{trimmed(f'c{n}')} = {literal(row.cells[n])}" for n in row.filled]
            near = f"contains(c{first}, {literal(row.cells[first])})"
            repeats += _rows(connection, f"WHERE CASE WHEN {near} THEN {' AND '.join(same)} END")
    remove_rows(connection, (row.id for row in repeats))
    footers = layout.footers(_tail(connection))
    remove_rows(connection, (row.id for row in footers))
    removed: dict[NoteKind, Sequence[StagedRow]] = {
        "title_rows": layout.titles,
        "units_row": layout.units,
        "repeated_header": repeats,
        "footer_rows": footers,
    }
    notes = [
        LoadNote(k, count=len(rows), example=rows[0].text) for k, rows in removed.items() if rows
    ]
    return notes if layout.header_rows else [*notes, LoadNote("no_header")]


def _used_columns(connection: Connection, layout: Layout, width: int) -> dict[int, str]:
    """The header of each column that has a header or any cell, by its position."""
    names = layout.header or [""] * width
    return {
        n: name
        for n, name in enumerate(names)
        if name or _rows(connection, f"WHERE {trimmed(f'c{n}')} <> '' LIMIT 1")
    }


def _ragged_row_notes(
    connection: Connection, layout: Layout, positions: Sequence[int]
) -> list[LoadNote]:
    """A row of another length than the header may have its cells under the wrong names."""
    first = layout.header_rows[-1] if layout.header_rows else layout.body[0]
    conditions: dict[NoteKind, str] = {
        "short_rows": f"c{max(first.filled)} IS NULL",
        "long_rows": " OR ".join(f"c{n} <> ''" for n in positions if n >= first.length) or "false",
    }
    notes = []
    for kind, condition in conditions.items():
        [(count,)] = connection.execute(f"SELECT count(*) FROM cells WHERE {condition}").fetchall()
        if count:
            [row] = _rows(connection, f"WHERE {condition} LIMIT 1")
            notes.append(LoadNote(kind, count=count, example=row.text))
    return notes


def _types_without_totals(
    connection: Connection, sheet: Sheet, positions: Sequence[int], time_zone: str
) -> tuple[dict[int, Typed], list[LoadNote]]:
    candidates = totals.find_candidates(connection, positions, _tail(connection))
    # The sums need types, and a label such as Total would spoil those. So the candidates are
    # removed for a trial, which is undone if any of them proves to be data.
    connection.begin()
    remove_rows(connection, (row.id for row in candidates))
    types = decide_types(connection, sheet, positions, time_zone)
    verdict = totals.judge(connection, candidates, types, _rows(connection, f"LIMIT {_HEAD_ROWS}"))
    if not verdict.kept:
        connection.commit()
        return types, verdict.notes
    connection.rollback()
    remove_rows(connection, {row.id for row in candidates} - {row.id for row in verdict.kept})
    return decide_types(connection, sheet, positions, time_zone), verdict.notes
