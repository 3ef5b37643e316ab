"""Loopback stand-ins for model providers. Each refuses what its provider is known to refuse.

They are scripted like ScriptedModel, with chat-completions messages whatever the API.
"""

import json
import re
import uuid

from aiohttp import web

from tests.support.model import Failure, ScriptedModel

KEY = "sk-test-0123456789"
_STANDARD = {"role", "content", "tool_calls", "tool_call_id"}


def _token(prefix):
    return f"{prefix}{uuid.uuid4().hex}"


def _replies(request):
    return [each for each in request["messages"] if each["role"] == "assistant"]


def _calls(request):
    return [call for each in _replies(request) for call in each.get("tool_calls", [])]


class Provider(ScriptedModel):
    """Plain chat completions, as vLLM serves it, but refusing fields that it does not know."""

    model = "local-model"
    path = "/v1"
    query = ""
    message_fields = frozenset()
    call_fields = frozenset()

    def __init__(self):
        super().__init__()
        self.refusals = []
        self.issued = {}  # what it attached to each reply, by the first call's id or the text
        self.shutdown_date = None

    @property
    def env(self):
        return {"LLM_BASE_URL": self.url, "LLM_MODEL": self.model, "LLM_API_KEY": KEY}

    def routes(self):
        return [web.post(f"{self.path}/chat/completions", self.chat)]

    def fault(self, request):
        """Why the provider would refuse this request, if it would."""

    def attach(self, message):
        """Adds the provider's own fields to a reply."""

    def refuse(self, fault, status=400):
        self.refusals.append(fault)
        return web.json_response(self.error_body(fault, status), status=status)

    def error_body(self, message, status):
        return {"error": {"message": message, "type": "invalid_request_error"}}

    async def __aenter__(self):
        app = web.Application()
        app.add_routes([*self.routes(), web.get(f"{self.path}/models", self._models)])
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}{self.path}{self.query}"
        return self

    async def chat(self, http):
        request = await http.json()
        unknown = [
            *(set(each) - _STANDARD - self.message_fields for each in request["messages"]),
            *(
                set(call) - {"id", "type", "function"} - self.call_fields
                for call in _calls(request)
            ),
        ]
        if fault := self.fault(request) or next((f"Unknown: {x}" for x in unknown if x), None):
            return self.refuse(fault)
        response = await self._complete(http)
        if response.status != 200:
            return response
        completion = json.loads(response.text)
        self.attach(completion["choices"][0]["message"])
        return self.write(request, completion)

    def write(self, request, completion):
        return web.json_response(completion)

    def issue(self, message, value):
        self.issued[self._name(message)] = value
        return value

    def issued_for(self, message):
        return self.issued.get(self._name(message))

    def _name(self, message):
        return message["tool_calls"][0]["id"] if "tool_calls" in message else message["content"]

    async def _models(self, http):
        listed = {"id": self.model, "object": "model", "shutdown_date": self.shutdown_date}
        return web.json_response({"object": "list", "data": [listed]})


class Ollama(Provider):
    model = "qwen3:4b"
    message_fields = frozenset({"reasoning"})

    def attach(self, message):
        message["reasoning"] = self.issue(message, _token("thought-"))


class DeepSeek(Provider):
    model = "deepseek-flash"
    message_fields = frozenset({"reasoning_content"})

    @property
    def env(self):
        return {"DEEPSEEK_API_KEY": KEY, "DEEPSEEK_BASE_URL": self.url}

    def attach(self, message):
        message["reasoning_content"] = self.issue(message, _token("thought-"))

    def fault(self, request):
        if any(m.get("reasoning_content") != (self.issued_for(m) or "") for m in _replies(request)):
            return "The reasoning_content in the thinking mode must be passed back to the API."
        return None


