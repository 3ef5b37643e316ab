"""Allows a query only if every node of its parse tree is known to do nothing but read."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import duckdb

from tools.sql.duckdb.connection import Connection
from tools.sql.duckdb.querying.functions import TABLE_FUNCTIONS, is_allowed
from tools.sql.quoting import literal

_EXPRESSIONS = """BETWEEN CASE CAST COLLATE COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION
LAMBDA OPERATOR POSITIONAL_REFERENCE STAR SUBQUERY TYPE WINDOW"""
_OTHER_NODES = """SELECT_NODE SET_OPERATION_NODE RECURSIVE_CTE_NODE
BASE_TABLE EMPTY EXPRESSION_LIST JOIN PIVOT SUBQUERY TABLE_FUNCTION
DISTINCT_MODIFIER LIMIT_MODIFIER ORDER_MODIFIER ASCENDING DESCENDING ORDER_DEFAULT"""
_ALLOWED = {"class": frozenset(_EXPRESSIONS.split()), "type": frozenset(_OTHER_NODES.split())}
_ONLY_SELECT = "only a single SELECT statement may run"

# For each WITH query in scope, the tables that it reads.
_Scope = Mapping[str, set[str]]


class Rejected(Exception):
    """The query may not run. `name` is the table or function that it got wrong, if any."""

    def __init__(self, problem: str, message: str, name: str | None = None) -> None:
        super().__init__(message)
        self.problem, self.name = problem, name


@dataclass(frozen=True)
class Checked:
    """A query that has passed."""

    sql: str  # without its closing semicolon
    read: list[str]  # the tables that its result can depend on
    named: list[str]  # those, and the tables of WITH queries that are never used


def check(connection: Connection, sql: str, tables: Collection[str]) -> Checked:
    if "\0" in sql:
        raise Rejected("refused", "the query holds a NUL character")
    serialize = f"SELECT json_serialize_sql({literal(sql)}, skip_null := true, skip_empty := true)"
    [(text,)] = connection.execute(serialize).fetchall()
    walker = _Walker({name.lower(): name for name in tables})
    try:
        tree = json.loads(text)
        if tree.get("error_type") == "parser":
            raise Rejected("syntax", tree["error_message"])
        if tree["error"] and "pivot" in sql.lower():
            raise Rejected("refused", f"{_ONLY_SELECT}, and PIVOT must list its values with IN")
        if tree["error"] or len(tree.get("statements", ())) != 1:
            raise Rejected("refused", _ONLY_SELECT)
        read = walker.visit(tree["statements"], {})
    except RecursionError:
        raise Rejected("refused", "the query is nested too deeply") from None
    return Checked(_without_semicolons(sql), sorted(read), sorted(walker.named))


@dataclass
class _Walker:
    tables: Mapping[str, str]  # by their names in lower case
    named: set[str] = field(default_factory=set)

    def visit(self, node: Any, scope: _Scope) -> set[str]:
        """Checks the node and all below it, and returns the tables that it reads."""
        if isinstance(node, list):
            return set().union(*(self.visit(each, scope) for each in node))
        if not isinstance(node, dict):
            return set()
        _check_kind(node)
        for entry in node.get("cte_map", {}).get("map", ()):
            scope = {**scope, entry["key"].lower(): self.visit(entry["value"], scope)}
        read: set[str] = set()
        children = {key: value for key, value in node.items() if key != "cte_map"}
        if node.get("type") == "BASE_TABLE":
            read |= self._resolve(node["qualified_name"]["path"], scope)
        elif node.get("type") == "RECURSIVE_CTE_NODE":
            # Only the part after UNION sees the query's own name.
            read |= self.visit(children.pop("left"), scope)
            scope = {**scope, node["cte_name"].lower(): set()}
        elif node.get("type") == "TABLE_FUNCTION":
            children["function"] = call = dict(node["function"])
            if (name := call.pop("function_name").lower()) not in TABLE_FUNCTIONS:
                raise Rejected("refused", f"the table function {name}() may not be used")
        elif "function_name" in node and not is_allowed(name := node["function_name"].lower()):
            raise Rejected("function", f"the function {name}() is unknown or not allowed", name)
        return read | self.visit(list(children.values()), scope)

    def _resolve(self, path: list[str], scope: _Scope) -> set[str]:
        *schema, name = (part.lower() for part in path)
        if not schema and name in scope:
            return scope[name]
        if schema not in ([], ["main"], ["public"]) or name not in self.tables:
            raise Rejected("table", f'table "{".".join(path)}" does not exist', path[-1])
        self.named.add(self.tables[name])
        return {self.tables[name]}


def _check_kind(node: dict[str, Any]) -> None:
    key = "class" if "class" in node else "type"
    kind = node.get(key)
    if isinstance(kind, str) and kind not in _ALLOWED[key]:
        what = "DESCRIBE, SHOW or SUMMARIZE" if kind == "SHOW_REF" else kind.split("_QUERY")[0]
        raise Rejected("refused", f"{what} may not be used; {_ONLY_SELECT}")


def _without_semicolons(sql: str) -> str:
    """The one statement, so that it can be wrapped in parentheses."""
    if ";" not in sql:
        return sql.strip()
    text = bytearray(sql.encode())
    for offset, _ in duckdb.tokenize(sql):
        if text[offset : offset + 1] == b";":
            text[offset] = ord(" ")
    return text.decode().strip()
