"""Answers, kept so that a retry posts the same one and buttons work after a restart."""

import time
from collections.abc import Awaitable, Callable
from typing import Literal, cast

from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from bots.platform import Request
from config.access import Rights
from config.messages import Language
from config.records import Record
from graph.answer import Answer
from tools.results import ResultStore

_DISLIKED_SECONDS = 90 * 24 * 60 * 60


class Answered(Record):
    """A stored answer, with its request and the rights under which it was given."""

    request: Request  # without its text
    rights: Rights
    answer: Answer  # stored without its rows


class AskedTurn(Record):
    """A turn's question and SQL, kept for ratings. It holds no rows and no answer text."""

    question_id: str
    question: str
    sql: tuple[str, ...]
    heard: bool  # it reached the graph, so later turns may build on it


class Disliked(Record):
    """A thread up to an answer that was rated down."""

    turns: tuple[AskedTurn, ...]
    at: float
    reasons: tuple[str, ...] = ()  # what people said was wrong


class AnswerStore:
    """Keeps answers and their ratings in Redis."""

    def __init__(
        self, redis: Redis, results: ResultStore, seconds: int, thread_seconds: int | None = None
    ) -> None:
        self._redis = redis
        self._results = results
        self._seconds = seconds
        self._thread_seconds = thread_seconds or seconds

    async def put(
        self,
        request: Request,
        answer: Answer,
        rights: Rights,
        also: Callable[[Pipeline], Awaitable[None]] | None = None,
    ) -> Answer:
        """Stores the answer and returns it. If the question has one already, returns that.

        `also` adds other writes to the same transaction, so that all wait for the disk once.
        """
        question = request.question
        record = Answered(
            request=request.without_content(), rights=rights, answer=answer.without_rows()
        )
        async with self._redis.pipeline() as pipe:
            pipe.set(_answer(question.id), record.dump_compressed(), ex=self._seconds, nx=True)
            pipe.sadd(_of_thread(question.thread_id), question.id)
            pipe.expire(_of_thread(question.thread_id), self._seconds)
            if answer.steps:
                pipe.set(_latest(question.thread_id), question.id, ex=self._seconds)
            # A command or a pause has nothing to rate.
            if (answer.steps or answer.error) and not answer.pause:
                asked = AskedTurn(
                    question_id=question.id,
                    question=question.text,
                    sql=tuple(result.sql for result in answer.results),
                    heard=bool(answer.steps),
                )
                pipe.rpush(_asked(question.thread_id), asked.dump_binary())
                pipe.expire(_asked(question.thread_id), self._thread_seconds)
            if also:
                await also(pipe)
            first, *_ = await pipe.execute()
        standing = None if first else await self.get(question.id)
        return standing.answer if standing else answer

    async def get(self, question_id: str) -> Answered | None:
        if not (stored := await self._redis.get(_answer(question_id))):
            return None
        given = Answered.load(stored)
        return given.model_copy(update={"answer": await given.answer.with_rows(self._results)})

    async def is_latest(self, request: Request) -> bool:
        """Whether this is the last request that the agent answered in its thread."""
        question = request.question
        return bool(await self._redis.get(_latest(question.thread_id)) == question.id.encode())

    async def latest(self, thread_id: str) -> Answered | None:
        """The last answer that the agent gave in the thread."""
        question_id = cast(bytes | None, await self._redis.get(_latest(thread_id)))
        return await self.get(question_id.decode()) if question_id else None

    async def with_language(self, request: Request, fixed: Language | None) -> Request:
        """The request with what decides its language, besides its own words."""
        question, stored = request.question, None
        if not fixed and (latest := await self._redis.get(_latest(question.thread_id))):
            stored = await self._redis.get(_answer(cast(bytes, latest).decode()))
        language = Answered.load(stored).answer.language if stored else question.thread_language
        return request.with_question(fixed_language=fixed, thread_language=language)

    async def turns_up_to(self, given: Answered) -> tuple[AskedTurn, ...]:
        """The answer's turn, after the earlier ones of its conversation. None after `new`."""
        question = given.request.question
        thread = await self._redis.lrange(_asked(question.thread_id), 0, -1)
        return _up_to(question.id, cast(list[bytes], thread))

    async def rate(
        self, question_id: str, user: str, rating: Literal["up", "down"], reason: str = ""
    ) -> None:
        if not (stored := await self._redis.get(_answer(question_id))):
            return
        thread_id, field = Answered.load(stored).request.question.thread_id, f"{question_id} {user}"

        async def record(pipe: Pipeline) -> None:
            turns = _up_to(
                question_id, cast(list[bytes], await pipe.lrange(_asked(thread_id), 0, -1))
            )
            pipe.multi()  # type: ignore[no-untyped-call]
            pipe.hset(_ratings(question_id), user, rating)
            pipe.expire(_ratings(question_id), self._seconds)
            if rating == "up":
                pipe.hdel(_disliked(thread_id), field)
            elif turns:
                disliked = Disliked(
                    turns=turns, at=time.time(), reasons=(reason,) if reason else ()
                )
                # A second press, with no reason, leaves the reason that was given before.
                (pipe.hset if reason else pipe.hsetnx)(_disliked(thread_id), field, disliked.dump())
                pipe.expire(_disliked(thread_id), _DISLIKED_SECONDS)

        # Watched, so that a rating cannot bring back what is being forgotten.
        await self._redis.transaction(record, _asked(thread_id))

    async def disliked(self) -> list[Disliked]:
        """Each answer that someone rates down, once, oldest first."""
        found = [
            Disliked.load(stored)
            async for key in self._redis.scan_iter(_disliked("*"), count=1000)
            for stored in await self._redis.hvals(key)
        ]
        found.sort(key=lambda each: each.at)
        merged: dict[str, Disliked] = {}
        for each in found:
            first = merged.setdefault(question_id := each.turns[-1].question_id, each)
            reasons = tuple(dict.fromkeys([*first.reasons, *each.reasons]))
            merged[question_id] = each.model_copy(update={"reasons": reasons})
        return list(merged.values())

    async def reset(self, thread_id: str) -> None:
        """Starts a new conversation. Earlier answers keep their buttons and ratings."""
        await self._redis.unlink(_asked(thread_id), _latest(thread_id))

    async def forget(self, thread_id: str) -> None:
        """Erases the thread's answers, their rows, and what their ratings kept."""
        for member in cast(set[bytes], await self._redis.smembers(_of_thread(thread_id))):
            question_id = member.decode()
            if stored := await self._redis.get(_answer(question_id)):
                await self._results.delete(Answered.load(stored).answer.result_ids)
            await self._redis.unlink(_answer(question_id), _ratings(question_id))
        await self._redis.unlink(_of_thread(thread_id), _disliked(thread_id))
        await self.reset(thread_id)


def _up_to(question_id: str, thread: list[bytes]) -> tuple[AskedTurn, ...]:
    earlier: dict[str, AskedTurn] = {}  # by id, since a retry adds its turn again
    for turn in map(AskedTurn.load, thread):
        if turn.question_id == question_id:
            return (*earlier.values(), turn)
        if turn.heard:
            earlier.setdefault(turn.question_id, turn)
    return ()


def _answer(question_id: str) -> str:
    return f"docmind:answer:{question_id}"


def _ratings(question_id: str) -> str:
    return f"docmind:ratings:{question_id}"


def _of_thread(thread_id: str) -> str:
    return f"docmind:answers:{thread_id}"


def _latest(thread_id: str) -> str:
    return f"docmind:answered:{thread_id}"


def _asked(thread_id: str) -> str:
    return f"docmind:asked:{thread_id}"


def _disliked(thread_id: str) -> str:
    return f"docmind:disliked:{thread_id}"
