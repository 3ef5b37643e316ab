"""Chooses and loads the embedding model, and detects when it has changed."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from config.settings import Settings
from tools.documents.embeddings.api import ApiModel
from tools.documents.embeddings.local import LocalEmbeddingModel
from tools.documents.embeddings.model import EmbeddingModel, EmbeddingsUnavailable, Vectors

# Changing the first of these makes every index embed its passages again.
_UNRELATED = (
    "The invoice is due thirty days after the goods are delivered.",
    "企鹅在南极的冰面上孵蛋。",
    "Who composed that violin concerto?",
    "Knead the dough until it is smooth, then let it rest.",
    "服务器的防火墙应该怎样配置？",
)


class VectorSpace(NamedTuple):
    """Identifies the model that made some vectors. Only vectors of one space can be compared."""

    model: str
    probe: Vectors  # a fixed sentence's vector, which shows if a name gets a new model

    def matches(self, other: "VectorSpace") -> bool:
        same = self.model == other.model and self.probe.shape == other.probe.shape
        return same and float(self.probe @ other.probe) > 0.97


class Embedder:
    """Embeds queries and passages with the configured model, and pauses after a failure."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model: EmbeddingModel | None = None
        self._space: VectorSpace | None = None
        self._loading = asyncio.Lock()
        self._fault, self._retry_at = "", 0.0
        self.baseline = 0.0  # the cosine of unrelated texts: near 0 for some models, 0.7 for others

    async def space(self, report: Callable[[str], None]) -> VectorSpace:
        """Gets the model ready, or raises EmbeddingsUnavailable."""
        async with self._loading:
            model = self._chosen()
            if self._space is None:
                try:
                    await model.load(report)
                except EmbeddingsUnavailable as error:
                    self._fail(model, error)
                vectors = await self._batch(model, _UNRELATED, urgent=True)
                self.baseline = float(
                    (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean()
                )
                self._space = VectorSpace(model.name, vectors[0])
            return self._space

    async def query(self, text: str) -> Vectors:
        return np.asarray((await self._batch(self._chosen(), [text], urgent=True))[0])

    async def passages(self, texts: Sequence[str]) -> list[Vectors]:
        model = self._chosen()
        lanes = asyncio.Semaphore(model.lanes)

        async def embed(start: int) -> Vectors:
            async with lanes:
                return await self._batch(self._chosen(), texts[start : start + model.batch])

        tasks = [asyncio.create_task(embed(at)) for at in range(0, len(texts), model.batch)]
        try:
            return [vector for batch in await asyncio.gather(*tasks) for vector in batch]
        finally:
            for task in tasks:
                task.cancel()

    async def close(self) -> None:
        if self._model:
            await self._model.close()

    def _chosen(self) -> EmbeddingModel:
        settings = self._settings
        if not settings.docmind_embeddings:
            raise EmbeddingsUnavailable("DOCMIND_EMBEDDINGS is off.")
        if time.monotonic() < self._retry_at:
            raise EmbeddingsUnavailable(self._fault)
        if self._model is None:
            url, name = settings.embeddings_base_url, settings.embeddings_model
            key = settings.embeddings_api_key
            self._model = ApiModel(url, name, key) if url and name else LocalEmbeddingModel()
        return self._model

    async def _batch(
        self, model: EmbeddingModel, texts: Sequence[str], urgent: bool = False
    ) -> Vectors:
        try:
            vectors = await model.embed(texts, urgent=urgent)
        except EmbeddingsUnavailable as error:
            self._fail(model, error)
        if self._space and vectors.shape[1:] != self._space.probe.shape:
            self._fail(
                model,
                EmbeddingsUnavailable("The embedding model has changed. Run `docmind index`."),
            )
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)

    def _fail(self, model: EmbeddingModel, error: EmbeddingsUnavailable) -> NoReturn:
        self._space = None  # after a failure, the server may run another model
        self._fault, self._retry_at = str(error), time.monotonic() + model.retry_seconds
        raise error
