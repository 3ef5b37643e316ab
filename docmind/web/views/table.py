"""A result as a table that sorts by its values and shows them as the bots do."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP
from typing import Any

import pandas as pd
import streamlit as st

from bots.rendering.text import one_line
from config.messages import translate
from docmind.web.views import text
from tools.presentation.cells import is_quantity, readable_rows, sort_value
from tools.presentation.columns import cells_of
from tools.presentation.formats import NumberFormat, formats_of
from tools.presentation.numbers import in_unit, places_for
from tools.presentation.values import number_of
from tools.results import Cell, QueryResult

_ROW_PIXELS = 35
_ROWS_IN_VIEW = 10
_MOST_PLACES = 12
# Streamlit is slow to send a text beside each value, so the browser formats a larger table.
_MOST_CELLS_WITH_TEXTS = 10_000


def show(result: QueryResult, language: str) -> None:
    count = len(result.rows)
    if not count:
        text.small(translate(language, "No rows."))
        return
    is_large = count * len(result.columns) > _MOST_CELLS_WITH_TEXTS
    columns: dict[str, Any] = {}
    texts: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    # The columns go by position, since two may have one name.
    for index, shown in enumerate(zip(*readable_rows(result, language), strict=True)):
        name, column = f"column {index}", result.columns[index]
        heading = one_line(result.display.heading(column.name)) or " "
        values = [sort_value(column, cell) for cell in cells_of(result, index)]
        columns[name], settings[name] = list(shown), st.column_config.Column(heading)
        if not _are_exact(values, shown) or (is_large and column.type == "interval"):
            continue
        if is_large:
            columns[name], form = _for_the_browser(result, index, language)
            settings[name] = st.column_config.NumberColumn(heading, format=form)
        else:
            columns[name] = pd.Series(values, dtype="float64")
            texts[name] = dict(zip(values, shown, strict=True)).get
    table = pd.DataFrame(columns)
    st.dataframe(
        table if is_large else table.style.format(texts, na_rep=""),
        height=3 + _ROW_PIXELS * (min(count, _ROWS_IN_VIEW) + 1),
        hide_index=True,
        column_config=settings,
        placeholder="–",
    )
    if result.truncated:
        text.small(
            translate(
                language, "These are the first {count:,} rows. The query has more.", count=count
            )
        )
    elif count > _ROWS_IN_VIEW:
        text.small(translate(language, "{count:,} rows", count=count))


def _are_exact(values: Sequence[float | None], shown: Sequence[Cell]) -> bool:
    """Whether floats can stand for these cells. A longer number would show as its neighbour."""
    pairs = {(value, each) for value, each in zip(values, shown, strict=True) if each is not None}
    numbers = {value for value, _ in pairs if value is not None and abs(value) < 2**53}
    return 0 < len(numbers) == len(pairs)


def _for_the_browser(result: QueryResult, index: int, language: str) -> tuple[Any, str]:
    """The column's values, rounded here as a float could not be, and their printf format."""
    cells, form = cells_of(result, index), formats_of(result).get(index)
    numbers = {cell: number for cell in set(cells) if (number := number_of(cell)) is not None}
    printf = "plain"
    if form or is_quantity(result.columns[index], cells):
        form = form or NumberFormat()
        places = places_for(list(numbers.values()), form)
        numbers = {cell: in_unit(number, form) for cell, number in numbers.items()}
        # Enough places that no value looks like zero.
        places = max([places, *(-each.adjusted() for each in numbers.values() if each)])
        if places <= _MOST_PLACES:
            numbers = {
                cell: number.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)
                for cell, number in numbers.items()
            }
        digits = f"%,.{places}f" if places <= _MOST_PLACES else "%g"
        printf = f"{digits}%%" if form.style == "percent" else form.symbol(language) + digits
    return pd.Series([numbers.get(cell) for cell in cells], dtype="float64"), printf
