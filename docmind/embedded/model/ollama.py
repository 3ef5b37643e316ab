"""An embedded Ollama, with a port and a model folder of its own."""

import json
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from config.errors import SetupError
from docmind.embedded.model.catalog import DemoModel
from docmind.embedded.model.download import OTHER_MODEL_ADVICE
from docmind.embedded.process import HOST, ServerCommand, free_port, log_lines, succeeds
from docmind.embedded.programs import Program
from docmind.embedded.shared import shared_server

OLLAMA = Program("Ollama", "ollama-0.24", "ollama 0.24.* cpu*", OTHER_MODEL_ADVICE)
_WINDOW_TOKENS = 8192
_PARAMETERS = {
    "temperature": 0,
    "repeat_penalty": 1,  # SQL and figures repeat what came before, and should
    "num_predict": 512,  # a small model can ramble for ever
}
STOP = ("<|im_end|>", "<|im_start|>")


@dataclass(frozen=True)
class Ollama:
    """A client that imports and loads models in the embedded Ollama server."""

    url: str
    program: Path
    folder: Path

    async def has(self, model: DemoModel) -> bool:
        listed = (await self._call("tags"))["models"]
        return any(entry["name"] == f"{model.name}:latest" for entry in listed)

    async def add(self, model: DemoModel, source: Path, meanwhile: Callable[[], None]) -> None:
        """Imports the model from the folder of its downloaded files."""
        weights = model.files[0] if model.files[0].endswith(".gguf") else ""
        (source / "Modelfile").write_text(f"FROM ./{weights}\n")
        command = [str(self.program), "create", model.name, "--file", "Modelfile"]
        if model.quantize:
            command += ["--quantize", model.quantize]
        if not await succeeds(
            ServerCommand(command, source, _environment(self.url, self.folder)), meanwhile
        ):
            raise SetupError(
                f"Ollama could not import {model.title}: "
                f"{log_lines(source)[-1].rpartition('Error: ')[2]}\n"
                f"Check the free space and memory, or delete {source} to download it again, "
                f"or {OTHER_MODEL_ADVICE}."
            )

    async def load(self, model: DemoModel) -> None:
        """Updates the model's template and parameters, and loads it until the server stops."""
        parameters = _PARAMETERS | {"stop": [*STOP, *model.stop]}
        recipe = {"from": model.name, "template": model.template, "parameters": parameters}
        await self._call("create", model=model.name, stream=False, **recipe)
        await self._call("generate", model=model.name, stream=False)

    def delete_intermediates(self) -> None:
        """Deletes the copies that an import leaves, which are several times the model's size."""
        store = self.folder / "models"
        needed = set()
        for path in store.glob("manifests/*/*/*/*"):
            manifest = json.loads(path.read_bytes())
            for layer in (manifest["config"], *manifest["layers"]):
                needed.add(layer["digest"].replace(":", "-"))
        for blob in store.glob("blobs/*"):
            if blob.name not in needed:
                blob.unlink(missing_ok=True)
        for scratch in (*store.glob("ollama-*"), *self.folder.glob("tmp/*")):
            shutil.rmtree(scratch, ignore_errors=True)

    async def _call(self, action: str, **body: Any) -> Any:
        method, url = "POST" if body else "GET", f"{self.url}/api/{action}"
        try:
            async with aiohttp.request(method, url, json=body or None) as response:
                reply = await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            reply = {"error": str(error) or "no reply"}
        if "error" in reply:
            raise SetupError(
                f"The local model could not be started: {reply['error']}\n"
                f"See the log in {self.folder}. Free some memory, delete that folder to set the "
                f"model up again, or {OTHER_MODEL_ADVICE}."
            )
        return reply


@asynccontextmanager
async def embedded_ollama(programs: Path, folder: Path) -> AsyncIterator[Ollama]:
    def prepare() -> tuple[ServerCommand, str]:
        (folder / "tmp").mkdir(exist_ok=True)
        url = f"http://{HOST}:{free_port()}"
        return ServerCommand([programs / "ollama", "serve"], folder, _environment(url, folder)), url

    async with shared_server(OLLAMA, folder, prepare, _is_ready) as url:
        yield Ollama(url, programs / "ollama", folder)


def _environment(url: str, folder: Path) -> dict[str, str]:
    return {
        "HOME": str(folder),
        "TMPDIR": str(folder / "tmp"),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(_WINDOW_TOKENS),
        "OLLAMA_KEEP_ALIVE": "-1",
        "OLLAMA_NUM_PARALLEL": "1",
        "OLLAMA_FLASH_ATTENTION": "0",  # on a CPU it takes most of the time of a long prompt
    }


async def _is_ready(url: str) -> bool:
    try:
        async with aiohttp.request("GET", url, timeout=aiohttp.ClientTimeout(5)) as response:
            return response.ok
    except (aiohttp.ClientError, TimeoutError):
        return False
