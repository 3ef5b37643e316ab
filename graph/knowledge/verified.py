"""Verified queries: questions whose query is known to be right."""

import time

from redis.asyncio import Redis

from config.access import Rights
from config.file import ConfigFile
from config.messages import Message
from config.records import Record
from graph.answer import Answer
from graph.context.question_matching import wording_of
from tools.results import Query
from tools.sql.thread.notices import why_not_repeatable

_WITHOUT_PROFILE = "docmind:verified"

_SQL_TOOL = "query_sql_database"  # the registry is too heavy for a gateway to import
_SEARCHES = ("query_knowledge_base", "search_web")

_NOT_ONE_QUERY = Message("Only an answer that comes from one query of its own can be verified.")
_GOVERNED = Message(
    "This answer comes from a governed metric. Saved SQL would not follow a change to its "
    "definition in dbt, so it cannot be verified."
)
_FROM_ELSEWHERE = Message(
    "This answer drew on a file, a document or the web, so its query cannot be saved."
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


def query_to_verify(answer: Answer) -> Query:
    """The query that gives the answer's rows again in any thread. Raises NotRepeatable."""
    if any(each.call and each.call.tool == "query_metrics" for each in answer.results):
        raise NotRepeatable(_GOVERNED)
    other_rows = any(step.rows is not None and step.tool != _SQL_TOOL for step in answer.steps)
    schedules = any(step.node == "save_schedule" for step in answer.steps)
    if schedules or other_rows or not answer.results:
        raise NotRepeatable(_NOT_ONE_QUERY)
    if answer.error or answer.titles or answer.options:
        raise NotRepeatable(_NOT_ONE_QUERY)
    shown = [each for each, seen in zip(answer.results, answer.shown, strict=True) if seen]
    *others, query = (each.query for each in shown or answer.results)
    _require_repeatable(query)
    chain = {(step.source, step.sql) for step in query.chain()}
    if any((each.source, each.sql) not in chain for each in others):
        raise NotRepeatable(_NOT_ONE_QUERY)
    # The values that the query took from there would stay as they were.
    if answer.with_material or any(step.tool in _SEARCHES for step in answer.steps):
        raise NotRepeatable(_FROM_ELSEWHERE)
    return query


def can_be_verified(answer: Answer) -> bool:
    try:
        query_to_verify(answer)
    except NotRepeatable:
        return False
    return True


def _require_repeatable(query: Query) -> None:
    if why := why_not_repeatable(query):
        raise NotRepeatable(why)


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
        _require_repeatable(query)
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
