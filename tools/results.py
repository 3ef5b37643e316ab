"""What tools find. Rows are kept apart from the thread, and for a shorter time."""

from collections.abc import Sequence
from typing import Literal

from redis.asyncio import Redis

from config.records import Frozen, Record

Cell = str | None  # PostgreSQL's own text for a value; None is NULL


class Column(Frozen):
    name: str
    kind: Literal["number", "time", "text"] = "text"


class QueryResult(Record):
    sql: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    truncated: bool = False  # the query had more rows than these


class Evidence(Frozen):
    """A tool message's artifact, as a dict: where the facts came from and where the rows are."""

    sources: tuple[str, ...] = ()
    result_id: str | None = None
    rows: int | None = None  # how many were fetched
    truncated: bool = False  # the query had more rows than were fetched
    row_security: tuple[str, ...] = ()  # tables of which the database may have hidden some rows
    quoted: bool = False  # passages or pages: each is a source only if the answer rests on it


class ResultStore:
    def __init__(self, redis: Redis, seconds: int) -> None:
        self._redis = redis
        self._seconds = seconds

    async def put(self, result_id: str, result: QueryResult) -> None:
        await self._redis.set(_key(result_id), result.dump(), ex=self._seconds)

    async def get(self, result_ids: Sequence[str]) -> tuple[QueryResult, ...]:
        """The results that have not expired, in order."""
        stored = await self._redis.mget(map(_key, result_ids)) if result_ids else []
        return tuple(QueryResult.load(each) for each in stored if each)

    async def delete(self, result_ids: Sequence[str]) -> None:
        if result_ids:
            await self._redis.unlink(*map(_key, result_ids))


def _key(result_id: str) -> str:
    return f"docmind:result:{result_id}"
