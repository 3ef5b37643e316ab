"""Decides whether a figure is one of the facts, or is likelier a slip for a value near it."""

import math
from collections.abc import Iterable

from graph.grounding.numbers.data.evidence import topics
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.reading import Fact, Problem
from graph.grounding.numbers.text import prose
from graph.grounding.numbers.text.figures import Figure
from graph.grounding.numbers.values.facts import FULL_DEPTH, USUAL_DEPTH, Search
from graph.grounding.numbers.weights import Weight, weigh

NOT_FOUND = "it is in no result, and does not follow from one"

# These were set on benchmarks/data. Stricter values catch more, and raise more false alarms.
_MOST_ODDS = 1500  # of a slip, on the scale of `_odds_of_a_slip`
_LEAST_SHARE = 1e-5  # A short figure fits some far-fetched fact by chance.
_MAY_HAVE_NO_FACT = 0.15  # the least odds of `underived` at which a short figure needs no fact


def quoted_cell(claim: Claim) -> Fact | None:
    """The likeliest cell that the figure fits, weighed as a share of all the cells."""
    search = Search(claim, within=1).cells()
    fitting = [each for each in search.near if claim.written.fits(each.value)]
    best = max(fitting, key=lambda each: each.weight, default=None)
    return best and best._replace(weight=_weight(fitting) / search.total)


def is_plainly_quoted(claim: Claim, cell: Fact) -> bool:
    """Whether the cell is so clearly meant that no derived value need be looked for."""
    figure = claim.written
    if not figure.coarse:
        return cell.weight > (0.3 if figure.digits < 4 else 0.02)
    is_exact = abs(cell.stored) == figure.value and figure.kind == "plain"
    # In a result with no labels, the first column names the rows, as in "the $50 plan".
    table = cell.table
    is_key = bool(table and not table.labels and table.size > 1 and cell.series is table.columns[0])
    return is_exact and not claim.sums_up and (is_key or _is_of_the_named_row(claim, cell))


def _is_of_the_named_row(claim: Claim, cell: Fact) -> bool:
    """Whether the clause names the cell's row, and does not make the figure a difference."""
    compared = (each for each in claim.reading.directions if each.kind != "profit")
    return _is_named(claim, cell) and not any(map(claim.clause.holds, compared))


def _is_named(claim: Claim, cell: Fact) -> bool:
    if not cell.table or cell.table.size == 1:
        return True
    return any(map(claim.clause.holds, claim.named(cell.table, cell.rows, "subject")[1]))


def explain(claim: Claim) -> Fact | Problem:
    """The figure's likeliest fact, weighed as a share of all, unless a mistake is likelier."""
    figure = claim.written
    for depth in (USUAL_DEPTH, FULL_DEPTH):
        search = Search(claim, depth=depth).everything()
        fitting = [each for each in search.near if figure.fits(each.value)]
        if _weight(fitting) > search.total / 1000:
            break
    if figure.coarse and claim.sums_up:  # "31 rows" is not one row's value.
        fitting = [e for e in fitting if len(e.rows) != 1 or e.against or _is_named(claim, e)]
    fitting.sort(key=lambda each: -each.weight)
    # The writer did not mean a value that the answer states elsewhere.
    said = {_size(e) for its, e in claim.reading.facts.items() if its.start != figure.start}
    rivals = [f for f in search.near if not figure.fits(f.value) and _size(f) not in said]
    total, idle = search.total or 1, underived(claim).value
    right = _weight(fitting) / total
    evidence = claim.reading.evidence
    needs_no_fact = figure.coarse and idle > _MAY_HAVE_NO_FACT
    needs_no_fact &= bool(evidence.tables) and not evidence.is_cut_off
    if needs_no_fact or right > _LEAST_SHARE * figure.coarse:
        share = right + idle * chance(figure) / 10
        if _odds_of_a_slip(figure, rivals, total) / share < _MOST_ODDS:
            fact = _likeliest(fitting) if fitting else Fact(figure.value, 0, operation="none")
            return fact._replace(weight=share)
    if _is_repeated(claim) or _is_stated(claim) or _rounds_another(claim):
        return Fact(figure.value, 1)
    return Problem(figure.start, figure.end, NOT_FOUND, _nearest(claim, rivals))


