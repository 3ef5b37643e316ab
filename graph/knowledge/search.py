"""Ranks short texts for a question, by their meaning and by their words."""

import asyncio
import hashlib
import logging
import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, cast

from redis.asyncio import Redis
from redis.exceptions import RedisError

from graph.context.question_matching import words_of
from tools.documents.library import Library

if TYPE_CHECKING:  # it brings in numpy, which a profile with little knowledge never needs
    from tools.documents.embeddings.model import Vectors

log = logging.getLogger(__name__)

_WAIT_SECONDS = 30  # after this long, as during the model's download, questions go by words alone
_KEEP_SECONDS = 30 * 24 * 60 * 60
_LONGEST_QUESTION = 2000
_RETRY_SECONDS = 30
_POOL = 5  # how many candidates `varied` considers for each text that it returns
_LIKENESS_WEIGHT = 0.5


def keyword_scores(question: str, texts: Sequence[str]) -> list[float]:
    """For each text, the summed rarity of the words that it shares with the question."""
    asked = _words(question)
    shared = [asked & _words(text) for text in texts]
    counts = Counter(word for words in shared for word in words)
    rarity = {word: math.log(1 + len(texts) / count) for word, count in counts.items()}
    return [sum(rarity[word] for word in words) for words in shared]


@lru_cache(20_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(words_of(text))


class SemanticIndex:
    """Embeds texts once, and keeps the vectors in Redis for other and later processes.

    A caller learns only of the texts that it passes, so all profiles can share one.
    """

    def __init__(self, library: Library, redis: Redis) -> None:
        self._library = library
        self._embedder = library.embedder
        self._redis = redis
        self._vectors: dict[str, Vectors] = {}
        self._task: asyncio.Task[None] | None = None
        self._started = self._retry_at = 0.0

    async def serves_documents(self) -> bool:
        """Whether indexed documents need the embedding model in any case."""
        return await self._library.has_documents(None)

    async def closeness(self, question: str, texts: Sequence[str]) -> list[float] | None:
        """For each text, from about 0 (unrelated) to 1. None while there are no embeddings."""
        if not await self.prepare(texts):
            return None
        from tools.documents.embeddings.model import EmbeddingsUnavailable

        vectors = [self._vectors[text] for text in texts]
        embedder = await self._embedder()
        try:
            asked = await embedder.query(question[:_LONGEST_QUESTION])
        except EmbeddingsUnavailable as error:
            self._give_up(error)
            return None
        baseline = min(embedder.baseline, 0.9)
        return [(float(each @ asked) - baseline) / (1 - baseline) for each in vectors]

    def varied(self, scores: Mapping[str, float], plain: int, most: int) -> list[str]:
        """The `plain` best texts, and then those that score well and are unlike any before them.

        This is maximal marginal relevance. Without it, one family of similar terms fills the list.
        """
        texts = sorted(scores, key=lambda text: -scores[text])[: _POOL * most]
        if not (texts and self._vectors.keys() >= set(texts)):
            return texts[:most]
        import numpy as np

        vectors = np.stack([self._vectors[text] for text in texts])
        left, likeness = np.array([scores[text] for text in texts]), np.zeros(len(texts))
        chosen = []
        for place in range(min(most, len(texts))):
            best = place if place < plain else int((left - _LIKENESS_WEIGHT * likeness).argmax())
            chosen.append(texts[best])
            left[best], likeness = -np.inf, np.maximum(likeness, vectors @ vectors[best])
        return chosen

    async def prepare(self, texts: Sequence[str]) -> bool:
        """Embeds the texts that are new, and says whether all of them are ready."""
        for _ in range(2):  # a task that was already under way may have been given other texts
            missing = [text for text in dict.fromkeys(texts) if text not in self._vectors]
            if not missing or time.monotonic() < self._retry_at:
                break
            if self._task is None or self._task.done():
                self._task, self._started = (
                    asyncio.create_task(self._add(missing)),
                    time.monotonic(),
                )
            left = self._started + _WAIT_SECONDS - time.monotonic()
            await asyncio.wait([self._task], timeout=max(left, 0))
        return all(text in self._vectors for text in texts)

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _add(self, texts: list[str]) -> None:
        embedder = await self._embedder()
        import numpy as np

        from tools.documents.embeddings.model import EmbeddingsUnavailable

        try:
            space = await embedder.space(log.warning)
            # The probe's signs tell two models of one name apart, and survive rounding.
            strongest = np.sort(np.abs(space.probe).argsort()[-4:])
            model = f"{space.model} {space.probe.shape} {strongest} {space.probe[strongest] > 0}"
            keys = {text: _key(model, text) for text in texts}
            stored = cast(list[bytes | None], await self._redis.mget(list(keys.values())))
            found = {text: each for text, each in zip(texts, stored, strict=True) if each}
            new = [text for text in texts if text not in found]
            async with self._redis.pipeline(transaction=False) as pipe:
                for text, vector in zip(new, await embedder.passages(new), strict=True):
                    found[text] = vector.astype("<f2").tobytes()
                    pipe.set(keys[text], found[text], ex=_KEEP_SECONDS)
                await pipe.execute()
        except (EmbeddingsUnavailable, RedisError) as error:
            self._give_up(error)
            return
        for text, packed in found.items():
            self._vectors[text] = np.frombuffer(packed, "<f2").astype(np.float32)

    def _give_up(self, error: Exception) -> None:
        log.warning("terms, notes and verified queries are matched by words for now: %s", error)
        # After a failure, the server may run another model.
        self._vectors, self._retry_at = {}, time.monotonic() + _RETRY_SECONDS


def _key(model: str, text: str) -> str:
    digest = hashlib.sha256(f"{model}\0{text}".encode(errors="replace")).hexdigest()[:32]
    return f"docmind:vector:{digest}"
