"""What the company has written down for the bot: its glossary, and queries known to be right."""

from typing import NamedTuple

from redis.asyncio import Redis

from config.access import Rights
from config.file import ConfigFile, Verified
from config.records import Record
from graph.context.question_matching import wording_of, words_of

_MOST_EXAMPLES = 3
_LEAST_OVERLAP = 0.34
_WITHOUT_PROFILE = "docmind:verified"


class SavedQuery(Record):
    """A verified query that an admin saved from the chat."""

    question: str
    sql: str
    by: str
    for_everyone: bool = False  # it was saved while there were no profiles


class Relevant(NamedTuple):
    """The glossary terms and verified queries that bear on one question."""

    terms: dict[str, str]
    examples: list[Verified]
    exact: Verified | None  # the question is this one, word for word

    def without_exact(self) -> "Relevant":
        return Relevant(self.terms, [each for each in self.examples if each != self.exact], None)


class Knowledge:
    """The glossary and verified queries that one profile is given."""

    def __init__(self, file: ConfigFile, redis: Redis, profile: str) -> None:
        self._file = file
        self._profile = profile
        # A hash: the question's wording → SavedQuery. Each profile has its own, since a query's
        # literals may be values that only its profile can read.
        self._saved = f"{_WITHOUT_PROFILE}:{profile}".removesuffix(":")
        self._redis = redis

    async def verified(self) -> dict[str, Verified]:
        """Every verified query, by the wording of its question."""
        inherited = [each for each in await self._unprofiled() if self._inherits(each)]
        saved = [*inherited, *map(SavedQuery.load, await self._redis.hvals(self._saved))]
        known = [Verified(question=each.question, sql=each.sql) for each in saved]
        # The file's come last, so that they win.
        return {wording_of(each.question): each for each in [*known, *self._file.verified]}

    async def withheld(self) -> list[SavedQuery]:
        """The queries that were saved outside any profile, and that this one is not given."""
        given = await self.verified()
        return [each for each in await self._unprofiled() if wording_of(each.question) not in given]

    async def _unprofiled(self) -> list[SavedQuery]:
        stored = await self._redis.hvals(_WITHOUT_PROFILE) if self._profile else []
        return [SavedQuery.load(each) for each in stored]

    def _inherits(self, query: SavedQuery) -> bool:
        return query.for_everyone or self._file.rights(self._profile).shows(Rights())

    async def relevant(self, question: str) -> Relevant:
        verified = await self.verified()
        asked = set(words_of(question))
        scored = sorted(
            (-_overlap(asked, set(words_of(each.question))), wording)
            for wording, each in verified.items()
        )
        examples = [verified[w] for score, w in scored[:_MOST_EXAMPLES] if -score >= _LEAST_OVERLAP]
        return Relevant(self._terms(question), examples, verified.get(wording_of(question)))

    async def save(self, question: str, sql: str, by: str) -> None:
        record = SavedQuery(question=question, sql=sql, by=by, for_everyone=not self._file.profiles)
        await self._redis.hset(self._saved, wording_of(question), record.dump())

    async def withdraw(self, question: str) -> bool:
        """False when docmind.toml still verifies the question."""
        if not await self._redis.hdel(self._saved, wording_of(question)):
            for each in filter(self._inherits, await self._unprofiled()):
                if wording_of(each.question) == wording_of(question):
                    await self._redis.hdel(_WITHOUT_PROFILE, wording_of(question))
        return all(
            wording_of(each.question) != wording_of(question) for each in self._file.verified
        )

    def _terms(self, question: str) -> dict[str, str]:
        """The terms that the question uses, and those that their definitions use."""
        found: dict[str, str] = {}
        texts = [question]
        for text in texts:
            said, folded = set(words_of(text)), wording_of(text)
            for term, meaning in self._file.glossary.items():
                needed = set(words_of(term))
                used = needed <= said if needed else wording_of(term) in folded.split()
                if term not in found and (
                    used or (not term.isascii() and wording_of(term) in folded)
                ):
                    found[term] = meaning.means
                    texts.append(meaning.means)
        return found


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
