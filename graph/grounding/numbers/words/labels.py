"""Doubts the figures that are true, but seem to be given to another row, period or column.

It tries giving a label another row, or exchanging two labels, and sees how much better all the
answer's figures would then fit their words. Columns' names are treated in the same way.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.doubts import Doubt, levels
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.mentions import Mention
from graph.grounding.numbers.linking.names import Name
from graph.grounding.numbers.linking.reading import Fact, Problem, Reading

_MOST_FIGURES = 40
_SURE = 0.98  # If the words give a figure's own fact this share of the weight, its label is right.

_Label = Mention | Name
_Targets = frozenset[object]  # rows or columns


class _Use(NamedTuple):
    """The rows or the column that a figure is of, and how well each label's place suits it."""

    claim: Claim
    fact: Fact
    role: str
    own: _Targets
    labels: dict[_Label, float]
    least: float = 1  # what it weighs if none of these labels is its own

    def fit(self, changed: dict[_Label, _Targets]) -> float:
        fitting = (w for e, w in self.labels.items() if changed.get(e, _targets(e)) & self.own)
        return max([self.least, *fitting])


def misplaced(reading: Reading) -> Iterator[Doubt]:
    traced = [(e, fact, fact.table) for e, fact in reading.facts.items() if fact.table]
    if all(fact.weight > _SURE for _, fact, _ in traced):
        return
    groups: dict[tuple[IndexedResult, int | None], list[_Use]] = defaultdict(list)
    for figure, fact, table in traced[:_MOST_FIGURES]:
        for column, use in _uses(Claim(reading, figure), fact, table):
            groups[table, column].append(use)
    for (table, _), uses in groups.items():
        found = (_doubt(table, uses, use, said) for use in uses for said in _rivals(use))
        best = {e.problem.start: e for e in sorted(found, key=lambda each: each.strength)}
        yield from (each for each in best.values() if each.strength > 1)


def _uses(claim: Claim, fact: Fact, table: IndexedResult) -> Iterator[tuple[int | None, _Use]]:
    """How a figure uses the labels of each column, and then the columns' names."""
    if not fact.series or fact.series.is_constant:
        return
    for role, rows in (("subject", fact.rows), ("base", fact.against)):
        said = claim.mentions(table, role) if rows else []
        exact = max([1, *(weight.value for weight, each in said if each.rows == rows)])
        for column in dict.fromkeys(each.column for _, each in said):
            labels: dict[_Label, float] = {e: w.value for w, e in said if e.column == column}
            elsewhere = any(each.rows == rows and each.column != column for _, each in said)
            yield column, _Use(claim, fact, role, rows, labels, exact if elsewhere else 1)
    if fact.series in table.measures and len(table.measures) > 1:
        labels = {each: weight.value for weight, each in claim.names(table, "subject")}
        yield None, _Use(claim, fact, "subject", frozenset([fact.series]), labels)


def _targets(label: _Label) -> _Targets:
    return label.rows if isinstance(label, Mention) else label.columns


def _rivals(use: _Use) -> list[_Label]:
    """The labels of other rows or columns that suit the figure's place about as well as its own."""
    least = max(1.5, use.fit({}) / 2)
    found = [e for e, weight in use.labels.items() if weight > least and e.start >= 0]
    fitting = (e for e in found if len(_targets(e)) >= len(use.own) and not _targets(e) & use.own)
    return list(fitting)[:2]


def _doubt(table: IndexedResult, uses: list[_Use], use: _Use, said: _Label) -> Doubt:
    every = [e for e in dict.fromkeys(e for each in uses for e in each.labels) if e.start >= 0]
    own, wrong = [each for each in every if _targets(each) & use.own], _targets(said)
    own = [each for each in own if not _targets(each) & wrong]
    right = _targets(own[0]) if own else use.own
    everywhere = {each: right for each in every if _targets(each) == wrong}
    changes = [("one label", {said: right}), ("one label, everywhere", everywhere)]
    changes += (("exchanged", {said: right, each: wrong}) for each in own[:3])
    changes.append(("exchanged everywhere", everywhere | dict.fromkeys(own, wrong)))
    before = [each.fit({}) for each in uses]
    how, gains = max(
        (
            (name, [e.fit(changed) / was for e, was in zip(uses, before, strict=True)])
            for name, changed in changes
        ),
        key=lambda each: math.prod(each[1]),
    )
    claim, fact, figure = use.claim, use.fact, use.claim.written
    better = sorted((each for each in gains if each > 1), reverse=True)
    is_taken = any(e.own <= wrong and e.fact.is_like(fact) and e.role == use.role for e in uses)
    traits = [
        how,
        f"{how}, the right label is said: {bool(own)}",
        f"the label's own value is said: {is_taken}, {how}",
        f"{use.role} of a {fact.operation}, a cell: {fact.is_cell}",
        f"{min(figure.digits, 4)} digits, a cell: {fact.is_cell}",
        f"of several rows: {len(use.own) > 1}",
        *levels("this figure's gain", use.labels[said] / use.fit({})),
        *levels("the label's weight", use.labels[said]),
        *levels("the second gain", math.prod(better[1:])),
        *levels("the losses", math.prod(each for each in gains if each < 1)),
        *levels("the figure's share", fact.weight),
        *claim.link_to(said),
    ]
    label = claim.reading.whole[said.start : said.end]
    if isinstance(said, Mention):
        kind, whose = "label", table.name_of(fact.rows if use.role == "subject" else fact.against)
        traits.append(f"sure: {said.sure}, a period: {said.column in table.periods}")
        reason = f"it is the figure for {whose}, not for {label}"
        if wrong & fact.against or use.role == "base":
            sides = map(table.name_of, (fact.rows, fact.against))
            reason = "it compares {} with {}".format(*sides)
            traits.append(f"the other side of a {fact.operation}")
    else:
        kind, other = "column", min(said.columns, key=lambda each: each.name)
        series = fact.series or other
        traits += [*said.traits, f"a period: {said.word == 'a period'}"]
        traits.append(f"of one kind: {series.measures == other.measures}")
        traits.append(f"both rates or neither: {series.is_rate == other.is_rate}")
        reason = f"it is from the column {series.name}, not from {other.name}"
    return Doubt(kind, math.prod(gains), traits, Problem(figure.start, figure.end, reason))
