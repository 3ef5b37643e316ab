"""What a column's name and values say about it: whether it is an id, a year or a quantity."""

import re
from collections.abc import Sequence

from tools.results import Cell, QueryResult

ID = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|key|code|no|nr|number|zip|zipcode|postcode|phone|sku|isbn|ean"
    r"|upc|ssn|ref|by|port))$|[a-z](?:I[dD]|No|Number|Key|Code)$|(?i:^id_)"
    r"|(?i:(?<!pa)(?<!val)(?<!vo)(?<!_b)(?<!^b)(?<!gr)(?<!liqu)(?<!hybr)id)$"
    r"|(?:编号|编码|代码|单号|工号|邮编|电话|手机号|番号)$"
)
YEAR = re.compile(r"(?:.*[_ ])?(?:year|yr|fy)|年[份度]?|año", re.I)
QUARTER = re.compile(r"quarter|qtr|季|trimestre", re.I)
MONTH = re.compile(r"(?:.*[_ ])?(?:month|mon|mes)(?:_start)?|月[份度]?", re.I)

_QUANTITY = re.compile(
    r"(?:^|[\W_])(?:n|num|cnt|count|total|sum|avg|min|max|qty|quantity|amount|price|cost|paid"
    r"|revenue|salary|value|per)(?:$|[\W_])|[^s]s$|[数量额价]",
    re.I,
)
_DATED = re.compile(r"year|yr|month|week|quarter|period|date|day|ym|[年月日]", re.I)
_COMPACT_DATE = re.compile(r"(?:19|20)\d\d(?:[1-4]|[0-5]\d|[01]\d[0-3]\d)")


class Unusable(ValueError):
    """A chart or a format does not suit the result. The message quotes none of its values."""


def cells_of(result: QueryResult, index: int) -> list[Cell]:
    return [row[index] for row in result.rows]


def index_of(result: QueryResult, name: str) -> int:
    """Where the column that the model named is. Engines differ in how they fold a name's case."""
    names = [column.name for column in result.columns]
    found = [x for x, each in enumerate(names) if each == name]
    found = found or [x for x, each in enumerate(names) if each.casefold() == name.casefold()]
    if len(found) > 1:
        raise Unusable(f'several columns are named "{name}". Give each its own name')
    if not found:
        raise Unusable(f'there is no column "{name}". The columns are: {", ".join(names)[:500]}')
    return found[0]


def is_identifier(name: str, cells: Sequence[Cell]) -> bool:
    """Whether whole numbers name things, as ids and years do, and so take no separators."""
    known = [cell for cell in cells if cell is not None]
    if not all(re.fullmatch(r"-?\d+", cell, re.A) for cell in known):
        return False
    if ID.search(name):
        return True
    years = all(len(cell) == 4 and "1000" <= cell <= "2200" for cell in known)
    if years and YEAR.fullmatch(name) and "_per_" not in name:
        return True
    if _QUANTITY.search(name):
        return False
    if _DATED.search(name) and (years or all(map(_COMPACT_DATE.fullmatch, known))):
        return True
    return years and all(cell >= "1800" for cell in known)
