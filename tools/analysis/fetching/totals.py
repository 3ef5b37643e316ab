"""The sums that are fetched for each value of each dimension."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from tools.analysis.findings import MeasureKind


@dataclass(frozen=True)
class Sums:
    """Sums over some rows of one period. A row adds x to the numerator, d to the denominator.

    The squares and products are only for estimating noise, so they need not be exact.
    """

    rows: int = 0
    x: Decimal = Decimal(0)
    d: Decimal = Decimal(0)
    xx: float = 0
    xd: float = 0
    dd: float = 0
    is_null: bool = False  # a measure that does not add up had no value

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(
            self.rows - other.rows,
            self.x - other.x,
            self.d - other.d,
            self.xx - other.xx,
            self.xd - other.xd,
            self.dd - other.dd,
        )

    def value(self, kind: MeasureKind) -> Decimal | None:
        if kind == "ratio":
            return self.x / self.d if self.d else None
        return None if self.is_null else self.x


class Segment(NamedTuple):
    """The rows that have one value of a dimension, in both periods."""

    value: str | None
    before: Sums
    after: Sums

    def without(self, *others: "Segment") -> "Segment":
        before, after = self.before, self.after
        for other in others:
            before, after = before - other.before, after - other.after
        return Segment(None, before, after)

    def denominator(self) -> "Segment":
        """The same rows, with a ratio's denominator as the measure."""
        before, after = (Sums(s.rows, s.d, xx=s.dd) for s in (self.before, self.after))
        return Segment(self.value, before, after)


@dataclass(frozen=True)
class Breakdown:
    """The whole, and the largest segments of each dimension. Segments may be missing."""

    total: Segment
    dimensions: dict[str, list[Segment]]
    last_days: tuple[str | None, str | None] = (None, None)  # of each period's rows

    def denominator(self) -> "Breakdown":
        parts = {name: [s.denominator() for s in each] for name, each in self.dimensions.items()}
        return Breakdown(self.total.denominator(), parts)

    def reconciled(self) -> "Breakdown":
        """Makes sums of floating-point numbers add up. Exact sums are left as they are.

        An engine adds such numbers in a different order for each dimension, so their last digits
        differ. They are rounded to 12 digits, and the largest segment takes what is left over.
        """
        rests = [self.total.without(*segments) for segments in self.dimensions.values()]
        if not any(s.x and not s.rows for rest in rests for s in (rest.before, rest.after)):
            return self
        every = [self.total, *(s for segments in self.dimensions.values() for s in segments)]
        largest = max(max(abs(s.before.x), abs(s.after.x)) for s in every)
        unit = Decimal(1).scaleb(largest.adjusted() - 11)

        def rounded(segment: Segment) -> Segment:
            before, after = (replace(s, x=s.x.quantize(unit)) for s in segment[1:])
            return Segment(segment.value, before, after)

        total, dimensions = rounded(self.total), {}
        for name, segments in self.dimensions.items():
            dimensions[name] = kept = [rounded(segment) for segment in segments]
            rest = total.without(*kept)
            for period in ("before", "after"):
                if kept and not (left := getattr(rest, period)).rows:
                    sizes = [abs(getattr(segment, period).x) for segment in kept]
                    at = sizes.index(max(sizes))
                    sums = getattr(kept[at], period)
                    kept[at] = kept[at]._replace(**{period: replace(sums, x=sums.x + left.x)})
        return replace(self, total=total, dimensions=dimensions)
