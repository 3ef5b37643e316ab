"""Stores each waiting question once, in its thread's queue, in the order asked."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

from redis.asyncio import Redis

from bots.platform import Request, Thread
from config.settings import Settings
from docmind.queue.access_rules import RULES_LUA, Fingerprint, RulesDiffer
from docmind.queue.leases import OWNERS, QUEUE, QUEUES, REQUEST, Lease, LeaseLost
from docmind.storage.threads import thread_key

log = logging.getLogger(__name__)

Refusal = Literal["too_long", "too_fast", "backlog"]

# After this many workers have died on a question, it runs beside few other such questions. That
# way, the questions that only happened to be on the same workers are not given up with it.
QUARANTINE_DEATHS = 3

_WAITING = "docmind:waiting"  # sorted set: question id → when it was stored
_SEEN_SECONDS = 3 * 24 * 60 * 60  # Slack may redeliver an event for a day

_JOIN = f"""
local function join(id, queue, asked_at)
  redis.call('HSET', '{REQUEST}' .. id, 'line', queue)
  redis.call('ZADD', '{QUEUE}' .. queue, asked_at, id)
  redis.call('ZADD', '{QUEUES}', 'NX', 0, queue)
end
local function record(key, thread, seconds)
  if thread == '' then return end
  -- A reply that mentions the bot can overtake the mention that began the thread.
  local known = redis.call('GET', key)
  if not known or (cjson.decode(thread).own and not cjson.decode(known).own) then
    redis.call('SET', key, thread)
  end
  redis.call('EXPIRE', key, seconds)
end
"""
_SUBMIT = f"""{_JOIN}{RULES_LUA}
local id, queue, asked_at, thread, seconds, request, refusal, per_minute, backlog = unpack(ARGV)
local key, now, gateway = '{REQUEST}' .. id, ARGV[10], ARGV[11]
if redis.call('EXISTS', key) == 1 then return {{0, redis.call('HGET', key, 'line') or ''}} end
if refusal == 'exempt' then refusal = ''
elseif refusal == '' then
  -- Count by the time of asking, so that catching up after downtime is not taken for a flood.
  redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, asked_at - 3600)
  if redis.call('ZCOUNT', KEYS[2], asked_at - 60, asked_at + 1) >= tonumber(per_minute) then
    refusal = 'too_fast'
  elseif thread ~= '' and redis.call('ZCARD', '{QUEUE}' .. queue) >= tonumber(backlog) then
    refusal = 'backlog'
  else
    redis.call('ZADD', KEYS[2], asked_at, id)
    redis.call('EXPIRE', KEYS[2], 120)
  end
end
-- A refusal gets a queue of its own, so that it is posted at once.
if refusal ~= '' then queue = 'refused:' .. id end
redis.call('HSET', key, 'request', request, 'refusal', refusal)
if gateway ~= '' then
  announce(gateway)  -- in the same step, in case Redis has lost the entry
  redis.call('HSET', key, 'rules', digest_of(gateway))
end
redis.call('ZADD', '{_WAITING}', now, id)
record(KEYS[1], thread, seconds)
join(id, queue, asked_at)
return {{1, queue}}"""
_PREPARED = f"""{_JOIN}
local id, queue, asked_at, thread, seconds, request, from, token = unpack(ARGV)
if redis.call('HGET', '{OWNERS}', from) ~= token then return 0 end
if not redis.call('ZSCORE', '{QUEUE}' .. from, id) then return 1 end
redis.call('HSET', '{REQUEST}' .. id, 'request', request, 'prepared', 1)
record(KEYS[1], thread, seconds)
if queue ~= from then
  redis.call('ZREM', '{QUEUE}' .. from, id)
  redis.call('HDEL', '{REQUEST}' .. id, 'holder')
  join(id, queue, asked_at)
end
return 1"""
_NEXT = f"""{RULES_LUA}
local queue, token, rules = unpack(ARGV)
if redis.call('HGET', '{OWNERS}', queue) ~= token then return nil end
local id = redis.call('ZRANGE', '{QUEUE}' .. queue, 0, 0)[1]
if not id then
  -- Release in this same script, or a question that arrives now would be left in a held queue.
  redis.call('HDEL', '{OWNERS}', queue)
  redis.call('ZREM', '{QUEUES}', queue)
  return nil
end
local key = '{REQUEST}' .. id
if not may_answer(key, rules) then return 'rules' end
-- Once begun it stays first, even if an earlier question is delivered late.
local first_time = redis.call('ZADD', '{QUEUE}' .. queue, 'CH', 0, id)
if (redis.call('HGET', key, 'holder') or token) ~= token then
  redis.call('HINCRBY', key, 'deaths', 1)
  redis.call('HDEL', key, 'holder')
end
if tonumber(redis.call('HGET', key, 'deaths') or 0) < {QUARANTINE_DEATHS} then
  redis.call('HSET', key, 'holder', token)
end
local fields = redis.call('HMGET', key, 'request', 'refusal', 'prepared', 'deaths')
return {{id, first_time, unpack(fields)}}"""
_FINISH = f"""
local id, queue = unpack(ARGV)
local key = '{REQUEST}' .. id
redis.call('ZREM', '{QUEUE}' .. queue, id)
redis.call('ZREM', '{_WAITING}', id)
redis.call('UNLINK', key)
redis.call('HSET', key, 'done', 1)  -- so that a redelivery is known
redis.call('EXPIRE', key, {_SEEN_SECONDS})"""
_MAY_ANSWER = f"{RULES_LUA} return may_answer('{REQUEST}' .. ARGV[1], ARGV[2])"
_STOPPED = f"""
local stopped = {{}}
for _, id in ipairs(ARGV) do
  if redis.call('HEXISTS', '{REQUEST}' .. id, 'stop') == 1 then table.insert(stopped, id) end
