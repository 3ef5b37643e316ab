"""Reads dates and times, and checks each as a whole: "5 March" is not the numbers 5 and 3."""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from graph.grounding.numbers.text.figures import Figure
from graph.grounding.numbers.text.vocabulary import unit_after

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_OTHER_MONTHS = (
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "Januari Februari Maret April Mei Juni Juli Agustus September Oktober November Desember",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
)
# Each way to write a month, with the capitals that it has inside a sentence.
MONTH_NUMBERS = {"Sept": 9} | {
    written: number
    for names in (
        [name.title() for name in MONTHS],
        [name[:3].title() for name in MONTHS],
        *map(str.split, _OTHER_MONTHS),
    )
    for number, name in enumerate(names, 1)
    for written in (name, name.title())
}
MONTH_NAME = "(?:" + "|".join(sorted(MONTH_NUMBERS, key=len, reverse=True)) + r")(?![A-Za-z\d_])"
_MONTH = rf"{MONTH_NAME}(?:(?<=\b[A-Z][a-z][a-z])(?<!May)\.)?"
_YEAR, _M, _D = r"(?:1[5-9]|2[01])\d\d", r"(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12]\d|0?[1-9])"
_TH = "(?:st|nd|rd|th|er)?"
_END = r"(?![\d%]|[.,]\d|[kKMB]\b| ?[万亿])"
_FORMS = (
    rf"(?P<y>{_YEAR})[-/.](?P<m>{_M})[-/.](?P<d>{_D})(?!\d)",
    rf"(?:(?P<y>{_YEAR}) ?年 ?)?(?P<m>{_M}) ?月(?: ?(?P<d>{_D}) ?[日号]"
    rf"(?: ?[-–至到~] ?(?P<e>{_D}) ?[日号])?)?",
    rf"(?P<y>{_YEAR})[-/](?P<m>1[0-2]|0[1-9])(?![\d-])",
    rf"(?P<a>{_D})[/.-](?P<b>{_D})[/.-](?P<y>{_YEAR})(?!\d)",
    rf"(?P<d>{_D}){_TH}"
    r"(?:(?: ?[-–] ?| (?:to|and|a[lu]?|bis|y(?: el)?|e[nt]?|tot(?: en met)?|t/m|und|по) )"
    rf"(?P<e>{_D}){_TH})?"
    rf"(?: of | de |\. |[ -])(?P<m>{_MONTH})"
    rf"(?:(?:,| de)?[ -](?P<y>{_YEAR}){_END})?",
    rf"(?P<m>{_MONTH}) (?P<d>{_D}){_TH}(?:(?: ?[-–] ?| (?:and|to) (?=\d\d?[.,]))"
    rf"(?P<e>{_D}){_TH})?{_END}"
    rf"(?:,? (?P<y>{_YEAR}){_END})?",
    rf"(?P<m>{_MONTH})(?: of| de|,)? (?P<y>{_YEAR}){_END}",
    r"(?P<h>2[0-4]|[01]?\d)[:：](?P<n>[0-5]\d)(?::[0-5]\d(?:\.\d+)?(?:[+-]\d\d(?::\d\d)?)?)?(?!\d)"
    r"(?: ?(?P<p>[AaPp])\.?[Mm]\b)?",
    r"(?P<h>1[0-2]|0?[1-9]) ?(?P<p>[AaPp])\.?[Mm]\b",
    r"(?P<h>2[0-4]|[01]?\d) ?[点时] ?(?P<n>[0-5]?\d) ?分(?: ?\d\d? ?秒)?",
    r"(?<=[午上晨晚])(?P<h>2[0-4]|[01]?\d) ?[点时]",
)
_WHEN = re.compile(
    r"(?=[\dJFMASONDEjfmasonde])(?<!\d)(?<!\d[.,])(?:"
    + "|".join(re.sub(r"<(\w)>", rf"<\g<1>{index}>", form) for index, form in enumerate(_FORMS))
    + ")",
    re.ASCII,
)
_A_YEAR = re.compile(rf"(?<![\d.]){_YEAR}(?!\d|\.\d)", re.ASCII)
_RELATIVE = re.compile(r"current_(?:date|timestamp)|now\(\)", re.IGNORECASE)
_SPAN = re.compile(r"(\d{1,4})[ '-]*(day|week|month|year|天|周|个月)|current_date ?- ?(\d{1,4})")
_POINT = (
    rf"(?:{_YEAR}(?:-\d\d-| ?年 ?))?(?:{_MONTH} |\d\d? ?月 ?|[上下]午)?\d\d?{_TH}(?::\d\d)?"
    rf"(?: ?(?:[ap]\.?m\b|[日号点时時]|{MONTH_NAME}))?(?:, {_YEAR})?{_END}"
)
_RANGE = re.compile(
    rf"(?<![\d.,]){_POINT}(?: ?[-–—~～至到] ?| (?:to|through|until) ){_POINT}"
    rf"|(?<=etween ){_POINT} and {_POINT}",
    re.ASCII,
)
_AS_OF = re.compile(
    r"(?:as of|as at|today|yesterday|ending|ended|截[至止]到?|[今昨][天日])\W*$", re.I
)
_SINCE = re.compile(r"(?:since|through|starting|desde|[自从])\W*$", re.I)

