"""What a table's rows show beyond its definition, and how the prompt writes it.

All of it is rounded coarsely, so that the prompt's start stays the same as rows are added.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

FACTS_NOTE = "Row counts and ranges in [] are rough. Query for any figure that you report."

_FEW_ROWS = 100
# The years 2001 to 2103, in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_TIMES = [(1e9 * unit, 4.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
_DAY_NUMBER = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d")
_ROUGH_FIGURES = re.compile(
    r" \[(?:(?:~[\d,]+|<\d+) rows|(?:dates|range): [^\]]*|(?:some )?values: [-\d, ]+)\]"
)


@dataclass(frozen=True)
class TableFacts:
    """The notes on one table, as the prompt has them."""

    rows: str = ""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by the column's name
    documents: frozenset[str] = frozenset()  # the names of the columns that hold JSON or arrays


def rows_note(rows: float) -> str:
    """The nearest of 100, 200, 500, 1,000 and so on."""
    if rows < _FEW_ROWS:
        return f"[<{_FEW_ROWS} rows]" if rows else "[empty]"
    power = 10 ** int(math.log10(rows))
    step = min((1, 2, 5, 10), key=lambda each: abs(math.log(each * power / rows)))
    return f"[~{step * power:,} rows]"


def null_note(share: float, exact: bool) -> str:
    if share == 1 and exact:
        return "[always null]"
    return "[mostly null]" if share >= 0.8 else ""


def dates_note(first: str, last: str, exact: bool) -> str:
    """The range in months. A sample may have missed both ends, so the true one may be wider."""
    low, high = _month(first), _month(last)
    if not (low and high):
        return ""
    return f"[dates: {'' if exact else 'at least '}{low if low == high else f'{low} to {high}'}]"


def numbers_note(least: str, most: str, exact: bool) -> str:
    """The range of numbers that are as large as a Unix time, or are written like 20240131.

    They may as well be amounts or ids, so the range is given raw, for the model to read.
    """
    if _DAY_NUMBER.fullmatch(least) and _DAY_NUMBER.fullmatch(most):
        ends = [f"{each[:6]}xx" for each in (least, most)]
    else:
        try:
            low, high = float(least), float(most)
        except ValueError:  # money, with its sign and separators
            return ""
        if not any(first <= high < last for first, last in _UNIX_TIMES):
            return ""
        ends = [re.sub(r"e\+0?", "e", f"{each:.4g}") for each in (low, high)]
    return f"[range: {'' if exact else 'at least '}{' to '.join(dict.fromkeys(ends))}]"


def codes_note(codes: Sequence[int], complete: bool) -> str:
    return f"[{'' if complete else 'some '}values: {', '.join(map(str, sorted(codes)))}]"


def without_rough_figures(text: str) -> str:
    """A schema's text as evidence for an answer's numbers, which no rounded count or code is."""
    return _ROUGH_FIGURES.sub("", text)


def _month(moment: str) -> str:
    found = re.match(r"\d{4}-\d\d(?!.* BC$)|-?infinity", moment)
    return found[0] if found else ""
