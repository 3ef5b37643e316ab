"""Makes a scheduled run before anything is posted, and decides what it posts.

The queries run once, outside any thread. The channel's message is written from their rows, and
the thread that it starts is given those same rows. All of it is stored as the schedule's last
run in one step, so a worker that takes over posts the same thing, and an alert moves on once.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from langchain_core.messages import ToolMessage
from redis.exceptions import RedisError

from bots import notices
from bots.platform import ChannelFinder, Request, Sender
from bots.rendering.text import printable, utf16_length
from config.messages import Message
from docmind.schedules import alerts
from docmind.schedules.figures import Figures
from docmind.schedules.headline import MOST_CHARS, Headline, with_commentary
from docmind.service.profile_agent import ProfileAgent
from docmind.service.responder import Attempt, Responder
from docmind.storage.schedules import Baseline, LastRun, RunOutcome, Schedule, Schedules
from graph.answer import Answer, Step
from graph.context.result_names import result_id_of
from graph.question import Found, Question, Remark
from graph.schedules.condition import Conditions
from graph.schedules.found import FOLLOW_UP, found_in
from graph.state import TurnContext
from tools.results import QueryResult, ResultStore
from tools.sql.duckdb.runtime import DuckDB

log = logging.getLogger(__name__)

_MOST_ROWS_KEPT = 1000  # of a result, to compare the next run with

_RUN_FAILED = Message(
    "This run failed. `schedules pause {id}` pauses the schedule, and `schedules remove {id}` "
    "ends it."
)
_MEMBER_LEFT = Message("Whoever asked for this post is no longer in this channel.")
_ROWS_GONE = Message("Its rows could not be stored.")
_NO_COMMENTARY = Message("(The model gave no commentary that I could check this time.)")
_COMMENT = Message(
    "This is a regular post, and its queries have just run. In a few sentences, say what stands "
    "out and what has changed. Call no tool. Its title: {title}"
)


class Fetched(NamedTuple):
    """The outcome of a schedule's queries."""

    found: Found
    results: dict[int, QueryResult]  # by the query's position, for those that worked
    ids: Sequence[str] = ()
    failure: str = ""  # why the last one that failed did so


