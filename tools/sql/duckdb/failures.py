"""Turns a child's report of a failed query into an error that is fit for the model."""

import re
from collections.abc import Sequence
from typing import Any

from tools.sql.duckdb.names import label
from tools.sql.duckdb.querying.functions import FUNCTIONS
from tools.sql.duckdb.stored import StoredTable
from tools.sql.errors import (
    QUERY_CANCELED,
    SYNTAX_ERROR,
    UNDEFINED_COLUMN,
    UNDEFINED_TABLE,
    DatabaseUnavailable,
    QueryFailed,
    Refused,
)
from tools.sql.schema.terms import nearest
from tools.text import first_few

_MOST_LISTED = 30
_READ_LESS = "Filter it or read less."
_MISSING_COLUMN = re.compile(r'(?:Referenced column|does not have a column named) "(.+?)"')
# PostgreSQL's codes, which the audit log and the metrics use for every engine.
_CODES = {
    "ParserException": (SYNTAX_ERROR, "syntax_error"),
    "BinderException": ("42000", "syntax_error_or_access_rule_violation"),
    "CatalogException": ("42704", "undefined_object"),
    "ConversionException": ("22P02", "invalid_text_representation"),
    "OutOfRangeException": ("22003", "numeric_value_out_of_range"),
}
_DATA_EXCEPTION = ("22000", "data_exception")
_OUT_OF_MEMORY = "53200"


def timed_out(seconds: float) -> QueryFailed:
    message = f"The query was stopped after {seconds:g} seconds."
    return QueryFailed(message, hint=_READ_LESS, code=QUERY_CANCELED)


def out_of_memory() -> QueryFailed:
    message = "The query needs more memory than it may use."
    return QueryFailed(message, hint=_READ_LESS, code=_OUT_OF_MEMORY)


def failure(
    reply: dict[str, Any], tables: Sequence[StoredTable], may_quote_values: bool
) -> QueryFailed | DatabaseUnavailable:
    """`tables` holds only what the profile may read, so a hint can name any of it."""
    problem, message = reply["problem"], reply["message"]
    if problem == "refused":
        return Refused(message)
    if problem == "syntax":
        return QueryFailed(message, code=SYNTAX_ERROR)
    if problem == "function":
        near = _nearest(reply["name"], sorted(FUNCTIONS))
        return Refused(message, f"Perhaps you meant {', '.join(near)}." if near else None)
    if problem == "table":
        hint = _names_hint(reply["name"], [table.name for table in tables], "tables")
        return QueryFailed(message, hint=hint, code=UNDEFINED_TABLE)
    if problem in ("IOException", "PermissionException") or any(t.path in message for t in tables):
        return DatabaseUnavailable("A table's stored copy cannot be read. Load its file again.")

    code, condition = _CODES.get(problem, _DATA_EXCEPTION)
    if reply["read_rows"] and not may_quote_values:
        return QueryFailed(
            f"The query failed with {condition}. The database's message is "
            "withheld, because it may quote stored values.",
            hint="TRY_CAST gives NULL where CAST fails." if "Conversion" in problem else None,
            code=code,
        )
    if not reply["read_rows"] and (missing := _MISSING_COLUMN.search(message)):
        read = [table for table in tables if table.name in reply.get("tables", ())]
        columns = list(dict.fromkeys(column.name for table in read for column in table.columns))
        return QueryFailed(
            f'column "{missing[1]}" does not exist',
            hint=_names_hint(missing[1], columns, "columns"),
            code=UNDEFINED_COLUMN,
        )
    # The excerpt that DuckDB appends is of the query as it was wrapped, not as it was written.
    return QueryFailed(message.split("\n\nLINE ")[0].strip(), code=code)


def _nearest(name: str, choices: Sequence[str]) -> list[str]:
    return [choice for _, choice in nearest(name, choices, 3)]


def _names_hint(wrong: str, names: Sequence[str], what: str) -> str:
    if near := _nearest(wrong, names):
        return f"Perhaps you meant {' or '.join(map(label, near))}."
    if not names:
        return f"There are no {what}."
    return f"The {what} are {first_few(map(label, names), _MOST_LISTED, ', …')}."
