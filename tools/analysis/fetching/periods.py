"""The two periods that are compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from langchain_core.tools import ToolException

_CALENDAR_UNITS = {1: "yMMMM", 3: "yQQQ", 12: "y"}  # CLDR's skeletons, by the number of months


@dataclass(frozen=True)
class Period:
    """The days from `start` up to, and not including, `end`."""

    start: date
    end: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days

    @property
    def last(self) -> date:
        return self.end - timedelta(days=1)

    def days_elapsed(self, today: date) -> float:
        """Today counts as half a day, because the time of day is not known."""
        return min(self.days, (today - self.start).days + 0.5)

    def __str__(self) -> str:
        return str(self.last) if self.days == 1 else f"{self.start} to {self.last}"

    def name(self, language: str) -> str:
        """As people write it: "2025", "Q1 2025", "March 2025" or "Mar 3 - 9, 2025"."""
        from babel.dates import format_interval, format_skeleton

        start, end = self.start, self.end
        if start.day != 1 or end.day != 1:
            return format_interval(start, self.last, "yMMMd", locale=language)
        months = (end.year - start.year) * 12 + end.month - start.month
        if months in _CALENDAR_UNITS and (start.month - 1) % months == 0:
            return format_skeleton(_CALENDAR_UNITS[months], start, locale=language)
        return format_interval(start, self.last, "yMMM", locale=language)


def parse_periods(
    before: Sequence[str | date], after: Sequence[str | date], today: date
) -> tuple[Period, Period]:
    first, second = _parse("before", before), _parse("after", after)
    if first.end > second.start:
        raise ToolException(
            f"`before` ({first}) must end before `after` ({second}) starts. "
            "Each is [first day, first day after]."
        )
    if second.start > today:
        raise ToolException(f"`after` starts on {second.start}, but today is only {today}.")
    return first, second


def _parse(argument: str, days: Sequence[str | date]) -> Period:
    form = f'`{argument}` must be [first day, first day after], like ["2025-03-01", "2025-04-01"]'
    try:
        start, end = (date.fromisoformat(str(day).strip()) for day in days)
    except (TypeError, ValueError):
        raise ToolException(f"{form}. It was {days!r}.") from None
    if end <= start:
        raise ToolException(f"{form}. Its second day must be later than its first.")
    return Period(start, end)
