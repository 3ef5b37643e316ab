"""When a schedule fires, and how that is said in plain words."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import model_validator

from config.messages import Message, translate
from config.records import Frozen
from config.values import TimeZone

_DAY = 24 * 60
_MOST_LISTED_TIMES = 4

_BAD_CRON = Message(
    "That is not a cron line that ever fires. It takes five fields: minute, hour, day of month, "
    "month and weekday. For example, `0 9 * * 1` is Mondays at 09:00."
)
_BAD_ZONE = Message("I do not know that time zone. Use a name such as `America/New_York`.")


class BadTiming(ValueError):
    """A cron line or a time zone cannot be used."""

    def __init__(self, why: Message) -> None:
        self.why = why


class Timing(Frozen):
    """Fires whenever one of its cron lines does."""

    # Version 0.1 requires a field `zone`, so it cannot mistake this for a timing of its own.
    timezone: TimeZone
    cron: tuple[str, ...]

    @classmethod
    def of(cls, cron: str, timezone: str) -> "Timing":
        """Raises BadTiming."""
        try:
            timing = cls(timezone=timezone, cron=(" ".join(cron.split()),))
        except ValueError:
            raise BadTiming(_BAD_ZONE) from None
        try:
            if len(cron.split()) == 5 and next(CronSim(cron, datetime.now()), None):
                return timing
        except CronSimError:
            pass
        raise BadTiming(_BAD_CRON)

    @model_validator(mode="before")
    @classmethod
    def _from_first_release(cls, fields: Any) -> Any:
        """Version 0.1 stored minutes since midnight, and days of the week or of the month."""
        if not isinstance(fields, dict) or "zone" not in fields:
            return fields
        days = ",".join("L" if day == 31 else str(day) for day in fields["days"]) or "*"
        weekdays = ",".join(str(day + 1) for day in fields["weekdays"]) or "*"
        dates = [f"{days} * {weekdays}"]
        if {29, 30} & set(fields["days"]):  # a day that February lacks fell on its last
            dates.append("L 2 *")
        hours: dict[int, list[str]] = {}
        for hour, minute in (divmod(each, 60) for each in fields["minutes"]):
            hours.setdefault(minute, []).append(str(hour))
        cron = [f"{m} {','.join(h)} {date}" for date in dates for m, h in hours.items()]
        return {"timezone": fields["zone"], "cron": cron}

    def next_after(self, moment: float) -> float:
        # In an hour that the clocks repeat, the first match may already have passed.
        return min(
            next(at for each in self._cron(line, moment) if (at := each.timestamp()) > moment)
            for line in self.cron
        )

    def last_due(self, now: float) -> float:
        """The latest firing at or before `now`."""
        # It is sought forwards, so that it agrees with `next_after` when the clocks change.
        due = max(
            next(self._cron(line, now - 7200, reverse=True)).timestamp() for line in self.cron
        )
        while (following := self.next_after(due)) <= now:
            due = following
        return due

    @property
    def shortest_gap(self) -> int:
        """The fewest minutes between two of its times of day."""
        return min(min(_gaps(_minutes(self._cron(line, 0)))) for line in self.cron)

    def describe(self, language: str) -> str:
        lines = [_described(self._cron(line, 0), language) for line in self.cron]
        return f"{'; '.join(lines)} ({self.timezone.replace('Etc/UTC', 'UTC')})"

    def moment(self, at: float, language: str) -> str:
        """Such as "Monday, January 4, 2027, 09:00", in the schedule's time zone."""
        from babel.dates import format_date

        local = datetime.fromtimestamp(at, ZoneInfo(self.timezone))
        return f"{format_date(local, 'full', locale=language)}, {local:%H:%M}"

    def _cron(self, line: str, moment: float, reverse: bool = False) -> CronSim:
        return CronSim(line, datetime.fromtimestamp(moment, ZoneInfo(self.timezone)), reverse)


def _minutes(cron: CronSim) -> list[int]:
    return sorted(60 * hour + minute for hour in cron.hours for minute in cron.minutes)


def _gaps(minutes: Sequence[int]) -> set[int]:
    return {late - early for early, late in pairwise([*minutes, minutes[0] + _DAY])}


def _described(cron: CronSim, language: str) -> str:
    """The usual lines are said in any language. cronsim says the others, in English only."""
    from babel.dates import get_day_names
    from babel.lists import format_list

    *_, day, month, weekday = cron.parts
    minutes, plain = _minutes(cron), [each for each in cron.weekdays if isinstance(each, int)]
    if day == month == "*" and len(plain) == len(cron.weekdays):
        weekdays = sorted({(each - 1) % 7 for each in plain})
        if len(minutes) <= _MOST_LISTED_TIMES:
            times = format_list([f"{m // 60:02}:{m % 60:02}" for m in minutes], locale=language)
            if len(weekdays) == 7:
                return translate(language, "every day at {times}", times=times)
            if weekdays == [0, 1, 2, 3, 4]:
                return translate(language, "every weekday at {times}", times=times)
            names = get_day_names(locale=language)
            days = format_list([names[each] for each in weekdays], locale=language)
            return translate(language, "every {days} at {times}", days=days, times=times)
        gap, *others = _gaps(minutes)
        if weekday == "*" and not others and gap <= 60:
            hourly = translate(language, "every hour")
            return hourly if gap == 60 else translate(language, "every {gap} minutes", gap=gap)
    if language == "en":
        words = cron.explain()
        return words[0].lower() + words[1:]
    return f"cron `{' '.join(cron.parts[1:])}`"
