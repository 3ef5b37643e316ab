"""Stands between a benchmark and the local model, to spare it calls that decide nothing."""

import hashlib
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp import web

from docmind.embedded.model.catalog import MODELS
from docmind.embedded.model.local_model import LocalModel

_NOT_FINAL = re.compile(r"\AError|Query again")
_CALL_ID = re.compile(r'"(?:id|tool_call_id)": "[^"]*"')


@asynccontextmanager
async def relay_to(local: LocalModel, replies: Path | None) -> AsyncIterator[str]:
    """Under /skip it ends a turn at a result, unless that invites another query; /word does not.

    At temperature 0 a request decides its reply, so one that is in `replies` is not sent again.
    """
    template = next(each.template for each in MODELS if each.name == local.name)

    async def relay(http: web.Request) -> web.Response:
        request = await http.json()
        last = request["messages"][-1]
        final = last["role"] == "tool" and not _NOT_FINAL.search(last["content"])
        if final and http.match_info["mode"] == "skip":
            return web.json_response(_skipped())
        key = template + _CALL_ID.sub("", json.dumps(request, sort_keys=True))
        kept = replies and replies / hashlib.sha256(key.encode()).hexdigest()
        if kept and kept.exists():
            return web.json_response(json.loads(kept.read_bytes()))
        async with session.post(f"{local.base_url}/chat/completions", json=request) as response:
            if kept and response.ok:
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.write_bytes(await response.read())
            return web.json_response(await response.json(), status=response.status)

    app = web.Application()
    app.router.add_post("/{mode}/chat/completions", relay)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as session:
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()


def _skipped() -> dict[str, Any]:
    message = {"role": "assistant", "content": "(Wording skipped.)"}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    return {"choices": [choice], "usage": usage}
