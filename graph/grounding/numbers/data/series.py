"""A column of numbers, and the columns that an analyst would work out from several of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, permutations
from typing import Literal

from graph.grounding.numbers.data.terms import merit_of, terms_in
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.figures import Kind
from graph.grounding.numbers.text.periods import period_in_name

Rows = frozenset[int]
# What a value may be multiplied by, to give each kind of figure.
Factors = dict[Kind, tuple[float, ...]]
AMOUNT: Factors = {"plain": (1,)}
FRACTION: Factors = {"percent": (100,)}
QUOTIENT: Factors = {"plain": (1,), "percent": (100,), "times": (1,)}
# The operations whose result is not in the unit of what they work on.
RESULTS = dict.fromkeys(("share", "inner share", "complement", "change", "compound"), FRACTION)
RESULTS["ratio"] = QUOTIENT

_RATE = re.compile(
    r"p(?:er)?ce?n?t|rat(?:e|io)|share|growth|margin|yoy|mom|change|[率比%]", re.IGNORECASE
)
_AVERAGE = re.compile(r"avg|average|mean|median|price|均", re.IGNORECASE)
# A column's name can give its unit, and an answer may use a handier one.
_UNITS = {
    r"cents": (0.01,),
    r"thousand|(?:^|_)k(?:_|usd|eur|$)|千": (1e3,),
    r"万|_wan?$": (1e4,),
    r"million|_(?:m|mn|mm|mil|mio)(?:_?(?:usd|eur|gbp|jpy|yen))?$|百万": (1e6,),
    r"[亿億]|_yi$": (1e8,),
    r"billion|_bn?$": (1e9,),
    r"bytes": (1e-3, 1e-6, 1e-9, 1e-12, 2**-10, 2**-20, 2**-30, 2**-40),
}
_METRIC = re.compile(
    r"(?<![a-z])(?:k?[gm]|m?l|t|tonnes?|tons?|[kmg]wh|litres|liters|grams)(?![a-z])|公[斤里]|吨|克",
    re.I,
)
MOST_ROWS_COMBINED = 200


@dataclass(eq=False)
class Series:
    """A number for each row of a result. It is stored, or is an operation on other series."""

    name: str
    factors: Factors
    values: Sequence[float | None] = ()
    role: Literal["measure", "point", "id"] = "measure"  # a point is a date or a year
    in_days: bool = False
    operation: str = "stored"
    operands: tuple["Series", ...] = ()
    shape: str = "stored"  # the kind of formula, as `weights` knows it
    is_constant: bool = False  # another result's only value, such as a target
    _known: dict[Rows, float | None] = field(default_factory=dict)

    def at(self, rows: Rows) -> float | None:
        """The value for some rows taken together: a sum, or for a rate the ratio of the sums."""
        if rows not in self._known:
            self._known[rows] = self._at(rows)
        return self._known[rows]

    def _at(self, rows: Rows) -> float | None:
        if self.is_constant:
            return self.values[0]
        if len(rows) > 1 and self.role != "measure":
            return None
        if len(rows) == 1 and self.shape == "weighted mean":
            return None
        if not self.operands or (
            len(rows) > 1 and (self.operation in ("product", "rest") or self.in_days)
        ):
            return sum(found) if (found := self.each(rows)) else None
        known = [value for each in self.operands if (value := each.at(rows)) is not None]
        return apply(self.operation, known) if len(known) == len(self.operands) else None

    def each(self, rows: Rows) -> list[float]:
        """The rows' own values, without the missing ones."""
        if not self.operands:
            return [value for row in rows if (value := self.values[row]) is not None]
        if len(rows) > MOST_ROWS_COMBINED:
            return []
        found = (self.at(frozenset([row])) for row in rows)
        return [value for value in found if value is not None]

    def mean(self, rows: Rows) -> float | None:
        if self.operation == "ratio":
            return self.at(rows)
        return sum(found) / len(found) if (found := self.each(rows)) else None

    def follows(self, other: "Series") -> int:
        """1 if the other column is the earlier or the planned one, and -1 if this one is."""
        a, b = self.name.lower(), other.name.lower()
        x, y = period_in_name(a), period_in_name(b)
        if x and y and x.days(2000) != y.days(2000):
            return 1 if x.days(2000) > y.days(2000) else -1
        return bool(words.BASELINE_COLUMN.search(b)) - bool(words.BASELINE_COLUMN.search(a))

    @cached_property
    def baseline(self) -> int:
        """For two columns that are compared, whether the first `follows` the second."""
        is_compared = self.operation in ("gap", "change", "ratio") and self.is_simple
        return self.operands[0].follows(self.operands[1]) if is_compared else 0

    @cached_property
    def has_direction(self) -> bool:
        """It has none if it is a subtraction that could as well be taken the other way round."""
        return not (self.operands and self.is_difference) or self.baseline > 0

    @cached_property
    def is_signed(self) -> bool:
        """Whether its sign says something, as that of a profit or a change does."""
        is_named = self.is_difference or words.SIGNED_COLUMN.search(self.name.lower())
        return not self.operands and bool(self.has_negatives or is_named)

    @cached_property
    def is_difference(self) -> bool:
        name = self.name.lower()
        return self.operation in ("gap", "change") or bool(words.CHANGE_COLUMN.search(name))

    @cached_property
    def seconds(self) -> float | None:
        """If it is a length of time, how many seconds its unit has."""
        if self.operands and not self.in_days:
            first, *others = (each.seconds for each in self.operands)
            if self.operation == "product":
                return first or others[0]
            is_kept = self.operation in ("gap", "sum") or not any(others)
            return first if is_kept and self.operation != "change" else None
        return 86400 if self.in_days else words.unit_in_name(self.name.lower())

    @cached_property
    def is_rate(self) -> bool:
        """Whether its name or its size suggests a fraction or a percentage."""
        if self.operands:
            return self.operation in ("ratio", "change") or all(e.is_rate for e in self.operands)
        sizes = [abs(value) for value in self.values[:30] if value is not None]
        is_fraction = all(each <= 1 for each in sizes) and any(each % 1 for each in sizes)
        return is_fraction or bool(_RATE.search(self.name))

    @cached_property
    def is_average(self) -> bool:
        """Whether it is a stored rate or mean, which makes no sense to add up."""
        return not self.operands and (self.is_rate or bool(_AVERAGE.search(self.name)))

    @cached_property
    def measures(self) -> str:
        """What it measures, such as "money" or "a difference of time"."""
        named = [each.measures for each in terms_in(self.sources[0].name) if each.measures != "."]
        what = "rate" if self.is_rate else "time" if self.seconds else "".join(named[-1:])
        if self.role == "point":
            return "a date"
        return f"a difference of {what}" if self.is_difference else what or self.operation

    @cached_property
    def merit(self) -> str:
        """Whether more of it is better ("+") or worse ("-"), as far as its name says."""
        return merit_of(self.sources[0].name)

    @cached_property
    def is_metric(self) -> bool:
        """Whether it is in a unit such as kilograms, which may be told in grams or tonnes."""
        return any(_METRIC.search(each.name) for each in self.sources)

    @cached_property
    def signature(self) -> str:
        """Series with the same signature can be written in the same ways."""
        kinds = self.is_difference, self.is_average, self.is_rate, self.measures, self.is_metric
        return repr(
            (self.operation, bool(self.operands) or self.shape, self.factors, self.seconds, kinds)
        )

    @cached_property
    def is_simple(self) -> bool:
        """Whether it is at most one step from the stored columns."""
        return not any(each.operands for each in self.operands)

    @cached_property
    def has_negatives(self) -> bool:
        return any(value is not None and value < 0 for value in self.values)

    @cached_property
    def sources(self) -> tuple["Series", ...]:
        """The stored columns that it comes from."""
        found = (source for operand in self.operands for source in operand.sources)
        return tuple(dict.fromkeys(found)) or (self,)


