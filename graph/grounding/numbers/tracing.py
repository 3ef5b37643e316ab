"""Decides whether a figure is right, is a slip for a value near it, or is in the wrong clause."""

import math
from collections.abc import Iterable
from itertools import groupby

from graph.grounding.numbers import prose
from graph.grounding.numbers.claims import OTHER_SIDE, Claim
from graph.grounding.numbers.evidence import topics
from graph.grounding.numbers.facts import Search
from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.groups import is_pointed_to
from graph.grounding.numbers.reading import Fact, Problem

NOT_FOUND = "it is in no result, and does not follow from one"

# These were set on benchmarks/data. Higher values catch more, and raise more false alarms.
_SLIP = 0.4  # how much the facts that are near a figure, and do not fit, count against it
_SWAP = 0.5  # how much a fact counts against a figure that it fits, if the clause disagrees
_EXACT = 3  # A fit that needs no rounding is this much less likely to be chance.


def quoted_cell(claim: Claim) -> Fact | None:
    """The cell that the figure fits and that its clause allows, if there is one."""
    near = Search(claim, within=1, cells_only=True).near
    cells = (f for f in near if claim.figure.fits(f.value) and _is_said_as_stored(claim, f))
    allowed = [each for each in cells if not claim.objection(each)]
    return max(allowed, key=lambda each: each.weight, default=None)


def _is_said_as_stored(claim: Claim, cell: Fact) -> bool:
    """A short figure fits many a cell by chance, so it must be said as that cell would be."""
    if not claim.figure.coarse:
        return True
    if any(each.startswith(("converted", "percent ")) for each in cell.traits):
        return False
    if claim.direction and claim.form == "difference" and not cell.is_difference:
        return is_pointed_to(cell) and "column in the clause" in cell.traits
    return is_pointed_to(cell) or not claim.sums_up


def explain(claim: Claim) -> Fact | Problem:
    """The figure's likeliest fact, weighed as a share of all, unless a mistake is likelier."""
    figure, search = claim.figure, Search(claim)
    fitting = [each for each in search.near if figure.fits(each.value)]
    if figure.coarse and claim.sums_up:  # "31 rows" is not one row's value.
        fitting = [each for each in fitting if len(each.rows) != 1 or is_pointed_to(each)]
    judged = [(fact, claim.objection(fact)) for fact in _merged(fitting)[:200]]
    allowed = [fact for fact, objection in judged if not objection]
    # A difference that is allowed in one order is no evidence against itself in the other.
    kept = set(map(_unordered, allowed))
    refused = [(f, objection) for f, objection in judged if objection and _unordered(f) not in kept]
    # The writer did not mean a value that the answer states elsewhere.
    said = set(map(_size, claim.reading.facts.values()))
    rivals = [f for f in search.near if not figure.fits(f.value) and _size(f) not in said]

    right = sum(f.weight * _EXACT ** math.isclose(abs(f.value), figure.value) for f in allowed)
    # The square makes rivals count only where the clause points to them clearly.
    slip = _SLIP * min(figure.width, 0.1) * _weight(rivals) ** 2 / (search.total or 1)
    swap = _SWAP * _weight(fact for fact, _ in refused)
    if _is_repeated(claim) and right <= search.total / 20:
        return Fact(figure.value, 1)
    if accepted := allowed if right > slip + swap else [*filter(_is_a_plain_count, allowed)]:
        return accepted[0]._replace(weight=right / search.total)
    is_swap = swap > _SWAP * slip
    if _is_repeated(claim) or (_is_stated(claim) and not (is_swap and refused[0][0].table)):
        return Fact(figure.value, 1)
    if is_swap:  # Of a difference's two orders, the one that the clause takes tells what is wrong.
        reason = next((each for _, each in refused[:2] if each != OTHER_SIDE), refused[0][1])
        return Problem(figure.start, figure.end, reason)
    return Problem(figure.start, figure.end, NOT_FOUND, _nearest(claim, rivals))


def _merged(facts: list[Fact]) -> list[Fact]:
    """The facts, the likeliest first, with arithmetic credited to the rows that give its value.

    The difference of two figures does not say whose it is, but that of their cells does.
    """
    merged = []
    for _, group in groupby(sorted(facts, key=lambda each: abs(each.value)), _size):
        same = list(group)
        traced = [each for each in same if each.table]
        share = _weight(traced) / _weight(same)
        merged += [f._replace(weight=f.weight / share) for f in traced] if share > 0.003 else same
    return sorted(merged, key=lambda each: -each.weight)


def _size(fact: Fact) -> str:
    return f"{abs(fact.value):.9g}"


def _unordered(fact: Fact) -> object:
    columns = fact.series.sources if fact.table and fact.series else fact.operands
    return _size(fact), frozenset(columns), frozenset([fact.rows, fact.against])


def _weight(facts: Iterable[Fact]) -> float:
    return sum(each.weight for each in facts)


def _is_a_plain_count(fact: Fact) -> bool:
    """Whether it counts all the rows or labels, or rows that the sentence picks out."""
    if fact.operation != "value" or not fact.series or fact.series.operation != "count":
        return fact.operation == "distinct"
    vague = ("rows: any r", "rows: an e", "rows: first", "rows: last", "rows: by sign", "converted")
    return not any(each.startswith(vague) for each in fact.traits)


def _is_repeated(claim: Claim) -> bool:
    """A question's number or a query's threshold may be repeated, but not as a total."""
    may_repeat = prose.is_bound(claim.reading.text, claim.figure) or not claim.sums_up
    return may_repeat and _fits_any(claim.reading.evidence.asked, claim.figure)


def _is_stated(claim: Claim) -> bool:
    """Whether a tool worked the figure out, or a document has it."""
    evidence, figure, subject = claim.reading.evidence, claim.figure, topics(claim.words)
    # A small number occurs in most documents by chance, so its sentence must be on the topic.
    anywhere = not (figure.coarse and figure.whole and evidence.fresh)
    stated = (value for value, about in evidence.stated.items() if anywhere or about & subject)
    return _fits_any([*evidence.calculated, *stated], figure)


def _fits_any(known: Iterable[float], figure: Figure) -> bool:
    is_percent = figure.kind == "percent"
    return any(figure.fits(e) or (is_percent and e % 1 and figure.fits(e * 100)) for e in known)


def _nearest(claim: Claim, rivals: list[Fact]) -> str | None:
    """A cell of the named row that the figure may be a slip for, if nothing else is as likely."""
    figure = claim.figure
    close = [f for f in rivals if abs(abs(f.value) - figure.value) < figure.value / 10]
    for fact in close if figure.kind == "plain" and claim.form == "amount" else ():
        is_clear = fact.is_cell and is_pointed_to(fact) and fact.weight > _weight(close) / 2
        if is_clear and not figure.coarse:
            return f"{fact.value:,.12g}"
    return None
