"""One model call, with its retries and its fallback."""

import asyncio
import json
import logging
import random
from asyncio import sleep
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import openai
from langchain_core.messages import AIMessage, AnyMessage

from config.messages import Message
from config.settings import Endpoint
from graph import notices
from graph.context.history import tokens, tokens_of
from graph.model.connection import EndpointClient
from graph.model.errors import ModelError, TransientError, classify
from graph.spans import chat_span, record_reply

log = logging.getLogger(__name__)

_TRIES = 6
_UNFINISHED = ("insufficient_system_resource", "aborted", "error")
_LONGEST_WAIT = 65  # seconds; enough for any per-minute limit to pass
_LONGEST_WAIT_WITH_FALLBACK = 10

_MODEL_AWAY = Message(
    "The model did not answer, though I tried several times. Please ask again in a few minutes. "
    "If this goes on, whoever runs DocMind should check LLM_BASE_URL and the provider's status."
)


class ModelReply(NamedTuple):
    """A model's message, and what it cost."""

    message: AIMessage
    tokens_in: int  # both are estimated where the provider does not say
    tokens_out: int
    model: str
    tokens_cached: int = 0


class ModelClient:
    """Calls the configured model with retries, and then its fallback."""

    def __init__(self, endpoints: Sequence[Endpoint], timeout: float) -> None:
        """`endpoints` are tried in order, each until transient errors have used up its tries."""
        self._timeout = timeout
        # A proxy cannot reach a model on this machine.
        direct = dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]"))
        # The worker's concurrency is the limit. A call that queued here would spend its timeout.
        unlimited = type(openai.DEFAULT_CONNECTION_LIMITS)(max_connections=0)
        self._http = openai.DefaultAioHttpClient(mounts=direct, limits=unlimited)
        self._connections = [EndpointClient(each, self._http, timeout) for each in endpoints]

    async def reply(
        self, messages: Sequence[AnyMessage], tools: Sequence[dict[str, Any]], tries: int = _TRIES
    ) -> ModelReply:
        for connection in self._connections:
            has_fallback = connection is not self._connections[-1]
            for attempt in range(1, tries + 1):
                try:
                    return await self._call(connection, messages, tools)
                except TransientError as failure:
                    # The asker is not kept waiting for a limit to pass if a fallback can answer.
                    is_long = _LONGEST_WAIT_WITH_FALLBACK < failure.retry_after <= _LONGEST_WAIT
                    if attempt == tries or (has_fallback and is_long):
                        break
                    await sleep(_backoff(failure, attempt))
            log.error("model %s did not answer", connection.endpoint.model)
        raise ModelError(_MODEL_AWAY)

    async def shutdown_date(self) -> date | None:
        """The day on which the provider retires the first model, if that is announced."""
        return await self._connections[0].shutdown_date()

    async def close(self) -> None:
        await self._http.aclose()

    async def _call(
        self,
        connection: EndpointClient,
        messages: Sequence[AnyMessage],
        tools: Sequence[dict[str, Any]],
    ) -> ModelReply:
        name = connection.endpoint.model
        try:
            # A queued request is kept open with blank lines, which reset the SDK's own timeout.
            with chat_span(connection.endpoint, messages) as span:
                async with asyncio.timeout(self._timeout):
                    reply = await connection.ask(messages, tools)
                record_reply(span, reply)
        except Exception as error:
            log.warning("model %s failed: %s", name, _described(error))
            raise classify(error, connection.rules) from None
        finish = reply.response_metadata.get("finish_reason")
        if finish in _UNFINISHED:
            log.warning("model %s gave up its reply: %s", name, finish)
            raise TransientError
        if finish == "content_filter":
            raise ModelError(notices.MODEL_FILTERED)
        if said := reply.usage_metadata:
            cached = said.get("input_token_details", {}).get("cache_read", 0)
            return ModelReply(reply, said["input_tokens"], said["output_tokens"], name, cached)
        return ModelReply(
            reply, tokens_of(messages) + tokens(json.dumps(tools)), tokens_of([reply]), name
        )


def _backoff(failure: TransientError, attempt: int) -> float:
    early = attempt < 4
    pause = 0.5 * 2.0 ** (attempt - 1) * random.uniform(0.75, 1.25)
    if failure.retry_after > _LONGEST_WAIT:
        # Nobody waits that long for an answer, so try sooner in case the provider recovers.
        return max(pause, 4 if early else 60)
    if failure.per_minute and not (failure.retry_after or early):
        # The last two pauses add up to over a minute, so that a per-minute limit has passed.
        return 30
    return max(pause, failure.retry_after)


def _described(error: Exception) -> str:
    if not isinstance(error, openai.APIStatusError):
        return type(error).__name__
    # Only the provider's own sentence: a full body may quote the request, question and all.
    # Gemini wraps its error in a list.
    body = error.body[0] if isinstance(error.body, list) and error.body else error.body
    body = body.get("error", body) if isinstance(body, dict) else None
    said = body.get("message", "") if isinstance(body, dict) else ""
    return f"HTTP {error.status_code} {str(said).partition('{')[0][:200]}".strip()
