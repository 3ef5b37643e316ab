"""Slack on loopback, for the real SDK: Web API, Socket Mode, signed HTTP, uploads, response_url.

    async with SlackStandIn() as slack, serving(env | slack.env):
        thread = await slack.mention("How were sales?")
        await until(lambda: slack.answers("C1", thread))

People's actions return at once. An envelope that is not acknowledged is sent again, to whichever
gateway is connected by then; `await slack.acknowledged()` waits until none is left. Leaving the
block fails if the bot broke a limit, or sent anything that could ping or unfurl.
"""

import asyncio
import contextlib
import hashlib
import hmac
import json
import random
import time
from collections import Counter, defaultdict, deque
from enum import Enum, auto
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.support.slack_rules import SlackError, buttons_of
from tests.support.slack_workspace import APP_TOKEN, BOT, BOT_ID, BOT_TOKEN, TEAM, Workspace

SIGNING_SECRET = "stand-in-signing-secret"
# A response_url is assumed to fail on any newer block, as incoming webhooks do on `markdown`.
_RESPONSE_BLOCKS = {"section", "header", "context", "actions", "divider", "image"}
_CHANNEL_TYPES = {"C": "channel", "G": "group", "D": "im"}


class Fault(Enum):
    RATE_LIMIT = auto()
    LOST_REPLY = auto()  # the call takes effect, then the connection drops
    SERVER_ERROR = auto()
    REJECT_BLOCKS = auto()  # strikes only a call that has blocks


