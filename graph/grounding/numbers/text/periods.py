"""Reads the periods that a text names, and those that a query's conditions cover."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from graph.grounding.numbers.data.cells import Period
from graph.grounding.numbers.text.dates import MONTH_NAME, MONTH_NUMBERS, moments

_HAN_NUMBERS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_ORDINALS = (
    "first|1st|primer|erste",
    "second|2nd|segundo|zweite",
    "third|3rd|tercer|dritte",
    "fourth|4th|cuarto|vierte",
)
# Each way to name a run of months, with the first and the last of them.
_RUNS = {
    rf"(?i:\bQ{n}(?!\d)|(?:{_ORDINALS[n - 1]})[nms]?[ -](?:quarter|trimestre|quartal))"
    rf"|(?<![上下前这每同])[{n}{_HAN_NUMBERS[n - 1]}] ?(?:季度|四半期)": (3 * n - 2, 3 * n)
    for n in range(1, 5)
} | {
    r"\bH1\b|first half|上半年": (1, 6),
    r"\bH2\b|second half|下半年": (7, 12),
    r"前三季度": (1, 9),
}
_MONTH = re.compile(
    rf"\b(?P<name>{MONTH_NAME})|(?<!\d)(?P<number>1[0-2]|0?[1-9])"
    r"(?: ?月|(?= ?[-–至到、和] ?\d\d? ?月))"
    r"|(?P<han>十[一二]?|[一二三四五六七八九])月",
    re.ASCII,
)
_YEAR = re.compile(r"(?<![\d.,$])(?:1[5-9]|2[01])\d\d(?![\d%]|[.,]\d)")
_RELATIVE = re.compile(
    r"(?i:\b(?P<back>last|previous|this|current) (?P<unit>year|quarter|month))"
    r"|(?P<han_back>[去今]|[上本]个?|这个)(?P<han_unit>年|季度|月)"
)
_DAYS_AGO = {r"\btoday|今天": 0, r"\byesterday|昨[天日]": 1, r"前天": 2}
_HOLIDAYS = {
    r"Christmas Eve|平安夜": 24,
    r"Christmas Day|圣诞节当天": 25,
    r"Boxing Day": 26,
    r"New Year['’]s Eve": 31,
}
_WEEKS_AGO = {
    r"this week|[本这]周(?![一二三四五六日])": 0,
    r"last week|上周(?![一二三四五六日])": 1,
}
_DAY = re.compile(
    r"(?<![\d月])(?<!月 )(3[01]|[12]?\d) ?[日号]|(?<=\bthe )(3[01]|[12]?\d)(?:st|nd|rd|th)"
)
_MONTHS_IN = {"year": 12, "quarter": 3, "month": 1, "年": 12, "季度": 3, "月": 1}
_JOINS = re.compile(r"[ ,年的-]*(?:of |de )?")
_BOUND = re.compile(r"(<=?|>=?)?\s*(?:date|timestamp\w*)?\s*'(\d{4})-(\d\d)-(\d\d)", re.IGNORECASE)
_BY_NUMBER = re.compile(r"(month|quarter)\b[\w .)]{0,30}(?:=|in \(|between) ?'?([\d, and]+)", re.I)


class NamedPeriod(NamedTuple):
    """Words that name a year, a run of months or a day. Parts that they do not give are 0."""

    start: int
    end: int
    year: int = 0
    first_month: int = 0
    last_month: int = 0
    day: int = 0
    is_relative: bool = False  # as "last month" is

    def holds(self, cell: Period) -> bool:
        """Whether a row's period lies within it."""
        months = (
            (cell.month, cell.month) if cell.month else (3 * cell.quarter - 2, 3 * cell.quarter)
        )
        return (
            (self.year in (0, cell.year) or bool(self.first_month and not cell.year))
            and (
                not self.first_month
                or self.first_month <= months[0] <= months[1] <= self.last_month
            )
            and self.day in (0, cell.day)
        )

    def days(self, year: int) -> "Days":
        """Its days, taking it to be in `year` if it names none."""
        year, last = self.year or year, self.last_month or 12
        length = monthrange(year, last)[1]
        first = date(year, self.first_month or 1, min(self.day or 1, length))
        return Days(first, date(year, last, min(self.day or length, length)))


class Days(NamedTuple):
    """A run of days, with both its ends."""

    first: date
    last: date

    def overlaps(self, other: "Days") -> bool:
        return self.first <= other.last and other.first <= self.last


