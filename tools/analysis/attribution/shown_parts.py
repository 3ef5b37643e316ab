"""Chooses the values of a dimension that get a row, and makes "other" of the rest."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from tools.analysis.attribution.contributions import part_of, whole_change
from tools.analysis.attribution.ranking import Scored
from tools.analysis.fetching.totals import Segment
from tools.analysis.findings import Contribution, MeasureKind

_SHOWN_VALUES = 8
_ZERO = Decimal(0)


def shown_parts(
    scored: Sequence[Scored], total: Segment, kind: MeasureKind, within: Segment | None = None
) -> list[Contribution]:
    """The parts add up to the change in `total`. If the values split only the segment `within`,
    a last part holds all that is outside it.
    """
    name = scored[0].part.dimension
    shown = _chosen(scored)
    parts = [
        replace(part_of(name, each.segment, total, kind), stands_out=each.stands_out)
        for each in shown
    ]
    if kind not in ("sum", "ratio"):
        return parts
    rest = (within or total).without(*(each.segment for each in shown))
    if rest.before.rows or rest.after.rows:
        other = part_of(name, rest, total, kind)
        if other.rate is not None and other.contribution is not None:
            # Taken as one segment, a change in mix among these values would look like one in rate.
            hidden = [each.segment for each in scored if each not in shown]
            hidden.append(rest.without(*hidden))
            rate = sum((part_of(name, s, total, kind).rate or _ZERO for s in hidden), _ZERO)
            other = replace(other, rate=rate, mix=other.contribution - rate)
        parts.append(replace(other, status="other"))
    if within:
        parts.append(replace(part_of(name, total.without(within), total, kind), status="outside"))
    if kind == "ratio" and (change := whole_change(total, kind)) is not None:
        # Rounding leaves a difference in the last decimal place, which the largest part takes.
        left = change - sum(part.contribution or 0 for part in parts)
        at = max(range(len(parts)), key=lambda n: _size(parts[n]))
        part = parts[at]
        half = "mix" if abs(part.mix or _ZERO) > abs(part.rate or _ZERO) else "rate"
        parts[at] = replace(
            part,
            contribution=(part.contribution or 0) + left,
            **{half: getattr(part, half) + left},
        )
    return parts


def _chosen(scored: Sequence[Scored]) -> list[Scored]:
    """The surprising values, and then the largest changes, so that "other" hides none of those.

    NULL and the largest new and vanished values keep a place, as they often show faulty data.
    """
    leading = [scored[0], *(each for each in scored[1:] if each.stands_out)]
    rest = [each for each in scored[1:] if not each.stands_out]
    rest.sort(key=lambda each: _size(each.part), reverse=True)
    kept = [each for each in rest if each.part.value is None]
    for status in ("new", "vanished"):
        kept += [e for e in rest if e.part.status == status and e.part.value is not None][:1]
    # An "other" of a single value would take a row all the same.
    most = _SHOWN_VALUES + (len(scored) == _SHOWN_VALUES + 1)
    kept += [each for each in rest if each not in kept][: max(0, most - len(leading) - len(kept))]
    return leading + [each for each in rest if each in kept]


def _size(part: Contribution) -> Decimal:
    return abs(part.contribution or part.change or _ZERO)
