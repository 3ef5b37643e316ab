"""Lists the values that a figure may stand for: cells, and what can be worked out from them.

A fact is an operation on a series at a group of rows, or a step of arithmetic on other figures.
Thousands follow from a small table, so each has a weight, which says how likely the writer is to
mean it here. That is the product of the weights of its unit, its series and its rows.
"""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator

from graph.grounding.numbers.data.series import RESULTS, Rows, Series
from graph.grounding.numbers.data.tables import IndexedResult
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.linking.groups import (
    Groups,
    Pairs,
    all_groups,
    pairs_of,
    simple_groups,
)
from graph.grounding.numbers.linking.reading import Fact
from graph.grounding.numbers.values.arithmetic import steps
from graph.grounding.numbers.values.units import Units
from graph.grounding.numbers.weights import ONE, Weight, weigh

# A combination of series and rows is left out if it weighs less than this share of the likeliest.
USUAL_DEPTH, FULL_DEPTH = 1e-4, 1e-8
_MOST_SERIES = 150
_LIKELY = 0.02  # of the weight of the facts so far
_NO_ROWS: Rows = frozenset()
_GIVEN = Series("", {"plain": (1,), "percent": (1, 100), "times": (1,)}, shape="given")

# A value, with the weight of its rows, those rows, and the rows that they are compared with.
_Value = tuple[float, Weight, Rows, Rows]


