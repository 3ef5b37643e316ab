"""The warnings that go with an explanation."""

from collections.abc import Iterator
from datetime import date, timedelta

from config.messages import Message
from tools.analysis.attribution.ranking import FEW_ROWS
from tools.analysis.fetching.periods import Period
from tools.analysis.fetching.totals import Breakdown
from tools.analysis.findings import Caveat, MeasureKind
from tools.analysis.reporting.wording import figure, movement

_UNEQUAL = Message("⚠️ The periods differ in length: {before:,} days, then {after:,} days.")
_UNFINISHED = Message(
    "⚠️ The later period is unfinished: {done:,} of its {days:,} days are complete."
)
_ENDS_EARLY = Message("⚠️ The later period's last days have no rows, so data may be missing.")
_DISTINCT = Message(
    "⚠️ Distinct counts do not add up: the same item can be counted under several values."
)
_NOT_ADDITIVE = Message(
    "⚠️ This measure is not a sum or a ratio of sums, so its parts do not add up."
)


def caveats(
    breakdown: Breakdown, kind: MeasureKind, periods: tuple[Period, Period], today: date
) -> Iterator[Caveat]:
    (first, second), (_, before, after) = periods, breakdown.total
    if any(p.start.day == (p.end + timedelta(days=1)).day == 1 for p in periods):
        yield Caveat(
            "A period stops one day before its month ends. If the whole month was meant, call "
            "again with the first day of the next month as its end."
        )
    if first.days != second.days:
        yield Caveat(_UNEQUAL.with_fields(before=first.days, after=second.days))
        if kind == "sum" and second.end <= today:
            daily = movement(before.x / first.days, after.x / second.days)
            yield Caveat(f"Per day, the measure {daily}. Say this too.", has_values=True)
    if second.end > today:
        yield Caveat(_UNFINISHED.with_fields(done=(today - second.start).days, days=second.days))
    if all(breakdown.last_days) and after.rows >= 5 * second.days:
        last = [date.fromisoformat(str(day)[:10]) for day in breakdown.last_days]
        # Two days more are allowed, for data that has no rows at weekends.
        if (min(second.end, today) - last[1]).days > (first.end - last[0]).days + 2:
            yield Caveat(_ENDS_EARLY)
            yield Caveat(f"The last row is of {last[1]}.", has_values=True)
    if kind in ("distinct", "other"):
        yield Caveat(_DISTINCT if kind == "distinct" else _NOT_ADDITIVE)
    if 0 < min(before.rows, after.rows) < FEW_ROWS:
        text = f"There are few rows to judge by: {before.rows} before and {after.rows} after."
        yield Caveat(text, has_values=True)
    elif kind == "sum":
        for name, sums, other in (("earlier", before, after), ("later", after, before)):
            # The root of the sum of squares is near the largest row when one row dominates.
            if sums.xx > 10 * other.xx > 0 and sums.xx * FEW_ROWS > float(sums.x) ** 2:
                yield Caveat(
                    f"A few very large rows weigh heavily in the {name} period's "
                    f"{figure(sums.x)}. Look at the largest rows.",
                    has_values=True,
                )