@dataclass(frozen=True)
class ScheduledRuns:
    """Runs a schedule's queries under the place's rights, and compares them with its last run."""

    responder: Responder
    schedules: Schedules
    results: ResultStore
    duckdb: DuckDB

    async def make(
        self,
        attempt: Attempt,
        sender: Sender,
        on_step: Callable[[Step], Awaitable[None]],
        fault: str = "",
    ) -> Request | None:
        """The request with what it is to post, or None if it posts nothing. Safe to repeat.

        With a `fault`, nothing is queried, and the run fails for that reason.
        """
        question = attempt.request.question
        assert question.rerun
        if attempt.denial:
            log.warning("a scheduled run is left out: %s", attempt.denial)
            await self.responder.refuse(attempt, attempt.denial)
            return None
        if (schedule := await self.schedules.get(question.rerun.schedule)) is None:
            return None
        agent = self.responder.agents[attempt.profile or ""]
        run = (await self.schedules.status(schedule)).last_run
        while not run or run.id != question.id:
            if left := not fault and await _member_has_left(schedule, sender):
                fault = _MEMBER_LEFT(question.language)
            made = await self._run(schedule, question, agent, run, TurnContext(on_step), fault)
            if left and run and run.outcome == "failed":  # the channel is told only once
                made = made.model_copy(update={"found": None})
            await attempt.lease.check()
            if (run := await self.schedules.record(schedule.id, made, run)) is None:
                return None  # it was removed meanwhile
        found = run.found
        if not (found and found.headline and agent.rights.shows(found.rights)):
            steps = found.steps if found else ()
            await self.responder.record(attempt, Answer(text="", steps=steps), "skipped")
            return None
        # Follow-ups are about the channel's message too, so the model is given it. An error
        # in it may name what the model must not see.
        readable = agent.rights.send_rows_to_model and not any(s.failed for s in found.steps)
        quoted = _quoted(found.headline) if readable else ()
        rerun = question.rerun.model_copy(update={"found": found})
        return attempt.request.with_question(rerun=rerun, quoted=quoted)

    async def fetch(self, question: Question, agent: ProfileAgent, context: TurnContext) -> Fetched:
        """Runs the queries of `question.rerun`."""
        state = await agent.agent.run_unsaved(question, context)
        replies = {m.tool_call_id: m for m in state["messages"] if isinstance(m, ToolMessage)}
        calls = (call for each in state["messages"] for call in getattr(each, "tool_calls", ()))
        ids = [result_id_of(replies[call["id"]]) or "" for call in calls]
        stored = await self.results.by_id(ids)
        results = {number: stored[each] for number, each in enumerate(ids) if each in stored}
        errors = [step.error_line for step in state["steps"] if step.failed]
        lost = _ROWS_GONE(question.language) if len(results) < len(ids) else ""
        failure = errors[-1] if errors else lost
        return Fetched(found_in(state, agent.rights), results, list(stored), failure)

    async def _run(
        self,
        schedule: Schedule,
        question: Question,
        agent: ProfileAgent,
        before: LastRun | None,
        context: TurnContext,
        fault: str,
    ) -> LastRun:
        rerun, language, now = schedule.plan.run, question.language, time.time()
        fetched = Fetched(Found(rights=agent.rights), {}, failure=fault)
        try:
            if not fault:
                fetched = await self.fetch(question, agent, context)
        except RedisError:
            raise
        except Exception:
            log.exception("a scheduled run failed")
            fetched = fetched._replace(failure=notices.BROKE(language, id=question.id))
        # Figures that were read under wider rights must not show through as a change.
        baseline = before.baseline if before else None
        baseline = baseline if baseline and agent.rights.shows(baseline.rights) else None
        headline = _headline(schedule, question, fetched, baseline)
        holds = before.holds if before else None
        outcome: RunOutcome
        if rerun.only_if:
            conditions = Conditions(self.duckdb, agent.rights)
            last = fetched.results.get(len(rerun.to_run) - 1)
            verdict = await alerts.judge(conditions, rerun, last, fetched.failure, language)
            outcome = alerts.outcome_of(verdict)
            posts = alerts.should_post(outcome, before)
            text = headline.alert(rerun.only_if, verdict, holds) if posts else ""
            holds = holds if verdict.holds is None else verdict.holds
        else:
            empty = rerun.only_with_rows and not any(r.rows for r in fetched.results.values())
            outcome = "failed" if fetched.failure else "no_rows" if empty else "posted"
            text = "" if outcome == "no_rows" else headline.digest()

        failed = outcome == "failed"
        reply = _RUN_FAILED(language, id=schedule.id) if failed else FOLLOW_UP(language)
        found = fetched.found.model_copy(update={"headline": text})
        if not text:
            await self.results.delete(fetched.ids)
            found = found.model_copy(update={"messages": ()})
        elif (
            rerun.commentary and agent.rights.send_rows_to_model and not (failed or fetched.failure)
        ):
            found, commentary = await self._comment(question, agent, found, context)
            if utf16_length(whole := with_commentary(text, commentary)) <= MOST_CHARS:
                found = found.model_copy(update={"headline": whole})
            else:
                reply = commentary
        if not fetched.failure:
            kept = {n: r for n, r in fetched.results.items() if len(r.rows) <= _MOST_ROWS_KEPT}
            baseline = Baseline(at=now, rights=agent.rights, results=kept)
        found = found.model_copy(update={"reply": reply, "failed": failed})
        return LastRun(
            id=question.id, at=now, outcome=outcome, holds=holds, baseline=baseline, found=found
        )

    async def _comment(
        self, question: Question, agent: ProfileAgent, found: Found, context: TurnContext
    ) -> tuple[Found, str]:
        """The model's sentences, if it gives them in time and every number in them is traced."""
        assert question.rerun
        language, budget = question.language, self.responder.budget

        async def on_step(step: Step) -> None:
            await budget.spend(step.tokens_in + step.tokens_out)
            await context.on_step(step)

        changes = {
            "text": _COMMENT(language, title=question.text),
            "quoted": _quoted(found.headline),
            "rerun": question.rerun.model_copy(update={"found": found}),
        }
        try:
            if not await budget.refusal(language):
                async with asyncio.timeout(self.responder.settings.llm_timeout_seconds):
                    asked = question.model_copy(update=changes)
                    state = await agent.agent.run_unsaved(asked, TurnContext(on_step))
                commented = found_in(state, agent.rights)
                found = found.model_copy(update={"steps": commented.steps})
                if (checked := state["marked"]) and not checked["numbers"]:
                    found = found.model_copy(update={"messages": commented.messages})
                    return found, printable(checked["text"])
        except RedisError:
            raise
        except Exception as error:  # the figures are posted all the same
            log.warning("a scheduled run has no commentary: %s", type(error).__name__)
        return found, _NO_COMMENTARY(language)


async def _member_has_left(schedule: Schedule, sender: Sender) -> bool:
    if not (schedule.member and isinstance(sender, ChannelFinder)):
        return False
    request = schedule.request.with_question(asker=schedule.member)
    return await sender.in_channel(request, request.question.place.partition(":")[2]) is None


def _headline(
    schedule: Schedule, question: Question, fetched: Fetched, baseline: Baseline | None
) -> Headline:
    language, titles = question.language, dict(enumerate(schedule.plan.run.titles))
    earlier = baseline.results if baseline else {}
    sections = [
        (result.display.title or titles.get(n, ""), Figures(result, earlier.get(n), language))
        for n, result in fetched.results.items()
    ]
    when = schedule.plan.timing.moment(baseline.at, language) if baseline else ""
    return Headline(question.text, language, sections, when, fetched.failure)


def _quoted(headline: str) -> tuple[Remark, ...]:
    return (Remark(author="DocMind", text=headline),)
