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
from graph.nodes.confirm import pause
from graph.question import Rerun
from graph.schedule import Plan, ScheduleStore, TooManySchedules
from graph.state import State, TurnContext, Update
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
    """The `propose_schedule` node. It shows the schedule and pauses for confirmation."""

    results: ResultStore
    time_zone: str
    pause_seconds: float

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        history, question = state["history"], state["question"]
        language, shown = history.language, history.shown
        wanted = schedule_request(question.text, self.time_zone)
        assert wanted  # or the turn would not have come here
        if runtime.context.schedule_destination is None:
            return await _fail(runtime, _CANNOT_POST_HERE(language))
        if not isinstance(wanted, Wanted):
            return await _fail(runtime, wanted.why(language))
        results = await self.results.get(shown.result_ids) if shown else ()
        if not shown or len(results) < len(shown.result_ids):
            return await _fail(runtime, _NOTHING_TO_SCHEDULE(language))

        run = Rerun(
            schedule=hashlib.sha256(question.id.encode()).hexdigest()[:8],
            queries=tuple(result.query for result in results),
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
            sql=notices.fenced(step.sql for query in run.to_run for step in query.chain()),
        )
        changes = await pause(
            state, runtime.context, "propose_schedule", "schedule", text, self.pause_seconds
        )
        return changes | {"plan": plan}


async def _fail(runtime: Runtime[TurnContext], why: str) -> Update:
    step = Step(node="propose_schedule", state="respond")
    return await runtime.context.record(step, error=why)


@dataclass(frozen=True)
class SaveSchedule:
    """The `save_schedule` node, which runs once the proposal is confirmed."""

    store: ScheduleStore

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        language, plan = state["history"].language, state["plan"]
        step, context = Step(node="save_schedule", state="respond"), runtime.context
        if context.schedule_destination is None:
            return await context.record(step, error=_CANNOT_POST_HERE(language))
        try:
            await self.store.save(context.schedule_destination, plan)
        except TooManySchedules as full:
            return await context.record(step, error=_TOO_MANY_SCHEDULES(language, limit=full.limit))
        notice = _SCHEDULED(language, when=plan.describe(language), id=plan.run.schedule)
        return await context.record(step, notice=notice)
