"""Reads CSV and TSV files into the staging table."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import duckdb

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading.cells import MAX_CELL_BYTES, Sheet, stage_csv, stage_rows
from tools.sql.duckdb.loading.inference.numbers import parse_number
from tools.sql.duckdb.stored import UnreadableFile

_DELIMITERS = "\t;|,"  # in a tie the earlier wins, since values hold commas most often
_HEAD_LINES = 500
_LARGE_BYTES = 1_000_000
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.I)


def read_delimited(connection: Connection, path: Path, suffix: str, scratch: Path) -> Sheet:
    """`path` holds UTF-8 text."""
    csv.field_size_limit(MAX_CELL_BYTES)
    with path.open(encoding="utf-8") as file:
        head = list(islice(file, _HEAD_LINES))
        declared = _DECLARED.fullmatch(head[0]) if head else None
        delimiter = declared[1] if declared else _delimiter(head, suffix)
        is_large = path.stat().st_size > _LARGE_BYTES
        if is_large and not declared and not any(f'{delimiter} "' in line for line in head):
            # DuckDB is many times faster, but stops at any irregular row. Python reads those.
            width = max(map(len, csv.reader(head, delimiter=delimiter)))
            try:
                stage_csv(connection, path, max(width, 1), delimiter)
                return Sheet(max(width, 1), delimiter=delimiter)
            except duckdb.OutOfMemoryException:
                raise
            except duckdb.Error:
                pass
        file.seek(0)
        skipped = 1 if declared else 0
        rows = _records(islice(file, skipped, None), delimiter, skipped)
        return Sheet(stage_rows(connection, rows, scratch), delimiter=delimiter)


def _delimiter(head: list[str], suffix: str) -> str:
    """The character that splits the most lines into the same number of cells."""
    lines = [line for line in head if line.strip()]
    if len(lines) > 1 and all(parse_number(line.strip()) for line in lines[1:]):
        # One column of numbers such as 1,5 has no delimiter, unless its header has one too.
        return next((each for each in _DELIMITERS if each in lines[0]), "\t")

    def score(delimiter: str) -> int:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths or widths.total() * 3 < len(rows):
            return 0
        return max(widths.values()) + widths.total()

    best = max(_DELIMITERS, key=score)
    if score(best):
        return best
    return "\t" if suffix == ".tsv" else ","


def _records(lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[list[str]]:
    current = ""

    def remembered() -> Iterator[str]:
        nonlocal current
        for current in lines:  # noqa: UP028 (the loop's variable is read below)
            yield current

    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        first_line = reader.line_num + 1
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:
            # A stray quote within one line is harmless. One left open would swallow later rows.
            row = _loose_row(current, delimiter) if reader.line_num == first_line else None
            if row is None:
                raise UnreadableFile("open_quote", first_line + skipped) from None
            yield row


def _loose_row(line: str, delimiter: str) -> list[str] | None:
    escape = "\\" if '\\"' in line else None
    ended = [line.rstrip("\n") + "\n"]
    row = next(csv.reader(ended, delimiter=delimiter, skipinitialspace=True, escapechar=escape))
    return None if row[-1].endswith("\n") else row
