"""The forms in which an admin writes a note or a verified query, in Review and in Knowledge."""

from collections.abc import Callable, Coroutine
from typing import Any

import streamlit as st

from config.messages import Message, translate
from docmind.web.oversight import Oversight
from docmind.web.views import table, text
from docmind.web.views.visit import Visit
from graph.knowledge.notes import MOST_NOTE_CHARS, Note
from tools.results import Query
from tools.sql.errors import DatabaseUnavailable, QueryFailed

Then = Callable[[], Coroutine[Any, Any, None]]

_NAMES_HIDDEN = Message(
    "The note is saved, but it names something that this profile may not read, so it will not be "
    "used there. Reword it on the Knowledge page."
)


def note(
    visit: Visit,
    oversight: Oversight,
    profile: str,
    key: str,
    old: Note | None = None,
    then: Then | None = None,
) -> None:
    """`then` runs once the note is saved."""
    language, field = visit.language, f"note {profile} {key}"

    def save() -> None:
        if not (words := st.session_state[field]).strip():
            st.toast(translate(language, "Write the note first."))
            return
        usable = visit.call(oversight.teach(profile, words, old.id if old else None))
        if then:
            visit.call(then())
        saved = translate(language, "The note is saved, and applies from the next question.")
        st.toast(saved if usable else _NAMES_HIDDEN(language), duration="short" if usable else 20)

    with st.form(f"form {field}", clear_on_submit=old is None, border=False):
        st.text_area(
            translate(language, "Note"),
            old.text if old else "",
            key=field,
            max_chars=MOST_NOTE_CHARS,
            placeholder=translate(language, "For example: revenue leaves out test orders."),
        )
        st.form_submit_button(translate(language, "Save note"), on_click=save, type="primary")


def query(
    visit: Visit,
    oversight: Oversight,
    profile: str,
    key: str,
    question: str,
    draft: Query,
    *,
    replaces: str = "",
    then: Then | None = None,
) -> None:
    """Saving runs the query first, so that nothing is verified that the profile cannot run."""
    language, key, sources = visit.language, f"{profile} {key}", oversight.sources(profile)
    if not sources:
        st.info(translate(language, "This profile may query no database."))
        return
    with st.form(f"query {key}", border=False):
        about = translate(language, "The question, worded to stand alone")
        question = " ".join(st.text_input(about, question, key=f"asked {key}").split())
        source = draft.source if draft.source in sources else sources[0]
        if len(sources) > 1:
            about = translate(language, "Source")
            source = st.selectbox(about, sources, sources.index(source), key=f"source {key}")
        sql = st.text_area("SQL", draft.sql, height=160, key=f"sql {key}").strip()
        with st.container(horizontal=True):
            run = st.form_submit_button(translate(language, "Run"), icon=":material/play_arrow:")
            save = st.form_submit_button(translate(language, "Save as verified"), type="primary")
    if not (run or save):
        return
    if not (sql and (question or run)):
        st.warning(translate(language, "Fill in both the question and its SQL."))
        return
    # The title, formats and chart name the old query's columns, so they stay only with it.
    same = (sql, source) == (draft.sql.strip(), draft.source)
    query = draft if same else Query(sql=sql, source=source)
    try:
        patience = visit.backend.settings.sql_timeout_seconds + 30
        result = visit.call(oversight.run(profile, question, query), patience)
    except (QueryFailed, DatabaseUnavailable) as error:
        st.error(translate(language, "The query did not run, and nothing was saved."))
        text.code(str(error), None)
        return
    if save:
        visit.call(oversight.verify(profile, question, query, replaces))
        if then:
            visit.call(then())
        st.toast(translate(language, "Saved. This question now runs this SQL, with no model call."))
        st.rerun()
    table.show(result.model_copy(update={"display": query.display}), language)


def remove_button(key: str, remove: Callable[[], None], language: str) -> None:
    """It takes two presses, since nothing brings back what is removed."""
    with st.popover(translate(language, "Remove"), key=f"remove {key}"):
        sure = translate(language, "Remove for good")
        st.button(sure, key=f"remove for good {key}", on_click=remove, type="primary")
