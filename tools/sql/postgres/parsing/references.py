"""What a parsed query names: the relations it reads and everything that could run code."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tools.sql.errors import Refused
from tools.sql.postgres.parsing.parser import Node

_ONLY_SELECT = "The database is read-only here. Send one plain SELECT."
_READING_STATEMENTS = ("SelectStmt", "ReturnStmt")  # RETURN is the body of a SQL function


class Name(NamedTuple):
    """The name of a database object, with its schema if the query gave one."""

    schema: str | None
    name: str


class FunctionCall(NamedTuple):
    """A call of a function in a query."""

    function: Name
    arguments: tuple[str | None, ...]  # a string constant's text; None for anything else


@dataclass
class References:
    """The relations, functions, operators and types that a statement names."""

    relations: list[tuple[int, Name]] = field(default_factory=list)  # with byte offsets; no CTEs
    calls: list[FunctionCall] = field(default_factory=list)
    # x.f calls f(x) if x has no column f. With the x, where that is a name.
    fields: list[tuple[str | None, str]] = field(default_factory=list)
    operators: set[Name] = field(default_factory=set)
    types: set[Name] = field(default_factory=set)
    samplers: set[Name] = field(default_factory=set)
    _rows: set[str] = field(default_factory=set)
    # A function in FROM, by alias ("*" if that is not plain), with the columns declared for it.
    _functions: list[tuple[str, set[str]]] = field(default_factory=list)

    def may_take_scalar(self, alias: str | None, field: str) -> bool:
        """Whether alias.field could call a function on something other than a whole row."""
        return alias not in self._rows or any(
            name in (alias, "*") and field not in columns for name, columns in self._functions
        )

    def _note(self, kind: str, node: Node, ctes: frozenset[str]) -> None:
        match kind:
            case "RangeVar":
                name = Name(node.get("schemaname"), node["relname"])
                if name.schema or name.name not in ctes:
                    self.relations.append((node.get("location", 0), name))
                self._rows.add(_alias(node) or name.name)
            case "RangeSubselect" | "JoinExpr":
                self._rows.add(_alias(node) or "")
                if "usingClause" in node or "isNatural" in node:
                    self.operators.add(Name(None, "="))
            case "RangeFunction":
                first = node["functions"][0]["List"]["items"][0].get("FuncCall")
                alias = _alias(node) or (_name(first["funcname"]).name if first else "*")
                columns = {
                    each["String"]["sval"] for each in node.get("alias", {}).get("colnames", ())
                }
                self._rows.add(alias)
                if "coldeflist" not in node:
                    self._functions.append((alias, columns))
            case "FuncCall":
                ordered = node.get("agg_order", []) if node.get("agg_within_group") else []
                arguments = tuple(map(_text, node.get("args", []) + ordered))
                self.calls.append(FunctionCall(_name(node["funcname"]), arguments))
            case "ColumnRef" if len(node["fields"]) > 1 and "String" in node["fields"][-1]:
                self.fields.append(_name(node["fields"]))
            case "A_Indirection":
                parts = node["indirection"]
                self.fields += [
                    (None, each["String"]["sval"]) for each in parts if "String" in each
                ]
            case "A_Expr" if "BETWEEN" in node["kind"]:
                self.operators.update(Name(None, sign) for sign in ("<", "<=", ">", ">="))
            case "A_Expr":
                self.operators.add(_name(node["name"]))
            case "SubLink" if "testexpr" in node:
                self.operators.add(
                    _name(node["operName"]) if "operName" in node else Name(None, "=")
                )
            case "CaseExpr" if "arg" in node:
                self.operators.add(Name(None, "="))
            case "SortBy" if "useOp" in node:
                self.operators.add(_name(node["useOp"]))
            case "RangeTableSample":
                self.samplers.add(_name(node["method"]))
            case "TypeName" | "typeName" | "type_name" | "argType" | "returnType":
                self.types.add(_name(node["names"]))
            case "intoClause":
                raise Refused("SELECT INTO creates a table", _ONLY_SELECT)
            case "LockingClause":
                raise Refused("FOR UPDATE and FOR SHARE lock rows", "Leave that clause out.")
            case _ if kind.endswith("Stmt") and kind not in _READING_STATEMENTS:
                raise Refused("it holds a statement other than SELECT", _ONLY_SELECT)


def references(trees: Iterable[Node]) -> References:
    """Refuses any statement that does more than read."""
    found = References()
    pending: list[tuple[Any, frozenset[str]]] = [(tree, frozenset()) for tree in trees]
    while pending:
        node, ctes = pending.pop()
        if isinstance(node, list):
            pending += [(each, ctes) for each in node]
        elif isinstance(node, dict):
            if clause := node.get("withClause"):
                names = [each["CommonTableExpr"]["ctename"] for each in clause["ctes"]]
                # Without RECURSIVE a CTE sees only those before it: its own name is a real table.
                for index, each in enumerate(clause["ctes"]):
                    seen = names if clause.get("recursive") else names[:index]
                    pending.append((each, ctes.union(seen)))
                ctes = ctes.union(names)
            for key, value in node.items():
                if isinstance(value, dict):
                    found._note(key, value, ctes)
                if key != "withClause" and isinstance(value, dict | list):
                    pending.append((value, ctes))
    found.relations.sort(key=lambda each: each[0])
    return found


def _name(parts: list[Node]) -> Name:
    words = [each.get("String", {}).get("sval", "") for each in parts]
    return Name(words[-2] if len(words) > 1 else None, words[-1])


def _alias(node: Node) -> str | None:
    alias: str | None = node.get("alias", {}).get("aliasname")
    return alias


def _text(argument: Node) -> str | None:
    # PostgreSQL prints a view's strings with this cast. Any other could change the text.
    cast = argument.get("TypeCast")
    if cast and _name(cast["typeName"]["names"]) == (None, "text"):
        argument = cast["arg"]
    constant = argument.get("A_Const", {}).get("sval")
    return None if constant is None else str(constant.get("sval", ""))
