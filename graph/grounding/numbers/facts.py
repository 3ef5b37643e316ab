"""Lists the values that a figure may stand for: cells, and what can be worked out from them.

A fact is an operation on a series at a group of rows, or a step of arithmetic on other figures.
Thousands follow from a small table, so each has a weight, which says how likely the writer is to
mean it here. That is the product of the weights of its traits, such as "rows: owner".
"""

import statistics
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from typing import Any, NamedTuple

from graph.grounding.numbers import prose
from graph.grounding.numbers import vocabulary as words
from graph.grounding.numbers.claims import Claim
from graph.grounding.numbers.figures import Figure, Kind, figures
from graph.grounding.numbers.groups import groups_for, pairs_of
from graph.grounding.numbers.mentions import names_column
from graph.grounding.numbers.reading import Fact
from graph.grounding.numbers.series import AMOUNT, FRACTION, RESULTS, Rows, Series, apply
from graph.grounding.numbers.tables import IndexedResult
from graph.grounding.numbers.weights import Weight, weigh

_LEAST_WEIGHT = 1e-4  # relative to the likeliest series and rows; a lighter fact is not listed
_MOST_SERIES = 80
_CALENDAR = (7, 12, 30, 31, 365)
_ONE = Weight(1)
_PERCENTAGES = Series("percent", FRACTION)  # gives arithmetic on percentages its unit


class _Operand(NamedTuple):
    value: float  # a percentage is held as a fraction
    place: str
    is_percent: bool = False
    figure: Figure | None = None


