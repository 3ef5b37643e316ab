"""What the shared guard needs to know about one engine's SQL."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import Dialect, Parser


@dataclass(frozen=True)
class Grammar:
    """An engine's syntax and allow-lists. All words are in lower case."""

    dialect: Dialect
    parser: type[Parser]
    tokens: re.Pattern[str]
    """Has the groups space, comment, directive, string, quoted, number, word and symbol."""
    quote: str  # around a name
    name_parts: int  # in a table's full name
    row_fields: bool  # whether `a.b` can be the field b of the column a
    functions: frozenset[str]  # built in, and free of side effects
    unsafe_functions: frozenset[str]  # built in, so a stored function of that name is not called
    keywords: frozenset[str]  # those that can stand before "(" without being a call
    bare_words: frozenset[str]  # keywords that sqlglot takes for columns, such as units of time
    refused: Mapping[str, str]  # words and symbols, each with the reason
    reserved: frozenset[str]
    system_schemas: frozenset[str]
    structure_tables: frozenset[str]  # those of information_schema that hold no data or secrets
    ignores_case: bool = False  # when text is compared, under the usual collations

    def label(self, name: str) -> str:
        """The name as a query would write it."""
        special = name.lower() in self.reserved or name.lower() in self.refused
        if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) and not special:
            return name
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote
