"""The buttons under an answer. They are the bots' own, and the ingress decides what they do."""

import streamlit as st

from bots.buttons import actions_for, label_of
from bots.platform import DECISIONS, Action, Form
from bots.web.markup import label
from config.messages import Message, translate
from docmind.web.conversation import Conversation, Exchange
from docmind.web.views import answer, text
from docmind.web.views.visit import Visit

_RATINGS = {Action.UP: Message("Helpful"), Action.DOWN: Message("Not helpful")}
_FOR_ADMINS = (Action.VERIFY, Action.WITHDRAW)


def show(visit: Visit, conversation: Conversation, exchange: Exchange, is_last: bool) -> None:
    given, id, language = exchange.answer, exchange.asked.id, visit.language
    assert given
    actions = actions_for(given)
    is_open = is_last and not exchange.decided
    text.prose(exchange.decided or "")

    def press(action: Action) -> None:
        reply = visit.call(conversation.press(action, id))
        st.session_state["pressed"] = (id, action, reply)

    def button(action: Action, words: str, **style: str) -> None:
        st.button(words, key=f"{action} {id}", on_click=press, args=(action,), **style)  # type: ignore[arg-type]

    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        for action in (each for each in actions if each in DECISIONS and is_open):
            style = "primary" if action in (Action.RUN, Action.CONFIRM) else "secondary"
            button(action, label(label_of(action, given.language, given.options)), type=style)
        if Action.STEPS in actions:
            answer.tools(given, id, language)
        elif Action.SQL in actions:
            answer.sql(given)
        for action in (each for each in actions if each in _FOR_ADMINS and visit.viewer.is_admin):
            words = label_of(action, given.language)
            button(action, words, type="tertiary", icon=":material/verified:")
        if Action.UP in actions:
            st.space("stretch")
            for action, name in _RATINGS.items():
                style = "secondary" if exchange.rating == action else "tertiary"
                button(action, name(language), type=style, icon=f":material/thumb_{action}:")
    pressed_id, action, reply = st.session_state.get("pressed", (None, None, None))
    if pressed_id == id:
        del st.session_state["pressed"]
        if reply.form:
            st.dialog(label(reply.form.title))(_form)(visit, id, action, reply.form)
        elif action not in DECISIONS or is_open:  # or else the page shows what came of it
            text.prose(reply.text)


def _form(visit: Visit, id: str, action: Action, form: Form) -> None:
    with st.form(f"form {id}", border=False):
        words = st.text_area(label(form.label), form.draft, max_chars=form.most_chars)
        if st.form_submit_button(translate(visit.language, "Send"), type="primary"):
            user = visit.viewer.person.id
            reply = visit.call(visit.backend.ingress.submit_form(action, id, user, words))
            st.session_state["pressed"] = (id, action, reply)
            st.rerun()
