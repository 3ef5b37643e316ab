"""The Activity page: how much DocMind is used, by whom, how well, and at what cost."""

import time
from typing import Any

import pandas as pd
import streamlit as st

from bots.web.vega import vega_spec
from config.messages import Message, count_text, translate
from docmind.audit.cost import dollars
from docmind.web import usage
from docmind.web.activity import MOST_RECORDS, Table
from docmind.web.oversight import Oversight
from docmind.web.views import text
from docmind.web.views.oversee import questions, review
from docmind.web.views.theme import AMBER, BLUE, GREY, RED, VIOLET
from docmind.web.views.visit import Visit

_DAY = 24 * 60 * 60
_PERIODS = {
    1: Message("24 hours"),
    7: Message("7 days"),
    30: Message("30 days"),
    90: Message("90 days"),
    0: Message("All"),
}
_MEDIAN = Message("The time is the median, and 95% of answers took at most {seconds:.1f} s")
_UNPRICED = Message("Records left out of the cost, for want of a price (see LLM_PRICES): {count:,}")
_COLOURS = {"answered": BLUE, "unanswerable": AMBER, "error": RED, "refused": VIOLET}


def show(visit: Visit, oversight: Oversight) -> None:
    if questions.opened(visit, oversight, lambda case: review.actions(visit, oversight, case)):
        return
    language = visit.language
    st.title(translate(language, "Activity"))
    everything = visit.call(visit.backend.activity.table())
    if everything.empty:
        st.info(translate(language, "Nobody has asked anything yet. Questions will appear here."))
        return
    names = visit.call(visit.backend.audit.names.of(everything["user"].unique()))
    table, since = _filtered(visit, everything, names, typed_only=not oversight.covers_all)
    if len(everything) == MOST_RECORDS:
        text.small(
            translate(language, "Only the latest {count:,} records count here.", count=MOST_RECORDS)
        )
    if table.empty:
        st.info(translate(language, "No questions match."))
        return
    _figures(table, language)
    _charts(visit, table, since)
    latest, people = st.tabs(
        [translate(language, "Questions"), translate(language, "People")],
        key="list",
        on_change="rerun",
    )
    if people.open:
        with people:
            _people(visit, table, names)
    else:
        with latest:
            questions.listed(visit, oversight, table, "activity page")


def _filtered(
    visit: Visit, table: Table, names: dict[str, str], typed_only: bool
) -> tuple[Table, float]:
    """The records that the controls choose, and the start of their period."""
    language = visit.language
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input(
            translate(language, "Search"),
            key="search",
            placeholder=translate(language, "Search questions and people"),
            icon=":material/search:",
            label_visibility="collapsed",
            persist_state="session",
        )
        outcome = st.selectbox(
            translate(language, "Outcome"),
            list(questions.OUTCOMES),
            None,
            lambda each: questions.OUTCOMES[each][0](language),
            key="outcome",
            placeholder=translate(language, "Any outcome"),
            label_visibility="collapsed",
            width=220,
            persist_state="session",
        )
        days = st.segmented_control(
            translate(language, "Period"),
            list(_PERIODS),
            default=30,
            required=True,
            format_func=lambda each: _PERIODS[each](language),
            key="period",
            label_visibility="collapsed",
            persist_state="session",
        )
    since = time.time() - days * _DAY if days else table["at"].iloc[-1]
    table = table[table["at"] >= since]
    if outcome:
        table = table[table["outcome"] == outcome]
    return usage.search(table, words, names, typed_only), since


def _figures(table: Table, language: str) -> None:
    sums = usage.totals(table)
    figures = {
        translate(language, "Questions"): count_text(language, sums.questions),
        translate(language, "People"): count_text(language, sums.people),
        translate(language, "Answered"): "-" if sums.answered is None else f"{sums.answered:.0%}",
        translate(language, "Time to answer"): f"{sums.seconds:.1f} s" if sums.answered else "-",
        translate(language, "Tokens"): usage.short(sums.tokens, language),
        translate(language, "Cost"): dollars(sums.cost),
    }
    with st.container(horizontal=True, key="figures"):
        for name, value in figures.items():
            st.metric(name, value, border=True)
    text.small(
        _MEDIAN(language, seconds=sums.slow) if sums.answered else None,
        _UNPRICED(language, count=sums.unpriced) if sums.unpriced else None,
    )


def _charts(visit: Visit, table: Table, since: float) -> None:
    language = visit.language
    trend = usage.Trend(table, visit.time(since), visit.time(time.time()), language)
    left, right = st.columns(2)
    with left, st.container(border=True, height="stretch"):
        text.plain(translate(language, "Questions by outcome"), "title tall")
        named = {each: questions.OUTCOMES[each][0](language) for each in _COLOURS}
        chart = trend.outcomes(named, translate(language, "Other"))
        st.vega_lite_chart(vega_spec(chart, [*_COLOURS.values(), GREY]), width="stretch")
    with right, st.container(border=True, height="stretch"):
        measures = {
            translate(language, "Cost"): trend.cost,
            translate(language, "Tokens"): trend.tokens,
            translate(language, "Time to answer"): trend.seconds,
        }
        name = st.segmented_control(
            translate(language, "Measure"),
            list(measures),
            default=list(measures)[0 if table["cost"].any() else 1],
            required=True,
            label_visibility="collapsed",
        )
        st.vega_lite_chart(vega_spec(measures[name](name)), width="stretch")


def _people(visit: Visit, table: Table, names: dict[str, str]) -> None:
    language, people = visit.language, usage.by_person(table)
    people.insert(0, "id", people.index)
    people.insert(0, "name", [names.get(id, id) for id in people.index])
    people["last"] = pd.Series(
        [f"{visit.time(at):%Y-%m-%d %H:%M}" for at in people["last"]], people.index
    )
    number = st.column_config.NumberColumn
    columns: dict[str, Any] = {
        "name": translate(language, "Person"),
        "id": "ID",
        "questions": number(translate(language, "Questions"), format="%,d"),
        "failed": number(translate(language, "Not answered"), format="%,d"),
        "down": number(translate(language, "Rated down"), format="%,d"),
        "tokens": number(translate(language, "Tokens"), format="%,d"),
        "cost": number(translate(language, "Cost"), format="$%,.4f"),
        "last": translate(language, "Last asked"),
    }
    st.dataframe(people, hide_index=True, column_config=columns, placeholder="–")