end
return stopped"""


@dataclass(frozen=True)
class Job:
    """A question that a worker has taken from the head of a thread queue."""

    request: Request
    refusal: Refusal | None
    prepared: bool
    deaths: int  # how many workers died while on it
    untried: bool  # no worker has begun it before


class Stored(NamedTuple):
    """The result of submitting a question."""

    new: bool
    queue: str  # empty when the question has been answered


class Inbox:
    """The questions that wait in Redis. A gateway passes its RulesPublisher's entry."""

    def __init__(self, redis: Redis, settings: Settings, gateway: str = "") -> None:
        self._gateway = gateway
        self._rules = Fingerprint(settings.file).digest
        self._may_answer = redis.register_script(_MAY_ANSWER)
        self._finish = redis.register_script(_FINISH)
        self._redis = redis
        self._settings = settings
        self._submit, self._prepared, self._next, self._stopped = (
            redis.register_script(script) for script in (_SUBMIT, _PREPARED, _NEXT, _STOPPED)
        )

    async def submit(self, request: Request, queue: str = "") -> Stored:
        """The request waits in its thread's queue, unless `queue` names another."""
        question, settings = request.question, self._settings
        too_long = len(question.text) > settings.docmind_max_question_chars
        # A button press or a scheduled run is never refused: nobody could send it again.
        refusal = "too_long" if too_long else "" if question.typed else "exempt"
        if too_long:  # it will not be asked, so it need not be kept
            request = request.with_question(text=f"{question.text[:500]}…")
        new, joined = await self._submit(
            keys=[thread_key(question.thread_id), f"docmind:rate:{question.asker}"],
            args=[
                *self._script_args(request, queue or question.thread_id),
                refusal,
                settings.docmind_questions_per_minute,
                settings.docmind_max_backlog,
                time.time(),
                self._gateway,
            ],
        )
        return Stored(bool(new), joined.decode())

    async def next(self, lease: Lease) -> Job | None:
        """The queue's first question. When there is none, the lease is released.

        Raises RulesDiffer if that question is not this worker's to answer.
        """
        while found := await self._next(args=[lease.queue, lease.token, self._rules]):
            if found == b"rules":
                raise RulesDiffer
            question_id, first_time, request, refusal, prepared, deaths = found
            with suppress(ValueError, LookupError, TypeError):
                loaded = Request.load(request)
                refused = cast(Refusal | None, refusal.decode() or None)
                untried = bool(first_time) and not prepared  # a prepared one may have moved queues
                return Job(loaded, refused, bool(prepared), int(deaths or 0), untried)
            log.error(
                "a question is missing from Redis or unreadable. Check its maxmemory-policy",
                extra={"question": question_id.decode()},
            )
            await self.finish(question_id.decode(), lease)  # the queue must go on
        lease.lost.set()
        return None

    async def check_rules(self, question_id: str) -> None:
        """Raises RulesDiffer if the gateway's rules have changed since the question was taken."""
        if not await self._may_answer(args=[question_id, self._rules]):
            raise RulesDiffer

    async def claim(self, job: Job, lease: Lease) -> None:
        """Starts a quarantined job: from now on, this worker's death counts against it."""
        await lease.check()
        await self._redis.hset(REQUEST + job.request.question.id, "holder", lease.token)

    async def prepared(self, request: Request, queue: str, lease: Lease) -> None:
        """Stores the request that the sender has prepared, and moves it to `queue`."""
        keys = [thread_key(request.question.thread_id)]
        args = [*self._script_args(request, queue), lease.queue, lease.token]
        if not await self._prepared(keys, args):
            raise LeaseLost

    async def finish(self, question_id: str, lease: Lease) -> None:
        await self._finish(args=[question_id, lease.queue])

    async def waiting(self, question_id: str) -> Request | None:
        stored = await self._redis.hget(REQUEST + question_id, "request")
        return Request.load(stored) if stored else None

    async def stop(self, question_id: str) -> None:
        await self._redis.hset(REQUEST + question_id, "stop", 1)

    async def stopped(self, question_ids: Sequence[str]) -> set[str]:
        found = await self._stopped(args=question_ids) if question_ids else []
        return {question_id.decode() for question_id in found}

    async def backlog(self) -> tuple[int, float]:
        """How many questions have no answer yet, and the oldest one's age in seconds."""
        async with self._redis.pipeline() as pipe:
            pipe.zcard(_WAITING)
            pipe.zrange(_WAITING, 0, 0, withscores=True)
            depth, oldest = await pipe.execute()
        return depth, max(time.time() - oldest[0][1], 0) if oldest else 0

    def _script_args(self, request: Request, queue: str) -> list[str | float]:
        question = request.question
        thread = Thread(starter=question.asker, own=request.own_thread)
        record = "" if request.threadless else thread.dump()
        seconds = self._settings.thread_seconds
        return [question.id, queue, request.asked_at, record, seconds, request.dump()]
