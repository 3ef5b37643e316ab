"""When a schedule fires: wall-clock times on certain days, in one time zone."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import count, pairwise
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from config.messages import Message
from config.records import Frozen
from config.values import TimeZone
from graph.language import Language

LAST = 31  # as a day of the month: one that a month lacks falls on its last
_DAY = 24 * 60
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WORKDAYS = Message("every weekday")
_SHORT = Message(" (a shorter month's last day)")
_InOrder = AfterValidator(lambda values: tuple(sorted(set(values))))


def too_close(minutes: Sequence[int]) -> bool:
    """Whether any two of these times of day are less than an hour apart."""
    ordered = sorted(set(minutes))
    return any(late - early < 60 for early, late in pairwise([*ordered, ordered[0] + _DAY]))


class Timing(Frozen):
    """With neither `weekdays` nor `days`, it fires every day."""

    zone: TimeZone
    # Since midnight.
    minutes: Annotated[tuple[Annotated[int, Field(ge=0, lt=_DAY)], ...], _InOrder] = (9 * 60,)
    weekdays: Annotated[tuple[Annotated[int, Field(ge=0, le=6)], ...], _InOrder] = ()  # Monday: 0
    days: Annotated[tuple[Annotated[int, Field(ge=1, le=LAST)], ...], _InOrder] = ()  # of a month

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not self.minutes or too_close(self.minutes):
            raise ValueError("it needs times of day, an hour or more apart")
        if self.weekdays and self.days:
            raise ValueError("it takes days of the week or of the month, not both")
        return self

    def next_after(self, moment: float) -> float:
        return next(at for at in self._firings(moment, 1) if at > moment)

    def last_due(self, now: float) -> float:
        """The latest firing at or before `now`."""
        return next(at for at in self._firings(now, -1) if at <= now)

    def _firings(self, around: float, direction: int) -> Iterator[float]:
        zone = ZoneInfo(self.zone)
        today = datetime.fromtimestamp(around, zone).date()
        # From a day early, since a clock change can carry a firing across midnight.
        for offset in count(-direction, direction):
            if self._falls_on(day := today + timedelta(offset)):
                yield from self._on(day, zone)[::direction]

    def _falls_on(self, day: date) -> bool:
        if self.days:
            last = monthrange(day.year, day.month)[1]
            return any(min(each, last) == day.day for each in self.days)
        return not self.weekdays or day.weekday() in self.weekdays

    def _on(self, day: date, zone: ZoneInfo) -> list[float]:
        firings: list[float] = []
        for minute in reversed(self.minutes):
            # A repeated wall time is taken at its first occurrence, and a skipped one moves on.
            wall = wanted = datetime.combine(day, time(*divmod(minute, 60)), zone)
            while datetime.fromtimestamp(at := wall.timestamp(), zone) != wall:
                wall += timedelta(minutes=1)
            if wall == wanted or not firings or firings[-1] - at >= 3600:
                firings.append(at)  # else the next one, within the hour, stands for it
        return firings[::-1]

    def describe(self, language: Language) -> str:
        # These zones' names have the opposite sign to the one that people write.
        zone = re.sub(r"^Etc/GMT([-+]\d+)$", lambda name: f"UTC{-int(name[1]):+}", self.zone)
        days, step = self._days(language), self._step()
        if step is None:
            times = _listed([_clock(each) for each in self.minutes], language)
            return (
                f"{days} {times}（{zone}）" if language == "zh" else f"{days} at {times} ({zone})"
            )
        first = _clock(self.minutes[0])
        if language == "zh":
            return f"{days} {first} 起每{f' {step} ' if step > 1 else ''}小时一次（{zone}）"
        every = f"every {step} hours" if step > 1 else "every hour"
        start = f" from {first}" if self.minutes[0] or step > 1 else ""
        return f"{every}{start}{f', {days}' if self.weekdays or self.days else ''} ({zone})"

    def _step(self) -> int | None:
        """The hours between firings, if they go evenly round the clock."""
        gaps = {late - early for early, late in pairwise([*self.minutes, self.minutes[0] + _DAY])}
        gap = gaps.pop()
        return gap // 60 if len(self.minutes) > 3 and not gaps and gap % 60 == 0 else None

    def _days(self, language: Language) -> str:
        chinese = language == "zh"
        if self.days:
            short = _SHORT(language) if {29, 30} & set(self.days) else ""
            if chinese:
                names = ["最后一天" if day == LAST else f"{day}号" for day in self.days]
                return f"每月{_listed(names, language)}{short}"
            names = ["last day" if day == LAST else _ordinal(day) for day in self.days]
            return f"on the {_listed(names, language)} of every month{short}"
        if len(self.weekdays) in (0, 7):
            return "每天" if chinese else "every day"
        if self.weekdays == (0, 1, 2, 3, 4):
            return _WORKDAYS(language)
        if chinese:
            return "每" + _listed([f"周{'一二三四五六日'[day]}" for day in self.weekdays], language)
        return "every " + _listed([_WEEKDAYS[day] for day in self.weekdays], language)


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def _ordinal(day: int) -> str:
    return f"{day}{'th' if 10 < day < 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def _listed(names: list[str], language: Language) -> str:
    if language == "zh":
        return "、".join(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
