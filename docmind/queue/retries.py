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
_LONGEST_PAUSE_SECONDS = 15
_BUG_TRIES = 4
# What a garbled reply can cause, but more likely a fault of ours that waiting will not mend.
_BUGS = (
    *(TypeError, ValueError, LookupError, AttributeError, ArithmeticError, AssertionError),
    *(NameError, ImportError, RecursionError, NotImplementedError),
)
_FINAL = (Undeliverable, LeaseLost, NewerFormatError, RulesDiffer)


async def with_retries(step: Callable[[], Awaitable[T]]) -> T:
    # A plain loop: a question takes many steps, and tenacity costs more than most of them.
    started, pause, bugs = time.monotonic(), 0.25, 0
    while True:
        try:
            return await step()
        except _FINAL:
            raise
        except Exception as error:
            bugs += isinstance(error, _BUGS)
            too_long = time.monotonic() - started > _OUTAGE_SECONDS
            if bugs >= _BUG_TRIES or (too_long and not isinstance(error, RedisError)):
                raise
            seconds = min(pause + random.uniform(0, 0.25), _LONGEST_PAUSE_SECONDS)
            log.warning("trying again in %.1f s after %s", seconds, reason(error))
        await asyncio.sleep(seconds)
        pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
