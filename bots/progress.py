"""The status line of a turn that lasts more than a moment."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from bots.platform import Request, Sender
from bots.post_log import PostLog
from config.messages import Message, translate
from tools.text import shorten

log = logging.getLogger(__name__)

_THINKING = Message("Thinking…")

_PAUSE_SECONDS = 1.5  # before the first line, and between two
_LAST_POST_SECONDS = 5
_SPAN_SECONDS = 10
_LINES_A_SPAN = 10  # in one place
# Slack allows a whole workspace about 50 edits and 50 deletions a minute, and tolerates bursts.
# Beyond that, lines would stay in their threads.
_SLACK_LINES_A_SPAN = 30


class StatusRateLimit:
    """Limits status lines, so that a busy channel's one post a second is left for answers."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, str]] = deque()  # the time and place of each status line

    def take(self, place: str, first: bool) -> bool:
        """Whether to post now. Updates get half the limit: a first post has the Stop button."""
        now = time.monotonic()
        while self._recent and self._recent[0][0] < now - _SPAN_SECONDS:
            self._recent.popleft()
        places, share = [each for _, each in self._recent], 1 if first else 0.5
        if places.count(place) >= _LINES_A_SPAN * share:
            return False
        in_slack = (each.startswith("slack:") for each in places)
        if place.startswith("slack:") and sum(in_slack) >= _SLACK_LINES_A_SPAN * share:
            return False
        self._recent.append((now, place))
        return True


class Progress:
    """Keeps one turn's status line up to date. Its failures never delay or fail the answer."""

    def __init__(
        self, sender: Sender, request: Request, post_log: PostLog, allowance: StatusRateLimit
    ) -> None:
        self._rate_limit = allowance
        self._sender, self._request, self._post_log = sender, request, post_log
        self._language = request.question.language
        self.thinking()
        self._over = asyncio.Event()
        self._showing = asyncio.create_task(self._show())

    def thinking(self) -> None:
        # A function, since most turns are past a status before it would be shown.
        self._status: Callable[[], str] = partial(_THINKING, self._language)

    def using(self, tool: str, subject: Callable[[], str]) -> None:
        @cache
        def status() -> str:
            if named := shorten(subject(), 100):
                return translate(self._language, "Querying {subject}…", subject=named)
            return translate(self._language, "Using {tool}…", tool=tool)

        self._status = status

    def reading(self, name: str) -> None:
        self._status = lambda: translate(self._language, "Reading {name}…", name=name)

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
            try:
                status = self._status()
                if status != shown and self._rate_limit.take(place, shown is None):
                    shown = status
                    await self._sender.show_progress(self._request, status, self._post_log)
            except Exception as error:
                log.info("progress was dropped: %s", type(error).__name__)