_SHORT_DATE = re.compile(r"(?<![\d.,:/-])(\d\d?)[/-](\d\d?)(?![\d/:%-])", re.ASCII)
_SECONDS = {"d": 86400, "m": 60}  # Alone, these letters need not be units of time.
_DURATION_PART = (
    r"(\d[\d,]{0,6}(?:\.\d{1,6})?) ?((?:days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[dhms])\b"
    r"|(?:years?|months?|días?|horas?|minutos?)\b|(?<!\d{4})(?<!\d{4} )年|个月|[天日]|个?小时|時間"
    r"|分钟?|秒)"
)
_DURATION = re.compile(
    rf"(?<![\d.,:])(?:(?P<clock>\d{{1,3}}:\d\d(?::\d\d)?)(?![\d:])"
    rf"|(?:{_DURATION_PART}(?:(?:,? (?:and |y )?|零)(?=\d))?){{2,4}})",
    re.ASCII,
)

Day = tuple[int | None, int, int | None]


class Moment(NamedTuple):
    """A date or a time of day, and where it stands in the text."""

    start: int
    end: int
    days: tuple[Day, ...] = ()  # its readings: 3/4/2024 has two
    minutes: tuple[int, ...] = ()  # since midnight


def moments(text: str) -> Iterator[Moment]:
    for match in _WHEN.finditer(text):
        part = {name[0]: value for name, value in match.groupdict().items() if value}
        start, end = match.span()
        end -= match[0].endswith(".")
        year = int(part["y"]) if "y" in part else None
        if "h" in part:
            hour, minute = int(part["h"]), int(part.get("n", 0))
            if "p" in part:
                hours = [hour % 12 + (12 if part["p"] in "Pp" else 0)]
            else:
                afternoon = re.search("[下中]午|晚", text[max(0, start - 4) : start])
                hours = [hour, hour + 12] if afternoon else [hour]
            yield Moment(start, end, minutes=tuple(each % 24 * 60 + minute for each in hours))
        elif "a" in part:
            a, b = int(part["a"]), int(part["b"])
            yield Moment(start, end, tuple((year, m, d) for m, d in ((a, b), (b, a)) if m <= 12))
        else:
            month = MONTH_NUMBERS.get(part["m"].rstrip(".")) or int(part["m"])
            for day in (part.get("d"), *([part["e"]] if "e" in part else ())):
                yield Moment(start, end, ((year, month, int(day) if day else None),))


def ranges(text: str) -> Iterator[Moment]:
    """Each run of days or hours, such as "Sep 28–Oct 4" and "10–11 am"."""
    for match in _RANGE.finditer(text):
        last = re.split(r" (?:[-–—]|to|and) ", match[0])[-1]  # "May 3 to 12" may end in a count.
        if re.search(rf"{MONTH_NAME}|\d ?[ap]\.?m|[:日点时時]|\d-\d\d-", last):
            yield Moment(*match.span())


def short_dates(text: str) -> Iterator[Moment]:
    """Each run such as "4/22", which may be a date but may also be a fraction or a range."""
    for match in _SHORT_DATE.finditer(text):
        a, b = int(match[1]), int(match[2])
        yield Moment(
            *match.span(),
            tuple((None, m, d) for m, d in ((a, b), (b, a)) if 0 < m <= 12 and 0 < d < 32),
        )


