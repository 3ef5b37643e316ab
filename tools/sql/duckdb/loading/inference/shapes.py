"""Summarises ALL of a column's cells by their shapes, so that Python can decide on a type.

A shape is a cell with every digit replaced by 9: `$1,250.00` has the shape `$9,999.99`. A column
of numbers or dates has few shapes however long it is. The least and the greatest cell of a shape
show whether any has a leading zero.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading.cells import SPACES
from tools.sql.quoting import literal

MOST_SHAPES = 20_000
_COMMON_SHAPES = 40
_ID_DIGITS = 12
_NINES = str.maketrans("012345678", "9" * 9)


@dataclass(frozen=True)
class CellShape:
    """The cells of one shape. `least` and `greatest` are without the spaces around them."""

    least: str
    greatest: str
    count: int
    raw: str  # the least cell as it is stored


def shapes_of(connection: Connection, column: str, sample: Sequence[str]) -> list[CellShape]:
    """At most MOST_SHAPES, the commonest first. The sample only makes it faster."""
    # translate() is slow. So a regular expression picks out the cells whose shape is common in
    # the sample, and cheap measurements tell those shapes apart.
    common: dict[tuple[int, ...], str] = {}
    counts = Counter(cell.translate(_NINES) for cell in sample if len(cell) < 50)
    for shape, _ in counts.most_common(_COMMON_SHAPES):
        common.setdefault((len(shape), shape.find("."), shape.find("-")), shape)
    for length in range(1, _ID_DIGITS):  # running numbers grow longer than those in the sample
        common.setdefault((length, -1, -1), "9" * length)
    pattern = "|".join(
        "".join(r"\d" if each == "9" else rf"\x{{{ord(each):x}}}" for each in shape)
        for shape in common.values()
    )
    rows = connection.execute(
        f"SELECT min({column}), max({column}), count(*) FROM cells WHERE {column} <> '' "
        f"GROUP BY length({column}), instr({column}, '.'), instr({column}, '-'), "
        f"CASE WHEN NOT regexp_full_match({column}, {literal(pattern)}) "
        f"THEN translate({column}, '012345678', '999999999') END "
        f"ORDER BY 3 DESC, 1 LIMIT {MOST_SHAPES}"
    ).fetchall()
    return [
        CellShape(least.strip(SPACES), greatest.strip(SPACES), count, least)
        for least, greatest, count in rows
    ]


def cell_count(shapes: Iterable[CellShape]) -> int:
    return sum(shape.count for shape in shapes)
