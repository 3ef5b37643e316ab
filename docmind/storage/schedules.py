"""Saved schedules, and the runs that they put in the inbox."""

import asyncio
import logging
import time
from typing import cast

from redis.asyncio import Redis
from redis.exceptions import RedisError

from bots.platform import Request
from config.records import NewerFormatError, Record
from docmind.queue.inbox import Inbox
from docmind.telemetry.logs import reason
from graph.schedule import Plan, TooManySchedules

log = logging.getLogger(__name__)

_ALL = "docmind:schedules"  # hash: id → Schedule
_DUE = "docmind:schedules:due"  # sorted set: id → when it next fires
_MOST_IN_A_PLACE = 25
_POLL_SECONDS = 2


def side_thread_id(thread_id: str) -> str:
    """Where a scheduled run goes while its thread is paused, so that it does not end the pause."""
    return f"{thread_id}:aside"


class Schedule(Record):
    """A saved schedule: what to run, when, and where to post it."""

    plan: Plan
    request: Request  # the template of each run's request; its asker confirmed the schedule

    @property
    def id(self) -> str:
        return self.plan.run.schedule

    def run(self, due: float, now: float) -> Request:
        changes = {
            "id": f"schedule:{self.id}:{due:.0f}",  # the inbox takes an id once, from any worker
            "text": self.plan.question,
            "rerun": self.plan.run,
        }
        question = self.request.question.model_copy(update=changes)
        return self.request.model_copy(update={"question": question, "asked_at": now})


class Schedules:
    """Keeps schedules in Redis, and queues their runs when they are due."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def save(self, destination: str, plan: Plan) -> None:
        """`destination` is the JSON of a Request that starts a new thread. Safe to repeat."""
        request = Request.load(destination)
        schedule = Schedule(plan=plan, request=request.without_content())
        others = [each for each in await self.listed(request.question.place) if each != schedule]
        if len(others) >= _MOST_IN_A_PLACE:
            raise TooManySchedules(_MOST_IN_A_PLACE)
        async with self._redis.pipeline() as pipe:
            pipe.hset(_ALL, schedule.id, schedule.dump())
            pipe.zadd(_DUE, {schedule.id: plan.timing.next_after(time.time())}, nx=True)
            await pipe.execute()

    async def listed(self, place: str | None) -> list[Schedule]:
        """The schedules of one place, or of every place if `place` is None."""
        every = map(Schedule.load, await self._redis.hvals(_ALL))
        found = (each for each in every if place in (None, each.request.question.place))
        return sorted(found, key=lambda each: each.request.asked_at)

    async def remove(self, schedule_id: str) -> None:
        async with self._redis.pipeline() as pipe:
            pipe.hdel(_ALL, schedule_id)
            pipe.zrem(_DUE, schedule_id)
            await pipe.execute()

    async def fire(self, inbox: Inbox, now: float) -> None:
        """Queues one run of each schedule that is due, however many runs it has missed."""
        due = await self._redis.zrangebyscore(_DUE, 0, now, withscores=True)
        for schedule_id, at in cast(list[tuple[bytes, float]], due):
            if not (stored := await self._redis.hget(_ALL, schedule_id)):
                continue  # removed just now
            try:
                schedule = Schedule.load(stored)
            except NewerFormatError:
                continue  # a newer worker will fire it
            timing = schedule.plan.timing
            await inbox.submit(schedule.run(max(at, timing.last_due(now)), now))
            await self._redis.zadd(_DUE, {schedule_id: timing.next_after(now)}, xx=True, gt=True)

    async def keep_firing(self, inbox: Inbox) -> None:
        while True:
            try:
                await self.fire(inbox, time.time())
            except RedisError as error:
                log.warning("schedules could not be read: %s", reason(error))
            except Exception:
                log.exception("schedules could not be fired")
            await asyncio.sleep(_POLL_SECONDS)
