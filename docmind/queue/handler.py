"""Takes one question from the head of its thread queue to its posted answer."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from docket import Docket
from redis.asyncio import Redis
from redis.exceptions import RedisError

from bots import notices
from bots.platform import Request, Sender
from bots.post_log import PostLog, Undeliverable
from bots.progress import Progress, StatusRateLimit
from config.messages import Language, Message, translate
from config.records import NewerFormatError
from config.settings import Settings
from docmind.concurrency import first_of
from docmind.queue.access_rules import RulesDiffer
from docmind.queue.dispatch import dispatch
from docmind.queue.inbox import Inbox, Job, Refusal
from docmind.queue.leases import Lease, LeaseLost
from docmind.queue.retries import with_retries
from docmind.queue.stops import Stops
from docmind.schedules.runs import ScheduledRuns
from docmind.schedules.trials import Trials
from docmind.service.responder import Attempt, Responder
from docmind.service.thread_files import FileSource
from docmind.telemetry.metrics import Metrics
from docmind.telemetry.tracer import Tracer
from graph.answer import Answer, Step
from graph.state import TurnContext
from tools.tracing import current_span, span

log = logging.getLogger(__name__)

_GIVE_UP_DEATHS = 5
_DROP_DEATHS = 8  # by then, even posting the apology has killed workers
_CLEAR_SECONDS = 20

_TOO_FAST = Message(
    "You have reached the limit of {limit:,} questions a minute. Please ask again in a minute."
)
_BACKLOG = Message(
    "This thread already has {limit:,} questions waiting. Please ask again once they are answered."
)
_GAVE_UP = Message(
    "I gave up on this question: each time I worked on it, the worker crashed. Try a narrower "
    "question, and tell whoever runs DocMind."
)


@dataclass(frozen=True)
class Handler:
    """The platform's side of a job: prepares the thread, calls the Responder, and posts."""

    settings: Settings
    redis: Redis
    docket: Docket
    inbox: Inbox
    stops: Stops
    responder: Responder
    senders: Mapping[str, Sender]
    metrics: Metrics
    runs: ScheduledRuns
    tracer: Tracer
    status_limit: StatusRateLimit = field(default_factory=StatusRateLimit)

    async def handle(self, job: Job, lease: Lease) -> None:
        """Every step is safe to repeat, so another worker can start over after any of them."""
        with self.tracer.trace("process", "CONSUMER", job.request):
            await self._handle(job, lease)

    async def _handle(self, job: Job, lease: Lease) -> None:
        started = time.monotonic()
        question_id = job.request.question.id
        try:
            if job.deaths >= _DROP_DEATHS:
                raise Undeliverable(f"{job.deaths} workers died on it")
            post_log = PostLog(self.redis, question_id, lease.check, empty=job.untried)
            asked = await with_retries(partial(self.responder.with_language, job.request))
            job = replace(job, request=asked)
            if not (ready := await self._with_run(job, lease)):
                outcome = "skipped"
            elif request := await self._prepare(ready, post_log, lease):
                outcome = await self._answer(job, request, post_log, lease)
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
            lost = self.responder.begin(job.request, lease)
            await with_retries(lambda: self.responder.record_undelivered(lost))
        await with_retries(lambda: self.inbox.finish(question_id, lease))
        self.metrics.finished(job.request, outcome)
        if outcome in ("error", "undeliverable", "given_up"):
            current_span().fail(outcome)
        seconds = round(time.monotonic() - started, 3)
        log.info("finished", extra={"outcome": outcome, "seconds": seconds})
        await self.responder.audit.names.learn(job.request, self.senders[job.request.platform])

    async def _with_run(self, job: Job, lease: Lease) -> Job | None:
        """Makes a scheduled run before its thread starts. None if it has nothing to post."""
        question = job.request.question
        if not question.rerun or job.prepared:
            return job

        async def on_step(step: Step) -> None:
            self.metrics.step(step)

        fault = _GAVE_UP(question.language) if job.deaths >= _GIVE_UP_DEATHS else ""
        attempt = await self._begin(job.request, lease)
        make = partial(self.runs.make, attempt, self.senders[job.request.platform], on_step, fault)
        if not (request := await with_retries(make)):
            return None
        await with_retries(lambda: self.inbox.check_rules(question.id))
        return replace(job, request=request)

    async def _begin(self, request: Request, lease: Lease) -> Attempt:
        """Begins an attempt with the place's current audience, which may have changed."""
        audience = await with_retries(lambda: self.senders[request.platform].audience(request))
        return self.responder.begin(request.with_question(audience=audience), lease)

    async def _prepare(self, job: Job, post_log: PostLog, lease: Lease) -> Request | None:
        """The request, ready to answer; None when it has moved to its real thread's queue."""
        if job.prepared:
            return job.request
        sender = self.senders[job.request.platform]
        request = await with_retries(lambda: sender.prepare(job.request, post_log))
        queue = lease.queue if job.refusal else request.question.thread_id
        if request != job.request or queue != lease.queue:
            await with_retries(lambda: self.inbox.prepared(request, queue, lease))
        if queue == lease.queue:
            return request
        await dispatch(self.docket, [(queue, f"moved:{request.question.id}")])
        return None

    async def _answer(self, job: Job, request: Request, post_log: PostLog, lease: Lease) -> str:
        sender, question = self.senders[request.platform], request.question
        progress = Progress(sender, request, post_log, self.status_limit)
        attempt = None
        try:
            if job.deaths >= _GIVE_UP_DEATHS:
                log.error("giving up: %d workers died on it", job.deaths)
                outcome = await self._apologise(request, _GAVE_UP(question.language), lease)
            else:
                attempt = await self._begin(request, lease)
                answer = await self._respond(job, attempt, progress)
                progress.stop()
                outcome = await self._deliver(request, answer, post_log, lease)
            await progress.settle()
        finally:
            progress.abort()
        await _clean_up("the status line", lambda: sender.clear_progress(request, post_log))
        if attempt:
            await _clean_up("old checkpoints", partial(self.responder.prune, attempt))
        return "refused" if job.refusal else outcome

    def _refusal(self, refusal: Refusal, language: Language) -> str:
        phrase, limit = {
            "too_long": (notices.TOO_LONG, self.settings.docmind_max_question_chars),
            "too_fast": (_TOO_FAST, self.settings.docmind_questions_per_minute),
            "backlog": (_BACKLOG, self.settings.docmind_max_backlog),
        }[refusal]
        return phrase(language, limit=limit)

    async def _respond(self, job: Job, attempt: Attempt, progress: Progress) -> Answer:
        """Gets the responder's answer, unless Stop is pressed or the lease is lost first."""

        async def on_step(step: Step) -> None:
            self.metrics.step(step)
            if step.tool:
                progress.thinking()

        request, question = attempt.request, attempt.request.question
        if job.refusal:
            why = self._refusal(job.refusal, question.language)
            return await with_retries(lambda: self.responder.refuse(attempt, why))
        trials = Trials(self.runs, self.senders[request.platform], attempt)
        context = TurnContext(on_step, progress.using, self._schedule_destination(request), trials)
        source = FileSource(self.senders[request.platform].download, progress)
        # Only this part is cut short by a lost lease. A post under way must be seen to its end,
        # so that it can be deleted if it is the second.
        answer = await first_of(
            with_retries(lambda: self.responder.respond(attempt, context, source)),
            self.stops.pressed(question.id),
            attempt.lease.until_lost(),
        )
        if answer:
            return answer
        stopped = Answer(
            text=translate(question.language, "Stopped, as you asked."), language=question.language
        )
        return await with_retries(lambda: self.responder.save(attempt, stopped, "stopped"))

    def _schedule_destination(self, request: Request) -> str | None:
        try:
            return self.senders[request.platform].in_new_thread(request).dump()
        except Undeliverable:
            return None

    async def _deliver(
        self, request: Request, answer: Answer, post_log: PostLog, lease: Lease
    ) -> str:
        if answer.silent:
            return "skipped"
        sender, question = self.senders[request.platform], request.question

        async def post() -> None:
            await self.inbox.check_rules(question.id)
            with span("post", "CLIENT"):
                await sender.deliver(request, answer, post_log)

        try:
            await with_retries(post)
        except (Undeliverable, LeaseLost, RulesDiffer):
            raise
        except Exception:
            log.exception("the answer could not be posted")
            why = notices.BROKE(question.language, id=question.id)
            return await self._apologise(request, why, lease)
        return "error" if answer.error else "answered"

    async def _apologise(self, request: Request, why: str, lease: Lease) -> str:
        # A post log of its own, since parts of the real answer may be in the question's.
        post_log = PostLog(self.redis, f"{request.question.id}:apology", lease.check)
        answer = Answer.failure(why, request.question.language)
        await with_retries(
            lambda: self.senders[request.platform].deliver(request, answer, post_log)
        )
        return "given_up"


async def _clean_up(what: str, remove: Callable[[], Awaitable[None]]) -> None:
    """Runs a clean-up after the answer is posted. A failure is only logged."""
    try:
        async with asyncio.timeout(_CLEAR_SECONDS):
            await with_retries(remove)
    except Exception as error:
        log.warning("%s could not be removed: %s", what, type(error).__name__)
