"""A scripted chat-completions server on loopback, as strict about history as the real ones."""

import asyncio
import inspect
import json
from collections import deque
from dataclasses import dataclass
from itertools import count

from aiohttp import web

_ids = count(1)


@dataclass
class Failure:
    status: int
    message: str = "it broke"
    code: str | None = None


def say(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def call(name, arguments):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": name, "arguments": written}
    return {"id": f"call_{next(_ids)}", "type": "function", "function": function}


def use(*calls, **fields):
    return say(None, tool_calls=list(calls), **fields)


def query(*statements, **fields):
    return use(*(call("query_sql_database", {"query": sql}) for sql in statements), **fields)


def question_of(request):
    """The last thing that a person said."""
    return next(m["content"] for m in reversed(request["messages"]) if m["role"] == "user")


def echo(request):
    return say(f"You asked: {question_of(request).splitlines()[-1]}")


class ScriptedModel:
    """Replies with what `script` queued, in order, then with `respond(request)`.

    A reply is a message, a Failure, an aiohttp response, or a function (sync or async) of the
    request that returns one of these.
    """

    def __init__(self):
        self.requests = []
        self.authorization = None  # of the latest
        self.respond = echo
        self.delay = 0
        self.url = None
        self._script = deque()

    def script(self, *replies):
        self._script.extend(replies)

    async def __aenter__(self):
        app = web.Application(client_max_size=50_000_000)
        app.router.add_post("/v1/chat/completions", self._complete)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _complete(self, http):
        request = await http.json()
        self.requests.append(request)
        self.authorization = http.headers.get("Authorization")
        if fault := _history_fault(request["messages"]):
            reply = Failure(400, fault)
        else:
            reply = self._script.popleft() if self._script else self.respond
        await asyncio.sleep(self.delay)
        if callable(reply):
            reply = reply(request)
        if inspect.isawaitable(reply):
            reply = await reply
        if isinstance(reply, web.StreamResponse):
            return reply
        if isinstance(reply, Failure):
            error = {"message": reply.message, "code": reply.code}
            return web.json_response({"error": error}, status=reply.status)
        message = dict(reply)
        finish = message.pop("finish_reason", "tool_calls" if "tool_calls" in message else "stop")
        return web.json_response(
            {
                "id": f"completion-{next(_ids)}",
                "object": "chat.completion",
                "created": 0,
                "model": request["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": finish}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
            }
        )


def _history_fault(messages):
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool message must follow its tool call"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            break
        calls = message.get("tool_calls") or []
        waiting = {each["id"] for each in calls}
        if len(waiting) != len(calls) or not all(waiting):
            return "each tool call needs an id of its own"
        if message["role"] == "assistant" and not (calls or message.get("content")):
            return "an assistant message needs content or tool_calls"
    return "every tool call must be followed by its result" if waiting else None
