"""Tells identifiers, such as invoice numbers, from categories that are worth listing."""

import re
from collections.abc import Sequence

from tools.sql.schema.tables import Table, TableColumn
from tools.sql.schema.terms import runs

_NAMED = re.compile(
    r"((?<![aeiou])id|uuid|\b(no|nr|num|number|ref|reference|sku|serial)|编号|单号|序列号)s?$"
)
_PERIOD = re.compile(r"(?:[cf]y|[qh]\d)?\W?(?:19|20)\d\d(?:\W?[qhwm]?\d\d?){0,2}", re.IGNORECASE)
_IDENTIFIER = re.compile(
    r"""(?:[a-z]+[-_/#]?|\#)?\d[\d/_-]*\d{3}[a-z]?      # INV-2024-001, 100234
    | [a-z]+[-_/#]?0\d\d                                # C001
    | (?=[a-f-]*\d)[\da-f]{8}[\da-f-]*                  # a UUID or a hash
    | [a-z]+_(?=[a-z]*\d+[a-z]+\d)[a-z\d]{8,}           # cus_9s6XKzk2""",
    re.VERBOSE | re.IGNORECASE,
)
_RANGE = re.compile(r"\d{1,4}-\d{1,4}0|\d{1,4}-\d*99")
_NUMBERED = re.compile(r"([^\W\d]+[-_/#]?)\d[\d/_-]*")
_LONG_SERIES = 13  # more than the months of a year, or the tiers of any plan


def is_identifier(value: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(value)) and not (
        _PERIOD.fullmatch(value) or _RANGE.fullmatch(value)
    )


def are_identifiers(table: Table, column: TableColumn, values: Sequence[str]) -> bool:
    """A key of words, such as plan_id with 'free' and 'pro', is a category and so is listed."""
    numbered = sum(any(map(str.isdigit, value)) for value in values)
    if numbered < 0.8 * len(values):
        return False
    if _NAMED.search(" ".join(runs(column.name))):
        return True
    if all(map(_PERIOD.fullmatch, values)):
        return False
    prefixes = {found[1] if (found := _NUMBERED.fullmatch(value)) else None for value in values}
    is_key = (column.label,) in (table.primary_key, *table.unique_keys)
    is_series = len(prefixes) == 1 and None not in prefixes
    return (is_series and (is_key or len(values) >= _LONG_SERIES)) or (
        sum(map(is_identifier, values)) >= 0.8 * len(values)
    )
