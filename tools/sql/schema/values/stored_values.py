"""Samples stored values and tables' facts. Apart from query results, only these reach the model."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from tools.sql.errors import LOCK_NOT_AVAILABLE, DatabaseUnavailable, QueryFailed
from tools.sql.schema import Schema
from tools.sql.schema.tables import Table, TableColumn, Values
from tools.sql.schema.terms import STOP_WORDS, nearest, phrase_key, phrase_keys
from tools.sql.schema.values.facts import TableFacts
from tools.sql.schema.values.json_contents import SampledContents
from tools.sql.schema.values.listing import is_listable, is_searchable
from tools.sql.schema.values.profiling import documents_of, profile
from tools.sql.schema.values.sensitive_columns import is_private, without_private
from tools.sql.source import DataSource, SampleDepth

log = logging.getLogger(__name__)

_Job = tuple[Table, Literal["values", "facts"]]

# Used for every table, and the values are kept.
_BACKGROUND = SampleDepth(pages=128, values=100, seconds=2)
_SEARCH = SampleDepth(pages=1024, values=20_000, seconds=3)  # of a few columns, when asked
_FIRST_WAIT_SECONDS = 3.0
_WAIT_SECONDS = 1.0
_FRESH_SECONDS = 300
_LOCKED_SECONDS = 30  # until a sample that met a lock is repeated
_MOST_TABLES = 2000  # surveyed unasked
_PROFILED_UNASKED = 200  # in a wider schema, a table's facts are read once it is shown
_MOST_COLUMNS = 60
_MOST_SEARCHED = 12
_MOST_MATCHES = 8


@dataclass(frozen=True)
class Match:
    """A stored value that resembles a phrase, and the column that holds it."""

    table: Table
    column: TableColumn
    value: str
    likeness: float


@dataclass(frozen=True)
class ValueMatches:
    """The matches of a search for values, and whether every row was searched."""

    matches: list[Match]
    complete: bool  # every value of the columns was compared


class ValueSample:
    """The commonest values of every table at one version of the schema, as far as they are read."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.tables: dict[str, dict[str, Values]] = {}
        self.lists: dict[str, dict[str, Values]] = {}  # those that are fit for a prompt
        self.facts: dict[str, TableFacts] = {}
        self.revision = 0
        self._holders: dict[str, frozenset[str]] = defaultdict(frozenset)

    def mentions(self, text: str) -> list[frozenset[str]]:
        """For each known value in the text, the labels of the tables that hold it."""
        keys = dict.fromkeys(phrase_keys(text))
        return [holders for key in keys if (holders := self._holders.get(key))]

    def note(self, table: Table, found: dict[str, Values]) -> None:
        if self.tables.get(table.label) == found:
            return
        self.lists[table.label] = {
            column.name: found[column.name]
            for column in table.columns
            if column.name in found and is_listable(table, column, found[column.name])
        }
        seen = [value for values in found.values() for value in values.seen]
        seen += [value for column in table.columns for value in column.values + column.accepted]
        for key in set(map(phrase_key, seen)) - STOP_WORDS:
            if len(key) > 2 and not key.replace(" ", "").isdigit():
                self._holders[key] |= {table.label}
        # Last, because this runs in a thread and these two say that it is done.
        self.revision += 1
        self.tables[table.label] = found

    def note_facts(self, table: Table, facts: TableFacts | None) -> None:
        """A table that could not be read this time keeps its facts, and so the prompt its text."""
        known = self.facts.get(table.label, TableFacts())
        self.facts[table.label] = facts or known
        self.revision += self.facts[table.label] != known

    def lacks(self, job: _Job) -> bool:
        table, what = job
        return table.label not in (self.facts if what == "facts" else self.tables)


