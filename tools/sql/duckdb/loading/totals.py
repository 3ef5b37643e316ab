"""Finds the rows that total other rows, which a query would otherwise count twice.

A label alone does not settle it, since a company can be named Total. So each row is checked
against the sums of the rows around it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading.cells import Typed
from tools.sql.duckdb.loading.inference.column_types import is_null_marker, is_value
from tools.sql.duckdb.loading.inference.numbers import parse_number
from tools.sql.duckdb.loading.layout import StagedRow
from tools.sql.duckdb.stored import LoadNote
from tools.sql.quoting import literal

_LATIN = "(grand |sub[- ]?|sous-)?total[se]?|totaal|sum|(gesamt|zwischen)?summe|gesamt|insgesamt"
_OTHER = "[合总總小共] *[计計]|汇总|总和|итого|всего"
_WITHIN_LABEL = rf"(?i)\b({_LATIN})\b|{_OTHER}"
_WHOLE_LABEL = re.compile(rf"(?i)\W*({_LATIN}|{_OTHER})( general| général| geral)?\W*(\(.*\))?")
_STATISTIC = re.compile(r"(?i)(average|avg|mean|median|count|min|max|平均值?)\W*")
_LABEL_COLUMNS = 3
_MOST_CANDIDATES = 50_000
_MOST_GROUPS = 200  # how many earlier subtotals a total may span, unless it spans all


@dataclass(frozen=True)
class TotalsVerdict:
    """Which of the rows that looked like totals are data, and the notes on the others."""

    kept: list[StagedRow]  # those that are data after all
    notes: list[LoadNote]


def find_candidates(
    connection: Connection, positions: Sequence[int], tail: Sequence[StagedRow]
) -> list[StagedRow]:
    """The rows that may be totals, in order. `tail` holds the table's last rows."""
    labels = ", ".join(f"c{n}" for n in positions[:_LABEL_COLUMNS])
    records = connection.execute(
        f"SELECT rowid, * FROM cells WHERE regexp_matches(concat_ws('|', {labels}), "
        f"{literal(_WITHIN_LABEL)}) LIMIT {_MOST_CANDIDATES}"
    ).fetchall()
    rows = {row.id: row for row in map(StagedRow.of, records)}
    for row in reversed(tail[1:]):
        words = _words(row)
        lost_label = not words and row is tail[-1] and _lacks_a_label(row, tail[:-1])
        if not (lost_label or _is_labelled(row) or (len(words) == 1 and _is_statistic(row))):
            break
        rows[row.id] = row
    return [rows[n] for n in sorted(rows)]


def judge(
    connection: Connection,
    candidates: Sequence[StagedRow],
    types: dict[int, Typed],
    data: Sequence[StagedRow],
) -> TotalsVerdict:
    """Decides which candidates are totals. `cells`, `types` and `data` leave them all out."""
    numeric = {n: typed for n, typed in types.items() if typed.is_number}
    if not (candidates and numeric):
        return TotalsVerdict(list(candidates), [])
    sums = _running_sums(connection, candidates, numeric)
    matches = _matches(candidates, sums, list(numeric))
    # A row that is filled in like any other may add up by chance, unless all such rows do.
    sparse = {row.id for row in candidates if _lacks_a_label(row, data)}
    full = [row for row in candidates if row.id not in sparse and not _is_labelled(row)]
    all_add_up = all(matches.get(row.id) for row in full)

    kept: list[StagedRow] = []
    groups: dict[str, list[StagedRow]] = {}
    for n, row in enumerate(candidates):
        is_closing = sums[n][0] == sums[-1][0] > 0
        is_bare = len(_words(row)) == 1 and _is_labelled(row)
        if row.id in matches and (
            (row.id in sparse and (matches[row.id] or bool(_words(row))))
            or (matches[row.id] and (is_bare or all_add_up))
            or (is_bare and any(matches.values()))
        ):
            groups.setdefault("sum_matches", []).append(row)
        elif (is_bare and (is_closing or row.id in sparse)) or (
            is_closing and _is_statistic(row) and (row.id in sparse or bool(groups))
        ):
            has_sum = is_bare and any(parse_number(row.cells[n]) for n in numeric)
            groups.setdefault("sum_differs" if has_sum else "not_checked", []).append(row)
        else:
            kept.append(row)
    notes = [
        LoadNote("total_rows", reading=reading, count=len(rows), example=rows[-1].text)
        for reading, rows in groups.items()
    ]
    doubtful = [r for r in kept if _is_labelled(r) or (r.id in sparse and _words(r))]
    if doubtful:
        notes.append(LoadNote("total_row_kept", count=len(doubtful), example=doubtful[0].text))
    return TotalsVerdict(kept, notes)


