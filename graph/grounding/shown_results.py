"""Decides which results people see: those that the model chose, and any evidence that it hid."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tools.presentation.chart_plan import lacks_its_chart
from tools.presentation.values import duration_of, number_of
from tools.results import QueryResult

_FIGURE = re.compile(r"(\d{1,30}(?:[.,]\d{1,30}){0,9})\s?([a-z]+|[%％万亿億])?", re.IGNORECASE)
_SCALES = {
    **dict.fromkeys(("%", "％", "percent"), 0.01),
    **dict.fromkeys(("k", "thousand"), 1e3),
    **dict.fromkeys(("m", "million"), 1e6),
    **dict.fromkeys(("b", "bn", "billion"), 1e9),
    "万": 1e4,
    "亿": 1e8,
    "億": 1e8,
}
_COMMON_BELOW = 100  # a whole number below this occurs in most tables by chance
_LONGEST_NAME = 200


class _Figure(NamedTuple):
    """A number in a sentence, as the ranges of the values that it could stand for."""

    ranges: tuple[tuple[float, float], ...]
    common: bool

    def is_among(self, ordered: Sequence[float]) -> bool:
        return any(
            bisect_left(ordered, low) < bisect_left(ordered, top) for low, top in self.ranges
        )


def chosen_results(results: Sequence[QueryResult], *, retries: bool) -> list[bool]:
    """Those that the model asked to show. With `retries`, a mended call replaces the first try."""
    return [
        result.display.show and not (retries and is_replaced(results, index))
        for index, result in enumerate(results)
    ]


def is_replaced(results: Sequence[QueryResult], index: int) -> bool:
    """Whether a later call is the same one, with its rows, its chart or its formats mended."""
    first = results[index]
    for later in results[index + 1 :]:
        before, after = first.display, later.display
        if before.show and not after.show:
            continue
        if (first.sql, first.rows) == (later.sql, later.rows) and before != after:
            # The same rows may be wanted with a second chart or file.
            adds = before.chart not in (None, after.chart) and not lacks_its_chart(first)
            if not adds and before.attach in (None, after.attach):
                return True
        elif before.title == after.title or first.columns == later.columns:
            if after.chart and lacks_its_chart(first):
                return True
            if _redoes(later, first):
                return True
    return False


def _redoes(later: QueryResult, first: QueryResult) -> bool:
    """Whether it has the same title and columns, or draws the same chart from its rows."""
    before, after = first.display, later.display
    if [each.name for each in first.columns] != [each.name for each in later.columns]:
        return False
    if before.attach not in (None, after.attach):
        return False
    if before.title and before.title == after.title:
        return before.chart in (None, after.chart) or first.rows != later.rows
    return (
        bool(before.chart and before.chart == after.chart) and first.query in later.inputs.values()
    )


def shown_results(
    results: Sequence[QueryResult], chosen: Sequence[bool], text: str, question: str
) -> list[bool]:
    """`chosen`, and each other result that alone holds a figure or a name which `text` states.

    If that leaves nothing to show, the last result is taken for the evidence.
    """
    shown = list(chosen)
    if all(shown):
        return shown
    figures = list(set(_figures(text)) - set(_figures(question)))
    seen = [question]
    # The chosen results explain what they can first, and then the latest look-ups.
    for index in sorted(range(len(results)), key=lambda index: (not chosen[index], -index)):
        result = results[index]
        cells = {cell for row in result.rows for cell in row if cell}
        values = sorted(_values(cells))
        lone = len(result.rows) == 1
        shown[index] = (
            chosen[index]
            or any(each.is_among(values) and (lone or not each.common) for each in figures)
            or any(not _is_in(name, seen) for name in _names(result, cells, text))
        )
        if shown[index]:
            seen.append("\n".join([result.sql, *cells]))
            # A date, a filter or the number of rows also accounts for a figure.
            digits = map(float, re.findall(r"\d+(?:\.\d+)?", seen[-1]))
            values = sorted({*values, *digits, len(result.rows)})
            figures = [each for each in figures if not each.is_among(values)]
    shown[-1] = shown[-1] or not any(shown)
    return shown


def _figures(text: str) -> Iterator[_Figure]:
    for digits, word in _FIGURE.findall(text):
        ranges = []
        for group, point in (",.", ".,"):  # 1,200.5 and 1.200,5
            whole, _, fraction = digits.partition(point)
            if re.fullmatch(rf"\d+(?:[{group}]\d{{3}})*", whole) and (fraction or "0").isdigit():
                value = float(f"{whole.replace(group, '')}.{fraction}")
                half = 0.5001 * 10 ** -len(fraction)
                for scale in sorted({1, _SCALES.get(word.casefold(), 1)}):
                    ranges.append(((value - half) * scale, (value + half) * scale))
        yield _Figure(tuple(ranges), digits.isdigit() and int(digits) < _COMMON_BELOW)


def _values(cells: set[str]) -> Iterator[float]:
    for cell in cells:
        if (number := number_of(cell)) is not None:
            yield abs(float(number))
        elif ":" in cell and (duration := duration_of(cell)):
            yield from (abs(duration.total_seconds) / unit for unit in (1, 60, 3600, 86_400))


def _names(result: QueryResult, cells: set[str], text: str) -> list[str]:
    """The result's names and dates that `text` states."""
    names = {cell[:10] if re.match(r"\d{4}-\d\d-\d\d ", cell) else cell for cell in cells}
    found = [
        name
        for name in names
        if 1 < len(name) < _LONGEST_NAME
        and name in text
        and number_of(name) is None
        and _is_in(name, [text])
    ]
    if len(found) == len(names):
        return found
    # A list of stored values is not evidence for one of them, and "paid" is also just a word.
    return [name for name in found if not name.islower()] if len(result.columns) > 1 else []


def _is_in(name: str, texts: Sequence[str]) -> bool:
    word = re.compile(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", re.IGNORECASE)
    return any(map(word.search, texts))
