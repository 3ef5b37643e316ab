"""Finds dates that are written into SQL, and so would be the same on every run."""

import re

_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"'({_YEAR}(?:[-/][QW]?\d\d?(?:[-/]\d\d?)?|[01]\d[0-3]\d)|\d\d?[/.]\d\d?[/.]{_YEAR}"
    rf"|(?:\d\d?[ -])?[a-z]{{3,9}}[ -](?:\d\d?,? )?{_YEAR})(?:[ T][\d:.+Z -]*)?%?'",
    re.IGNORECASE,
)
# A bare 2026 may be any number, so it counts only soon after a word that takes or gives a year.
_ABOUT_A_YEAR = re.compile(
    r"(?:year|yyyy|%y|年|make_?date|make_timestamp)(?:(?!\b(?:and|or|where|limit)\b)[^<>=]){0,60}?"
    rf"[<>=\s(']+({_YEAR})\b(?![-/.])",
    re.IGNORECASE,
)


def fixed_dates(sql: str) -> list[str]:
    return list(dict.fromkeys([*_DATE.findall(sql), *_ABOUT_A_YEAR.findall(sql)]))
