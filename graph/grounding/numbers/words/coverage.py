"""Lists the periods that an answer names, and whether its queries covered them."""

from collections.abc import Iterator
from datetime import timedelta

from graph.grounding.numbers.data.evidence import NumberEvidence
from graph.grounding.numbers.linking.context import Context
from graph.grounding.numbers.linking.reading import Reading
from graph.grounding.numbers.text.dates import Moment, recent
from graph.grounding.numbers.text.periods import Days, NamedPeriod, covered_by, named_periods
from graph.grounding.numbers.weights import weigh
from graph.grounding.numbers.words.statements import Interpretation, Statement, about_something_else

_MOST_PERIODS = 20
_NEAR = timedelta(4)  # An answer may end a period on the last day that has data.


def periods(reading: Reading) -> Iterator[Statement]:
    amounts = {each.start for each in reading.written}  # such as "1968 patients"
    said = [each for each in reading.periods if not each.is_relative and each.start not in amounts]
    # A day that is in the rows, or is an edge of their period, was checked as a date.
    knows = reading.evidence.calendar.knows
    said = [
        e
        for e in said
        if not (e.day and knows(Moment(0, 0, ((e.year or None, e.first_month, e.day),))))
    ]
    said = [*filter(reading.is_asserted, said[:_MOST_PERIODS])]
    if said and (known := _Coverage(reading.evidence)).has_dates:
        yield from (known.statement(Context(reading, each, "period"), each) for each in said)


class _Coverage:
    """The days that the queries were limited to, and the periods in the rows and questions."""

    def __init__(self, evidence: NumberEvidence) -> None:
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

    def statement(self, context: Context, period: NamedPeriod) -> Statement:
        readings = [period.days(year) for year in self._years]
        is_held = any(_takes_in(period, e) for e in self._held + self._bounds * bool(period.day))
        truths = {
            "is given": any(_shares_an_end(e, run) for e in readings for run in self._runs),
            "is inside": any(
                e.overlaps(run) for e in readings for run in self._runs + self._lately
            ),
        }
        months = period.last_month - period.first_month + bool(period.first_month)
        traits = [
            *self._traits,
            f"a day: {bool(period.day)}, months: {months}",
            f"in the future: {period.days(self._today.year).first > self._today}",
            f"opens the answer: {context.sentence.start == 0}",
        ]
        found = [
            Interpretation(
                (weigh(f"period: {name}", traits + context.wording[:6]),), is_held or truth
            )
            for name, truth in truths.items()
        ]
        idle = about_something_else(context, found, *traits)
        return Statement(found, idle, period, "the queries did not cover this period")


def _takes_in(said: NamedPeriod, held: NamedPeriod) -> bool:
    """Whether a period is, or takes in, one that a row or the question has."""
    if not (held.first_month or (held.year and not said.first_month)):
        return False
    outer, inner = said.days(held.year or 2000), held.days(said.year or 2000)
    return outer.first <= inner.first and inner.last <= outer.last


def _shares_an_end(days: Days, run: Days) -> bool:
    is_near = abs(days.first - run.first) < _NEAR or abs(days.last - run.last) < _NEAR
    return (is_near and days.overlaps(run)) or days.first <= run.first <= run.last <= days.last
