"""What every source of embeddings offers."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class EmbeddingsUnavailable(Exception):
    """There are no embeddings for now. The text gives the cause and the fix."""


class EmbeddingModel(Protocol):
    """The interface that the local model and the API share."""

    name: str
    batch: int  # texts in one call
    lanes: int  # calls at once
    retry_seconds: float  # how long to wait after a failure before using it again

    async def load(self, report: Callable[[str], None]) -> None: ...

    async def embed(self, texts: Sequence[str], *, urgent: bool) -> Vectors:
        """One row for each text. Someone is waiting for what is `urgent`."""

    async def close(self) -> None: ...
