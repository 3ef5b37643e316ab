"""Turns a shared file, or a table that was pasted into chat, into tables of its thread."""

import hashlib
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from config.access import Rights
from tools.sql.duckdb.stored import StoredTable, UnreadableFile
from tools.sql.schema.tables import Values
from tools.sql.schema.values.stored_values import StoredValues
from tools.sql.thread.file_tables import FileTable
from tools.sql.thread.source import ThreadTables

_PASTED = "pasted"


@dataclass(frozen=True)
class TableLoader:
    """Loads into one thread. Loading the same thing again gives the same names."""

    tables: ThreadTables
    thread_id: str
    rights: Rights
    fence: Callable[[], Awaitable[None]]  # raises if this worker may no longer write to the thread

    async def load_file(self, name: str, path: Path) -> list[StoredTable]:
        """Replaces the tables of any earlier file of that name. Raises UnreadableFile."""
        files = self.tables.files
        others = [
            each for each in await files.listed(self.thread_id, self.rights) if each.file != name
        ]
        loaded = await self.tables.duckdb.load_file(
            path, name, files.folder(self.thread_id), [each.table.name for each in others]
        )
        await self._add(loaded, name)
        return loaded

    async def load_rows(self, rows: Sequence[Sequence[str]]) -> StoredTable | None:
        """None if the rows make no table."""
        files, digest = self.tables.files, hashlib.sha256(json.dumps(rows).encode()).hexdigest()
        listed = await files.listed(self.thread_id, self.rights)
        if known := next((each for each in listed if each.digest == digest), None):
            return known.table
        with suppress(UnreadableFile, OSError):  # the model can still read them as text
            table = await self.tables.duckdb.load_rows(
                rows, _PASTED, files.folder(self.thread_id), [each.table.name for each in listed]
            )
            await self._add([table], table.name, digest)
            return table
        return None

    async def _add(self, loaded: Sequence[StoredTable], file: str, digest: str = "") -> None:
        lists = await self._value_lists(loaded)
        await self.fence()
        tables = [
            FileTable(table=table, file=file, digest=digest, values=values)
            for table, values in zip(loaded, lists, strict=True)
        ]
        await self.tables.files.add(self.thread_id, tables, self.rights)

    async def _value_lists(self, loaded: Sequence[StoredTable]) -> list[dict[str, Values]]:
        """For each table, the categories that a prompt may list, as it does for a database."""
        source = self.tables.duckdb.source(loaded, self.rights)
        schema = await source.schema()
        sample = await StoredValues(source).value_sample(schema)
        return [sample.lists.get(table.label, {}) for table in schema.tables]
