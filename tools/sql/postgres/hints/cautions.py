"""What to tell the model about a query that ran, but probably not as it was meant."""

import re

from tools.sql.postgres.catalog.cache import Snapshot
from tools.sql.postgres.parsing.parser import Node, Statement
from tools.sql.postgres.parsing.query_tables import QueryTables, strings

_WHOLE_TYPES = {"smallint", "integer", "bigint"}


def caution(statement: Statement, snapshot: Snapshot) -> str:
    if not re.search(r"/|\buser\b", statement.sql, re.IGNORECASE):
        return ""
    scope = QueryTables(statement, snapshot)
    found = _login(scope, snapshot) or _whole_division(statement.sql, scope)
    return f"Caution: {found}" if found else ""


def _login(scope: QueryTables, snapshot: Snapshot) -> str | None:
    if all(node.get("op") != "SVFOP_USER" for node in scope.all("SQLValueFunction")):
        return None
    names = [table.label for table in snapshot.schema.named("user")]
    names += [
        c.label for _, table in scope.tables for c in table.columns if c.name.lower() == "user"
    ]
    if not names:
        return None
    return f"without quotes, user is the database login. Query again with {names[0]}."


def _whole_division(sql: str, scope: QueryTables) -> str | None:
    """Division by a constant is left alone: year / 10 is meant to give a whole number."""
    places = [
        scope.offset(node)
        for node in scope.all("A_Expr")
        if strings(node["name"]) == ["/"] and "A_Const" not in node["rexpr"]
        if _is_whole(node["lexpr"], scope) and _is_whole(node["rexpr"], scope)
    ]
    if not places:
        return None
    for at in sorted(places, reverse=True):
        sql = f"{sql[:at]}* 1.0 {sql[at:]}"
    return f"dividing integers drops the fraction. Query again as follows, if it matters:\n{sql}"


def _is_whole(node: Node, scope: QueryTables) -> bool:
    match node:
        case {"A_Const": constant}:
            return "ival" in constant
        case {"ColumnRef": reference}:
            types = {column.type for _, column in scope.columns(reference)}
            return bool(types) and types <= _WHOLE_TYPES
        case {"A_Expr": {"kind": "AEXPR_NULLIF", "lexpr": value}}:
            return _is_whole(value, scope)
        case {"A_Expr": {"name": name, "lexpr": one, "rexpr": other}}:
            is_arithmetic = strings(name)[-1] in ("+", "-", "*")
            return is_arithmetic and _is_whole(one, scope) and _is_whole(other, scope)
        case {"CaseExpr": case}:
            results = [each["CaseWhen"]["result"] for each in case["args"]]
            results += filter(None, [case.get("defresult")])
            return all(_is_whole(each, scope) for each in results)
        case {"SubLink": {"subselect": {"SelectStmt": {"targetList": [{"ResTarget": target}]}}}}:
            return _is_whole(target["val"], scope)
        case {"FuncCall": call}:
            return _gives_whole(strings(call["funcname"])[-1], call.get("args", []), scope)
    return False


def _gives_whole(function: str, arguments: list[Node], scope: QueryTables) -> bool:
    if function not in ("sum", "min", "max") or len(arguments) != 1:
        return function == "count"
    columns = scope.columns(arguments[0]["ColumnRef"]) if "ColumnRef" in arguments[0] else []
    is_numeric = function == "sum" and any(each.type == "bigint" for _, each in columns)
    return not is_numeric and _is_whole(arguments[0], scope)
