"""Downloads the best local model that is available from the model hub."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from config.errors import SetupError
from docmind.embedded.model.catalog import MODELS, DemoModel
from docmind.embedded.process import ServerCommand, log_lines, succeeds
from docmind.embedded.programs import Report

OTHER_MODEL_ADVICE = (
    "set DEEPSEEK_API_KEY, OPENAI_API_KEY, or LLM_BASE_URL and LLM_MODEL to use another model"
)
_BEGUN_BYTES = 1_000_000


async def download_best(folder: Path, report: Report) -> DemoModel:
    """Downloads a model into `folder / model.name`, preferring one that is partly downloaded."""
    begun = [model for model in MODELS if _size(folder / model.name) > _BEGUN_BYTES]
    faults: list[str] = []
    for model in begun[:1] or MODELS:
        if faults:
            report(f"{faults[-1]}\nFalling back to {model.title}, a weaker model.")
        if not (fault := await _download(model, folder, report)):
            return model
        faults.append(f"{model.title} could not be downloaded: {fault}")
        if _size(folder / model.name) > _BEGUN_BYTES:
            break  # the model is available, so a later run should retry it, not a weaker one
    raise SetupError(
        "\n".join(faults) + "\nCheck the network (HTTPS_PROXY, and HF_ENDPOINT for a mirror, "
        f"are honoured) and run the demo again, or {OTHER_MODEL_ADVICE}."
    )


async def _download(model: DemoModel, folder: Path, report: Report) -> str | None:
    """Returns the reason for a failure, or None on success."""
    target = folder / model.name
    target.mkdir(parents=True, exist_ok=True)
    for partial in target.rglob("*.incomplete"):  # the hub's client does not resume them
        partial.unlink()
    free = (shutil.disk_usage(folder).free + _size(target)) / 1e9
    if free < model.disk_gigabytes:
        return (
            f"setting it up takes {model.disk_gigabytes:g} GB, and {folder} has {free:.1f} GB "
            "free. Make room, or set DOCMIND_HOME to a folder on another disk."
        )
    report(
        f"Downloading {model.title} ({model.download_gigabytes} GB, once) from the Hugging Face "
        f"repository {model.repository} to {folder.parent}. Ctrl-C cancels."
    )
    environment = {
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_XET_CACHE": str(folder / "xet"),
        **os.environ,  # its proxies, certificates and hub settings
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    }
    script = Path(__file__).with_name("fetch.py")
    command = (sys.executable, "-P", str(script), model.repository, str(target), *model.files)

    def show_progress() -> None:
        report(f"  {_size(target) / 1e9:.1f} of {model.download_gigabytes} GB")

    if await succeeds(ServerCommand(command, folder, environment), show_progress):
        return None
    return log_lines(folder)[-1]


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # a finished file is renamed
            total += path.stat().st_size
    return total
