"""Retries a step of a job through an outage of Redis or of a platform."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from redis.exceptions import RedisError

from bots.post_log import Undeliverable
from config.records import NewerFormatError
from docmind.queue.access_rules import RulesDiffer
from docmind.queue.leases import LeaseLost
from docmind.telemetry.logs import reason

T = TypeVar("T")

log = logging.getLogger(__name__)

_OUTAGE_SECONDS = 24 * 60 * 60
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 15
_BUG_TRIES = 4
# A garbled reply can cause these, but a bug of ours is likelier, so they get only a few tries.
_BUGS = (
    *(TypeError, ValueError, LookupError, AttributeError, ArithmeticError, AssertionError),
    *(NameError, ImportError, RecursionError, NotImplementedError),
)
_FINAL = (Undeliverable, LeaseLost, NewerFormatError, RulesDiffer)


async def with_retries(step: Callable[[], Awaitable[T]]) -> T:
    """Repeats a step with backoff: for a day, or for as long as it is Redis that fails."""
    # A question takes ten such steps, and tenacity costs more than some of them do.
    started, bugs, backoff = time.monotonic(), 0, _FIRST_PAUSE_SECONDS
    while True:
        try:
            return await step()
        except _FINAL:
            raise
        except Exception as error:
            bugs += isinstance(error, _BUGS)
            in_time = time.monotonic() - started <= _OUTAGE_SECONDS
            if bugs >= _BUG_TRIES or not (in_time or isinstance(error, RedisError)):
                raise
            pause = backoff + random.uniform(0, _FIRST_PAUSE_SECONDS)
            log.warning("trying again in %.1f s after %s", pause, reason(error))
        await asyncio.sleep(pause)
        backoff = min(2 * backoff, _LONGEST_PAUSE_SECONDS - _FIRST_PAUSE_SECONDS)
