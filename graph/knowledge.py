"""What the company has written down for the bot: its glossary, and queries known to be right."""

from typing import NamedTuple

from redis.asyncio import Redis

from config.file import ConfigFile, Verified
from config.records import Record
from graph.wording import wording_of, words_of

_MOST_EXAMPLES = 3
_LEAST_OVERLAP = 0.34


class SavedQuery(Record):
    question: str
    sql: str
    by: str


class Relevant(NamedTuple):
    terms: dict[str, str]
    examples: list[Verified]
    exact: Verified | None  # the question is this one, word for word


class Knowledge:
    def __init__(self, file: ConfigFile, redis: Redis, profile: str) -> None:
        self._file = file
        # A hash: the question's wording → SavedQuery. Each profile has its own, since a query's
        # literals may be values that only its profile can read.
        self._saved = f"docmind:verified:{profile}".removesuffix(":")
        self._redis = redis

    async def relevant(self, question: str) -> Relevant:
        saved = map(SavedQuery.load, await self._redis.hvals(self._saved))
        known = [Verified(question=each.question, sql=each.sql) for each in saved]
        # The file's come last, so that they win.
        verified = {wording_of(each.question): each for each in [*known, *self._file.verified]}
        asked = set(words_of(question))
        scored = sorted(
            (-_overlap(asked, set(words_of(each.question))), wording)
            for wording, each in verified.items()
        )
        examples = [verified[w] for score, w in scored[:_MOST_EXAMPLES] if -score >= _LEAST_OVERLAP]
        return Relevant(self._terms(question), examples, verified.get(wording_of(question)))

    async def save(self, question: str, sql: str, by: str) -> None:
        record = SavedQuery(question=question, sql=sql, by=by)
        await self._redis.hset(self._saved, wording_of(question), record.dump())

    async def withdraw(self, question: str) -> bool:
        """False when docmind.toml still verifies the question."""
        await self._redis.hdel(self._saved, wording_of(question))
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
                    found[term] = meaning
                    texts.append(meaning)
        return found


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
