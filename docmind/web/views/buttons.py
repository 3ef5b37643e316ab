"""The buttons under an answer. They are the bots' own, and the ingress decides what they do."""

import streamlit as st

from bots.buttons import actions_for, label_of
from bots.platform import OPTIONS, Action
from bots.web.markup import label
from docmind.web.conversation import Conversation, Exchange
from docmind.web.views import answer, text
from docmind.web.views.visit import Visit

_DECISIONS = (Action.RUN, Action.CONFIRM, Action.CANCEL, *OPTIONS)
_FOR_ADMINS = (Action.VERIFY, Action.WITHDRAW)


def show(visit: Visit, conversation: Conversation, exchange: Exchange, is_last: bool) -> None:
    given, id, language = exchange.answer, exchange.asked.id, visit.language
    assert given
    actions = actions_for(given)

    def press(action: Action) -> None:
        reply = visit.call(conversation.press(action, id))
        st.session_state["pressed"] = (id, action, reply)

    def button(action: Action, words: str, **style: str) -> None:
        st.button(words, key=f"{action} {id}", on_click=press, args=(action,), **style)  # type: ignore[arg-type]

    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        for action in (each for each in actions if each in _DECISIONS and is_last):
            style = "primary" if action in (Action.RUN, Action.CONFIRM) else "secondary"
            button(action, label(label_of(action, given.language, given.options)), type=style)
        if Action.STEPS in actions:
            answer.tools(given, id, language)
        for action in (each for each in actions if each in _FOR_ADMINS and visit.viewer.is_admin):
            words = label_of(action, given.language)
            button(action, words, type="tertiary", icon=":material/verified:")
        if Action.UP in actions:
            st.space("stretch")
            for action in (Action.UP, Action.DOWN):
                style = "secondary" if exchange.rating == action else "tertiary"
                button(action, label_of(action, given.language), type=style)
    pressed_id, action, reply = st.session_state.get("pressed", (None, None, None))
    if pressed_id == id:
        del st.session_state["pressed"]
        if not (reply.ends_pause and not is_last):  # then the next turn shows what came of it
            text.prose(reply.text)
