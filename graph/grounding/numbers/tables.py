"""A query result, indexed as far as the check asks and no further."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from graph.grounding.numbers.dates import MONTHS
from graph.grounding.numbers.figures import Figure, narrow
from tools.results import Cell, QueryResult
from tools.sql.result_text import MAX_ROWS

_MOST_COLUMNS = 60
_MOST_CELL_CHARS = 4000
_MOST_HIDDEN_MATCHES = 50

_DECORATED = re.compile(r"[-+(]?[$€£¥￥]? ?(\d[\d,]{0,30}(?:\.\d{1,30})?) ?%?\)?", re.ASCII)
_ID = re.compile(r"(?:^|_|[^\x00-\x7f])[a-z]?id$|编号$|^(?:stu|pet|cust|user)id$", re.IGNORECASE)
_RATE = re.compile(r"p(?:er)?ce?n?t|rat(?:e|io)|share|growth|margin|[率比%]", re.IGNORECASE)
_COUNT = re.compile(r"(?<!dis)count|num|qty|\bage|year|数量|人数|次数", re.IGNORECASE)
# A column's name can give its unit, and an answer may use a handier one.
_UNITS = tuple(
    (re.compile(name, re.IGNORECASE), factors)
    for name, factors in (
        (r"cents", (0.01,)),
        (r"thousand|_k$|千", (1e3,)),
        (r"万", (1e4,)),
        (r"million|_mn?$|百万", (1e6,)),
        (r"亿", (1e8,)),
        (r"billion|_bn?$", (1e9,)),
        (r"millis|_ms$", (1e-3, 1 / 6e4, 1 / 3.6e6, 1 / 8.64e7)),
        (r"(?<!milli)seconds|_secs?$|秒", (1 / 60, 1 / 3600, 1 / 86400)),
        (r"minutes|_mins?$|分钟", (1 / 60,)),
        (r"bytes", (1e-3, 1e-6, 1e-9, 2**-10, 2**-20, 2**-30)),
    )
)
_LITERAL = r"'?-?(\d+(?:\.\d+)?)'?(?:::\w+)?"
_TYPED = re.compile(
    rf"(?:\bselect|,)\s*{_LITERAL}\s+as\b|\bselect\s+{_LITERAL}\s*(?:[,;)]|from\b|union\b|$)",
    re.IGNORECASE,
)
_LAST_LIMIT = re.compile(
    r"\b(?:limit|fetch\s+(?:first|next))\s+(\d+)(?:\s+offset\s+\d+|\s+rows?\s+only)?[\s;]*$",
    re.IGNORECASE,
)
_TOPIC = re.compile(r"[a-z]{4,}|[\u4e00-\u9fff]{2}")
_SQL_WORDS = frozenset(
    re.findall(r"\w+", "select from where group order with count total null last first when then")
)
_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d))?(?!\d)", re.ASCII)


def number(cell: Cell) -> float | None:
    if not cell:
        return None
    try:
        value = float(cell)
    except ValueError:
        match = _DECORATED.fullmatch(cell)
        return float(match[1].replace(",", "")) * (-1 if cell[0] in "-(" else 1) if match else None
    return value if abs(value) < 1e100 else None  # nor NaN


def topics(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _TOPIC.findall(text.lower())} - _SQL_WORDS


def mentions(text: str, label: str) -> bool:
    """Whether case-folded prose names a cell."""
    if day := _DATE.match(label):
        month = int(day[2])
        words = (day[0], MONTHS[month - 1][:3], f"{month}月", f"{month} 月", f"{day[1]}-{day[2]}")
        if month % 3 == 1 and day[3] == "01":
            return any(
                _has(text, word) for word in (*words, MONTHS[month - 1], f"q{month // 3 + 1}")
            )
        return any(_has(text, word) for word in (*words, MONTHS[month - 1]))
    return _has(text, label) or (len(label) > 3 and _has(text, f"{label}s"))


def _has(text: str, word: str) -> bool:
    at = text.find(word) if word else -1
    for _ in range(20):
        if at < 0:
            break
        end = at + len(word)
        joins = (text[at - 1 : at] + word[0], word[-1] + text[end : end + 1])
        if not any(len(pair) == 2 and pair.encode().isalnum() for pair in joins):
            return True
        at = text.find(word, at + 1)
    return False


class NumberColumn:
    """A column of numbers."""

    def __init__(self, result: QueryResult, index: int) -> None:
        self._rows, self.index = result.rows, index
        self.cut_off = result.truncated
        self.name = name = result.columns[index].name
        self.shown = [number(row[index]) for row in result.rows[:MAX_ROWS]]
        self.present = present = [value for value in self.shown if value is not None]
        whole = all(value.is_integer() for value in present)
        self.is_id = whole and bool(_ID.search(name))
        years = whole and all(1900 <= value <= 2100 for value in present)
        self.is_label = self.is_id or (
            years and bool(re.search("(?i)year|yr|年|extract|date", name))
        )
        self._counts = whole and bool(_COUNT.search(name)) and not _RATE.search(name)
        self._ratios = bool(_RATE.search(name)) or all(abs(value) <= 1 for value in present)
        self._ratios |= not whole and all(abs(value) < 10 for value in present)
        self._units = [
            factor for unit, factors in _UNITS if unit.search(name) for factor in factors
        ]

    def factors(self, figure: Figure) -> list[float]:
        """What a stored value may have been multiplied by to give this figure."""
        if figure.kind != "percent":
            return [1, *self._units]
        return [] if self._counts or self.is_label else [1, 100] if self._ratios else [1]

    @cached_property
    def all(self) -> list[float | None]:
        return self.shown + [number(row[self.index]) for row in self._rows[MAX_ROWS:]]

    @cached_property
    def ordered(self) -> list[float]:
        return sorted(value for value in self.all if value is not None)

    @cached_property
    def total(self) -> float:
        return sum(self.ordered)

    def with_label_of(self, row: int, column: int) -> list[float]:
        """Its values in all the rows that share that cell's label, seen by the model or not."""
        label, pairs = self._rows[row][column], zip(self._rows, self.all, strict=True)
        return [value for each, value in pairs if each[column] == label and value is not None]

    @cached_property
    def _by_size(self) -> list[tuple[float, int]]:
        return sorted((abs(value), row) for row, value in enumerate(self.all) if value is not None)

    def rows_between(self, low: float, high: float) -> list[tuple[float, int]]:
        start = bisect_left(self._by_size, (low, -1))
        end = bisect_right(self._by_size, (high, len(self._rows)))
        return self._by_size[start : min(end, start + _MOST_HIDDEN_MATCHES)]