class Gemini(Provider):
    model = "gemini-3-flash"
    path = "/v1beta/openai"
    call_fields = frozenset({"extra_content"})

    def error_body(self, message, status):
        return [{"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}]

    def attach(self, message):
        for call in message.get("tool_calls", [])[:1]:
            signature = self.issue(message, _token("signature-"))
            call["extra_content"] = {"google": {"thought_signature": signature}}

    def fault(self, request):
        for message in _replies(request):
            for call in message.get("tool_calls", [])[:1]:
                sent = call.get("extra_content", {}).get("google", {}).get("thought_signature")
                if sent != (self.issued_for(message) or "skip_thought_signature_validator"):
                    return "Function call is missing a thought_signature in functionCall parts."
        return None


class OpenRouter(Provider):
    model = "anthropic/claude-sonnet-5"
    path = "/api/v1"
    message_fields = frozenset({"reasoning_details"})

    def attach(self, message):
        details = [{"type": "reasoning.encrypted", "data": _token("thought-"), "index": 0}]
        message["reasoning_details"] = self.issue(message, details)

    def fault(self, request):
        if any(m.get("reasoning_details") != self.issued_for(m) for m in _replies(request)):
            return "Reasoning blocks must be preserved in each request."
        return None


class Mistral(Provider):
    model = "mistral-large-latest"

    def attach(self, message):
        for call in message.get("tool_calls", []):
            call["id"] = uuid.uuid4().hex[:9]

    def fault(self, request):
        for call in _calls(request):
            if not re.fullmatch("[A-Za-z0-9]{9}", call["id"]):
                return (
                    f"Tool call id was {call['id']} but must be a-z, A-Z, 0-9, with a length of 9."
                )
        if "tool user" in " ".join(each["role"] for each in request["messages"]):
            return "Unexpected role 'user' after role 'tool'"
        return None


class Bedrock(Provider):
    model = "us.anthropic.claude-sonnet-5-v1:0"
    path = "/api/v1"

    def fault(self, request):
        if _calls(request) and not request.get("tools"):
            return "The toolConfig field must be defined when using toolUse and toolResult blocks."
        return None


class DashScope(Provider):
    model = "qwq-plus"
    path = "/compatible-mode/v1"
    message_fields = frozenset({"reasoning_content"})

    def fault(self, request):
        if not request.get("stream"):
            return "This model only support stream mode, please enable the stream parameter."
        return None

    def write(self, request, completion):
        [choice] = completion["choices"]
        deltas = [{"role": "assistant", "content": None, "reasoning_content": "thought-"}] * 2
        deltas += [{"content": letter} for letter in choice["message"]["content"] or ""]
        for index, call in enumerate(choice["message"].get("tool_calls", [])):
            pieces = [call | {"function": {"name": call["function"]["name"], "arguments": ""}}]
            pieces += [
                {"id": "", "function": {"arguments": x}} for x in call["function"]["arguments"]
            ]
            deltas += [{"tool_calls": [piece | {"index": index}]} for piece in pieces]
        chunks = [{"choices": [{"delta": delta, "finish_reason": None}]} for delta in deltas]
        chunks.append({"choices": [{"delta": {}, "finish_reason": choice["finish_reason"]}]})
        if request.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], "usage": completion["usage"]})
        events = "".join(f"data: {json.dumps(each, ensure_ascii=False)}\n\n" for each in chunks)
        return web.Response(
            text=f": wait\n\n{events}data: [DONE]\n\n", content_type="text/event-stream"
        )


