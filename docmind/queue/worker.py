"""The worker's main loop."""

import asyncio
import logging
from contextlib import nullcontext, suppress
from datetime import timedelta

import docket
from redis.exceptions import RedisError

from config.records import NewerFormatError
from docmind.concurrency import first_of, in_background
from docmind.queue.access_rules import RulesCheck, RulesDiffer
from docmind.queue.dispatch import DRAIN, dispatch
from docmind.queue.handler import Handler
from docmind.queue.inbox import QUARANTINE_DEATHS, Job
from docmind.queue.leases import Lease, LeaseLost, Leases
from docmind.queue.retries import with_retries
from docmind.telemetry.logs import about, reason

log = logging.getLogger(__name__)

_GRACE_SECONDS = 7  # this and the handover fit in the 10 s that Docker allows by default
_CANCEL_SECONDS = 3
_TASKS_AT_A_TIME = 4  # few, so that a burst is shared among the workers
_QUARANTINED_AT_A_TIME = 16  # enough to clear hundreds of harmless questions soon


class Worker:
    """Drains the thread queues that pydocket hands it: many at once, each in order."""

    def __init__(self, handler: Handler, leases: Leases, rules: RulesCheck) -> None:
        self._rules = rules
        self._handler = handler
        self._inbox = handler.inbox
        self._docket = handler.docket
        self._leases = leases
        self._concurrency = handler.settings.docmind_concurrency
        self._quarantine = asyncio.Semaphore(_QUARANTINED_AT_A_TIME)
        self._isolation = asyncio.Semaphore(1)
        self._draining: set[asyncio.Task[None]] = set()
        self._taking = self._stopping = False
        self._logged: set[str] = set()

    async def run(self) -> None:
        """Works until cancelled; then finishes what it soon can, and hands over the rest."""
        self._docket.register(self._start_draining, names=[DRAIN])
        async with in_background(self._handler.stops.watch()):
            try:
                while True:
                    # With other rules it must not even read tasks, or it would use up the
                    # tasks meant for the workers that can answer.
                    await self._rules.until_same()
                    await self._take_tasks()
            finally:
                await self._wind_down()

    def take_if_idle(self, queue: str) -> bool:
        """Starts on a queue without the round trips of pydocket, if it has no other work."""
        if is_free := self._taking and not self._draining and not self._rules.gateways_disagree:
            self._start(queue)
        return is_free

    async def _start_draining(self, *queues: str) -> None:
        # After losing Redis, pydocket takes no work until its tasks have ended. So this task ends
        # at once and the drain runs apart from it. After a crash, the sweep restarts the drain.
        room = self._concurrency - len(self._draining)
        for queue in queues[:room]:  # some worker's sweep offers the rest again
            self._start(queue)

    def _start(self, queue: str) -> None:
        task = asyncio.create_task(self._drain(queue))
        self._draining.add(task)
        task.add_done_callback(self._draining.discard)

    async def _take_tasks(self) -> None:
        """Returns when this worker's access rules are no longer a gateway's."""
        engine = docket.Worker(
            self._docket,
            name="worker",  # shared, since Redis keeps every name that has read a stream
            concurrency=_TASKS_AT_A_TIME,
            redelivery_timeout=timedelta(seconds=self._leases.seconds / 2),
            reconnection_delay=timedelta(seconds=1),
            schedule_automatic_tasks=False,
        )
        async with engine:
            self._taking = True
            try:
                await first_of(engine.run_forever(), self._sweep(), self._rules.until_different())
            finally:
                self._taking = False

    async def _wind_down(self) -> None:
        self._stopping = True
        try:
            if self._draining:
                log.info("finishing %d threads", len(self._draining))
                await asyncio.wait(self._draining, timeout=_GRACE_SECONDS)
        finally:  # after a second signal too: a turn that outlived its clients would fail for good
            if self._draining:
                log.info("handing over %d threads", len(self._draining))
            while self._draining:  # a cancelled turn waits for its checkpoint, and so for Redis
                for task in self._draining:
                    task.cancel()
                await asyncio.wait(self._draining, timeout=_CANCEL_SECONDS)

    async def _sweep(self) -> None:
        """Dispatches the queues that a dead worker held, or whose task was lost."""
        while True:
            with suppress(RedisError):
                queues = await self._leases.unheld(self._concurrency - len(self._draining))
                if self._rules.gateways_disagree:
                    # pydocket could hand a queue to a worker with the other rules every time.
                    await self._start_draining(*queues)
                else:
                    await dispatch(self._docket, [(queue, f"sweep:{queue}") for queue in queues])
            await asyncio.sleep(min(self._leases.seconds / 10, 1))

    async def _drain(self, queue: str) -> None:
        try:
            async with self._leases.hold(queue) as lease:
                if lease:
                    await self._work_through(lease)
        except LeaseLost:
            log.warning("another worker has taken over %s", queue)
        except RulesDiffer:
            self._log_once(
                "some questions are left for other workers, since a gateway has other access rules "
                "than this worker. Unless a deploy is under way, give every process the same "
                "docmind.toml."
            )
        except NewerFormatError as error:
            self._log_once(f"questions are left for other workers: {error}")
        except RedisError as error:
            log.warning("%s is left for later: %s", queue, reason(error))
        except Exception:
            log.exception("%s is left for later", queue)

    async def _work_through(self, lease: Lease) -> None:
        # A failure here must not end the lease, or it would count as this worker's death.
        while not self._stopping and (job := await with_retries(lambda: self._inbox.next(lease))):
            if (platform := job.request.platform) not in self._handler.senders:
                self._log_once(
                    f"{platform} questions are left for other workers, since this one has no "
                    "token for it. Give every worker the gateway's tokens."
                )
                return
            with about(job.request.question.id):
                await self._work_on(job, lease)

    async def _work_on(self, job: Job, lease: Lease) -> None:
        quarantined = job.deaths >= QUARANTINE_DEATHS
        limit = self._isolation if job.deaths > QUARANTINE_DEATHS else self._quarantine
        async with limit if quarantined else nullcontext():
            if quarantined:
                await with_retries(lambda: self._inbox.claim(job, lease))
            await self._handler.handle(job, lease)

    def _log_once(self, problem: str) -> None:
        """Logs a problem once, although its queue comes back with every sweep."""
        if problem not in self._logged:
            self._logged.add(problem)
            log.error("%s", problem)