def named_periods(text: str, today: date) -> list[NamedPeriod]:
    """The periods in a text, in order. A year and the month next to it are one period."""
    found: list[NamedPeriod] = []
    for each in sorted(_parts(text, today), key=lambda each: (each.start, -each.end)):
        last = found[-1] if found else None
        if last and each.end <= last.end and each[:2] != last[:2]:
            continue
        is_next = last and last.end <= each.start and _JOINS.fullmatch(text, last.end, each.start)
        if (
            last
            and is_next
            and (last.first_month or last.year)
            and (each.first_month or each.year)
            and bool(last.first_month) != bool(each.first_month)
        ):
            year, months = (each, last) if last.first_month else (last, each)
            if not months.year and (year is each or "," not in text[last.end : each.start]):
                found[-1] = months._replace(start=last.start, end=each.end, year=year.year)
                continue
        if not last or each[:2] != last[:2] or (each.day and each != last):
            found.append(each)
    return found


@lru_cache(maxsize=1024)
def period_in_name(column: str) -> NamedPeriod | None:
    """The period in a column's name, such as `q3_sales`."""
    found = named_periods(column.replace("_", " ").title(), date(2000, 1, 1))
    return next((each for each in found if not each.is_relative), None)


def _parts(text: str, today: date) -> Iterator[NamedPeriod]:
    for moment in moments(text):
        for year, month, day in moment.days:
            yield NamedPeriod(moment.start, moment.end, year or 0, month, month, day or 0)
    for match in _YEAR.finditer(text):
        yield NamedPeriod(*match.span(), int(match[0]))
    for pattern, months in _RUNS.items():
        for match in re.finditer(pattern, text, re.ASCII):
            yield NamedPeriod(*match.span(), 0, *months)
    for match in _MONTH.finditer(text):
        month = _HAN_NUMBERS.index(match["han"]) + 1 if match["han"] else int(match["number"] or 0)
        month = month or MONTH_NUMBERS[match["name"]]
        yield NamedPeriod(*match.span(), 0, month, month)
    for pattern, day in _HOLIDAYS.items():
        yield from (
            NamedPeriod(*each.span(), 0, 12, 12, day) for each in re.finditer(pattern, text)
        )
    # A week goes by its Monday, as it does in a result.
    back = _DAYS_AGO | {each: today.weekday() + 7 * count for each, count in _WEEKS_AGO.items()}
    for pattern, count in back.items():
        when = today - timedelta(count)
        parts = when.year, when.month, when.month, when.day
        for match in re.finditer(pattern, text, re.IGNORECASE):
            yield NamedPeriod(*match.span(), *parts, is_relative=True)
    for match in _DAY.finditer(text):
        yield NamedPeriod(*match.span(), day=int(match[1] or match[2]) or 1, is_relative=True)
    for match in _RELATIVE.finditer(text):
        length = _MONTHS_IN[(match["unit"] or match["han_unit"]).lower()]
        is_past = (match["back"] or match["han_back"]).lower()[0] in "lp去上"
        year, month = divmod(((today.year * 12 + today.month - 1) // length - is_past) * length, 12)
        months = (month + 1, month + length) if length < 12 else (0, 0)
        yield NamedPeriod(*match.span(), year, *months, is_relative=True)


def covered_by(sql: str, today: date) -> list[Days]:
    """The runs of days that a query may be limited to. It is empty if the query has no dates."""
    found, bounds = [], []
    for operator, *parts in _BOUND.findall(sql)[:20]:
        with suppress(ValueError, OverflowError):
            bounds.append((date(*map(int, parts)) - timedelta(operator == "<"), operator[:1]))
    if bounds:
        (first, opens), (last, closes) = min(bounds), max(bounds)
        # A date that stands for its month or quarter, as in month = '2026-07-01', reaches further.
        reach = 0 if last.day > 1 or closes == "<" else 89 if "quarter" in sql.lower() else 27
        last = max(last, today) if closes == ">" else last + timedelta(reach * (last.year < 9999))
        found.append(Days(date.min if opens == "<" else first, last))
    rest = _BOUND.sub(" ", sql)
    named = named_periods(rest, today)
    for unit, numbers in _BY_NUMBER.findall(rest):
        length = _MONTHS_IN[unit.lower()]
        if ends := [
            n * length for n in map(int, re.findall(r"\b\d\d?\b", numbers)) if 0 < n * length < 13
        ]:
            named.append(NamedPeriod(0, 0, 0, min(ends) - length + 1, max(ends)))
    years = [each.year for each in named if each.year] or [today.year]
    finer = [each for each in named if each.first_month]
    if ends_of := [e.days(year) for e in finer or named for year in years]:
        is_open = re.search(r">=? ?'?(?:19|20)\d\d", rest) and not re.search(r"<=? ?'?\d{4}", rest)
        last = max(each.last for each in ends_of)
        found.append(Days(min(ends_of).first, max(last, today) if is_open else last))
    return found
