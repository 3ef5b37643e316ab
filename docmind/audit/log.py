"""The audit log in Redis: an expiring key for each question, and an index of them by time."""

import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from typing import cast

from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from config.records import FORMAT
from config.secrets import Redactor
from config.settings import Settings
from docmind.audit.cost import PriceList
from docmind.audit.entry import AuditedCall, AuditEntry, AuditRecord, Feedback, Rating
from docmind.audit.names import Names
from docmind.audit.outcome import Outcome
from graph.answer import Answer, Step
from graph.question import Question
from tools.text import shorten

_INDEX, _ENTRY, _MARKS = "docmind:audit", "docmind:audit:q:", "docmind:audit:m:"
_MARKED = "docmind:audit:marked"  # sorted set: the ids whose marks changed lately → when
_MARKED_SECONDS = 60 * 60
_PAGE = 500
_MOST_CHARS = 20_000

# Keys expire by themselves. This trims the index, and erases what a longer retention left.
# The index's expiry is never shortened, because older entries can only be found through it.
_RECORD = f"""
local old = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, {_PAGE})
for _, id in ipairs(old) do redis.call('DEL', '{_ENTRY}' .. id, '{_MARKS}' .. id) end
if #old > 0 then
    redis.call('ZREM', KEYS[1], unpack(old))
    redis.call('ZREM', '{_MARKED}', unpack(old))
end
local id, at, life = ARGV[2], ARGV[3], ARGV[4]
if redis.call('SET', KEYS[2], ARGV[5], 'PX', life, 'NX') then
    redis.call('ZADD', KEYS[1], at, id)
    if redis.call('PTTL', KEYS[1]) < tonumber(life) then redis.call('PEXPIRE', KEYS[1], life) end
end
"""
_MARK = f"""
local life = redis.call('PTTL', KEYS[1])
if life <= 0 then return end
local marks = cjson.decode(redis.call('GET', KEYS[2]) or '{{"format":{FORMAT}}}')
if #ARGV == 0 then
    marks.undelivered = true
else
    marks.ratings = marks.ratings or {{}}
    marks.ratings[ARGV[1]] = ARGV[2]
    local reasons = marks.reasons or {{}}
    if ARGV[2] == 'up' or ARGV[3] then reasons[ARGV[1]] = ARGV[3] end
    marks.reasons = next(reasons) and reasons or nil
end
redis.call('SET', KEYS[2], cjson.encode(marks), 'PX', life)
local now = redis.call('TIME')[1]
redis.call('ZREMRANGEBYSCORE', '{_MARKED}', 0, now - {_MARKED_SECONDS})
redis.call('ZADD', '{_MARKED}', now, string.sub(KEYS[1], {len(_ENTRY) + 1}))
redis.call('PEXPIRE', '{_MARKED}', math.min(life, {_MARKED_SECONDS * 1000}))
"""