def _running_sums(
    connection: Connection, candidates: Sequence[StagedRow], numeric: dict[int, Typed]
) -> list[list[Decimal]]:
    """Before each candidate, and at the end: the count of rows so far, and each column's sum."""
    marks = ", ".join(f"({n}, {row.id})" for n, row in enumerate(candidates, 1))
    totals = ", ".join(f"sum({typed.sql})" for typed in numeric.values())
    records = connection.execute(
        f"SELECT n, count(*), {totals} FROM (SELECT rowid AS id, * FROM cells) AS data "
        f"ASOF JOIN (VALUES (0, -1), {marks}) AS marks (n, id) ON data.id >= marks.id GROUP BY n"
    ).fetchall()
    segments = {n: [Decimal(str(each or 0)) for each in rest] for n, *rest in records}
    running = [Decimal(0)] * (len(numeric) + 1)
    sums = []
    for n in range(len(candidates) + 1):
        if n in segments:
            running = [a + b for a, b in zip(running, segments[n], strict=True)]
        sums.append(running)
    return sums


def _matches(
    candidates: Sequence[StagedRow], sums: Sequence[Sequence[Decimal]], columns: Sequence[int]
) -> dict[int, bool]:
    """The ids of the rows that add up, each with whether it sums more than one row."""
    zero = [Decimal(0)] * len(sums[0])
    unmatched = list(zero)  # the candidates so far that are data, which a later total includes
    starts = [zero]
    found: dict[int, bool] = {}
    for n, row in enumerate(candidates):
        stated = [_amounts(row.cells[column]) for column in columns]
        here = [a + b for a, b in zip(sums[n], unmatched, strict=True)]
        spans: list[tuple[Sequence[Decimal], Sequence[Decimal]]]
        spans = [(start, here) for start in (zero, *starts[-_MOST_GROUPS:])]
        # A total can also stand above its rows.
        spans += [(sums[n], sums[n + 1]), (sums[n], sums[-1])]
        counts = [
            end[0] - start[0]
            for start, end in spans
            if any(
                amount and abs(end[k] - start[k] - amount) <= slack
                for k, amounts in enumerate(stated, 1)
                for amount, slack in amounts
            )
        ]
        if counts:
            found[row.id] = max(counts) > 1
            starts.append(here)
        else:
            own = [Decimal(1), *(amounts[0][0] if amounts else Decimal(0) for amounts in stated)]
            unmatched = [a + b for a, b in zip(unmatched, own, strict=True)]
    return found


def _amounts(cell: str) -> list[tuple[Decimal, Decimal]]:
    """Each reading of the cell, with how far rounding could have moved it."""
    if not (number := parse_number(cell)):
        return []
    factor = Decimal("0.01" if number.unit == "%" else 1) * (-1 if number.sign == "-" else 1)
    return [
        (
            Decimal(f"{whole or 0}.{fraction or 0}") * factor,
            abs(factor).scaleb(-len(fraction)) if fraction else abs(factor) / 2,
        )
        for whole, fraction in number.readings.values()
    ]


def _words(row: StagedRow) -> list[str]:
    return [cell for cell in row.cells if cell and not is_value(cell) and not is_null_marker(cell)]


def _is_labelled(row: StagedRow) -> bool:
    return any(map(_WHOLE_LABEL.fullmatch, _words(row)))


def _is_statistic(row: StagedRow) -> bool:
    return any(map(_STATISTIC.fullmatch, _words(row)))


def _lacks_a_label(row: StagedRow, data: Sequence[StagedRow]) -> bool:
    """Whether the row leaves out, or has a word in place of, what nearly all data rows have."""
    sample = data[:20]
    for n, cell in enumerate(row.cells):
        if sum(bool(each.cells[n]) for each in sample) * 10 < max(len(sample), 1) * 9:
            continue
        if not cell or is_null_marker(cell):
            if n == 0 or not parse_number(sample[0].cells[n]):
                return True
        elif not is_value(cell) and all(is_value(each.cells[n]) for each in sample):
            return True
    return False
