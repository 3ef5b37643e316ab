"""The chat commands that list, pause, resume, run and remove schedules."""

import re
from dataclasses import dataclass

from config.access import Access, Rights
from config.messages import Language, Message, translate
from docmind.queue.inbox import Inbox
from docmind.schedules.figures import plain
from docmind.storage.schedules import RunOutcome, Schedule, Schedules, Status
from graph.answer import Answer
from graph.question import Question

_ACTIONS = {
    **dict.fromkeys(("remove", "delete", "删除", "削除", "eliminar"), "remove"),
    **dict.fromkeys(("pause", "暂停", "一時停止", "pausar"), "pause"),
    **dict.fromkeys(("resume", "恢复", "再開", "reanudar"), "resume"),
    **dict.fromkeys(("run now", "run", "立即运行", "运行", "実行", "ejecutar"), "run"),
}
_ACTION = "|".join(_ACTIONS)
_COMMAND = re.compile(
    rf"(?:(?:schedules? |定时任务 ?|スケジュール ?|programaci(?:ones|[oó]n) )({_ACTION})"
    rf"|({_ACTION})(?: schedule|定时任务| programaci[oó]n))"
    r" ?`?([a-z0-9]*)`?(?: now)?"
)

LAST_RUN: dict[RunOutcome, Message] = {
    "posted": Message("posted"),
    "no_rows": Message("no rows"),
    "holds": Message("the condition holds"),
    "clear": Message("the condition does not hold"),
    "failed": Message("failed"),
}

_LISTED = Message(
    "{listed}\n\nSend `schedules pause ID`, `schedules resume ID`, `schedules run ID` or "
    "`schedules remove ID`."
)
_NONE = Message(
    "Nothing is scheduled here. After an answer, say for example: post this every Monday at 9"
)
_NO_SUCH_SCHEDULE = Message(
    "There is no such schedule here. `schedules` lists them, with their ids."
)
_NOT_YOURS = Message("Only whoever confirmed a schedule, or an admin, can change or run it.")
_REMOVED = Message("Schedule `{id}` is removed.")
_PAUSED = Message("Schedule `{id}` is paused. `schedules resume {id}` starts it again.")
_RESUMED = Message("Schedule `{id}` is resumed. Its next run is on {when}.")
_RUNNING = Message("Schedule `{id}` runs now.")
_CHECKING = Message(
    "Alert `{id}` is checked now. It posts only if something has changed, and `schedules` shows "
    "what it found."
)


def schedule_command(said: str) -> str | None:
    """A command as "ACTION ID", such as "pause ab12cd34"."""
    found = _COMMAND.fullmatch(said)
    return f"{_ACTIONS[found[1] or found[2]]} {found[3]}" if found else None


@dataclass(frozen=True)
class ScheduleCommands:
    """A place sees the schedules that post in it, and those that were made in it."""

    access: Access
    schedules: Schedules
    inbox: Inbox

    async def run(self, command: str, question: Question, rights: Rights) -> Answer:
        """`command` is from `schedule_command`, or empty to list them."""
        # The operator sees them all, and so can end one whose channel is gone.
        language, everywhere = question.language, question.in_terminal
        statuses = await self.schedules.statuses(None if everywhere else question.place)
        if not command:
            if not everywhere:
                statuses = [_as_shown(each, rights) for each in statuses]
            lines = "\n".join(_line(each, everywhere, language) for each in statuses)
            text = _LISTED(language, listed=lines) if lines else _NONE(language)
            return Answer(text=text, language=language)
        action, _, wanted = command.partition(" ")
        schedule = next((each.schedule for each in statuses if each.schedule.id == wanted), None)
        if schedule is None:
            return Answer.failure(_NO_SUCH_SCHEDULE(language), language)
        owns = question.asker == schedule.request.question.asker
        if not (owns or question.direct or self.access.is_admin(question.asker)):
            return Answer.failure(_NOT_YOURS(language), language)
        done = await self._change(action, schedule, question)
        return Answer(text=done(language, id=schedule.id), language=language)

    async def _change(self, action: str, schedule: Schedule, question: Question) -> Message:
        if action == "remove":
            await self.schedules.remove(schedule.id)
            return _REMOVED
        if action == "pause":
            await self.schedules.pause(schedule.id)
            return _PAUSED
        if action == "run":
            await self.schedules.run_now(schedule, self.inbox, question.id)
            return _CHECKING if schedule.plan.run.only_if else _RUNNING
        await self.schedules.resume(schedule)
        due = (await self.schedules.status(schedule)).next_run
        if due is None:
            return _NO_SUCH_SCHEDULE
        return _RESUMED.with_fields(when=schedule.plan.timing.moment(due, question.language))


def _as_shown(status: Status, rights: Rights) -> Status:
    """Whether an alert holds tells of the rows, which may have been read under wider rights."""
    last = status.last_run
    if last and last.found and last.outcome != "failed" and not rights.shows(last.found.rights):
        return status._replace(last_run=None)
    return status


def _line(status: Status, with_place: bool, language: Language) -> str:
    (schedule, due, last), plan = status, status.schedule.plan
    facts = [f"`{schedule.id}`", plain(plan.question, 100), plan.describe(language)]
    if due is None:
        facts.append(translate(language, "**paused**"))
    else:
        facts.append(translate(language, "next: {when}", when=plan.timing.moment(due, language)))
    if last:
        when, outcome = plan.timing.moment(last.at, language), LAST_RUN[last.outcome](language)
        facts.append(translate(language, "last: {when} ({outcome})", when=when, outcome=outcome))
    return "- " + " · ".join([*facts, *[schedule.request.question.place] * with_place])
