"""A schedule as the graph sees it, and what the graph needs from the service to make one."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from config.messages import Language, translate
from config.records import Frozen
from graph.answer import Step
from graph.question import Rerun
from graph.schedules.condition import UNUSUAL
from graph.schedules.timing import Timing
from tools.results import QueryResult
from tools.text import code


class Plan(Frozen):
    """A proposed schedule: its title, its queries, and when to run them."""

    question: str  # the title
    timing: Timing
    run: Rerun
    destination: str | None = None  # as for ScheduleStore.save, if it posts in another channel
    channel: str = ""  # that channel's name

    def describe(self, language: Language) -> str:
        when = self.timing.describe(language)
        if self.run.only_with_rows:
            when = translate(language, "{when}, only when there are rows", when=when)
        if UNUSUAL.fullmatch(self.run.only_if or ""):
            when = translate(language, "{when}, if the latest figure is unusual", when=when)
        elif self.run.only_if:
            condition = code(self.run.only_if)
            when = translate(language, "{when}, if {condition}", when=when, condition=condition)
        if self.channel:
            channel = code(f"#{self.channel}")
            when = translate(language, "{when}, in {channel}", when=when, channel=channel)
        return when


class Trial(NamedTuple):
    """What a run of a proposed schedule found just now, without posting it."""

    results: Sequence[QueryResult]
    steps: Sequence[Step] = ()
    destination: str | None = None  # this and `channel` mean what they do in Plan
    channel: str = ""


class TrialRun(Protocol):
    """Tries a schedule under the rights of the place where it would post."""

    async def __call__(self, run: Rerun, channel: str | None, language: Language) -> Trial:
        """Raises ToolException if a query fails, or if the asker may not post in `channel`."""


class TooManySchedules(Exception):
    """The place already has as many schedules as it may."""

    def __init__(self, limit: int) -> None:
        self.limit = limit


class ScheduleStore(Protocol):
    """Where the graph saves confirmed schedules."""

    async def save(self, destination: str, plan: Plan) -> None:
        """Safe to repeat. Raises TooManySchedules."""