class Search:
    """Finds the facts that are `within` a factor of one figure, each in that figure's unit."""

    def __init__(self, claim: Claim, within: float = 1.5, cells_only: bool = False) -> None:
        self._claim, self._figure, self._cells_only = claim, claim.figure, cells_only
        self._low = min(claim.figure.low, claim.figure.value / within - 1)
        self._high = max(claim.figure.high, claim.figure.value * within + 1)
        self._ways: dict[tuple[str, object], list[tuple[float, Weight]]] = {}
        self._named: list[_Operand] = []
        self._odd = weigh(f"odd value: {claim.figure.kind}")
        self.near: list[Fact] = []
        self.total = 0.0  # the weight of all the facts, near or not
        for table, weight in claim.tables:
            self._search(table, weight)
        if not cells_only:
            self._do_arithmetic()

    def _add(self, value: float, a: Weight, b: Weight, operation: str, *source: Any) -> None:
        """Adds a fact in each unit. `source` has the fields of a `Fact` that follow `operation`."""
        series, is_whole = source[1], self._figure.whole
        if (ways := self._ways.get((operation, series))) is None:
            ways = self._ways[operation, series] = list(self._ways_to_write(operation, series))
        for factor, way in ways:
            size = abs(value * factor)
            # Few would write 4.37 orders as "4", or say "5,000%".
            is_odd = is_whole and size < 1000 and 1e-9 < size % 1 < 1 - 1e-9
            if is_odd or (size > 130 and self._figure.kind == "percent"):
                way *= self._odd
            self.total += (weight := way.value * a.value * b.value)
            if self._low <= size <= self._high:
                traits = way.traits + a.traits + b.traits
                self.near.append(Fact(value * factor, weight, traits, operation, *source))

    def _ways_to_write(self, operation: str, of: Series | None) -> Iterator[tuple[float, Weight]]:
        """What the result of an operation may be multiplied by, to give this kind of figure."""
        claim, kind = self._claim, self._figure.kind
        family = operation if operation != "value" or not of else of.operation
        family = "gap" if family == "stored" and of and of.is_difference else family
        traits = [f"{operation}: {kind}", f"{family}: said as {claim.form}"]
        if (cue := words.CUE_OF.get(family)) and cue not in claim.cues:
            traits.append(f"{family}: no cue")
        own = None if operation in RESULTS else of  # the series, if the result is in its unit
        factors = RESULTS.get(operation, of.factors if of else AMOUNT)
        for source, unit, trait in _units(claim, own.seconds if own else None):
            is_odd = source == "percent" and own is not None and not own.is_rate
            weight = weigh(*traits, *filter(None, [trait, "percent of a plain column" * is_odd]))
            yield from ((factor * unit, weight) for factor in factors.get(source, ()))

    def _search(self, table: IndexedResult, base: Weight) -> None:
        every = self._series(table, table.measures if self._cells_only else table.series)
        if not (groups := groups_for(self._claim, table, self._cells_only)):
            return
        pairs = [] if self._cells_only else pairs_of(table, groups)
        best, best_weight = next(iter(groups.items()))
        for series, weight in every:
            least = _LEAST_WEIGHT * every[0][1].value * best_weight.value / weight.value
            least, weight = least * bool(series.operands), weight * base
            summed = weight * weigh("adds up averages") if series.is_average else weight
            for rows, of_rows in groups.items() if series.role == "measure" else ():
                if of_rows.value < least:
                    break
                for name, value in self._of_rows(table, series, rows):
                    is_summed = name == "share" or (name == "value" and len(rows) > 1)
                    own = summed if is_summed else weight
                    self._add(value, own, of_rows, name, table, series, rows)
            if series.is_simple and series.operation in ("stored", "ratio", "gap") and pairs:
                weight *= weigh(f"compared: {series.operation}")
                for of_rows, rows, against in (e for e in pairs if e[0].value >= least * 3):
                    for name, value in self._of_pair(table, series, rows, against):
                        self._add(value, weight, of_rows, name, table, series, rows, against)
            is_operand = series.shape in ("stored", "product") and len(best) == 1
            if is_operand and (own_value := series.at(best)):
                is_percent = series.is_rate and not series.operands
                scale = 100 if is_percent and abs(own_value) > 1 else 1
                self._named.append(_Operand(own_value / scale, "named row", is_percent))
        for labels in table.labels.values() if not (self._cells_only or table.cut_off) else ():
            self._add(len(set(labels.values())), base, weigh(), "distinct", None, None)

    def _series(self, table: IndexedResult, every: list[Series]) -> list[tuple[Series, Weight]]:
        """The likeliest series. A column weighs more if it is named, or a nearby figure used it."""
        claim = self._claim
        used = [fact.series for fact in claim.neighbours.values() if fact.series]
        sources = {source for each in used for source in each.sources}
        places = {"clause": claim.clause.of(claim.reading.lower), "question": claim.question}
        named = {
            each: [place for place, text in places.items() if names_column(each.name, text)][:1]
            for each in {source for series in every for source in series.sources}
        }
        shapes, found = Counter(each.shape for each in every), []
        for series in every:
            role = "operand" if series.operands else "column"
            traits = [f"{role} in the {place}" for e in series.sources for place in named[e]]
            if series.operation in ("ratio", "change") and series.baseline:
                traits.append(f"against the baseline: {series.baseline > 0}")
            if series in used or sources.issuperset(series.sources):
                traits.append(f"neighbour's {role}" if series in used else "neighbours' columns")
            weight = weigh(f"series: {series.shape}", *traits, among=shapes[series.shape])
            found.append((series, weight))
        return sorted(found, key=lambda e: (bool(e[0].operands), -e[1].value))[:_MOST_SERIES]

    def _of_rows(self, table: IndexedResult, of: Series, rows: Rows) -> Iterator[tuple[str, float]]:
        if (value := of.at(rows)) is None:
            return
        yield "value", value
        if self._cells_only:
            return
        if of.operation not in RESULTS and not table.cut_off and len(rows) < table.size:
            parts = (each for groups in table.partitions[1:] for each in groups if rows < each)
            for whole in (table.all, *parts):  # An inner share is within its month or the like.
                if total := of.at(whole):
                    yield "share" if whole is table.all else "inner share", value / total
        if len(rows) == 1 and of.is_rate and not of.operands and 0 < value < 100:
            yield "complement", 1 - (value if value < 1 else value / 100)
        if len(rows) > 1 and of.is_simple and of.operation != "count" and (each := of.each(rows)):
            yield "mean", sum(each) / len(each)
            if "median" in self._claim.cues:
                yield "median", statistics.median(each)

    def _of_pair(
        self, table: IndexedResult, series: Series, rows: Rows, against: Rows
    ) -> Iterator[tuple[str, float]]:
        a, b, is_rate = series.at(rows), series.at(against), series.operation == "ratio"
        if a is None or b is None:
            return
        sides = [(a, b)] if is_rate or table.size not in (len(rows), len(against)) else []
        if len(rows) != len(against) and "mean" in self._claim.cues and not is_rate:
            sides.append((a / len(rows), b / len(against)))
        for name in ("gap", "change", "ratio") if series.role == "measure" else ("gap",):
            yield from ((name, v) for each in sides if (v := apply(name, each)) is not None)
        if "compound" in self._claim.cues and min(a, b, steps := abs(min(rows) - min(against))) > 0:
            yield "compound", (a / b) ** (1 / steps) - 1

    def _do_arithmetic(self) -> None:
        """Combines nearby figures, the question's numbers, the named row and the calendar."""
        claim = self._claim
        stated = [
            _operand(e, abs(fact.value), "sentence" if claim.sentence.holds(e) else "passage", e)
            for e, fact in claim.neighbours.items()
            if not prose.is_selection(claim.reading.text, e)
        ]
        asked = [e for each in figures(claim.question)[:4] for e in (each, *each.other_readings())]
        known = {each.value for each in claim.neighbours}
        given = [
            *stated,
            *(_operand(e, e.value, "question") for e in asked if e.value not in known),
        ]
        given += [_Operand(each, "question") for each in claim.spelled[:3]]
        others = [*self._named[:8], *(_Operand(each, "calendar") for each in _CALENDAR)]
        pairs = [*permutations(given, 2), *((a, b) for a in given for b in others)]
        pairs += [(b, a) for a in given for b in self._named[:8]]
        counts = Counter((a.place, b.place) for a, b in pairs)
        weights = {
            places: weigh("arithmetic", *(f"number in the {e}" for e in places), among=count**0.5)
            for places, count in counts.items()
        }
        for a, b in pairs:
            for name, value, of in _arithmetic(a, b):
                source = None, of, frozenset[int](), frozenset[int](), (a.figure, b.figure)
                self._add(value, weights[a.place, b.place], _ONE, name, *source)
        for a, b, c in permutations([each for each in given if each.place == "sentence"][:4], 3):
            self._add(
                (a.value - b.value) * c.value, weigh("two steps"), _ONE, "product", None, None
            )


