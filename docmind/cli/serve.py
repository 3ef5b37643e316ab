"""docmind serve."""

import gc

from config.load import Need
from docmind.cli.runner import report, start
from docmind.serve import Role, serve
from docmind.store import open_store

_NEEDS: dict[Role, tuple[Need, ...]] = {
    "all": ("database", "model", "platform", "gateway"),
    "gateway": ("platform", "gateway"),
    "worker": ("database", "model", "platform"),
}


async def run_serve(role: Role) -> int:
    settings = start(*_NEEDS[role], structured_logs=True)
    async with open_store(settings, report) as store:
        await serve(settings, store, role, on_ready=_collect_often)
    return 0


def _collect_often() -> None:
    """At start-up's pace, thousands of questions' garbage would pile up between collections."""
    gc.freeze()  # the libraries stay for good, and a walk through them stalls every thread
    gc.set_threshold(20_000, 2, 2)
