"""The one object through which a process loads and queries data files."""

import asyncio
import uuid
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from config.access import Rights
from config.settings import Settings
from tools.child_process import ChildCrashed, ChildError, ChildStopped, ChildTimedOut
from tools.results import QueryResult
from tools.sql.duckdb.names import table_name, unique
from tools.sql.duckdb.pool import ChildPool
from tools.sql.duckdb.stored import SUFFIXES, StoredTable, UnreadableFile
from tools.sql.duckdb.table_source import TableSource

_LOADERS = 2
_LOADER_IDLE_SECONDS = 5  # a loader keeps the memory that its largest file needed


def is_data_file(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


class DuckDB:
    """Owns the child processes, which all threads and folders share. It starts none until needed.

    Files load in children of their own, so that a large file holds up nobody's query. Every
    method that loads writes new files into `folder`, which the caller owns and cleans, and raises
    UnreadableFile, or OSError if the machine is at fault, having left nothing there.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        processes: int = 3,
        memory_bytes: int = 2 * 2**30,
        idle_seconds: float = 120,
        load_seconds: float = 300,
    ) -> None:
        self.settings = settings
        self._load_seconds = load_seconds
        zone = settings.file.timezone
        self._queries = ChildPool(processes, zone, memory_bytes, idle_seconds)
        self._loaders = ChildPool(
            _LOADERS, zone, memory_bytes, min(idle_seconds, _LOADER_IDLE_SECONDS)
        )

    @property
    def child_count(self) -> int:
        return self._queries.child_count + self._loaders.child_count

    def source(self, tables: Sequence[StoredTable], rights: Rights) -> TableSource:
        return TableSource(self._queries, self.settings, tables, rights)

    async def load_file(
        self, path: Path, name: str, folder: Path, taken: Collection[str] = ()
    ) -> list[StoredTable]:
        """The file's tables. `name` gives their format and their names, which avoid `taken`."""
        if not is_data_file(name):
            raise UnreadableFile("unsupported", name=name)
        path = await asyncio.to_thread(path.resolve)
        suffix = name[name.rindex(".") :].lower()
        tables, _ = await asyncio.gather(
            self._load(self._loaders, "file", name, folder, path=str(path), suffix=suffix),
            self._start_query_child(),
        )
        names = unique((table_name(name, table.sheet) for table in tables), taken)
        return [replace(table, name=each) for table, each in zip(tables, names, strict=True)]

    async def load_rows(
        self,
        rows: Sequence[Sequence[str | None]],
        name: str,
        folder: Path,
        taken: Collection[str] = (),
    ) -> StoredTable:
        """A table pasted into chat, header included. It is read as a CSV file would be."""
        cells = [[cell or "" for cell in row] for row in rows]
        [table] = await self._load(self._queries, "rows", name, folder, rows=cells)
        return replace(table, name=unique([table_name(f"{name}.csv")], taken)[0])

    async def load_result(self, result: QueryResult, name: str, folder: Path) -> StoredTable:
        """An earlier result of any engine, as a table of exactly that name."""
        columns = [(column.name, column.type or column.kind) for column in result.columns]
        [table] = await self._load(
            self._queries, "result", name, folder, columns=columns, rows=result.rows
        )
        return replace(table, name=name)

    async def copy_columns(
        self, table: StoredTable, names: Collection[str], folder: Path
    ) -> StoredTable:
        """A copy of the table whose file holds only the named columns."""
        columns = tuple(column for column in table.columns if column.name in names)
        narrowed = asdict(replace(table, columns=columns))
        [copy] = await self._load(self._loaders, "columns", table.name, folder, table=narrowed)
        return copy

    async def close(self) -> None:
        self._queries.close()
        self._loaders.close()

    async def _start_query_child(self) -> None:
        """A query follows every file, so its child starts while the file loads."""
        if not self._queries.child_count:
            with suppress(ChildError):
                await self._queries.request("query", self._load_seconds, sql="SELECT 1", tables={})

    async def _load(
        self, pool: ChildPool, task: str, name: str, folder: Path, **arguments: Any
    ) -> list[StoredTable]:
        # No path is made from a name that a user chose.
        prefix = await asyncio.to_thread(_new_prefix, folder)
        tables: list[StoredTable] = []
        try:
            reply = await pool.request(task, self._load_seconds, prefix=str(prefix), **arguments)
            if "problem" in reply:
                raise UnreadableFile(reply["problem"], reply.get("line"), name)
            if "system_error" in reply:
                raise OSError(reply["system_error"])
            tables = [StoredTable.from_dict(each) for each in reply["tables"]]
        except ChildTimedOut:
            raise UnreadableFile("too_slow", name=name) from None
        except ChildCrashed:
            raise UnreadableFile("too_large", name=name) from None
        except ChildStopped as error:
            raise OSError(f"the process that loads data files stopped ({error})") from None
        finally:
            await asyncio.to_thread(_remove_others, prefix, {table.path for table in tables})
        return tables


def _new_prefix(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve() / uuid.uuid4().hex


def _remove_others(prefix: Path, kept: Collection[str]) -> None:
    """Removes a load's scratch files, and the tables of a load that failed."""
    for path in prefix.parent.glob(f"*{prefix.name}*"):
        if str(path) not in kept:
            path.unlink(missing_ok=True)