class Search:
    """Finds the facts that are likely or `within` a factor of a figure, each in its unit."""

    def __init__(self, claim: Claim, within: float = 1.5, depth: float = USUAL_DEPTH) -> None:
        self._claim, self._figure, self._depth = claim, claim.written, depth
        self._low = min(claim.written.low, claim.written.value / within - 1)
        self._high = max(claim.written.high, claim.written.value * within + 1)
        self._within = within
        self._units = Units(claim)
        self._odd = weigh("way", [f"odd value: {claim.written.kind}"])
        self._again = weigh("way", ["said already"])
        self._said = defaultdict(list)
        for each in claim.neighbours.values():
            self._said[each.operation, each.series].append((each.rows, each.against))
        self.near: list[Fact] = []
        self.total = 0.0  # the weight of all the facts, near or not

    def cells(self) -> "Search":
        """Lists only the stored values."""
        for table, of_table in self._claim.tables:
            groups = simple_groups(self._claim, table, "subject", single=True)
            for series, weight in self._series(table, table.measures):
                self._add("value", table, series, weight * of_table, _values(series, groups))
        return self

    def everything(self) -> "Search":
        claim, named = self._claim, []
        for table, weight in claim.tables:
            named += self._search(table, weight)
        for (operation, unit), found in steps(claim, named).items():
            self._add(operation, None, unit, ONE, [(v, w, _NO_ROWS, _NO_ROWS) for v, w in found])
        evidence = claim.reading.evidence
        self._add_given("asked", evidence.asked, set())
        said = {f"{abs(each.stored):.6g}" for each in claim.neighbours.values()}
        self._add_given("calculated", evidence.calculated, said)
        return self

    def _add_given(self, source: str, numbers: set[float], said: set[str]) -> None:
        weights = [self._again if f"{each:.6g}" in said else ONE for each in numbers]
        values = [(v, w, _NO_ROWS, _NO_ROWS) for v, w in zip(numbers, weights, strict=True)]
        weight = weigh("way", [source], among=len(values) ** 0.5 or 1)
        self._add(source, None, _GIVEN, weight, values)

    def _add(
        self,
        operation: str,
        table: IndexedResult | None,
        series: Series | None,
        weight: Weight,
        values: list[_Value],
    ) -> None:
        """Adds the results of one operation on one series, in each unit that they may have."""
        said, figure = self._said.get((operation, series), ()), self._figure
        low, high, whole = self._low, self._high, figure.whole
        largest = 130 if figure.kind == "percent" else math.inf
        for factor, way in self._units.of(operation, series) if values else ():
            total, shared = 0.0, way.value * weight.value
            likely = self.total * _LIKELY / shared if self._within > 1 else math.inf
            for value, own, rows, against in values:
                size = abs(value * factor)
                # Few would write 4.37 orders as "4", or say "5,000%".
                is_odd = size > largest or (whole and size < 1000 and 1e-9 < size % 1 < 1 - 1e-9)
                more = (
                    self._again
                    if said and (rows, against) in said
                    else self._odd
                    if is_odd
                    else ONE
                )
                total += (odds := own.value * more.value)
                if low <= size <= high or odds > likely:
                    parts = way, weight, own, more
                    source = operation, table, series, rows, against
                    self.near.append(Fact(value * factor, odds * shared, value, parts, *source))
            self.total += total * shared

    def _search(self, table: IndexedResult, of_table: Weight) -> list[tuple[Series, float]]:
        """Adds a result's facts. It returns the values of the likeliest rows, for arithmetic."""
        claim, every = self._claim, self._series(table, table.series)
        for labels in table.labels.values() if not table.cut_off else ():
            distinct = len(set(labels.values())), ONE, _NO_ROWS, _NO_ROWS
            self._add("distinct", None, None, of_table, [distinct])
        if not (groups := all_groups(claim, table)):
            return []
        pairs = pairs_of(claim, table, groups)
        named = groups
        if table.cut_off:  # Little follows from a part of a result, unless its rows are named.
            said = [each.rows for _, each in claim.mentions(table, "subject")]
            named = {rows: w for rows, w in groups.items() if len(rows) > 1 or rows in said}
            pairs = {pair: weight for pair, weight in pairs.items() if pair[0] in named}
        of_best = next(iter(groups.values()))
        top = self._depth * of_best.value * max(weight.value for _, weight in every)
        for series, weight in every:
            least = top / weight.value * bool(series.operands)
            weight *= of_table
            own = named if series.operands else groups
            likely = {rows: its for rows, its in own.items() if its.value >= least}
            for name, values in self._of_rows(table, series, likely):
                self._add(name, table, series, weight, values)
            if series.is_simple and series.operation not in ("count", "change", "rest"):
                weight *= weigh("pair", [f"compared: {series.operation}"])
                least = top / weight.value
                compared = {pair: its for pair, its in pairs.items() if its.value >= least}
                for name, values in self._of_pairs(table, series, compared):
                    self._add(name, table, series, weight, values)
        operands = [each for each, _ in every if each.shape in ("stored", "product")][:5]
        return [(e, value) for rows in list(groups)[:2] for e in operands if (value := e.at(rows))]

    def _series(self, table: IndexedResult, every: list[Series]) -> list[tuple[Series, Weight]]:
        """The stored columns and the likeliest of the derived ones."""
        shapes, found = Counter(each.shape for each in every), []
        of_kind: dict[tuple[str, bool, int], Weight] = {}
        for series in every:
            if (kind := (series.shape, series is table.sorted_by, series.baseline)) not in of_kind:
                traits = [
                    series.shape,
                    f"sorted by: {kind[1]}",
                    f"{series.operation}, later: {kind[2]}",
                ]
                of_kind[kind] = weigh("series", traits, among=shapes[series.shape])
            found.append((series, of_kind[kind] * self._claim.series(table, series)))
        return sorted(found, key=lambda e: (bool(e[0].operands), -e[1].value))[:_MOST_SERIES]

    def _of_rows(
        self, table: IndexedResult, of: Series, groups: Groups
    ) -> Iterator[tuple[str, list[_Value]]]:
        if of.role != "measure" or not (values := _values(of, groups)):
            return
        several = [each for each in values if len(each[2]) > 1]
        yield "value", [each for each in values if len(each[2]) == 1 or not of.is_average]
        yield "sum of averages", several if of.is_average else []
        if of.operation not in RESULTS and not table.cut_off and (total := of.at(table.all)):
            parts = [(v, w, rows) for v, w, rows, _ in values if len(rows) < table.size]
            yield "share", [(v / total, w, rows, _NO_ROWS) for v, w, rows in parts]
            # An inner share is within its month or the like.
            inner = ((v, w, r, of.at(e)) for v, w, r in parts for e in table.groups_around(r))
            yield "inner share", [(v / whole, w, r, _NO_ROWS) for v, w, r, whole in inner if whole]
        if of.is_rate:
            rates = (each for each in values if 0 < each[0] < (1 if of.operands else 100))
            yield "complement", [(1 - (v if v < 1 else v / 100), w, r, b) for v, w, r, b in rates]
        if of.is_simple and of.operation != "count":
            every = [(each, w, r, b) for _, w, r, b in several if (each := of.each(r))]
            yield "mean", [(sum(each) / len(each), w, r, b) for each, w, r, b in every]
            if "median" in self._claim.cues:
                yield "median", [(statistics.median(each), w, r, b) for each, w, r, b in every]

    def _of_pairs(
        self, table: IndexedResult, of: Series, pairs: Pairs
    ) -> Iterator[tuple[str, list[_Value]]]:
        sides = []
        for (rows, base), weight in pairs.items():
            a, b = of.at(rows), of.at(base)
            if a is None or b is None:
                continue
            if of.operation == "ratio" or table.size not in (len(rows), len(base)):
                sides.append((a, b, weight, rows, base))
            if len(rows) != len(base) and of.operation != "ratio":
                sides.append((a / len(rows), b / len(base), weight, rows, base))
        yield "gap", [(a - b, w, rows, base) for a, b, w, rows, base in sides]
        sides = [each for each in sides if each[1] and of.role == "measure"]
        yield "change", [((a - b) / abs(b), w, rows, base) for a, b, w, rows, base in sides]
        yield "ratio", [(a / b, w, rows, base) for a, b, w, rows, base in sides]
        apart = [(*e, n) for e in sides if (n := abs(min(e[3]) - min(e[4]))) > 1 and table.time]
        if "mean" in self._claim.cues:
            yield (
                "gap per period",
                [((a - b) / n, w, rows, base) for a, b, w, rows, base, n in apart],
            )
        if "compound" in self._claim.cues:
            grown = (each for each in apart if min(each[:2]) > 0)
            yield (
                "compound",
                [((a / b) ** (1 / n) - 1, w, r, base) for a, b, w, r, base, n in grown],
            )


def _values(series: Series, groups: Groups) -> list[_Value]:
    found = ((series.at(rows), weight, rows) for rows, weight in groups.items())
    return [(value, weight, rows, _NO_ROWS) for value, weight, rows in found if value is not None]
