"""A list of audited questions, and the page of one of them. Activity and Review share both."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from bots.web.markup import label
from config.messages import Message, translate
from docmind.audit.cost import dollars
from docmind.audit.entry import AuditRecord
from docmind.web.activity import Table
from docmind.web.oversight import OverseenQuestion, Oversight
from docmind.web.views import answer, text
from docmind.web.views.visit import Visit
from tools.text import shorten

QUESTION = "question"  # the URL's parameter

OUTCOMES = {
    "answered": (Message("Answered"), "blue"),
    "unanswerable": (Message("The data cannot answer"), "orange"),
    "error": (Message("Error"), "red"),
    "refused": (Message("Refused"), "violet"),
    "command": (Message("Command"), "gray"),
    "paused": (Message("Asked for approval"), "gray"),
    "cancelled": (Message("Cancelled"), "gray"),
    "stopped": (Message("Stopped"), "gray"),
    "skipped": (Message("Nothing to post"), "gray"),
}
_PAGE = 15


def listed(visit: Visit, oversight: Oversight, table: Table, key: str) -> None:
    """One page of the table's questions, each of which opens."""
    language, pages = visit.language, max(-(-len(table) // _PAGE), 1)
    page = min(st.session_state.get(key, 0), pages - 1)
    ids = list(table.index[page * _PAGE : (page + 1) * _PAGE])
    for record in visit.call(oversight.records(ids)):
        entry = record.entry
        with st.container(key=f"row {record.id}", gap=None):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(
                    label(shorten(entry.question, 160) or "…"),
                    key=f"open {record.id}",
                    on_click=partial(st.query_params.update, {QUESTION: record.id}),
                    type="tertiary",
                    width="stretch",
                )
                st.markdown(_badges(record, language), width="content")
            _facts(visit, record)
            for reason in record.marks.reasons.values():
                text.plain(shorten(reason, 300), "small quote")
    if pages > 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            steps = {translate(language, "Newer"): page - 1, translate(language, "Older"): page + 1}
            for words, to in steps.items():
                turn = partial(st.session_state.update, {key: to})
                st.button(words, key=f"{key} {words}", on_click=turn, disabled=not 0 <= to < pages)
            text.small(
                translate(language, "Page {page:,} of {pages:,}", page=page + 1, pages=pages)
            )


def opened(visit: Visit, oversight: Oversight, actions: Callable[[OverseenQuestion], None]) -> bool:
    """Shows the question that the URL names. False if it names none."""
    if not (id := st.query_params.get(QUESTION)):
        return False
    language = visit.language
    back = translate(language, "Back")
    st.button(back, icon=":material/arrow_back:", on_click=st.query_params.clear, type="tertiary")
    if (case := visit.call(oversight.case(id))) is None:
        st.info(translate(language, "The audit log has no such question."))
        return True
    entry, marks = case.record.entry, case.record.marks
    for earlier in case.earlier:
        text.small(translate(language, "Asked before: {question}", question=earlier))
    text.plain(entry.question, "heading")
    st.markdown(_badges(case.record, language))
    _facts(visit, case.record, in_full=True)
    names = visit.call(visit.backend.audit.names.of(marks.reasons))
    for user, reason in marks.reasons.items():
        text.plain(f"{names.get(user, user)}: {reason}", "quote")
    if entry.reason:
        text.prose(entry.reason)
    if case.withheld:
        st.info(case.withheld(language), icon=":material/lock:")
    elif case.answer or entry.calls:
        _answer(case, language)
    actions(case)
    return True


def _answer(case: OverseenQuestion, language: str) -> None:
    if case.answer:
        with st.container(border=True):
            answer.show(case.answer, case.record.id, language)
            if case.answer.steps:
                with st.container(horizontal=True):
                    answer.tools(case.answer, case.record.id, language)
    elif case.record.entry.outcome != "command":
        text.small(translate(language, "The answer is no longer kept."))
    for call in case.record.entry.calls:
        rows = translate(language, "{count:,} rows", count=call.rows) if call.rows else None
        text.small(call.tool, call.source, call.outcome, call.reason, rows, f"{call.seconds:.2f} s")
        text.code(call.input, "sql" if call.source else None)


def _badges(record: AuditRecord, language: str) -> str:
    ratings = list(record.marks.ratings.values())
    words, colour = OUTCOMES[record.entry.outcome]
    up, down = ratings.count("up"), ratings.count("down")
    badges = {
        f":red-badge[:material/thumb_down: {down}]": down,
        f":green-badge[:material/thumb_up: {up}]": up,
        f":orange-badge[{translate(language, 'Marked numbers')}]": record.entry.unverified,
        f":red-badge[{translate(language, 'Not delivered')}]": record.marks.undelivered,
        f":{colour}-badge[{words(language)}]": True,
    }
    return " ".join(badge for badge, applies in badges.items() if applies)


def _facts(visit: Visit, record: AuditRecord, in_full: bool = False) -> None:
    entry, language = record.entry, visit.language
    tokens = entry.tokens_in + entry.tokens_out
    more = [entry.user if entry.name else None, entry.place if entry.place != entry.user else None]
    text.small(
        entry.name or entry.user,
        *(more if in_full else ()),
        f"{visit.time(entry.at):%Y-%m-%d %H:%M}",
        translate(language, "scheduled") if entry.schedule else None,
        entry.profile,
        f"{entry.seconds:.1f} s",
        translate(language, "{count:,} tokens", count=tokens) if tokens else None,
        dollars(entry.cost) if entry.cost else None,
    )
