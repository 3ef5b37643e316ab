"""Takes one question from the head of its line to its posted answer."""

import asyncio
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from docket import Docket
from redis.asyncio import Redis
from redis.exceptions import RedisError

from bots import words
from bots.ledger import Ledger, Undeliverable
from bots.platform import Courier, Request
from bots.progress import Allowance, Progress
from config.records import NewerFormatError
from config.settings import Settings
from docmind.metrics import Metrics
from docmind.queue.dispatch import wake
from docmind.queue.inbox import Inbox, Job, Refusal
from docmind.queue.leases import Lease, LeaseLost
from docmind.queue.patience import patiently
from docmind.queue.rules import RulesDiffer
from docmind.queue.stops import Stops
from docmind.responder import Attempt, Responder
from docmind.schedules import Schedules
from docmind.tasks import first_of
from docmind.thread_files import FileSource
from graph.answer import Answer, Step
from graph.language import Language
from graph.schedule import SaveSchedule
from graph.state import Chore, Watcher

log = logging.getLogger(__name__)

_GIVE_UP_DEATHS = 5
_DROP_DEATHS = 8  # even saying so kills workers
_CLEAR_SECONDS = 20


@dataclass(frozen=True)
class Handler:
    settings: Settings
    redis: Redis
    docket: Docket
    inbox: Inbox
    stops: Stops
    responder: Responder
    schedules: Schedules
    couriers: Mapping[str, Courier]
    metrics: Metrics
    status_lines: Allowance = field(default_factory=Allowance)

    async def handle(self, job: Job, lease: Lease) -> None:
        """Every step is safe to repeat, so another worker can start over after any of them."""
        started = time.monotonic()
        question_id = job.request.question.id
        try:
            if job.deaths >= _DROP_DEATHS:
                raise Undeliverable(f"{job.deaths} workers died on it")
            ledger = Ledger(self.redis, question_id, lease.check)
            if await self._is_skipped(job, ledger, lease):
                outcome = "skipped"
            elif request := await self._prepare(job, ledger, lease):
                outcome = await self._answer(job, request, ledger, lease)
            else:
                return
        except (LeaseLost, RedisError, NewerFormatError, RulesDiffer):
            raise
        except Undeliverable as error:
            log.warning("the answer cannot be delivered: %s", error)
            outcome = "undeliverable"
        except Exception:
            log.exception("the answer cannot be delivered")
            outcome = "undeliverable"
        if outcome in ("undeliverable", "given_up"):
            await patiently(lambda: self._audit_loss(Attempt(job.request, lease)))
        await patiently(lambda: self.inbox.finish(question_id, lease))
        self.metrics.finished(job.request, outcome)
        seconds = round(time.monotonic() - started, 3)
        log.info("finished", extra={"outcome": outcome, "seconds": seconds})

    async def _audit_loss(self, attempt: Attempt) -> None:
        await self.responder.record(attempt, Answer(text=""), "error")  # unless it has a record
        await self.responder.audit.undelivered(attempt.request.question.id)

    async def _is_skipped(self, job: Job, ledger: Ledger, lease: Lease) -> bool:
        """Decided once, before a scheduled run starts its thread."""
        if not job.request.question.rerun or job.prepared:
            return False

        async def decide() -> str:
            if decided := await ledger.recall("due"):
                return decided
            skips = await self.responder.skips(await self._attempt(job.request, lease))
            return await ledger.note("due", "no" if skips else "yes")

        return await patiently(decide) == "no"

    async def _attempt(self, request: Request, lease: Lease) -> Attempt:
        """With the place's audience as it is now, not as it was when the question was stored."""
        audience = await patiently(lambda: self.couriers[request.platform].audience(request))
        return Attempt(request.but(audience=audience), lease)

    async def _prepare(self, job: Job, ledger: Ledger, lease: Lease) -> Request | None:
        """The request, ready to answer; None when it has moved to its real thread's line."""
        if job.prepared:
            return job.request
        courier = self.couriers[job.request.platform]
        request = await patiently(lambda: courier.prepare(job.request, ledger))
        line = lease.line if job.refusal else request.question.thread_id
        if request != job.request:
            await patiently(lambda: self.inbox.prepared(request, line, lease))
        if line == lease.line:
            return request
        await wake(self.docket, [(line, f"moved:{request.question.id}")])
        return None

    async def _answer(self, job: Job, request: Request, ledger: Ledger, lease: Lease) -> str:
        courier, question = self.couriers[request.platform], request.question
        progress = Progress(courier, request, ledger, self.status_lines)
        chores: list[Chore] = []
        try:
            if job.deaths >= _GIVE_UP_DEATHS:
                log.error("giving up: %d workers died on it", job.deaths)
                outcome = await self._apologise(request, words.GAVE_UP(question.language), lease)
            else:
                attempt = await self._attempt(request, lease)
                answer = await self._work_out(job, attempt, progress, chores)
                progress.stop()
                outcome = await self._deliver(request, answer, ledger, lease)
            await progress.settle()
        finally:
            progress.abort()
        await _tidy("the status line", lambda: courier.clear_progress(request, ledger))
        for chore in chores:
            await _tidy("old checkpoints", chore)
        return "refused" if job.refusal else outcome

    def _refusal(self, refusal: Refusal, language: Language) -> str:
        phrase, limit = {
            "too_long": (words.TOO_LONG, self.settings.docmind_max_question_chars),
            "too_fast": (words.TOO_FAST, self.settings.docmind_questions_per_minute),
            "backlog": (words.BACKLOG, self.settings.docmind_max_backlog),
        }[refusal]
        return phrase(language, limit=limit)

    async def _work_out(
        self, job: Job, attempt: Attempt, progress: Progress, chores: list[Chore]
    ) -> Answer:
        async def on_step(step: Step) -> None:
            self.metrics.step(step)
            if step.tool:
                progress.thinking()

        request, question = attempt.request, attempt.request.question
        if job.refusal:
            why = self._refusal(job.refusal, question.language)
            return await patiently(lambda: self.responder.refuse(attempt, why))
        watcher = Watcher(on_step, progress.using, self._saving_for(request), chores)
        source = FileSource(self.couriers[request.platform].download, progress)
        # Only this part is cut short by a lost lease. A post under way must be seen to its end,
        # so that it can be deleted if it is the second.
        answer = await first_of(
            patiently(lambda: self.responder.respond(attempt, watcher, source)),
            self.stops.pressed(question.id),
            attempt.lease.until_lost(),
        )
        if answer:
            return answer
        stopped = Answer(text=words.STOPPED(question.language), language=question.language)
        return await patiently(lambda: self.responder.settle(attempt, stopped, "stopped"))

    def _saving_for(self, request: Request) -> SaveSchedule | None:
        try:
            return partial(self.schedules.save, self.couriers[request.platform].afresh(request))
        except Undeliverable:
            return None

    async def _deliver(self, request: Request, answer: Answer, ledger: Ledger, lease: Lease) -> str:
        courier, question = self.couriers[request.platform], request.question

        async def post() -> None:
            await self.inbox.check_rules(question.id)
            await courier.deliver(request, answer, ledger)

        try:
            await patiently(post)
        except (Undeliverable, LeaseLost, RulesDiffer):
            raise
        except Exception:
            log.exception("the answer could not be posted")
            why = words.BROKE(question.language, id=question.id)
            return await self._apologise(request, why, lease)
        return "error" if answer.error else "answered"

    async def _apologise(self, request: Request, why: str, lease: Lease) -> str:
        # A ledger of its own, since parts of the real answer may be in the question's.
        ledger = Ledger(self.redis, f"{request.question.id}:apology", lease.check)
        answer = Answer.failure(why, request.question.language)
        await patiently(lambda: self.couriers[request.platform].deliver(request, answer, ledger))
        return "given_up"


async def _tidy(what: str, remove: Chore) -> None:
    """The answer is out, so a failure here is none of the question's."""
    try:
        async with asyncio.timeout(_CLEAR_SECONDS):
            await patiently(remove)
    except Exception as error:
        log.warning("%s could not be removed: %s", what, type(error).__name__)
