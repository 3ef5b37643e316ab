"""Hybrid search: meaning, keywords and exact spelling, added up to one score."""

import asyncio
from collections.abc import Callable, Sequence

from tools.documents.embeddings.embedder import Embedder
from tools.documents.embeddings.model import EmbeddingsUnavailable, Vectors
from tools.documents.index.store import IndexColumn, IndexMatch, IndexRow, IndexStore
from tools.documents.search.globs import glob_pattern
from tools.documents.search.hits import Hit
from tools.documents.search.terms import keywords, phrases

_CANDIDATES = 50
_MOST_KEYWORDS = 64
# Adding scores beats fusing ranks, where the keywords of a question in another language are
# noise. The engine's BM25 is 2.2 times Lucene's.
_BM25_WEIGHT = 0.015
_RARE = 10  # a phrase in more passages than this counts for less
_NEAR = 0.3  # from 0, the closeness of unrelated texts, to 1
_ENOUGH_WORDS = 0.5  # the share of a query's keywords that makes a passage relevant by itself
_ENOUGH_WORDS_ALONE = 0.25
_AGAIN = "Run `docmind index` again."


class Search:
    """One query, which can be run on several indexes and is embedded only once."""

    def __init__(self, query: str, embedder: Embedder, report: Callable[[str], None]) -> None:
        self._query = query
        self._embedder = embedder
        self._report = report
        self._words = list(dict.fromkeys(keywords(query)))[:_MOST_KEYWORDS]
        self._vector: Vectors | None = None

    async def among(
        self, index_store: IndexStore, limit: int, globs: Sequence[str] | None
    ) -> list[Hit]:
        """The best passages, best first; `limit` of them if there are as many."""
        column, why_not = await self._comparable(await index_store.column())
        where = None if globs is None else f"regexp_like(file, '{glob_pattern(*globs)}')"
        many = max(limit, _CANDIDATES)
        near, worded, *spelled = await asyncio.gather(
            self._nearest(index_store, column, where, many),
            index_store.by_keywords(self._words, column, where, many),
            *(
                index_store.by_spelling(each, column, where, _RARE + 1)
                for each in phrases(self._query)
            ),
        )
        exact: dict[int, float] = {}
        for found in spelled:
            for match in found:
                exact[match.id] = exact.get(match.id, 0) + (2 if len(found) <= _RARE else 0.25)
        matches = {match.id: match for found in (near, *spelled, worded) for match in found}
        if len(matches) < limit:
            matches |= {match.id: match for match in await index_store.first(column, where, many)}

        bm25 = {match.id: match.bm25 for match in worded}
        closeness = {id: self._closeness(match) for id, match in matches.items()}
        # A passage that is not embedded yet is taken to be as near as its keywords suggest.
        nearest = max((each for each in closeness.values() if each is not None), default=0.0)
        guess = nearest / max(bm25.values(), default=1.0)

        def score(id: int) -> float:
            close, words = closeness[id], bm25.get(id, 0.0)
            meaning = guess * words if close is None else close
            return meaning + _BM25_WEIGHT * words + exact.get(id, 0)

        hits, ids = [], sorted(matches, key=score, reverse=True)[:limit]
        for id, row in zip(ids, await index_store.rows(ids), strict=True):
            close = closeness[id]
            relevant = id in exact or self._relevant(row, close)
            why = (
                (why_not or f"Not every file is embedded yet. {_AGAIN}") if close is None else None
            )
            hits.append(Hit(row.file, row.place, row.text, score(id), relevant, why))
        return hits

    async def _comparable(
        self, column: IndexColumn | None
    ) -> tuple[IndexColumn | None, str | None]:
        """The column, if the query can be compared with it, or else why not."""
        if column is None:
            return None, "The index has no embeddings. `docmind index` adds them, or says why not."
        try:
            space = await self._embedder.space(self._report)
            if not space.matches(column.space):
                return None, (
                    f"The embedding model has changed from {column.space.model} to {space.model} "
                    f"since indexing. {_AGAIN}"
                )
            if self._vector is None:
                self._vector = await self._embedder.query(self._query)
        except EmbeddingsUnavailable as error:
            return None, str(error)
        return column, None

    async def _nearest(
        self, index_store: IndexStore, column: IndexColumn | None, where: str | None, limit: int
    ) -> list[IndexMatch]:
        if column is None or self._vector is None:
            return []
        return await index_store.by_meaning(self._vector, column, where, limit)

    def _closeness(self, match: IndexMatch) -> float | None:
        if match.vector is None or self._vector is None:
            return None
        baseline = min(self._embedder.baseline, 0.9)
        return (float(match.vector @ self._vector) - baseline) / (1 - baseline)

    def _relevant(self, row: IndexRow, closeness: float | None) -> bool:
        shared = len(set(row.keywords.split()).intersection(self._words)) / max(len(self._words), 1)
        if closeness is None:
            return shared >= _ENOUGH_WORDS_ALONE
        return closeness >= _NEAR or shared >= _ENOUGH_WORDS


def best(hits: Sequence[Hit], limit: int) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)[:limit]
