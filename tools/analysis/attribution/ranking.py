"""Ranks the segments by surprise, and decides whether one of them accounts for the change."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, NamedTuple

from tools.analysis.attribution import noise
from tools.analysis.attribution.contributions import measured, part_of, whole_change
from tools.analysis.attribution.noise import Estimate, Outlier
from tools.analysis.fetching.totals import Breakdown, Segment, Sums
from tools.analysis.findings import Cause, Contribution, MeasureKind, Verdict

FEW_ROWS = 30
_FALSE_CAUSE_CHANCE = 0.03  # shared among all the tests of one breakdown
_WHOLE_LIMIT = 2.4  # standard errors; 5% shared among the three tests of the whole change
_WITHIN_CHANCE = 0.01  # shared among the dimensions' tests of a movement within their values
_SMALL_CHANGE = 0.05  # of the earlier figure; no larger change is put down to noise
_LEAST_SHARE = 0.2  # of the change, which a cause must explain beyond the common movement
_MOST_SHARE = 3  # a part this much larger than a change within the noise was only cancelled out
_UNTESTED = Outlier(0, False, False)


@dataclass(frozen=True)
class Scored:
    """A segment, with the result of its tests."""

    segment: Segment
    part: Contribution
    surprise: float = 0
    effect: Literal["amount", "mix", "rate"] = "amount"
    stands_out: bool = False  # beyond chance, and large enough to matter
    explains: bool = False  # it also pulls the whole in the direction in which the whole moved


@dataclass(frozen=True)
class Ranking:
    """The dimensions, and the segments within each, with the likeliest cause first."""

    verdict: Verdict
    kind: MeasureKind
    total: Segment
    dimensions: dict[str, list[Scored]]
    simpsons_paradox: str | None = None

    @property
    def first(self) -> list[Scored]:
        return next(iter(self.dimensions.values()), [])

    def cause(self, scored: Scored) -> Cause:
        before = after = None
        if self.kind in ("sum", "ratio"):
            rest = self.total.without(scored.segment)
            before, after = (measured(s, self.kind, self.total) for s in (rest.before, rest.after))
        return Cause(scored.part, scored.effect, scored.surprise, before, after)


class _Signal(NamedTuple):
    effect: Literal["amount", "mix", "rate"]
    outlier: Outlier
    excess: float  # what the segment adds to the change, beyond moving as the rest did


def rank(breakdown: Breakdown, kind: MeasureKind, length_ratio: float) -> Ranking:
    """`length_ratio` is the later period's days so far, divided by the earlier period's."""
    total = breakdown.total
    change = whole_change(total, kind)
    has_data = bool(total.before.rows and total.after.rows) and change is not None
    if not has_data or kind == "other":
        ranked = {
            name: [_by_size(name, segment, total, kind) for segment in segments]
            for name, segments in breakdown.dimensions.items()
        }
        return Ranking("untested" if has_data else "no_data", kind, total, _sorted(ranked))
    tests = _Tests(total, kind, length_ratio, len(breakdown.dimensions))
    ranked = {name: tests.score(name, segments) for name, segments in breakdown.dimensions.items()}
    paradoxes = [name for name, each in ranked.items() if _is_paradox(each, change or Decimal(0))]
    for name in paradoxes:
        ranked[name] = [
            replace(s, explains=True) if _shifts_mix(s, change or Decimal(0)) else s
            for s in ranked[name]
        ]
    ranked = _sorted(ranked)
    verdict: Verdict
    if any(each[0].explains for each in ranked.values()):
        verdict = "cause"
    elif min(total.before.rows, total.after.rows) < FEW_ROWS and change:
        verdict = "untested"  # Such rows are often totals already, so their noise is not known.
    elif tests.whole_moved or any(map(tests.moved_within, breakdown.dimensions.values())):
        verdict = "spread_evenly"
    else:
        verdict = "within_noise" if tests.is_small else "inconclusive"
    return Ranking(verdict, kind, total, ranked, next((n for n in ranked if n in paradoxes), None))


class _Tests:
    """The tests of one breakdown, which share its totals and its allowance for chance."""

    def __init__(self, total: Segment, kind: MeasureKind, length_ratio: float, count: int) -> None:
        self.total, self.kind, self.dimension_count = total, kind, count
        self.no_change = (length_ratio - 1) / (length_ratio + 1)
        before, after = (float(s.value(kind) or 0) for s in (total.before, total.after))
        self.change = after - before
        self.is_small = abs(self.change) <= _SMALL_CHANGE * abs(before)
        # With periods of unequal length, a cause may explain the change per day instead.
        self.changes = [self.change, *([] if kind == "ratio" else [after - before * length_ratio])]
        self.usual_variance = noise.row_variance(self._as_ratio(total))
        whole = [self._rate(total, False)]
        if kind != "ratio":
            whole.append(self._amount(total, 0.5))
        if kind == "sum":
            whole.append(self._rows(total, 0.5))
        self.whole_moved = bool(self.change) and any(
            each and abs(each.movement) > _WHOLE_LIMIT * math.sqrt(each.variance) for each in whole
        )

    def moved_within(self, segments: Sequence[Segment]) -> bool:
        """Whether the averages within a dimension's values moved as the whole did.

        In a table with a row for each day and region, the rows differ mostly by region. The tests
        of the whole take that for noise, and would miss a fall in every region.
        """
        rates = {n: each for n, s in enumerate(segments) if (each := self._rate(s, True))}
        z = noise.common_z(rates)
        limit = noise.threshold(_WITHIN_CHANCE / self.dimension_count)
        return z * self.change > 0 and abs(z) > limit

    def score(self, name: str, segments: Sequence[Segment]) -> list[Scored]:
        kinds_of_test = {"sum": 3, "ratio": 2}.get(self.kind, 1)
        tests = self.dimension_count * max(1, len(segments)) * kinds_of_test
        limit = noise.threshold(_FALSE_CAUSE_CHANCE / tests)

        def test(estimate: Callable[[Segment], Estimate | None], still: float) -> list[Outlier]:
            estimates = {n: each for n, s in enumerate(segments) if (each := estimate(s))}
            found = noise.outliers(estimates, still, limit)
            return [found.get(n, _UNTESTED) for n in range(len(segments))]

        parts = [part_of(name, segment, self.total, self.kind) for segment in segments]
        relative = test(lambda s: self._rate(s, True), 0)
        if self.kind == "ratio":
            later = _later(self.total.before.d, self.total.after.d)
            weights = test(lambda s: self._amount(s.denominator(), later), self.no_change)
            absolute = test(lambda s: self._rate(s, False), 0)
            rows = zip(segments, parts, weights, absolute, relative, strict=True)
            signals = [self._ratio_signals(*row) for row in rows]
        else:
            later = _later(self.total.before.x, self.total.after.x)
            results = [test(lambda s: self._amount(s, later), self.no_change)]
            if self.kind == "sum":
                later_rows = _later(self.total.before.rows, self.total.after.rows)
                results += [test(lambda s: self._rows(s, later_rows), self.no_change), relative]
            signals = [self._sum_signals(*row) for row in zip(segments, *results, strict=True)]
        return [
            max((self._judge(segment, part, signal) for signal in each), key=_order)
            for segment, part, each in zip(segments, parts, signals, strict=True)
        ]

    def _sum_signals(self, segment: Segment, *outliers: Outlier) -> list[_Signal]:
        rest = self.total.without(segment)
        common = max(0.0, float(rest.after.x / rest.before.x)) if rest.before.x else 1
        excess = float(segment.after.x) - float(segment.before.x) * common
        sign = math.copysign(1, segment.before.x or segment.after.x)
        # More rows, or a higher average, count only if the sum went the same way.
        return [
            _Signal("amount", outlier if outlier.z * sign * excess > 0 else _UNTESTED, excess)
            for outlier in outliers
        ]

    def _ratio_signals(
        self,
        segment: Segment,
        part: Contribution,
        weight: Outlier,
        absolute: Outlier,
        relative: Outlier,
    ) -> list[_Signal]:
        rest = self.total.without(segment)
        share = float((part.weight_before or 0) + (part.weight_after or 0)) / 2
        # A change in weight moves the whole only if the segment's ratio differs from the rest's.
        if (gap := noise.rate_gap(segment, rest)) < 3:
            weight = Outlier(min(abs(weight.z), gap), False, False)
        mix = _Signal("mix", weight, float(part.mix or 0) / max(1 - share, 1e-6))
        # Ratios that all move by the same amount, or all by the same factor, have moved evenly.
        outlier = absolute
        if relative is not _UNTESTED:
            significant = absolute.significant and relative.significant
            outlier = Outlier(
                min(absolute.z, relative.z, key=abs), significant, absolute.moved_more
            )
        common = float(whole_change(rest, "ratio") or 0)
        return [mix, _Signal("rate", outlier, float(part.rate or 0) - share * common)]

    def _judge(self, segment: Segment, part: Contribution, signal: _Signal) -> Scored:
        effect, outlier, excess = signal
        large = [change for change in self.changes if abs(excess) >= _LEAST_SHARE * abs(change)]
        stands_out = outlier.significant and bool(large) and bool(excess)
        explains = (
            stands_out
            and (outlier.moved_more or effect == "mix")
            and bool(self.change)
            and any(excess * change > 0 for change in large)
            and (self.whole_moved or abs(excess) <= _MOST_SHARE * max(map(abs, self.changes)))
        )
        return Scored(segment, part, abs(outlier.z), effect, stands_out, explains)

    def _amount(self, segment: Segment, later: float) -> Estimate | None:
        _, b, a = segment
        return noise.growth(float(b.x), float(a.x), b.xx + a.xx, later)

    def _rows(self, segment: Segment, later: float) -> Estimate | None:
        _, b, a = segment
        return noise.growth(b.rows, a.rows, b.rows + a.rows, later) if b.x or a.x else None

    def _rate(self, segment: Segment, relative: bool) -> Estimate | None:
        if self.kind == "distinct":
            return None
        return noise.rate_change(self._as_ratio(segment), self.usual_variance, relative)

    def _as_ratio(self, segment: Segment) -> Segment:
        """A sum is also tested by its average, which suits a table with one row for each day."""
        if self.kind == "ratio":
            return segment
        before, after = (
            Sums(s.rows, s.x, Decimal(s.rows), s.xx, float(s.x), s.rows) for s in segment[1:]
        )
        return Segment(segment.value, before, after)


def _later(before: Decimal | int, after: Decimal | int) -> float:
    """The fraction of the whole that falls in the later period."""
    if before * after <= 0:
        return 0.5
    return min(0.999, max(0.001, float(after / (before + after))))


def _shifts_mix(scored: Scored, change: Decimal) -> bool:
    return scored.stands_out and scored.effect == "mix" and (scored.part.mix or 0) * change > 0


def _is_paradox(segments: Sequence[Scored], change: Decimal) -> bool:
    """Whether the ratio moved against the whole in values that hold nearly all of the weight."""
    against = [s.part for s in segments if (s.part.change or 0) * change < 0]
    weight = sum((part.weight_before or 0) + (part.weight_after or 0) for part in against) / 2
    return weight >= 0.95 and any(_shifts_mix(scored, change) for scored in segments)


def _by_size(name: str, segment: Segment, total: Segment, kind: MeasureKind) -> Scored:
    """Without a test, changes are ordered by their size and by the rows that support them."""
    part = part_of(name, segment, total, kind)
    support = math.sqrt(min(segment.before.rows, segment.after.rows)) if kind == "other" else 1
    return Scored(segment, part, abs(float(part.change or 0)) * support)


def _order(scored: Scored) -> tuple[bool, bool, float, Decimal]:
    size = abs(scored.part.contribution or scored.part.change or Decimal(0))
    return scored.explains, scored.stands_out, round(scored.surprise, 6), size


def _sorted(dimensions: dict[str, list[Scored]]) -> dict[str, list[Scored]]:
    ranked = {name: sorted(s, key=_order, reverse=True) for name, s in dimensions.items() if s}
    return dict(sorted(ranked.items(), key=lambda item: _order(item[1][0]), reverse=True))
