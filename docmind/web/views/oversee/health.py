"""The Health page: the queue, the processes, the sources and the doctor's checks."""

import streamlit as st

from config.checks import Check
from config.messages import count_text, translate
from docmind.queue.processes import live_processes
from docmind.web.oversight import Oversight
from docmind.web.views import text
from docmind.web.views.visit import Visit

_REFRESH_SECONDS = 5
_CHECK_SECONDS = 300
_MARKS = {
    "ok": ":green[:material/check_circle:]",
    "warning": ":orange[:material/warning:]",
    "failure": ":red[:material/error:]",
}


def show(visit: Visit, oversight: Oversight) -> None:
    language = visit.language
    st.title(translate(language, "Health"))
    _now(visit)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(translate(language, "Checks"))
        again = st.button(translate(language, "Check again"), icon=":material/refresh:")
    # They call the model and every platform, so they do not run again on each click.
    if again or "checks" not in st.session_state:
        with st.spinner(translate(language, "Running the checks of docmind doctor…")):
            checks = visit.call(oversight.checks(language), _CHECK_SECONDS)
            st.session_state["checks"] = checks
    ranked = sorted(
        st.session_state["checks"], key=lambda each: 2 if not each.fix else each.warning
    )
    for number, check in enumerate(ranked):
        _line(f"check {number}", check)


@st.fragment(run_every=_REFRESH_SECONDS)
def _now(visit: Visit) -> None:
    language, backend = visit.language, visit.backend
    processes = visit.call(live_processes(backend.redis))
    waiting, oldest = visit.call(backend.inbox.backlog())
    sources = visit.call(backend.source_states())
    workers, reachable = sum(each.worker for each in processes), sum(sources.values())
    with st.container(horizontal=True, key="figures"):
        st.metric(translate(language, "Workers"), workers, border=True)
        st.metric(
            translate(language, "Questions in the queue"),
            count_text(language, waiting),
            border=True,
        )
        st.metric(
            translate(language, "Longest wait"),
            translate(language, "{count} s", count=count_text(language, oldest)),
            border=True,
        )
        st.metric(
            translate(language, "Sources reachable"), f"{reachable} / {len(sources)}", border=True
        )
    if not workers:
        st.error(translate(language, "No worker is running. Start `docmind serve --role worker`."))
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader(translate(language, "Sources"))
        for name, is_up in sources.items():
            engine = backend.services.sources.databases[name].source.dialect.name
            away = None if is_up else translate(language, "I cannot reach this source just now.")
            _line(f"source {name}", Check(name=name, found=engine, fix=away))
    with right:
        st.subheader(translate(language, "Processes"))
        for number, each in enumerate(processes):
            jobs = [*each.gateways, *[translate(language, "worker")] * each.worker]
            since = translate(
                language, "since {time:%Y-%m-%d %H:%M}", time=visit.time(each.started)
            )
            found = " · ".join(filter(None, [", ".join(jobs), since]))
            _line(f"process {number}", Check(name=f"{each.host} ({each.pid})", found=found))


def _line(key: str, check: Check) -> None:
    state = "ok" if check.fix is None else "warning" if check.warning else "failure"
    with st.container(key=f"row {key}", horizontal=True):
        st.markdown(_MARKS[state], width="content")
        with st.container(gap=None):
            text.plain(f"{check.name}: {check.found}")
            if check.fix:
                text.small(check.fix)
