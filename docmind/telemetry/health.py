"""The HTTP endpoints for monitoring: /healthz, /readyz and /metrics."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from redis.exceptions import RedisError

from bots.http.server import listening
from config.errors import SetupError
from config.values import HostPort
from docmind.queue.inbox import Inbox
from docmind.telemetry.metrics import Metrics

log = logging.getLogger(__name__)

# Raises, or returns False, when its part is not ready. A SetupError's message is shown.
Probe = Callable[[], Awaitable[object]]

_PROBE_SECONDS = 2
_OTHER_SOURCES_SECONDS = 0.5  # once one has answered; an orchestrator may wait only a second


@asynccontextmanager
async def health_server(
    address: HostPort,
    needs: Mapping[str, Probe],
    conditions: Mapping[str, Probe],
    platforms: Mapping[str, Probe],
    sources: Mapping[str, Probe],
    metrics: Metrics,
    inbox: Inbox,
) -> AsyncIterator[None]:
    """/readyz always lists `needs` and `platforms`, and `conditions` only when they are unmet.

    `database` says whether any source can be reached. Where there are several, each is listed too.
    """
    pings = {f"source:{name}": ping for name, ping in sources.items()}
    probes = {**needs, **conditions, **platforms}
    logged: dict[str, str] = {}

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        found, reached = await asyncio.gather(
            asyncio.gather(*map(_state, probes.values())), _reached(pings)
        )
        states = dict(zip(probes, found, strict=True))
        problems = {name: state for name, state in states.items() if isinstance(state, str)}
        parts = {name: states[name] is True for name in (*needs, *platforms, *problems)}
        if pings:
            parts["database"] = any(reached.values())
        if len(pings) > 1:
            parts |= reached
        for name in needs:  # logged, because an orchestrator shows only the status code
            if name in problems and problems[name] != logged.get(name):
                log.error("not ready: %s", problems[name])
            logged[name] = problems.get(name, "")
        # One platform is enough, or a load balancer would cut off the other too.
        heard = not platforms or any(parts[name] for name in platforms)
        met = all(states[name] is True for name in (*needs, *conditions))
        usable = heard and met and parts.get("database", True)
        body = {**parts, "problems": problems} if problems else parts
        return web.json_response(body, status=200 if usable else 503)

    async def measures(_: web.Request) -> web.Response:
        depth = age = float("nan")
        with suppress(RedisError, TimeoutError):
            depth, age = await asyncio.wait_for(inbox.backlog(), _PROBE_SECONDS)
        metrics.depth.set(depth)
        metrics.age.set(age)
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=generate_latest(metrics.registry), headers=headers)

    routes = [web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", measures)]
    async with listening(routes, address, "DOCMIND_HEALTH_ADDRESS"):
        yield


async def _reached(pings: Mapping[str, Probe]) -> dict[str, bool]:
    tasks = {name: asyncio.create_task(_state(ping)) for name, ping in pings.items()}
    try:
        for first in asyncio.as_completed(tasks.values()):
            if await first is True:
                await asyncio.wait(tasks.values(), timeout=_OTHER_SOURCES_SECONDS)
                break
        return {name: task.done() and task.result() is True for name, task in tasks.items()}
    finally:
        for task in tasks.values():
            task.cancel()


async def _state(probe: Probe) -> bool | str:
    """Whether the part is ready, or why it is not if the probe can say."""
    try:
        return await asyncio.wait_for(probe(), _PROBE_SECONDS) is not False
    except SetupError as error:
        return str(error)
    except Exception:
        return False
