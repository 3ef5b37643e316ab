"""The service: gateways that take questions in, a worker that answers them, or both."""

import asyncio
import logging
import resource
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tenacity import (
    AsyncRetrying,
    RetryError,
    retry_if_exception_type,
    stop_after_attempt,
    wait_fixed,
)

from bots.platform import Gateway, Sender
from bots.web.person import PLATFORM as WEB
from bots.web.sender import WebSender
from config.access import MAIN_SOURCE
from config.errors import SetupError
from config.settings import Settings
from docmind.concurrency import first_of, in_background
from docmind.platforms import configured
from docmind.queue.access_rules import RulesCheck, RulesPublisher
from docmind.queue.dispatch import Dispatcher, open_docket
from docmind.queue.inbox import Inbox
from docmind.queue.processes import Process, keep_reporting
from docmind.service.ingress import RedisIngress
from docmind.storage.redis_probe import probe
from docmind.storage.redis_store import Store, connect
from docmind.telemetry.health import Probe, health_server
from docmind.telemetry.metrics import Metrics
from docmind.telemetry.tracer import open_tracer

if TYPE_CHECKING:
    from docmind.app.wiring import Services
    from docmind.queue.worker import Worker

log = logging.getLogger(__name__)

# "web" is a worker beside the web page, and "page" the web page alone. Neither listens to a chat.
Role = Literal["all", "gateway", "worker", "web", "page"]

_LONGEST_PAUSE_SECONDS = 60
# Tries are counted, since the clock also runs while a process is paused or starved.
_DATABASE_TRIES, _DATABASE_SECONDS = 60, 30
_OPEN_FILES = 10_240  # the most that macOS allows


class Running(NamedTuple):
    """What a process gives the web page that it serves."""

    store: Store
    services: "Services"
    ingress: RedisIngress
    inbox: Inbox
    senders: Mapping[str, Sender]


Page = Callable[[Running], Coroutine[Any, Any, None]]


async def serve(
    settings: Settings,
    store: Store,
    role: Role = "all",
    on_ready: Callable[[], None] = lambda: None,
    page: Page | None = None,
) -> None:
    """Runs until cancelled. Raises SetupError on a Redis that cannot hold the queue."""
    _allow_many_sockets()
    await probe(store.redis)
    # The client retries for ever. If a failed call gave up, a thread's next event could be stored
    # before it, and a finished model call would be made again.
    async with connect(store.url, patient=True) as redis:
        await _serve(settings, Store(redis, store.url), role, on_ready, page)