def apply(operation: str, values: Sequence[float]) -> float | None:
    a, b = values[:2]
    if operation in ("ratio", "change"):
        return None if not b else a / b if operation == "ratio" else (a - b) / abs(b)
    if operation == "rest":
        return a * (1 - (b if b <= 1 else b / 100))
    return a - b if operation == "gap" else a * b if operation == "product" else sum(values)


def factors_of(name: str, values: Sequence[float], sql: str, in_labels: str) -> Factors:
    """How a column's values may be written, by their size, its name, its SQL and the labels."""
    units = [
        each
        for unit, found in _UNITS.items()
        if re.search(unit, name, re.I) or re.search(unit, in_labels, re.I)
        for each in found
    ]
    divided = re.search(
        rf"/ ?(10{{3,9}}|1e[3-9])\b[.,\d )]*(?:::\w+[,\d )]*)?as \W?{re.escape(name)}", sql, re.I
    )
    units += [float(divided[1])] if divided and float(divided[1]) not in units else []
    small = 1 if all(value.is_integer() for value in values) else 10
    is_fraction = _RATE.search(name) or all(abs(value) <= small for value in values)
    percent = (1, 100) if is_fraction else (1,) if small > 1 or max(values) <= 100 else ()
    per_mille = [0.1] * bool(re.search(r"mille|per_?(?:1000|thousand)|千分|‰", name, re.I))
    return {"plain": (1, *units), "times": (1,), "percent": (*percent, *per_mille)}