def durations(text: str) -> Iterator[Figure]:
    """Each run such as "5 min 44 s" or "5:44", as a number of seconds."""
    for match in _DURATION.finditer(text):
        parts = [
            (float(count.replace(",", "")), unit_after(unit) or _SECONDS.get(unit[0], 1))
            for count, unit in re.findall(_DURATION_PART, match[0], re.ASCII)
        ]
        if match["clock"]:
            counts = match[0].split(":")
            parts = list(zip(map(float, counts), (3600, 60, 1)[-len(counts) :], strict=True))
        if all(a[1] > b[1] for a, b in pairwise(parts)):
            value, step = sum(count * unit for count, unit in parts), parts[-1][1]
            yield Figure(*match.span(), value, value - step / 2, value + step, "duration", 1, 3)


class Calendar:
    """The dates that a thread has seen, and the edges of the periods that it asked about."""

    def __init__(self, data: str, asked: str, today: date) -> None:
        self._days: set[Day] = set()
        self._minutes: set[int] = set()
        self._periods: set[tuple[int | None, int]] = set()
        self._asked_years = {int(year) for year in _A_YEAR.findall(asked)}
        self.years = {today.year, today.year - 1, *self._asked_years}
        self.years.update(int(year) for year in _A_YEAR.findall(data))
        self._folded = data.lower()
        self._held = {bool(each.days) for each in moments(data)}  # dates, times, both or neither
        self._is_relative = bool(_RELATIVE.search(asked))
        for source in (data, asked):
            for moment in moments(source):
                self._minutes.update(moment.minutes)
                for year, month, day in moment.days:
                    self._add(year, month, day)
                    if day in (None, 1):
                        self._periods |= {(year, month), (None, month)}
                    if source is asked and year and day:
                        with suppress(ValueError):  # an exclusive bound is told as the day before
                            self._add_all([date(year, month, day) - timedelta(1)])
        self._add_all([today, today - timedelta(1)])
        self._add_all(recent(asked.lower(), today))

    def knows(self, moment: Moment) -> bool:
        return any(each in self._minutes for each in moment.minutes) or any(
            self._knows(*day) for day in moment.days
        )

    def is_a_frame(self, moment: Moment, text: str) -> bool:
        """Whether it only says which period the rows cover, and so quotes none of them."""
        before = text[max(0, moment.start - 16) : moment.start]
        if any(y and self.years.isdisjoint((y - 1, y, y + 1)) for y, _, _ in moment.days):
            return False
        if bool(moment.days) not in self._held or _AS_OF.search(before):
            return True
        is_bounded = bool(moment.minutes or self._asked_years or self._is_relative)
        near = max(0, moment.start - 40)
        spans = ranges(text[near : moment.end + 40]) if is_bounded else ()
        if any(each.start <= moment.start - near < each.end for each in spans):
            return True
        return self._is_relative and bool(_SINCE.search(before))

    def _knows(self, year: int | None, month: int, day: int | None) -> bool:
        if (year, month, day) in self._days or (year is None and day is None):
            return True
        if day is None:
            # The month may be a column of its own, or a part of the year that was asked about.
            apart = re.search(
                rf"(?m)^(?:0?{month}月?|{MONTHS[month - 1][:3]}[a-z ]*)$", self._folded
            )
            return year in self._asked_years or (year in self.years and bool(apart))
        return (0, month, day) in self._days or self._edge(year, month, day)

    def _edge(self, year: int | None, month: int, day: int) -> bool:
        at_an_end = day == 1 or day >= monthrange(year or 2023, month)[1]
        asked = year in self._asked_years if year else bool(self._asked_years)
        return at_an_end and (asked or (year, month) in self._periods)

    def _add(self, year: int | None, month: int, day: int | None) -> None:
        # Year 0 stands for a date that came without one, which fits any.
        self._days |= {(year or 0, month, day), (None, month, day), (year, month, None)}

    def _add_all(self, days: Iterable[date]) -> None:
        for day in days:
            self._add(day.year, day.month, day.day)
            self.years.add(day.year)


def recent(asked: str, today: date) -> Iterator[date]:
    """Where "last week", "this month" or "the past 30 days" may begin and end, in such a query."""
    if not _RELATIVE.search(asked):
        return
    monday = today - timedelta(today.weekday())
    yield from (monday + timedelta(days) for days in (-8, -7, -2, -1, 0, 6))
    for back in range(13):
        first = _months_before(today, back).replace(day=1)
        yield from (first, first - timedelta(1))
    for count, unit, days in set(_SPAN.findall(asked)):
        if unit in ("month", "个月", "year"):
            start = _months_before(today, min(int(count) * (12 if unit == "year" else 1), 6000))
        else:
            start = today - timedelta(int(count or days) * (7 if unit in ("week", "周") else 1))
        yield from (start, start + timedelta(1))


def _months_before(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
