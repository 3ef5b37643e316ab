"""Spans for the trace of a question. Outside a trace they do nothing.

Only docmind/telemetry/tracer.py starts a trace, so OpenTelemetry is not imported here.
"""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import Context, ContextVar
from typing import Literal

SpanKind = Literal["INTERNAL", "CLIENT", "PRODUCER", "CONSUMER", "SERVER"]
Attributes = Mapping[str, str | float | list[str] | None]


class Span:
    """A span that records nothing. The tracer has the subclass that does."""

    traceparent = ""  # names it to another process, in the W3C's form

    def child(self, name: str, kind: SpanKind) -> "Span":
        return self

    def set(self, attributes: Attributes) -> None:
        """No value may quote a question, a query or a row. Those that are None are left out."""

    def set_content(self, name: str, text: Callable[[], str]) -> None:
        """Adds text only if the operator has asked for it."""

    def fail(self, error_type: str) -> None:
        """An error's own text is never recorded, since it may quote a row."""

    def discard(self) -> None:
        """It will not be sent."""

    def end(self) -> None:
        pass


_CURRENT: ContextVar[Span | None] = ContextVar("span", default=None)


@contextmanager
def entered(new: Span, expected: tuple[type[Exception], ...] = ()) -> Iterator[Span]:
    """Makes it the parent of the block's spans, and ends it. `expected` errors are no failures."""
    token = _CURRENT.set(new)
    try:
        yield new
    except expected:
        raise
    except asyncio.CancelledError:
        new.set({"docmind.cancelled": True})
        raise
    except Exception as error:
        new.fail(type(error).__name__)
        raise
    finally:
        _CURRENT.reset(token)
        new.end()


def current_span() -> Span:
    return _CURRENT.get() or Span()


@contextmanager
def span(
    name: str, kind: SpanKind = "INTERNAL", expected: tuple[type[Exception], ...] = ()
) -> Iterator[Span]:
    with entered(current_span().child(name, kind), expected) as new:
        yield new


def context_with_only_the_span() -> Context:
    context = Context()
    context.run(_CURRENT.set, _CURRENT.get())
    return context


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
