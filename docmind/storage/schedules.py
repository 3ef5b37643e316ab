"""Saved schedules, their last runs, and the runs that they put in the inbox."""

import asyncio
import hashlib
import logging
import time
from typing import Literal, NamedTuple, cast

from redis.asyncio import Redis
from redis.exceptions import RedisError

from bots.platform import Request
from config.access import Rights
from config.records import Frozen, NewerFormatError, Record
from docmind.queue.inbox import Inbox
from docmind.telemetry.logs import reason
from graph.question import Found
from graph.schedules.plan import Plan, TooManySchedules
from tools.results import QueryResult

log = logging.getLogger(__name__)

_ALL = "docmind:schedules"  # hash: id → Schedule
_DUE = "docmind:schedules:due"  # sorted set: id → when it next fires. A paused one is left out.
_LAST = "docmind:schedules:last"  # hash: id → LastRun
_MOST_IN_A_PLACE = 25
_POLL_SECONDS = 2

_RESUME = f"""
if redis.call('HEXISTS', '{_ALL}', ARGV[1]) == 1 then
  redis.call('ZADD', '{_DUE}', 'NX', ARGV[2], ARGV[1])
end"""
_RECORD = f"""
local id, before, run = unpack(ARGV)
if redis.call('HEXISTS', '{_ALL}', id) == 0 then return nil end
local stored = redis.call('HGET', '{_LAST}', id)
if stored and cjson.decode(stored).id ~= before then return stored end
redis.call('HSET', '{_LAST}', id, run)
return run"""

# "holds" and "clear" are an alert's. "failed" means that the queries or the check could not run.
RunOutcome = Literal["posted", "no_rows", "holds", "clear", "failed"]


def side_thread_id(thread_id: str) -> str:
    """Where a scheduled run goes while its thread is paused, so that it does not end the pause."""
    return f"{thread_id}:aside"


class Schedule(Record):
    """A saved schedule: what to run, when, and where to post it."""

    plan: Plan
    request: Request  # the template of each run's request; its asker confirmed the schedule
    made_in: str = ""  # the place where it was confirmed, which may not be where it posts
    member: str = ""  # who asked for it to post in another channel, and so must stay a member there

    @property
    def id(self) -> str:
        return self.plan.run.schedule

    def run(self, name: str, now: float) -> Request:
        changes = {
            "id": f"schedule:{self.id}:{name}",  # the inbox takes an id once, from any worker
            "text": self.plan.question,
            "rerun": self.plan.run,
        }
        question = self.request.question.model_copy(update=changes)
        return self.request.model_copy(update={"question": question, "asked_at": now})


class Baseline(Frozen):
    """The rows of the latest run whose queries all worked, by the query's position."""

    at: float
    rights: Rights
    results: dict[int, QueryResult]


class LastRun(Record):
    """A schedule's latest run, which the next one is compared with."""

    id: str  # the id of the run's question
    at: float
    outcome: RunOutcome
    holds: bool | None = None  # what an alert's latest check that worked found
    baseline: Baseline | None = None
    found: Found | None = None  # kept for a worker that takes the run over


class Status(NamedTuple):
    """A schedule, with its next and its last run."""

    schedule: Schedule
    next_run: float | None  # None while it is paused
    last_run: LastRun | None


class Schedules:
    """Keeps schedules in Redis, and queues their runs. The caller checks who may change one."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def save(self, destination: str, plan: Plan) -> None:
        """`destination` is the JSON of a Request that starts a new thread. Safe to repeat."""
        here = Request.load(destination).without_content()
        request = Request.load(plan.destination).without_content() if plan.destination else here
        schedule = Schedule(
            plan=plan.model_copy(update={"destination": None}),
            request=request.with_question(asker=here.question.asker),
            made_in=here.question.place,
            member=request.question.asker if plan.destination else "",
        )
        others = [each for each in await self.listed(request.question.place) if each != schedule]
        if len(others) >= _MOST_IN_A_PLACE:
            raise TooManySchedules(_MOST_IN_A_PLACE)
        await self._redis.hset(_ALL, schedule.id, schedule.dump())
        await self.resume(schedule)

    async def get(self, schedule_id: str) -> Schedule | None:
        stored = await self._redis.hget(_ALL, schedule_id)
        return Schedule.load(stored) if stored else None

    async def listed(self, place: str | None) -> list[Schedule]:
        """The schedules that post in a place or were made in it, or all if `place` is None."""
        every = map(Schedule.load, await self._redis.hvals(_ALL))
        found = (
            each for each in every if place in (None, each.request.question.place, each.made_in)
        )
        return sorted(found, key=lambda each: each.request.asked_at)

    async def statuses(self, place: str | None) -> list[Status]:
        """As `listed`, with each one's next and last run."""
        return [await self.status(each) for each in await self.listed(place)]

    async def status(self, schedule: Schedule) -> Status:
        async with self._redis.pipeline() as pipe:
            pipe.zscore(_DUE, schedule.id)
            pipe.hget(_LAST, schedule.id)
            due, last = await pipe.execute()
        return Status(schedule, due, LastRun.load(last) if last else None)

    async def pause(self, schedule_id: str) -> None:
        await self._redis.zrem(_DUE, schedule_id)

    async def resume(self, schedule: Schedule) -> None:
        """The runs that it missed while it was paused are not made up."""
        due = schedule.plan.timing.next_after(time.time())
        await self._redis.eval(_RESUME, 0, schedule.id, repr(due))

    async def run_now(self, schedule: Schedule, inbox: Inbox, token: str) -> None:
        """Queues one extra run for each distinct `token`, even while the schedule is paused."""
        name = f"now:{hashlib.sha256(token.encode()).hexdigest()[:12]}"
        await self._queue(schedule, name, inbox, time.time())

    async def remove(self, schedule_id: str) -> None:
        async with self._redis.pipeline() as pipe:
            pipe.hdel(_ALL, schedule_id)
            pipe.hdel(_LAST, schedule_id)
            pipe.zrem(_DUE, schedule_id)
            await pipe.execute()

    async def record(
        self, schedule_id: str, run: LastRun, before: LastRun | None
    ) -> LastRun | None:
        """Stores the run if `before` is still the latest. Returns whichever is the latest then.

        So when two workers make the same run, both go on with what the first one found.
        """
        arguments = (schedule_id, before.id if before else "", run.dump())
        stored = await self._redis.eval(_RECORD, 0, *arguments)
        return LastRun.load(stored) if stored else None

    async def fire(self, inbox: Inbox, now: float) -> None:
        """Queues one run of each schedule that is due, however many runs it has missed."""
        due = await self._redis.zrangebyscore(_DUE, 0, now, withscores=True)
        for schedule_id, at in cast(list[tuple[bytes, float]], due):
            try:
                schedule = await self.get(schedule_id.decode())
            except NewerFormatError:
                continue  # a newer worker will fire it
            if schedule is None:
                continue  # removed just now
            timing = schedule.plan.timing
            await self._queue(schedule, f"{max(at, timing.last_due(now)):.0f}", inbox, now)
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

    async def _queue(self, schedule: Schedule, name: str, inbox: Inbox, now: float) -> None:
        # In a queue of their own, a schedule's runs are made in order and hold up nothing else.
        await inbox.submit(schedule.run(name, now), queue=f"schedule:{schedule.id}")
