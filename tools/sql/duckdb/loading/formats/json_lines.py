"""Reads a JSON Lines file into the staging table, with a column for each nested key."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.loading.cells import Sheet, stage_rows
from tools.sql.duckdb.stored import UnreadableFile

# So one array of objects is read too, and so are records within a Markdown code fence.
_BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\]\x1e\ufeff]|```\w*)*")
_MOST_COLUMNS = 2000


def read_json_lines(connection: Connection, path: Path, scratch: Path) -> Sheet:
    """`path` holds UTF-8 text."""
    positions: dict[tuple[str, ...], int] = {}
    fractions: set[int] = set()

    def rows() -> Iterator[list[str]]:
        for record in _records(path.read_text("utf-8")):
            row = [""] * len(positions)
            for keys, value in _leaves(record, ()):
                position = positions.setdefault(keys, len(positions))
                if position == len(row):
                    row.append("")
                if isinstance(value, Decimal):
                    fractions.add(position)
                row[position] = _text(value)
            if len(positions) > _MOST_COLUMNS:
                raise UnreadableFile("too_large")
            yield row

    width = stage_rows(connection, rows(), scratch)
    if not positions:
        raise UnreadableFile("empty")
    header = ["_".join(keys) for keys in positions]
    return Sheet(width, header=header, decimal_point_columns=fractions)


def _records(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda _: None)
    end = 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        try:
            record, end = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UnreadableFile("bad_json", text.count("\n", 0, gap.end()) + 1)
        yield record


def _leaves(record: dict[str, Any], keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*keys, key))
        else:
            yield (*keys, key), value


def _text(value: Any) -> str:
    if isinstance(value, bool | list):
        return json.dumps(value, ensure_ascii=False, default=float)
    return "" if value is None else str(value)
