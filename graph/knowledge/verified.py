"""Verified queries: questions whose query is known to be right."""

import time

from redis.asyncio import Redis

from config.access import Rights
from config.file import ConfigFile
from config.messages import Message
from config.records import Record
from graph.context.question_matching import wording_of
from tools.results import Query

_WITHOUT_PROFILE = "docmind:verified"

_RESTS_ON_FILES = Message(
    "This query reads {files}, which exists only in this thread, so it cannot be saved. Put the "
    "data in a source, and ask again."
)


class VerifiedQuery(Query, Record):
    """A question and the query that answers it. A record of version 0.1 means the main source."""

    question: str
    by: str = ""  # the admin who saved it; empty if it comes from docmind.toml
    at: float | None = None
    for_everyone: bool = False  # it was saved while there were no profiles

    @property
    def query(self) -> Query:
        return Query(**{name: getattr(self, name) for name in Query.model_fields})


class NotRepeatable(Exception):
    """The query could not run again in another thread. `phrase` tells the admin why."""

    def __init__(self, phrase: Message) -> None:
        super().__init__(phrase("en"))
        self.phrase = phrase


def require_repeatable(query: Query) -> None:
    """Raises NotRepeatable if the query, or one that it rests on, reads a dropped file."""
    if files := dict.fromkeys(name for step in query.chain() for name in step.files):
        names = ", ".join(f"`{name.replace('`', '')}`" for name in files)
        raise NotRepeatable(_RESTS_ON_FILES.with_fields(files=names))


class VerifiedStore:
    """One profile's verified queries. The caller decides who may change them."""

    def __init__(self, file: ConfigFile, redis: Redis, profile: str) -> None:
        self._file = file
        self._profile = profile
        # A hash: the question's wording → VerifiedQuery. Each profile has its own, since a query's
        # literals may be values that only its profile can read.
        self._key = f"{_WITHOUT_PROFILE}:{profile}".removesuffix(":")
        self._redis = redis

    async def all(self) -> dict[str, VerifiedQuery]:
        """Every verified query that the profile is given, by the wording of its question."""
        inherited = filter(self._inherits, await self._unprofiled())
        in_file = (VerifiedQuery(**each.model_dump()) for each in self._file.verified)
        # The file's come last, so that they win.
        known = [*inherited, *await self.saved(), *in_file]
        return {wording_of(each.question): each for each in known}

    async def saved(self) -> list[VerifiedQuery]:
        """Those that admins saved in this very profile, in the order of their questions."""
        stored = map(VerifiedQuery.load, await self._redis.hvals(self._key))
        return sorted(stored, key=lambda each: each.question)

    async def withheld(self) -> list[VerifiedQuery]:
        """The queries that were saved outside any profile, and that this one is not given."""
        given = await self.all()
        return [each for each in await self._unprofiled() if wording_of(each.question) not in given]

    async def save(self, question: str, query: Query, by: str, at: float | None = None) -> None:
        """Replaces any saved query of the same question. Raises NotRepeatable."""
        require_repeatable(query)
        record = VerifiedQuery(
            **{name: getattr(query, name) for name in Query.model_fields},
            question=question,
            by=by,
            at=at or time.time(),
            for_everyone=not self._file.profiles,
        )
        await self._redis.hset(self._key, wording_of(question), record.dump())

    async def withdraw(self, question: str) -> bool:
        """False when docmind.toml still verifies the question."""
        wording = wording_of(question)
        if not await self._redis.hdel(self._key, wording):
            inherited = filter(self._inherits, await self._unprofiled())
            if any(wording_of(each.question) == wording for each in inherited):
                await self._redis.hdel(_WITHOUT_PROFILE, wording)
        return all(wording_of(each.question) != wording for each in self._file.verified)

    async def _unprofiled(self) -> list[VerifiedQuery]:
        stored = await self._redis.hvals(_WITHOUT_PROFILE) if self._profile else []
        return [VerifiedQuery.load(each) for each in stored]

    def _inherits(self, query: VerifiedQuery) -> bool:
        return query.for_everyone or self._file.rights(self._profile).shows(Rights())
