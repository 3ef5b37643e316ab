"""Parses the model's SQL fragments. Only SQL that is generated from the parsed tree is run."""

from dataclasses import dataclass

import sqlglot
from langchain_core.tools import ToolException
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from tools.analysis.fetching.rows import RowSource, SourceColumn

_EXAMPLES = {"measure": "sum(paid)", "where": "status = 'paid'"}


@dataclass(frozen=True)
class Fragment:
    """A parsed expression, and the field that each of its columns stands for."""

    tree: exp.Expr
    fields: dict[tuple[str, str], SourceColumn]  # by the table's alias and the column's name
    alias: str  # what follows its AS, if anything


def parse_fragment(text: str, argument: str, source: RowSource, dialect: str) -> Fragment:
    form = f"`{argument}` must be one SQL expression, such as {_EXAMPLES[argument]}"
    try:
        trees = [tree for tree in sqlglot.parse(text, read=dialect) if tree]
    except (SqlglotError, RecursionError) as error:
        near = (
            error.errors[0]["highlight"] if isinstance(error, ParseError) and error.errors else ""
        )
        raise ToolException(f'{form}. It does not parse near "{near or text[-30:]}".') from None
    tree = trees[0].unalias() if len(trees) == 1 else None
    is_expression = isinstance(tree, exp.Condition | exp.Filter | exp.WithinGroup)
    if tree is None or not is_expression or tree.find(exp.Placeholder, exp.Parameter):
        raise ToolException(f"{form}.")
    if argument == "measure" and tree.find(exp.Query, exp.Window):
        raise ToolException(f"{form}, with no subquery or window function.")
    root = exp.Paren(this=tree.copy())
    fields = {}
    # A subquery's columns belong to its own tables, and the engine resolves them.
    for node in list(root.walk(prune=lambda each: isinstance(each, exp.Query))):
        if argument == "where" and isinstance(node, exp.AggFunc | exp.Window):
            raise ToolException(f"{form}. It filters single rows, so it cannot hold an aggregate.")
        if isinstance(node, exp.Column):
            field = source.field(".".join(part.name for part in node.parts), argument)
            fields[field.alias, field.column.name] = field
            node.replace(column_of(field))
    if not _is_closed(root, dialect):
        raise ToolException(f"{form}.")
    return Fragment(root, fields, trees[0].alias)


def _is_closed(tree: exp.Expr, dialect: str) -> bool:
    """Whether its SQL is read back as one bracketed expression, and so stays in its place."""
    try:
        again = sqlglot.parse(tree.sql(dialect=dialect, comments=False), read=dialect)
    except (SqlglotError, RecursionError):
        return False
    nodes = [node for each in again if each for node in each.walk()]
    is_one = len(again) == 1 and isinstance(again[0], exp.Paren | exp.Subquery)
    return is_one and not any(node.comments for node in nodes)


def column_of(field: SourceColumn) -> exp.Column:
    return exp.column(field.column.name, table=field.alias, quoted=True)
