"""A query result, indexed for the number check: its numbers, its labels and its order in time."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import date
from functools import cached_property
from typing import TypeVar

from graph.grounding.numbers.data import cells
from graph.grounding.numbers.data.cells import Period
from graph.grounding.numbers.data.series import AMOUNT, Rows, Series, derived, factors_of
from graph.grounding.numbers.text.figures import narrow
from tools.results import Cell, QueryResult
from tools.sql.result_text import MAX_ROWS, rows_shown

Key = TypeVar("Key", bound=Hashable)

_MOST_COLUMNS = 60
_ID = re.compile(r"(?:^|_|[^\x00-\x7f])[a-z]?id$|编号$|^(?:stu|pet|cust|user)id$", re.IGNORECASE)
_YEAR = re.compile(r"year|yr|年|extract|date|jahr|año|built|founded|opened|cohort", re.IGNORECASE)
# Whole numbers in such a column name the rows. The template lets `cells.period` read them.
_PERIOD_COLUMNS = {
    r"month|mon?|m|mes|monat|月份?": "{}月",
    r"quarter|qtr|q|季度": "Q{}",
    r"hour(?:_of_day)?|hr|小时|时段": "{}:00",
}
_CATCH_ALL = re.compile(r"|others?|total|all|unknown|none|其他|未知|[合总]计", re.IGNORECASE)
_UNIT_IN_LABEL = re.compile(r"[(（]([^()（）]{1,12})[)）]")
_LITERAL = r"'?-?(\d+(?:\.\d+)?)'?(?:::\w+)?"
_TYPED = re.compile(
    rf"(?:\bselect|,)\s*{_LITERAL}\s+as\b|\bselect\s+{_LITERAL}\s*(?:[,;)]|from\b|union\b|$)",
    re.IGNORECASE,
)
_LAST_LIMIT = re.compile(
    r"\b(?:limit|fetch\s+(?:first|next))\s+(\d+)(?:\s+offset\s+\d+|\s+rows?\s+only)?[\s;]*$",
    re.IGNORECASE,
)


def grouped(keys: Iterable[tuple[int, Key]]) -> dict[Key, Rows]:
    """The rows that have each key."""
    found = defaultdict(list)
    for row, key in keys:
        found[key].append(row)
    return {key: frozenset(rows) for key, rows in found.items()}


class IndexedResult:
    """One result. `columns` holds its numbers, and `labels` the cells that can name a row."""

    def __init__(self, result: QueryResult, today: date) -> None:
        self.result, self.size, self.cut_off = (
            result,
            len(result.rows),
            result.truncated or bool(result.lineage.cut_off),
        )
        self.all = frozenset(range(self.size))
        self.seen = set(rows_shown(result))
        self.shown = len(self.seen)
        self.is_partly_seen = self.cut_off or len(self.seen) < self.size
        limit = _LAST_LIMIT.search(result.sql[-200:])
        self.fills_its_limit = limit is not None and int(limit[1]) == self.size > 1
        self.columns: list[Series] = []
        self.labels: dict[int, dict[int, str]] = {}
        self.joined: list[Series] = []
        self.today = today
        first_cells = " ".join(row[0] or "" for row in result.rows[:MAX_ROWS] if row)
        self._units_in_labels = " ".join(_UNIT_IN_LABEL.findall(first_cells))  # "收入(万元)"
        for index in range(min(len(result.columns), _MOST_COLUMNS)):
            self._read_column(index)
        self.measures = [each for each in self.columns if each.role == "measure"]
        # Counts and totals that a query took over an earlier result which was cut off.
        self.of_a_part = {float(count) for count in result.lineage.cut_off.values()}
        if result.lineage.cut_off and re.search(r"\b(?:count|sum|avg)\s*\(", result.sql, re.I):
            self.of_a_part |= {value for each in self.measures for value in each.each(self.all)}
            self.columns, self.measures = [], []

    def _read_column(self, index: int) -> None:
        column, texts = self.result.columns[index], [row[index] for row in self.result.rows]
        filled = [cell for row in self.seen if (cell := texts[row])]
        series, template = None, "{}"
        read: Callable[[Cell], float | None]
        for read in (cells.number, cells.date_in_days, cells.interval_in_days):
            seen = [value for cell in filled if (value := read(cell)) is not None]
            if seen and (len(seen) == len(filled) or column.kind == "number"):
                factors = factors_of(column.name, seen, self.result.sql, self._units_in_labels)
                series = Series(column.name, factors, [*map(read, texts)])
                series.in_days = read is not cells.number
                break
        if series and not series.in_days and all(value.is_integer() for value in seen):
            for name, form in _PERIOD_COLUMNS.items():
                is_named = re.fullmatch(name, column.name, re.IGNORECASE)
                if is_named and max(seen) < 24 and (len(column.name) > 1 or index == 0):
                    template = form
            if _ID.search(column.name) or template != "{}":
                series.role = "id"
            elif _YEAR.search(column.name) and all(1500 <= value <= 2100 for value in seen):
                series.role = "point"
        elif series and read is cells.date_in_days:
            series.role = "point"
        # A value that was only typed into the query, as in SELECT 4200, is no finding.
        typed = {float(a or b) for a, b in _TYPED.findall(self.result.sql)}
        if series and not typed.issuperset(map(abs, seen)):
            self.columns.append(series)
            known = [(value, row) for row, value in enumerate(series.values) if value is not None]
            if not self.cut_off and series.role != "id":  # The model is told each column's range.
                self.seen |= {min(known)[1], max(known)[1]}
        elif series:
            series.is_constant = len(set(seen)) == 1
            self.joined.append(series)
        # A query may group by a number, such as a version or a price.
        is_key = index == 0 and self.size > 1 and "group by" in self.result.sql.lower()
        if not series or series.role != "measure" or is_key:
            self.labels[index] = {
                row: template.format(narrow(cell).strip())
                for row, cell in enumerate(texts)
                if cell and len(cell) <= 200
            }

    def add_target(self, value: float) -> None:
        """Lets its columns be compared with a number from the question that is of their size."""
        for each in self.measures:
            sizes = [abs(e) for e in each.values[:MAX_ROWS] if e]
            if sizes and min(sizes) / 2 <= value <= max(sizes) * 2:
                self.joined.append(
                    Series("target", each.factors, [value] * self.size, is_constant=True)
                )
                return

    def join(self, other: "IndexedResult") -> None:
        """Lets its columns be combined with another result's, if that has one row or its labels."""
        for each in other.measures[:3] if other.size == 1 else ():
            constant = Series(each.name, each.factors, [*each.values] * self.size, is_constant=True)
            self.joined.append(constant)
        mine, theirs = (next(iter(each.labels.values()), {}) for each in (self, other))
        place = {label: row for row, label in theirs.items()}
        if len(place) == len(theirs) and len(place.keys() & mine.values()) > 1:
            rows = [place.get(mine.get(row, "")) for row in range(self.size)]
            for each in other.measures:
                values = [None if row is None else each.values[row] for row in rows]
                self.joined.append(Series(each.name, each.factors, values))

    @cached_property
    def series(self) -> list[Series]:
        """Its measures, a count of its rows, and the columns that can be worked out from them."""
        columns = [*self.columns, *self.joined]
        for in_days in {each.in_days for each in columns if each.role == "point"}:
            now = float(self.today.toordinal() if in_days else self.today.year)
            columns.append(Series("today", AMOUNT, [now] * self.size, "point", in_days))
        count = Series("", AMOUNT, [1.0] * self.size, operation="count", shape="count")
        points = [each for each in self.columns if each.role == "point"]
        return [*self.measures, *points, count, *derived(columns)]

    @cached_property
    def periods(self) -> dict[int, dict[int, Period]]:
        """The label columns that hold dates, months, quarters or years."""
        ids = {each.name for each in self.columns if _ID.search(each.name)}
        return {
            index: {row: each for row, label in labels.items() if (each := cells.period(label))}
            for index, labels in self.labels.items()
            if self.result.columns[index].name not in ids
            and (seen := [labels[row] for row in self.seen if row in labels])
            and all(map(cells.period, seen))
        }

    @cached_property
    def time(self) -> dict[int, tuple[Period, ...]]:
        """When each row is, if the rows form a series in time. Later rows compare as greater."""
        columns = sorted(self.periods.values(), key=lambda each: not max(each.values()).year)
        rows = [row for row in range(self.size) if columns and all(row in e for e in columns)]
        if columns and not max(columns[0].values()).year:
            # Months without a year may wrap round December, which leaves their order unknown.
            order = list(dict.fromkeys(columns[0][row] for row in rows))
            if order not in (sorted(order), sorted(order, reverse=True)):
                return {}
        return {row: tuple(each[row] for each in columns) for row in rows}

    @cached_property
    def partitions(self) -> list[list[Rows]]:
        """The ways to divide the rows: singly, by a label that repeats, and by month or longer."""
        found = [[frozenset([row]) for row in sorted(self.seen)]]
        for index, labels in list(self.labels.items())[:6] if not self.cut_off else ():
            ways = [list(grouped(labels.items()).values())]
            for parts in (1, 2, 3) if index in self.periods else ():
                keys = ((row, each[:parts]) for row, each in self.periods[index].items())
                ways.append(list(grouped(keys).values()))
            found += [each for each in ways if 1 < len(each) < min(self.size, MAX_ROWS)]
        return found

    @cached_property
    def previous(self) -> dict[Rows, Rows]:
        """For a row or a period's rows, those of the period before with the same other labels."""
        others = [labels for index, labels in self.labels.items() if index not in self.periods]
        found = {}
        for groups in self.partitions:
            latest: dict[frozenset[tuple[str | None, ...]], Rows] = {}
            dated = [rows for rows in groups if min(rows) in self.time]
            for rows in sorted(dated, key=lambda rows: self.time[min(rows)]):
                key = frozenset(tuple(labels.get(row) for labels in others) for row in rows)
                if key in latest and (
                    len(rows) > 1 or abs(min(latest[key]) - min(rows)) < MAX_ROWS
                ):
                    found[rows] = latest[key]
                latest[key] = rows
        return found

    def groups_around(self, rows: Rows) -> list[Rows]:
        """The larger groups that hold these rows, such as their month and their region."""
        return [each for groups in self.partitions[1:] for each in groups if rows < each]

    def first(self, rows: Rows) -> Rows | None:
        """The rows of the first period that have the same other labels."""
        found = self.previous.get(rows)
        for _ in range(MAX_ROWS if found else 0):
            found = self.previous.get(found or rows, found)
        return found

    def a_year_before(self, rows: Rows) -> Rows | None:
        """The row of the same month or quarter in the year before."""
        found, own = self.previous.get(rows), self.time.get(min(rows))
        for _ in range(12):
            if not (found and own) or self.time[min(found)][0][1:] == own[0][1:]:
                return found
            found = self.previous.get(found)
        return None

    def order_in_time(self, rows: Rows, other: Rows) -> int:
        """1 if the rows are later than the others, -1 if they are earlier, and otherwise 0."""
        if not (rows and other and rows.isdisjoint(other)):
            return 0
        a, b = (self.time.get(min(each), ()) for each in (rows, other))
        return (a > b) - (a < b)

    @cached_property
    def sorted_by(self) -> Series | None:
        """The first measure whose values only rise or only fall down the rows."""
        for each in self.measures if self.size > 2 else ():
            known = [value for value in each.values[:MAX_ROWS] if value is not None]
            if known in (sorted(known), sorted(known, reverse=True)):
                return each
        return None

    @cached_property
    def dates_text(self) -> str:
        """The labels that the model saw and the columns' names, in which to look for periods."""
        found = [e.get(row, "") for e in self.labels.values() for row in sorted(self.seen)]
        found += [each.name.replace("_", " ").title() for each in self.result.columns]
        return ";\n".join(dict.fromkeys(found))

    @cached_property
    def words(self) -> str:
        """The cells that the model saw and that are not plain numbers, one on each line."""
        found = (cell for row in sorted(self.seen) for cell in self.result.rows[row])
        return narrow("\n".join(c[:4000] for c in found if c and cells.number(c) is None))

    def end_of(self, column: Series) -> int:
        """1 if the query picked its only row for this column's largest value, -1 for its least."""
        names, sql = [each.name for each in self.result.columns], self.result.sql[-2000:].lower()
        if self.size != 1 or column.name not in names or column.role != "measure":
            return 0
        name, place = re.escape(column.name.lower()), names.index(column.name) + 1
        order = re.search(rf"order by (?:(?:\w+\.)?{name}|{place})\b( desc)?[^()]*limit 1\W*$", sql)
        if order:
            return 1 if order[1] else -1
        picked = re.search(
            rf"(?:select|,)\s*(?:round\()?(max|min)\([^,]*(?:, ?\d\))? as {name}\b", sql
        )
        is_plain = (
            picked and " limit " not in sql and len(re.findall(r"m(?:ax|in)\(", picked[0])) == 1
        )
        return (1 if picked[1] == "max" else -1) if picked and is_plain else 0

    @cached_property
    def is_in_order(self) -> bool:
        """Whether the first labels are numbered in the order of the rows, as versions are."""
        labels = next(iter(self.labels.values()), {})
        numbers = [[*map(int, re.findall(r"\d{1,9}", e))] for e in list(labels.values())[:MAX_ROWS]]
        return all(numbers) and numbers == sorted(numbers)

    def is_catch_all(self, rows: Rows) -> bool:
        """Whether the rows have no label, or one such as "other" or "total"."""
        labels = next(iter(self.labels.values()), {})
        return bool(_CATCH_ALL.fullmatch(labels.get(min(rows), "")))

    def name_of(self, rows: Rows) -> str:
        """How a note to the model refers to some rows."""
        shared = [{labels.get(row, "") for row in rows} for labels in self.labels.values()]
        names = [each.pop()[:60] for each in shared if len(each) == 1]
        return ", ".join(filter(None, names[:2])) or "other rows"
