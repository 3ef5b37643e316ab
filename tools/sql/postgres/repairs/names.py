"""Corrects a name that differs from exactly one real name only by case or quoting.

Only a query that has failed is changed, and only where it failed, so no valid one changes meaning.
A repair never chooses a table, a column or a join: that is left to the model, with a hint.
"""

import re
from collections.abc import Iterable, Sequence

from psycopg2 import errorcodes

from tools.sql.errors import QueryFailed
from tools.sql.postgres.catalog.cache import Snapshot
from tools.sql.postgres.parsing.parser import parse_one
from tools.sql.postgres.parsing.query_tables import QueryTables, column_name, strings
from tools.sql.postgres.parsing.tokens import Repair, Token, tokens_in
from tools.sql.quoting import identifier
from tools.sql.schema import Schema

REPAIRABLE = frozenset(
    {
        errorcodes.SYNTAX_ERROR,
        errorcodes.UNDEFINED_TABLE,
        errorcodes.UNDEFINED_COLUMN,
        errorcodes.UNDEFINED_FUNCTION,  # a backtick reads as an operator
    }
)

_BRACKETED = re.compile(r"\[([^\[\]',:]*[^\W\d][^\[\]',:]*)\]")
_MOST_TOKENS = 7  # in a name with spaces or punctuation

Names = Iterable[tuple[str, str]]  # each name, and how to write it


def repair(sql: str, error: QueryFailed, snapshot: Snapshot) -> Repair | None:
    tokens = tokens_in(sql)
    if ticked := [each for each in tokens if each.text[0] == "`" and len(each.text) > 2]:
        for token in reversed(ticked):
            sql = sql[: token.start] + identifier(token.text[1:-1]) + sql[token.end :]
        return Repair(sql, identifier(ticked[0].text[1:-1]))
    if not tokens or error.code == errorcodes.UNDEFINED_FUNCTION:
        return None
    offset = (error.position or 0) - 1
    at = next((n for n, token in enumerate(tokens) if token.end > offset), len(tokens) - 1)
    if error.code == errorcodes.SYNTAX_ERROR:
        return _syntax(sql, tokens, at, error.position, snapshot.schema) if error.position else None

    scope = QueryTables(parse_one(sql), snapshot)
    if not error.position:
        return _using(sql, tokens, scope) if error.code == errorcodes.UNDEFINED_COLUMN else None
    if relation := scope.at(error.position, "RangeVar"):
        return _unique(sql, tokens, at, _relations(snapshot.schema, scope, relation))
    if not (reference := scope.at(error.position, "ColumnRef")):
        return None
    last = at + 2 * (len(reference["fields"]) - 1)
    if error.code == errorcodes.UNDEFINED_TABLE:
        qualifiers = [(each, identifier(each)) for each in scope.aliases]
        if last - at > 2:
            qualifiers = [(f"{t.schema}.{t.name}", t.full_label) for _, t in scope.tables]
        return _unique(sql, tokens, at, qualifiers)
    qualifier, unknown = column_name(reference)
    names = {name: identifier(name) for name in scope.outputs - {unknown}}
    if any(alias == qualifier for alias, _ in scope.tables):
        names = {}
    for alias, table in scope.tables_for(qualifier):
        for column in table.columns:
            names[column.name] = column.label
            if not qualifier and "." in tokens[at].text:  # "t.name", quoted as one
                names.setdefault(f"{alias}.{column.name}", f"{identifier(alias)}.{column.label}")
    return _unique(sql, tokens, last, names.items())


def _relations(schema: Schema, scope: QueryTables, relation: dict[str, str]) -> Names:
    for table in schema.tables:
        yield f"{table.schema}.{table.name}", table.full_label
        if table.visible and "schemaname" not in relation:
            yield table.name, table.label
    yield from ((name, identifier(name)) for name in scope.ctes)


def _using(sql: str, tokens: Sequence[Token], scope: QueryTables) -> Repair | None:
    """The database gives no position for a column in USING (...)."""
    columns = {each.name: each.label for _, table in scope.tables for each in table.columns}
    listed = {
        name for join in scope.all("JoinExpr") for name in strings(join.get("usingClause", []))
    }
    unknown = {name.casefold() for name in listed - columns.keys() - scope.outputs}
    inside = False
    for at, token in enumerate(tokens):
        inside = token.text.lower() == "using" or (inside and token.text != ")")
        asked = inside and _bare(token.text).casefold() in unknown
        if asked and (found := _unique(sql, tokens, at, columns.items())):
            return found
    return None


def _syntax(
    sql: str, tokens: Sequence[Token], at: int, position: int, schema: Schema
) -> Repair | None:
    """Brackets, or a name that needs quotes because it is a keyword or has spaces."""
    token = tokens[at]
    if found := _BRACKETED.match(sql, token.start):
        name = identifier(found[1])
        return Repair(sql[: token.start] + name + sql[found.end() :], name)
    text = sql.casefold()
    tables = [table for table in schema.tables if table.name.casefold() in text]
    if token.text[0] == "'" and tokens[at - 1].text.lower() in ("from", "join"):
        name = token.text[1:-1].casefold()
        meant = [table for table in tables if table.visible and table.name.casefold() == name]
        if len(meant) == 1:
            return Repair(sql[: token.start] + meant[0].label + sql[token.end :], meant[0].label)
    relations = {name for table in tables for name in (table.name, table.schema)}
    columns = {column.name for table in tables for column in table.columns}
    words = ["", *(each.text.lower() for each in tokens), ""]
    # The parser may notice only a few tokens after the name's start.
    for start in range(max(0, at - _MOST_TOKENS), at + 1):
        before, word, after = words[start : start + 3]
        if after == "by" or word in ("select", "from"):
            continue
        for names in (relations, columns) if before in ("from", "join") else (columns, relations):
            repaired = _unique(sql, tokens, start, ((each, identifier(each)) for each in names))
            if repaired and _gets_further(repaired.sql, len(sql) - position):
                return repaired
    return None


def _gets_further(sql: str, unread: int) -> bool:
    try:
        parse_one(sql)
    except QueryFailed as error:
        return bool(error.position and len(sql) - error.position < unread)
    return True


def _unique(sql: str, tokens: Sequence[Token], at: int, names: Names) -> Repair | None:
    """Rewrites the name that starts at that token, if it can be just one of `names`."""
    ends = {}
    spelled = ""
    for number, token in enumerate(tokens[at : at + _MOST_TOKENS], at):
        if (
            spelled
            and token.start > tokens[number - 1].end
            and "." not in (token.text, spelled[-1])
        ):
            spelled += " "
        spelled += _bare(token.text)
        ends[spelled.casefold()] = token.end
    meant = {(ends[key], label) for name, label in names if (key := name.casefold()) in ends}
    if len(meant) != 1:
        return None
    [(end, label)] = meant
    start = tokens[at].start
    written = sql[start:end]
    return None if written == label else Repair(sql[:start] + label + sql[end:], label)


def _bare(text: str) -> str:
    return text[1:-1].replace('""', '"') if text[0] == '"' and len(text) > 2 else text
