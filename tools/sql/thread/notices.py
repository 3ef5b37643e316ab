"""What the asker is told about the thread's tables: how a file was read, and what was cut off."""

from config.messages import Message
from tools.results import Query
from tools.sql.duckdb.stored import LoadNote
from tools.sql.thread.file_tables import FileTable
from tools.text import code, first_few

_CUT_OFF = Message(
    "⚠️ This rests on {name}, a result that was cut off at {rows:,} rows. It covers only those "
    "rows, not the whole."
)
_RESTS_ON_FILE = Message(
    "This rests on {files}, which was shared in this thread and does not outlast it, so I cannot "
    "run it again elsewhere. To schedule or verify it, have the data added to a source."
)
_RESTS_ON_TOOL = Message(
    "This rests on rows that {tool} worked out, which I cannot repeat. Get the figures with a "
    "plain query, and schedule or verify that."
)
# These give today's rows when they are called again with the same arguments.
_REPEATABLE_TOOLS = ("query_metrics",)
_ABOUT = Message("⚠️ {file}: {what}")
_MOST_COLUMNS = 6

# By a note's kind, or its kind and reading. The other kinds cannot change what a figure means.
_NOTES = {
    "ambiguous_date day_first": Message(
        "The dates in {columns}{example} are ambiguous. I read them day first (day/month/year)."
    ),
    "ambiguous_date month_first": Message(
        "The dates in {columns}{example} are ambiguous. I read them month first (month/day/year)."
    ),
    "ambiguous_date year_first": Message(
        "The dates in {columns}{example} are ambiguous. I read them year first (year/month/day)."
    ),
    "ambiguous_number decimal_point": Message(
        "The numbers in {columns}{example} are ambiguous. I read the point as the decimal mark, "
        "and the comma as separating thousands."
    ),
    "ambiguous_number decimal_comma": Message(
        "The numbers in {columns}{example} are ambiguous. I read the comma as the decimal mark, "
        "and the point as separating thousands."
    ),
    "two_digit_year": Message("I read the two-digit years in {columns} as {reading}."),
    "assumed_time_zone": Message("I took the times without a zone in {columns} to be {reading}."),
    "encoding": Message("It is not in Unicode, so I read it as {reading}."),
    "total_rows": Message("I left out Total rows ({count:,}), so that nothing is counted twice."),
    "total_rows sum_differs": Message(
        "I left out Total rows ({count:,}). They do not match the sum of the other rows."
    ),
    "total_row_kept": Message(
        "A row is labelled like a Total but does not add up, so I kept it as data."
    ),
    "footer_rows": Message("I left out lines of text below the table ({count:,})."),
    "hidden_sheet": Message("I left out hidden sheets."),
    "no_header": Message("It seems to have no header, so I read its first row as data."),
    "short_rows": Message("Some rows ({count:,}) have too few cells, and may be shifted."),
    "long_rows": Message("Some rows ({count:,}) have too many cells, and may be shifted."),
    "unsaved_formulas": Message(
        "Some formulas ({count:,}) were saved without their values, and count as empty."
    ),
    "error_cells": Message("Some cells ({count:,}) hold an error, and count as empty."),
    "rounded_numbers": Message(
        "Numbers in {columns}{example} lost their last digits when the file was saved."
    ),
    "kept_as_text": Message(
        "I kept {columns} as text, because the values are not all of one kind{example}."
    ),
}


def cut_off_notice(name: str, rows: int, language: str) -> str:
    return _CUT_OFF(language, name=code(name), rows=rows)


def why_not_repeatable(query: Query) -> Message | None:
    """Why the query cannot be scheduled or verified. None if it can be."""
    if files := dict.fromkeys(name for step in query.chain() for name in step.files):
        return _RESTS_ON_FILE.with_fields(files=", ".join(map(code, files)))
    for step in query.chain():
        # What a query rests on is run again as SQL, and not through the tool that gave it.
        if step.call and not (step is query and step.call.tool in _REPEATABLE_TOOLS):
            return _RESTS_ON_TOOL.with_fields(tool=code(step.call.tool))
    return None


def reading_notices(table: FileTable, language: str, with_values: bool) -> list[str]:
    """An answer is sent to the model with the next question, hence `with_values`."""
    alike: dict[Message, list[LoadNote]] = {}
    for note in table.table.notes:
        if message := _NOTES.get(f"{note.kind} {note.reading}") or _NOTES.get(note.kind):
            alike.setdefault(message, []).append(note)
    said = []
    for message, notes in alike.items():
        names = [code(note.column) for note in notes if note.column]
        first = notes[0]
        what = message(
            language,
            columns=first_few(names, _MOST_COLUMNS, ", …"),
            example=f" ({code(first.example)})" if with_values and first.example else "",
            reading=first.reading,
            count=sum(note.count or 1 for note in notes),
        )
        said.append(_ABOUT(language, file=code(table.source), what=what))
    return said
