"""The audit log in Redis: an expiring key for each question, and an index of them by time."""

import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from typing import cast

from redis.asyncio import Redis

from config.records import FORMAT
from config.secrets import Redactor
from config.settings import Settings
from docmind.audit.entry import AuditedCall, AuditEntry, AuditRecord, Feedback, Outcome, Rating
from graph.answer import Answer, Step
from graph.question import Question

_INDEX, _ENTRY, _MARKS = "docmind:audit", "docmind:audit:q:", "docmind:audit:m:"
_PAGE = 500
_MOST_CHARS = 20_000

# Keys expire by themselves. This trims the index, and erases what a longer retention left.
# The index's expiry is never shortened, because older entries can only be found through it.
_RECORD = f"""
local old = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, {_PAGE})
for _, id in ipairs(old) do redis.call('DEL', '{_ENTRY}' .. id, '{_MARKS}' .. id) end
if #old > 0 then redis.call('ZREM', KEYS[1], unpack(old)) end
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
        self._record = redis.register_script(_RECORD)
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
    ) -> None:
        """Stores the question's entry. A repeated call leaves the first entry unchanged."""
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
        )
        await self._record(
            [_INDEX, _ENTRY + question.id],
            [
                now - self._retention_seconds,
                question.id,
                now,
                math.ceil(self._retention_seconds * 1000),
                entry.pack(),
            ],
        )

    async def rate(self, question_id: str, user: str, rating: Rating, reason: str = "") -> None:
        """A reason stays until its author gives another one, or rates the answer up."""
        why = [self._masked(reason)] if reason and rating == "down" else []
        await self._mark([_ENTRY + question_id, _MARKS + question_id], [user, rating, *why])

    async def undelivered(self, question_id: str) -> None:
        await self._mark([_ENTRY + question_id, _MARKS + question_id])

    async def read(self, since: float = 0, until: float = math.inf) -> AsyncIterator[AuditRecord]:
        """Yields records from `since` up to but excluding `until`, newest first. Erases none."""
        since = max(since, self._clock() - self._retention_seconds)
        edge, seen = f"({until}", set[bytes]()  # two pages may share the ids at the edge
        while True:
            listed = await self._redis.zrevrangebyscore(
                _INDEX, edge, since, start=0, num=_PAGE + len(seen), withscores=True
            )
            page = cast(list[tuple[bytes, float]], listed)
            if not (ids := [id.decode() for id, _ in page if id not in seen]):
                return
            keys = [kind + id for id in ids for kind in (_ENTRY, _MARKS)]
            stored = cast(list[bytes | None], await self._redis.mget(keys))
            for id, entry, marks in zip(ids, stored[::2], stored[1::2], strict=True):
                if entry:
                    yield AuditRecord(
                        id, AuditEntry.unpack(entry), Feedback.load(marks) if marks else Feedback()
                    )
            last = page[-1][1]
            edge, seen = str(last), {id for id, at in page if at == last}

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
        text = self._redact(text or "")
        return text if len(text) <= _MOST_CHARS else f"{text[:_MOST_CHARS]}…"