class IndexedResult:
    def __init__(self, result: QueryResult) -> None:
        self.result = result
        self.size = len(result.rows)
        self.shown = result.rows[:MAX_ROWS]
        self.cut_off = result.truncated
        self._width = min(len(result.columns), _MOST_COLUMNS)
        self._tallies: dict[int, Counter[Cell]] = {}

    @cached_property
    def fills_its_limit(self) -> bool:
        """Whether it has as many rows as its own LIMIT allows, so that there may be more."""
        limit = _LAST_LIMIT.search(self.result.sql[-200:])
        return limit is not None and int(limit[1]) == self.size > 1

    @cached_property
    def _numeric(self) -> list[int]:
        def numeric(index: int) -> bool:
            cells = [row[index] for row in self.shown if row[index]]
            if self.result.columns[index].kind == "number":
                return bool(cells)
            return bool(cells) and all(number(cell) is not None for cell in cells)

        return [index for index in range(self._width) if numeric(index)]

    @cached_property
    def series(self) -> list[NumberColumn]:
        """Its columns of numbers, but for those that the query only had typed into it."""
        typed = {float(a or b) for a, b in _TYPED.findall(self.result.sql)}
        found = (NumberColumn(self.result, index) for index in self._numeric)
        return [each for each in found if not typed.issuperset(map(abs, each.present))]

    @cached_property
    def measures(self) -> list[NumberColumn]:
        return [each for each in self.series if not each.is_label]

    @cached_property
    def text_columns(self) -> list[int]:
        return [index for index in range(self._width) if index not in self._numeric]

    @cached_property
    def label_columns(self) -> list[int]:
        return self.text_columns + [each.index for each in self.series if each.is_label]

    @cached_property
    def words(self) -> str:
        """The text cells that the model saw, one a line."""
        beyond = range(self._width, len(self.result.columns))
        cells = (row[index] for row in self.shown for index in (*self.text_columns, *beyond))
        return narrow("\n".join(cell[:_MOST_CELL_CHARS] for cell in cells if cell))

    @cached_property
    def labels(self) -> dict[str, list[tuple[int, int]]]:
        """Each label that the model saw, with the rows and columns that hold it."""
        found: dict[str, list[tuple[int, int]]] = {}
        for row in range(len(self.shown)):
            for column, label in self.labels_of(row):
                found.setdefault(label, []).append((row, column))
        return found

    @cached_property
    def topics(self) -> set[str]:
        """The words of its query that an answer about it is likely to use."""
        return topics(self.result.sql)

    def rows_named(self, text: str) -> set[int]:
        named = (cells for label, cells in self.labels.items() if mentions(text, label))
        return {row for cells in named for row, _ in cells}

    def labels_of(self, row: int) -> Iterator[tuple[int, str]]:
        for column in self.label_columns:
            if (cell := self.result.rows[row][column]) and len(cell) <= 200:
                yield column, narrow(cell).strip().lower()

    def tally(self, column: int) -> Counter[Cell]:
        if column not in self._tallies:
            self._tallies[column] = Counter(row[column] for row in self.result.rows)
        return self._tallies[column]

    def is_unique(self, row: int, column: int) -> bool:
        return self.tally(column)[self.result.rows[row][column]] == 1

    def hidden_text(self) -> Iterator[str]:
        """Text cells of the rows that the model did not see."""
        for row in islice(self.result.rows, MAX_ROWS, None):
            yield from (cell[:200] for index in self.text_columns if (cell := row[index]))
