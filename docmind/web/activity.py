"""A copy of the audit log as a table in memory, so that the page can sum and search it at once."""

import asyncio
import io
import json
import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import json as arrow_json

from config.records import FORMAT
from docmind.audit.entry import unpacked
from docmind.audit.log import AuditLog

log = logging.getLogger(__name__)

Table = Any  # a pandas DataFrame, indexed by the questions' ids, newest first

MOST_RECORDS = 500_000

# The ids of scheduled runs, pressed options and the yes or no that may follow one. Their text may
# be the model's, written after it had read rows.
NOT_TYPED = ("schedule:", "choice:", "decision:")

_BATCH = 10_000  # few enough that neither Redis nor the event loop is held up
_REFRESH_SECONDS = 30
_OVERLAP_SECONDS = 60  # a slow worker may store a record after later ones
_TEXTS = ("user", "outcome", "question", "decision")
_COUNTS = ("format", "tokens_in", "tokens_out", "unverified")
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in _TEXTS),
        *((name, pa.int64()) for name in _COUNTS),
        *((name, pa.float64()) for name in ("at", "seconds", "cost")),
    ]
)


class ActivityIndex:
    """Reads each record once, and afterwards only what is new. Redis remains the only source."""

    def __init__(self, audit: AuditLog) -> None:
        self._audit = audit
        self._lock = asyncio.Lock()
        self._table = _parse([])
        self._unreadable: set[str] = set()  # listed, but expired or from a newer DocMind

    async def table(self) -> Table:
        """The table, brought up to date. The caller must not change it."""
        # A visitor who stops waiting must not throw away what has been read so far.
        return await asyncio.shield(self._refreshed())

    async def keep_fresh(self) -> None:
        while True:
            try:
                await self._refreshed()
            except Exception:
                log.exception("the audit log could not be read")
            await asyncio.sleep(_REFRESH_SECONDS)

    async def _refreshed(self) -> Table:
        async with self._lock:
            audit, oldest, table = self._audit, self._audit.oldest, self._table
            newest = float(table["at"].iloc[0]) if len(table) else oldest
            ids = await audit.latest_ids(max(newest - _OVERLAP_SECONDS, oldest), MOST_RECORDS)
            marked = await audit.lately_marked()
            table = await self._with([*self._missing(table, ids), *marked], table, oldest)
            expected = min(await audit.count(oldest), MOST_RECORDS)
            if len(table) + len(self._unreadable) != expected and len(table) < MOST_RECORDS:
                # Records were imported or erased, or a worker's clock is far off.
                ids = await audit.latest_ids(oldest, MOST_RECORDS)
                self._unreadable &= set(ids)
                table = table[among(table.index, ids)]
                table = await self._with(self._missing(table, ids), table, oldest)
            self._table = table
            return table

    def _missing(self, table: Table, ids: list[str]) -> list[str]:
        known = among(ids, table.index)
        return [
            id for id, has in zip(ids, known, strict=True) if not (has or id in self._unreadable)
        ]

    async def _with(self, ids: list[str], table: Table, oldest: float) -> Table:
        ids, parts = list(dict.fromkeys(ids)), []
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            parts.append(await asyncio.to_thread(_parse, await self._audit.stored(batch)))
            if len(parts[-1]) < len(batch):
                self._unreadable |= set(batch) - set(parts[-1].index)
        return await asyncio.to_thread(_merged, table, parts, oldest)


def among(ids: Any, others: Any) -> Any:
    """For each id, whether `others` has it. pandas' own `isin` takes a second for 100,000."""
    texts = partial(pa.array, type=pa.large_string())
    return np.asarray(compute.is_in(texts(ids), value_set=texts(others)), dtype=bool)


def _parse(stored: Sequence[tuple[str, bytes, bytes | None]]) -> Table:
    lines = io.BytesIO(b"\n".join(unpacked(entry) for _, entry, _ in stored))
    options = arrow_json.ParseOptions(_SCHEMA, unexpected_field_behavior="ignore")
    read = arrow_json.read_json(lines, parse_options=options) if stored else _SCHEMA.empty_table()
    table = read.to_pandas().fillna(dict.fromkeys((*_COUNTS, "seconds"), 0))
    table.index = pd.Index([id for id, _, _ in stored], dtype="str")
    counts = np.zeros((len(stored), 3), "int32")
    for row, (_, _, marks) in enumerate(stored):
        if marks:
            counts[row] = _count_marks(marks)
    table[["up", "down", "undelivered"]] = counts
    return table[table["format"] <= FORMAT]


def _count_marks(stored: bytes) -> tuple[int, int, int]:
    marks = json.loads(stored)
    ratings = list(marks.get("ratings", {}).values())
    return ratings.count("up"), ratings.count("down"), int(marks.get("undelivered", False))


def _merged(table: Table, parts: list[Table], oldest: float) -> Table:
    if parts:
        new = pd.concat(parts)
        table = pd.concat([new, table[~among(table.index, new.index)]])
        table = table.sort_values("at", ascending=False, kind="stable").iloc[:MOST_RECORDS]
    return table[table["at"] >= oldest] if len(table) and table["at"].iloc[-1] < oldest else table
