"""Doubts the figures that are true, but seem to be given to another row, period or column."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from graph.grounding.numbers.data.series import Rows
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.doubts import Doubt
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.reading import Fact, Problem, Reading

_MOST_FIGURES = 40
# What the words' preference for another row, or for another column, counts as odds of a mistake.
# Column names are everyday words, so one alone proves nothing.
# The first factor is for one mismatch, and the second for two figures that seem to be exchanged.
_ROWS, _COLUMNS = (2, 4), (0.01, 3)
_UNSURE = 3  # A part of a label, or a synonym, may be meant as an everyday word.
_OTHER_SIDE = 5  # The other side of a comparison belongs in the sentence, so it needs more proof.
_LEAST_TIMES = 1.2


class _Mismatch(NamedTuple):
    """That a figure's words fit `said` some `times` better than its `own` row or column."""

    times: float
    said: frozenset[object]
    own: frozenset[object]
    problem: Problem
    # The label has a figure of its own and may be done with, as in "East has more: 48 against 31".
    is_taken: bool = False


def misplaced(reading: Reading) -> Iterator[Doubt]:
    # A small whole number is too easily something else, unless it is in a cell.
    clear = [
        (e, f) for e, f in reading.facts.items() if f.is_cell or not (e.whole and e.value < 100)
    ]
    # If the words give nearly all their weight to a figure's own fact, its label is right.
    clear = [(e, f) for e, f in clear if f.weight < 0.95]
    traced = [(Claim(reading, figure), fact, fact.table) for figure, fact in clear if fact.table]
    for find, (alone, exchanged) in ((_of_rows, _ROWS), (_of_columns, _COLUMNS)):
        found = [
            e for each in traced[:_MOST_FIGURES] for e in find(*each) if e.times > _LEAST_TIMES
        ]
        yield from (Doubt(each.times * alone, each.problem) for each in found if not each.is_taken)
        # Two weak mismatches are strong evidence if each figure has the other's label.
        for a, b in combinations(found, 2):
            if a.said & b.own and b.said & a.own and a.problem.start != b.problem.start:
                yield Doubt(a.times * b.times * exchanged, (a if a.times > b.times else b).problem)


def _of_rows(claim: Claim, fact: Fact, table: IndexedResult) -> Iterator[_Mismatch]:
    if not fact.series or fact.series.is_constant:
        return

    def named(rows: Rows, role: str, column: int) -> float:
        """The weight of the best label for these rows. In another column it must name only them."""
        found = claim.mentions(table, role)
        own = (w for w, e in found if e.rows == rows or (e.column == column and e.rows & rows))
        return max([1, *(each.value for each in own)])

    near = [f for e, f in claim.neighbours.items() if claim.sentence.holds(e) and f.is_like(fact)]
    for role, side in (("subject", fact.rows), ("base", fact.against))[: 1 + bool(fact.against)]:
        for weight, said in claim.mentions(table, role)[:4]:
            if said.start < 0 or said.rows & side or len(said.rows) < len(side):
                continue
            own = named(side, role, said.column) * (1 if said.sure else _UNSURE)
            is_taken = any(each.rows <= said.rows for each in near)
            label = claim.reading.whole[said.start : said.end]
            reason = f"it is the figure for {table.name_of(side)}, not for {label}"
            if said.rows & fact.against and role == "subject":
                # The two sides may be exchanged. That changes a ratio and the period that a change
                # led to, but not the size of a gap.
                is_later = table.order_in_time(fact.rows, fact.against) > 0
                if not (is_later or fact.operation in ("ratio", "change")):
                    continue
                own *= _OTHER_SIDE * named(fact.against, "base", said.column)
                own /= named(fact.rows, "base", said.column)
                reason = f"it compares {table.name_of(side)} with {label}, not the other way round"
            if role == "subject" or said.rows.isdisjoint(fact.rows):
                yield _Mismatch(weight.value / own, said.rows, side, _at(claim, reason), is_taken)


def _of_columns(claim: Claim, fact: Fact, table: IndexedResult) -> Iterator[_Mismatch]:
    if (series := fact.series) and series in table.measures and fact.operation == "value":
        own = max(1, claim.column(table, series, "subject").value)
        # A rate and a count cannot have been exchanged.
        for other in (each for each in table.measures if each.is_rate == series.is_rate):
            times = claim.column(table, other, "subject").value / own
            problem = _at(claim, f"it is from the column {series.name}, not from {other.name}")
            yield _Mismatch(times, frozenset([other]), frozenset([series]), problem)


def _at(claim: Claim, reason: str) -> Problem:
    return Problem(claim.written.start, claim.written.end, reason)
