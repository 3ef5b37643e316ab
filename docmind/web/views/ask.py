"""The Ask page. Redis holds the conversation and the URL its key, so a reload changes nothing."""

import re
import secrets
import time
from functools import partial
from typing import Literal

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from bots.platform import Action, Attachment
from bots.web.markup import label
from bots.web.transcripts import Asked
from config.messages import translate
from docmind.web.conversation import Conversation, Exchange
from docmind.web.examples import examples_for
from docmind.web.views import answer, buttons, text
from docmind.web.views.visit import Visit

_THREAD = "thread"  # the URL's parameter
_KEY = re.compile(r"[0-9a-f]{24}")
_POLL_SECONDS = 0.5
_UNTAKEN_SECONDS = 5  # a worker would have posted a status line by then
_TURNS, _THREADS = 10, 15  # shown at first; a button shows more


def show(visit: Visit) -> None:
    language = visit.language
    if visit.viewer.profile is None:
        st.title(translate(language, "Ask"))
        text.prose(visit.viewer.denial)
        return
    key = st.query_params.get(_THREAD, "")
    conversation = Conversation(visit.backend, visit.viewer, key)
    most = st.session_state.get(f"turns {key}", _TURNS)
    exchanges, earlier = visit.call(conversation.exchanges(most)) if key else ([], 0)
    with st.container(key="ask"):
        if not exchanges:
            _welcome(visit, missing=bool(key))
        if earlier:
            more = partial(st.session_state.update, {f"turns {key}": most + 2 * _TURNS})
            st.button(translate(language, "Show earlier questions"), on_click=more, type="tertiary")
        for exchange in exchanges:
            _said(exchange.asked, language)
            with st.container(key=f"turn {exchange.asked.id}"):
                if exchange.answer is None:
                    _progress(visit, conversation, exchange.asked)
                else:
                    _answer(visit, conversation, exchange, is_last=exchange is exchanges[-1])
    st.chat_input(
        translate(language, "Ask a follow-up")
        if exchanges
        else translate(language, "Ask about your data"),
        key="question",
        accept_file="multiple",
        on_submit=partial(_submit, visit),
    )


def threads(visit: Visit, page: StreamlitPage) -> None:
    """The sidebar's list of the person's own conversations."""
    language, most = visit.language, st.session_state.get("threads shown", _THREADS)
    titles = visit.call(visit.backend.transcripts.titles(visit.viewer.person.id, most + 1))
    new = translate(language, "New conversation")
    if st.button(new, icon=":material/add:", type="primary", width="stretch"):
        st.switch_page(page)
    if titles:
        st.caption(translate(language, "Your conversations"))
    with st.container(key="threads"):
        for key, title in list(titles.items())[:most]:
            is_open = key == st.query_params.get(_THREAD)
            style: Literal["secondary", "tertiary"] = "secondary" if is_open else "tertiary"
            if st.button(label(title), key=f"open {key}", type=style, width="stretch"):
                st.switch_page(page, query_params={_THREAD: key})
        if len(titles) > most:
            more = partial(st.session_state.update, {"threads shown": 2 * most})
            st.button(translate(language, "Show more"), on_click=more, type="tertiary")


def _welcome(visit: Visit, missing: bool) -> None:
    language = visit.language
    if missing:
        st.info(translate(language, "You have no conversation at this address."))
    st.space("large")
    st.title(translate(language, "What would you like to know?"))
    st.caption(
        translate(
            language,
            "Ask in plain words, or attach a spreadsheet. Tables and charts come from the real "
            "rows, and each answer shows its SQL.",
        )
    )
    examples = visit.call(examples_for(visit.backend, visit.viewer, language))
    with st.container(key="examples"):
        for first in range(0, len(examples), 2):
            for column, example in zip(st.columns(2), examples[first : first + 2], strict=False):
                ask = partial(_ask, visit, example, [])
                column.button(label(example), on_click=ask, width="stretch")


def _submit(visit: Visit) -> None:
    given = st.session_state["question"]
    files = [Attachment(name=file.name, content=file.getvalue()) for file in given.files]
    if given.text.strip() or files:
        _ask(visit, given.text, files)


def _ask(visit: Visit, question: str, files: list[Attachment]) -> None:
    if not _KEY.fullmatch(key := st.query_params.get(_THREAD, "")):
        key = st.query_params[_THREAD] = secrets.token_hex(12)
    visit.call(Conversation(visit.backend, visit.viewer, key).ask(question, files))


def _said(asked: Asked, language: str) -> None:
    if asked.yes is not None:
        said = translate(language, "Yes, go ahead") if asked.yes else translate(language, "Cancel")
    else:
        scheduled = translate(language, "Scheduled:") + " " if asked.scheduled else ""
        said = "\n".join([*(f"[{name}]" for name in asked.files), scheduled + asked.text])
    text.plain(said.strip(), "said")


@st.fragment(run_every=_POLL_SECONDS)
def _progress(visit: Visit, conversation: Conversation, asked: Asked) -> None:
    question_id = asked.id
    if (status := visit.call(conversation.progress(question_id))) is None:
        st.rerun()
    if not status and time.time() - asked.at > _UNTAKEN_SECONDS:
        status = translate(visit.language, "Waiting for its turn…")

    def stop() -> None:
        visit.call(conversation.press(Action.STOP, question_id))

    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain(status or translate(visit.language, "Thinking…"), "small working")
        st.button(
            translate(visit.language, "Stop"),
            key=f"stop {question_id}",
            icon=":material/stop_circle:",
            on_click=stop,
        )


def _answer(visit: Visit, conversation: Conversation, exchange: Exchange, is_last: bool) -> None:
    assert exchange.answer
    key = exchange.asked.id
    answer.show(exchange.answer, key, visit.language, expired=exchange.expired)
    if not exchange.expired:
        buttons.show(visit, conversation, exchange, is_last)
