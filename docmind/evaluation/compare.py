"""Whether a result gives the same answer as a gold result. It never looks at SQL."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation

from tools.results import Cell, QueryResult

Value = Decimal | str | None
Row = tuple[Value, ...]

_RELATIVE, _ABSOLUTE = Decimal("1e-5"), Decimal("1e-8")
_MIDNIGHT = re.compile(r" 00:00:00([+-][\d:]+)?$")


def matches(candidate: QueryResult, gold: QueryResult, ranks: Sequence[int] | None = None) -> bool:
    """`ranks` is given when order matters: one for each gold row, the same for rows that tie."""
    if candidate.truncated:
        return False
    if not gold.rows:
        return not candidate.rows and len(candidate.columns) == len(gold.columns)
    wanted, offered = _columns(gold), _columns(candidate)
    options = [
        {n: aligned for n, column in enumerate(offered) if (aligned := _aligned(column, target))}
        for target in wanted
    ]

    def extend(used: tuple[int, ...], ours: list[Row], theirs: list[Row]) -> bool:
        if (depth := len(used)) == len(wanted):
            return ranks is None or _in_order(ours, theirs, ranks)
        theirs = [(*row, value) for row, value in zip(theirs, wanted[depth], strict=True)]
        # Identical columns are interchangeable, so only one of them is tried.
        free = {column: n for n, column in options[depth].items() if n not in used}
        for column, n in free.items():
            longer = [(*row, value) for row, value in zip(ours, column, strict=True)]
            if set(longer) == set(theirs) and extend((*used, n), longer, theirs):
                return True
        return False

    return all(options) and extend((), [()] * len(candidate.rows), [()] * len(gold.rows))


def _columns(result: QueryResult) -> list[Row]:
    return [
        tuple(_value(row[n], column.kind) for row in result.rows)
        for n, column in enumerate(result.columns)
    ]


def _value(cell: Cell, kind: str) -> Value:
    if cell is None or kind == "text":
        return cell
    if kind == "time":
        return _MIDNIGHT.sub("", cell)  # as in PostgreSQL, a date equals its midnight
    try:
        number = Decimal(cell)
    except InvalidOperation:  # money
        return cell
    return number if number.is_finite() else cell


def _aligned(column: Row, target: Row) -> Row | None:
    """Snaps each number to a target value within tolerance. None if the values still differ."""
    known = set(target)
    numbers = sorted(value for value in known if isinstance(value, Decimal))
    aligned: list[Value] = []
    for value in column:
        if value not in known:
            if not (isinstance(value, Decimal) and numbers):
                return None
            at = bisect_left(numbers, value)
            gap, near = min((abs(each - value), each) for each in numbers[max(at - 1, 0) : at + 1])
            whole = value == value.to_integral_value() and near == near.to_integral_value()
            if whole or gap > _ABSOLUTE + _RELATIVE * abs(near):
                return None
            value = near
        aligned.append(value)
    return tuple(aligned) if set(aligned) == known else None


def _in_order(ours: list[Row], theirs: list[Row], ranks: Sequence[int]) -> bool:
    first: dict[Row, int] = {}
    for row, rank in zip(theirs, ranks, strict=True):
        first.setdefault(row, rank)
    order = [first[row] for row in dict.fromkeys(ours)]
    return order == sorted(order)
