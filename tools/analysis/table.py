"""The result table and the waterfall."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from tools.analysis.findings import MeasureKind, Part, Step
from tools.analysis.parts import part_of, whole_change
from tools.analysis.periods import Period
from tools.analysis.ranking import Ranking
from tools.results import Column, QueryResult

_SHOWN_VALUES = 8
_EXTRA_COLUMNS = {
    "sum": ("share",),
    "ratio": ("contribution", "share", "mix", "rate", "weight_before", "weight_after"),
}


def shown_parts(ranking: Ranking, dimension: str) -> list[Part]:
    """The dimension's most surprising values, then "other". They add up to the whole change."""
    scored, total, kind = ranking.dimensions[dimension], ranking.total, ranking.kind
    shown = scored[:_SHOWN_VALUES]
    parts = [each.part for each in shown]
    if kind not in ("sum", "ratio"):
        return parts
    rest = total.without(*(each.segment for each in shown))
    if rest.before.rows or rest.after.rows:
        taken = any((part.value or "").casefold() == "other" for part in parts)
        other = part_of(dimension, rest, total, kind)
        if other.rate is not None and other.contribution is not None:
            # Taken as one segment, a change in mix among these values would look like one in rate.
            hidden = [each.part for each in scored[_SHOWN_VALUES:]]
            unfetched = total.without(*(each.segment for each in scored))
            hidden.append(part_of(dimension, unfetched, total, kind))
            rate = sum((part.rate or Decimal(0) for part in hidden), Decimal(0))
            other = replace(other, rate=rate, mix=other.contribution - rate)
        parts.append(replace(other, value="all other values" if taken else "other", status="other"))
    if kind == "ratio" and (change := whole_change(total, kind)) is not None:
        # Rounding leaves a difference in the last decimal place, which the largest part takes.
        left = change - sum(part.contribution or 0 for part in parts)
        at = max(range(len(parts)), key=lambda n: abs(parts[n].contribution or Decimal(0)))
        part = parts[at]
        half = "mix" if abs(part.mix or Decimal(0)) > abs(part.rate or Decimal(0)) else "rate"
        parts[at] = replace(
            part,
            contribution=(part.contribution or 0) + left,
            **{half: getattr(part, half) + left},
        )
    return parts


def result_table(sql: str, parts: Sequence[Part], kind: MeasureKind) -> QueryResult:
    numbers = ("before", "after", "change", *_EXTRA_COLUMNS.get(kind, ()))
    columns = (
        *(Column(name=name) for name in ("dimension", "value")),
        *(Column(name=name, kind="number") for name in numbers),
        Column(name="status"),
    )
    rows = tuple(
        (part.dimension, part.value, *(cell(getattr(part, name)) for name in numbers), part.status)
        for part in parts
    )
    return QueryResult(sql=sql, columns=columns, rows=rows)


def waterfall(
    parts: Sequence[Part], before: Decimal, after: Decimal, periods: tuple[Period, Period]
) -> tuple[Step, ...]:
    changes = [
        Step(
            "NULL" if part.value is None else part.value, part.contribution or Decimal(0), "change"
        )
        for part in parts
    ] or [Step("all rows", after - before, "change")]
    return Step(str(periods[0]), before, "total"), *changes, Step(str(periods[1]), after, "total")


def cell(number: Decimal | None) -> str | None:
    if number is None:
        return None
    return f"{number.normalize():f}" if number else "0"