def _units(claim: Claim, seconds: float | None) -> list[tuple[Kind, float, str]]:
    """The kinds of value that may give the figure, each with a factor and its trait."""
    kind = claim.figure.kind
    if claim.seconds and seconds:
        return [("plain", seconds / claim.seconds, "time, as the column says"), (kind, 1, "")]
    found: list[tuple[Kind, float, str]] = [(kind if kind != "duration" else "plain", 1, "")]
    for each in (1e-3, 1, 60, 3600, 86400, 86400 * 30.44) if claim.seconds else ():
        found += [("plain", each / (claim.seconds or 1), "converted time")] * (
            each != claim.seconds
        )
    if kind == "plain":
        found.append(("percent", 1, f"percent without %: {claim.form == 'points'}"))
        found += [("plain", *each) for each in claim.conversions]
    elif claim.reading.text[claim.figure.end - 1] == "倍":  # "多2倍" means up 200%.
        found.append(("percent", 0.01, "percent without %: False"))
    return found


def _operand(said: Figure, value: float, place: str, figure: Figure | None = None) -> _Operand:
    is_percent = said.kind == "percent"
    return _Operand(value / 100**is_percent, place, is_percent, figure)


def _arithmetic(a: _Operand, b: _Operand) -> Iterator[tuple[str, float, Series | None]]:
    if a.is_percent == b.is_percent:
        others = ("gap", "change", "sum") if b.place != "calendar" else ()
        for name in ("ratio", "product", *others):
            if (value := apply(name, (a.value, b.value))) is not None:
                yield name, value, _PERCENTAGES if a.is_percent else None
    elif b.is_percent and b.value:
        yield from (("product", a.value * e, None) for e in (b.value, 1 + b.value, 1 - b.value))
        yield "ratio", a.value / b.value, None
