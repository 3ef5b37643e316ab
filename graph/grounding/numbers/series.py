"""A column of numbers, and the columns that an analyst would work out from several of them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, permutations
from typing import Literal

from graph.grounding.numbers.figures import Kind
from graph.grounding.numbers.vocabulary import BASELINE_COLUMN

Rows = frozenset[int]
# What a value may be multiplied by, to give each kind of figure.
Factors = dict[Kind, tuple[float, ...]]
AMOUNT: Factors = {"plain": (1,)}
FRACTION: Factors = {"percent": (100,)}
QUOTIENT: Factors = {"plain": (1,), "percent": (100,), "times": (1,)}

_RATE = re.compile(r"p(?:er)?ce?n?t|rat(?:e|io)|share|growth|margin|[率比%]", re.IGNORECASE)
# A column's name can give its unit, and an answer may use a handier one.
_UNITS = {
    r"cents": (0.01,),
    r"thousand|_k$|千": (1e3,),
    r"万": (1e4,),
    r"million|_mn?$|百万": (1e6,),
    r"[亿億]": (1e8,),
    r"billion|_bn?$": (1e9,),
    r"millis|_ms$": (1e-3, 1 / 6e4, 1 / 3.6e6),
    r"bytes": (1e-3, 1e-6, 1e-9, 1e-12, 2**-10, 2**-20, 2**-30, 2**-40),
}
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
    cost: float = 1  # how unusual the operation is; see `facts`
    _known: dict[Rows, float | None] = field(default_factory=dict)

    def at(self, rows: Rows) -> float | None:
        """The value for some rows taken together: a sum, or for a rate the ratio of the sums."""
        if rows not in self._known:
            self._known[rows] = self._at(rows)
        return self._known[rows]

    def _at(self, rows: Rows) -> float | None:
        if len(rows) > 1 and self.role != "measure":
            return None
        if not self.operands or (len(rows) > 1 and (self.operation == "product" or self.in_days)):
            return sum(found) if (found := self.each(rows)) else None
        known = [value for each in self.operands if (value := each.at(rows)) is not None]
        return calculate(self.operation, known) if len(known) == len(self.operands) else None

    def each(self, rows: Rows) -> list[float]:
        """The rows' own values, without the missing ones."""
        if not self.operands:
            return [value for row in rows if (value := self.values[row]) is not None]
        if len(rows) > MOST_ROWS_COMBINED:
            return []
        found = (self.at(frozenset([row])) for row in rows)
        return [value for value in found if value is not None]

    @cached_property
    def baseline(self) -> int:
        """For two columns compared: 1 if the second is the earlier or planned, -1 if the first."""
        if len(self.operands) != 2 or any(each.operands for each in self.operands):
            return 0
        a, b = (each.name.lower() for each in self.operands)
        if re.sub(r"\d", "", a) == re.sub(r"\d", "", b) and a != b:  # sales_2025 and sales_2026
            return 1 if a > b else -1
        return bool(BASELINE_COLUMN.search(b)) - bool(BASELINE_COLUMN.search(a))

    @cached_property
    def sources(self) -> tuple["Series", ...]:
        """The stored columns that it comes from."""
        found = (source for operand in self.operands for source in operand.sources)
        return tuple(dict.fromkeys(found)) or (self,)


def calculate(operation: str, values: Sequence[float]) -> float | None:
    a, b = values[:2]
    if operation in ("ratio", "change"):
        return None if not b else a / b if operation == "ratio" else (a - b) / abs(b)
    return (
        a - b
        if operation == "gap"
        else math.prod(values)
        if operation == "product"
        else sum(values)
    )


def factors_of(name: str, values: Sequence[float]) -> Factors:
    """How a stored column's values may be written, judging by its name and their size."""
    units = [
        each for unit, found in _UNITS.items() if re.search(unit, name, re.I) for each in found
    ]
    small = 1 if all(value.is_integer() for value in values) else 10
    is_fraction = _RATE.search(name) or all(abs(value) <= small for value in values)
    percent = (1, 100) if is_fraction else (1,) if small > 1 or max(values) <= 100 else ()
    return {"plain": (1, *units), "times": (1,), "percent": percent}


def derived(columns: Sequence[Series]) -> Iterator[Series]:
    """Rates, differences, products and sums across the columns."""
    measures = [each for each in columns if each.role == "measure"][:7]
    for a, b in combinations([each for each in columns if each.role == "point"][:5], 2):
        if a.in_days == b.in_days:
            yield _combine("gap", 1, b, a)
    for a, b in permutations(measures, 2):
        yield from (
            _combine("ratio", 1, a, b),
            _combine("change", 1.3 if _are_alike(a, b) else 2.5, a, b),
        )
    for a, b in combinations(measures, 2):
        gap, both = _combine("gap", 1, b, a), _combine("sum", 2.5 if _are_alike(a, b) else 10, a, b)
        product = _combine("product", 1.5, a, b)
        yield from (gap, both, product)
        yield from (_combine("ratio", 3, top, each) for each in (a, b) for top in [product])
        yield from (_combine("ratio", 3, each, both) for each in (a, b))
        for other in measures if len(measures) <= 4 else ():
            if other not in (a, b):  # such as (price - cost) × units, or profit per head
                yield from (_combine("product", 3, gap, other), _combine("gap", 5, other, both))
                yield from (_combine("ratio", 4, top, other) for top in (gap, both, product))
    for start, end in combinations(range(len(measures) + 1), 2):
        parts = measures[start:end]  # such as q1 + q2 + q3 + q4
        if len(parts) > 2 and all(map(_are_alike, parts, parts[1:])):
            yield (whole := _combine("sum", 1.5, *parts))
            yield _combine("ratio", 2, _combine("gap", 1, parts[0], parts[-1]), whole)
            yield from (_combine("ratio", 2, each, whole) for each in parts)


def _are_alike(a: Series, b: Series) -> bool:
    """Whether two columns are of about the same size, and so may be in the same unit."""
    x, y = (sum(abs(value or 0) for value in each.values) for each in (a, b))
    return x / 6 <= y <= x * 6


def _combine(operation: str, cost: float, *operands: Series) -> Series:
    first = operands[0]
    factors = {"ratio": QUOTIENT, "change": FRACTION}.get(operation, first.factors)
    if operation == "product":
        factors = {"plain": (1, 0.01) if any(_RATE.search(e.name) for e in operands) else (1,)}
    in_days = first.in_days and operation == "gap"
    return Series("", factors, (), "measure", in_days, operation, operands, cost)
