"""What loading produces: tables in Parquet files, with notes on how they were read.

These are plain dataclasses, so that a child process starts without importing pydantic.
"""

from dataclasses import dataclass
from typing import Any, Literal, Self

# docs/formats.md says what each kind means, and which readings it has.
NoteKind = Literal[
    "ambiguous_date",
    "ambiguous_number",
    "two_digit_year",
    "assumed_time_zone",
    "encoding",
    "title_rows",
    "units_row",
    "footer_rows",
    "repeated_header",
    "total_rows",
    "total_row_kept",
    "hidden_sheet",
    "no_header",
    "short_rows",
    "long_rows",
    "merged_cells",
    "unsaved_formulas",
    "error_cells",
    "null_markers",
    "rounded_numbers",
    "currency",
    "percent",
    "kept_as_text",
]

FileProblem = Literal[
    "unsupported", "empty", "damaged", "encoding", "open_quote", "bad_json", "too_large", "too_slow"
]

DELIMITED_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
SUFFIXES = (*DELIMITED_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet", *JSON_LINES_SUFFIXES)

_ADVICE: dict[FileProblem, str] = {
    "unsupported": "is not a CSV, TSV, Excel, Parquet or JSON Lines file. Save it as one of those",
    "empty": "holds no table. Check that it is the right file",
    "damaged": "is damaged, has a password, or is not what its name says. Save it again",
    "encoding": "is not text in a known encoding. Save it as UTF-8",
    "open_quote": "has a quotation mark that is never closed. Close or remove it",
    "bad_json": "has a line that is not a JSON object. Correct or remove it",
    "too_large": "needs more memory than loading may use. Split it, or save it as Parquet",
    "too_slow": "took too long to load. Split it, or save it as Parquet",
}


class UnreadableFile(Exception):
    """A file gave no table. The message names the cause and the next step, and quotes no cell."""

    def __init__(self, problem: FileProblem, line: int | None = None, name: str = "The file"):
        where = f" (line {line})" if line else ""
        super().__init__(f"{name}{where} {_ADVICE[problem]}.")
        self.problem, self.line, self.name = problem, line, name
        self.advice = f"It{where} {_ADVICE[problem]}."  # for where the name is already said


@dataclass(frozen=True)
class LoadNote:
    """Something that loading assumed, left out or could not type. Only `example` holds a cell."""

    kind: NoteKind
    column: str | None = None
    reading: str | None = None
    count: int | None = None
    example: str | None = None


@dataclass(frozen=True)
class StoredColumn:
    """A column's name and its DuckDB type."""

    name: str
    type: str


@dataclass(frozen=True)
class StoredTable:
    """A table in a Parquet file. The file does not hold the name, so a table can be renamed."""

    name: str
    path: str
    columns: tuple[StoredColumn, ...]
    rows: int
    notes: tuple[LoadNote, ...] = ()
    sheet: str | None = None  # set if its workbook gave several tables

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The reverse of `dataclasses.asdict`."""
        columns = tuple(StoredColumn(**each) for each in fields["columns"])
        notes = tuple(LoadNote(**each) for each in fields["notes"])
        return cls(**{**fields, "columns": columns, "notes": notes})
