"""`docmind serve`: runs the service until it is stopped."""

import asyncio
import gc

from config.load import Need
from docmind.app.serve import Role, serve
from docmind.cli.runner import report, start
from docmind.concurrency import in_background
from docmind.storage.redis_store import open_store

_NEEDS: dict[Role, tuple[Need, ...]] = {
    "all": ("database", "model", "platform", "gateway"),
    "gateway": ("platform", "gateway"),
    "worker": ("database", "model", "platform"),
}
_FEW_OBJECTS, _TOO_MANY_OBJECTS = 20_000, 1_000_000  # new since the last collection
_CHECK_SECONDS = 0.25  # a busy worker leaves 25,000 objects of garbage a second


async def run_serve(role: Role) -> int:
    settings, ready = start(*_NEEDS[role], structured_logs=True), asyncio.Event()
    async with open_store(settings, report) as store, in_background(_collect_garbage(ready)):
        await serve(settings, store, role, on_ready=ready.set)
    return 0


async def _collect_garbage(ready: asyncio.Event) -> None:
    """Collects garbage only when new objects outnumber the survivors of the last collection.

    Under load, Python's default thresholds would scan every waiting question's objects repeatedly.
    """
    await ready.wait()
    gc.freeze()  # imported libraries are never freed, so need not be scanned
    gc.set_threshold(_TOO_MANY_OBJECTS)
    survivors = 0
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        if gc.get_count()[0] > max(survivors, _FEW_OBJECTS):
            gc.collect()
            survivors = len(gc.get_objects())
