"""A schedule as the graph proposes it. Where it posts is the caller's business."""

from collections.abc import Awaitable, Callable

from config.records import Frozen
from graph import words
from graph.language import Language
from graph.question import Rerun
from graph.timing.timing import Timing


class Plan(Frozen):
    question: str
    timing: Timing
    run: Rerun

    def describe(self, language: Language) -> str:
        when = self.timing.describe(language)
        return words.ONLY_WITH_ROWS(language, when=when) if self.run.only_with_rows else when


class TooManySchedules(Exception):
    def __init__(self, limit: int) -> None:
        self.limit = limit


SaveSchedule = Callable[[Plan], Awaitable[None]]  # safe to repeat; raises TooManySchedules
