"""How a thread's data files are described to the model."""

import json
from collections.abc import Sequence

from tools.sql.duckdb.stored import LoadNote
from tools.sql.duckdb.table_source import DIALECT, described
from tools.sql.schema.prompt_text import describe_within, size
from tools.sql.thread.file_tables import FileTable

_HEADING = (
    'Data that was shared in this thread. Query it with source "thread", where it can be joined '
    f"with earlier results. That source is {DIALECT.name}. {DIALECT.notes}"
)
_OTHERS = "More tables there, whose columns describe_tables shows: "
_MOST_NOTES = 12


def describe_files(tables: Sequence[FileTable], room: int, with_values: bool) -> tuple[str, bool]:
    """The text, within about `room` bytes, and whether it has every table. Newest first."""
    if not tables:
        return "", True
    lines, others = [_HEADING], []
    for table in reversed(tables):
        line = describe_file(table, room, with_values)
        if size(line) <= room:
            room -= size(line)
            lines.append(line)
        else:
            others.append(f"{described(table.table).label} ({table.table.rows} rows)")
    if others:
        lines.append(_OTHERS + ", ".join(others))
    return "\n".join(lines), not others


def describe_file(table: FileTable, room: int, with_values: bool) -> str:
    origin = "pasted" if table.digest else f"from {json.dumps(table.source, ensure_ascii=False)}"
    notes = "; ".join(map(_note, table.table.notes[:_MOST_NOTES]))
    about = f" -- {table.table.rows} rows, {origin}{notes and '. When it was read: '}{notes}"
    values = table.values if with_values else None
    return describe_within(described(table.table), values, room - size(about)) + about


def _note(note: LoadNote) -> str:
    """Such as "ambiguous date (day first) in due". It quotes no cell."""
    kind = {
        "percent": "percents became fractions",
        "total_rows": "total rows were left out",
        "title_rows": "title rows were left out",
    }.get(note.kind, note.kind.replace("_", " "))
    reading = f" ({note.reading.replace('_', ' ')})" if note.reading else ""
    return f"{kind}{reading}{f' in {note.column}' if note.column else ''}"
