"""Brings an index up to date with a folder, or with one file of a thread."""

import asyncio
import hashlib
import os
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path

from tools.documents import readers
from tools.documents.embeddings.embedder import Embedder
from tools.documents.index.folder_listing import (
    Listing,
    SourceFile,
    cannot_open,
    is_unmounted,
    shown,
)
from tools.documents.index.location import Location
from tools.documents.index.refresh_summary import RefreshSummary
from tools.documents.index.store import IndexEntry, IndexStore
from tools.documents.index.writer import Writer
from tools.documents.readers import (
    Document,
    Passage,
    ReaderProcess,
    TemporarilyUnreadable,
    Unreadable,
)

_ATTACHMENT_SECONDS = 20  # of embedding, since its asker is waiting


class Indexer:
    """Adds, updates and removes an index's files. The caller must hold the index's lock."""

    def __init__(
        self,
        location: Location,
        embedder: Embedder,
        process: ReaderProcess,
        max_bytes: int,
        report: Callable[[str], None],
    ) -> None:
        self._process = process
        self._location = location
        self._embedder = embedder
        self._max_bytes = max_bytes
        self._report = report
        self._reading = f"{readers.VERSION} {max_bytes}"
        self._summary = RefreshSummary()
        self._marked = False

    async def refresh(self, folder: Path, listing: Listing) -> RefreshSummary:
        index_store, known = await self._open()
        summary = self._summary
        # A file keeps the name that the outermost indexed folder gave it, which profiles rely on.
        roots = {folder, *map(Path, {entry.root for entry in known.values()})}
        root = min(
            (each for each in roots if folder.is_relative_to(each)), key=lambda p: len(p.parts)
        )
        found, gone = await asyncio.to_thread(self._compare, folder, root, listing, known)
        await index_store.remove(gone)
        for key in gone:
            del known[key]
        summary.removed, summary.others = len(gone), listing.others
        for path, problem in (listing.closed | listing.links).items():
            summary.unreadable[shown(path.relative_to(root))] = problem

        writer = Writer(index_store, known, self._embedder, self._report)
        if found:
            await writer.start()
        stale = {
            e.key: (s, e) for s, e in found if e.key not in known or known[e.key].stamp != e.stamp
        }
        summary.unchanged = sum(e.key not in stale and not known[e.key].problem for _, e in found)
        for number, (source, entry) in enumerate(stale.values(), 1):
            self._report(f"[{number}/{len(stale)}] {entry.file}")
            await self._take(source, entry, known.get(entry.key), writer)
        await writer.commit()
        await self._read_outdated(known, writer, skip={entry.key for _, entry in found})
        await self._embed_the_rest(known, writer)

        for entry in (known[each.key] for _, each in found if each.key in known):
            if entry.problem:
                summary.unreadable.setdefault(entry.file, entry.problem)
            summary.warnings += (f"Partly indexed: {entry.file}. {each}" for each in entry.warnings)
        summary.keywords_only = writer.keywords_only
        summary.settled &= not (listing.closed or writer.keywords_only)
        return await self._finish(index_store)

    async def upgrade(self) -> RefreshSummary:
        """Reads again the files, of any folder, that an earlier release read."""
        index_store, known = await self._open()
        await self._read_outdated(known, Writer(index_store, known, self._embedder, self._report))
        return await self._finish(index_store)

    async def remove(self, folder: Path) -> RefreshSummary:
        index_store, known = await self._open()
        gone = [key for key, entry in known.items() if Path(entry.path).is_relative_to(folder)]
        await index_store.remove(gone)
        self._summary.removed = len(gone)
        return await self._finish(index_store)

    async def attach(self, name: str, content: bytes) -> list[str]:
        index_store, known = await self._open()
        digest = await asyncio.to_thread(_hash, content)
        entry = IndexEntry(_hash(name.encode()), name, digest=f"{digest} {self._reading}")
        old = known.get(entry.key)
        passages = None
        if old and old.digest == entry.digest:
            entry = old
        else:
            passages, warnings = await asyncio.to_thread(
                self._process.parse, content, name, self._max_bytes
            )
            entry = entry._replace(warnings=warnings)
        writer = Writer(index_store, known, self._embedder, self._report, _ATTACHMENT_SECONDS)
        await writer.start()
        if passages is not None:
            await writer.add(entry, passages)
            await writer.commit()
        await self._embed_the_rest(known, writer)
        await self._finish(index_store)
        return list(entry.warnings)

    async def detach(self, name: str) -> None:
        index_store, _ = await self._open()
        await index_store.remove([_hash(name.encode())])
        await self._finish(index_store)

    async def _open(self) -> tuple[IndexStore, dict[str, IndexEntry]]:
        state = await asyncio.to_thread(self._location.state)
        await asyncio.to_thread(self._location.mark, filled=bool(state and state.filled))
        index_store = await IndexStore.for_writing(self._location.path)
        return index_store, await index_store.entries()

    async def _finish(self, index_store: IndexStore) -> RefreshSummary:
        self._summary.passages = await index_store.count()
        await asyncio.to_thread(self._location.mark, filled=self._summary.passages > 0)
        await index_store.tidy()
        return self._summary

    def _compare(
        self, folder: Path, root: Path, listing: Listing, known: dict[str, IndexEntry]
    ) -> tuple[list[tuple[SourceFile, IndexEntry]], list[str]]:
        """The folder's files, and the keys of those that were deleted from it."""
        found = []
        for source in listing.sources:
            file = shown(source.path.relative_to(root))
            stamp = f"{source.stamp} {self._reading} {file}"
            key = _hash(os.fsencode(source.path))
            found.append(
                (source, IndexEntry(key, file, str(source.path), str(root), source.device, stamp))
            )
        gone, unmounted = [], 0
        for key in known.keys() - {entry.key for _, entry in found}:
            path = Path(known[key].path)
            if not path.is_relative_to(folder) or listing.closed.keys() & {path, *path.parents}:
                continue
            if is_unmounted(path, known[key].device):
                unmounted += 1
            else:
                gone.append(key)
        if unmounted:
            self._summary.warnings.append(
                f"Kept {unmounted:,} missing files whose disk seems not to be mounted. Mount it, "
                "or drop them with `docmind index --remove FOLDER`."
            )
        return found, gone

    async def _take(
        self, source: SourceFile, entry: IndexEntry, old: IndexEntry | None, writer: Writer
    ) -> None:
        passages: list[Passage] = []
        try:
            entry = entry._replace(digest=await asyncio.to_thread(self._digest, source))
            if old and old.digest == entry.digest and not old.problem:  # touched, or copied back
                self._summary.unchanged += 1
                await writer.add(entry._replace(passages=old.passages, warnings=old.warnings), None)
                return
            passages, warnings = await self._read(source.path)
        except (OSError, TemporarilyUnreadable) as error:  # temporary, so not recorded
            why = cannot_open(error) if isinstance(error, OSError) else str(error)
            self._summary.unreadable[entry.file] = why
            self._summary.settled = False
            return
        except Unreadable as error:
            entry = entry._replace(problem=str(error))
        else:
            entry = entry._replace(warnings=warnings)
            self._summary.changed += bool(old)
            self._summary.added += not old
            if not self._marked:
                self._marked = True
                await asyncio.to_thread(self._location.mark, filled=True)
        await writer.add(entry, passages)

    async def _read_outdated(
        self, known: dict[str, IndexEntry], writer: Writer, skip: Collection[str] = ()
    ) -> None:
        """Nobody asked to refresh these files' folders, so no file is added, changed or dropped.

        A file is read again only if it still has the content that was indexed.
        """
        outdated = [
            entry for entry in known.values() if is_outdated(entry) and entry.key not in skip
        ]
        kept = Counter[str]()
        started = False
        for number, old in enumerate(outdated, 1):
            try:
                if not await asyncio.to_thread(self._can_read_again, old):
                    kept[old.root] += bool(old.passages)
                    continue
                self._report(f"[{number}/{len(outdated)}] Reading {old.file} again")
                passages, warnings = await self._read(Path(old.path))
            except (OSError, Unreadable):
                kept[old.root] += bool(old.passages)
                continue
            if not started:
                started = True
                await writer.start()
            file_stamp = " ".join(old.stamp.split(" ")[:3])
            entry = old._replace(
                stamp=f"{file_stamp} {self._reading} {old.file}",
                digest=f"{old.digest.split()[0]} {self._reading}",
                problem=None,
                warnings=warnings,
            )
            self._summary.changed += 1
            await writer.add(entry, passages)
        await writer.commit()
        self._summary.warnings += (
            f"Files in {shown(Path(root))} that keep the text which an earlier release read: "
            f"{count:,}. They are missing, changed or unreadable here. "
            "Run `docmind index` on that folder."
            for root, count in (+kept).items()
        )

    def _can_read_again(self, entry: IndexEntry) -> bool:
        path, (content, version, _) = Path(entry.path), entry.digest.split()
        if path.suffix.lower() == ".pdf" and "+ocr" in version and "+ocr" not in readers.VERSION:
            return False  # its scanned pages would be lost
        if not path.is_file() or path.stat().st_size > self._max_bytes:
            return False
        return _hash_file(path) == content

    async def _read(self, path: Path) -> Document:
        return await asyncio.to_thread(
            readers.read, path, max_bytes=self._max_bytes, process=self._process
        )

    async def _embed_the_rest(self, known: dict[str, IndexEntry], writer: Writer) -> None:
        """Embeds what a run without embeddings, or with another model, left behind."""
        lacking = [e for e in known.values() if writer.lacks_vectors(e)]
        for number, entry in enumerate(lacking, 1):
            if writer.keywords_only:
                break
            self._report(f"[{number}/{len(lacking)}] Embedding {entry.file}")
            await writer.add(entry, None)
        await writer.commit()

    def _digest(self, source: SourceFile) -> str:
        if source.size > self._max_bytes:
            return ""  # it is too large, so the reader will refuse it
        return f"{_hash_file(source.path)} {self._reading}"


def is_outdated(entry: IndexEntry) -> bool:
    """Whether an earlier version of the readers read the file."""
    if not entry.digest:  # it was too large to be read
        return False
    then, now = (int(each.partition("+")[0]) for each in (entry.digest.split()[1], readers.VERSION))
    return then < now


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
