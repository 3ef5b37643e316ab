"""Embeds files' passages and commits them in batches."""

import math
import time
from collections.abc import Callable, Sequence

from tools.documents.embeddings.embedder import Embedder
from tools.documents.embeddings.model import EmbeddingsUnavailable, Vectors
from tools.documents.index.store import IndexColumn, IndexedFile, IndexEntry, IndexStore
from tools.documents.readers import Passage

_STEP = 40  # passages embedded between two checks of the time limit
_GATHERED = 100  # passages of small files that are embedded together
_BATCH = 2000  # passages in a commit
_SECONDS = 5  # between commits: the most work that a kill can lose, beside one file's
_UNINDEXED = 4000  # the engine searches new rows without an index, which is slow


class Writer:
    """Commits each file whole or not at all. The caller must hold the index's lock."""

    def __init__(
        self,
        index_store: IndexStore,
        known: dict[str, IndexEntry],
        embedder: Embedder,
        report: Callable[[str], None],
        seconds: float = math.inf,
    ) -> None:
        """After `seconds` of embedding, the remaining passages are left to their keywords."""
        self._seconds_left = seconds
        self._index_store = index_store
        self._known = known
        self._embedder = embedder
        self._report = report
        self._column: IndexColumn | None = None
        self._read: list[tuple[IndexEntry, Sequence[Passage] | None]] = []
        self._embedded: list[IndexedFile] = []
        self._tidy_at = _UNINDEXED
        self._size = self._unindexed = 0
        self._due = time.monotonic() + _SECONDS
        self.keywords_only: str | None = None

    async def start(self) -> None:
        """Gets the model ready. Another model's vectors go only once this one is known to work."""
        column = self._column = await self._index_store.column()
        try:
            space = await self._embedder.space(self._report)
        except EmbeddingsUnavailable as error:
            self.keywords_only = str(error)
            return
        if column and not column.space.matches(space):
            self._report(
                f"The embedding model has changed from {column.space.model} to {space.model}. "
                "Every passage will be embedded again."
            )
            column = None
        self._column = column or await self._index_store.start_column(space)

    def lacks_vectors(self, entry: IndexEntry) -> bool:
        if self.keywords_only or not self._column:
            return False
        return entry.passages > 0 and entry.vectors != self._column.name

    async def add(self, entry: IndexEntry, passages: Sequence[Passage] | None) -> None:
        """Queues a file. Without `passages`, its stored passages are kept."""
        if passages is not None:
            entry = entry._replace(passages=len(passages))
        self._read.append((entry, passages))
        self._size += entry.passages + 1
        if sum(each.passages + 1 for each, _ in self._read) >= _GATHERED or self._overdue():
            await self._embed_read()
            if self._size >= _BATCH or self._overdue():
                await self.commit()

    async def commit(self) -> None:
        await self._embed_read()
        files, self._embedded = self._embedded, []
        if files:
            new = not any(each.entry.key in self._known for each in files)
            await self._index_store.put(files, new=new)
            self._known.update((each.entry.key, each.entry) for each in files)
        self._unindexed, self._size = self._unindexed + self._size, 0
        if self._unindexed >= self._tidy_at:
            await self._index_store.tidy()
            # A growing interval keeps the total work linear.
            self._unindexed, self._tidy_at = 0, self._tidy_at * 2
        self._due = time.monotonic() + _SECONDS

    def _overdue(self) -> bool:
        return time.monotonic() >= self._due

    async def _embed_read(self) -> None:
        read, self._read = self._read, []
        stored = await self._index_store.stored(
            [entry for entry, _ in read if entry.key in self._known]
        )
        vectors = {text: each for old in stored.values() for text, each in old.vectors.items()}
        files = [(e, stored[e.key].passages if ps is None else ps) for e, ps in read]
        texts = dict.fromkeys(passage.text for _, passages in files for passage in passages)
        await self._embed([text for text in texts if text not in vectors], vectors)
        for entry, passages in files:
            whole = all(passage.text in vectors for passage in passages)
            entry = entry._replace(vectors=self._column.name if self._column and whole else None)
            self._embedded.append(IndexedFile(entry, passages, vectors))

    async def _embed(self, texts: Sequence[str], vectors: dict[str, Vectors]) -> None:
        told = time.monotonic()
        for start in range(0, 0 if self.keywords_only else len(texts), _STEP):
            if time.monotonic() > told + _SECONDS:
                told = time.monotonic()
                self._report(f"  embedded {start:,} of {len(texts):,} passages")
            if self._seconds_left <= 0:
                self.keywords_only = "It is too long to embed while someone waits."
                return
            some, began = texts[start : start + _STEP], time.monotonic()
            try:
                vectors.update(zip(some, await self._embedder.passages(some), strict=True))
            except EmbeddingsUnavailable as error:
                self.keywords_only = str(error)
                return
            self._seconds_left -= time.monotonic() - began
