"""When a query finds nothing, says which of its text filters match no stored value."""

import asyncio
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import escape
from typing import NamedTuple

from tools.results import QueryResult
from tools.sql.catalog import Snapshot
from tools.sql.parser import Node, Statement
from tools.sql.schema import Table, TableColumn, Values, quoted, value_note
from tools.sql.scope import Scope, strings
from tools.sql.terms import nearest
from tools.sql.values import StoredValues, is_listable, is_searchable

_MOST_FILTERS = 6
_MOST_VALUES = 5
_ZERO = re.compile(r"0(\.0*)?|f")
_RECASING = ("lower", "upper")
_WILDCARDS = {"%": "*", "_": "?"}
_LIKE_UNIT = re.compile(r"\\?(.)", re.DOTALL)


class _Filter(NamedTuple):
    table: Table
    column: TableColumn
    text: str
    operator: str  # =, or ~~ for LIKE and ~~* for ILIKE
    functions: tuple[str, ...]  # around the column

    def matches(self, value: str) -> bool:
        text = self.text
        if "btrim" in self.functions:
            value = value.strip()
        if self.operator == "~~*" or self.column.type.endswith("citext"):
            value, text = value.lower(), text.lower()
        elif recased := [each for each in self.functions if each in _RECASING]:
            value = value.lower() if recased[0] == "lower" else value.upper()
        if self.operator == "=":
            return value == text
        pattern = _LIKE_UNIT.sub(lambda unit: _WILDCARDS.get(unit[0]) or escape(unit[1]), text)
        return fnmatchcase(value, pattern)


def found_nothing(result: QueryResult) -> bool:
    """No rows, or the single row that an aggregate of no rows gives."""
    if len(result.rows) != 1:
        return not result.rows and not result.truncated
    return any(cell is None or _ZERO.fullmatch(cell) for cell in result.rows[0])


async def missed_filters(statement: Statement, snapshot: Snapshot, values: StoredValues) -> str:
    scope = Scope(statement, snapshot)
    notes = []
    read: dict[tuple[str, str], Values] = {}
    for each in list(dict.fromkeys(_filters(scope)))[:_MOST_FILTERS]:
        if (key := (each.table.label, each.column.name)) not in read:
            read[key] = await values.of(each.table, each.column)
        stored = read[key]
        if not stored.seen or await asyncio.to_thread(any, map(each.matches, stored.seen)):
            continue
        name, text = f"{each.table.label}.{each.column.label}", quoted(each.text[:100])
        missed = f"No {name} matches {text}{'' if stored.complete else ' in a sample of the rows'}."
        if near := await asyncio.to_thread(nearest, each.text, stored.seen, _MOST_VALUES):
            listed = ", ".join(quoted(value) for _, value in near)
            notes.append(f"{missed} The nearest stored values: {listed}.")
            continue
        tables = list({table.label: table for _, table in scope.tables}.values())
        elsewhere = (await values.near(snapshot, each.text, tables)).matches
        if elsewhere and (match := elsewhere[0]).likeness >= 90:
            place = f"{match.table.label}.{match.column.label}"
            notes.append(f"{missed} {quoted(match.value)} is stored in {place}.")
        elif is_listable(each.table, each.column, stored):
            notes.append(f"{missed} It holds {value_note(stored)}.")
        elif not stored.complete and each.operator != "~~*":
            notes.append(f"{missed} ILIKE would ignore case.")
    if notes:
        notes.append("Query again only if the question means a value that is stored.")
    return "\n".join(notes)


def _filters(scope: Scope) -> Iterator[_Filter]:
    for node in scope.all("A_Expr"):
        operator = strings(node["name"])[-1]
        if (
            operator not in ("=", "~~", "~~*")
            or "lexpr" not in node
            or node["kind"] == "AEXPR_NULLIF"
        ):
            continue
        for one, other in ((node["lexpr"], node["rexpr"]), (node["rexpr"], node["lexpr"])):
            inner, functions = _unwrapped(one)
            if "ColumnRef" in inner:
                for table, column in scope.columns(inner["ColumnRef"]):
                    if column.values or is_searchable(table, column):
                        for text in _texts(other):
                            yield _Filter(table, column, text, operator, functions)


def _texts(node: Node) -> Iterator[str]:
    node, functions = _unwrapped(node)
    for item in node.get("List", {}).get("items") or node.get("A_ArrayExpr", {}).get(
        "elements", ()
    ):
        yield from _texts(item)
    if text := node.get("A_Const", {}).get("sval", {}).get("sval"):
        yield (
            text.lower() if "lower" in functions else text.upper() if "upper" in functions else text
        )


def _unwrapped(node: Node) -> tuple[Node, tuple[str, ...]]:
    """Without casts, lower(), upper() and trim(); and which of those functions there were."""
    functions: tuple[str, ...] = ()
    while True:
        call = node.get("FuncCall", {})
        if "TypeCast" in node:
            node = node["TypeCast"]["arg"]
        elif call.get("args") and (name := strings(call["funcname"])[-1]) in (*_RECASING, "btrim"):
            node, functions = call["args"][0], (*functions, name)
        else:
            return node, functions
