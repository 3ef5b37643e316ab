"""The Knowledge page: what one profile's answers rest on, besides the data."""

from functools import partial

import streamlit as st

from bots.web.markup import label
from config.messages import translate
from docmind.web.oversight import Oversight
from docmind.web.views import text
from docmind.web.views.oversee import editors
from docmind.web.views.visit import Visit
from graph.knowledge.verified import VerifiedQuery
from tools.results import Query
from tools.text import shorten

_MOST_LISTED = 25


def show(visit: Visit, oversight: Oversight) -> None:
    language, profiles = visit.language, oversight.profiles
    st.title(translate(language, "Knowledge"))
    if not profiles:
        st.info(translate(language, "Knowledge belongs to a profile, and you have none."))
        return
    with st.container(horizontal=True):
        words = st.text_input(
            translate(language, "Search"),
            placeholder=translate(language, "Search"),
            icon=":material/search:",
            label_visibility="collapsed",
        ).strip()
        profile = profiles[0]
        if len(profiles) > 1:
            profile = st.selectbox(
                translate(language, "Profile"),
                profiles,
                format_func=lambda name: (
                    translate(language, "Profile: {name}", name=name)
                    if name
                    else translate(language, "Outside any profile")
                ),
                label_visibility="collapsed",
                width=260,
            )
    parts = {
        translate(language, "Notes"): _notes,
        translate(language, "Verified queries"): _verified,
        translate(language, "Glossary"): _glossary,
        translate(language, "Metrics"): _metrics,
        translate(language, "Documents"): _documents,
    }
    for tab, part in zip(
        st.tabs(list(parts), key="part", on_change="rerun"), parts.values(), strict=True
    ):
        if tab.open:
            with tab:
                part(visit, oversight, profile, words)


def _has(words: str, *texts: str) -> bool:
    whole = " ".join(texts).casefold()
    return all(word in whole for word in words.casefold().split())


def _rest(count: int, language: str) -> None:
    if not count:
        text.small(translate(language, "Nothing here yet, or nothing that matches."))
    elif count > _MOST_LISTED:
        more = count - _MOST_LISTED
        text.small(translate(language, "Search to find the other {count:,}.", count=more))


def _notes(visit: Visit, oversight: Oversight, profile: str, words: str) -> None:
    language, store = visit.language, oversight.knowledge(profile).notes
    with st.expander(translate(language, "Add a note"), icon=":material/add:"):
        editors.note(visit, oversight, profile, "new")
    notes = [each for each in visit.call(store.notes())[::-1] if _has(words, each.text, each.id)]
    names = visit.call(visit.backend.audit.names.of(each.by for each in notes))

    def remove(id: str) -> None:
        visit.call(store.remove(id))

    for note in notes[:_MOST_LISTED]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(key=f"about {note.id}", gap=None):
                text.plain(note.text)
                text.small(names.get(note.by, note.by), f"{visit.time(note.at):%Y-%m-%d}", note.id)
            with st.popover(translate(language, "Edit"), key=f"edit {note.id}"):
                editors.note(visit, oversight, profile, note.id, old=note)
            editors.remove_button(note.id, partial(remove, note.id), language)
    _rest(len(notes), language)


def _verified(visit: Visit, oversight: Oversight, profile: str, words: str) -> None:
    language, knowledge = visit.language, oversight.knowledge(profile)
    with st.expander(translate(language, "Add a verified query"), icon=":material/add:"):
        editors.query(visit, oversight, profile, "new", "", Query(sql=""))
    store = visit.call(knowledge.verified())
    found = [
        each for each in visit.call(store.all()).values() if _has(words, each.question, each.sql)
    ]

    def remove(query: VerifiedQuery) -> None:
        visit.call(store.withdraw(query.question))

    names = visit.call(visit.backend.audit.names.of(each.by for each in found))
    own = oversight.knowledge(visit.viewer.profile or "").visibility
    for each in sorted(found, key=lambda each: each.question)[:_MOST_LISTED]:
        # One that goes to every profile may name what this admin's own rights hide.
        shared = each.for_everyone or not each.by
        if shared and own.narrows and not visit.call(own.would_run(each.query)):
            continue
        with st.expander(label(shorten(each.question, 200))):
            day = f"{visit.time(each.at):%Y-%m-%d}" if each.at else None
            text.small(names.get(each.by, each.by) or "docmind.toml", day, each.source)
            if each.by and not each.inputs:
                asked = each.question
                editors.query(
                    visit, oversight, profile, f"of {asked}", asked, each.query, replaces=asked
                )
            else:
                for step in each.chain():
                    text.code(step.sql)
            if each.by:
                editors.remove_button(each.question, partial(remove, each), language)
    _rest(len(found), language)


def _glossary(visit: Visit, oversight: Oversight, profile: str, words: str) -> None:
    language, knowledge = visit.language, oversight.knowledge(profile)
    st.caption(translate(language, "These come from docmind.toml. Edit them there."))
    file, hidden = visit.call(knowledge.file.current()), visit.call(knowledge.visibility.hidden())
    written = [file.instructions, file.profiles[profile].instructions if profile else ""]
    if hidden and (instructions := hidden.without("\n".join(written))[0]):
        with st.container(border=True):
            text.plain(translate(language, "Instructions"), "title")
            text.plain(instructions)
    terms = [each for each in visit.call(knowledge.standing()).terms if _has(words, each.line)]
    for term in terms[:_MOST_LISTED]:
        with st.container(key=f"row {term.names[0]}", gap=None):
            text.plain(" · ".join(term.names), "title")
            text.plain(term.text)
    _rest(len(terms), language)


def _metrics(visit: Visit, oversight: Oversight, profile: str, words: str) -> None:
    language = visit.language
    st.caption(translate(language, "These come from your dbt project. Edit them there."))
    every = {name: each.metric for name, each in visit.call(oversight.metrics(profile)).items()}
    found = [
        name for name, each in every.items() if _has(words, name, each.label, each.description)
    ]
    for name in found[:_MOST_LISTED]:
        metric = every[name]
        with st.container(key=f"row {name}", gap=None):
            text.plain(metric.label or name, "title")
            text.plain(metric.description)
            by = translate(language, "by {names}", names=shorten(", ".join(metric.group_by), 400))
            text.small(name, metric.kind, by if metric.group_by else None)
    _rest(len(found), language)


def _documents(visit: Visit, oversight: Oversight, profile: str, words: str) -> None:
    language = visit.language
    files = [each for each in visit.call(oversight.documents(profile)) if _has(words, each.file)]
    for file in files[:_MOST_LISTED]:
        box = st.expander(
            label(file.file),
            key=f"file {file.key}",
            on_change="rerun",
            icon=":material/description:",
        )
        if box.open:
            with box, st.container(height=420, border=False):
                text.small(file.problem, *file.warnings)
                passages = visit.call(visit.backend.services.library.passages(file))
                text.plain(
                    "\n\n".join(f"[{p.place}]\n{p.text}" if p.place else p.text for p in passages)
                )
    _rest(len(files), language)
