"""The `formats` that the model may give a column: percent, currency:EUR and number:1."""

import re
from contextlib import suppress
from typing import Literal, NamedTuple

from tools.presentation.columns import Unusable, index_of
from tools.presentation.values import number_of
from tools.results import QueryResult

_FORMAT = re.compile(r"(percent|number)(?::(\d|1[0-2]))?|currency:([a-z]{3})", re.I | re.A)


class NumberFormat(NamedTuple):
    """How a column's numbers are written."""

    style: Literal["number", "percent", "currency"] = "number"
    places: int | None = None  # None: as many as the values need
    currency: str = ""

    def symbol(self, language: str) -> str:
        """The sign of its unit, such as % or €."""
        if not self.currency:
            return "%" if self.style == "percent" else ""
        from babel.numbers import get_currency_symbol

        return get_currency_symbol(self.currency, language)


def formats_of(result: QueryResult) -> dict[int, NumberFormat]:
    """By the index of the column. A format that cannot be used is left out."""
    formats = {}
    for name, text in result.display.formats.items():
        with suppress(Unusable):
            index, checked = checked_format(result, name, text)
            formats[index] = checked
    return formats


def checked_format(result: QueryResult, name: str, text: str) -> tuple[int, NumberFormat]:
    """The column's index and its format. Raises Unusable."""
    index = index_of(result, name)
    if not (found := _FORMAT.fullmatch(text.replace(" ", ""))):
        raise Unusable(
            f'"{text[:50]}" is not a format. Use "percent", "currency:EUR" or "number:1"'
        )
    cells = (row[index] for row in result.rows if row[index] is not None)
    if result.columns[index].kind != "number" and None in map(number_of, cells):
        raise Unusable(f'"{name}" does not hold numbers')
    if not found[3]:
        places = None if found[2] is None else int(found[2])
        return index, NumberFormat("percent" if found[1].lower() == "percent" else "number", places)
    from babel.numbers import get_currency_precision, is_currency

    if not is_currency(code := found[3].upper()):
        raise Unusable(f"{code} is not an ISO 4217 currency code, such as USD, EUR or CNY")
    return index, NumberFormat("currency", get_currency_precision(code), code)