class OpenAI(Provider):
    """Current models call tools only through the Responses API, which here stores nothing."""

    model = "gpt-6.1-terra"
    _PARAMETERS = frozenset(
        {"model", "input", "tools", "store", "include", "stream", "reasoning", "max_output_tokens"}
    )

    @property
    def env(self):
        return {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": self.url}

    def routes(self):
        return [*super().routes(), web.post("/v1/responses", self.responses)]

    def fault(self, request):
        older = request["model"].startswith("gpt-4")
        if request.get("tools") and not older and request.get("reasoning_effort") != "none":
            return "Function tools with reasoning_effort are not supported. Use /v1/responses."
        return None

    async def responses(self, http):
        request = await http.json()
        if request["model"] == "gpt-5-mini":
            return self.refuse("The model does not exist.", 404)
        if fault := self._responses_fault(request):
            return self.refuse(fault)
        self.requests.append(request)
        reply = self._script.popleft() if self._script else self.respond
        if isinstance(reply, Failure):
            error = {"message": reply.message, "code": reply.code}
            return web.json_response({"error": error}, status=reply.status)
        reasoning = {"type": "reasoning", "id": _token("rs_"), "summary": []}
        if "reasoning.encrypted_content" in request.get("include", []):
            reasoning["encrypted_content"] = _token("thought-")
        output = [reasoning]
        if reply["content"]:
            text = {"type": "output_text", "text": reply["content"], "annotations": []}
            said = {"type": "message", "id": _token("msg_"), "role": "assistant", "content": [text]}
            output.append(said | {"status": "completed", "phase": "final_answer"})
        for call in reply.get("tool_calls", []):
            ids = {"id": _token("fc_"), "call_id": call["id"]}
            output.append({"type": "function_call", **ids, **call["function"]})
        self.issued[self._item_name(output[1]) if output[1:] else None] = reasoning
        cut = reply.get("finish_reason") == "length"
        return web.json_response(
            {
                "id": _token("resp_"),
                "object": "response",
                "created_at": 0,
                "model": request["model"],
                "status": "incomplete" if cut else "completed",
                "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
                "output": output,
                "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
            }
        )

    def _item_name(self, item):
        if item["type"] == "function_call":
            return item["call_id"]
        return item["content"][0]["text"] if item.get("role") == "assistant" else ""

    def _responses_fault(self, request):
        items = request["input"]
        if unknown := set(request) - self._PARAMETERS:
            return f"Unknown parameter: {unknown}"
        if request.get("store") is not False:
            return "This organization may not store responses."
        if any(
            "name" not in tool or tool.get("strict") is None for tool in request.get("tools", [])
        ):
            return "A tool needs a name, and is strict unless it says otherwise."
        for item, following in zip(items, [*items[1:], {"type": "end"}], strict=True):
            wanted = self.issued.get(self._item_name(following))
            if item["type"] == "reasoning" and item not in self.issued.values():
                return "The encrypted content could not be verified."
            if (item["type"] == "reasoning" or wanted) and item != wanted:
                return "An item was provided without its required 'reasoning' item, or the reverse."
        called, answered = (
            sorted(item["call_id"] for item in items if item["type"] == kind)
            for kind in ("function_call", "function_call_output")
        )
        return None if called == answered else "No tool output found for function call."


class Azure(OpenAI):
    path = "/openai/deployments/analyst"
    query = "?api-version=2025-04-01-preview"
    env = Provider.env

    def routes(self):
        def checked(handler):
            async def handle(http):
                if dict(http.query) != {"api-version": "2025-04-01-preview"}:
                    return self.refuse("Resource not found", 404)
                if http.headers.get("api-key") != KEY:
                    return self.refuse("Access denied due to invalid subscription key.", 401)
                return await handler(http)

            return handle

        return [
            web.post(f"{self.path}/chat/completions", checked(self.chat)),
            web.post(f"{self.path}/embeddings", checked(_embeddings)),
            web.post("/openai/responses", checked(self.responses)),
        ]


class Voyage(Provider):
    model = "voyage-3.5"

    def routes(self):
        async def embed(http):
            if (await http.json()).get("encoding_format") not in (None, "base64"):
                return self.refuse("encoding_format: accepted values are 'base64'")
            return await _embeddings(http)

        return [web.post("/v1/embeddings", embed)]


async def _embeddings(http):
    texts = (await http.json())["input"]
    data = [{"index": n, "embedding": [len(text), 1.0]} for n, text in enumerate(texts)]
    return web.json_response({"data": data})


def using(env, provider):
    """The environment with this provider as its only model."""
    return {
        name: value for name, value in env.items() if not name.startswith("LLM_")
    } | provider.env
