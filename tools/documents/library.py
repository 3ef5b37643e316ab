"""All documents: the indexed folders, and the files of each thread."""

import asyncio
import hashlib
import importlib
import logging
import os
import re
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt

from config.errors import SetupError
from config.records import well_formed
from config.settings import Settings
from config.values import user_path
from tools.documents.index.folder_listing import Listing, walk
from tools.documents.index.location import Location
from tools.documents.index.refresh_summary import RefreshSummary
from tools.documents.index.thread_folders import ThreadFolders
from tools.documents.readers import ReaderProcess
from tools.documents.readers.document import Passage
from tools.documents.search.globs import glob_pattern
from tools.documents.search.hits import Hit
from tools.locks import lock

if TYPE_CHECKING:
    from tools.documents.embeddings.embedder import Embedder
    from tools.documents.index.indexer import Indexer
    from tools.documents.index.store import IndexEntry, IndexStore
    from tools.documents.search.ranking import Search

log = logging.getLogger(__name__)
Report = Callable[[str], None]

_SWEEP_SECONDS = 300
_RETRY_SECONDS = 60
_LONGEST_QUERY = 2000
_THREAD_HITS = 2
_SEARCH_TRIES = 3
_ENGINE_ERRORS = (RuntimeError, OSError, ValueError)  # what LanceDB raises


