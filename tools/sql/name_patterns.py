"""Matches the entries of a profile's `tables` and `hidden_columns` against names, for any engine.

`quotes` holds the characters that can quote a part of an entry. Within them, * is no wildcard.
"""

import re
from collections.abc import Collection

from config.access import name_parts


def is_exact(entry: str, quotes: str = '"') -> bool:
    return not any("*" in part for part in name_parts(entry) if part[:1] not in quotes)


def best_matches(part: str, names: Collection[str], quotes: str = '"') -> set[str]:
    """The names that match as written; failing that, in lower case, or else in any case."""
    ways = [_pattern(part, quotes)]
    if part[:1] != '"':
        ways += [_pattern(part.lower(), quotes), _pattern(part, quotes, re.I)]
    return next((found for way in ways if (found := set(filter(way.fullmatch, names)))), set())


def column_patterns(entry: str, quotes: str = '"') -> list[re.Pattern[str]]:
    """The patterns for a hidden column's schema, table and name. They ignore case."""
    return [_pattern(part, quotes, re.I) for part in ["*", *name_parts(entry)][-3:]]


def _pattern(part: str, quotes: str, flags: int = 0) -> re.Pattern[str]:
    if (quote := part[:1]) and quote in quotes:
        return re.compile(re.escape(part[1:-1].replace(quote * 2, quote)), flags)
    return re.compile(".*".join(map(re.escape, part.split("*"))), flags | re.DOTALL)
