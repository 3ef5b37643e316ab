"""How far a segment's movement lies from what chance allows. docs/answers.md has the method."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple

from tools.analysis.fetching.totals import Segment

_FEWEST_ROWS = 5  # in each period, for a segment's average to be tested
_PRIOR_ROWS = 5  # how many rows' worth of the whole's variance a segment's variance is given


class Estimate(NamedTuple):
    """How much something moved, and the variance that chance alone gives that figure."""

    movement: float
    variance: float


class Outlier(NamedTuple):
    """How a segment compares with the others of its dimension."""

    z: float  # signed, in standard errors
    significant: bool
    moved_more: bool  # it is further from "no change" than the others are


def threshold(chance: float) -> float:
    """The z that a normal variable exceeds, in either direction, with this probability."""
    return -NormalDist().inv_cdf(chance / 2)


def growth(before: float, after: float, squares: float, later: float) -> Estimate | None:
    """The growth of a sum, from -1 (vanished) to 1 (new).

    By chance alone, each row falls in the later period with the probability `later`. The variance
    then follows from the rows' squares, so one huge row is never more than one row's evidence.
    """
    if not (size := abs(before) + abs(after)) or squares <= 0:
        return None
    movement = (after - before) / size * math.copysign(1, before or after)
    variance = 4 * later * (1 - later) * squares / size**2
    # With periods of very different sizes, a few rows in the smaller one are likelier than the
    # normal curve says. The binomial deviance corrects that.
    seen = (1 + movement) / 2
    if abs(seen - later) > 1e-4:
        pairs = ((seen, later), (1 - seen, 1 - later))
        deviance = 2 * sum(p * math.log(p / q) for p, q in pairs if p > 0)
        variance *= max(1, (seen - later) ** 2 / (later * (1 - later)) / deviance)
    return Estimate(movement, variance)


def row_variance(segment: Segment) -> float:
    """The variance of one row around the ratio of both periods together."""
    _, b, a = segment
    if not (d := float(b.d + a.d)) or b.rows + a.rows <= 0:
        return 0
    ratio, xx = float(b.x + a.x) / d, b.xx + a.xx
    residual = xx - 2 * ratio * (b.xd + a.xd) + ratio**2 * (b.dd + a.dd)
    return max(residual, xx * 1e-12) / (b.rows + a.rows)


def rate_change(segment: Segment, usual_variance: float, relative: bool) -> Estimate | None:
    """The change in a segment's ratio, either as it is or relative to the ratio's size."""
    _, b, a = segment
    if min(b.rows, a.rows) < _FEWEST_ROWS or b.d <= 0 or a.d <= 0:
        return None
    rows, own = b.rows + a.rows, row_variance(segment)
    # A few rows often miss the rare large values, and so look steadier than they are.
    variance = max(own, (own * rows + usual_variance * _PRIOR_ROWS) / (rows + _PRIOR_ROWS))
    variance *= b.rows / float(b.d) ** 2 + a.rows / float(a.d) ** 2
    before, after = float(b.x) / float(b.d), float(a.x) / float(a.d)
    size = (abs(before) + abs(after)) / 2 if relative else 1
    return Estimate((after - before) / size, variance / size**2) if size and variance else None


def rate_gap(segment: Segment, rest: Segment) -> float:
    """By how many standard errors the segment's ratio differs from that of the rest."""
    ratios, variance = [], 0.0
    for each in (segment, rest):
        if not (d := float(each.before.d + each.after.d)):
            return 0
        ratios.append(float(each.before.x + each.after.x) / d)
        variance += row_variance(each) * (each.before.rows + each.after.rows) / d**2
    return abs(ratios[0] - ratios[1]) / math.sqrt(variance) if variance else 0


def outliers(
    estimates: Mapping[int, Estimate], no_change: float, limit: float
) -> dict[int, Outlier]:
    """Compares each segment with the others, which are weighted by their precision.

    The most extreme few are set aside one by one, so that they do not make the rest look odd.
    """
    others = dict(estimates)
    extreme: list[int] = []
    if len(others) < 2:
        return {}
    scores = _against_the_rest(others)
    while len(extreme) < min(3, max(1, len(estimates) // 2)):
        # Two segments are equally far from each other. The one that moved more is the odd one.
        top = max(
            others, key=lambda n: (round(abs(scores[n]), 6), abs(others[n].movement - no_change))
        )
        if abs(scores[top]) < limit:
            break
        extreme.append(top)
        del others[top]
        scores = _against_the_rest(others)
    found = {n: Outlier(max(-limit, min(limit, z)), False, False) for n, z in scores.items()}
    usual, drift = _mean(others, 0), _drift(others)
    drifting = _mean(others, drift)
    for n in extreme:
        own = estimates[n]
        z = (own.movement - usual.movement) / math.sqrt(own.variance + usual.variance)
        tested = abs(z)
        if drift:  # estimated from few segments, so this is Student's t, put on the normal scale
            t2 = (own.movement - drifting.movement) ** 2 / (
                own.variance + drift + drifting.variance
            )
            tested = math.sqrt((len(others) - 1) * math.log1p(t2 / (len(others) - 1)))
        moved_more = abs(own.movement - no_change) > abs(usual.movement - no_change)
        found[n] = Outlier(z, tested >= limit, moved_more)
    return found


def common_z(estimates: Mapping[int, Estimate]) -> float:
    """The segments' common movement, in standard errors."""
    if not estimates:
        return 0
    mean = _mean(estimates, _drift(estimates))
    return mean.movement / math.sqrt(mean.variance)


def _against_the_rest(estimates: Mapping[int, Estimate]) -> dict[int, float]:
    mean = _mean(estimates, 0)
    return {
        n: (each.movement - mean.movement) / math.sqrt(left)
        if (left := each.variance - mean.variance) > each.variance * 1e-12
        else 0
        for n, each in estimates.items()
    }


def _mean(estimates: Mapping[int, Estimate], drift: float) -> Estimate:
    weight = sum(1 / (each.variance + drift) for each in estimates.values())
    total = sum(each.movement / (each.variance + drift) for each in estimates.values())
    return Estimate(total / weight, 1 / weight)


def _drift(estimates: Mapping[int, Estimate]) -> float:
    """The variance between segments beyond chance (DerSimonian and Laird), if it is clear."""
    if (freedom := len(estimates) - 1) < 2:
        return 0
    mean = _mean(estimates, 0).movement
    q = sum((each.movement - mean) ** 2 / each.variance for each in estimates.values())
    if q <= freedom + 3 * math.sqrt(2 * freedom):
        return 0
    weights = [1 / each.variance for each in estimates.values()]
    spread = sum(weights) - sum(weight**2 for weight in weights) / sum(weights)
    return (q - freedom) / spread if spread > 0 else 0
