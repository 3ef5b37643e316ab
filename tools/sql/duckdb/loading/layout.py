"""Finds the table within a sheet: the header below any title, and the last row above any footer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tools.sql.duckdb.loading.cells import SPACES
from tools.sql.duckdb.loading.inference.column_types import is_null_marker, is_value
from tools.sql.duckdb.loading.inference.dates import parse_written_date

_MOST_TITLE_ROWS = 40
_LEAST_NUMBERED_COLUMNS = 6  # fewer could count 1, 2, 3 by chance
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_REMARK = re.compile(r"^[*#(（©]|^[-=`]{2,}|[:：。]|(\S+ ){5}|^[0-9,]+ (rows?|records?)\b")


@dataclass(frozen=True)
class StagedRow:
    """A staged row, with its cells trimmed."""

    id: int
    cells: tuple[str, ...]
    length: int  # how many cells the file gave it

    @classmethod
    def of(cls, record: Sequence[object]) -> "StagedRow":
        """From a row of `SELECT rowid, * FROM cells`."""
        row_id, *cells = record
        assert isinstance(row_id, int)
        texts = tuple(str(cell or "").strip(SPACES) for cell in cells)
        return cls(row_id, texts, sum(cell is not None for cell in cells))

    @property
    def filled(self) -> list[int]:
        return [n for n, cell in enumerate(self.cells) if cell]

    @property
    def text(self) -> str:
        return " | ".join(filter(None, self.cells))


class Layout:
    """What the first rows that are not empty show about a sheet."""

    def __init__(self, head: Sequence[StagedRow]) -> None:
        self._head = head
        counts = sorted(len(row.filled) for row in head)
        self._width = counts[len(counts) * 9 // 10]
        body = [row for row in head if len(row.filled) * 2 > self._width][1:]
        # The columns that hold mostly numbers or dates, where a word stands out as a header.
        self._value_columns = {
            n for n in range(len(head[0].cells)) if _mostly_values([row.cells[n] for row in body])
        }
        start = next(
            (n for n in range(min(len(head), _MOST_TITLE_ROWS)) if not self._is_title(n)), 0
        )
        self.titles = list(head[:start])
        self.header_rows = [] if self._is_data(start) else [head[start]]
        if self.header_rows and start and _is_split_header(head[start - 1], head[start]):
            self.header_rows.insert(0, self.titles.pop())
        elif self.header_rows and self._continues_header(start):
            self.header_rows.append(head[start + 1])
        self.body = list(head[len(self.titles) + len(self.header_rows) :])
        self.units = self.body[:1] if self.header_rows and self._starts_with_units() else []

    @property
    def header(self) -> list[str]:
        """A name, or "", for every staged column."""
        if len(self.header_rows) < 2:
            return list(self.header_rows[0].cells) if self.header_rows else []
        names, group = [], ""
        for upper, lower in zip(*(row.cells for row in self.header_rows), strict=True):
            # A heading that was merged across columns is stored only in the first of them.
            group = upper or (group if lower else "")
            names.append(" ".join(dict.fromkeys(filter(None, (group, lower)))))
        return names

    def footers(self, tail: Sequence[StagedRow]) -> list[StagedRow]:
        """The remarks among the last rows, such as a source or the time of the export."""
        first = len(tail)
        while first and self._is_lone_text(tail[first - 1]):
            first -= 1
        if self._width < 2 or not first:
            return []
        # A row with only a name in it may be data, so a footer must also be set apart.
        has_gaps = any(lower.id - upper.id > 1 for upper, lower in pairwise(tail[:first]))
        for n in range(first, len(tail)):
            row, column = tail[n], tail[n].filled[0]
            is_apart = row.id - tail[n - 1].id > 1 and not has_gaps
            is_remark = _REMARK.search(row.text) and not all(
                _REMARK.search(each.cells[column]) for each in tail[max(0, first - 3) : first]
            )
            if is_apart or is_remark or column in self._value_columns:
                return list(tail[n:])
        return []

    def _is_lone_text(self, row: StagedRow) -> bool:
        texts = [row.cells[n] for n in row.filled]
        if len(texts) == 2 and self._width > 2:  # such as "Exported:" and a date
            return texts[0].endswith((":", "："))
        return len(texts) == 1 and not is_value(texts[0]) and not is_null_marker(texts[0])

    def _is_title(self, index: int) -> bool:
        row = self._head[index]
        count = len(row.filled)
        if count == 1 and self._width > 1:
            # A header may leave the corner cell empty, above the rows' labels.
            return not (self._width == 2 and row.filled[0] > min(self._head[-1].filled))
        if self._width == 1 and self._value_columns:
            return self._is_labels(row) and any(map(self._is_labels, self._head[index + 1 :][:1]))
        if row.text.startswith("# ") and count < self._width:
            return True
        later = self._head[index + 1 : _MOST_TITLE_ROWS]
        wider = next((each for each in later if len(each.filled) > count), None)
        if not wider or not self._is_labels(wider):
            return False
        # In a table of words, the wider row could as well be data below a header with gaps.
        return (
            bool(self._value_columns & set(wider.filled))
            or count * 2 <= len(wider.filled)
            or wider.id - row.id > self._head.index(wider) - index
        )

    def _is_labels(self, row: StagedRow) -> bool:
        cells = [row.cells[n] for n in self._value_columns]
        return not any(map(is_null_marker, cells)) and (
            not any(map(is_value, cells)) or self._names_periods(row)
        )

    def _names_periods(self, row: StagedRow) -> bool:
        """Whether the row has years, dates or 1, 2, 3 above columns that hold something else."""
        columns = [n for n in sorted(self._value_columns) if is_value(row.cells[n])]
        cells = [row.cells[n] for n in columns]
        if len(cells) >= _LEAST_NUMBERED_COLUMNS and cells == [
            str(n + 1) for n in range(len(cells))
        ]:
            return True
        below = [each for each in self._head if each.id > row.id][:20]
        return bool(below) and any(
            all(map(test, cells))
            and not _mostly([test(each.cells[n]) for each in below for n in columns])
            for test in (_YEAR.fullmatch, parse_written_date)
        )

    def _is_data(self, index: int) -> bool:
        row = self._head[index]
        cells = [row.cells[n] for n in self._value_columns if row.cells[n]]
        return (
            any(map(is_value, cells))
            and all(is_value(cell) or is_null_marker(cell) for cell in cells)
            and not self._names_periods(row)
        )

    def _starts_with_units(self) -> bool:
        """Whether the first row has only words such as EUR, (kg) or -, above columns of values."""
        if len(self.body) < 3:
            return False
        first, below = self.body[0], self.body[1:]
        return self._width > 1 and all(
            n in self._value_columns
            and (first.cells[n] == "-" or _is_unit(first.cells[n], (row.cells[n] for row in below)))
            for n in first.filled
        )

    def _continues_header(self, index: int) -> bool:
        return any(
            self._is_labels(lower)
            and bool(self._value_columns & (set(lower.filled) - set(self._head[index].filled)))
            and _is_split_header(self._head[index], lower)
            for lower in self._head[index + 1 : index + 2]
        )


def _is_split_header(upper: StagedRow, lower: StagedRow) -> bool:
    """Whether the lower row needs the upper one to tell its columns apart."""
    if lower.id - upper.id > 1 or max(upper.filled) <= min(upper.filled + lower.filled):
        return False
    names = [lower.cells[n] for n in lower.filled]
    return len(set(names)) < len(names) or any(
        lower.cells[n] in ("", upper.cells[n]) for n in upper.filled
    )


def _is_unit(cell: str, below: Iterable[str]) -> bool:
    return not (is_value(cell) or is_null_marker(cell) or cell in below)


def _mostly_values(cells: Sequence[str]) -> bool:
    return _mostly([is_value(cell) for cell in cells if cell and not is_null_marker(cell)])


def _mostly(tests: Sequence[object]) -> bool:
    return bool(tests) and sum(map(bool, tests)) * 2 >= len(tests)
