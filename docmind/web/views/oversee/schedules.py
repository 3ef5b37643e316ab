"""The Schedules and alerts page."""

import uuid

import streamlit as st

from config.messages import Message, translate
from docmind.schedules.commands import LAST_RUN
from docmind.storage.schedules import Schedules, Status
from docmind.web.oversight import Oversight
from docmind.web.views import text
from docmind.web.views.oversee import editors
from docmind.web.views.visit import Visit

_NONE = Message(
    "Nothing is scheduled. After an answer, anyone can say, for example: “post this every Monday "
    "at 9”, or “tell me if this drops below 50”."
)


def show(visit: Visit, oversight: Oversight) -> None:
    st.title(translate(visit.language, "Schedules and alerts"))
    schedules = Schedules(visit.backend.redis)
    if not (statuses := visit.call(schedules.statuses(None))):
        st.info(_NONE(visit.language))
    owners = [each.schedule.request.question.asker for each in statuses]
    names = visit.call(visit.backend.audit.names.of(owners))
    for status, owner in zip(statuses, owners, strict=True):
        _card(visit, oversight, schedules, status, names.get(owner, owner))


def _card(
    visit: Visit, oversight: Oversight, schedules: Schedules, status: Status, owner: str
) -> None:
    language, (schedule, next_run, last_run) = visit.language, status
    id, plan, question = schedule.id, schedule.plan, schedule.request.question

    def run_now() -> None:
        visit.call(schedules.run_now(schedule, visit.backend.inbox, uuid.uuid4().hex))
        st.toast(translate(language, "One run is queued."))

    def when(at: float) -> str:
        return f"{visit.time(at):%Y-%m-%d %H:%M %Z}"

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(key=f"about {id}", gap="xxsmall"):
            # The model wrote the title and the condition after it had read the rows.
            if covered := visit.call(oversight.covers(schedule.request)):
                text.plain(plan.question, "title")
                text.prose(plan.describe(language))
            else:
                text.plain(
                    translate(language, "A schedule under rights that you do not have"), "title"
                )
                text.plain(plan.timing.describe(language))
            text.small(owner, question.place if question.place != question.asker else None, id)
            last = last_run and when(last_run.at)
            # Whether an alert holds tells of its rows.
            if last_run and (covered or last_run.outcome in ("posted", "failed")):
                last = f"{last} ({LAST_RUN[last_run.outcome](language)})"
            text.small(
                translate(language, "Next run: {time}", time=when(next_run))
                if next_run
                else translate(language, "Paused"),
                translate(language, "Last run: {time}", time=last)
                if last
                else translate(language, "It has not run yet"),
            )
        st.button(translate(language, "Run now"), key=f"run {id}", on_click=run_now)
        st.button(
            translate(language, "Pause") if next_run else translate(language, "Resume"),
            key=f"pause {id}",
            on_click=lambda: visit.call(
                schedules.pause(id) if next_run else schedules.resume(schedule)
            ),
        )
        editors.remove_button(id, lambda: visit.call(schedules.remove(id)), language)
