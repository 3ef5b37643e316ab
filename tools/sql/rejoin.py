"""Mends a failed query's joins, where the tables can be joined in only one way."""

from collections.abc import Mapping, Sequence

from tools.sql.advice import conditions, guesses_at, holders_of
from tools.sql.catalog import Snapshot
from tools.sql.joins import Hop
from tools.sql.parser import Node
from tools.sql.references import Name
from tools.sql.scope import Scope, column_name, strings, written_alias
from tools.sql.terms import nearest
from tools.sql.tokens import Repair, Token, tokens_in

_AFTER_FROM = {"where", "group", "having", "window", "order", "limit", "offset", "fetch", ";"}
_UNMOVED_BY_REPEATS = {"min", "max", "bool_and", "bool_or", "every"}


def rejoin(sql: str, reference: Node, scope: Scope, snapshot: Snapshot) -> Repair | None:
    """For an unknown column in a query that has one level, and only tables in FROM."""
    if len(scope.tables) != len(scope.all("RangeVar")) or scope.all("RangeFunction"):
        return None
    joins = scope.all("JoinExpr")
    # * may have to be spelled out. TABLE t has no * to replace, and USING merges its columns.
    merges = any("usingClause" in join or "isNatural" in join for join in joins)
    stars = [each for each in scope.all("ColumnRef") if column_name(each) == (None, "*")]
    if any(merges or each["location"] < 0 for each in stars):
        return None
    for join in joins:
        if scope.holds(join.get("quals", {}), reference):
            return _rerouted(sql, join, scope, snapshot)
    return _extended(sql, reference, scope, snapshot)


def _rerouted(sql: str, join: Node, scope: Scope, snapshot: Snapshot) -> Repair | None:
    """The real keys in place of a guessed one, through a link table if need be."""
    if not (found := scope.joined(join)) or join["jointype"] not in ("JOIN_INNER", "JOIN_LEFT"):
        return None
    (left, start, left_column), (right, goal, right_column) = found
    path = snapshot.joins.only_path([start.label], goal.label)
    if not path or any(key.table in scope.written_aliases() for _, key in path[:-1]):
        return None
    # A side that exists and is not the key was meant for some other join.
    for column, table, labels in (
        (left_column, start, path[0][1].columns),
        (right_column, goal, path[-1][1].references),
    ):
        if any(each.name == column and each.label not in labels for each in table.columns):
            return None
    names = {start.label: written_alias(left), goal.label: written_alias(right)}
    *between, last = conditions(path, names)
    kind = "LEFT JOIN" if join["jointype"] == "JOIN_LEFT" else "JOIN"
    links = "".join(f"{table} ON {on} {kind} " for table, on in between)
    sides = [scope.span(join["quals"]["A_Expr"][side]["ColumnRef"]) for side in ("lexpr", "rexpr")]
    if sql[sides[0][1] : sides[1][0]].strip() != "=":  # a parenthesis would lose its pair
        return None
    at = scope.offset(join["rarg"]["RangeVar"])
    edits = {(at, at): links, (sides[0][0], sides[1][1]): last[1]}
    told = f"{kind} {links}{last[0]} ON {last[1]}"
    return Repair(_edited(sql, _qualified(path[:-1], scope, snapshot) | edits), told)


def _extended(sql: str, reference: Node, scope: Scope, snapshot: Snapshot) -> Repair | None:
    """A join to the one nearest table that has the column."""
    qualifier, name = column_name(reference)
    names = scope.written_aliases()
    named = snapshot.schema.named(qualifier) if qualifier and qualifier not in scope.aliases else []
    [select] = scope.all("SelectStmt")
    if len(select.get("fromClause", ())) != 1 or len(names) != len(scope.tables):
        return None
    if not named and (holders_of(name, scope) or name in scope.outputs):
        return None
    starts = [t.label for _, t in scope.tables_for(qualifier)]
    guesses = guesses_at(name, snapshot)
    if any(table.label in starts for table, _ in guesses):
        return None
    options = sorted(
        (len(path), table.label, column.label)
        for table, column in guesses
        if table.label not in names and (not named or table in named)
        if (path := snapshot.joins.path(starts, table.label))
    )
    if not options or (len(options) > 1 and options[0][0] == options[1][0]):
        return None
    _, goal, label = options[0]
    path = snapshot.joins.only_path(starts, goal)
    if not path or any(key.table in names or key.table in scope.aliases for _, key in path):
        return None
    # A like name in its own table is the likelier meaning, unless that is the key to this one.
    own = [c for _, table in scope.tables_for(qualifier) for c in table.columns]
    rivals = [c.name for c in own if c.label not in path[0][1].columns and c.name not in name]
    if not named and nearest(name, rivals, 1):
        return None
    sums = [each for each in scope.all("FuncCall") if _counts_repeats(each, snapshot)]
    if snapshot.joins.repeats_rows(path) and not all(scope.holds(e, reference) for e in sums):
        return None
    # LEFT keeps the rows that the query had, and lets IS NULL find those without a match.
    joins = " ".join(f"LEFT JOIN {table} ON {on}" for table, on in conditions(path, names))
    end = _end_of_from(sql, scope)
    same = [each for each in scope.all("ColumnRef") if column_name(each) == (qualifier, name)]
    edits = {scope.span(each): f"{goal}.{label}" for each in same} | {(end, end): f" {joins}"}
    return Repair(_edited(sql, _qualified(path, scope, snapshot) | edits), joins)


def _counts_repeats(call: Node, snapshot: Snapshot) -> bool:
    """Whether it is an aggregate that repeated rows may change."""
    name = strings(call["funcname"])[-1]
    functions = snapshot.objects.functions.find(Name(None, name), anywhere=True)
    return name not in _UNMOVED_BY_REPEATS and any(each.steps for each in functions)


def _qualified(
    added: Sequence[Hop], scope: Scope, snapshot: Snapshot
) -> dict[tuple[int, int], str]:
    """Edits that keep bare columns and * meaning what they did, once more tables are there."""
    new = {c.name for _, key in added for c in snapshot.schema.by_label[key.table].columns}
    edits = {}
    for each in scope.all("ColumnRef"):
        qualifier, name = column_name(each)
        if qualifier or name in scope.outputs:
            continue
        if name == "*" and added:
            edits[scope.span(each)] = ", ".join(f"{written_alias(a)}.*" for a, _ in scope.tables)
        elif name in new and len(holders := holders_of(name, scope)) == 1:
            edits[scope.span(each)] = f"{written_alias(holders[0][0])}.{holders[0][2].label}"
    return edits


def _end_of_from(sql: str, scope: Scope) -> int:
    start, depth = min(map(scope.offset, scope.all("RangeVar"))), 0
    last = Token(0, 0, "")
    for token in tokens_in(sql):
        ends = not depth and last.text != "." and token.text.lower() in _AFTER_FROM
        if token.start > start and ends:
            break
        depth += (token.text == "(") - (token.text == ")")
        last = token
    return last.end


def _edited(sql: str, edits: Mapping[tuple[int, int], str]) -> str:
    for (start, end), text in sorted(edits.items(), reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql
