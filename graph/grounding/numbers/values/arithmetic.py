"""Lists what a step of arithmetic makes of the figures around a claim."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from graph.grounding.numbers.data.series import FRACTION, Series, apply
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.text import prose
from graph.grounding.numbers.text.figures import Figure, figures
from graph.grounding.numbers.weights import ONE, Weight, weigh

_CALENDAR = (7, 12, 24, 30, 31, 365)
_PERCENTAGES = Series("", FRACTION, shape="percentages")  # gives arithmetic on them its unit

# For an operation and the unit of its results, those results with their weights.
Steps = dict[tuple[str, Series | None], list[tuple[float, Weight]]]


class _Operand(NamedTuple):
    value: float  # a percentage is held as a fraction
    place: str
    is_percent: bool = False
    figure: Figure | None = None


def steps(claim: Claim, named_row: list[tuple[Series, float]]) -> Steps:
    """Combines nearby figures, the question's numbers, the named row's values and the calendar."""
    given = _given(claim)
    named = []
    for series, value in named_row[:10]:
        is_percent = series.is_rate and not series.operands
        named.append(
            _Operand(value / (100 if is_percent and abs(value) > 1 else 1), "named row", is_percent)
        )
    others = [*named, *(_Operand(each, "calendar") for each in _CALENDAR)]
    pairs = [*permutations(given, 2), *((a, b) for a in given for b in others)]
    pairs += [(b, a) for a in given for b in named]
    weights = {
        places: weigh("way", ["arithmetic", " and ".join(places)], among=count**0.5)
        for places, count in Counter((a.place, b.place) for a, b in pairs).items()
    }
    found: Steps = defaultdict(list)
    for a, b in pairs:
        weight = weights[a.place, b.place]
        for role, each in (("first number's", a), ("second number's", b)):
            weight *= claim.figure(each.figure, role) if each.figure else ONE
        for operation, value, unit in _results(a, b):
            found[operation, unit].append((value, weight))
    # "At last year's rate, it would have been 140 more."
    near = [each for each in given if each.figure][:5]
    for a, b in combinations(near, 2):
        for c in (*near, *named) if a.is_percent == b.is_percent else ():
            if c not in (a, b):
                weight = weigh(
                    "way",
                    ["two steps", f"two steps, {c.place}, {a.is_percent}, {c.is_percent}"],
                    among=10,
                )
                found["difference times", None].append(((a.value - b.value) * c.value, weight))
    return found


def _given(claim: Claim) -> list[_Operand]:
    stated = [
        _operand(e, abs(fact.value), "sentence" if claim.sentence.holds(e) else "passage", e)
        for e, fact in claim.neighbours.items()
        if not prose.is_selection(claim.reading.text, e)
    ]
    asked = [e for each in figures(claim.question)[:4] for e in (each, *each.other_readings())]
    known = {each.value for each in claim.neighbours}
    stated += (_operand(e, e.value, "question") for e in asked if e.value not in known)
    return stated + [_Operand(each, "words") for each in claim.spelled[:3]]


def _operand(said: Figure, value: float, place: str, figure: Figure | None = None) -> _Operand:
    is_percent = said.kind == "percent"
    return _Operand(value / 100**is_percent, place, is_percent, figure)


def _results(a: _Operand, b: _Operand) -> Iterator[tuple[str, float, Series | None]]:
    if a.is_percent == b.is_percent:
        others = ("gap", "change", "sum") if b.place != "calendar" else ()
        for name in ("ratio", "product", *others):
            if (value := apply(name, (a.value, b.value))) is not None:
                yield name, value, _PERCENTAGES if a.is_percent else None
    elif b.is_percent and b.value:
        yield from (("product", a.value * e, None) for e in (b.value, 1 + b.value, 1 - b.value))
        yield "ratio", a.value / b.value, None
