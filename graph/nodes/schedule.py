"""Proposes to post the thread's last rows regularly, and after a yes saves that."""

import hashlib
import time
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from langgraph.runtime import Runtime

from config.messages import Message
from graph import notices
from graph.answer import Step
from graph.context.history import History
from graph.nodes.confirm import paused
from graph.question import Rerun
from graph.schedule import Plan, TooManySchedules
from graph.state import State, Update, Watcher, question_of
from graph.timing.request import Wanted, schedule_request
from tools.results import ResultStore

_PROPOSAL = Message(
    "Shall I post this {when}? The first run would be on {first}. Each run repeats:\n{sql}"
)
_SCHEDULED = Message(
    "I will post this {when}. `schedules` lists it, and `schedules remove {id}` ends it."
)
_NOTHING_TO_SCHEDULE = Message(
    "There is nothing to post yet. Ask a question about the data first, then ask for the "
    "schedule in the same thread."
)
_CANNOT_POST_HERE = Message(
    "I cannot post here on a schedule. Ask in a Slack or Discord channel that I am in."
)
_TOO_MANY_SCHEDULES = Message(
    "This place already has {limit} schedules. Send `schedules`, and remove one first."
)


@dataclass(frozen=True)
class ProposeSchedule:
    results: ResultStore
    time_zone: str
    pause_seconds: float

    async def __call__(self, state: State, runtime: Runtime[Watcher]) -> Update:
        history, question = History.read(state["history"]), question_of(state)
        language, shown = history.language, history.shown
        wanted = schedule_request(question.text, self.time_zone)
        assert wanted  # or the turn would not have come here
        if runtime.context.save_schedule is None:
            return await _fail(runtime, _CANNOT_POST_HERE(language))
        if not isinstance(wanted, Wanted):
            return await _fail(runtime, wanted.why(language))
        results = await self.results.get(shown.result_ids) if shown else ()
        if not shown or len(results) < len(shown.result_ids):
            return await _fail(runtime, _NOTHING_TO_SCHEDULE(language))

        run = Rerun(
            schedule=hashlib.sha256(question.id.encode()).hexdigest()[:8],
            sql=tuple(result.sql for result in results),
            titles=shown.titles,
            only_with_rows=wanted.only_with_rows,
        )
        plan = Plan(question=shown.question, timing=wanted.timing, run=run)
        first = datetime.fromtimestamp(
            plan.timing.next_after(time.time()), ZoneInfo(plan.timing.zone)
        )
        text = _PROPOSAL(
            language,
            when=plan.describe(language),
            first=f"{first:%Y-%m-%d %H:%M}",
            sql=notices.fenced(run.sql),
        )
        step = Step(node="propose_schedule", state="paused")
        changes = paused(state, step, "schedule", text, self.pause_seconds)
        return await runtime.context.saw(step) | changes | {"plan": plan.model_dump_json()}


async def _fail(runtime: Runtime[Watcher], why: str) -> Update:
    step = Step(node="propose_schedule", state="respond")
    return await runtime.context.saw(step) | {"error": why}


async def save_schedule(state: State, runtime: Runtime[Watcher]) -> Update:
    language, plan = (
        History.read(state["history"]).language,
        Plan.model_validate_json(state["plan"]),
    )
    changes = {"error": _CANNOT_POST_HERE(language)}
    if save := runtime.context.save_schedule:
        try:
            await save(plan)
        except TooManySchedules as error:
            changes = {"error": _TOO_MANY_SCHEDULES(language, limit=error.limit)}
        else:
            when = plan.describe(language)
            changes = {"notice": _SCHEDULED(language, when=when, id=plan.run.schedule)}
    return await runtime.context.saw(Step(node="save_schedule", state="respond")) | changes
