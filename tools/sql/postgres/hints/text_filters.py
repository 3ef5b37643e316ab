"""Finds where a query compares a text column with a constant."""

from collections.abc import Iterator
from typing import Literal

from tools.sql.postgres.parsing.parser import Node
from tools.sql.postgres.parsing.query_tables import QueryTables, strings
from tools.sql.source import TextFilter

_OPERATORS: dict[str, Literal["=", "like", "ilike"]] = {"=": "=", "~~": "like", "~~*": "ilike"}
_WRAPPERS = {"lower": "lower", "upper": "upper", "btrim": "trim"}


def text_filters(scope: QueryTables) -> Iterator[TextFilter]:
    for node in scope.all("A_Expr"):
        operator = strings(node["name"])[-1]
        if operator not in _OPERATORS or "lexpr" not in node or node["kind"] == "AEXPR_NULLIF":
            continue
        for one, other in ((node["lexpr"], node["rexpr"]), (node["rexpr"], node["lexpr"])):
            inner, functions = _unwrapped(one)
            if "ColumnRef" in inner:
                for table, column in scope.columns(inner["ColumnRef"]):
                    for text in _texts(other):
                        yield TextFilter(table, column, text, _OPERATORS[operator], functions)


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
        elif call.get("args") and (name := strings(call["funcname"])[-1]) in _WRAPPERS:
            node, functions = call["args"][0], (*functions, _WRAPPERS[name])
        else:
            return node, functions
