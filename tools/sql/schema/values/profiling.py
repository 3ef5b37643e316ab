"""Works out a table's facts from a sample of its rows."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tools.sql.errors import QueryFailed
from tools.sql.schema.tables import Table, TableColumn, value_note
from tools.sql.schema.values.facts import (
    TableFacts,
    codes_note,
    dates_note,
    null_note,
    numbers_note,
    rows_note,
)
from tools.sql.schema.values.json_contents import SampledContents, read_documents
from tools.sql.schema.values.listing import is_listable, is_searchable, may_hold_codes
from tools.sql.schema.values.row_sample import ColumnSummary, RowSample
from tools.sql.schema.values.sensitive_columns import is_private

_MOST_COLUMNS = 200
_MOST_DOCUMENT_COLUMNS = 6
_MOST_INTEGER_COLUMNS = 20
_LISTED_KEYS = 30


async def profile(sample: RowSample, table: Table, hidden: frozenset[str]) -> TableFacts:
    """`hidden` has the names of what the profile may not know of, in lower case."""
    columns = [each for each in table.columns if not is_private(table, each)][:_MOST_COLUMNS]
    texts = [each for each in columns if is_searchable(table, each) and "." not in each.type]
    sampled, summaries = await sample.summarize(columns, texts)
    rows = await sample.table_rows(sampled)
    whole = summaries if sample.complete else {}
    if not sample.complete:
        with suppress(QueryFailed):  # if this fails, the facts from the sample are used
            whole = await sample.whole_table(columns)

    notes: dict[str, list[str]] = {}
    nested = []
    for column in columns:
        own = summaries.get(column.name, ColumnSummary())
        typical = own if sample.representative else ColumnSummary()
        notes[column.name] = list(_notes(column, typical, whole.get(column.name), sample.complete))
        if own.looks_like_json or (sample.as_json(column) and own.null_share not in (None, 1)):
            nested.append(column)
    if integers := [each for each in columns if sampled and may_hold_codes(table, each)]:
        with suppress(QueryFailed):
            for name, codes in (await sample.codes(integers[:_MOST_INTEGER_COLUMNS])).items():
                notes[name].append(codes_note(codes, sample.complete))
    for column in nested[:_MOST_DOCUMENT_COLUMNS]:
        with suppress(QueryFailed):
            found = await documents_of(sample, table, column, hidden)
            notes[column.name] += _contents_notes(table, column, found)
    # An empty view may only be empty for this role, or at this moment.
    is_counted = rows is not None and (rows or table.kind != "view")
    return TableFacts(
        rows_note(rows or 0) if is_counted else "",
        {name: kept for name, some in notes.items() if (kept := tuple(filter(None, some)))},
        frozenset(column.name for column in nested),
    )


async def documents_of(
    sample: RowSample, table: Table, column: TableColumn, hidden: frozenset[str]
) -> SampledContents:
    texts, complete = await sample.documents(column)
    return await asyncio.to_thread(read_documents, table, column, texts, complete, hidden)


def _notes(
    column: TableColumn, sampled: ColumnSummary, whole: ColumnSummary | None, complete: bool
) -> Iterator[str]:
    whole = whole or ColumnSummary()
    if (share := sampled.null_share if whole.null_share is None else whole.null_share) is not None:
        yield null_note(share, complete)
    range_note = dates_note if column.kind == "time" else numbers_note
    if whole.first and whole.last:
        yield range_note(whole.first, whole.last, exact=True)
    elif sampled.first and sampled.last:
        yield range_note(sampled.first, sampled.last, exact=False)


def _contents_notes(table: Table, column: TableColumn, found: SampledContents) -> Iterator[str]:
    places = list(found.contents.places())
    # The outer keys are kept first. Sorted, so that the text does not depend on the rows' order.
    leaves = sorted((each for each in places[1:] if not each[1].keys), key=lambda e: len(e[0]))
    if leaves:
        arrays = {path for path, contents in places if contents.is_array}
        keys = [_written(path, arrays) for path, _ in leaves[:_LISTED_KEYS]]
        is_all = found.complete and len(keys) == len(leaves) and all(e.all_keys for _, e in places)
        yield f"[{'' if is_all else 'some '}JSON keys: {', '.join(sorted(keys))}]"
    for path, contents in places:
        values = contents.texts(found.complete)
        inner = replace(column, name=" ".join((column.name, *path)))
        if contents.is_array and len(path) < 2 and is_listable(table, inner, values):
            yield value_note(values, " of ".join(("elements", *path)))


def _written(path: tuple[str, ...], arrays: set[tuple[str, ...]]) -> str:
    """Such as items[].sku"""
    steps = (key + "[]" * (path[: n + 1] in arrays) for n, key in enumerate(path))
    return "[]." * (() in arrays) + ".".join(steps)
