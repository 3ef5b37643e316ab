"""The control tool that proposes to repeat the thread's latest results on a schedule."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.tools import ToolException
from pydantic import BaseModel, ConfigDict, Field

from config.messages import Language, Message
from graph.context.history import Shown
from graph.control.tool import ControlTool
from graph.grounding.numbers.correction import marked
from graph.nodes.confirm import pause
from graph.nodes.verify import Verify
from graph.question import Question, Rerun
from graph.schedules.condition import ConditionResult, Conditions, is_empty
from graph.schedules.fixed_dates import fixed_dates
from graph.schedules.plan import Plan, Trial
from graph.schedules.queries import ResultsToRepeat, results_to_repeat, to_repeat
from graph.schedules.timing import BadTiming, Timing
from graph.state import State, TurnContext, Update
from tools.results import QueryResult, ResultStore
from tools.text import code, first_few, shorten

_MOST_TITLE_CHARS = 150
_MOST_TABLES = 5
_DIGEST_MINUTES, _ALERT_MINUTES = 60, 5  # the least time between two runs

_MEND = (
    "Nothing is scheduled yet. {doubts} Mend that (dates relative to today, coalesce, an "
    "aggregate, a longer series), run every query to be posted again, then call schedule. If it "
    "is meant as it is, repeat this call and the person is warned."
)
_MEND_CAVEAT = (
    "Nothing is scheduled yet. These numbers in the caveat are not in the results: {numbers}. "
    "Correct them or leave them out, then call schedule again."
)

CANNOT_POST_HERE = Message(
    "I cannot post here on a schedule. Ask in a Slack or Discord channel that I am in."
)
_TOO_OFTEN = Message(
    "That is too often. A post can be repeated hourly at most, and an alert can be checked every "
    "five minutes."
)
_BAD_CONDITION = Message("The condition cannot be checked on the columns {columns}. {reason}")
_FIXED_DATES = Message("The query has fixed dates, which stay the same on every run: {dates}.")
_UNCHECKABLE = Message("The condition cannot be checked now. {why}")
_DIGEST = Message("Shall I post {title} {when}?")
_ALERT = Message("Shall I set the alert {title}, checked {when}?")
_ALERT_POSTS = Message("I post when it becomes true, and once more when it no longer is.")
_HOLDS = Message("The condition holds now, so the first run would post.")
_IN_ROWS = Message("It is true for {count:,} rows, and any one of them is enough.")
_CLEAR = Message("The condition does not hold now.")
_CLEAR_WITHOUT_ROWS = Message(
    "The condition does not hold now, because the query has no rows. No rows will count as all "
    "clear, even if they stand for a zero."
)
_WITH_COMMENTARY = Message("I add a short commentary to each post.")
_EMPTY_NOW = Message("If it ran now, it would have no rows to post.")
_RUNS = Message("The next runs:\n{runs}")
_REPEATS = Message("Each run repeats:\n{results}")
_FROM = Message("{result}, from {tables}")


class ScheduleArguments(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    cron: str = Field(description="Five fields")
    title: str = Field(min_length=1)
    timezone: str | None = None
    only_if: str | None = Field(
        None,
        description="Makes it an alert. SQL on the last result, true for any row: signups < 50, "
        "count(*) > 0. Or just unusual, if it has a date column and 8 weeks of figures",
    )
    commentary: bool = Field(False, description="Add your sentences to each post")
    channel: str | None = Field(None, description="To post elsewhere")
    caveat: str = Field("", max_length=400, description="What to know before confirming")


@dataclass(frozen=True)
class ScheduleTool(ControlTool[ScheduleArguments]):
    """Shows the schedule, and pauses. The `save_schedule` node saves it after a yes."""

    name = "schedule"
    description = (
        "Offer to repeat this turn's queries, or else the last answer's, as a regular post (hourly "
        "at most) or an alert (every 5 minutes at most). Dates in the SQL must be relative. "
        "Ends your turn."
    )
    arguments = ScheduleArguments
    next_node = "confirm"
    receipt = "Proposed."

    results: ResultStore
    conditions: Conditions
    verify: Verify
    time_zone: str
    pause_seconds: float

    def why_unusable(self, question: Question, context: TurnContext) -> str | None:
        return None if context.schedule_destination else CANNOT_POST_HERE(question.language)

    async def run(self, arguments: ScheduleArguments, state: State, context: TurnContext) -> Update:
        """A likely mistake goes back to the model once. If it stays, the confirmation names it."""
        history, language = state["history"], state["history"].language
        timing = self._timing(arguments, language)
        subject = await results_to_repeat(state, self.results, alert=bool(arguments.only_if))
        plan, verdict, trial = await self._plan(arguments, timing, subject, state, context)
        doubts = _doubts(plan, verdict, language)
        mend = _MEND.format(doubts=" ".join(doubts))
        by_model = any(step.asked_model for step in state["steps"])
        if doubts and by_model and not _was_told(mend, state):
            raise ToolException(mend)
        if arguments.caveat:
            doubts.append(await self._checked(arguments.caveat, state))
        text = _proposal(plan, verdict, doubts, trial, subject.results, language)
        tried = state | {"steps": [*state["steps"], *trial.steps]}
        changes = await pause(
            tried,
            context,
            "propose_schedule",
            "schedule",
            text,
            self.pause_seconds,
            plan.run.queries,
        )
        # A reply such as "make it Fridays" abandons this turn, and still means these results.
        shown = Shown(question=plan.question, result_ids=subject.ids, titles=subject.titles)
        return changes | {
            "plan": plan,
            "steps": [*trial.steps, *changes["steps"]],
            "history": history.model_copy(update={"shown": shown}),
        }

    async def _checked(self, caveat: str, state: State) -> str:
        """The model's caveat, held to the same checks as an answer."""
        text, untraced = await self.verify.check(" ".join(caveat.split()), state)
        if untraced and not _was_told(_MEND_CAVEAT.partition("{")[0], state):
            numbers = ", ".join(dict.fromkeys(each.written for each in untraced))
            raise ToolException(_MEND_CAVEAT.format(numbers=numbers))
        return marked(text, untraced, state["history"].language)

    async def _plan(
        self,
        arguments: ScheduleArguments,
        timing: Timing,
        subject: ResultsToRepeat,
        state: State,
        context: TurnContext,
    ) -> tuple[Plan, ConditionResult | None, Trial]:
        language, condition = state["history"].language, arguments.only_if or None
        # A model that may not see the rows has nothing to say about them.
        sees_rows = self.conditions.rights.send_rows_to_model
        run = Rerun(
            schedule=hashlib.sha256(state["question"].id.encode()).hexdigest()[:8],
            queries=tuple(map(to_repeat, subject.results)),
            titles=subject.titles,
            only_if=condition,
            language=language,
            commentary=sees_rows and (arguments.commentary or bool(subject.titles)),
        )
        trial = Trial(subject.results)
        # An earlier answer's rows may be days old, and cannot say whether the condition holds now.
        if arguments.channel or (condition and not subject.fresh):
            if context.trial_run is None:
                raise ToolException(CANNOT_POST_HERE(language))
            trial = await context.trial_run(run, arguments.channel or None, language)
        verdict = await self._judge(condition, trial.results[-1], language) if condition else None
        if verdict and verdict.holds is None and is_empty(trial.results[-1]):
            run, verdict = (
                run.model_copy(update={"clear_without_rows": True}),
                ConditionResult(False),
            )
        plan = Plan(
            question=shorten(" ".join(arguments.title.split()), _MOST_TITLE_CHARS),
            timing=timing,
            run=run,
            destination=trial.destination,
            channel=trial.channel,
        )
        return plan, verdict, trial

    def _timing(self, arguments: ScheduleArguments, language: Language) -> Timing:
        try:
            timing = Timing.of(arguments.cron, arguments.timezone or self.time_zone)
        except BadTiming as fault:
            raise ToolException(fault.why(language)) from None
        if timing.shortest_gap < (_ALERT_MINUTES if arguments.only_if else _DIGEST_MINUTES):
            raise ToolException(_TOO_OFTEN(language))
        return timing

    async def _judge(
        self, condition: str, result: QueryResult, language: Language
    ) -> ConditionResult:
        try:
            return await self.conditions.judge(condition, result, language)
        except ToolException as error:
            columns = ", ".join(code(each.name) for each in result.columns)
            raise ToolException(_BAD_CONDITION(language, columns=columns, reason=error)) from None


