"""Locks between processes. The system frees them when their holder dies, even by kill -9."""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import BinaryIO

POLL_SECONDS = 0.02


def try_lock(path: Path, *, shared: bool = False) -> BinaryIO | None:
    """The locked file, which closing unlocks, or None if another holder is in the way."""
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def is_free(path: Path, *, shared: bool = False) -> bool:
    file = try_lock(path, shared=shared)
    if file:
        file.close()
    return file is not None


async def lock(
    path: Path,
    *,
    shared: bool = False,
    on_wait: Callable[[], None] | None = None,
    poll: float = POLL_SECONDS,
) -> BinaryIO:
    # Polled, because Ctrl-C cannot interrupt a thread that is blocked on a lock.
    while not (file := try_lock(path, shared=shared)):
        if on_wait:
            on_wait()
            on_wait = None
        await asyncio.sleep(poll)
    return file


@asynccontextmanager
async def locked(path: Path, on_wait: Callable[[], None] | None = None) -> AsyncIterator[None]:
    with await lock(path, on_wait=on_wait):
        yield