def _odds_of_a_slip(figure: Figure, rivals: list[Fact], total: float) -> float:
    """They grow with the likeliest value that the figure misses, above all if by one slip."""
    likeliest = max((each.weight for each in rivals), default=0) / total
    mistyped = sum(each.weight * _is_mistyped(figure, abs(each.value)) for each in rivals) / total
    odds: float = (likeliest + 1e-4) ** 0.5 * (mistyped + 1e-4) ** 0.3
    return odds * (1 << min(figure.digits, 5)) * (3 if figure.kind == "percent" else 1)


def _is_mistyped(figure: Figure, value: float) -> float:
    """1 if the figure has two of the value's digits exchanged, and less if one digit differs."""
    step = 10 ** round(math.log10(max(figure.high - figure.low, 1e-12)) - 0.2)
    written, true = (str(round(each / step)) for each in (figure.value, value))
    if len(written) != len(true):
        return 0
    wrong = [at for at, digit in enumerate(written) if digit != true[at]]
    is_exchanged = len(wrong) == 2 == wrong[1] - wrong[0] + 1 and sorted(written) == sorted(true)
    return 1 if is_exchanged else 0.2 * (len(wrong) == 1)


def _likeliest(fitting: list[Fact]) -> Fact:
    """The calculator does not say whose a value is, so an equal fact of the rows goes first."""
    best = fitting[0]
    likely = (each for each in fitting if each.table and each.weight > best.weight / 1e4)
    return next(
        (e for e in likely if math.isclose(abs(e.value), abs(best.value), rel_tol=1e-3)), best
    )


def underived(claim: Claim) -> Weight:
    """The odds that a figure is an estimate, a convention or the end of a long derivation."""
    return weigh("figure: no fact", claim.wording)


def chance(figure: Figure) -> float:
    """The chance that a number which follows from no fact is this very one."""
    return min(figure.width, 0.2) / 4


def _size(fact: Fact) -> str:
    return f"{abs(fact.value):.9g}"


def _weight(facts: Iterable[Fact]) -> float:
    return sum(each.weight for each in facts)


def _is_repeated(claim: Claim) -> bool:
    """A question's number or a query's threshold may be repeated, but not as a total."""
    may_repeat = prose.is_bound(claim.reading.text, claim.written) or not claim.sums_up
    return may_repeat and _fits_any(claim.reading.evidence.asked, claim.written)


def _rounds_another(claim: Claim) -> bool:
    """Whether it says again, with fewer digits, what a figure near it says."""
    figure = claim.written
    alike = (e for e in claim.neighbours if e.kind == figure.kind)
    return any(figure.fits(each.value) and each.width < figure.width / 2 for each in alike)


def _is_stated(claim: Claim) -> bool:
    """Whether a tool worked the figure out, or a document has it."""
    evidence, figure, subject = claim.reading.evidence, claim.written, topics(claim.words)
    # A small number occurs in most documents by chance, so its sentence must be on the topic.
    anywhere = not (figure.coarse and figure.whole and evidence.fresh)
    stated = (value for value, about in evidence.stated.items() if anywhere or about & subject)
    return _fits_any([*evidence.calculated, *stated], figure)


def _fits_any(known: Iterable[float], figure: Figure) -> bool:
    is_percent = figure.kind == "percent"
    return any(figure.fits(e) or (is_percent and e % 1 and figure.fits(e * 100)) for e in known)


def _nearest(claim: Claim, rivals: list[Fact]) -> str | None:
    """A cell of the named row that the figure may be a slip for, if nothing else is as likely."""
    figure = claim.written
    close = [f for f in rivals if abs(abs(f.value) - figure.value) < figure.value / 10]
    for fact in close if figure.kind == "plain" and not figure.coarse else ():
        if fact.is_cell and fact.weight > _weight(close) / 2 and _is_of_the_named_row(claim, fact):
            return f"{fact.value:,.12g}"
    return None
