"""Ends the background tasks that a gateway or a sender has started."""

import asyncio
from collections.abc import Iterable
from typing import Any


async def cancel_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancel the tasks and wait until they have ended, whatever they raise."""
    await asyncio.gather(*[task for task in tasks if task.cancel()], return_exceptions=True)