class AuditLog:
    """Writes and reads audit records, masking secrets and applying the retention period."""

    def __init__(
        self, redis: Redis, settings: Settings, clock: Callable[[], float] = time.time
    ) -> None:
        self._redis = redis
        self._retention_seconds = settings.docmind_audit_days * 24 * 60 * 60
        self._clock = clock
        self._redact = Redactor(settings)
        self.prices = PriceList(settings)
        self.names = Names(redis, settings)
        self._mark = redis.register_script(_MARK)

    async def record(
        self,
        question: Question,
        answer: Answer,
        *,
        profile: str | None,
        outcome: Outcome,
        seconds: float,
        steps: Sequence[Step],
        within: Pipeline | None = None,
    ) -> None:
        """Stores the question's entry, at once or as a part of the transaction `within`.

        A repeated call leaves the first entry unchanged.
        """
        now, decision = round(self._clock(), 3), question.decision
        opened = answer.pause.id if answer.pause else None
        entry = AuditEntry(
            at=now,
            user=question.asker,
            place=question.place,
            thread=question.thread_id,
            profile=profile,
            question=self._masked(question.text),
            decision=("yes" if decision.yes else "no") if decision else None,
            pause=decision.pause if decision else opened,
            schedule=question.rerun.schedule if question.rerun else None,
            outcome=outcome,
            # Only a refusal's text is kept, because any other error may quote a row.
            reason=self._masked(answer.error) or None if outcome == "refused" else None,
            seconds=round(seconds, 3),
            calls=tuple(self._call(step.tool, step) for step in steps if step.tool is not None),
            model_calls=sum(step.asked_model for step in steps),
            tokens_in=sum(step.tokens_in for step in steps),
            tokens_out=sum(step.tokens_out for step in steps),
            unverified=len(answer.unverified),
            cost=self.prices.cost(steps),
        )
        keys = _INDEX, _ENTRY + question.id
        oldest, life = now - self._retention_seconds, math.ceil(self._retention_seconds * 1000)
        # For a registered script, a pipeline would first ask Redis whether it has it.
        client = self._redis if within is None else within
        await client.eval(_RECORD, len(keys), *keys, oldest, question.id, now, life, entry.pack())

    async def rate(self, question_id: str, user: str, rating: Rating, reason: str = "") -> None:
        """A reason stays until its author gives another one, or rates the answer up."""
        why = [self._masked(reason)] if reason and rating == "down" else []
        await self._mark([_ENTRY + question_id, _MARKS + question_id], [user, rating, *why])

    async def undelivered(self, question_id: str) -> None:
        await self._mark([_ENTRY + question_id, _MARKS + question_id])

    async def read(self, since: float = 0, until: float = math.inf) -> AsyncIterator[AuditRecord]:
        """Yields records from `since` up to but excluding `until`, newest first. Erases none."""
        since = max(since, self.oldest)
        edge, seen = f"({until}", set[bytes]()  # two pages may share the ids at the edge
        while True:
            listed = await self._redis.zrevrangebyscore(
                _INDEX, edge, since, start=0, num=_PAGE + len(seen), withscores=True
            )
            page = cast(list[tuple[bytes, float]], listed)
            if not (ids := [id.decode() for id, _ in page if id not in seen]):
                return
            for record in await self.get(ids):
                yield record
            last = page[-1][1]
            edge, seen = str(last), {id for id, at in page if at == last}

    async def get(self, ids: Sequence[str]) -> list[AuditRecord]:
        """The records that are still kept, in the order of `ids`."""
        found = [
            AuditRecord(id, AuditEntry.unpack(entry), Feedback.load(marks) if marks else Feedback())
            for id, entry, marks in await self.stored(ids)
        ]
        names = await self.names.of(each.entry.user for each in found)
        return [
            each._replace(entry=each.entry.model_copy(update={"name": names.get(each.entry.user)}))
            for each in found
            if each.entry.at >= self.oldest
        ]

    @property
    def oldest(self) -> float:
        """The time before which records count as erased."""
        return self._clock() - self._retention_seconds

    async def stored(self, ids: Sequence[str]) -> list[tuple[str, bytes, bytes | None]]:
        """Each id with its packed entry and its marks, for reading many at once."""
        keys = [kind + id for id in ids for kind in (_ENTRY, _MARKS)]
        found = cast(list[bytes | None], await self._redis.mget(keys) if keys else [])
        together = zip(ids, found[::2], found[1::2], strict=True)
        return [(id, entry, marks) for id, entry, marks in together if entry]

    async def latest_ids(self, since: float, most: int) -> list[str]:
        """Newest first."""
        ids = await self._redis.zrevrangebyscore(_INDEX, math.inf, since, start=0, num=most)
        return [id.decode() for id in cast(list[bytes], ids)]

    async def count(self, since: float) -> int:
        return await self._redis.zcount(_INDEX, since, math.inf)

    async def lately_marked(self) -> list[str]:
        """The ids of the answers that were rated, or not delivered, in the last hour."""
        return [id.decode() for id in cast(list[bytes], await self._redis.zrange(_MARKED, 0, -1))]

    def _call(self, tool: str, step: Step) -> AuditedCall:
        return AuditedCall(
            tool=self._masked(tool),
            input=self._masked(step.input),
            outcome=step.outcome or ("failed" if step.failed else "ok"),
            reason=self._masked(step.reason) or None,
            rows=step.rows,
            source=self._masked(step.source) or None,
            seconds=round(step.seconds, 3),
        )

    def _masked(self, text: str | None) -> str:
        return shorten(self._redact(text or ""), _MOST_CHARS, len)
