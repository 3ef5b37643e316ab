"""A query's words, for changing it in place."""

import re
from typing import NamedTuple

# PostgreSQL's scanner knows no backticks, and gives up on text that it cannot read.
_TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?\*/ | [eE]'(?:[^'\\]|\\.|'')*' | '(?:[^']|'')*'
    | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag) | "(?:[^"]|"")*" | `[^`]+` | \w[\w$]* | \S""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    """A piece of SQL text, and its position in the query."""

    start: int
    end: int
    text: str


class Repair(NamedTuple):
    """A query after one correction of its spelling."""

    sql: str
    name: str  # what was changed, as it is now written


def tokens_in(sql: str) -> list[Token]:
    return [
        Token(*found.span(), found[0])
        for found in _TOKEN.finditer(sql)
        if not found[0].startswith(("--", "/*"))
    ]
