"""Finds, with sqlglot, a query's tables and where it compares a text column with a constant."""

from collections.abc import Iterator
from typing import Literal

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import DialectType
from sqlglot.errors import SqlglotError

from tools.sql.schema import Schema
from tools.sql.source import TextFilter

_WRAPPERS = {exp.Lower: "lower", exp.Upper: "upper", exp.Trim: "trim"}


def tables_named(sql: str, dialect: DialectType) -> list[str]:
    return list(dict.fromkeys(table.name for table in _tables(_parsed(sql, dialect))))


def text_filters(
    sql: str, dialect: DialectType, schema: Schema, ignores_case: bool = False
) -> Iterator[TextFilter]:
    """All levels of the query are taken as one, which is enough for a hint."""
    tree = _parsed(sql, dialect)
    tables = [
        (node.alias_or_name.lower(), table)
        for node in _tables(tree)
        for table in schema.named(f"{node.db}.{node.name}" if node.db else node.name)
        if node.db or table.visible
    ]
    for test in tree.find_all(exp.EQ, exp.In, exp.Like, exp.ILike):
        operator: Literal["=", "like", "ilike"] = "like" if isinstance(test, exp.Like) else "="
        if ignores_case or isinstance(test, exp.ILike):
            operator = "ilike"
        sides = [_unwrapped(side) for side in test.iter_expressions()]
        texts = [_recased(side.name, functions) for side, functions in sides if side.is_string]
        for side, functions in sides:
            if isinstance(side, exp.Column):
                yield from (
                    TextFilter(table, column, text, operator, functions)
                    for alias, table in tables
                    if side.table.lower() in ("", alias)
                    for column in table.columns
                    if column.name.lower() == side.name.lower()
                    for text in filter(None, texts)
                )


def _parsed(sql: str, dialect: DialectType) -> exp.Expr:
    try:
        return sqlglot.parse_one(sql, dialect)
    except (SqlglotError, RecursionError):
        return exp.Null()


def _tables(tree: exp.Expr) -> list[exp.Table]:
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    named = (each for each in tree.find_all(exp.Table, bfs=False) if each.name)
    return [each for each in named if each.db or each.name.lower() not in ctes]


def _unwrapped(node: exp.Expr) -> tuple[exp.Expr, tuple[str, ...]]:
    """Without lower(), upper() and trim(); and which of those there were."""
    functions: tuple[str, ...] = ()
    while name := next((name for kind, name in _WRAPPERS.items() if isinstance(node, kind)), None):
        node, functions = node.this, (*functions, name)
    return node, functions


def _recased(text: str, functions: tuple[str, ...]) -> str:
    return text.lower() if "lower" in functions else text.upper() if "upper" in functions else text
