"""What to tell the model about a failed query, beyond the database's own words."""

import re
from collections.abc import Iterable, Mapping, Sequence

from psycopg2 import errorcodes

from tools.sql.errors import QueryFailed
from tools.sql.postgres.catalog.cache import Snapshot
from tools.sql.postgres.parsing.parser import Node, parse_one
from tools.sql.postgres.parsing.query_tables import QueryTables, column_name, strings, written_alias
from tools.sql.quoting import literal
from tools.sql.schema.joins import Hop
from tools.sql.schema.table_picking import ranked
from tools.sql.schema.tables import Table, TableColumn
from tools.sql.schema.terms import nearest, phrase_key

_MOST = 3
_OUTLINE_CHARS = 350

_IF_MEANT = "Use it only if it means what was asked. If nothing does, say that it is not recorded."

_BY_CODE = {
    errorcodes.GROUPING_ERROR: "Each selected or sorted column must be in GROUP BY or inside an "
    "aggregate. Filter on aggregates with HAVING, and nest them only through a subquery.",
    errorcodes.CARDINALITY_VIOLATION: "Use IN (...) rather than = (...), or LIMIT 1.",
    errorcodes.DIVISION_BY_ZERO: "Divide by NULLIF(divisor, 0).",
    errorcodes.INVALID_TEXT_REPRESENTATION: "The value does not suit the column's type. "
    "To filter by a name, use the column that holds names, not an id.",
    errorcodes.INVALID_DATETIME_FORMAT: "Write dates in full, as '2024-01-31', and a month or "
    "a year as a range.",
    errorcodes.WINDOWING_ERROR: "Compute a window function in a subquery, then filter on it.",
}
# Other databases' functions, and PostgreSQL's way.
_FUNCTIONS = {
    "year month day quarter week hour dayofweek datepart": "EXTRACT(YEAR FROM d), and so on",
    "date_format strftime monthname dayname": "to_char(d, 'YYYY-MM')",
    "datediff timestampdiff julianday": "later::date - earlier::date, which gives days",
    "dateadd date_add date_sub": "d + INTERVAL '1 day'",
    "curdate getdate sysdate today": "CURRENT_DATE or now()",
    "ifnull isnull nvl": "COALESCE(a, b)",
    "if iif": "CASE WHEN ... THEN ... ELSE ... END",
    "group_concat listagg": "string_agg(x::text, ', ')",
    "median": "percentile_cont(0.5) WITHIN GROUP (ORDER BY x)",
    "len": "length(x)",
    "instr charindex locate": "strpos(text, part)",
    "round": "round(x::numeric, 2)",
    "sum avg": "a number column, or cast: x::numeric",
}
_SYNTAX = {
    r"\bselect\s+(distinct\s+)?top\b": "Use LIMIT n at the end, not TOP.",
    r"\blimit\s+\d+\s*,": "Use LIMIT n OFFSET m.",
    r"\binterval\s+\d": "Quote the interval: INTERVAL '7 days'.",
    r"[，（）；‘’“”]": "Outside strings, use ASCII punctuation.",
}


def advise(sql: str, error: QueryFailed, snapshot: Snapshot) -> str | None:
    if error.code == errorcodes.SYNTAX_ERROR:
        return " ".join(hint for sign, hint in _SYNTAX.items() if re.search(sign, sql, re.I))
    scope = QueryTables(parse_one(sql), snapshot)
    reference = scope.at(error.position, "ColumnRef")
    match error.code:
        case errorcodes.UNDEFINED_TABLE if relation := scope.at(error.position, "RangeVar"):
            return _unknown_table(relation["relname"], snapshot)
        case errorcodes.UNDEFINED_TABLE if reference:
            return _unknown_qualifier(reference, scope, snapshot)
        case errorcodes.UNDEFINED_COLUMN if reference:
            was_quoted = sql[(error.position or 1) - 1] == '"'
            return _unknown_column(reference, was_quoted, scope, snapshot)
        case errorcodes.UNDEFINED_COLUMN:
            return _outlines(table for _, table in scope.tables)
        case errorcodes.AMBIGUOUS_COLUMN if reference:
            options = _holders(column_name(reference)[1], scope)
            return f"Write {' or '.join(options)}." if options else None
        case errorcodes.UNDEFINED_FUNCTION if call := scope.at(error.position, "FuncCall"):
            name = strings(call["funcname"])[-1]
            ways = (f"Use {way}." for names, way in _FUNCTIONS.items() if name in names.split())
            return next(ways, None)
        case errorcodes.UNDEFINED_FUNCTION if scope.at(error.position, "A_Expr"):
            return "Check that these are the right columns; if so, cast one side, as in x::text."
        case errorcodes.INVALID_TEXT_REPRESENTATION if "enum" in error.message:
            enums = {
                column.label: column.values
                for each in scope.all("ColumnRef")
                for _, column in scope.columns(each)
                if column.values
            }
            return " ".join(
                f"{label} is one of {', '.join(map(literal, values))}."
                for label, values in enums.items()
            )
    return _BY_CODE.get(error.code or "")


def _unknown_table(name: str, snapshot: Snapshot) -> str:
    schema = snapshot.schema
    near = nearest(name, list({table.name for table in schema.tables}), _MOST)
    tables = [table for _, each in near for table in schema.tables if table.name == each]
    labels = [table.label for table in tables] + ranked(snapshot.schema.relevance.scores(name))
    if not (labels := list(dict.fromkeys(labels))[: _MOST + 2]):
        return f"The tables include {', '.join(table.label for table in schema.tables[:20])}."
    return f"The nearest tables: {', '.join(labels)}. {_outlines([schema.by_label[labels[0]]])}"


