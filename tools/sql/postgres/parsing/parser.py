"""SQL as PostgreSQL's own parser reads it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import postgast
from postgast.errors import check_error
from postgast.native import lib
from postgast.pg_query_pb2 import Token

from tools.sql.errors import SYNTAX_ERROR, QueryFailed, Refused

Node = dict[str, Any]

_MAX_CHARS = 500_000
# The parser recurses in C with no check of its stack. Only operators and keywords add depth.
_MAX_NESTING_TOKENS = 10_000
_MAX_DEPTH = 900  # of the tree; how deep `json` can go depends on the version of Python
_FLAT_TOKENS = frozenset(
    {Token.IDENT, Token.ICONST, Token.FCONST, Token.SCONST, *map(ord, ",.()")},
)
_UNSENDABLE = re.compile("[\0\ud800-\udfff]")
_SIMPLIFY = "Write a simpler query."

# PL/pgSQL's statements that only compute, branch or run SQL that is written out.
_PLAIN_STEPS = frozenset(
    f"PLpgSQL_stmt_{step}"
    for step in (
        *("block", "assign", "if", "case", "loop", "while", "fori", "fors", "forc", "foreach_a"),
        *("exit", "return", "return_next", "return_query", "raise", "assert", "execsql"),
        *("perform", "getdiag", "open", "fetch", "close"),
    )
)
_QUALIFIER = re.compile(r'(?:\w+|"[^"]+")\.(?=[^\W\d]|")')
_ARRAY_MARKS = re.compile(r"\bVARIADIC |(?<!ARRAY)\[\]")
_DECLARATIONS = re.compile(r"\bdeclare\b.*?\bbegin\b", re.IGNORECASE | re.DOTALL)
_OWN_TYPE = re.compile(
    r"((?:^declare|;)\s*(?!(?:return|perform|select|assert|if)\b)\w+\s+)"
    r"(?:[\w.]+%rowtype|(?!pg_catalog)\w+\.\w+)(?=\s*(?:;|:?=|default\b))",
    re.IGNORECASE,
)
_STATEMENT, _EXPRESSION = 0, 2  # PL/pgSQL's parse modes; the higher ones are assignments


@dataclass(frozen=True)
class Statement:
    """A statement's text and its parse tree."""

    sql: str  # without the semicolon
    tree: Node


def check_text(sql: str) -> None:
    # C would stop reading at a NUL, so what was checked might not be what was sent.
    if found := _UNSENDABLE.search(sql):
        raise Refused(f"the query holds U+{ord(found[0]):04X}, which SQL cannot", "Remove it.")


def parse_one(sql: str) -> Statement:
    statements = _parse(sql)
    if not statements:
        raise Refused("there is no statement to run", "Send one SELECT.")
    if len(statements) > 1:
        raise Refused("only one statement can run at a time", "Send each SELECT on its own.")
    if ";" in sql:
        encoded = bytearray(sql.encode())
        for token in postgast.scan(sql).tokens:
            if token.token == ord(";"):
                encoded[token.start] = ord(" ")
        sql = encoded.decode()
    # Locations in the tree are byte offsets, so the start of the text stays where it is.
    return Statement(sql.rstrip(" \t\r\n"), statements[0])


def parse_function(definition: str) -> list[Node]:
    """All that a CREATE FUNCTION in SQL or PL/pgSQL would evaluate, defaults and types too."""
    function = _parse(definition)[0]["CreateFunctionStmt"]
    options = {each["DefElem"]["defname"]: each["DefElem"]["arg"] for each in function["options"]}
    trees = [{key: function.get(key) for key in ("parameters", "returnType", "sql_body")}]
    if options["language"]["String"]["sval"] == "plpgsql":
        body = options["as"]["List"]["items"][0]["String"].get("sval", "")
        # The parser drops the names of variables' own types, so any declared word may be one.
        words = re.findall(r"\w+", " ".join(_DECLARATIONS.findall(body)))
        trees += [
            {"typeName": {"names": [{"String": {"sval": name}}]}}
            for name in {*words, *map(str.lower, words)}
        ]
        try:
            steps = postgast.parse_plpgsql(_without_own_types(definition, body))
        except (postgast.PgQueryError, ValueError, RecursionError):
            raise Refused("its body cannot be checked") from None
        trees += _plpgsql(steps)
    elif "as" in options:
        trees += _parse(options["as"]["List"]["items"][0]["String"].get("sval", ""))
    return trees


def _without_own_types(definition: str, body: str) -> str:
    """Away from a server, the PL/pgSQL parser knows no schemas, row types or arrays of them.

    Nor does it take any type for an array, as VARIADIC needs. The parameters' real types are
    checked from the definition itself.
    """
    header = _QUALIFIER.sub("", definition.partition("\n LANGUAGE plpgsql")[0])
    header = _ARRAY_MARKS.sub("", header)
    body = _DECLARATIONS.sub(lambda found: _OWN_TYPE.sub(r"\1record", found[0]), body)
    quoted = body.replace("'", "''")
    return f"{header} LANGUAGE plpgsql AS '{quoted}'"


def _plpgsql(steps: list[Node]) -> Iterator[Node]:
    pending: list[Any] = [steps]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            for key, value in node.items():
                if key == "dynquery" or (
                    key.startswith("PLpgSQL_stmt") and key not in _PLAIN_STEPS
                ):
                    raise Refused("it runs SQL that cannot be checked beforehand")
                if key == "PLpgSQL_expr":
                    yield from _parse(_as_statement(value["query"], value.get("parseMode", 0)))
                else:
                    pending.append(value)


def _as_statement(text: str, mode: int) -> str:
    if mode == _STATEMENT:
        return text
    if mode != _EXPRESSION:
        tokens = postgast.scan(text).tokens
        sign = next(each for each in tokens if each.token in (Token.COLON_EQUALS, ord("=")))
        encoded = text.encode()
        text = (encoded[: sign.start] + b"," + encoded[sign.end :]).decode()
    return f"SELECT {text}"


def _check_depth(tree: Node) -> None:
    level: list[Any] = [tree]
    for _ in range(_MAX_DEPTH):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [one for each in inside for one in each if isinstance(one, dict | list)]):
            return
    raise RecursionError


def _parse(sql: str) -> list[Node]:
    check_text(sql)
    if len(sql) > _MAX_CHARS:
        raise Refused(f"the SQL is longer than {_MAX_CHARS:,} characters", _SIMPLIFY)
    try:
        if len(sql) > _MAX_NESTING_TOKENS:
            nesting = sum(each.token not in _FLAT_TOKENS for each in postgast.scan(sql).tokens)
            if nesting > _MAX_NESTING_TOKENS:
                raise Refused("the SQL has too many operators and keywords", _SIMPLIFY)
        # postgast.parse() goes through protobuf, whose depth limit a sum of 50 terms exceeds.
        result = lib.pg_query_parse(sql.encode())
        try:
            check_error(result)
            tree = json.loads(result.parse_tree)
            if result.parse_tree.count(b"{") + result.parse_tree.count(b"[") > _MAX_DEPTH:
                _check_depth(tree)  # each level takes a bracket
            return [each["stmt"] for each in tree.get("stmts", ())]
        finally:
            lib.pg_query_free_parse_result(result)
    except postgast.PgQueryError as error:
        raise QueryFailed(
            error.message, position=error.cursorpos, sql=sql, code=SYNTAX_ERROR
        ) from None
    except UnicodeDecodeError:
        raise Refused("an escape in the SQL is not valid UTF-8", "Correct it.") from None
    except RecursionError:
        raise Refused("the SQL is nested too deeply", _SIMPLIFY) from None
