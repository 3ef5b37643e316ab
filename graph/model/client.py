"""One model call, with its retries and its fallback."""

import asyncio
import json
import logging
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import openai
from langchain_core.messages import AIMessage, AnyMessage
from pydantic import SecretStr
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from config.settings import Endpoint
from graph import words
from graph.history import tokens, tokens_of
from graph.model.chat import ReasoningChat
from graph.model.errors import ModelError, Passing, classify

log = logging.getLogger(__name__)

_TRIES = 6
_UNFINISHED = ("insufficient_system_resource", "aborted", "error")


class Reply(NamedTuple):
    message: AIMessage
    tokens_in: int  # both are estimated where the provider does not say
    tokens_out: int


class Model:
    def __init__(self, endpoints: Sequence[Endpoint], timeout: float) -> None:
        """`endpoints` are tried in order, each until its passing errors have used up its tries."""
        self._timeout = timeout
        # A proxy cannot reach a model on this machine.
        direct = dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]"))
        # The worker's concurrency is the limit. A call that queued here would spend its timeout.
        unlimited = type(openai.DEFAULT_CONNECTION_LIMITS)(max_connections=0)
        self._http = openai.DefaultAioHttpClient(mounts=direct, limits=unlimited)
        self._chats = [
            ReasoningChat(
                base_url=endpoint.base_url,
                model=endpoint.model,
                # Never empty, or the SDK would send OPENAI_API_KEY to whichever server this is.
                api_key=endpoint.api_key or SecretStr("unset"),
                extra_body=endpoint.extra_body,
                use_responses_api=False,
                max_retries=0,
                timeout=timeout,
                http_async_client=self._http,
            )
            for endpoint in endpoints
        ]

    async def reply(
        self, messages: Sequence[AnyMessage], tools: Sequence[dict[str, Any]], tries: int = _TRIES
    ) -> Reply:
        for chat in self._chats:
            retrying = AsyncRetrying(
                retry=retry_if_exception_type(Passing),
                stop=stop_after_attempt(tries),
                wait=_backoff,
                reraise=True,
            )
            try:
                return await retrying(self._call, chat, messages, tools)
            except Passing:
                log.error("model %s did not answer in %d tries", chat.model_name, tries)
        raise ModelError(words.MODEL_AWAY)

    async def close(self) -> None:
        await self._http.aclose()

    async def _call(
        self, chat: ReasoningChat, messages: Sequence[AnyMessage], tools: Sequence[dict[str, Any]]
    ) -> Reply:
        offered: dict[str, Any] = {"tools": list(tools)} if tools else {}
        try:
            # A queued request is kept open with blank lines, which reset the SDK's own timeout.
            async with asyncio.timeout(self._timeout):
                reply = await chat.ainvoke(messages, **offered)
        except Exception as error:
            log.warning("model %s failed: %s", chat.model_name, _described(error))
            raise classify(error) from None
        finish = reply.response_metadata.get("finish_reason")
        if finish in _UNFINISHED:
            log.warning("model %s gave up its reply: %s", chat.model_name, finish)
            raise Passing
        if finish == "content_filter":
            raise ModelError(words.MODEL_FILTERED)
        if said := reply.usage_metadata:
            return Reply(reply, said["input_tokens"], said["output_tokens"])
        return Reply(reply, tokens_of(messages) + tokens(json.dumps(tools)), tokens_of([reply]))


def _backoff(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, Passing) else 0
    pause = 0.5 * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1.25)
    # Someone is waiting, so the first four tries come within 15 s whatever the provider asks.
    return max(pause, min(asked, 4 if state.attempt_number < 4 else 60))


def _described(error: Exception) -> str:
    if not isinstance(error, openai.APIStatusError):
        return type(error).__name__
    # Only the provider's own sentence: a full body may quote the request, question and all.
    said = error.body.get("message", "") if isinstance(error.body, dict) else ""
    return f"HTTP {error.status_code} {str(said).partition('{')[0][:200]}".strip()
