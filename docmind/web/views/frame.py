"""What surrounds every view: the sign-in check, the navigation and the account menu."""

import logging
from functools import partial
from html import escape

import streamlit as st
from babel import Locale

from bots.web.markup import label
from config.messages import Language, Message, language_for, languages, translate
from docmind.web.guard import ASSETS, COOKIE, SIGN_IN
from docmind.web.oversight import Oversight
from docmind.web.views import ask
from docmind.web.views.oversee import activity, health, knowledge, review, schedules
from docmind.web.views.visit import SignedOut, Visit, shared_backend, viewer_of

log = logging.getLogger(__name__)

_FOR_ADMINS = (
    (activity, Message("Activity"), "monitoring"),
    (review, Message("Review"), "rate_review"),
    (knowledge, Message("Knowledge"), "menu_book"),
    (schedules, Message("Schedules and alerts"), "alarm"),
    (health, Message("Health"), "monitor_heart"),
)
_BROKE = Message(
    "Something went wrong on this page. Reload it. If that does not help, whoever runs DocMind can "
    "find the cause in its log."
)
_SLOW = Message("DocMind did not respond in time. Reload the page in a moment.")


def show() -> None:
    st.set_page_config("DocMind", str(ASSETS / "icon.svg"), layout="wide")
    st.html(ASSETS / "page.css")
    backend, session = shared_backend(), st.context.cookies.get(COOKIE, "")
    # Streamlit is told the pages before any error, or it would go on showing the earlier ones.
    try:
        viewer = viewer_of(backend, session)
    except SignedOut:
        st.navigation([st.Page(_signed_out)], position="hidden").run()
        return
    visit = Visit(backend, session, viewer, _language(viewer.person.language))
    language = visit.language
    st.logo(str(ASSETS / "logo.svg"), size="large", icon_image=str(ASSETS / "icon.svg"))
    asking = st.Page(
        partial(ask.show, visit),
        title=translate(language, "Ask"),
        icon=":material/forum:",
        url_path="ask",
        default=True,
    )
    pages = {"": [asking]}
    if viewer.is_admin:
        pages[translate(language, "Oversee")] = [
            st.Page(
                partial(view.show, visit, Oversight(backend, viewer)),
                title=title(language),
                icon=f":material/{icon}:",
                url_path=view.__name__.rpartition(".")[2],
            )
            for view, title, icon in _FOR_ADMINS
        ]
    page = st.navigation(pages, expanded=True)
    with st.sidebar:
        ask.threads(visit, asking)
        _account(visit)
    page.run()


def on_error(error: Exception) -> bool:
    """Takes the place of Streamlit's traceback."""
    if isinstance(error, SignedOut):
        _signed_out()
    else:
        log.error("the page failed", exc_info=error)
        st.error((_SLOW if isinstance(error, TimeoutError) else _BROKE)(_language()))
    return True


def _language(chosen: str = "") -> Language:
    preferred = language_for(f"{chosen},{st.context.locale or ''}")
    return shared_backend().settings.file.language or preferred or "en"


def _signed_out() -> None:
    language = _language()
    st.header(translate(language, "You are signed out"))
    st.html(f'<a href="{SIGN_IN}">{escape(translate(language, "Sign in again"))}</a>')


def _account(visit: Visit) -> None:
    person, language, sign_ins = visit.viewer.person, visit.language, visit.backend.sign_ins

    def set_language() -> None:
        changed = person.model_copy(update={"language": st.session_state["language"]})
        visit.call(sign_ins.update(visit.session, changed))

    st.space("small")
    with st.popover(label(person.name or person.id), icon=":material/person:", width="stretch"):
        profile = visit.viewer.profile
        about = translate(language, "Profile: {name}", name=profile) if profile else ""
        st.caption(label(" · ".join(filter(None, [person.id, about]))))
        st.selectbox(
            translate(language, "Language"),
            languages(),
            languages().index(language),
            format_func=lambda code: Locale.parse(code).display_name or code,
            key="language",
            on_change=set_language,
            disabled=bool(visit.backend.settings.file.language),
        )
        st.button(
            translate(language, "Sign out"),
            icon=":material/logout:",
            on_click=lambda: visit.call(sign_ins.end(visit.session)),
        )
