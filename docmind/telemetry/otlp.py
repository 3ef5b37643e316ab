"""Records spans with OpenTelemetry's SDK, and sends them by OTLP over HTTP."""

import logging
import os
from collections.abc import Callable

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from opentelemetry.util.re import parse_env_headers

from config.records import well_formed
from config.secrets import Redactor
from config.settings import Settings
from tools.tracing import Attributes, Span, SpanKind

_MOST_CONTENT_CHARS = 100_000
_QUEUED_SPANS = 16_384  # a question has about 15, and a worker may end 1,000 of them at once


class Recorder:
    """Its provider is not the global one, so libraries' spans, which quote errors, are not sent."""

    def __init__(self, settings: Settings, url: str) -> None:
        self.redact = Redactor(settings)
        self.with_content = settings.traces_have_content
        given = settings.otel_exporter_otlp_headers
        headers = parse_env_headers(given.get_secret_value(), liberal=True) if given else None
        # It warns of every retry. The error at the end of them is enough.
        logging.getLogger("opentelemetry.exporter").setLevel(logging.ERROR)
        named = {"service.name": settings.otel_service_name}
        self._provider = TracerProvider(resource=Resource.create(named), shutdown_on_exit=False)
        size = None if "OTEL_BSP_MAX_QUEUE_SIZE" in os.environ else _QUEUED_SPANS
        exporter = OTLPSpanExporter(url, headers=headers)
        self._provider.add_span_processor(BatchSpanProcessor(exporter, max_queue_size=size))
        self._tracer = self._provider.get_tracer("docmind")

    def start(self, name: str, kind: SpanKind, parent: str | trace.Span) -> Span:
        """`parent` is a span, a traceparent, or empty for a new trace."""
        if isinstance(parent, str):
            context = TraceContextTextMapPropagator().extract({"traceparent": parent}, Context())
        else:
            context = trace.set_span_in_context(parent, Context())
        started = self._tracer.start_span(well_formed(name), context, trace.SpanKind[kind])
        return _RecordedSpan(self, started)

    def shutdown(self) -> None:
        self._provider.shutdown()


class _RecordedSpan(Span):
    def __init__(self, recorder: Recorder, span: trace.Span) -> None:
        self._recorder, self._span, self._discarded = recorder, span, False
        ids = span.get_span_context()
        self.traceparent = f"00-{ids.trace_id:032x}-{ids.span_id:016x}-{ids.trace_flags:02x}"

    def child(self, name: str, kind: SpanKind) -> Span:
        return self._recorder.start(name, kind, self._span)

    def set(self, attributes: Attributes) -> None:
        for name, value in attributes.items():
            if value is not None:
                self._span.set_attribute(name, well_formed(value))

    def set_content(self, name: str, text: Callable[[], str]) -> None:
        if self._recorder.with_content and self._span.is_recording():
            self.set({name: self._recorder.redact(text())[:_MOST_CONTENT_CHARS]})

    def fail(self, error_type: str) -> None:
        self.set({"error.type": error_type})
        self._span.set_status(trace.StatusCode.ERROR)

    def discard(self) -> None:
        self._discarded = True

    def end(self) -> None:
        if not self._discarded:
            self._span.end()
