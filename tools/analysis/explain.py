"""Finds where the change in a measure between two periods came from."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Context, Decimal, localcontext
from typing import Protocol

from langchain_core.tools import ToolException

from tools.analysis.attribution.contributions import measured, part_of, whole_change
from tools.analysis.attribution.ranking import Ranking, rank
from tools.analysis.attribution.shown_parts import shown_parts
from tools.analysis.fetching.periods import parse_periods
from tools.analysis.fetching.queries import Queries, Sizes
from tools.analysis.fetching.rows import RowSource, SourceColumn
from tools.analysis.fetching.totals import Breakdown
from tools.analysis.findings import Caveat, Explanation, Findings
from tools.analysis.reporting.caveats import caveats
from tools.analysis.reporting.measure_names import measure_name
from tools.results import QueryResult
from tools.sql.errors import QueryFailed
from tools.sql.schema import Schema
from tools.sql.schema.values.sensitive_columns import without_private

_MOST_DIMENSIONS = 24
_MOST_SAMPLED = 100
_MOST_TEXT_VALUES = 1000
_MOST_INTEGER_VALUES = 12  # more than this is a quantity rather than a code
_DIGITS = 100  # Python's default of 28 would round the sums of wide decimal columns


class Runner(Protocol):
    """Runs an explanation's queries, of which there is at most one of each kind."""

    async def sample(self, sql: str) -> QueryResult: ...

    async def first_level(self, sql: str) -> QueryResult: ...

    async def inside(self, sql: str, without_value: str) -> QueryResult:
        """`sql` quotes a stored value, and `without_value` has a question mark in its place."""


@dataclass(frozen=True)
class Change:
    """What is to be explained. Its text may come from the model."""

    table: str
    measure: str
    date_column: str
    before: Sequence[str]
    after: Sequence[str]
    dimensions: Sequence[str] | None = None
    where: str | None = None
    # Of a governed metric: its own filter, which applies beside `where`, and its label.
    metric_where: str | None = None
    name: str = ""


