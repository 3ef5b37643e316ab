"""An answer: its sentences, charts, tables, sources, downloads, SQL and steps."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from bots.buttons import actions_for, sql_reply, steps_reply
from bots.platform import Action
from bots.rendering.prose import prose_of
from bots.rendering.sections import Section, no_chart_note, sections
from bots.rendering.tables.cross_table import cross_table
from bots.rendering.tables.csv_file import csv_file
from bots.rendering.tables.excel_file import excel_file
from bots.rendering.text import one_line
from bots.web.markup import is_web_link, link
from bots.web.vega import vega_spec
from config.messages import translate
from docmind.web.views import table, text
from graph.answer import Answer
from tools.results import QueryResult
from tools.text import shorten

_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def show(answer: Answer, key: str, language: str, *, expired: bool = False) -> None:
    """`key` tells this answer's widgets from another's. `language` is the page's."""
    text.prose(prose_of(answer))
    shown = [] if expired else sections(answer)
    for number, section in enumerate(shown):
        _section(section, language)
        if len(shown) > 1 and section.result.rows:
            with st.container(horizontal=True):
                downloads(section.result, f"{key} {number}")
    if note := no_chart_note(answer, shown):
        text.small(note)
    if len(answer.results) < len(answer.result_ids):
        text.small(translate(language, "The rows of this answer are no longer kept. Ask again."))
    _sources(answer.sources, language)


def tools(answer: Answer, key: str, language: str) -> None:
    """The downloads of its one result, and how it was reached. They go in a row of buttons."""
    results = [each.result for each in sections(answer)] or answer.results or answer.recalled
    if len(results) == 1 and results[0].rows and (answer.results or answer.sources):
        downloads(results[0], key)
    if Action.SQL in actions_for(answer):
        sql(answer)
    with st.popover(translate(language, "Steps"), icon=":material/list:", type="tertiary"):
        text.prose(steps_reply(answer).text)


def sql(answer: Answer) -> None:
    with st.popover("SQL", icon=":material/code:", type="tertiary"):
        text.prose(sql_reply(answer).text)


def downloads(result: QueryResult, key: str) -> None:
    """A file is made only when its button is pressed."""
    kinds = {
        "CSV": ("result.csv", "text/csv", lambda: csv_file(result).content),
        "Excel": ("result.xlsx", _EXCEL, lambda: excel_file([result]).content),
    }
    for label, (name, mime, content) in kinds.items():
        st.download_button(
            label,
            content,
            name,
            mime,
            key=f"{label} {key}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def _section(section: Section, language: str) -> None:
    if title := section.title or (section.chart.title if section.chart else ""):
        text.plain(title, "title")
    if chart := section.chart:
        if chart.title != title:  # it says when rows are left out
            text.small(chart.title)
        st.vega_lite_chart(vega_spec(chart), width="stretch")
    if section.has_table:
        table.show(cross_table(section.result, language), language)


def _sources(sources: Sequence[str], language: str) -> None:
    names = [one_line(each) for each in dict.fromkeys(sources)]
    if own := [name for name in names if not is_web_link(name)]:
        text.small(
            translate(language, "Sources: {names}", names=translate(language, ", ").join(own))
        )
    if pages := [link(name, shorten(name, 90)) for name in names if is_web_link(name)]:
        heading = escape(translate(language, "From the web:"))
        st.html(f'<div class="small">{"<br>".join([heading, *pages])}</div>')
