"""A segment's exact contribution to the whole change."""

from decimal import Decimal

from tools.analysis.fetching.totals import Segment, Sums
from tools.analysis.findings import Contribution, MeasureKind

_RATIO_DIGITS = 12


def measured(sums: Sums, kind: MeasureKind, total: Segment) -> Decimal | None:
    value = sums.value(kind)
    return _rounded(value, total) if kind == "ratio" and value is not None else value


def whole_change(total: Segment, kind: MeasureKind) -> Decimal | None:
    before, after = measured(total.before, kind, total), measured(total.after, kind, total)
    return None if before is None or after is None else after - before


def part_of(dimension: str, segment: Segment, total: Segment, kind: MeasureKind) -> Contribution:
    _, b, a = segment
    before, after = measured(b, kind, total), measured(a, kind, total)
    change = whole_change(total, kind)
    contribution = mix = rate = weight_before = weight_after = None
    if kind == "sum":
        contribution = a.x - b.x
    elif kind == "ratio" and change is not None:
        whole_b, whole_a = total.before, total.after
        weights = b.d / whole_b.d, a.d / whole_a.d
        # Measured from the middle of the two overall ratios, so a segment that gains weight
        # contributes only as far as its ratio differs from the whole's.
        middle = (whole_b.x / whole_b.d + whole_a.x / whole_a.d) / 2
        exact = (a.x - middle * a.d) / whole_a.d - (b.x - middle * b.d) / whole_b.d
        contribution = _rounded(exact, total)
        if b.d and a.d:
            rate = _rounded((weights[0] + weights[1]) / 2 * (a.x / a.d - b.x / b.d), total)
        else:
            rate = Decimal(0) if b.d or a.d else contribution
        mix = contribution - rate
        weight_before, weight_after = (round(weight, 6) for weight in weights)
    return Contribution(
        dimension,
        segment.value,
        before,
        after,
        contribution,
        round(contribution / change, 6) if change and contribution is not None else None,
        "new" if not b.rows else "vanished" if not a.rows else None,
        mix=mix,
        rate=rate,
        weight_before=weight_before,
        weight_after=weight_after,
    )


def _rounded(value: Decimal, total: Segment) -> Decimal:
    """All figures of one ratio end at the same decimal place, so that they can add up."""
    size = max((abs(s.x / s.d) for s in (total.before, total.after) if s.d), default=0)
    return round(value, _RATIO_DIGITS - 1 - Decimal(size or 1).adjusted())
