"""The loading requests that a child process answers.

Each task writes only files whose paths start with `prefix`. The parent removes those that are
not tables, so nothing is left behind even if the child is killed.
"""

import codecs
import errno
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from tools.sql.duckdb.connection import Connection, Options, connect, read_parquet
from tools.sql.duckdb.loading.cells import Sheet, Typed, stage_rows, write_table
from tools.sql.duckdb.loading.formats.delimited import read_delimited
from tools.sql.duckdb.loading.formats.json_lines import read_json_lines
from tools.sql.duckdb.loading.results import store_result
from tools.sql.duckdb.loading.sheets import store_sheet
from tools.sql.duckdb.names import column_names
from tools.sql.duckdb.stored import (
    JSON_LINES_SUFFIXES,
    WORKBOOK_SUFFIXES,
    LoadNote,
    StoredTable,
    UnreadableFile,
)
from tools.sql.quoting import identifier

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DISK_FULL = "No space left on device"


def answer(options: Options, task: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        with _reused(options) if task == "result" else connect(options) as connection:
            loader = _Loader(connection, arguments.pop("prefix"), options.time_zone)
            tasks: dict[str, Callable[..., list[StoredTable]]] = {
                "file": loader.file,
                "rows": loader.rows,
                "result": loader.result,
                "columns": loader.columns,
            }
            return {"tables": [asdict(table) for table in tasks[task](**arguments)]}
    except UnreadableFile as error:
        return {"problem": error.problem, "line": error.line}
    except (MemoryError, duckdb.OutOfMemoryException):
        return {"out_of_memory": True}
    except Exception as error:
        if isinstance(error, OSError) and error.errno and error.errno != errno.EINVAL:
            return {"system_error": error.strerror}
        if _DISK_FULL in str(error):
            return {"system_error": _DISK_FULL}
        # The libraries raise many kinds of error for a broken file, and may quote its cells.
        return {"problem": "damaged"}


@contextmanager
def _reused(options: Options) -> Iterator[Connection]:
    """Opening a connection takes longer than loading a result. No model's SQL runs on this one."""
    try:
        yield _kept_open(options)
        _kept_open(options).execute("DROP TABLE cells")
    except BaseException:
        _kept_open.cache_clear()
        raise


_kept_open = cache(connect)


class _Loader:
    def __init__(self, connection: Connection, prefix: str, time_zone: str) -> None:
        self._connection = connection
        self._prefix = prefix
        self._time_zone = time_zone
        self._scratch = Path(f"{prefix}.rows")

    def file(self, path: str, suffix: str) -> list[StoredTable]:
        source = Path(path)
        with source.open("rb") as file:
            start = file.read(512)
        if not start:
            raise UnreadableFile("empty")
        if suffix == ".parquet":
            return [self._parquet(path)]
        if start.startswith(_WORKBOOK_STARTS):
            from tools.sql.duckdb.loading.formats.workbook import read_workbook

            return self._store(read_workbook(self._connection, source, self._scratch))
        # Some programs export tab-separated text under the name .xls.
        if suffix in WORKBOOK_SUFFIXES and (b"\t" not in start or b"<" in start[:20]):
            raise UnreadableFile("damaged")
        text = Path(f"{self._prefix}.text")
        notes = _save_as_utf8(source, text)
        if suffix in JSON_LINES_SUFFIXES:
            sheet = read_json_lines(self._connection, text, self._scratch)
        else:
            sheet = read_delimited(self._connection, text, suffix, self._scratch)
        return self._store([replace(sheet, notes=notes)])

    def rows(self, rows: Sequence[Sequence[str]]) -> list[StoredTable]:
        return self._store([Sheet(stage_rows(self._connection, rows, self._scratch))])

    def result(
        self, columns: Sequence[Sequence[str]], rows: Sequence[Sequence[str | None]]
    ) -> list[StoredTable]:
        return [store_result(self._connection, columns, rows, self._path(0), self._scratch)]

    def columns(self, table: dict[str, Any]) -> list[StoredTable]:
        stored = StoredTable.from_dict(table)
        kept = {each.name: Typed(each.type, identifier(each.name)) for each in stored.columns}
        write_table(self._connection, kept, self._path(0), read_parquet(stored.path))
        return [replace(stored, path=self._path(0))]

    def _parquet(self, path: str) -> StoredTable:
        source = read_parquet(path)
        described = self._connection.execute(f"DESCRIBE FROM {source}").fetchall()
        names = column_names(name for name, *_ in described)
        types = [Typed(type_name, identifier(name)) for name, type_name, *_ in described]
        columns = dict(zip(names, types, strict=True))
        return write_table(self._connection, columns, self._path(0), source)

    def _store(self, sheets: Iterable[Sheet]) -> list[StoredTable]:
        tables = [
            replace(table, sheet=sheet.name)
            for n, sheet in enumerate(sheets)
            if (table := store_sheet(self._connection, sheet, self._path(n), self._time_zone))
        ]
        if not tables:
            raise UnreadableFile("empty")
        # A sheet with a line of text and no rows is a cover or a remark, and not a table.
        tables = [table for table in tables if table.rows] or tables
        return tables if len(tables) > 1 else [replace(tables[0], sheet=None)]

    def _path(self, number: int) -> str:
        return f"{self._prefix}-{number}.parquet"


def _save_as_utf8(source: Path, target: Path) -> list[LoadNote]:
    data = source.read_bytes()
    if data.isascii() and b"\0" not in data and b"\x1b" not in data:  # not UTF-16 or ISO-2022
        target.write_bytes(data)  # detection would take a fifth of the whole load
        return []
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if not encoding:
        raise UnreadableFile("encoding")
    try:
        target.write_bytes(data.decode(encoding).replace("\0", "").encode())
    except UnicodeError:
        raise UnreadableFile("encoding") from None
    # Any other encoding is a statistical guess, which the asker should know about.
    is_certain = data.isascii() or codecs.lookup(encoding).name.startswith("utf")
    return [] if is_certain else [LoadNote("encoding", reading=encoding)]
