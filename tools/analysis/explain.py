"""Finds where the change in a measure between two periods came from."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Context, Decimal, localcontext
from typing import TYPE_CHECKING

from langchain_core.tools import ToolException

from tools.analysis.caveats import caveats
from tools.analysis.findings import Caveat, Explanation, Findings
from tools.analysis.parts import measured, whole_change
from tools.analysis.periods import Period, parse_periods
from tools.analysis.ranking import Ranking, rank
from tools.analysis.rows import Field, PreparedRows, RowSource
from tools.analysis.table import result_table, shown_parts, waterfall
from tools.analysis.totals import Breakdown
from tools.analysis.wording import describe, label
from tools.results import QueryResult
from tools.sql.schema import Schema
from tools.sql.schema.sensitive_columns import without_private

if TYPE_CHECKING:
    from tools.analysis.queries import Queries

Run = Callable[[str], Awaitable[QueryResult]]

_MOST_DIMENSIONS = 24
_MOST_SAMPLED = 100
_MOST_TEXT_VALUES = 1000
_MOST_INTEGER_VALUES = 12  # more than this is a quantity rather than a code
_DIGITS = 100  # Python's default of 28 would round the sums of wide decimal columns


async def explain_change(
    table: str | PreparedRows,
    measure: str,
    date_column: str,
    before: Sequence[str | date],
    after: Sequence[str | date],
    dimensions: Sequence[str] | None = None,
    where: str | None = None,
    *,
    schema: Schema,
    dialect: str,
    today: date,
    run: Run,
) -> Explanation:
    """Runs at most three queries: a small sample, the first level, and inside the top cause.

    `dialect` is sqlglot's name for the engine. A wrong argument raises ToolException before any
    query runs. Whatever `run` raises is passed on.
    """
    from tools.analysis.queries import Queries  # sqlglot is slow to import

    with localcontext(Context(prec=_DIGITS)):
        periods = parse_periods(before, after, today)
        source = RowSource(table, schema)
        queries = Queries(source, measure, where, source.date_field(date_column), periods, dialect)
        warnings: list[Caveat] = []
        if dimensions:
            fields = source.named_dimensions(dimensions)
            if len(fields) > _MOST_DIMENSIONS:
                raise ToolException(f"`dimensions` may name at most {_MOST_DIMENSIONS} columns.")
        else:
            fields, warnings = await _choose_dimensions(source, queries, run)
        kind = queries.measure.kind
        length_ratio = periods[1].days_elapsed(today) / periods[0].days

        async def analyse(sql: str, fields: Sequence[Field]) -> Breakdown:
            result = await run(sql)
            breakdown = await asyncio.to_thread(queries.read, result, fields)
            return breakdown if dimensions else _informative(breakdown)

        sql = queries.breakdown(fields)
        breakdown = await analyse(sql, fields)
        ranking = await asyncio.to_thread(rank, breakdown, kind, length_ratio)
        warnings += caveats(breakdown, kind, periods, today)
        inside = None
        if ranking.verdict == "cause" and len(ranking.dimensions) > 1:
            top = ranking.first[0]
            [field] = (each for each in fields if each.name == top.part.dimension)
            others = [each for each in fields if each != field and each.name in ranking.dimensions]
            inner = await analyse(queries.breakdown(others, (field, top.part.value)), others)
            if [s.rows for s in inner.total[1:]] != [s.rows for s in top.segment[1:]]:
                text = "The rows changed between two queries, so the top cause was not split."
                warnings.append(Caveat("inside_not_checked", text))
            elif top.effect == "mix":
                inside = await asyncio.to_thread(rank, inner.denominator(), "sum", length_ratio)
            else:
                inside = await asyncio.to_thread(rank, inner, kind, length_ratio)
        return _explanation(sql, measure, periods, ranking, inside, warnings)


async def _choose_dimensions(
    source: RowSource, queries: "Queries", run: Run
) -> tuple[list[Field], list[Caveat]]:
    # Splitting a measure by one of its own columns says nothing.
    suitable = [each for each in source.suitable_dimensions() if each not in queries.measure_fields]
    suitable.sort(key=lambda field: field.is_integer)
    fields, unsampled = suitable[:_MOST_SAMPLED], suitable[_MOST_SAMPLED:]
    if fields and not source.prepared:
        [row] = (await run(queries.sample(fields))).rows
        counts = [int(cell or 0) for cell in row]
        fields = [
            field
            for field, rows, values in zip(fields, counts[::2], counts[1::2], strict=True)
            if values <= (_MOST_INTEGER_VALUES if field.is_integer else _MOST_TEXT_VALUES)
            and (values <= 20 or values <= rows / 2)
        ]
    warnings = []
    if left_out := fields[_MOST_DIMENSIONS:] + unsampled:
        names = ", ".join(field.name for field in left_out[:30])
        text = f"There were too many columns to try. Among those left out: {names}."
        warnings.append(Caveat("dimensions_left_out", text))
    return fields[:_MOST_DIMENSIONS], warnings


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


def _explanation(
    sql: str,
    measure: str,
    periods: tuple[Period, Period],
    ranking: Ranking,
    inside: Ranking | None,
    warnings: Sequence[Caveat],
) -> Explanation:
    total, kind = ranking.total, ranking.kind
    first, *others = [shown_parts(ranking, name) for name in ranking.dimensions] or [[]]
    cause = ranking.cause(ranking.first[0]) if ranking.verdict == "cause" else None
    inner_cause, inner_parts = None, []
    if cause and inside and inside.verdict == "cause":
        inner_cause = inside.cause(inside.first[0])
        if inside.kind == kind:
            name = inner_cause.part.dimension
            inner_parts = [
                replace(part, dimension=f"{name} within {label(cause.part)}")
                for part in shown_parts(inside, name)
            ]
    before, after = measured(total.before, kind, total), measured(total.after, kind, total)
    has_mix = bool(first) and first[0].mix is not None
    findings = Findings(
        ranking.verdict,
        kind,
        before,
        after,
        whole_change(total, kind),
        cause,
        inner_cause,
        tuple(ranking.cause(s) for s in ranking.first[bool(cause) : 3] if s.stands_out),
        ranking.simpsons_paradox,
        sum((part.mix or Decimal(0) for part in first), Decimal(0)) if has_mix else None,
        sum((part.rate or Decimal(0) for part in first), Decimal(0)) if has_mix else None,
        tuple(ranking.dimensions),
        tuple(warnings),
    )
    parts = [*first, *inner_parts, *(part for each in others for part in each)]
    adds_up = kind in ("sum", "ratio")
    return Explanation(
        result_table(sql, parts, kind),
        findings,
        waterfall(first, before, after, periods)
        if adds_up and before is not None and after is not None
        else (),
        describe(findings, measure, periods, bool(inside and inside.verdict != "no_data")),
    )