def derived(columns: Sequence[Series]) -> Iterator[Series]:
    """Rates, differences, products and sums across the columns."""
    measures = [each for each in columns if each.role == "measure"][:7]
    for a, b in combinations([each for each in columns if each.role == "point"][:5], 2):
        if a.in_days == b.in_days:
            yield _combine("gap", "time between", b, a)
    for a, b in permutations(measures, 2):
        yield _combine("ratio", "ratio", a, b)
        if (alike := are_alike(a, b)) or a.is_rate == b.is_rate:
            yield from (_combine(e, f"{e}, alike: {alike}", a, b) for e in ("gap", "change"))
    for a, b in combinations(measures, 2):
        alike = are_alike(a, b)
        gap, both = _combine("gap", "", b, a), _combine("sum", f"sum, alike: {alike}", a, b)
        product = _combine("product", "product", a, b)
        yield product
        for count, rate in ((a, b), (b, a)):  # the share of a count that a rate leaves out
            if rate.is_rate and not count.is_rate:
                yield _combine("rest", "rest of a product", count, rate)
        yield from (_combine("ratio", "weighted mean", product, each) for each in (a, b))
        yield both
        yield from (_combine("ratio", "part of a sum", e, both) for e in (a, b))
        for other in measures if len(measures) <= 4 else ():
            if other not in (a, b):  # such as (price - cost) × units, or profit per head
                yield _combine("ratio", "product per unit", product, other)
                yield _combine("gap", "less two columns", other, both)
            if other not in (a, b) and alike:
                yield _combine("product", "three columns", gap, other)
                yield from (_combine("ratio", "three columns", e, other) for e in (gap, both))
                yield from (_combine("ratio", "per three columns", other, e) for e in (gap, both))
    for start, end in combinations(range(len(measures) + 1), 2):
        parts = measures[start:end]  # such as q1 + q2 + q3 + q4
        if len(parts) > 2 and all(map(are_alike, parts, parts[1:])):
            yield (whole := _combine("sum", "sum of a run", *parts))
            for top in (*parts, _combine("gap", "", parts[0], parts[-1])):
                yield _combine("ratio", "part of a run", top, whole)
            for other in (each for each in measures if each not in parts):  # such as a target
                yield from (_combine(e, "run against", whole, other) for e in ("gap", "ratio"))


def are_alike(a: Series, b: Series) -> bool:
    """Whether two columns are of about the same size, and so may be in the same unit."""
    x, y = (sum(abs(value or 0) for value in each.values[:30]) for each in (a, b))
    return x / 8 <= y <= x * 8


def _combine(operation: str, shape: str, *operands: Series) -> Series:
    first = operands[0]
    factors = RESULTS.get(operation, first.factors)
    if shape == "weighted mean":  # It is in the unit of the column that is not the weight.
        factors = next(each for each in first.operands if each is not operands[1]).factors
    elif operation in ("product", "ratio"):  # Revenue in 万 per head is in 万 too.
        scaled = operands if operation == "product" else operands[:1]
        units = {1.0, *(unit for each in scaled for unit in each.factors["plain"])}
        if operation == "product" and any(_RATE.search(each.name) for each in operands):
            units.add(0.01)
        factors = (factors if operation == "ratio" else {}) | {"plain": tuple(sorted(units))}
    in_days = first.in_days and operation == "gap"
    return Series("", factors, (), "measure", in_days, operation, operands, shape)
