"""The multilingual model that runs on this machine's processor."""

import asyncio
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from tools.child_process import ChildError
from tools.documents.embeddings.model import EmbeddingsUnavailable, Vectors
from tools.documents.embeddings.tokenizer import TokenizerProcess
from tools.locks import locked

_REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_WINDOW = 126  # it was trained on 128 tokens, two of them markers
_MOST_WINDOWS = 16
_INSTEAD = "or set EMBEDDINGS_BASE_URL and EMBEDDINGS_MODEL"


class LocalEmbeddingModel:
    """An embedding model that is downloaded once and runs on this machine."""

    name = _REPOSITORY.partition("/")[2]
    batch = 1  # larger ones outgrow the processor's cache, and a query waits behind them
    retry_seconds = 600.0

    def __init__(self) -> None:
        self.lanes = min(os.cpu_count() or 1, 8)
        cache = platformdirs.user_cache_path("docmind")
        self._folder = cache / "models" / f"{self.name}-{_REVISION[:8]}"
        self._pool = ThreadPoolExecutor(self.lanes, "embeddings")
        self._tokenizer = TokenizerProcess(self._folder / "tokenizer.json")
        # CTranslate2 stops at AVX2 unless told, and fails if told wrongly.
        with suppress(OSError):
            if "avx512_vnni" in Path("/proc/cpuinfo").read_text().split():
                os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")

    async def load(self, report: Callable[[str], None]) -> None:
        try:
            if not self._folder.exists():
                await _fetch(self._folder, report)
            await asyncio.get_running_loop().run_in_executor(self._pool, self._open)
        except EmbeddingsUnavailable:
            raise
        except Exception as error:  # a damaged file can cause any kind
            raise EmbeddingsUnavailable(
                f"The embedding model cannot be loaded ({error}). Delete {self._folder} and "
                f"check that its parent can be written to, {_INSTEAD}."
            ) from None

    async def embed(self, texts: Sequence[str], *, urgent: bool) -> Vectors:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, self._embed, texts)
        except ChildError:
            raise EmbeddingsUnavailable(
                f"The embedding model's tokenizer stopped. Check the free memory, {_INSTEAD}."
            ) from None

    async def close(self) -> None:
        await asyncio.to_thread(self._tokenizer.close)
        await asyncio.to_thread(self._pool.shutdown, cancel_futures=True)

    def _open(self) -> None:
        import ctranslate2

        self._tokenizer.encode("")  # this loads it, so that a damaged file is reported now
        # One core a batch: threads that share a batch spin while they wait for each other.
        self._encoder = ctranslate2.Encoder(
            str(self._folder), compute_type="auto", inter_threads=self.lanes, intra_threads=1
        )

    def _embed(self, texts: Sequence[str]) -> Vectors:
        return np.stack([self._whole(text) for text in texts])

    def _whole(self, text: str) -> Vectors:
        """The mean over all of a text, read in even windows, where the model would cut it off."""
        ids = self._tokenizer.encode(text)
        first, body, last = ids[0], ids[1:-1][: _WINDOW * _MOST_WINDOWS], ids[-1]
        parts = np.array_split(body, max(1, -(-len(body) // _WINDOW)))
        windows = [[first, *part.tolist(), last] for part in parts]
        states = np.array(self._encoder.forward_batch(windows).last_hidden_state)
        tokens = [state[: len(window)] for state, window in zip(states, windows, strict=True)]
        return np.asarray(np.concatenate(tokens).mean(axis=0), np.float32)


async def _fetch(folder: Path, report: Callable[[str], None]) -> None:
    await asyncio.to_thread(folder.parent.mkdir, parents=True, exist_ok=True)
    waiting = "Waiting for another DocMind, which is downloading the embedding model."
    async with locked(folder.parent / "download.lock", lambda: report(waiting)):
        if await asyncio.to_thread(folder.exists):
            return
        for partial in await asyncio.to_thread(list, folder.parent.glob("*.partial")):
            await asyncio.to_thread(shutil.rmtree, partial, ignore_errors=True)
        report(
            f"Downloading the embedding model (480 MB, once) from the Hugging Face repository "
            f"{_REPOSITORY}, to keep in {folder.parent}. DOCMIND_EMBEDDINGS=off does without."
        )
        quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        script = Path(__file__).with_name("convert.py")
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", script, _REPOSITORY, _REVISION, folder),
            env=quiet | dict(os.environ),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            _, errors = await process.communicate()
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode and not await asyncio.to_thread(folder.exists):
            cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was stopped"
            raise EmbeddingsUnavailable(
                f"The embedding model could not be downloaded ({cause}). Check the network "
                f"(HTTPS_PROXY, and HF_ENDPOINT for a mirror, are honoured), {_INSTEAD}."
            )
