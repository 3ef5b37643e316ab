"""What the page shows of a person's conversations. It is to the page what a channel is to Slack."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

from redis.asyncio import Redis

from bots.platform import Request
from bots.web.person import WebAddress
from config.records import Record, Text
from graph.answer import Answer, Step
from tools.text import shorten

_MOST_TITLE = 100
_STATUS_SECONDS = 60 * 60

# A conversation is a hash. A question adds the fields "asked ID", "answer ID" and its marks.
# Writing an answer or a rating must not bring back a conversation that has been erased.
_ADD_TO_TURN = """
if redis.call('HEXISTS', KEYS[1], 'asked ' .. ARGV[2]) == 1 then
    redis.call(ARGV[4], KEYS[1], ARGV[1] .. ' ' .. ARGV[2], ARGV[3])
end"""


class Asked(Record):
    """What the person said, or pressed."""

    id: str
    at: float
    text: Text
    files: tuple[Text, ...] = ()
    yes: bool | None = None  # set if it answers a request for approval
    scheduled: bool = False


class Posted(Record):
    """An answer's text. Its rows and steps are in the answer store, and expire sooner.

    One empty step stays if there were any, which tells the agent's answer from a command's.
    """

    answer: Answer


class TranscriptTurn(NamedTuple):
    """A question and, once it is posted, its answer."""

    asked: Asked
    answer: Answer | None
    rating: str | None
    decided: str | None  # Markdown: what came of a yes or no that starts no new turn


class Transcripts:
    """Keeps each person's conversations in Redis. Every write is safe to repeat."""

    def __init__(self, redis: Redis, seconds: int) -> None:
        self._redis = redis
        self._seconds = seconds
        self._add_to_turn = redis.register_script(_ADD_TO_TURN)

    async def add_question(self, request: Request) -> None:
        address, question, now = WebAddress.of(request), request.question, time.time()
        asked = Asked(
            id=question.id,
            at=request.asked_at,
            text=question.text,
            files=tuple(file.name for file in question.files),
            yes=question.decision.yes if question.decision else None,
            scheduled=question.rerun is not None,
        )
        key, index = _conversation(address), _index(address.owner)
        async with self._redis.pipeline() as pipe:
            pipe.hsetnx(key, f"asked {asked.id}", asked.dump())
            pipe.hsetnx(key, "title", shorten(asked.text or ", ".join(asked.files), _MOST_TITLE))
            pipe.zadd(index, {address.key: now})
            pipe.zremrangebyscore(index, 0, now - self._seconds)
            pipe.expire(key, self._seconds)
            pipe.expire(index, self._seconds)
            await pipe.execute()

    async def add_answer(self, request: Request, answer: Answer) -> None:
        steps = tuple(Step(node=step.node, state=step.state) for step in answer.steps[:1])
        posted = Posted(answer=answer.without_rows().model_copy(update={"steps": steps})).dump()
        keys = [_conversation(WebAddress.of(request))]
        await self._add_to_turn(keys, ["answer", request.question.id, posted, "HSETNX"])

    async def mark(
        self, address: WebAddress, question_id: str, kind: Literal["rating", "decided"], value: str
    ) -> None:
        await self._add_to_turn([_conversation(address)], [kind, question_id, value, "HSET"])

    async def turns(self, address: WebAddress) -> list[TranscriptTurn]:
        """Oldest first."""
        stored = cast(dict[bytes, bytes], await self._redis.hgetall(_conversation(address)))
        turns = []
        for asked in (Asked.load(each) for name, each in stored.items() if name[:6] == b"asked "):
            fields = (f"{kind} {asked.id}".encode() for kind in ("answer", "rating", "decided"))
            posted, *marks = (stored.get(field, b"").decode() or None for field in fields)
            turns.append(
                TranscriptTurn(asked, Posted.load(posted).answer if posted else None, *marks)
            )
        return sorted(turns, key=lambda turn: turn.asked.at)

    async def titles(self, owner: str, most: int) -> dict[str, str]:
        """The person's latest conversations, by key, newest first."""
        listed = cast(Sequence[bytes], await self._redis.zrevrange(_index(owner), 0, most - 1))
        keys = [key.decode() for key in listed]
        async with self._redis.pipeline(transaction=False) as pipe:
            for key in keys:
                pipe.hget(_conversation(WebAddress(owner=owner, key=key)), "title")
            titles = await pipe.execute()
        return {key: title.decode() for key, title in zip(keys, titles, strict=True) if title}

    async def erase(self, address: WebAddress) -> None:
        async with self._redis.pipeline() as pipe:
            pipe.unlink(_conversation(address))
            pipe.zrem(_index(address.owner), address.key)
            await pipe.execute()

    async def set_status(self, question_id: str, status: str) -> None:
        await self._redis.set(_status(question_id), status, ex=_STATUS_SECONDS)

    async def clear_status(self, question_id: str) -> None:
        await self._redis.delete(_status(question_id))

    async def status(self, question_id: str) -> str:
        return cast(bytes, await self._redis.get(_status(question_id)) or b"").decode()


def _conversation(address: WebAddress) -> str:
    return f"docmind:web:conversation:{address.key} {address.owner}"


def _index(owner: str) -> str:
    return f"docmind:web:conversations:{owner}"


def _status(question_id: str) -> str:
    return f"docmind:web:status:{question_id}"
