"""One request to one endpoint, in the form that its provider accepts."""

import json
import logging
import re
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import openai
from langchain_core.messages import AIMessage, AnyMessage
from langchain_openai import ChatOpenAI
from pydantic import SecretStr, TypeAdapter

from config.providers import ProviderRule, rules_demanded_by, rules_for, split_base_url
from config.settings import Endpoint
from graph.model import chat_completions, responses
from graph.model.attachments import Attachments
from graph.model.chat_completions import Json
from graph.model.posting import CompletionsPoster
from graph.model.streams import joined_stream
from graph.model.transcript import adapt_to_endpoint, without_tool_history

log = logging.getLogger(__name__)

_BODY = TypeAdapter(Json)
_WITH_KEY: openai.RequestOptions = {"security": {"bearer_auth": True}}
# A provider cannot read what it encrypted for another account, as after a change of key.
_STALE_ATTACHMENT = re.compile(r"encrypted.content|signature", re.IGNORECASE)
_UNKNOWN_FIELD = re.compile(r"unknown|unsupported|unrecognized|not permitted", re.IGNORECASE)


class _RequestFormat(NamedTuple):
    """The rules that a request follows, and whether it carries attachments."""

    rules: ProviderRule
    attach: bool = True


class EndpointClient:
    """Calls one endpoint. If an error reveals another provider's rules, it resends with those."""

    def __init__(
        self, endpoint: Endpoint, http: openai.DefaultAioHttpClient, timeout: float
    ) -> None:
        self.endpoint = endpoint
        self.rules = rules_for(endpoint.base_url, endpoint.model, endpoint.provider)
        if endpoint.extra_body.get("reasoning_effort") == "none" and not endpoint.provider:
            # Without reasoning, chat completions accepts tools.
            self.rules &= ~ProviderRule.RESPONSES_API
        url, query = split_base_url(endpoint.base_url)
        # Never empty, or the SDK would send OPENAI_API_KEY to whichever server this is.
        key = endpoint.api_key or SecretStr("unset")
        key_header = {"api-key": key.get_secret_value()}
        # Azure has the Responses API once for all deployments, and takes the name as the model.
        deployment = re.fullmatch(r"(.*/openai)/deployments/([^/]+)", url)
        self._responses = ChatOpenAI(
            base_url=deployment[1] if deployment else url,
            model=deployment[2] if deployment else endpoint.model,
            api_key=key,
            default_headers=key_header if ProviderRule.API_KEY_HEADER in self.rules else None,
            default_query=query,
            extra_body=responses.translated(endpoint.extra_body),
            use_responses_api=True,
            output_version="responses/v1",
            store=False,
            include=["reasoning.encrypted_content"],
            disable_streaming=True,
            max_retries=0,
            timeout=timeout,
            http_async_client=http,
        )
        self._client: openai.AsyncOpenAI = self._responses.root_async_client.copy(base_url=url)
        self._completions = CompletionsPoster(self._client, http, timeout)

    async def ask(self, messages: Sequence[AnyMessage], tools: Sequence[Json]) -> AIMessage:
        """The model's reply. Raises whatever the request raised, for `classify` to sort."""
        if not tools:
            messages = without_tool_history(messages)
        tried = [_RequestFormat(self.rules)]
        while True:
            form = tried[-1]
            attach = form.attach and ProviderRule.NO_ATTACHMENTS not in form.rules
            sent = adapt_to_endpoint(self.endpoint, messages, form.rules, attach=attach)
            try:
                reply = await self._send(sent, tools, form.rules)
            except openai.APIStatusError as error:
                if (mended := _corrected(form, error, sent)) in tried:
                    raise
                tried.append(mended)
                continue
            # New rules are kept only once they work, so a transient error cannot change them.
            if form.rules != tried[0].rules:
                log.info("model %s needs other rules: %s", self.endpoint.model, form.rules.name)
                self.rules = form.rules
            return reply

    async def shutdown_date(self) -> date | None:
        """The day on which the provider ends this model, if its list of models says so."""
        try:
            listed = json.loads(await self._client.get("/models", cast_to=bytes, options=_WITH_KEY))
            dates = {each["id"]: each.get("shutdown_date") for each in listed["data"]}
            return date.fromisoformat(dates[self.endpoint.model][:10])
        except (openai.APIError, ValueError, LookupError, TypeError):
            return None

    async def _send(
        self, messages: list[AnyMessage], tools: Sequence[Json], rules: ProviderRule
    ) -> AIMessage:
        offered: dict[str, Any] = {"tools": list(tools)} if tools else {}
        if ProviderRule.RESPONSES_API in rules:
            response = await self._responses.ainvoke(responses.write_messages(messages), **offered)
            return responses.read_reply(response, self.endpoint.id)
        body = {
            "model": self.endpoint.model,
            "messages": chat_completions.write_messages(messages, rules),
            "stream": ProviderRule.STREAM in rules,
            **({"stream_options": {"include_usage": True}} if ProviderRule.STREAM in rules else {}),
            **offered,
            **self.endpoint.extra_body,
        }
        raw = await self._completions.post(_BODY.dump_json(body))
        streamed = body["stream"] and not raw.lstrip().startswith(b"{")
        completion = joined_stream(raw) if streamed else json.loads(raw)
        return chat_completions.read_reply(completion, self.endpoint.id)


def _corrected(
    form: _RequestFormat, error: openai.APIStatusError, sent: Sequence[AnyMessage]
) -> _RequestFormat:
    """The format that this error calls for. It is unchanged if the error suggests no fix."""
    said, status = f"{error} {error.body}", error.status_code
    if ProviderRule.RESPONSES_API in form.rules:
        no_route = status in (404, 405, 501) and error.code != "model_not_found"
        if no_route or (status == 400 and "content is not supported with this model" in said):
            return form._replace(rules=form.rules & ~ProviderRule.RESPONSES_API)
    if status not in (400, 404, 422):
        return form
    if (demanded := rules_demanded_by(said)) not in form.rules:
        return form._replace(rules=form.rules | demanded)
    fields = {name for each in sent if (own := Attachments.of(each)) for name in own.fields}
    names_a_field = any(name in said for name in fields)
    if names_a_field and _UNKNOWN_FIELD.search(said):
        return form._replace(rules=form.rules | ProviderRule.NO_ATTACHMENTS)
    if names_a_field or _STALE_ATTACHMENT.search(said):
        return form._replace(attach=False)
    return form