class StoredValues:
    """Samples the values of text columns in the background, and searches them."""

    def __init__(self, source: DataSource) -> None:
        self._source = source
        self._value_sample: ValueSample | None = None
        self._pending: deque[_Job] = deque()
        self._reading: asyncio.Task[None] | None = None
        self._progress = asyncio.Event()
        self._wait_until = self._fresh_until = 0.0

    async def value_sample(self, schema: Schema) -> ValueSample:
        """What is known after a short wait at most. The reading goes on in the background."""
        now = time.monotonic()
        if not self._value_sample or self._value_sample.schema is not schema:
            # Rights may have changed with the schema, so nothing is carried over.
            self._value_sample = ValueSample(schema)
            self._start(self._value_sample, now + _FIRST_WAIT_SECONDS)
        elif now > self._fresh_until and not self._pending:
            self._start(self._value_sample, now + _WAIT_SECONDS)
        value_sample = self._value_sample
        if self._reading and not self._reading.done() and now < self._wait_until:
            await asyncio.wait([self._reading], timeout=self._wait_until - now)
        return value_sample

    async def prioritize(
        self, value_sample: ValueSample, tables: Sequence[Table], profiled: Sequence[Table] = ()
    ) -> None:
        """Reads these tables' values and those tables' facts next, and waits a moment for them."""
        unread = list(filter(value_sample.lacks, _jobs(tables, profiled)))
        if not unread or value_sample is not self._value_sample:
            return
        self._pending.extendleft(reversed(unread))
        if not self._reading or self._reading.done():
            self._reading = asyncio.create_task(
                self._read(value_sample, self._pending, again=False)
            )
        with suppress(TimeoutError):
            async with asyncio.timeout(_WAIT_SECONDS):
                while any(map(value_sample.lacks, unread)):
                    self._progress.clear()
                    await self._progress.wait()

    async def of(self, table: Table, column: TableColumn) -> Values:
        """As many of the column's values as can be had cheaply, read just now."""
        if column.values:
            return Values(column.values, complete=True)
        found = await self._sample(table, [column], _SEARCH)
        return found.get(column.name, Values((), complete=False))

    def may_hold_documents(self, table: Table, column: TableColumn) -> bool:
        """Whether it holds JSON or arrays, going by its type or else by what was sampled."""
        facts = self._value_sample and self._value_sample.facts.get(table.label)
        is_typed = column.type.startswith(("json", "array", "map")) or column.type.endswith("[]")
        holds = is_typed or bool(facts and column.name in facts.documents)
        return holds and not is_private(table, column)

    async def documents(self, table: Table, column: TableColumn) -> SampledContents | None:
        """What a column of JSON or arrays holds, read just now. None if that is not cheap."""
        if self._source.rights.send_rows_to_model:
            with suppress(QueryFailed):
                sample = await self._source.row_sample(table, _SEARCH)
                if sample and (sample.as_json(column) or is_searchable(table, column)):
                    hidden = (await self._source.schema()).concealed
                    return await documents_of(sample, table, column, hidden)
        return None

    async def near(self, phrase: str, tables: Sequence[Table]) -> ValueMatches:
        """The values that resemble the phrase. The first tables are searched most deeply."""
        value_sample = await self.value_sample(await self._source.schema())
        await self.prioritize(value_sample, tables[:_MOST_SEARCHED])
        known = {table.label: dict(value_sample.tables.get(table.label, {})) for table in tables}
        found = await asyncio.to_thread(_compare, phrase, tables, known)
        if found.matches and found.matches[0].likeness == 100:
            return found
        # The sample keeps only the commonest values, and may be minutes old.
        partial = [t for t in tables if not all(v.complete for v in known[t.label].values())]
        deadline = time.monotonic() + _SEARCH.seconds
        for table in (tables if len(tables) <= _MOST_SEARCHED else partial)[:_MOST_SEARCHED]:
            if time.monotonic() < deadline:
                known[table.label] |= await self._sample(table, table.columns, _SEARCH)
        return await asyncio.to_thread(_compare, phrase, tables, known)

    def _start(self, value_sample: ValueSample, wait_until: float) -> None:
        tables = value_sample.schema.tables
        profiled = [t for t in tables if t.label in value_sample.facts]
        self._pending.clear()  # the loop ends when a newer sample replaces this one
        self._pending = deque(
            _jobs(
                sorted(tables[:_MOST_TABLES], key=lambda table: table.kind == "view"),
                tables if len(tables) <= _PROFILED_UNASKED else profiled,
            )
        )
        self._wait_until = wait_until
        self._reading = asyncio.create_task(self._read(value_sample, self._pending, again=True))

    async def _read(self, value_sample: ValueSample, pending: deque[_Job], again: bool) -> None:
        started = time.monotonic()
        if again:
            self._fresh_until = started + _FRESH_SECONDS
        done = set()
        try:
            while pending:
                table, what = pending.popleft()
                if (table.label, what) in done:
                    continue
                done.add((table.label, what))
                if what == "facts":
                    value_sample.note_facts(table, await self._profile(table, value_sample.schema))
                else:
                    found = await self._sample(table, table.columns, _BACKGROUND)
                    await asyncio.to_thread(value_sample.note, table, found)
                self._progress.set()
        except DatabaseUnavailable:
            pending.clear()
            self._fresh_until = 0
        else:  # however large the database, surveys take a small share of its time
            self._fresh_until = max(self._fresh_until, started + 50 * (time.monotonic() - started))

    async def _sample(
        self, table: Table, columns: Sequence[TableColumn], depth: SampleDepth
    ) -> dict[str, Values]:
        wanted = [each for each in columns if is_searchable(table, each)][:_MOST_COLUMNS]
        if not (wanted and self._source.rights.send_rows_to_model):
            return {}
        try:
            found = await self._source.sample_values(table, wanted, depth)
        except QueryFailed as error:
            self._skip(table, error)
            return {}
        return await asyncio.to_thread(_screened, found) if found else {}

    async def _profile(self, table: Table, schema: Schema) -> TableFacts | None:
        if not self._source.rights.send_rows_to_model:
            return None
        try:
            sample = await self._source.row_sample(table, _BACKGROUND)
            return await profile(sample, table, schema.concealed) if sample else TableFacts()
        except QueryFailed as error:
            self._skip(table, error)
            return None

    def _skip(self, table: Table, error: QueryFailed) -> None:
        log.debug("skipped the rows of %s: SQLSTATE %s", table.label, error.code)
        if error.code == LOCK_NOT_AVAILABLE:
            self._fresh_until = min(self._fresh_until, time.monotonic() + _LOCKED_SECONDS)


