"""The Review page: what failed people, and the two ways to mend it."""

from functools import partial

import streamlit as st

from bots.web.markup import label
from config.messages import Message, translate
from docmind.web.activity import among
from docmind.web.oversight import OverseenQuestion, Oversight
from docmind.web.views import text
from docmind.web.views.oversee import editors, questions
from docmind.web.views.visit import Visit
from graph.answer import Proposal
from graph.knowledge.notes import Note
from tools.results import Query

_KINDS = {
    "all": Message("All"),
    "down": Message("Rated down"),
    "error": Message("Errors"),
    "unverified": Message("Marked numbers"),
    "unanswerable": Message("The data cannot answer"),
    "done": Message("Done"),
}


def show(visit: Visit, oversight: Oversight) -> None:
    if questions.opened(visit, oversight, partial(actions, visit, oversight)):
        return
    language = visit.language
    st.title(translate(language, "Review"))
    st.caption(translate(language, "Questions that went wrong. Open one to teach DocMind."))
    _proposals(visit, oversight)
    table = visit.call(visit.backend.activity.table())
    is_done = among(table.index, visit.call(oversight.reviewed()))
    faults = {
        "down": table["down"] > 0,
        "error": (table["outcome"] == "error") | (table["undelivered"] > 0),
        "unverified": table["unverified"] > 0,
        "unanswerable": table["outcome"] == "unanswerable",
    }
    chosen = {kind: rows & ~is_done for kind, rows in faults.items()}
    chosen |= {"all": sum(chosen.values()) > 0, "done": is_done}
    kind = st.pills(
        translate(language, "Kind"),
        list(_KINDS),
        default="all",
        required=True,
        format_func=lambda each: f"{_KINDS[each](language)} · {chosen[each].sum():,}",
        key="kind",
        label_visibility="collapsed",
        persist_state="session",
    )
    if chosen[kind].any():
        questions.listed(visit, oversight, table[chosen[kind]], f"review page {kind}")
    else:
        st.info(translate(language, "No questions to review here."))


def actions(visit: Visit, oversight: Oversight, case: OverseenQuestion) -> None:
    """What an admin can do about one question."""
    language, id, entry = visit.language, case.record.id, case.record.entry
    if entry.profile in oversight.profiles and not case.withheld and entry.outcome != "command":
        assert entry.profile is not None
        st.subheader(translate(language, "Teach DocMind"))
        done = partial(oversight.mark_reviewed, id)
        note, query = st.tabs(
            [translate(language, "Teach a note"), translate(language, "Correct the query")]
        )
        with note:
            editors.note(visit, oversight, entry.profile, id, then=done)
        with query:
            calls = [
                call for call in entry.calls if call.source in oversight.sources(entry.profile)
            ]
            tried = [Query(sql=call.input, source=call.source or "") for call in calls]
            ran = (
                [each.query for each in case.answer.results if not each.inputs]
                if case.answer
                else []
            )
            draft = (ran or tried or [Query(sql="")])[-1]
            # Saved alone, "and by month?" would run this SQL whatever it followed.
            asked = " ".join([*case.earlier, entry.question])
            editors.query(visit, oversight, entry.profile, id, asked, draft, then=done)
    is_done = id in visit.call(oversight.reviewed())
    st.button(
        translate(language, "Reopen") if is_done else translate(language, "Mark as done"),
        icon=":material/undo:" if is_done else ":material/check:",
        on_click=lambda: visit.call(oversight.mark_reviewed(id, not is_done)),
    )


def _proposals(visit: Visit, oversight: Oversight) -> None:
    waiting = [
        (profile, note)
        for profile in oversight.profiles
        for note in visit.call(oversight.knowledge(profile).notes.proposals())
    ]
    if waiting:
        st.subheader(translate(visit.language, "Proposed notes"))
        names = visit.call(visit.backend.audit.names.of(note.by for _, note in waiting))
        for profile, note in waiting:
            _proposal(visit, oversight, profile, note, names.get(note.by, note.by))
        st.subheader(translate(visit.language, "Questions"))


def _proposal(visit: Visit, oversight: Oversight, profile: str, note: Note, by: str) -> None:
    language, teaching = visit.language, visit.backend.services.teaching

    def decide(accept: bool) -> None:
        proposal = Proposal(profile=profile, id=note.id)
        outcome = visit.call(teaching.decide(proposal, visit.viewer.person.id, accept))
        st.toast(label(outcome(language).replace("`", "")))

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(key=f"about {profile} {note.id}", gap=None):
            text.plain(note.text)
            text.small(by, f"{visit.time(note.at):%Y-%m-%d %H:%M}", profile)
            notes = oversight.knowledge(profile).notes
            if note.replaces and (old := visit.call(notes.get(note.replaces))):
                text.small(translate(language, "It replaces: {text}", text=old.text))
        key = f"{profile} {note.id}"
        accept, reject = translate(language, "Accept"), translate(language, "Reject")
        st.button(accept, key=f"accept {key}", on_click=decide, args=(True,), type="primary")
        st.button(reject, key=f"reject {key}", on_click=decide, args=(False,))
