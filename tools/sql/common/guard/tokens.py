"""Splits SQL into tokens by the server's own rules, and removes its comments.

The server is sent the query's own text without comments, never SQL that sqlglot has generated, so
the meaning and the column names cannot change. sqlglot is given the same text with each string's
quotes and escapes masked, so that it cannot disagree with the server on where a string ends.
"""

import re
from dataclasses import dataclass

from tools.sql.common.guard.grammar import Grammar
from tools.sql.errors import Refused

_MAX_CHARS = 100_000
_FENCE = re.compile(r"\s*```(?:\w*[ \t]*\r?\n|sql\s)?(.*?)```\s*", re.DOTALL | re.IGNORECASE)
_UNREADABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPES = re.compile(r"""['"\\]""")


@dataclass(frozen=True)
class Token:
    """A string, a quoted name, a number, a word or a symbol."""

    kind: str
    text: str
    start: int  # in the text without comments

    @property
    def name(self) -> str:
        """Without its quotes."""
        if self.kind in ("quoted", "string"):
            return self.text[1:-1].replace(self.text[0] * 2, self.text[0])
        return self.text

    @property
    def keyword(self) -> str:
        """In lower case if it is a word or a symbol; otherwise empty."""
        return self.text.lower() if self.kind in ("word", "symbol") else ""


@dataclass(frozen=True)
class Scanned:
    """One statement, without comments or a final semicolon."""

    sql: str
    masked: str  # of the same length, for sqlglot
    tokens: tuple[Token, ...]

    def keyword_at(self, index: int) -> str:
        return self.tokens[index].keyword if 0 <= index < len(self.tokens) else ""


def scan(sql: str, grammar: Grammar) -> Scanned:
    if len(sql) > _MAX_CHARS:
        raise Refused(f"the query is longer than {_MAX_CHARS:,} characters")
    if _UNREADABLE.search(sql):
        raise Refused("the query holds a NUL or a broken character")
    if fenced := _FENCE.fullmatch(sql):
        sql = fenced[1]
    tokens: list[Token] = []
    kept: list[str] = []
    masked: list[str] = []
    position = length = 0
    while position < len(sql):
        match = grammar.tokens.match(sql, position)
        if not (match and match.lastgroup):
            raise Refused(
                f"the query cannot be read at: {sql[position : position + 30]!r}",
                "Close every quote and comment, and use plain spaces. Put a name that starts with "
                f"a digit or holds special characters in {grammar.quote}quotes{grammar.quote}.",
            )
        kind, text, position = match.lastgroup, match[0], match.end()
        if kind == "directive":
            raise Refused("executable comments and optimizer hints are not allowed", "Remove it.")
        if kind in ("space", "comment"):
            text = (" " if kind == "comment" else text) if tokens else ""
        else:
            tokens.append(Token(kind, text, length))
        kept.append(text)
        masked.append(f"'{_ESCAPES.sub('�', text[1:-1])}'" if kind == "string" else text)
        length += len(text)

    while tokens and tokens[-1].keyword == ";":
        tokens.pop()
    if not tokens:
        raise Refused("the query is empty")
    if any(token.keyword == ";" for token in tokens):
        raise Refused("only one statement may be run at a time")
    end = tokens[-1].start + len(tokens[-1].text)
    return Scanned("".join(kept)[:end], "".join(masked)[:end], tuple(tokens))
