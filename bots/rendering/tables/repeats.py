"""Whether a table that the model wrote only says again what a result's own table shows."""

import re
from collections.abc import Sequence
from decimal import Decimal

from bots.rendering.text import one_line
from tools.results import Cell, QueryResult

_NOTHING = frozenset({"", "null", "none", "n/a", "-", "–", "—", "空", "无"})
_BOOLEANS = {"t": ("true", "yes", "是"), "f": ("false", "no", "否")}
_AMOUNT = re.compile(r"(-?)[$€£¥￥]? ?(-?\d[\d,]{0,40}(?:\.\d{1,40})?) ?(?:[%元]|[a-z]{3})?")
_MARKUP = re.compile(r"[*_`\\]")


def repeats(lines: Sequence[Sequence[str]], result: QueryResult) -> bool:
    """True for the result's first rows or all of them, however they are headed and formatted.

    A table that adds a figure, or picks rows from further down, says something of its own.
    """
    rows = [[_normal(cell) for cell in row] for row in lines[1:]]
    rows = [row for row in rows if "".join(row).strip(".…") or not any(row)]
    if not rows:
        return not result.rows or len(lines) > 1
    if _are_first_rows(rows, result):
        return True
    if len(rows[0]) == 1:
        return False
    if [row[0].strip("#.") for row in rows] == [str(n + 1) for n in range(len(rows))]:
        return _are_first_rows([row[1:] for row in rows], result)  # numbered by the model
    # Turned on its side: the names in the first column, and a record in each of the others.
    records = list(zip(*rows, strict=True))[1:]
    return len(records) == len(result.rows) and _are_first_rows(records, result)


def _are_first_rows(rows: Sequence[Sequence[str]], result: QueryResult) -> bool:
    unused = [[_normal(cell) for cell in row] for row in result.rows[: len(rows)]]
    for row in rows:
        for real in unused:
            if all(any(_same(cell, value) for value in real) for cell in row):
                unused.remove(real)
                break
        else:
            return False
    return True


def _normal(cell: Cell) -> str:
    text = one_line(re.sub(r"<br ?/?>|↵", " ", cell or "")).replace("↵", " ")
    text = " ".join(_MARKUP.sub("", text).casefold().split())
    return "" if text in _NOTHING else text


def _same(written: str, real: str) -> bool:
    if written == real or written in _BOOLEANS.get(real, ()):
        return True
    if (number := _number(written)) is not None and (exact := _number(real)) is not None:
        places = len(f"{number:f}".partition(".")[2])
        return abs(number - exact).scaleb(places) * 2 <= 1
    # A shortened text, or a timestamp without its time or zone.
    start = written.rstrip(".… ")
    is_cut = start != written or re.match(r"\d{4}-\d\d", start)
    return bool(start and is_cut) and real.replace("t", " ").startswith(start.replace("t", " "))


def _number(text: str) -> Decimal | None:
    if not (match := _AMOUNT.fullmatch(text)):
        return None
    number = Decimal(match[2].replace(",", ""))
    return -number if match[1] else number