def signed(body, at=None, secret=SIGNING_SECRET):
    stamp = str(int(at or time.time()))
    digest = hmac.new(secret.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
    kind = "json" if body.startswith("{") else "x-www-form-urlencoded"
    return {
        "Content-Type": f"application/{kind}",
        "X-Slack-Request-Timestamp": stamp,
        "X-Slack-Signature": f"v0={digest}",
    }


class SlackStandIn(Workspace):
    """In Socket Mode; or, given the port that the bot is to listen on, over HTTP."""

    def __init__(self, http_port=None, redeliver_after=3.0, retry_after=0.1):
        super().__init__()
        self.redeliver_after = redeliver_after
        self.retry_after = retry_after
        self.calls = []  # (method, arguments); also "upload", "download" and "response_url"
        self.responses = defaultdict(list)  # response_url -> what was posted to it
        self.envelopes = []
        self.unacknowledged = {}  # envelope id -> [envelope, tries, when it is next due]
        self.struck = Counter()  # fault -> times
        self.muted = False  # while True, envelopes wait
        self.events_url = http_port and f"http://127.0.0.1:{http_port}/slack/events"
        self._http_port = http_port
        self._faults = defaultdict(deque)
        self._random, self._rates = random.Random(0), {}
        self._sockets = []
        self._hooks = {}  # response_url -> (channel, thread, user)
        self._uses = Counter()  # response_url -> posts to it, the rejected ones too
        self._tasks = set()

    @property
    def env(self):
        env = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_API_URL": f"{self.url}/api/"}
        if not self._http_port:
            return env | {"SLACK_APP_TOKEN": APP_TOKEN}
        address = f"127.0.0.1:{self._http_port}"
        return env | {"SLACK_SIGNING_SECRET": SIGNING_SECRET, "SLACK_HTTP_ADDRESS": address}

    @property
    def connected(self):
        return bool(self._sockets)

    async def __aenter__(self):
        app = web.Application(client_max_size=100_000_000)
        app.router.add_route("*", "/api/{method}", self._serve_api)
        app.router.add_post("/upload/{file}", self._serve_upload)
        app.router.add_get("/download/{file}", self._serve_download)
        app.router.add_post("/respond/{id}", self._serve_response)
        app.router.add_get("/socket", self._serve_socket)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._session = aiohttp.ClientSession()
        self._spawn(self._redeliver_forever())
        return self

    async def __aexit__(self, error, *_):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.close()
        await self._runner.cleanup()
        assert error or not self.violations, self.violations

    # What people do

    async def say(self, text, *, channel="C1", thread=None, user="U1", **fields):
        """Post a message in Slack's markup, and return its ts. A mention makes two events."""
        message = self.add(channel, thread, user=user, text=text, **fields)
        events = [{**message, "channel_type": _CHANNEL_TYPES[channel[0]]}]
        if "files" in fields:
            events[0]["subtype"] = "file_share"
        if f"<@{BOT}>" in text and channel[0] != "D":
            events.append({**message, "type": "app_mention"})
            events[1].pop("files", None)  # as Slack sometimes does
            self._random.shuffle(events)
        for event in events:
            await self.event(event)
        return message["ts"]

    async def mention(self, text, **where):
        return await self.say(f"<@{BOT}> {text}".strip(), **where)

    async def event(self, event):
        payload = {"type": "event_callback", "team_id": TEAM, "api_app_id": "A1", "event": event}
        payload["is_ext_shared_channel"] = event.get("channel") in self.shared
        await self._send("events_api", payload | {"event_id": f"Ev{next(self._ids)}"})

    async def command(self, text, *, channel="C1", user="U1", **fields):
        """Run /docmind, and return its response_url: a key of `responses`."""
        payload = {"command": "/docmind", "text": text, "team_id": TEAM, "channel_id": channel}
        payload |= {"user_id": user, "user_name": f"name-of-{user}"}
        payload |= self._interaction(channel, None, user) | fields
        await self._send("slash_commands", payload)
        return payload["response_url"]

    async def press(self, message, action, *, user="U1"):
        """Press a button of one of the bot's messages. What it shows lands in `ephemerals`."""
        channel = message["channel"]
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": user, "team_id": TEAM},
            "channel": {"id": channel},
            "container": {
                "type": "message",
                "channel_id": channel,
                "message_ts": message.get("ts"),
            },
            **({"message": message} if "ts" in message else {}),  # not for an ephemeral one
            "actions": [
                {**buttons_of(message)[action], "block_id": "b", "action_ts": f"{time.time():.6f}"}
            ],
        }
        await self._send(
            "interactive", payload | self._interaction(channel, message.get("thread_ts"), user)
        )

    async def submit(self, modal, text):
        """Type into one of `modals`, and send it. Its payload names no channel or message."""
        [field] = modal["blocks"]
        typed = {field["element"]["action_id"]: {"type": "plain_text_input", "value": text}}
        payload = {
            "type": "view_submission",
            "team": {"id": TEAM},
            "user": {"id": modal["user"], "team_id": TEAM},
            "view": {**modal, "state": {"values": {field["block_id"]: typed}}},
        }
        await self._send("interactive", payload)

    # What goes wrong

    def fail(self, method, *faults):
        """Strike the next calls of `method`, each with a Fault, an error code, or None to pass.

        An async function is awaited before the call goes ahead, to hold it up.
        """
        self._faults[method].extend(faults)

    def fail_at_random(self, seed, rates):
        """From now on each Web API call meets each Fault in `rates` with the given chance."""
        self._random, self._rates = random.Random(seed), rates

    async def redeliver(self, envelope=None):
        """Send one of `envelopes` again, acknowledged or not; by default the last."""
        envelope = envelope or self.envelopes[-1]
        await self._send(envelope["type"], envelope["payload"], tries=1)

    async def disconnect(self, politely=True):
        for socket, transport in list(self._sockets):
            if politely:
                await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
            else:
                transport.abort()

    async def acknowledged(self, timeout=60):
        async with asyncio.timeout(timeout):
            while self.unacknowledged:
                await asyncio.sleep(0.01)

    def called(self, method):
        return [arguments for name, arguments in self.calls if name == method]

    # Delivery

    def _interaction(self, channel, thread, user):
        number = next(self._ids)
        url = f"{self.url}/respond/{number}"
        self._hooks[url] = (channel, thread, user)
        self._triggers[trigger := f"{number}.{time.time_ns()}"] = (user, time.monotonic())
        return {"trigger_id": trigger, "response_url": url}

    def _spawn(self, work):
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _send(self, kind, payload, tries=0):
        envelope = {"envelope_id": f"e{next(self._ids)}", "type": kind, "payload": payload}
        self.envelopes.append(envelope)
        self.unacknowledged[envelope["envelope_id"]] = waiting = [envelope, tries, 0]
        # Behind any that wait for a connection, to keep their order.
        if len(self.unacknowledged) == 1 or not self._backlog():
            await self._deliver(waiting)

    def _backlog(self):
        return sum(due == 0 for *_, due in self.unacknowledged.values()) > 1

    async def _redeliver_forever(self):
        while True:
            await asyncio.sleep(0.02)
            for name, waiting in list(self.unacknowledged.items()):
                if name in self.unacknowledged and waiting[2] <= time.monotonic():
                    if self.muted or not (self._sockets or self._http_port):
                        break
                    await self._deliver(waiting)

    async def _deliver(self, waiting):
        if self.muted or not (self._sockets or self._http_port):
            return
        envelope, tries, _ = waiting
        waiting[1:] = tries + 1, time.monotonic() + self.redeliver_after
        if self._http_port:
            self._spawn(self._post(envelope, tries))
            return
        socket, _ = self._random.choice(self._sockets)
        with contextlib.suppress(ConnectionError):
            await socket.send_json(envelope | {"retry_attempt": tries})

    async def _post(self, envelope, tries):
        payload = envelope["payload"]
        body = {
            "events_api": lambda: json.dumps(payload),
            "slash_commands": lambda: urlencode(payload),
            "interactive": lambda: urlencode({"payload": json.dumps(payload)}),
        }[envelope["type"]]()
        headers = signed(body) | ({"X-Slack-Retry-Num": str(tries)} if tries else {})
        with contextlib.suppress(aiohttp.ClientError):
            async with self._session.post(self.events_url, data=body, headers=headers) as reply:
                if reply.status == 200:
                    self.unacknowledged.pop(envelope["envelope_id"], None)

    async def _serve_socket(self, http):
        socket = web.WebSocketResponse()
        await socket.prepare(http)
        await socket.send_json({"type": "hello"})
        self._sockets.append(entry := (socket, http.transport))
        try:
            async for frame in socket:
                if frame.type == aiohttp.WSMsgType.TEXT:
                    self.unacknowledged.pop(json.loads(frame.data)["envelope_id"], None)
        finally:
            self._sockets.remove(entry)
            if not self._sockets:  # so that the next gateway gets them in order
                for waiting in self.unacknowledged.values():
                    waiting[2] = 0
        return socket

    # The bot's calls

    async def _serve_api(self, http):
        method = http.match_info["method"]
        is_json = http.content_type == "application/json"
        args = {**http.query, **(await http.json() if is_json else await http.post())}
        for name in ("blocks", "metadata", "files", "view"):
            if isinstance(args.get(name), str):
                args[name] = json.loads(args[name])
        token = http.headers.get("Authorization", "").removeprefix("Bearer ")

        def reply(**fields):
            return web.json_response(fields, headers={"x-oauth-scopes": ",".join(self.scopes)})

        try:
            return await self._serve(
                http, method, args, lambda: reply(ok=True, **self.perform(method, token, args))
            )
        except SlackError as error:
            return reply(ok=False, error=error.code, **error.fields)

    async def _serve_upload(self, http):
        file, content = self.files[http.match_info["file"]], await http.read()

        def store():
            if len(content) != file["length"]:
                return web.Response(status=400, text="wrong length")
            file["content"] = content
            return web.Response(text=f"OK - {len(content)}")

        return await self._serve(http, "upload", {"name": file["name"]}, store)

    async def _serve_download(self, http):
        def send():
            allowed = http.headers.get("Authorization") == f"Bearer {BOT_TOKEN}"
            if not (allowed and "files:read" in self.scopes):
                return web.Response(text="<!DOCTYPE html>Sign in", content_type="text/html")
            if not (file := self.files.get(http.match_info["file"])):
                return web.Response(status=404)
            if "moved_to" in file:
                return web.Response(status=302, headers={"Location": file["moved_to"]})
            kind = file["listed"]["mimetype"]
            return web.Response(body=file["content"], content_type=kind)

        return await self._serve(http, "download", dict(http.match_info), send)

    async def _serve_response(self, http):
        url, args = f"{self.url}{http.path}", await http.json()
        channel, thread, user = self._hooks[url]

        def post():
            self._uses[url] += 1
            if self._uses[url] > 5:
                self.violations.append("over 5 posts to a response_url")
                raise SlackError("used_url")
            if any(block["type"] not in _RESPONSE_BLOCKS for block in args.get("blocks") or ()):
                return web.Response(status=500)
            self.vet(args)
            self.responses[url].append(args)
            if args.get("response_type") == "in_channel":
                fields = {name: args[name] for name in ("text", "blocks") if args.get(name)}
                self.add(channel, thread, subtype="bot_message", bot_id=BOT_ID, **fields)
            else:
                self.ephemerals.append({**args, "channel": channel, "user": user})
            return web.Response(text="ok")

        try:
            return await self._serve(http, "response_url", args, post)
        except SlackError as error:
            if error.code == "invalid_blocks":
                self._uses[url] += 1
                return web.Response(status=500)
            return web.Response(status=404 if "url" in error.code else 400, text=error.code)

    async def _serve(self, http, method, args, perform):
        self.calls.append((method, args))
        fault = self._next_fault(method, args)
        if isinstance(fault, Fault):
            self.struck[fault] += 1
        if callable(fault):
            await fault()
        if fault is Fault.RATE_LIMIT:
            refusal = {"ok": False, "error": "ratelimited"}
            wait = {"Retry-After": str(self.retry_after)}
            return web.json_response(refusal, status=429, headers=wait)
        if fault is Fault.SERVER_ERROR:
            return web.Response(
                status=503, text="<html>Unavailable</html>", content_type="text/html"
            )
        if fault is Fault.REJECT_BLOCKS or isinstance(fault, str):
            raise SlackError(fault if isinstance(fault, str) else "invalid_blocks")
        response = perform()
        if fault is Fault.LOST_REPLY and http.transport:
            http.transport.abort()
        return response

    def _next_fault(self, method, args):
        def can_strike(fault):
            return fault is not Fault.REJECT_BLOCKS or args.get("blocks")

        queued = self._faults[method]
        if queued and can_strike(queued[0]):
            return queued.popleft()
        if method == "response_url":  # a lost reply there cannot be made up for
            return None
        rates = self._rates.items()
        return next(
            (f for f, rate in rates if self._random.random() < rate and can_strike(f)), None
        )