class Analysis:
    """One explanation. A wrong argument raises ToolException here, before any query runs.

    `dialect` is sqlglot's name for the engine.
    """

    def __init__(self, change: Change, schema: Schema, dialect: str, today: date) -> None:
        self._today = today
        self._periods = first, second = parse_periods(change.before, change.after, today)
        self._length_ratio = second.days_elapsed(today) / first.days
        self._source = source = RowSource(change.table, schema)
        day = source.date_field(change.date_column)
        filters = [each for each in (change.metric_where, change.where) if each and each.strip()]
        self._queries = Queries(source, change.measure, filters, day, self._periods, dialect)
        self._kind = self._queries.measure.kind
        self._named = source.named_dimensions(change.dimensions or ())
        if len(self._named) > _MOST_DIMENSIONS:
            raise ToolException(f"`dimensions` may name at most {_MOST_DIMENSIONS} columns.")
        name = change.name or self._queries.alias.replace("_", " ")
        self._name = name or measure_name(
            self._queries.measure.tree, self._queries.measure_fields, source.table.name
        )
        self._warnings: list[Caveat] = []

    async def run(self, runner: Runner) -> Explanation:
        """Raises only if the first breakdown fails, since the other queries are optional."""
        with localcontext(Context(prec=_DIGITS)):
            sizes = await self._dimensions(runner)
            result = await runner.first_level(self._queries.breakdown(sizes))
            breakdown = await self._read(result, sizes)
            ranking = await asyncio.to_thread(rank, breakdown, self._kind, self._length_ratio)
            self._warnings += caveats(breakdown, self._kind, self._periods, self._today)
            measured_by = self._queries.measure_fields
            if self._queries.measure.numerator and measured_by and all(f.key for f in measured_by):
                table = self._source.table.name
                text = f"The measure counts its columns once for each row of {table}."
                self._warnings.append(Caveat(text))
            inside = None
            if ranking.verdict == "cause" and len(ranking.dimensions) > 1:
                # Its message could quote the cause's value, so it is dropped.
                with suppress(QueryFailed):
                    inside = await self._inside(runner, ranking, sizes)
                if not inside:
                    self._warnings.append(Caveat("The top cause could not be split further."))
            return self._explanation(ranking, inside)

    async def _dimensions(self, runner: Runner) -> Sizes:
        # Splitting a measure by one of its own columns says nothing.
        own = self._queries.measure_fields
        suitable = [each for each in self._source.suitable_dimensions() if each not in own]
        fields = self._named or sorted(suitable, key=lambda field: field.is_integer)
        sampled, unsampled = fields[:_MOST_SAMPLED], fields[_MOST_SAMPLED:]
        # Without a sample, an integer code cannot be told from a quantity.
        sizes: dict[SourceColumn, int | None] = {
            f: None for f in sampled if self._named or not f.is_integer
        }
        if len(sampled) > bool(self._named):
            with suppress(QueryFailed):  # such as a view that is costly even for a few rows
                [row] = (await runner.sample(self._queries.sample(sampled))).rows or [()]
                counts = [int(cell or 0) for cell in row]
                found = zip(sampled, counts[::2], counts[1::2], strict=False)
                sizes = {f: n for f, rows, n in found if self._named or _is_short(f, rows, n)}
        if left_out := [*sizes][_MOST_DIMENSIONS:] + unsampled:
            names = ", ".join(field.name for field in left_out[:30])
            text = f"There were too many columns to try. Among those left out: {names}."
            self._warnings.append(Caveat(text))
        return dict([*sizes.items()][:_MOST_DIMENSIONS])

    async def _read(self, result: QueryResult, sizes: Sizes) -> Breakdown:
        breakdown = await asyncio.to_thread(self._queries.read, result, list(sizes))
        return breakdown if self._named else _informative(breakdown)

    async def _inside(self, runner: Runner, ranking: Ranking, sizes: Sizes) -> Ranking | None:
        top = ranking.first[0]
        [field] = (each for each in sizes if each.name == top.part.dimension)
        others = {f: n for f, n in sizes.items() if f != field and f.name in ranking.dimensions}
        sql, masked = (self._queries.breakdown(others, (field, v)) for v in (top.part.value, "?"))
        inner = await self._read(await runner.inside(sql, masked), others)
        if [s.rows for s in inner.total[1:]] != [s.rows for s in top.segment[1:]]:
            return None  # The rows changed between the two queries.
        if top.effect == "mix":
            return await asyncio.to_thread(rank, inner.denominator(), "sum", self._length_ratio)
        return await asyncio.to_thread(rank, inner, self._kind, self._length_ratio)

    def _explanation(self, ranking: Ranking, inside: Ranking | None) -> Explanation:
        total, kind = ranking.total, self._kind
        parts = [shown_parts(scored, total, kind) for scored in ranking.dimensions.values()]
        first = parts[0] if parts else []
        cause = ranking.cause(ranking.first[0]) if ranking.verdict == "cause" else None
        inner_cause, inner_parts = None, []
        if inside and inside.verdict == "cause":
            inner_cause = inside.cause(inside.first[0])
            if inside.kind == kind:
                inner_parts = shown_parts(inside.first, total, kind, within=inside.total)
        has_mix = bool(first) and first[0].mix is not None
        findings = Findings(
            ranking.verdict,
            kind,
            measured(total.before, kind, total),
            measured(total.after, kind, total),
            whole_change(total, kind),
            cause,
            inner_cause,
            tuple(ranking.cause(s) for s in ranking.first[bool(cause) : 3] if s.stands_out),
            ranking.simpsons_paradox,
            sum((part.mix or Decimal(0) for part in first), Decimal(0)) if has_mix else None,
            sum((part.rate or Decimal(0) for part in first), Decimal(0)) if has_mix else None,
            tuple(ranking.dimensions),
            tuple(self._warnings),
        )
        whole = replace(part_of(self._source.table.name, total, total, kind), status="all")
        looked_inside = bool(inside and inside.verdict not in ("no_data", "untested"))
        return Explanation(
            findings,
            self._periods,
            self._name,
            tuple(parts or [[whole]]),
            inner_parts,
            looked_inside,
        )


def _is_short(field: SourceColumn, rows: int, values: int) -> bool:
    """Whether the sample shows a short list of values, and not a quantity or free text."""
    most = _MOST_INTEGER_VALUES if field.is_integer else _MOST_TEXT_VALUES
    return values <= most and (values <= 20 or values <= rows / 2)


def _informative(breakdown: Breakdown) -> Breakdown:
    """Drops values that look private, and dimensions that cannot tell the rows apart."""
    kept, total = {}, breakdown.total
    for name, segments in breakdown.dimensions.items():
        values = [segment.value for segment in segments if segment.value is not None]
        public = {None, *without_private(values)}
        is_constant = any(
            (s.before.rows, s.after.rows) == (total.before.rows, total.after.rows) for s in segments
        )
        # A column such as a batch name has no value in both periods, so it only names the period.
        in_both = any(s.before.rows and s.after.rows for s in segments)
        one_period = not (total.before.rows and total.after.rows)
        if len(public) > 1 and not is_constant and (in_both or one_period):
            kept[name] = [segment for segment in segments if segment.value in public]
    return replace(breakdown, dimensions=kept)