def _was_told(words: str, state: State) -> bool:
    # The model may have put a doubt to the asker, whose yes is then this turn.
    before = (entry.text for turn in state["history"].turns[-1:] for entry in turn.entries)
    return any(words in text for text in (*(each.text for each in state["messages"]), *before))


def _statements(plan: Plan) -> list[str]:
    return list(dict.fromkeys(step.sql for query in plan.run.to_run for step in query.chain()))


def _doubts(plan: Plan, verdict: ConditionResult | None, language: Language) -> list[str]:
    """Why the schedule may not do what was meant."""
    doubts = []
    if dates := fixed_dates("\n".join([*_statements(plan), plan.run.only_if or ""])):
        doubts.append(_FIXED_DATES(language, dates=", ".join(map(code, dates[:5]))))
    if verdict and verdict.holds is None:
        doubts.append(_UNCHECKABLE(language, why=verdict.why))
    return doubts


def _proposal(
    plan: Plan,
    verdict: ConditionResult | None,
    doubts: list[str],
    trial: Trial,
    results: Sequence[QueryResult],
    language: Language,
) -> str:
    title, when = code(plan.question), plan.describe(language)
    opening = [(_ALERT if verdict else _DIGEST)(language, title=title, when=when)]
    if verdict and verdict.holds is not None:
        clear = _CLEAR_WITHOUT_ROWS if plan.run.clear_without_rows else _CLEAR
        opening.append((_HOLDS if verdict.holds else clear)(language))
    if verdict and len(verdict.rows) > 1:
        opening.append(_IN_ROWS(language, count=len(verdict.rows)))
    if verdict:
        opening.append(_ALERT_POSTS(language))
    elif not any(result.rows for result in trial.results):
        opening.append(_EMPTY_NOW(language))
    if plan.run.commentary:
        opening.append(_WITH_COMMENTARY(language))
    at = time.time()
    runs = [f"- {plan.timing.moment(at := plan.timing.next_after(at), language)}" for _ in range(3)]
    titles = plan.run.titles or [""] * len(results)
    repeats = [f"- {_in_words(*each, language)}" for each in zip(results, titles, strict=True)]
    return "\n\n".join(
        [
            " ".join(opening),
            *(f"⚠️ {each}" for each in doubts),
            _RUNS(language, runs="\n".join(runs)),
            _REPEATS(language, results="\n".join(repeats)),
        ]
    )


def _in_words(result: QueryResult, title: str, language: Language) -> str:
    """A result's title, or else its columns, and what it reads. Show SQL has the rest."""
    name = title or result.display.title or ", ".join(each.name for each in result.columns)
    name = code(shorten(name, _MOST_TITLE_CHARS))
    tables = first_few(map(code, result.lineage.tables), _MOST_TABLES, ", …")
    return _FROM(language, result=name, tables=tables) if tables else name