def _unknown_qualifier(reference: Node, scope: QueryTables, snapshot: Snapshot) -> str:
    qualifier, name = column_name(reference)
    meant = snapshot.schema.named(qualifier or "")
    if meant and all(table is not meant[0] for _, table in scope.tables):
        return f"{meant[0].label} is not in FROM.{_how_to_join(meant[0], scope, snapshot)}"
    if options := _holders(name, scope):
        return f"Write {' or '.join(options)}, after its table has been joined."
    return f"The names in FROM are: {', '.join(sorted(scope.aliases))}."


def _unknown_column(
    reference: Node, was_quoted: bool, scope: QueryTables, snapshot: Snapshot
) -> str:
    qualifier, name = column_name(reference)
    if name in scope.outputs and not qualifier and not _holders(name, scope):
        return f"{name} is an alias, which cannot be used here. Repeat its expression."
    if advice := _real_join(reference, scope, snapshot) or _other_table(scope, snapshot):
        return advice
    if options := _holders(name, scope):
        return f"The column is {' or '.join(options)}. A subquery must select it to pass it on."
    own = [table for _, table in scope.tables_for(qualifier)]
    written: dict[str, str] = {}
    for alias, table in scope.tables_for(qualifier) + scope.tables:
        prefix = f"{written_alias(alias)}." if len(scope.tables) > 1 else ""
        for column in table.columns:
            written.setdefault(column.name, prefix + column.label)
    hints = []
    if near := nearest(name, list(written), _MOST):
        hints.append(f"The nearest columns: {', '.join(written[each] for _, each in near)}.")
    hints += _elsewhere(name, scope, snapshot)
    if was_quoted and not qualifier and not near:
        hints.append(f"If it is a text value, use single quotes: {literal(name)}.")
    return " ".join([*hints, _outlines(own)]).strip()


def _elsewhere(name: str, scope: QueryTables, snapshot: Snapshot) -> list[str]:
    """The tables outside the query that have the column, the easiest to join first."""
    inside = [table.label for _, table in scope.tables]
    holders = [each for each in _guesses_at(name, snapshot) if each[0].label not in inside]
    near = {other for label in inside for other in snapshot.schema.joins.links[label]}
    holders.sort(key=lambda each: each[0].label not in near)
    holders = sorted(
        holders[:20], key=lambda e: len(snapshot.schema.joins.path(inside, e[0].label)) or 9
    )
    return [
        f"{table.label} has the column {column.label}.{_how_to_join(table, scope, snapshot)}"
        for table, column in holders[:2]
    ]


def _guesses_at(name: str, snapshot: Snapshot) -> list[tuple[Table, TableColumn]]:
    """The columns that a name may stand for: customer and customer_name for customers.name."""
    key = phrase_key(name).replace(" ", "")
    found = []
    for table in snapshot.schema.tables:
        single = _tight(table.name).removesuffix("s")
        for column in table.columns:
            own = _tight(column.name)
            if key in (own, single + own) or (key == single and own in ("name", f"{key}name")):
                found.append((table, column))
    return found


def _other_table(scope: QueryTables, snapshot: Snapshot) -> str | None:
    """For a query of one table that has none of its columns, the tables that have them all."""
    wanted = {column_name(each)[1] for each in scope.all("ColumnRef")} - scope.outputs
    if len(scope.tables) != 1 or len(wanted) < 2 or any(_holders(each, scope) for each in wanted):
        return None
    tables = [t for t in snapshot.schema.tables if wanted <= {c.name for c in t.columns}]
    if not tables:
        return None
    return f"Those columns are in another table. {_outlines(tables)}"


def _real_join(reference: Node, scope: QueryTables, snapshot: Snapshot) -> str | None:
    """A hint with the real join, when a join's condition names a missing column."""
    for join in scope.all("JoinExpr"):
        if scope.holds(join.get("quals", {}), reference) and (found := scope.joined(join)):
            (left, start, _), (right, goal, _) = found
            names = {start.label: written_alias(left), goal.label: written_alias(right)}
            path = _conditions(snapshot.schema.joins.path([start.label], goal.label), names)
            way = " ".join(f"JOIN {table} ON {on}" for table, on in path)
            told = f"One way from {start.label} to {goal.label}: {way}. {_IF_MEANT} " if way else ""
            return told + _outlines([start, goal])
    return None


def _how_to_join(goal: Table, scope: QueryTables, snapshot: Snapshot) -> str:
    aliases = scope.written_aliases()
    path = _conditions(snapshot.schema.joins.path(list(aliases), goal.label), aliases)
    return f" To reach it: {' '.join(f'JOIN {t} ON {on}' for t, on in path)}." if path else ""


def _conditions(path: Sequence[Hop], aliases: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each table of a path, and what it is joined on."""
    joins = []
    for label, key in path:
        one, other = aliases.get(key.table, key.table), aliases.get(label, label)
        pairs = zip(key.references, key.columns, strict=True)
        table = key.table if one == key.table else f"{key.table} {one}"
        joins.append((table, " AND ".join(f"{one}.{a} = {other}.{b}" for a, b in pairs)))
    return joins


def _holders(name: str, scope: QueryTables) -> Sequence[str]:
    return [
        f"{written_alias(alias)}.{column.label}"
        for alias, table in scope.tables
        for column in table.columns
        if column.name.casefold() == name.casefold()
    ]


def _outlines(tables: Iterable[Table]) -> str:
    lines = list(dict.fromkeys(table.outline() for table in tables))[:_MOST]
    cut = [
        each if len(each) <= _OUTLINE_CHARS else each[:_OUTLINE_CHARS].rpartition(",")[0] + ", …)"
        for each in lines
    ]
    return f"Columns: {'; '.join(cut)}." if cut else ""


def _tight(name: str) -> str:
    return name.casefold().replace("_", "").replace(" ", "")
