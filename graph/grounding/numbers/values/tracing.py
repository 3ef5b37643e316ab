"""Decides whether a figure is one of the facts, or is likelier a slip for a value near it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from graph.grounding.numbers.data.evidence import topics
from graph.grounding.numbers.doubts import Doubt, certain, levels
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.reading import Fact, Problem
from graph.grounding.numbers.text import prose
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.figures import Figure
from graph.grounding.numbers.values.facts import FULL_DEPTH, USUAL_DEPTH, Search
from graph.grounding.numbers.weights import Weight, weigh

NOT_FOUND = "it is in no result, and does not follow from one"

_PLAIN = 0.5  # A figure that fits this share of the weight is not doubted.
_FAR_FETCHED = 1e-4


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


def explain(claim: Claim) -> tuple[Fact | None, Doubt | None]:
    """The figure's likeliest fact, weighed as a share of all, and any doubt that it is meant."""
    figure = claim.written
    for depth in (USUAL_DEPTH, FULL_DEPTH):
        search = Search(claim, depth=depth).everything()
        fitting = [each for each in search.near if figure.fits(each.value)]
        if _weight(fitting) > search.total / 1000:
            break
    if figure.coarse and claim.sums_up:  # "31 rows" is not one row's value.
        fitting = [e for e in fitting if len(e.rows) != 1 or e.against or _is_named(claim, e)]
    fitting.sort(key=lambda each: -each.weight)
    total, idle = search.total or 1, underived(claim).value
    right, evidence = _weight(fitting) / total, claim.reading.evidence
    share = right + idle * chance(figure) / 10
    fact = _likeliest(fitting) if fitting else Fact(figure.value, 0, operation="none")
    if right > _PLAIN:
        return fact._replace(weight=share), None
    # The writer did not mean a value that the answer states elsewhere.
    said = {_size(e) for its, e in claim.reading.facts.items() if its.start != figure.start}
    rivals = [f for f in search.near if not figure.fits(f.value) and _size(f) not in said]
    problem = Problem(figure.start, figure.end, NOT_FOUND, _nearest(claim, rivals))
    is_given = _is_repeated(claim) or _is_stated(claim) or _rounds_another(claim)
    # Only a short figure can be an estimate, and only if the rows are all there.
    may_have_none = figure.coarse and bool(evidence.tables) and not evidence.is_cut_off
    if is_given:
        return fact._replace(weight=share) if right > _FAR_FETCHED else Fact(figure.value, 1), None
    if not (fitting or may_have_none):
        return None, certain(problem)
    traits = [
        "any",
        *levels("its share", right**0.5, 12),
        *levels(f"its share, short: {figure.coarse}", right**0.5, 12),
        *levels("its share of chance", (right / chance(figure)) ** 0.5, 8),
        *levels(f"an estimate, a fact: {bool(fitting)}", idle),
        f"{figure.kind}, {min(figure.digits, 4)} digits",
        f"{min(figure.digits, 4)} digits, whole: {figure.whole}, a fact: {bool(fitting)}",
        f"it fits a {fact.operation}",
        f"it fits a {fact.operation} of {fact.series and fact.series.shape}",
        f"the calculator was used: {bool(evidence.calculated)}",
        claim.reading.language,
        f"supposed: {bool(words.SUPPOSED.search(claim.words))}",
        *claim.adjacent[:6:3],
        *_of_rivals(figure, rivals, total, share),
        *_of_sources(claim, fitting),
    ]
    return fact._replace(weight=share), Doubt("figure", 1, traits, problem)


def _of_rivals(figure: Figure, rivals: list[Fact], total: float, share: float) -> Iterator[str]:
    """How likely the values are that the figure misses, and by what kind of slip."""
    by_slip = defaultdict(list)
    for each in rivals:
        by_slip[_slip(figure, abs(each.value))].append(each)
    for name, found in (("any", rivals), *by_slip.items()):
        if best := max(found, key=lambda each: each.weight, default=None):
            yield from levels(f"{name}, its share", 1e3 * best.weight / total + 1, 10)
            yield from levels(f"{name}, against it", (best.weight / total / share + 1) ** 0.5, 10)
            if best.weight / total > max(share, 0.02):
                yield f"{name}, a {best.operation}, a cell: {best.is_cell}"


def _of_sources(claim: Claim, fitting: list[Fact]) -> Iterator[str]:
    """Where else the figure is written, and whether it stands in for a calculator's output."""
    figure, evidence = claim.written, claim.reading.evidence
    cells = [each for each in fitting if each.is_cell]
    is_exact = any(abs(each.value) == figure.value for each in cells)
    yield f"fits a cell: {bool(cells)}, exactly: {is_exact}, {min(figure.digits, 3)} digits"
    yield f"fits a cell of the named row: {any(_is_named(claim, each) for each in cells)}"
    for name, known in evidence.numbers_in_texts.items():
        if figure.value in known:
            yield from (f"it is in {name}", f"it is in {name}, {figure.kind}")
    # A model that works a value out nearly always states it.
    unsaid = [
        value
        for value in evidence.outputs
        if value and not any(_fits_any([value, value * e.scale], e) for e in claim.reading.written)
    ]
    yield f"an output is unsaid: {bool(unsaid)}, a cell: {bool(cells)}"
    factors = {1, figure.scale, 100 if figure.kind == "percent" else 1}
    for slip in {_slip(figure, value * each) for value in unsaid for each in factors}:
        yield from (f"an unsaid output: {slip}", f"an unsaid output: {slip}, a cell: {bool(cells)}")


def _slip(figure: Figure, value: float) -> str:
    """How the figure differs from a value, if it was meant to be that."""
    if not figure.value / 1e12 < value < figure.value * 1e12:
        return "far off"
    if (power := round(math.log10(figure.value / value))) and figure.fits(value * 10.0**power):
        return "a power of ten"
    step = 10 ** round(math.log10(max(figure.high - figure.low, 1e-12)) - 0.2)
    written, true = (str(round(each / step)) for each in (figure.value, value))
    wrong = [at for at, digit in enumerate(written) if digit != true[at : at + 1]]
    if len(written) == len(true) > 1 and len(wrong) == 1:
        return "one digit"
    if len(wrong) == 2 == wrong[1] - wrong[0] + 1 and sorted(written) == sorted(true):
        return "two digits exchanged"
    off = abs(math.log(figure.value / value))
    return "very near" if off < 0.06 else "near" if off < 0.4 else "far off"


def _likeliest(fitting: list[Fact]) -> Fact:
    """The calculator does not say whose a value is, so an equal fact of the rows goes first."""
    best = fitting[0]
    likely = (each for each in fitting if each.table and each.weight > best.weight / 1e4)
    return next(
        (e for e in likely if math.isclose(abs(e.value), abs(best.value), rel_tol=1e-3)), best
    )


def underived(claim: Claim) -> Weight:
    """The odds that a figure is an estimate, a convention or the end of a long derivation."""
    return weigh("no fact", claim.wording)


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
    in_its_unit = (each * figure.scale for each in evidence.outputs)  # 54, said as "$54B"
    return _fits_any([*evidence.calculated, *in_its_unit, *stated], figure)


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