class Library:
    """The entry point for indexing and searching documents, in folders and in threads."""

    def __init__(self, settings: Settings, report: Report = log.info) -> None:
        self._settings = settings
        self._report = report
        self._location = Location(settings.docmind_index_dir or settings.docmind_home / "index")
        self._threads = ThreadFolders(self._location.path / "threads")
        self._embedder: Embedder | None = None
        self._imported = False
        self._index_store: tuple[str, IndexStore] | None = None
        self._expiry_task: asyncio.Task[None] | None = None
        self._last_error = ""  # of the watched folder, so that it is logged only once

    async def close(self) -> None:
        if self._expiry_task:
            self._expiry_task.cancel()
            await asyncio.wait([self._expiry_task])
        if self._embedder:
            await self._embedder.close()

    async def exists(self) -> bool:
        """Raises SetupError for an index that is damaged, or from a newer DocMind."""
        return await asyncio.to_thread(self._location.state) is not None

    async def has_documents(self, thread_id: str | None) -> bool:
        self._start_expiry_task()
        try:
            # Most threads have no index, and a look at the folders costs less than another thread.
            if not (self._location.path.exists() or (thread_id and self._threads.alive(thread_id))):
                return False
            return bool(await asyncio.to_thread(self._indexes_for, thread_id))
        except (SetupError, OSError):
            return True  # a search then says what is wrong, and other questions go on

    async def search(
        self,
        query: str,
        *,
        thread_id: str | None = None,
        limit: int = 5,
        globs: Sequence[str] | None = None,
    ) -> list[Hit]:
        """The best passages, relevant or not. `globs` narrows the folders' files by name."""
        query = well_formed(query.strip()[:_LONGEST_QUERY])
        if not (query and await self.has_documents(thread_id)):
            return []
        embedder = await self._load_embedder()
        from tools.documents.search.ranking import Search

        search = await asyncio.to_thread(Search, query, embedder, self._report)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_ENGINE_ERRORS),
            stop=stop_after_attempt(_SEARCH_TRIES),
            # A writer may have replaced what was being read, so the index is opened again.
            before_sleep=lambda _: setattr(self, "_index_store", None),
            reraise=True,
        )
        async with self._as_setup_error():
            return await retrying(self._search, search, thread_id, limit, globs)

    async def refresh(self, folder: Path, report: Report) -> RefreshSummary:
        folder = _absolute(folder)
        listing = await asyncio.to_thread(walk, folder)
        if not (listing.sources or listing.closed or listing.links or await self.exists()):
            return RefreshSummary(others=listing.others)
        async with self._indexer(self._location, report) as indexer:
            # Listed again, since it may have been a long wait for the lock.
            return await indexer.refresh(folder, await asyncio.to_thread(walk, folder))

    async def remove(self, folder: Path, report: Report) -> RefreshSummary:
        """Drops a folder's files from the index."""
        if not await self.exists():
            return RefreshSummary()
        async with self._indexer(self._location, report) as indexer:
            return await indexer.remove(_absolute(folder))

    async def remove_all_but(self, folder: Path, report: Report) -> None:
        """Drops the files that were indexed as part of any other folder."""
        for root in {Path(entry.root) for entry in await self.files()} - {_absolute(folder)}:
            await self.remove(root, report)

    async def count_outdated(self) -> int:
        """How many of the folders' files an earlier release read, and so may have misread."""
        if not (files := await self.files()):
            return 0
        from tools.documents.index.indexer import is_outdated

        return sum(map(is_outdated, files))

    async def files(self, globs: Sequence[str] | None = None) -> list["IndexEntry"]:
        """The folders' files, by name. `globs` narrows them as it does a search."""
        async with self._as_setup_error():
            index_store = await self._open_folders()
            entries = (await index_store.entries()).values() if index_store else ()
        pattern = "" if globs is None else glob_pattern(*globs)
        return sorted((e for e in entries if re.match(pattern, e.file)), key=lambda e: e.file)

    async def passages(self, file: "IndexEntry") -> Sequence[Passage]:
        """One of `files`, as it was read."""
        async with self._as_setup_error():
            index_store = await self._open_folders()
            return (await index_store.stored([file]))[file.key].passages if index_store else ()

    async def _open_folders(self) -> "IndexStore | None":
        if not await self.exists():
            return None
        await self._load_embedder()
        from tools.documents.index.store import IndexStore

        return await IndexStore.open(self._location.path)

    async def keep_fresh(self, folder: Path | None) -> None:
        """Reads again what an earlier release indexed, then watches `folder`, until cancelled.

        Of several processes one does the watching, until it ends.
        """
        self._start_expiry_task()
        await self._upgrade()
        if folder is None:
            await asyncio.Event().wait()
            return
        folder, pause = _absolute(folder), self._settings.docmind_refresh_seconds
        watching = self._location.path / f"{hashlib.sha256(bytes(folder)).hexdigest()[:16]}.lock"
        while True:
            try:
                await asyncio.to_thread(self._location.create)
                with await lock(watching, poll=pause):
                    await self._watch(folder, pause)
            except Exception as error:
                if str(error) != self._last_error:
                    self._last_error, expected = str(error), isinstance(error, SetupError | OSError)
                    log.error("Documents were not refreshed: %s", error, exc_info=not expected)
            await asyncio.sleep(pause)

    async def attach(self, thread_id: str, name: str, content: bytes, seconds: int) -> list[str]:
        """Indexes a thread's file, replacing any of the same name. Returns the warnings."""
        self._start_expiry_task()
        await self.exists()  # nothing is added to a newer index
        async with self._as_setup_error():
            await asyncio.to_thread(self._location.create)
            location = await asyncio.to_thread(self._threads.prepare, thread_id, seconds)
        async with self._indexer(location, self._report) as indexer:
            warnings = await indexer.attach(well_formed(name), content)
            await asyncio.to_thread(self._threads.keep, thread_id, seconds)
        return warnings

    async def detach(self, thread_id: str, name: str) -> None:
        """Drops a thread's file from its index, if it is there."""
        if location := await asyncio.to_thread(self._threads.alive, thread_id):
            async with self._indexer(location, self._report) as indexer:
                await indexer.detach(well_formed(name))

    async def has_thread_files(self, thread_id: str) -> bool:
        return await asyncio.to_thread(self._threads.alive, thread_id) is not None

    async def touch(self, thread_id: str, seconds: int) -> bool:
        if not self._threads.alive(thread_id):
            return False
        return await asyncio.to_thread(self._threads.touch, thread_id, seconds)

    async def forget(self, thread_id: str) -> None:
        await asyncio.to_thread(self._threads.forget, thread_id)

    def _indexes_for(self, thread_id: str | None) -> dict[Location, str]:
        """The id of each index that has something for this thread."""
        own = self._threads.alive(thread_id) if thread_id else None
        states = {each: each.state() for each in (self._location, own) if each}
        return {each: state.id for each, state in states.items() if state and state.filled}

    async def _search(
        self, search: "Search", thread_id: str | None, limit: int, globs: Sequence[str] | None
    ) -> list[Hit]:
        from tools.documents.index.store import IndexStore
        from tools.documents.search.ranking import best

        attached, rest = list[Hit](), list[Hit]()
        for location, id in (await asyncio.to_thread(self._indexes_for, thread_id)).items():
            shared = location is self._location
            cached = (
                self._index_store[1] if self._index_store and self._index_store[0] == id else None
            )
            if not (index_store := cached or await IndexStore.open(location.path)):
                continue
            hits = await search.among(index_store, limit, globs if shared else None)
            if shared:
                self._index_store = id, index_store
            else:  # "what does it say?" means this file, though it has no word in common with it
                attached = [hit._replace(relevant=True) for hit in hits[:_THREAD_HITS]]
                hits = hits[_THREAD_HITS:]
            rest += hits
        return best([*attached, *best(rest, limit - len(attached))], limit)

    async def _upgrade(self) -> None:
        try:
            if await self.count_outdated():
                async with self._indexer(self._location, self._report) as indexer:
                    for line in (await indexer.upgrade()).warnings:
                        self._report(line)
        except Exception as error:  # questions are still answered from the index as it is
            expected = isinstance(error, SetupError | OSError)
            log.error("Documents were not read again: %s", error, exc_info=not expected)

    async def _watch(self, folder: Path, pause: float) -> None:
        done: tuple[Listing, bool] | None = None
        reported, retry_at = list[str](), None
        while True:
            began = time.monotonic()
            listing = await asyncio.to_thread(walk, folder)
            took = time.monotonic() - began
            if done != (listing, await self.exists()) or (retry_at and began > retry_at):
                summary = await self.refresh(folder, self._report)
                self._last_error = ""
                for line in summary.lines():
                    if line not in reported:
                        self._report(line)
                done, reported = (listing, await self.exists()), summary.lines()
                retry_at = None if summary.settled else time.monotonic() + _RETRY_SECONDS
            await asyncio.sleep(max(pause, 20 * took))  # a huge folder is looked at less often

    @asynccontextmanager
    async def _indexer(self, location: Location, report: Report) -> AsyncIterator["Indexer"]:
        embedder = await self._load_embedder()
        from tools.documents.index.indexer import Indexer

        async with self._as_setup_error():
            await asyncio.to_thread(location.create)
            async with location.writing(lambda: report("Waiting for another run to finish.")):
                with ReaderProcess() as process:
                    yield Indexer(
                        location, embedder, process, self._settings.max_file_bytes, report
                    )

    @asynccontextmanager
    async def _as_setup_error(self) -> AsyncIterator[None]:
        try:
            yield
        except _ENGINE_ERRORS as error:
            raise self._location.fault(error) from error

    async def _load_embedder(self) -> "Embedder":
        """Imports the heavy libraries, off the event loop."""
        if not self._imported:
            os.environ.setdefault("LANCEDB_LOG", "error")  # its warnings are not for operators
            for module in ("index.indexer", "search.ranking"):
                await asyncio.to_thread(importlib.import_module, f"{__package__}.{module}")
            self._imported = True
        return await self.embedder()

    async def embedder(self) -> "Embedder":
        """The process's one embedder, which the search of the glossary and notes also uses."""
        if self._embedder is None:
            await asyncio.to_thread(importlib.import_module, f"{__package__}.embeddings.embedder")
        from tools.documents.embeddings.embedder import Embedder

        self._embedder = self._embedder or Embedder(self._settings)
        return self._embedder

    def _start_expiry_task(self) -> None:
        async def sweep() -> None:
            while True:
                try:
                    await self.exists()  # a newer index may keep its deadlines in another way
                    await asyncio.to_thread(self._threads.sweep)
                except SetupError:
                    pass  # a search says what is wrong
                except OSError as error:
                    log.warning("Expired attachments were not deleted: %s", error)
                await asyncio.sleep(_SWEEP_SECONDS)

        self._expiry_task = self._expiry_task or asyncio.create_task(sweep())


def _absolute(folder: Path) -> Path:
    # Not resolved: a link that is pointed at each new release stays the same folder.
    return Path(os.path.normpath(user_path(folder).absolute()))
