"""Parses a query, and refuses all syntax that is not known to be read-only."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError

from tools.sql.common.guard.grammar import Grammar
from tools.sql.common.guard.tokens import Scanned, scan
from tools.sql.errors import SYNTAX_ERROR, QueryFailed, Refused
from tools.text import word_set

_NODES = word_set("""
    Select Union Intersect Except Subquery With CTE From Join Lateral Table TableAlias Unnest Values
    Where Group Having Order Ordered Limit LimitOptions Offset Fetch Distinct Rollup Cube
    GroupingSets Window WindowSpec Filter WithinGroup IgnoreNulls RespectNulls TableSample
    Alias Column Identifier Star Dot Var Paren Tuple Bracket Array Lambda
    Literal Null Boolean National HexString BitString UnicodeString Introducer Interval IntervalSpan
    And Or Xor Not EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Is In Between Like RegexpLike Escape
    Exists Any All Case If Soundex Match MatchAgainst Collate AtTimeZone
    Add Sub Mul Div IntDiv Mod Neg DPipe Concat
    BitwiseAnd BitwiseOr BitwiseXor BitwiseNot BitwiseLeftShift BitwiseRightShift
    Anonymous Cast TryCast DataType DataTypeParam ColumnDef CharacterSet Extract Substring Trim
    StrPosition Chr GroupConcat OverflowTruncateBehavior Normalize
    CurrentDate CurrentTime CurrentTimestamp Localtime Localtimestamp CurrentCatalog CurrentSchema
    JSON JSONExtract JSONExtractScalar JSONExtractQuote JSONArrayContains JSONValue JSONObject
    JSONKeyValue JSONTable JSONSchema JSONColumnDef FormatJson OnCondition ParseJSON
    JSONPath JSONPathRoot JSONPathKey JSONPathSubscript JSONPathWildcard JSONPathRecursive
    JSONPathSlice JSONPathUnion
""")


@dataclass(frozen=True)
class FunctionCall:
    """A name that stands before "(", and so may be a function's."""

    schema: str | None
    name: str
    built_in: bool  # it is written as a keyword or an allowed built-in function would be


@dataclass(frozen=True)
class Parsed:
    """A query whose syntax is allowed. Its tables and calls remain to be checked."""

    text: Scanned
    tree: exp.Expr
    calls: tuple[FunctionCall, ...]


def parse(sql: str, grammar: Grammar) -> Parsed:
    text = scan(sql, grammar)
    first = next((token for token in text.tokens if token.keyword != "("), text.tokens[0])
    if first.keyword not in ("select", "with"):
        raise Refused("only a SELECT can be run", "The database is read-only.")
    for index, token in enumerate(text.tokens):
        is_name = token.kind == "word" and text.keyword_at(index - 1) == "."
        if token.keyword in grammar.refused and not is_name:
            raise Refused(grammar.refused[token.keyword])
    tree = _tree(text, grammar)
    for node in tree.walk():
        if isinstance(node, exp.Lock):
            raise Refused("a query may not lock rows")
        if type(node).__name__ not in _NODES:
            kind = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(node).__name__).lower()
            raise Refused(f"this syntax ({kind}) is not allowed", "Use a plain SELECT.")
    # sqlglot must have seen every subquery that the server will.
    selects = sum(token.keyword == "select" for token in text.tokens)
    if selects > sum(1 for _ in tree.find_all(exp.Select)):
        raise Refused("a subquery stands where it cannot be checked", "Move it into a CTE.")
    return Parsed(text, tree, tuple(dict.fromkeys(_calls(text, tree, grammar))))


def _tree(text: Scanned, grammar: Grammar) -> exp.Expr:
    parser = grammar.parser(dialect=grammar.dialect, error_level=ErrorLevel.IMMEDIATE)
    try:
        tokens = grammar.dialect.tokenize(text.masked)
        trees = parser.parse(tokens, text.masked)
    except ParseError as error:
        raise _syntax_error(error, text) from None
    except Exception:  # On odd input sqlglot also raises RecursionError, IndexError and others.
        raise Refused("the query cannot be checked", "Write it more simply.") from None
    # To sqlglot, `1--1` can hold a comment where the server sees a subtraction.
    if any(token.comments for token in tokens) or len(trees) != 1:
        raise Refused("the query cannot be checked", "Put spaces around its operators.")
    if not isinstance(trees[0], exp.Query):
        raise Refused("only a SELECT can be run", "The database is read-only.")
    return trees[0]


def _syntax_error(error: ParseError, text: Scanned) -> QueryFailed:
    found = error.errors[0] if error.errors else {}
    piece = "".join(found.get(part) or "" for part in ("start_context", "highlight", "end_context"))
    start = max(0, text.masked.find(piece)) + len(found.get("start_context") or "")
    return QueryFailed(
        "The query has a syntax error, or syntax that cannot be checked.",
        position=start + 1,
        sql=text.sql,
        code=SYNTAX_ERROR,
    )


def _calls(text: Scanned, tree: exp.Expr, grammar: Grammar) -> Iterator[FunctionCall]:
    """Found in the tokens, because sqlglot's tree does not keep every function's name."""
    column_lists = {
        alias.this.meta.get("start")
        for alias in tree.find_all(exp.TableAlias)
        if alias.columns and alias.this
    }
    for index, token in enumerate(text.tokens):
        if token.kind not in ("word", "quoted") or text.keyword_at(index + 1) != "(":
            continue
        if text.keyword_at(index - 1) == ".":
            yield FunctionCall(text.tokens[index - 2].name, token.name, built_in=False)
        elif token.start not in column_lists:
            known = token.keyword in grammar.functions or token.keyword in grammar.keywords
            yield FunctionCall(None, token.name, known)
