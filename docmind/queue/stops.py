"""Notices when an asker presses Stop."""

import asyncio
from contextlib import suppress

from redis.exceptions import RedisError

from docmind.queue.inbox import Inbox

_POLL_SECONDS = 0.5


class Stops:
    """Polls Redis for presses of Stop, with one call for all the turns under way."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._waiting: dict[asyncio.Event, str] = {}

    async def pressed(self, question_id: str) -> None:
        """Returns once the asker has pressed Stop."""
        event = asyncio.Event()
        self._waiting[event] = question_id
        try:
            await event.wait()
        finally:
            del self._waiting[event]

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(RedisError):
                stopped = await self._inbox.stopped(list(self._waiting.values()))
                for event, question_id in self._waiting.items():
                    if question_id in stopped:
                        event.set()