async def _serve(
    settings: Settings, store: Store, role: Role, on_ready: Callable[[], None], page: Page | None
) -> None:
    redis = store.redis
    platforms = {name: each for name, each in configured(settings).items() if name != WEB}
    chats = platforms if role in ("all", "gateway") else {}
    answers = role not in ("gateway", "page")
    inbox, metrics = Inbox(redis, settings), Metrics()
    probes: dict[str, Probe] = {}
    publisher: RulesPublisher | None = None
    conditions: dict[str, Probe] = {}
    connections: dict[str, Probe] = {}
    pings: dict[str, Probe] = {}
    parts: list[Callable[[], Coroutine[Any, Any, None]]] = []
    async with AsyncExitStack() as stack:
        # A client that retries would wait for a replica to become the primary, and not report it.
        probing = await stack.enter_async_context(connect(store.url, connections=4, retries=1))
        probes["redis"] = partial(probe, probing)
        docket = await stack.enter_async_context(open_docket(store.url))
        senders = {name: each.sender(settings, redis) for name, each in platforms.items()}
        for sender in senders.values():
            stack.push_async_callback(sender.close)
        senders[WEB] = WebSender(settings, redis, dict(senders))  # a page may start at any time
        if role != "gateway":
            # These bring in the agent's libraries, and a gateway must be back quickly.
            from docmind.app.wiring import open_services
            from docmind.queue.handler import Handler
            from docmind.queue.stops import Stops
            from docmind.queue.worker import Worker
            from docmind.storage.schedules import Schedules

            services = await stack.enter_async_context(open_services(settings, store))
            handler = Handler(
                settings,
                redis,
                docket,
                inbox,
                Stops(inbox),
                services.responder,
                senders,
                metrics,
                services.runs,
                services.tracer,
            )
            tracer = services.tracer
            rules = RulesCheck(redis, settings)
            worker = Worker(handler, services.leases, rules)
            if answers:
                services.responder.audit.prices.load()
                parts.append(partial(_work, worker, services))
                parts.append(partial(Schedules(redis).keep_firing, inbox))
            for each in services.responder.agents.values():
                await stack.enter_async_context(
                    in_background(each.prompt_builder.knowledge.prepare())
                )
            parts.append(partial(services.library.keep_fresh, settings.docs_dir))
            pings = {name: each.source.ping for name, each in services.sources.databases.items()}
            conditions["access_rules"] = rules.require
        else:
            tracer = await stack.enter_async_context(open_tracer(settings))
        if role != "worker":
            # A client of its own, so that no acknowledgement queues behind the worker's calls.
            own = await stack.enter_async_context(connect(store.url, patient=True))
            dispatcher = Dispatcher(docket, worker.take_if_idle if answers else None)
            publisher = RulesPublisher(own, settings)
            ingress = RedisIngress(
                settings, own, Inbox(own, settings, publisher.entry), dispatcher, senders, tracer
            )
            gateways = {name: each.gateway(settings, ingress, own) for name, each in chats.items()}
            parts.append(dispatcher.run)
            if gateways:
                parts.append(partial(_listen_to_all, gateways, metrics))
            if page:
                parts.append(partial(page, Running(store, services, ingress, inbox, senders)))
            connections = {name: partial(_connected, each) for name, each in gateways.items()}
        if address := settings.docmind_health_address:
            server = health_server(address, probes, conditions, connections, pings, metrics, inbox)
            await stack.enter_async_context(server)
        if publisher:  # last, so that a process that fails to start changes no rules
            await stack.enter_async_context(publisher.publishing())
        process = Process(worker=answers, gateways=(*chats, *([WEB] if page else [])))
        parts.append(partial(keep_reporting, redis, process))
        on_ready()
        log.info("serving", extra={"role": role, "platforms": ",".join(platforms)})
        await first_of(*(part() for part in parts))


async def _work(worker: "Worker", services: "Services") -> None:
    """Takes questions once the main database has answered, or has had a few seconds to.

    Queries wait for a restart only of a database that has answered before. Without this, a worker
    that starts during one would answer its first questions with an error.
    """
    from tools.sql.errors import DatabaseUnavailable, QueryFailed

    if main := services.sources.databases.get(MAIN_SOURCE):
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(DatabaseUnavailable),
            wait=wait_fixed(0.5),
            stop=stop_after_attempt(_DATABASE_TRIES),
        )
        with suppress(TimeoutError, RetryError, QueryFailed):
            async with asyncio.timeout(_DATABASE_SECONDS):
                await retrying(main.source.ping)
    await worker.run()


def _allow_many_sockets() -> None:
    """Raises the limit on open files (often 256 or 1,024): each active thread holds a socket."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


async def _listen_to_all(gateways: Mapping[str, Gateway], metrics: Metrics) -> None:
    """One platform's failure leaves the others running."""
    problems = await asyncio.gather(*(_supervise(*each, metrics) for each in gateways.items()))
    raise SetupError("\n".join(problems))


async def _supervise(name: str, gateway: Gateway, metrics: Metrics) -> str:
    """Restarts a gateway whenever it stops. Returns only a problem that the operator must fix."""
    pause = 0.5
    while True:
        started = time.monotonic()
        try:
            await gateway.listen()
        except SetupError as error:
            metrics.errors.labels("gateway").inc()
            log.error("%s has stopped: %s", name, error)
            return str(error)
        except Exception as error:
            log.warning("%s has failed, and will be started again", name, exc_info=error)
        metrics.errors.labels("gateway").inc()
        steady = time.monotonic() - started > _LONGEST_PAUSE_SECONDS
        pause = 1 if steady else min(pause * 2, _LONGEST_PAUSE_SECONDS)
        await asyncio.sleep(pause)


async def _connected(gateway: Gateway) -> bool:
    return gateway.connected