def _jobs(sampled: Sequence[Table], profiled: Sequence[Table]) -> list[_Job]:
    """Values come first, because tables are picked by them."""
    jobs: list[_Job] = [(table, "values") for table in sampled]
    return jobs + [(table, "facts") for table in profiled[:_MOST_TABLES]]


def _screened(found: dict[str, Values]) -> dict[str, Values]:
    screened = {}
    for name, values in found.items():
        kept = tuple(without_private(values.seen))
        screened[name] = Values(kept, values.complete and kept == values.seen)
    return screened


def _compare(
    phrase: str, tables: Sequence[Table], known: dict[str, dict[str, Values]]
) -> ValueMatches:
    matches, complete = [], True
    for table in tables:
        for column in table.columns:
            values = known[table.label].get(column.name)
            if is_searchable(table, column):
                complete &= bool(values and values.complete)
            stored = values.seen if values else column.values
            # A sample may have missed a rare value that dbt knows of.
            if seen := stored if values and values.complete else (*stored, *column.accepted):
                near = nearest(phrase, list(dict.fromkeys(seen)), _MOST_MATCHES)
                matches += [Match(table, column, value, score) for score, value in near]
    matches.sort(key=lambda match: -match.likeness)
    return ValueMatches(matches[:_MOST_MATCHES], complete)
