"""Keeps the tables that were made from a thread's data files.

One Redis hash lists a thread's tables, and so decides whether they exist. Their Parquet files are
under DOCMIND_HOME. While Redis has room it also holds a copy of each, for other machines.
"""

import asyncio
import hashlib
import logging
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field
from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError

from config.access import Rights
from config.records import Frozen, Record
from config.settings import Settings
from tools.sql.duckdb.stored import StoredTable
from tools.sql.schema.tables import Values

log = logging.getLogger(__name__)

_LIST = "list"  # the hash's other fields are the names of Parquet files
_MOST_COPIED_BYTES = 32_000_000  # a copy passes through the worker's memory
_REDIS_BYTES = 1_000_000_000  # assumed, if Redis has no limit of its own
_SWEEP_SECONDS = 300
_LOADING_SECONDS = 600  # a folder that was written this recently may not be listed yet


class FileTable(Frozen):
    """A table that came from a data file, or from a table that was pasted into chat."""

    table: StoredTable
    file: str  # the file's name, or the table's if it was pasted
    digest: str = ""  # of a pasted table's cells
    values: dict[str, Values] = Field(default_factory=dict)  # by column, for the prompt

    @property
    def source(self) -> str:
        """Its name in an answer's sources."""
        return f"{self.file} ({self.table.sheet})" if self.table.sheet else self.file


class _Listing(Record):
    tables: tuple[FileTable, ...] = ()
    rights: Rights = Rights()  # those that are needed to read them


class FileTables:
    """Adds, lists and erases the tables of each thread. Only a thread's lease holder may write."""

    def __init__(self, redis: Redis, settings: Settings) -> None:
        self._redis = redis
        self._root = settings.docmind_home / "thread-tables"
        self._seconds = settings.thread_seconds

    def folder(self, thread_id: str) -> Path:
        return self._root / _digest(thread_id)

    @contextmanager
    def scratch(self, thread_id: str) -> Iterator[Path]:
        """A temporary folder within the thread's, so that a crash leaves nothing for longer."""
        self.folder(thread_id).mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.folder(thread_id), ignore_cleanup_errors=True) as path:
            yield Path(path)

    async def listed(self, thread_id: str, rights: Rights) -> tuple[FileTable, ...]:
        """The thread's tables, oldest first. There are none under narrower rights."""
        listing = await self._listing(thread_id)
        return listing.tables if listing and rights.covers(listing.rights) else ()

    async def add(self, thread_id: str, tables: Sequence[FileTable], rights: Rights) -> None:
        """Takes tables that were loaded into `folder`. They replace any from the same file."""
        before, files = await self.listed(thread_id, rights), {each.file for each in tables}
        kept = [each for each in before if each.file not in files]
        key, listing = _key(_digest(thread_id)), _Listing(tables=(*kept, *tables), rights=rights)
        async with self._redis.pipeline() as pipe:
            pipe.hset(key, _LIST, listing.dump())
            pipe.expire(key, self._seconds)
            await pipe.execute()
        for each in before:
            if each.file in files:
                await self._redis.hdel(key, _file_name(each))
                (self.folder(thread_id) / _file_name(each)).unlink(missing_ok=True)
        for each in tables:
            await self._copy_to_redis(key, Path(each.table.path))

    async def on_disk(self, thread_id: str, table: FileTable) -> StoredTable | None:
        """The table with its path on this machine, or None if its rows cannot be had here."""
        path = self.folder(thread_id).resolve() / _file_name(table)
        if not path.exists():
            content = await self._redis.hget(_key(_digest(thread_id)), path.name)
            if not isinstance(content, bytes):
                return None
            await asyncio.to_thread(_write, path, content)
        return replace(table.table, path=str(path))

    async def keep(self, thread_id: str, rights: Rights) -> tuple[FileTable, ...] | None:
        """Extends the tables' life, and returns them. None if narrower rights have ended them."""
        if (listing := await self._listing(thread_id)) is None:
            return ()
        if not rights.covers(listing.rights):
            await self.forget(thread_id)
            return None
        await self.add(thread_id, (), rights)
        return listing.tables

    async def forget(self, thread_id: str) -> None:
        await self._redis.unlink(_key(_digest(thread_id)))
        await asyncio.to_thread(shutil.rmtree, self.folder(thread_id), ignore_errors=True)

    async def sweep(self) -> None:
        """Until cancelled, deletes the files of threads that have ended, on any machine."""
        while True:
            with suppress(RedisError):  # the questions report an outage
                for folder in await asyncio.to_thread(self._settled_folders):
                    if not await self._redis.exists(_key(folder.name)):
                        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
            await asyncio.sleep(_SWEEP_SECONDS)

    def _settled_folders(self) -> list[Path]:
        found, before = [], time.time() - min(_LOADING_SECONDS, self._seconds)
        for folder in self._root.glob("*"):
            with suppress(FileNotFoundError):  # another process is sweeping too
                if folder.stat().st_mtime < before:
                    found.append(folder)
        return found

    async def _listing(self, thread_id: str) -> _Listing | None:
        stored = await self._redis.hget(_key(_digest(thread_id)), _LIST)
        return _Listing.load(stored) if stored else None

    async def _copy_to_redis(self, key: str, path: Path) -> None:
        """Copies leave half of Redis's memory free, so that they never stop the queue."""
        size, memory = (await asyncio.to_thread(path.stat)).st_size, {}
        with suppress(ResponseError):  # a managed Redis may refuse INFO
            memory = await self._redis.info("memory")
        room = (memory.get("maxmemory") or _REDIS_BYTES) / 2 - memory.get("used_memory", 0)
        if size > min(room, _MOST_COPIED_BYTES):
            log.info("a table is not copied to Redis, so only workers that share this disk have it")
            return
        await self._redis.hset(key, path.name, await asyncio.to_thread(path.read_bytes))


def _file_name(table: FileTable) -> str:
    return Path(table.table.path).name


def _write(path: Path, content: bytes) -> None:
    """Renames it into place, so that a query that runs alongside never reads half of it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_name(uuid.uuid4().hex)
    partial.write_bytes(content)
    partial.replace(path)


def _digest(thread_id: str) -> str:
    return hashlib.sha256(thread_id.encode(errors="surrogatepass")).hexdigest()


def _key(digest: str) -> str:
    return f"docmind:tables:{digest}"
