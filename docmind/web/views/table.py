"""A result as a table that sorts by its values and shows them as the bots do."""

from typing import Any

import pandas as pd
import streamlit as st

from bots.rendering.text import one_line
from config.messages import translate
from docmind.web.views import text
from tools.presentation.cells import readable_rows, sort_value
from tools.results import QueryResult

_ROW_PIXELS = 35
# Streamlit takes about a second for every 20,000 cells that have a text beside their value.
_MOST_FORMATTED_CELLS = 10_000


def show(result: QueryResult, language: str, rows_in_view: int = 10) -> None:
    if not result.rows:
        text.small(translate(language, "No rows."))
        return
    readable = list(zip(*readable_rows(result, language), strict=True))
    columns: dict[str, list[Any]] = {}
    texts: dict[str, dict[float, str | None]] = {}
    settings: dict[str, Any] = {}
    # The columns go by position, since two may have one name.
    for index, (column, shown) in enumerate(zip(result.columns, readable, strict=True)):
        name, cells = f"column {index}", [row[index] for row in result.rows]
        values = [sort_value(column, cell) for cell in cells]
        by_value = {v: each for v, each in zip(values, shown, strict=True) if v is not None}
        # A number too long for a float would be shown as its neighbour, so its column stays text.
        if by_value and all(
            each is None or (value is not None and by_value[value] == each and abs(value) < 2**53)
            for value, each in zip(values, shown, strict=True)
        ):
            columns[name], texts[name] = values, by_value
        else:
            columns[name] = list(shown)
        settings[name] = st.column_config.Column(one_line(column.name) or " ")
    table: Any = pd.DataFrame(columns)
    if len(result.rows) * len(result.columns) <= _MOST_FORMATTED_CELLS:
        table = table.style.format({name: each.get for name, each in texts.items()}, na_rep="")
    else:
        for name in texts:
            table[name] = table[name].astype("Float64")
    height = 3 + _ROW_PIXELS * (min(len(result.rows), rows_in_view) + 1)
    st.dataframe(table, height=height, hide_index=True, column_config=settings, placeholder="–")
    if result.truncated:
        text.small(
            translate(
                language,
                "These are the first {count:,} rows. The query has more.",
                count=len(result.rows),
            )
        )
    elif len(result.rows) > rows_in_view:
        text.small(translate(language, "{count:,} rows", count=len(result.rows)))
