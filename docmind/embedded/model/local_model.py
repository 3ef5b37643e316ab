"""The model that the demo runs on this machine when none is configured."""

import asyncio
import shutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from docmind.embedded.model.catalog import MODELS, DemoModel
from docmind.embedded.model.download import download_best
from docmind.embedded.model.ollama import OLLAMA, Ollama, embedded_ollama
from docmind.embedded.programs import Report, install
from docmind.embedded.shared import private_folder, writing_to
from tools.locks import locked


@dataclass(frozen=True)
class LocalModel:
    """A running local model: where to reach it, and what to tell the user about it."""

    base_url: str
    name: str
    context_tokens: int  # the token budget of a prompt
    caveat: str  # tells the user which model it is, and how far to trust it


@asynccontextmanager
async def local_model(home: Path, report: Report) -> AsyncIterator[LocalModel]:
    """Loads a model behind a chat-completions API. Only the first use needs the network."""
    folder = private_folder(home, "local-model")
    async with embedded_ollama(await install(OLLAMA, home, report), folder) as ollama:
        waiting = "Waiting for another command to set up the local model…"
        with writing_to(folder):
            async with locked(folder / "setup.lock", lambda: report(waiting)):
                model = await _obtain(ollama, report)
                report(f"Loading {model.title}…")
                await ollama.load(model)
        caveat = _caveat(model, folder)
        yield LocalModel(f"{ollama.url}/v1", model.name, model.context_tokens, caveat)


async def _obtain(ollama: Ollama, report: Report) -> DemoModel:
    downloads = ollama.folder / "download"
    await asyncio.to_thread(ollama.delete_intermediates)  # of an import that was interrupted
    if present := [model for model in MODELS if await ollama.has(model)]:
        model = present[0]
    else:
        model = await download_best(downloads, report)
        report(f"Importing {model.title}, which takes a few minutes…")
        began = time.monotonic()
        try:
            await ollama.add(
                model,
                downloads / model.name,
                lambda: report(f"  importing, {time.monotonic() - began:.0f} s so far"),
            )
        finally:
            await asyncio.to_thread(ollama.delete_intermediates)
    await asyncio.to_thread(shutil.rmtree, downloads, ignore_errors=True)
    return model


def _caveat(model: DemoModel, folder: Path) -> str:
    best = MODELS[0]
    lines = [f"Answers come from {model.title}, running on this machine. {model.trust}"]
    if model is not best:
        lines.append(
            f"It stands in for {best.title}, which could not be downloaded. "
            f"To try that again, delete {folder}."
        )
    lines.append(
        "For better answers set DEEPSEEK_API_KEY or OPENAI_API_KEY, or LLM_BASE_URL and LLM_MODEL."
    )
    return "\n".join(lines)
