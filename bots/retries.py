"""Retries a call to a chat platform, such as a post, after a rate limit.

After any other failure the worker repeats its whole step (`docmind/queue/retries.py`), and the post
log (`bots/post_log.py`) keeps that from posting a message twice.
"""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)

_LONG_WAIT_SECONDS = 30


class RateLimited(Exception):
    """The platform refused the call for now, so nothing was posted."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"rate limited for {seconds} s")
        self.seconds = seconds


async def retry_rate_limited(call: Callable[[], Awaitable[T]], longest: float = math.inf) -> T:
    """Make the call again after each rate limit of up to `longest` seconds."""
    while True:
        try:
            return await call()
        except RateLimited as limit:
            if limit.seconds > longest:
                raise
            if limit.seconds > _LONG_WAIT_SECONDS:
                log.warning("a call to the chat platform is %s", limit)
            await asyncio.sleep(limit.seconds)
