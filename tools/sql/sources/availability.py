"""Which of several sources are up, found so that one that hangs holds up no question."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from config.access import MAIN_SOURCE, THREAD_SOURCE
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.schema import Schema
from tools.sql.source import DataSource
from tools.sql.sources import Sources

log = logging.getLogger(__name__)

# Each counts from the start of a reading, which all questions share.
_PING_SECONDS = 5  # for the first sign of life
_FIRST_SECONDS = 20  # for the first schema of a source that is alive
_AGAIN_SECONDS = 0.2  # for a new outcome, before the last one is used
_SILENT_SECONDS = 10  # after which the last schema is no longer shown


@contextmanager
def naming_outages(source: str) -> Iterator[None]:
    """Says which source is down, unless it is a built-in one."""
    try:
        yield
    except DatabaseUnavailable as error:
        if source in (MAIN_SOURCE, THREAD_SOURCE):
            raise
        raise DatabaseUnavailable(_named(source, str(error))) from None


def _named(source: str, reason: str) -> str:
    return f"The source {source} is unavailable. {reason}"


class Availability:
    """Watches one profile's sources."""

    def __init__(self, sources: Sources) -> None:
        self._watches = {name: _Watch(each.source) for name, each in sources.databases.items()}

    async def schemas(self) -> tuple[dict[str, Schema], dict[str, str]]:
        """The schemas of the sources that are up, and a sentence on each of the others.

        Raises DatabaseUnavailable if all are down. An only source is given all the time it takes.
        """
        watches = self._watches
        if len(watches) == 1:
            [(name, watch)] = watches.items()
            with naming_outages(name):
                return {name: await watch.source.schema()}, {}
        outcomes = await asyncio.gather(*(watch.outcome() for watch in watches.values()))
        # With nothing to answer from, a slow source is worth waiting for.
        while not any(isinstance(each, Schema) for each in outcomes):
            if not (
                pending := [
                    w.reading for w in watches.values() if w.reading and not w.reading.done()
                ]
            ):
                break
            await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
            outcomes = [watch.latest() for watch in watches.values()]
        by_name = dict(zip(watches, outcomes, strict=True))
        up = {name: each for name, each in by_name.items() if isinstance(each, Schema)}
        down = {name: _named(name, each) for name, each in by_name.items() if isinstance(each, str)}
        if down and not up:
            raise DatabaseUnavailable("\n".join(down.values()))
        return up, down


class _Watch:
    """The latest schema of a source, or why there is none. The reading goes on in the background.

    An old schema is safe to show, because every query is checked against the current one.
    """

    def __init__(self, source: DataSource) -> None:
        self.source = source
        self.reading: asyncio.Task[None] | None = None
        self._outcome: Schema | str | None = None
        self._started = 0.0
        self._alive = False

    async def outcome(self) -> Schema | str:
        if not self.reading or self.reading.done():
            self._started, self.reading = time.monotonic(), asyncio.create_task(self._read())
        reading, started = self.reading, self._started

        async def wait(seconds: float) -> None:
            if (left := started + seconds - time.monotonic()) > 0:
                await asyncio.wait([reading], timeout=left)

        if self._outcome is None:
            await wait(_PING_SECONDS)
            await wait(_FIRST_SECONDS if self._alive else 0)
        else:
            await wait(_AGAIN_SECONDS)
        return self.latest()

    def latest(self) -> Schema | str:
        is_pending = self.reading and not self.reading.done()
        is_silent = is_pending and time.monotonic() - self._started > _SILENT_SECONDS
        if self._outcome is None or (is_silent and isinstance(self._outcome, Schema)):
            return "It has not answered in time."
        return self._outcome

    async def _read(self) -> None:
        try:
            if self._outcome is None:
                await self.source.ping()
                self._alive = True
            self._outcome = await self.source.schema()
        except (DatabaseUnavailable, QueryFailed) as error:
            self._outcome = str(error)
        except Exception as error:  # a fault in one engine must not stop the other sources
            log.error("a source's schema could not be read", exc_info=error)
            self._outcome = f"Reading it failed with {type(error).__name__}."
