"""Notes: what people have asked the bot to remember, and the proposals that wait for an admin."""

import hashlib
import re
import time
import unicodedata
from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar, cast

from pydantic import AfterValidator, Field
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from config.records import Record, Text

T = TypeVar("T")

MOST_NOTE_CHARS = 1000

_ENDED_SECONDS = 90 * 24 * 60 * 60


def _as_shown(text: str) -> str:
    """One line with no invisible characters, so that the model reads just what people approved."""
    line = " ".join(text.split())
    line = "".join(each for each in line if unicodedata.category(each) not in ("Cc", "Cf", "Co"))
    line = re.sub("`{3,}", "`", re.sub("[\ufe00-\ufe0f\U000e0100-\U000e01ef]", "", line)).strip()
    if not 0 < len(line) <= MOST_NOTE_CHARS:
        raise ValueError(f"a note should have 1 to {MOST_NOTE_CHARS:,} characters")
    return line


NoteText = Annotated[Text, AfterValidator(_as_shown)]


class Note(Record):
    """One rule or fact, with who gave it, when and where."""

    id: str
    text: Text
    by: str
    at: float = Field(default_factory=time.time)
    thread: str = ""  # empty if it did not come from a conversation
    replaces: str | None = None  # the id of the note that ends when this one applies
    approved_by: str | None = None  # the admin who said yes; until then it is a proposal


def note_id(seed: str) -> str:
    """A short id that people can type. The same seed gives the same id, so a retry adds nothing."""
    return hashlib.sha256(seed.encode()).hexdigest()[:8]


class NoteStore:
    """One profile's notes and proposals. The caller decides who may change them."""

    def __init__(self, redis: Redis, profile: str) -> None:
        self._redis = redis
        self._key = f"docmind:notes:{profile}"  # a hash: id → Note

    async def notes(self) -> list[Note]:
        """The notes that apply, oldest first."""
        return [each for each in await self._all() if each.approved_by]

    async def proposals(self) -> list[Note]:
        """The notes that wait for an admin, oldest first."""
        return [each for each in await self._all() if not each.approved_by]

    async def get(self, id: str) -> Note | None:
        stored = await self._redis.hget(self._key, id)
        return Note.load(stored) if stored else None

    async def add(self, note: Note, *, again: bool = False) -> bool:
        """Stores a note, or a proposal if nobody has approved it. False if its id is known.

        An id stays known after its note has ended, so that a retry cannot bring the note back.
        With `again`, as in an import, the note is stored whatever its id has held.
        """

        async def store(pipe: Pipeline) -> bool:
            if not again and await self._is_known(pipe, note.id):
                return False
            self._write(pipe, note)
            return True

        return await self._once(note.id, store)

    async def accept(self, id: str, admin: str) -> Note | None:
        """Applies a proposal. None if it is not waiting, because someone has decided it."""
        return await self._decide(id, admin)

    async def reject(self, id: str) -> Note | None:
        """Drops a proposal. None if it is not waiting, because someone has decided it."""
        return await self._decide(id, None)

    async def decline(self, id: str) -> bool:
        """Keeps an offered note from being added later. False if it has been decided already."""

        async def decline(pipe: Pipeline) -> bool:
            if await self._is_known(pipe, id):
                return False
            pipe.multi()  # type: ignore[no-untyped-call]
            self._end(pipe, id)
            return True

        return await self._once(id, decline)

    async def remove(self, id: str) -> bool:
        """Ends a note or a proposal. False if there is none with this id."""
        async with self._redis.pipeline() as pipe:
            self._end(pipe, id)
            removed, _ = await pipe.execute()
        return bool(removed)

    async def _decide(self, id: str, approved_by: str | None) -> Note | None:
        async def decide(pipe: Pipeline) -> Note | None:
            stored = await pipe.hget(self._key, id)
            if not stored or (proposal := Note.load(stored)).approved_by:
                return None
            if approved_by is None:
                pipe.multi()  # type: ignore[no-untyped-call]
                self._end(pipe, id)
                return proposal
            note = proposal.model_copy(update={"approved_by": approved_by})
            self._write(pipe, note)
            return note

        return await self._once(id, decide)

    async def _once(self, id: str, change: Callable[[Pipeline], Awaitable[T]]) -> T:
        """Of two people who decide one note at once, the second sees what the first did."""
        keys = (self._key, self._ended(id))
        return cast(T, await self._redis.transaction(change, *keys, value_from_callable=True))

    async def _is_known(self, pipe: Pipeline, id: str) -> bool:
        return bool(await pipe.hexists(self._key, id) or await pipe.exists(self._ended(id)))

    def _write(self, pipe: Pipeline, note: Note) -> None:
        pipe.multi()  # type: ignore[no-untyped-call]
        if note.approved_by and note.replaces:
            self._end(pipe, note.replaces)
        pipe.hset(self._key, note.id, note.dump())

    def _end(self, pipe: Pipeline, id: str) -> None:
        pipe.hdel(self._key, id)
        pipe.set(self._ended(id), 1, ex=_ENDED_SECONDS)

    def _ended(self, id: str) -> str:
        return f"docmind:ended-note:{id}"

    async def _all(self) -> list[Note]:
        stored = await self._redis.hvals(self._key)
        return sorted(map(Note.load, stored), key=lambda each: (each.at, each.id))
