"""Names the tables and columns of data files, and says how a query would write them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

from tools.sql.quoting import identifier

_TABLE_CHARS = 60
_COLUMN_CHARS = 120
_RESULT_NAME = re.compile(r"r\d+")
_PLAIN = re.compile(r"[a-zA-Z_\u3400-\u9fff][a-zA-Z0-9_\u3400-\u9fff]*")
_KEYWORDS = """
all analyse analyze and anti any array as asc asof asymmetric at authorization between bigint
binary bit boolean both by case cast char character check coalesce collate collation column columns
concurrently constraint create cross dec decimal default deferrable desc describe distinct do else
end except exists extract false fetch float for foreign freeze from full generated glob group
grouping grouping_id having ilike in initially inner inout int integer intersect interval into is
isnull join lambda lateral leading left like limit map national natural nchar none not notnull null
nullif numeric offset on only or order out outer overlaps overlay pivot pivot_longer pivot_wider
placing position positional precision primary qualify real references returning right row select
semi setof show similar smallint some struct substring summarize symmetric table tablesample then
time timestamp to trailing treat trim true try_cast tuple union unique unpack unpivot using values
varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists
xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable"""
KEYWORDS = frozenset(_KEYWORDS.split())


def label(name: str) -> str:
    """The name as a query would write it: quoted only if it must be."""
    return name if _PLAIN.fullmatch(name) and name.lower() not in KEYWORDS else identifier(name)


def table_name(file_name: str, sheet: str | None = None) -> str:
    """`Q1 Deals.csv` gives `q1_deals`, and its sheet `East` gives `q1_deals_east`."""
    name = _words(file_name.removesuffix(PurePosixPath(file_name).suffix)) or "data"
    if sheet is not None:
        return f"{name}_{_words(sheet) or 'sheet'}"
    # The names r1, r2 and so on belong to a thread's results.
    return f"{name}_file" if _RESULT_NAME.fullmatch(name) else name


def column_names(headers: Iterable[str]) -> list[str]:
    """The headers on one line each. An empty one is named for its position."""
    lines = ("".join(filter(str.isprintable, " ".join(each.split()))) for each in headers)
    return unique(line[:_COLUMN_CHARS] or f"column_{n}" for n, line in enumerate(lines, 1))


def unique(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Adds _2, _3 and so on to a name that is repeated or taken, in any case."""
    wanted = list(names)
    used = {name.lower() for name in taken}
    reserved = {name.lower() for name in wanted}
    found = []
    for name in wanted:
        free, number = name, 1
        while free.lower() in used or (number > 1 and free.lower() in reserved):
            number += 1
            free = f"{name}_{number}"
        used.add(free.lower())
        found.append(free)
    return found


def _words(text: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    return "_".join(words)[:_TABLE_CHARS].rstrip("_")
