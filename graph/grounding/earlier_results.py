"""Works out which earlier results an answer drew on, when its own turn looked nothing up."""

import re
from collections.abc import Sequence

from graph.context.history import Entry
from graph.context.question_matching import NUMBER, numbers_of
from tools.results import Evidence


def drawn_on(text: str, findings: Sequence[Entry], quoted: str, surely: bool) -> list[Evidence]:
    """The fewest results that hold the values which `text` names. A tie goes to the newer one.

    A number that is also in the `quoted` passages may have come from them, so it is ignored.
    `surely` means that the answer had no other source, so weaker matches count.
    """
    folded = text.casefold()
    numbers = numbers_of(text) - numbers_of(quoted)
    named = [
        (entry.evidence, {cell for cell in _cells(entry.text) if _named(cell, folded, numbers)})
        for entry in reversed(findings)
        if entry.evidence
    ]
    chosen: list[Evidence] = []
    explained: set[str] = set()
    while named:
        evidence, cells = max(named, key=lambda each: _weight(each[1] - explained))
        # A lone digit turns up in any table, so it counts only where nothing else explains it.
        if _weight(cells - explained) < (1 if surely and not chosen else 2):
            break
        chosen.append(evidence)
        explained |= cells
    if surely and numbers and named and not chosen:  # such as the total of the rows just shown
        return [named[0][0]]
    return chosen


def _cells(table: str) -> set[str]:
    rows = [line for line in table.splitlines() if line.startswith("|")][2:]
    return {_plain(cell.strip().casefold()) for row in rows for cell in row.split("|")} - {""}


def _named(cell: str, text: str, numbers: set[str]) -> bool:
    if NUMBER.fullmatch(cell):
        return cell in numbers
    if len(cell) == 1 and cell.isascii():
        return False
    return cell in text and bool(re.search(rf"(?<![a-z0-9]){re.escape(cell)}(?![a-z0-9])", text))


def _plain(cell: str) -> str:
    return numbers_of(cell).pop() if NUMBER.fullmatch(cell.removeprefix("-")) else cell


def _weight(cells: set[str]) -> float:
    return sum(1 if len(cell) == 1 else 2 for cell in cells)
