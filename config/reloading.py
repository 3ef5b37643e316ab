"""Keeps a value up to date with the files that it is read from."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from config.errors import SetupError

log = logging.getLogger(__name__)

T = TypeVar("T")

# For each file, what changes when it is written or replaced. Empty if the file is missing.
Stamp = tuple[tuple[int, ...], ...]

_POLL_SECONDS = 1
_SETTLE_SECONDS = 0.2


def stamp_of(paths: Sequence[Path]) -> Stamp:
    """Take it before reading the files, so that a write in between is noticed later."""
    return tuple(map(_stamp, paths))


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        facts = path.stat()
    except OSError:
        return ()
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


class Reloading(Generic[T]):
    """The last good value that `parse` made of some files.

    `parse` runs in a thread, and raises SetupError for a broken file. `value` is what was read when
    the files had `stamp`. With no stamp, the first call of `current` reads them.
    """

    def __init__(
        self, paths: Sequence[Path], parse: Callable[[], T], value: T, stamp: Stamp | None = None
    ) -> None:
        self.value = value  # a new object after each reload, so caches can compare it with `is`
        self.problem: str | None = None  # why the files as they are now are not in use
        self._paths = paths
        self._parse = parse
        self._stamp = stamp
        self._next_check = 0.0
        self._checking = asyncio.Lock()

    async def current(self) -> T:
        """The value, after a look at the files if the last look was over a second ago."""
        if self._paths and time.monotonic() >= self._next_check:
            async with self._checking:
                if time.monotonic() >= self._next_check:
                    await asyncio.to_thread(self._check)
                    self._next_check = time.monotonic() + _POLL_SECONDS
        return self.value

    async def watch(self) -> None:
        """Runs until cancelled, so that a broken file is reported while nobody asks anything."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            await self.current()

    def _check(self) -> None:
        if (stamp := stamp_of(self._paths)) == self._stamp:
            return
        if self._stamp is not None:
            time.sleep(_SETTLE_SECONDS)  # the first half of a file that is being written may parse
        value, problem = self.value, None
        try:
            value = self._parse()
        except SetupError as error:
            problem = str(error)
        except Exception as error:  # no file may stop the service
            problem = f"reading it failed with {type(error).__name__}"
        if self._stamp is not None and stamp_of(self._paths) != stamp:
            return  # it is still being written
        first, self._stamp, self.value, self.problem = self._stamp is None, stamp, value, problem
        names = ", ".join(map(str, self._paths))
        if problem:
            log.error("%s is broken, so its last good version stays in use: %s", names, problem)
        elif not first:
            log.info("%s was read again", names)
