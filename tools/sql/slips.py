"""Mends a failed query's use of a name, where the query itself shows what was meant."""

from itertools import pairwise

from psycopg2 import errorcodes

from tools.sql.advice import holders_of
from tools.sql.catalog import Snapshot
from tools.sql.errors import QueryFailed
from tools.sql.parser import Node, parse_one
from tools.sql.rejoin import rejoin
from tools.sql.schema import quoted
from tools.sql.scope import Scope, column_name, operands, strings, written_alias
from tools.sql.terms import nearest
from tools.sql.tokens import Repair, tokens_in

SLIPS = frozenset(
    {
        errorcodes.UNDEFINED_TABLE,
        errorcodes.UNDEFINED_COLUMN,
        errorcodes.AMBIGUOUS_COLUMN,
        errorcodes.GROUPING_ERROR,
    }
)


def mend(sql: str, error: QueryFailed, snapshot: Snapshot) -> Repair | None:
    if error.code not in SLIPS or not error.position:
        return None
    scope = Scope(parse_one(sql), snapshot)
    if relation := scope.at(error.position, "RangeVar"):
        return _renumbered(sql, relation, scope, snapshot)
    reference, selects = scope.at(error.position, "ColumnRef"), scope.all("SelectStmt")
    # With several levels, a name may belong to another than the one where it is found.
    if not reference or len(selects) != 1 or "larg" in selects[0]:
        return None
    start, end = scope.span(reference)
    if error.code == errorcodes.GROUPING_ERROR:
        if not _is_fixed_by_group(reference, selects[0], scope):
            return None
        by = scope.offset(selects[0]["groupClause"][0]["ColumnRef"])
        return Repair(f"{sql[:by]}{sql[start:end]}, {sql[by:]}", f"GROUP BY {sql[start:end]}")
    if error.code == errorcodes.AMBIGUOUS_COLUMN:
        text = _either(reference, scope)
    elif len(reference["fields"]) > 1:
        text = _requalified(reference, scope, snapshot)
    else:
        text = _aliased(reference, selects[0], sql, scope) or _as_text(reference, sql, scope)
    if text:
        return Repair(sql[:start] + text + sql[end:], text)
    is_unknown = error.code != errorcodes.AMBIGUOUS_COLUMN
    return rejoin(sql, reference, scope, snapshot) if is_unknown else None


def _renumbered(sql: str, relation: Node, scope: Scope, snapshot: Snapshot) -> Repair | None:
    """The one table whose name is the plural or the singular of what was written."""
    name, start = relation["relname"], scope.offset(relation)
    forms = {f"{name}s", f"{name}es", name.removesuffix("s"), name.removesuffix("es")} - {name}
    meant = [table for table in snapshot.schema.tables if table.visible and table.name in forms]
    if len(meant) != 1 or "schemaname" in relation or not sql[start:].lower().startswith(name):
        return None
    is_used = any(column_name(each)[0] == name for each in scope.all("ColumnRef"))
    text = meant[0].label + f" AS {written_alias(name)}" * (is_used and "alias" not in relation)
    return Repair(sql[:start] + text + sql[start + len(name) :], meant[0].label)


def _requalified(reference: Node, scope: Scope, snapshot: Snapshot) -> str | None:
    """The column under the alias of the only table in the query that has it."""
    qualifier, name = column_name(reference)
    holders = holders_of(name, scope)
    if named := snapshot.schema.named(qualifier or ""):
        holders = [each for each in holders if each[1] in named]
    # In a join's condition, it must not compare a table with itself.
    for sides in _comparisons(scope):
        if reference in sides:
            others = {column_name(each)[0] for each in sides}
            holders = [each for each in holders if not others & {each[0], None}]
    if len(holders) != 1 or scope.all("RangeFunction"):
        return None
    [(alias, _, column)] = holders
    # Its own table may have it under a like name, as c.name may stand for c.concert_name.
    own = [c.name for each, table in scope.tables if each == qualifier for c in table.columns]
    if nearest(name, own, 1):
        return None
    return f"{written_alias(alias)}.{column.label}"


def _either(reference: Node, scope: Scope) -> str | None:
    """One of two columns that an inner join makes equal."""
    holders = holders_of(column_name(reference)[1], scope)
    if {(alias, column.name) for alias, _, column in holders} not in _equated(scope):
        return None
    return f"{written_alias(holders[0][0])}.{holders[0][2].label}"


def _aliased(reference: Node, select: Node, sql: str, scope: Scope) -> str | None:
    """The expression that an alias in the select list stands for."""
    name = column_name(reference)[1]
    targets = [each["ResTarget"] for each in select.get("targetList", ())]
    if len(meant := [each for each in targets if each.get("name") == name]) != 1:
        return None
    start, depth = scope.offset(meant[0]), 0
    rest = [each for each in tokens_in(sql) if each.start >= start]
    for token, following in pairwise(rest):
        depth += (token.text == "(") - (token.text == ")")
        if not depth and token.text.lower() == "as":
            is_its = following.text.strip('"').lower() == name.lower()
            inside = start <= scope.offset(reference) < token.start
            return f"({sql[start : token.start].rstrip(' ')})" if is_its and not inside else None
    return None


def _as_text(reference: Node, sql: str, scope: Scope) -> str | None:
    """A value in double quotes that a text column is compared with."""
    name = column_name(reference)[1]
    columns = [column.name for _, table in scope.tables for column in table.columns]
    if sql[scope.offset(reference)] != '"' or nearest(name, columns, 1):
        return None
    compared = [one for one, other in _comparisons(scope) if other is reference]
    kinds = {column.kind for each in compared for _, column in scope.columns(each)}
    return quoted(name) if kinds == {"text"} else None


def _is_fixed_by_group(reference: Node, select: Node, scope: Scope) -> bool:
    """Whether the groups are by what its table's key is joined to, so that it splits none."""
    groups = [each.get("ColumnRef") for each in select.get("groupClause", ())]
    if not groups or not all(groups):
        return False
    qualifier, name = column_name(reference)
    keys = {
        (alias, column.name)
        for alias, table, _ in holders_of(name, scope)
        for column in table.columns
        if qualifier in (alias, None) and table.primary_key == (column.label,)
    }
    return any({key, column_name(each)} in _equated(scope) for key in keys for each in groups)


def _equated(scope: Scope) -> list[set[tuple[str | None, str]]]:
    """The pairs of columns whose equality is the whole condition of an inner join."""
    inner = (join for join in scope.all("JoinExpr") if join["jointype"] == "JOIN_INNER")
    return [set(map(column_name, sides)) for join in inner if (sides := scope.equality(join))]


def _comparisons(scope: Scope) -> list[tuple[Node, Node]]:
    tests = (each for each in scope.all("A_Expr") if strings(each["name"])[-1] not in "+-*/||")
    return [sides for test in tests if (sides := operands(test))]
