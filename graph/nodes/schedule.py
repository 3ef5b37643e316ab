"""The nodes of the `schedule:` command, and of a confirmed schedule."""

import re
from dataclasses import dataclass

from langchain_core.tools import ToolException
from langgraph.runtime import Runtime

from config.messages import Message
from graph.answer import Step
from graph.control.schedule import CANNOT_POST_HERE, ScheduleArguments, ScheduleTool
from graph.schedules.plan import ScheduleStore, TooManySchedules
from graph.state import State, TurnContext, Update

_COMMAND = re.compile(
    r"\s*`?(?:schedule|定时|定時|スケジュール|programar)\s*[:：](.*)", re.IGNORECASE | re.DOTALL
)
_ARGUMENTS = re.compile(
    r"(?P<cron>\S+(?:\s+\S+){4})(?:\s+(?!only\s|if\s)(?P<timezone>\S+))?"
    r"(?:\s+(?:only\s+)?if\s+(?P<only_if>.+))?",
    re.IGNORECASE | re.DOTALL,
)

_USAGE = Message(
    "Write five cron fields, then a time zone or a condition if you need one: `schedule: 0 9 * * "
    "1`, or `schedule: */15 * * * * Europe/Paris if signups < 50`."
)
_TURNED_OFF = Message("Schedules are turned off here.")
_SCHEDULED = Message(
    "I will post this {when}. `schedules` lists it, and `schedules remove {id}` ends it."
)
_ALERT_SET = Message(
    "I will check this {when}. `schedules` lists it, and `schedules remove {id}` ends it."
)
_TOO_MANY_SCHEDULES = Message(
    "This place already has {limit} schedules. Send `schedules`, and remove one first."
)


def is_schedule_command(text: str) -> bool:
    return bool(_COMMAND.match(text))


@dataclass(frozen=True)
class ProposeSchedule:
    """The `propose_schedule` node. It calls the tool for `schedule: CRON`, with no model call."""

    tool: ScheduleTool
    turned_off: bool

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        try:
            arguments = await self._arguments(state, runtime.context)
            return await self.tool.run(arguments, state, runtime.context)
        except ToolException as error:
            step = Step(node="propose_schedule", state="respond")
            return await runtime.context.record(step, error=str(error))

    async def _arguments(self, state: State, context: TurnContext) -> ScheduleArguments:
        language, shown = state["history"].language, state["history"].shown
        if self.turned_off:
            raise ToolException(_TURNED_OFF(language))
        if context.schedule_destination is None:
            raise ToolException(CANNOT_POST_HERE(language))
        # People put a cron line in backticks, so that their chat client keeps its stars.
        written = _COMMAND.sub(r"\1", state["question"].text).replace("`", " ").strip()
        if not (given := _ARGUMENTS.fullmatch(written)):
            raise ToolException(_USAGE(language))
        results = await self.tool.results.get(shown.result_ids) if shown else ()
        titles = [each.display.title for each in results if each.display.show]
        title = (titles[0] if len(titles) == 1 else None) or (shown and shown.question) or "DocMind"
        return ScheduleArguments.model_validate({"title": title, **given.groupdict()})


@dataclass(frozen=True)
class SaveSchedule:
    """The `save_schedule` node, which runs once the proposal is confirmed."""

    store: ScheduleStore

    async def __call__(self, state: State, runtime: Runtime[TurnContext]) -> Update:
        language, plan = state["history"].language, state["plan"]
        step, context = Step(node="save_schedule", state="respond"), runtime.context
        if context.schedule_destination is None:
            return await context.record(step, error=CANNOT_POST_HERE(language))
        try:
            await self.store.save(context.schedule_destination, plan)
        except TooManySchedules as full:
            return await context.record(step, error=_TOO_MANY_SCHEDULES(language, limit=full.limit))
        saved = _ALERT_SET if plan.run.only_if else _SCHEDULED
        notice = saved(language, when=plan.describe(language), id=plan.run.schedule)
        return await context.record(step, notice=notice)
