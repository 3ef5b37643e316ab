"""Retries a step of a job through an outage of Redis or of a platform."""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from redis.exceptions import RedisError
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    wait_exponential,
    wait_random,
)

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
# A garbled reply can cause these, but a bug of ours is likelier, so they get only a few tries.
_BUGS = (
    *(TypeError, ValueError, LookupError, AttributeError, ArithmeticError, AssertionError),
    *(NameError, ImportError, RecursionError, NotImplementedError),
)
_FINAL = (Undeliverable, LeaseLost, NewerFormatError, RulesDiffer)


async def with_retries(step: Callable[[], Awaitable[T]]) -> T:
    """Repeats a step with backoff: for a day, or for as long as it is Redis that fails."""
    started, bugs = time.monotonic(), 0

    def is_transient(error: BaseException) -> bool:
        nonlocal bugs
        if isinstance(error, _FINAL) or not isinstance(error, Exception):
            return False
        bugs += isinstance(error, _BUGS)
        in_time = time.monotonic() - started <= _OUTAGE_SECONDS
        return bugs < _BUG_TRIES and (in_time or isinstance(error, RedisError))

    async def call() -> T:  # tenacity would not await what a lambda returns
        return await step()

    backoff = wait_exponential(0.25, max=_LONGEST_PAUSE_SECONDS - 0.25) + wait_random(0, 0.25)
    retrying = AsyncRetrying(
        retry=retry_if_exception(is_transient), wait=backoff, before_sleep=_log
    )
    return await retrying(call)


def _log(state: RetryCallState) -> None:
    if state.outcome and (error := state.outcome.exception()):
        log.warning("trying again in %.1f s after %s", state.upcoming_sleep, reason(error))
