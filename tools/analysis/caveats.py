"""The warnings that go with an explanation."""

from collections.abc import Iterator
from datetime import date

from tools.analysis.findings import Caveat, MeasureKind
from tools.analysis.periods import Period
from tools.analysis.totals import Breakdown
from tools.analysis.wording import figure, movement

_FEW_ROWS = 30


def caveats(
    breakdown: Breakdown, kind: MeasureKind, periods: tuple[Period, Period], today: date
) -> Iterator[Caveat]:
    (first, second), (_, before, after) = periods, breakdown.total
    if first.days != second.days:
        text = f"The periods differ in length: {first.days} days, then {second.days} days."
        if kind == "sum" and second.end <= today:
            daily = movement(before.x / first.days, after.x / second.days)
            text += f" Per day, the measure {daily}."
        yield Caveat("unequal_periods", text)
    if second.end > today:
        done = (today - second.start).days
        yield Caveat(
            "unfinished_period",
            f"The later period is unfinished: {done} of its {second.days} days are complete.",
        )
    if all(breakdown.last_days) and after.rows >= 5 * second.days:
        last = [date.fromisoformat(str(day)[:10]) for day in breakdown.last_days]
        # Two days more are allowed, for data that has no rows at weekends.
        if (min(second.end, today) - last[1]).days > (first.end - last[0]).days + 2:
            text = f"The later period has no rows after {last[1]}, so data may be missing."
            yield Caveat("data_ends_early", text)
    if kind == "distinct":
        text = "Distinct counts do not add up: the same item can be counted under several values."
        yield Caveat("not_additive", text)
    elif kind == "other":
        text = "This measure is not a sum or a ratio of sums, so its parts do not add up."
        yield Caveat("not_additive", text)
    if 0 < min(before.rows, after.rows) < _FEW_ROWS:
        text = f"There are few rows to judge by: {before.rows} before and {after.rows} after."
        yield Caveat("few_rows", text)
    elif kind == "sum":
        for name, sums, other in (("earlier", before, after), ("later", after, before)):
            # The root of the sum of squares is near the largest row when one row dominates.
            if sums.xx > 10 * other.xx > 0 and sums.xx * _FEW_ROWS > float(sums.x) ** 2:
                yield Caveat(
                    "large_rows",
                    f"A few very large rows weigh heavily in the {name} period's "
                    f"{figure(sums.x)}. Look at the largest rows.",
                )
