"""What tools find. Rows are kept apart from the thread, and for a shorter time."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field
from redis.asyncio import Redis

from config.access import MAIN_SOURCE
from config.records import Frozen, Record
from tools.display import Display

Cell = str | None  # PostgreSQL's own text for a value; None is NULL
ColumnType = Literal["boolean", "interval"]

_ORDER = "docmind:results:order"  # a sorted set of "BYTES KEY", by the time of expiry
_BYTES = "docmind:results:bytes"  # their sum

# Room is made before the write, so that a Redis that is nearly full can take it. A small Redis
# gives results at most a quarter of its memory, whatever the setting, to leave the queue the rest.
_PUT = """
local size, budget = #ARGV[1], tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local used = tonumber(redis.call('GET', KEYS[3]) or 0)
if used + size > 1e5 then
    local info = redis.pcall('INFO', 'memory')
    local memory = type(info) == 'string' and tonumber(string.match(info, 'maxmemory:(%d+)')) or 0
    if memory > 0 then budget = math.min(budget, memory / 4) end
end
while true do
    local oldest = redis.call('ZRANGE', KEYS[2], 0, 0, 'WITHSCORES')
    if not oldest[1] then used = 0 break end
    if used + size <= budget and tonumber(oldest[2]) > now then break end
    local bytes, key = string.match(oldest[1], '(%d+) (.+)')
    redis.call('DEL', key)
    redis.call('ZREM', KEYS[2], oldest[1])
    used = used - bytes
end
redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
used = used + size * redis.call('ZADD', KEYS[2], now + ARGV[2], size .. ' ' .. KEYS[1])
redis.call('EXPIRE', KEYS[2], ARGV[2])
redis.call('SET', KEYS[3], string.format('%d', used), 'EX', ARGV[2])
"""
_DELETE = """
local size = redis.call('STRLEN', KEYS[1])
redis.call('UNLINK', KEYS[1])
if redis.call('ZREM', KEYS[2], size .. ' ' .. KEYS[1]) == 1 then
    redis.call('DECRBY', KEYS[3], size)
end
"""


class Column(Frozen):
    """The name of a result's column, and the kind of its values."""

    name: str
    kind: Literal["number", "time", "text"] = "text"
    type: ColumnType | None = None  # where its text would not tell: "f" is also a letter

    @property
    def is_amount(self) -> bool:
        return self.kind == "number" or self.type == "interval"


def type_of(sql_type: str) -> ColumnType | None:
    """A Column's type, from an engine's name for it."""
    name = sql_type.lower()
    if name == "boolean":
        return "boolean"
    return "interval" if name.partition(" ")[0] == "interval" else None


class Call(Frozen):
    """A call of a tool other than the SQL tool, which gave rows."""

    tool: str
    arguments: dict[str, Any]


class Query(Frozen):
    """All that it takes to get a result again, as a schedule or a verified question does."""

    sql: str
    source: str = MAIN_SOURCE
    display: Display = Display()
    # In the thread source: the earlier results that it reads, by table name, and the files.
    inputs: dict[str, "Query"] = Field(default_factory=dict)
    files: tuple[str, ...] = ()
    call: Call | None = None  # set if another tool gave the rows, so `sql` alone may not give them
    statements: tuple[str, ...] = ()  # all that such a tool ran, if it ran more than `sql`

    def chain(self) -> list["Query"]:
        """The queries that it rests on, in the order in which they run, and then itself."""
        return [*(step for each in self.inputs.values() for step in each.chain()), self]


class Lineage(Frozen):
    """What is true of a result, and so of every result that is computed from it."""

    tables: tuple[str, ...] = ()  # as in Evidence.sources
    row_security: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    # The earlier results that it rests on and that were cut off: their names and their rows.
    cut_off: dict[str, int] = Field(default_factory=dict)


class QueryResult(Query, Record):
    """The rows that a query returned."""

    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    truncated: bool = False  # the query had more rows than these
    lineage: Lineage = Lineage()
    name: str = ""  # its table in the thread source, such as r1; set when an answer is loaded

    @property
    def query(self) -> Query:
        return Query(**{name: getattr(self, name) for name in Query.model_fields})


class Evidence(Frozen):
    """A tool message's artifact, as a dict: where the facts came from and where the rows are."""

    sources: tuple[str, ...] = ()
    result_id: str | None = None
    rows: int | None = None  # how many were fetched
    truncated: bool = False  # the query had more rows than were fetched
    row_security: tuple[str, ...] = ()  # tables of which the database may have hidden some rows
    notices: tuple[str, ...] = ()  # Markdown in the asker's language, added under the answer
    quoted: bool = False  # passages or pages: each is a source only if the answer rests on it


class ResultStore:
    """Whole results in Redis. Each expires, and the oldest go early once `max_bytes` are used."""

    def __init__(self, redis: Redis, seconds: int, max_bytes: int = 100_000_000) -> None:
        self._redis = redis
        self._seconds = seconds
        self._max_bytes = max_bytes
        self._put = redis.register_script(_PUT)

    async def put(self, result_id: str, result: QueryResult) -> int:
        """Returns the result's length as it is stored."""
        stored = result.dump_binary()
        await self._put([_key(result_id), _ORDER, _BYTES], [stored, self._seconds, self._max_bytes])
        return len(stored)

    async def get(self, result_ids: Sequence[str]) -> tuple[QueryResult, ...]:
        """The results that are still stored, in order."""
        found = await self.by_id(result_ids)
        return tuple(found[each] for each in result_ids if each in found)

    async def by_id(self, result_ids: Sequence[str]) -> dict[str, QueryResult]:
        stored = await self._redis.mget(map(_key, result_ids)) if result_ids else []
        pairs = zip(result_ids, stored, strict=True)
        return {result_id: QueryResult.load(each) for result_id, each in pairs if each}

    async def delete(self, result_ids: Sequence[str]) -> None:
        async with self._redis.pipeline() as pipe:
            for result_id in result_ids:
                pipe.eval(_DELETE, 3, _key(result_id), _ORDER, _BYTES)
            await pipe.execute()


def _key(result_id: str) -> str:
    return f"docmind:result:{result_id}"
