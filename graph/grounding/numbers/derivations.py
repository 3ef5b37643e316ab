"""What can be worked out from the rows, bounded so that little is right by chance.

The operands are the numbers and rows that the answer names. Others are tried only when the figure
has enough digits to bear that many tries. A coarse figure also needs a word for its operation.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

from graph.grounding.numbers.figures import Figure
from graph.grounding.numbers.tables import IndexedResult, NumberColumn, mentions, number

_CUES = {
    "sum": r"total|together|combin|\bsum|overall|\ball\b|between them|\badd|plus|both|cumul|across"
    r"|\brest\b|remain|other|account|\btop\b|[共总合计累加余剩+前]|其他",
    "mean": r"averag|\bmean|median|typical|\bavg|\bper\b|\beach\b|apiece|[均每÷]|中位",
    "gap": r"\b(?:more|less|fewer|than|up|down|by|ahead|behind|above|below|over|under|short|apart"
    r"|gap|lead\w*|trail\w*|differ\w*|rose|rise\w*|fell|fall\w*|gr[eo]w\w*|drop\w*|[id][ne]creas\w*"
    r"|declin\w*|chang\w*|gain\w*|los[st]\w*|spread|range|span\w*|margin|jump\w*|higher|lower|vs"
    r"|older|younger|beat\w*|exceed\w*|points?|pp|yoy|mom|net|profit|climb\w*|shr[aiu]nk|dip\w*)\b"
    r"|[多少高低增减涨跌降升差超比]|领先|落后|下滑|百分点|[+(-]\d",
    "ratio": r"times|ratio|\bper\b|倍|比",
    "bound": r"above|over|more than|at least|below|under|less than|or more|or higher|exceed|older"
    r"|younger|between|[<>≥≤]|超过|[高低大小少多]于|以[上下]|不[足到]",
    "none": r"\bno\b|null|missing|without|empty|blank|unknown|[没无空缺未]",
}
_CUE = {name: re.compile(pattern) for name, pattern in _CUES.items()}
_SPREAD = re.compile(r"highest|largest|oldest|max|range|spread|span|最[高大多]|极差")
_MOST_NAMED_ROWS = 6
_MOST_MEASURES = 8
# Tries times the figure's relative width, which is about a few times the chance of a lucky fit.
_LUCK = 0.05

Pair = tuple[float, float]


class Context(NamedTuple):
    sentence: str  # in lower case
    passage: str  # the sentence and what is near it
    beside: Sequence[float]  # the traced numbers in the sentence, nearest first
    nearby: Sequence[float]  # and those in the passage
    of_a_row: bool  # it is plainly given as a named row's value
    of_all_rows: bool  # or as the number or the sum of the rows


class Derivation:
    """The ways to one figure."""

    def __init__(self, figure: Figure, context: Context) -> None:
        self._figure, self._context = figure, context
        self._cues = {name for name, cue in _CUE.items() if cue.search(context.sentence)}
        self._width = (figure.high - figure.low) / (figure.value or 1)

    def find(self, tables: Sequence[IndexedResult]) -> float | None:
        found = (value for value in self._candidates(tables) if self._figure.fits(value))
        return next(map(abs, found), None)

    def _may(self, cue: str) -> bool:
        return cue in self._cues or not self._figure.coarse

    def _candidates(self, tables: Sequence[IndexedResult]) -> Iterator[float]:
        figure, context = self._figure, self._context
        named = [(table, *self._named(table)) for table in tables]
        for table, rows, groups in named:
            if not context.of_a_row:
                yield from self._counts(table, rows, groups)
            for series in table.measures[:_MOST_MEASURES]:
                for factor in series.factors(figure):
                    yield from (each * factor for each in self._summaries(series, rows, groups))
        operands = context.beside[:4]
        if len(operands) < 2 or not figure.coarse or figure.kind != "plain":
            operands = context.nearby[: 3 if figure.coarse else 6]
        yield from self._combined(combinations(operands, 2))
        if figure.kind == "plain" and self._may("sum") and len(context.beside) > 2:
            yield sum(context.beside)
        for table, rows, groups in named:
            measures = table.measures[:_MOST_MEASURES]
            for series in measures:
                yield from self._of_named_rows(series, rows, groups)
            for row in rows[:2] or ([0] if table.size == 1 else []):
                across = [value for each in measures if (value := each.shown[row]) is not None]
                yield from self._if_unlikely(self._combined(combinations(across, 2)), 8)
        for table, rows, _ in named:
            for series in table.measures[:_MOST_MEASURES]:
                yield from self._of_other_rows(series, rows)
        # "Up 12% on last year" compares this result with the one before.
        for one, other in pairwise(table for table in tables if not table.cut_off):
            for a in one.measures[:_MOST_MEASURES]:
                pairs = [(a.total, b.total) for b in other.measures[:_MOST_MEASURES]]
                single = one.size == other.size == 1
                yield from self._if_unlikely(self._combined(pairs), 12 if single else 1)

    def _named(self, table: IndexedResult) -> tuple[list[int], list[list[tuple[int, int]]]]:
        """The rows that the answer singles out, and the cells of each label that it names."""
        context = self._context
        rows: dict[int, None] = {}
        groups: list[list[tuple[int, int]]] = []
        for text, numbers in (
            (context.sentence, context.beside),
            (context.passage, context.nearby),
        ):
            found = [cells for label, cells in table.labels.items() if mentions(text, label)]
            groups = groups or found
            rows.update((cells[0][0], None) for cells in found if len(cells) == 1)
            for series in table.measures[:_MOST_MEASURES]:
                rows.update(
                    (series.shown.index(value), None)
                    for value in numbers[:_MOST_NAMED_ROWS]
                    if series.shown.count(value) == 1
                )
            if len(rows) > 1 or (
                rows and self._figure.kind == "percent" and "gap" not in self._cues
            ):
                break
        return list(rows), groups[:_MOST_NAMED_ROWS]

    def _counts(
        self, table: IndexedResult, rows: list[int], groups: list[list[tuple[int, int]]]
    ) -> Iterator[float]:
        """How many rows have a label or a value, or what share of them."""
        figure, beside = self._figure, self._context.beside[:3]
        if table.cut_off or not table.size or not (figure.whole or figure.kind == "percent"):
            return
        counts = []
        for (row, column), *_ in groups:
            counts.append(table.tally(column)[table.shown[row][column]])
        if len(counts) > 1 and "sum" in self._cues:
            counts.append(sum(counts))
        if "none" in self._cues:
            counts += [table.tally(each)[None] for each in range(len(table.shown[0]))[:20]]
        for series in table.measures[:_MOST_MEASURES]:
            ordered = series.ordered
            for value in beside:
                low, high = bisect_left(ordered, value), bisect_right(ordered, value)
                counts += [high - low] if high - low > 1 else []
                if "bound" in self._cues:
                    counts += [low, high, len(ordered) - low, len(ordered) - high]
        if figure.kind == "percent":
            yield from (100 * count / table.size for count in counts if count)
            yield from (100 * value / table.size for value in beside if value <= table.size)
            return
        yield from (count for count in counts if count)
        if self._context.of_all_rows:
            return
        for column in table.label_columns[:20]:  # "in 3 countries"
            tally = table.tally(column)
            yield len(tally) - (None in tally)
        for column in table.text_columns[:20]:  # true and false go by the column's name
            if table.shown[0][column] in ("t", "f", "true", "false"):
                yield from table.tally(column).values()
        if len(rows) > 1:
            yield len(rows)

    def _summaries(
        self, series: NumberColumn, rows: list[int], groups: list[list[tuple[int, int]]]
    ) -> Iterator[float]:
        """Totals and means: of the column, and of the rows that are named."""
        ordered, figure = series.ordered, self._figure
        if len(ordered) < 2:
            return
        parts = self._parts(series, rows, groups)
        if series.cut_off:  # only the rows that the answer picks out can be added up
            yield from map(sum, parts if self._may("sum") else ())
            yield from (sum(part) / len(part) for part in parts if "mean" in self._cues)
            return
        if self._may("sum") or not self._context.of_a_row:
            yield series.total
        if "gap" in self._cues and _SPREAD.search(self._context.sentence):
            yield ordered[-1] - ordered[0]
        if self._may("sum"):
            yield from map(sum, parts)
        if "mean" in self._cues or not (figure.coarse and figure.whole):
            yield series.total / len(ordered)
        if "mean" in self._cues:
            yield from (sum(part) / len(part) for part in parts)
            if re.search("median|中位", self._context.sentence):
                yield (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2

    def _parts(
        self, series: NumberColumn, rows: list[int], groups: list[list[tuple[int, int]]]
    ) -> list[list[float]]:
        chosen: list[Sequence[int]] = [rows]
        parts = [] if series.cut_off else [series.with_label_of(*cells[0]) for cells in groups]
        if top := _TOP.search(self._context.sentence):
            count = _SMALL.get(top[1] or top[2]) or int(number(top[1] or top[2]) or 0)
            chosen.append(range(min(count, len(series.shown))))
            parts += [series.ordered[-count:]] if count and not series.cut_off else []
        parts += [[v for row in each if (v := series.shown[row]) is not None] for each in chosen]
        return [part for part in parts if len(part) > 1]

    def _of_named_rows(
        self, series: NumberColumn, rows: list[int], groups: list[list[tuple[int, int]]]
    ) -> Iterator[float]:
        if len(series.ordered) < 2:
            return
        named = [v for row in rows[:_MOST_NAMED_ROWS] if (v := series.shown[row]) is not None]
        yield from self._combined(combinations(named, 2))
        if series.cut_off:  # its total and its mean are unknown
            return
        parts = [*named, *map(sum, self._parts(series, rows, groups))]
        rest = re.search(r"\brest\b|remain|other|[余剩]|其他", self._context.sentence)
        if rest:
            parts += [series.total - part for part in parts]
        if self._figure.kind == "percent" and series.total:
            yield from (100 * part / series.total for part in parts)
        elif rest:
            yield from parts
        if re.search(r"average|mean|均", self._context.sentence) and "gap" in self._cues:
            mean = series.total / len(series.ordered)
            yield from self._combined((value, mean) for value in named[:2])

    def _of_other_rows(self, series: NumberColumn, rows: list[int]) -> Iterator[float]:
        shown, ordered = series.present, series.ordered
        if len(shown) < 2:
            return
        ends = {(shown[0], shown[-1]), (shown[-2], shown[-1]), (ordered[0], ordered[-1])}
        ends.add((ordered[-1], ordered[-2]))
        # With fewer than two rows named, the other operand goes without saying.
        yield from self._if_unlikely(self._combined(ends), 12 if len(rows) < 2 else 1)
        for row in rows[:3]:  # "up 12% in February" is on the row before
            around = [each for each in series.shown[max(0, row - 1) : row + 2] if each is not None]
            steps = self._combined(pairwise(around))
            yield from self._if_unlikely(steps, 12 if len(rows) == 1 else 3)
        yield from self._if_unlikely(self._combined(pairwise(shown)))
        if series.cut_off:
            return
        if self._figure.kind == "percent" and series.total:
            if not rows:
                yield 100 * ordered[-1] / series.total
            parts = [*shown, *accumulate(shown)]
            yield from self._if_unlikely(100 * part / series.total for part in parts)
        elif "sum" in self._cues:
            # The sum of all that the model saw of a longer result must not pass for its total.
            running = shown if len(shown) == len(ordered) else shown[:-1]
            yield from self._if_unlikely(accumulate(running))

    def _if_unlikely(self, candidates: Iterable[float], allowance: float = 1) -> set[float]:
        tries = set(candidates)
        return tries if len(tries) * self._width <= _LUCK * allowance else set()

    def _combined(self, pairs: Iterable[Pair]) -> Iterator[float]:
        figure, cues = self._figure, self._cues
        for pair in pairs:
            small, large = sorted(pair, key=abs)
            gap = large - small
            if figure.kind == "percent":
                if large:
                    yield 100 * small / large
                if small and self._may("gap"):
                    yield from (100 * gap / small, 100 * gap / large)
                if small and not figure.coarse:
                    yield 100 * large / small
                if re.search(r"point|pp\b|bps|百分点", self._context.sentence):
                    yield from (gap, gap * 100) if abs(large) <= 1 else (gap,)
                elif "sum" in cues and abs(large) < 100 and self._context.sentence.count("%") > 2:
                    yield large + small
                continue
            if small and (figure.kind == "times" or "ratio" in cues or "mean" in cues):
                yield large / small
                if figure.kind == "times" and re.search("[多高增长涨]", self._context.sentence):
                    yield gap / small  # "多2倍" is three times as many
                elif figure.kind == "plain" and not figure.whole:
                    yield small / large
            if figure.kind == "plain":
                if self._may("gap"):
                    yield gap
                if "sum" in cues or figure.digits > 3:
                    yield large + small
                if figure.digits > 2 and re.search(
                    r"[×=]|worth|\bat\b|单价", self._context.sentence
                ):
                    yield large * small


_SMALL = {
    word: value
    for words in (
        ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
        "两三四五六七八九十",
    )
    for value, word in enumerate(words, 2)
}
_COUNT = "|".join([r"\d{1,2}", *_SMALL])
_TOP = re.compile(rf"(?:top|first|前)[ -]?({_COUNT})|({_COUNT}) (?:largest|biggest|highest|best)")
