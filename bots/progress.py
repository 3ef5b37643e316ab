"""The status line of a turn that lasts more than a moment."""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress

from bots.platform import Request, Sender
from bots.post_log import PostLog
from config.messages import translate
from tools.text import shorten

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1.5  # before the first line, and between two
_LAST_POST_SECONDS = 5
_SPAN_SECONDS = 10
_LINES_A_SPAN = 10


class StatusRateLimit:
    """Slack takes about a post a second in a channel. In a crowd, those are for the answers."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque()
        self._places: deque[str] = deque()

    def take(self, place: str, first: bool) -> bool:
        """A first line brings the Stop button, so changes may use only half."""
        now = time.monotonic()
        while self._recent and self._recent[0] < now - _SPAN_SECONDS:
            self._recent.popleft()
            self._places.popleft()
        if self._places.count(place) >= _LINES_A_SPAN / (1 if first else 2):
            return False
        self._recent.append(now)
        self._places.append(place)
        return True


class Progress:
    """Best effort throughout: nothing here can delay or fail an answer."""

    def __init__(
        self, sender: Sender, request: Request, post_log: PostLog, allowance: StatusRateLimit
    ) -> None:
        self._allowance = allowance
        self._sender, self._request, self._post_log = sender, request, post_log
        self._language = request.question.language
        self._status = translate(self._language, "Thinking…")
        self._over = asyncio.Event()
        self._showing = asyncio.create_task(self._show())

    def thinking(self) -> None:
        self._status = translate(self._language, "Thinking…")

    def using(self, tool: str, subject: str) -> None:
        if subject:
            self._status = translate(
                self._language, "Querying {subject}…", subject=shorten(subject, 100)
            )
        else:
            self._status = translate(self._language, "Using {tool}…", tool=tool)

    def reading(self, name: str) -> None:
        self._status = translate(self._language, "Reading {name}…", name=name)

    def stop(self) -> None:
        self._over.set()

    def abort(self) -> None:
        self._showing.cancel()

    async def settle(self) -> None:
        """Lets a post that is under way land, so that it cannot arrive after its own removal."""
        self.stop()
        await asyncio.wait([self._showing], timeout=_LAST_POST_SECONDS)
        self.abort()

    async def _show(self) -> None:
        shown, place = None, self._request.question.place
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PAUSE_SECONDS):
                    await self._over.wait()
                    return
            if (status := self._status) != shown and self._allowance.take(place, shown is None):
                shown = status
                try:
                    await self._sender.show_progress(self._request, status, self._post_log)
                except Exception as error:
                    log.info("progress was dropped: %s", type(error).__name__)
