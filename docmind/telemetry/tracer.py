"""Starts the trace of a question, or continues it in another process."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING

from bots.platform import Request
from config.settings import Settings
from tools.daemon_threads import DaemonThreads
from tools.tracing import Span, SpanKind, entered

if TYPE_CHECKING:
    from docmind.telemetry.otlp import Recorder

log = logging.getLogger(__name__)

_FLUSH_SECONDS = 1  # the most by which a dead collector delays the end of the process


class Tracer:
    """Starts the spans of questions. Without a recorder, tracing is off."""

    def __init__(self, recorder: "Recorder | None" = None) -> None:
        self._recorder = recorder

    @contextmanager
    def trace(self, name: str, kind: SpanKind, request: Request) -> Iterator[Span]:
        """A span in the request's trace, or in a new one if it has none."""
        question = request.question
        # These two are made from an earlier question's request, and are no part of its trace.
        parent = "" if question.rerun or question.notice else request.traceparent
        with entered(self._recorder.start(name, kind, parent) if self._recorder else Span()) as new:
            new.set(
                {
                    "docmind.platform": request.platform,
                    "docmind.question.id": question.id,
                    "gen_ai.conversation.id": question.thread_id,
                }
            )
            new.set_content("docmind.question.text", lambda: question.text)
            yield new


@asynccontextmanager
async def open_tracer(settings: Settings) -> AsyncIterator[Tracer]:
    url = settings.traces_url
    if url and not url.startswith(("http://", "https://")):
        # The variable may be meant for other programs on the machine, so it stops nothing.
        log.warning("tracing is off: the OTLP endpoint should start with http:// or https://")
        url = None
    if not url:
        yield Tracer()
        return
    from docmind.telemetry.otlp import Recorder

    recorder = Recorder(settings, url)
    try:
        yield Tracer(recorder)
    finally:
        with suppress(TimeoutError):
            async with asyncio.timeout(_FLUSH_SECONDS):
                await DaemonThreads("traces", 1).run(recorder.shutdown)
