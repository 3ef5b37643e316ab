"""When a query finds nothing, says which of its text filters match no stored value."""

import asyncio
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from glob import escape

from tools.results import QueryResult
from tools.sql.quoting import literal
from tools.sql.results.json_filters import missed_json_filters
from tools.sql.schema.tables import Table, Values, value_note
from tools.sql.schema.terms import nearest
from tools.sql.schema.values.listing import is_listable, is_searchable
from tools.sql.schema.values.stored_values import StoredValues
from tools.sql.source import TextFilter

_MOST_FILTERS = 6
_MOST_VALUES = 5
_ZERO = re.compile(r"0(\.0*)?|f")
_WILDCARDS = {"%": "*", "_": "?"}
_LIKE_UNIT = re.compile(r"\\?(.)", re.DOTALL)


def found_nothing(result: QueryResult) -> bool:
    """No rows, or the single row that an aggregate of no rows gives."""
    if len(result.rows) != 1:
        return not result.rows and not result.truncated
    return any(cell is None or _ZERO.fullmatch(cell) for cell in result.rows[0])


async def missed_filters(
    filters: Sequence[TextFilter], tables: Sequence[Table], values: StoredValues, sql: str
) -> str:
    """`tables` are those that the query reads."""
    usable = [f for f in filters if f.column.values or is_searchable(f.table, f.column)]
    notes = await missed_json_filters(sql, tables, values)
    read: dict[tuple[str, str], Values] = {}
    for each in list(dict.fromkeys(usable))[:_MOST_FILTERS]:
        if (key := (each.table.label, each.column.name)) not in read:
            read[key] = await values.of(each.table, each.column)
        stored = read[key]
        if not stored.seen or await asyncio.to_thread(
            any, map(partial(_matches, each), stored.seen)
        ):
            continue
        name, text = f"{each.table.label}.{each.column.label}", literal(each.text[:100])
        missed = f"No {name} matches {text}{'' if stored.complete else ' in a sample of the rows'}."
        if near := await asyncio.to_thread(nearest, each.text, stored.seen, _MOST_VALUES):
            listed = ", ".join(literal(value) for _, value in near)
            notes.append(f"{missed} The nearest stored values: {listed}.")
            continue
        elsewhere = (await values.near(each.text, tables)).matches
        if elsewhere and (match := elsewhere[0]).likeness >= 90:
            place = f"{match.table.label}.{match.column.label}"
            notes.append(f"{missed} {literal(match.value)} is stored in {place}.")
        elif is_listable(each.table, each.column, stored):
            notes.append(f"{missed} It holds {value_note(stored)}.")
        elif not stored.complete and each.operator != "ilike":
            notes.append(f"{missed} Comparing in lower case may find it.")
    if notes:
        notes.append("Query again only if the question means a value that is stored.")
    return "\n".join(notes)


def _matches(condition: TextFilter, value: str) -> bool:
    text = condition.text
    if "trim" in condition.functions:
        value = value.strip()
    if condition.operator == "ilike" or condition.column.type.endswith("citext"):
        value, text = value.lower(), text.lower()
    elif recased := [each for each in condition.functions if each != "trim"]:
        value = value.lower() if recased[0] == "lower" else value.upper()
    if condition.operator == "=":
        return value == text
    pattern = _LIKE_UNIT.sub(lambda unit: _WILDCARDS.get(unit[0]) or escape(unit[1]), text)
    return fnmatchcase(value, pattern)
