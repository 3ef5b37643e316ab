"""Doubts the periods that an answer names, if its queries were about other ones."""

from collections.abc import Iterator
from datetime import timedelta

from graph.grounding.numbers.doubts import Doubt
from graph.grounding.numbers.linking.links import around, clause_words
from graph.grounding.numbers.linking.reading import Problem, Reading
from graph.grounding.numbers.text.dates import recent
from graph.grounding.numbers.text.periods import Days, NamedPeriod, covered_by, named_periods

_MOST_PERIODS = 20
_NEAR = timedelta(4)  # An answer may end a period on the last day that has data.


def uncovered(reading: Reading) -> Iterator[Doubt]:
    amounts = {each.start for each in reading.written}  # such as "1968 patients"
    said = [e for e in reading.periods if e.start not in amounts and (e.year or e.first_month)]
    said = [*filter(reading.is_asserted, said[:_MOST_PERIODS])]
    if said and (known := _Coverage(reading)).has_dates:
        yield from filter(None, map(known.doubt, said))


class _Coverage:
    """The days that the queries were limited to, and the periods in the rows and questions."""

    def __init__(self, reading: Reading) -> None:
        self._reading, evidence = reading, reading.evidence
        self._today = today = evidence.today
        queries = [each.result.sql for each in evidence.tables]
        covered = [covered_by(each, today) for each in queries]
        self._runs = [each for found in covered for each in found]
        starts = [each for sql in queries for each in recent(sql.lower(), today)]
        self._lately = [Days(min(starts), today)] if starts else []
        texts = [*(each.dates_text for each in evidence.tables), evidence.all_texts]
        self._held = named_periods(";\n".join(texts), today)
        self._bounds = [each for each in named_periods(";\n".join(queries), today) if each.day]
        years = {each.year for each in self._held} | {e.year for run in self._runs for e in run}
        self._years = sorted({today.year, *(each for each in years if each > 1)})[-12:]
        in_rows = any(each.periods for each in evidence.tables)
        self.has_dates = bool(in_rows or self._runs or self._lately)
        self._traits = [
            f"rows have dates: {in_rows}, every query has: {all(covered)}",
            f"rows have dates: {in_rows}, relative: {bool(starts)}, {bool(evidence.periods_asked)}",
        ]

    def doubt(self, period: NamedPeriod) -> Doubt | None:
        reading, days = self._reading, [period.days(year) for year in self._years]
        if any(_takes_in(period, e) for e in self._held + self._bounds * bool(period.day)):
            return None
        if any(_shares_an_end(each, run) for each in days for run in self._runs):
            return None
        is_inside = any(e.overlaps(run) for e in days for run in self._runs + self._lately)
        own, sentence = period.days(self._today.year), reading.sentence(period)
        # The plainest slip is to name the month or the quarter next to the one that was queried.
        asked = [each.days(self._today.year) for each in reading.evidence.periods_asked]
        alike = [each for each in (*self._runs, *asked) if abs(_length(each) - _length(own)) < 4]
        said = [each.days(self._today.year) for each in reading.periods]
        is_unsaid = any(not any(map(each.overlaps, said)) for each in alike)
        months = period.last_month - period.first_month + bool(period.first_month)
        traits = [
            *self._traits,
            f"a day: {bool(period.day)}, months: {months}, relative: {period.is_relative}",
            f"in the future: {own.first > self._today}",
            f"opens the answer: {sentence.start == 0}, the first: {period == reading.periods[0]}",
            f"one as long was asked for: {bool(alike)}, and is not said: {is_unsaid}",
            f"figures in the clause: {bool(reading.figures(reading.clause(period)))}",
        ]
        traits += [f"inside: {is_inside}, {each}" for each in traits]
        traits += (*around(reading, period), *clause_words(reading, period))
        problem = Problem(period.start, period.end, "the queries did not cover this period")
        return Doubt("period", 1, traits, problem)


def _length(days: Days) -> int:
    return (days.last - days.first).days


def _takes_in(said: NamedPeriod, held: NamedPeriod) -> bool:
    """Whether a period is, or takes in, one that a row or the question has."""
    if not (held.first_month or (held.year and not said.first_month)):
        return False
    outer, inner = said.days(held.year or 2000), held.days(said.year or 2000)
    return outer.first <= inner.first and inner.last <= outer.last


def _shares_an_end(days: Days, run: Days) -> bool:
    is_near = abs(days.first - run.first) < _NEAR or abs(days.last - run.last) < _NEAR
    return (is_near and days.overlaps(run)) or days.first <= run.first <= run.last <= days.last
