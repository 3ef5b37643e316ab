"""The staging table, in which every cell is text, and the Parquet file that is made from it."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools.sql.duckdb.connection import Connection, file_literal
from tools.sql.duckdb.stored import LoadNote, StoredColumn, StoredTable
from tools.sql.quoting import identifier, literal

# The table `cells` has the columns c0, c1 and so on. An empty cell is '', and a cell that a short
# row lacks is NULL. Its rowid gives the order of the rows.
SPACES = " \t\r\n\u00a0\u202f\u2009\u3000\u200b\ufeff"
MAX_CELL_BYTES = 16_000_000
_MISSING = "\x01\x02"


@dataclass
class Sheet:
    """What a reader knows about the rows that it has put into `cells`."""

    width: int
    name: str | None = None
    header: list[str] | None = None  # set if the format itself names the columns
    delimiter: str | None = None
    notes: list[LoadNote] = field(default_factory=list)
    # The columns with numbers that the file stores as numbers, so that their point is certain.
    decimal_point_columns: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Typed:
    """How one column of text becomes a column of values."""

    type: str
    sql: str
    notes: tuple[LoadNote, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))


def trimmed(cell: str) -> str:
    """SQL for the cell without the spaces around it, which is NULL if it has only spaces."""
    # Trimming is slow and few cells need it. A cell of ASCII needs only the cheapest tests.
    ends = " OR ".join(f"suffix({cell}, {literal(each)})" for each in SPACES if each.isascii())
    padded = literal(f"^[{SPACES}]|[{SPACES}]$")
    return (
        f"CASE WHEN {cell} >= '!' AND strlen({cell}) = length({cell}) AND NOT ({ends}) THEN {cell} "
        f"WHEN regexp_matches({cell}, {padded}) THEN nullif(trim({cell}, {literal(SPACES)}), '') "
        f"WHEN {cell} <> '' THEN {cell} END"
    )


def stage_csv(
    connection: Connection, path: Path, width: int, delimiter: str = ",", parallel: bool = True
) -> None:
    """Fills `cells` from UTF-8 text in strict CSV form, with DuckDB's sniffer turned off."""
    columns = ", ".join(f"c{n}: 'VARCHAR'" for n in range(width))
    connection.execute(
        f"CREATE OR REPLACE TABLE cells AS FROM read_csv({file_literal(str(path))}, "
        f"auto_detect = false, header = false, columns = {{{columns}}}, "
        f"delim = {literal(delimiter)}, quote = '\"', escape = '\"', compression = 'none', "
        f"nullstr = {literal(_MISSING)}, null_padding = true, strict_mode = true, "
        f"hive_partitioning = false, parallel = {parallel}, "
        f"max_line_size = {MAX_CELL_BYTES}, buffer_size = {MAX_CELL_BYTES + 1_000_000})"
    )


def stage_rows(
    connection: Connection, rows: Iterable[Sequence[str | None]], scratch: Path, width: int = 1
) -> int:
    """Fills `cells` from rows of any length, and returns its width."""
    with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        for row in rows:
            width = max(width, len(row))
            if None in row:
                row = [_MISSING if cell is None else cell for cell in row]
            writer.writerow(row or [""])
    # DuckDB cannot pad short rows in parallel where a cell holds a line break.
    stage_csv(connection, scratch, width, parallel=False)
    return width


def remove_rows(connection: Connection, row_ids: Iterable[int]) -> None:
    if listed := ", ".join(map(str, row_ids)):
        connection.execute(f"DELETE FROM cells WHERE rowid IN (SELECT unnest([{listed}]))")


def write_table(
    connection: Connection,
    columns: dict[str, Typed],
    path: str,
    source: str = "cells",
    notes: Sequence[LoadNote] = (),
) -> StoredTable:
    """Writes the Parquet file. The caller gives the table its name."""
    select = ", ".join(
        # Parquet's own interval type has no sign and no microseconds, so the text is stored.
        f"CAST({each.sql} AS {'VARCHAR' if each.type == 'INTERVAL' else each.type}) "
        f"AS {identifier(name)}"
        for name, each in columns.items()
    )
    [(rows,)] = connection.execute(
        f"COPY (SELECT {select} FROM {source}) TO {literal(path)} "
        "(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"
    ).fetchall()
    stored = tuple(StoredColumn(name, each.type) for name, each in columns.items())
    return StoredTable("", path, stored, rows, tuple(notes))
