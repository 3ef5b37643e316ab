"""Schedules as the graph sees them: what to run and when, but not where to post."""

from collections.abc import Sequence
from typing import Protocol

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from config.messages import translate
from config.records import Frozen
from graph.answer import Step
from graph.language import Language
from graph.question import Rerun
from graph.timing.timing import Timing

_NOT_ALLOWED = "(A saved query of this scheduled run is no longer allowed here, and did not run.)"


class Plan(Frozen):
    """A proposed schedule: a question, its SQL, and when to run it."""

    question: str
    timing: Timing
    run: Rerun

    def describe(self, language: Language) -> str:
        when = self.timing.describe(language)
        return (
            translate(language, "{when}, only when there are rows", when=when)
            if self.run.only_with_rows
            else when
        )


class TooManySchedules(Exception):
    """The place already has as many schedules as it may."""

    def __init__(self, limit: int) -> None:
        self.limit = limit


class ScheduleStore(Protocol):
    """Where the graph saves confirmed schedules."""

    async def save(self, destination: str, plan: Plan) -> None:
        """Safe to repeat. Raises TooManySchedules."""


def without_refused(run: list[AnyMessage], steps: Sequence[Step]) -> list[AnyMessage]:
    """A scheduled run's messages without its refused queries, which may name hidden things."""
    if not (refused := {step.input for step in steps if step.outcome == "refused"}):
        return run
    calls = [
        call
        for message in run
        if isinstance(message, AIMessage)
        for call in message.tool_calls
        if call["args"]["query"] not in refused
    ]
    ids = {call["id"] for call in calls}
    results = [each for each in run if isinstance(each, ToolMessage) and each.tool_call_id in ids]
    work: list[AnyMessage] = [AIMessage("", tool_calls=calls), *results] if calls else []
    return [run[0], *work, AIMessage(_NOT_ALLOWED)]
