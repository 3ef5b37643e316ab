"""`docmind knowledge export` and `docmind knowledge import`."""

import asyncio
from pathlib import Path

from config.errors import SetupError
from docmind.cli.runner import report, start
from docmind.knowledge.transfer import export_text, import_knowledge, read_knowledge
from docmind.storage.redis_store import open_store


async def run_export(path: Path | None) -> int:
    settings = start()
    async with open_store(settings, report, upgrade=False) as store:
        text = await export_text(settings.file, store.redis)
    if path is None:
        print(text, end="")
        return 0
    try:
        await asyncio.to_thread(path.write_text, text, "utf-8")
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}.") from None
    report(f"Written to {path}")
    return 0


async def run_import(path: Path, prune: bool) -> int:
    settings = start()
    known = read_knowledge(path, settings.file)
    async with open_store(settings, report) as store:
        counts = await import_knowledge(known, settings.file, store.redis, prune=prune)
    kinds = ("added", "changed", "unchanged", "removed")
    print(", ".join(f"{counts[kind]} {kind}" for kind in kinds))
    return 0
