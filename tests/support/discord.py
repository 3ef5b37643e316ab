"""Discord on loopback, for the real discord.py: people's actions, and faults on demand.

    async with DiscordStandIn() as discord:      # run the bot with `discord.env`
        question = await discord.mention("How many orders?")
        await until(lambda: discord.answers(question.id))   # a thread has its message's id
        await discord.say("And last week?", channel=question.id)

Leaving the block fails if the bot broke one of Discord's limits, or could have pinged or unfurled.
"""

import asyncio
import json
import random
import re
import secrets
from collections import Counter, defaultdict, deque
from functools import partial

from aiohttp import web
from discord import Permissions

from tests.support.discord_rest import CALLS, Rest
from tests.support.discord_rules import schema_faults
from tests.support.discord_socket import Socket
from tests.support.discord_world import (
    ALICE,
    BOT,
    DM,
    GENERAL,
    GROUP_DM,
    GUILD,
    TEXT,
    THREAD,
    Channel,
    Interaction,
    Member,
    Message,
    Refusal,
    World,
    member_json,
    now,
    user_json,
)

TOKEN = "stand-in.discord.token"
FAULTS = ("429", "lost", "500")  # "lost": the call takes effect, but its reply never comes
_BY_TOKEN = ("acknowledge", "follow_up", "edit_follow_up", "delete_follow_up")


class DiscordStandIn:
    def __init__(self, check_schema=True):
        self.world = World()
        self.violations = []
        self.calls = Counter()  # by their names in CALLS
        self.faults = Counter()  # those that struck, by kind
        self.retry_after = 0.05
        self.socket = Socket(self.world, TOKEN)
        self.rest = Rest(self.world, self.socket, self.violations)
        self._check_schema = check_schema
        self._planned = defaultdict(deque)
        self._random, self._rate = random.Random(0), 0

    async def __aenter__(self):
        app = web.Application(client_max_size=100 * 2**20)
        app.router.add_get("/gateway", self.socket.handle)
        app.router.add_get("/attachments/{channel}/{message}/{number}", self._serve_attachment)
        for name, (method, path) in CALLS.items():
            app.router.add_route(method, f"/api/v10{path}", partial(self._serve, name))
        app.router.add_route("*", "/{rest:.*}", self._unknown)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.socket.url = f"ws://{address}/gateway"
        self.world.cdn = f"http://{address}/attachments"
        self.env = {
            "DISCORD_TOKEN": TOKEN,
            "DISCORD_API_URL": f"http://{address}/api/v10",
            "DISCORD_GATEWAY_URL": self.socket.url,
        }
        return self

    async def __aexit__(self, error, *_):
        await self._runner.cleanup()
        assert error or not self.violations, self.violations

    # What people do

    async def mention(self, text, **how):
        return await self.say(f"<@{BOT}> {text}".strip(), **how)

    async def say(
        self,
        text,
        channel=GENERAL,
        user=ALICE,
        reply_to=None,
        ping=True,
        type=0,
        files=(),
        **fields,
    ):
        message = Message(
            self.world.new_id(), channel, user, text, 19 if reply_to else type, **fields
        )
        outside_code = re.sub(r"`[^`]*`", "", text)
        message.mentions = [int(each) for each in re.findall(r"<@!?(\d+)>", outside_code)]
        message.mentions += [reply_to.author] if reply_to and ping else []
        message.roles = [int(each) for each in re.findall(r"<@&(\d+)>", outside_code)]
        message.reply_to, message.files = reply_to, dict(files)
        return self.rest.store(message)

    async def forward(self, message, channel, user=ALICE):
        return self.rest.store(Message(self.world.new_id(), channel, user, "", reply_to=message))

    async def edit(self, message, text):
        message.content = text
        self.rest.announce(message, "MESSAGE_UPDATE")

    async def command(self, text="", channel=GENERAL, user=ALICE, **event):
        assert "docmind" in self.world.commands, "/docmind has not been registered"
        options = [{"name": "question", "type": 3, "value": text}] if text else []
        data = {"id": "1", "name": "docmind", "type": 1, "options": options}
        return self._interact(channel, user, type=2, data=data, **event)

    async def press(self, message, action, user=ALICE):
        """What the presser is shown gathers in the result's `whispers`."""
        data = {"custom_id": message.buttons[action], "component_type": 2}
        shown = self.world.message_json(message, True)
        return self._interact(message.channel, user, type=3, data=data, message=shown)

    def direct(self, user=ALICE):
        """The id of the user's direct messages with the bot."""
        return self.rest.direct(user).id

    async def submit(self, press, text):
        """Type into the modal that a press opened, and send it."""
        [label] = press.modal["components"]
        typed = {"type": 4, "id": 2, "custom_id": label["component"]["custom_id"], "value": text}
        data = {
            "custom_id": press.modal["custom_id"],
            "components": [{"type": 18, "id": 1, "component": typed}],
        }
        return self._interact(
            press.channel, press.user, type=5, data=data, message=press.event["message"]
        )

    def join(self, user, *roles, server=GUILD, pending=False, guest=False):
        """Make the user a member with just these roles. The bot is in any server named here."""
        self.world.members.setdefault(server, {})[user] = Member(roles, pending, guest)

    def leave(self, user, server=GUILD):
        del self.world.members[server][user]

    def add_channel(self, name, type=TEXT):
        channel = Channel(self.world.new_id(), type, name)
        self.world.channels[channel.id] = channel
        self.socket.emit("CHANNEL_CREATE", self.world.channel_json(channel))
        return channel.id

    def open_thread(self, message, user=ALICE, type=THREAD):
        self.rest.add_thread(Channel(message.id, type, "a thread", message.channel, user))
        return message.id

    def add_thread(self, parent=GENERAL, type=THREAD, user=ALICE):
        """One that hangs on no message: a private thread, or a forum's post."""
        thread = Channel(self.world.new_id(), type, "a thread", parent, user)
        self.rest.add_thread(thread)
        return thread.id

    def archive(self, thread):
        self.world.channels[thread].archived_at = now()
        self.socket.emit("THREAD_UPDATE", self.world.channel_json(self.world.channels[thread]))

    def remove(self, thread):
        self.socket.emit("THREAD_DELETE", self.world.channel_json(self.world.channels.pop(thread)))

    def deny(self, *permissions, channel=GENERAL):
        held = self.world.channels[channel]
        held.denied = Permissions(**dict.fromkeys(permissions, True)).value
        self.socket.emit("CHANNEL_UPDATE", self.world.channel_json(held))

    # What they see

    @property
    def connected(self):
        return self.socket.connected

    @property
    def ready(self):
        """A bot is listening, and /docmind exists."""
        return self.connected and bool(self.world.commands)

    def bot_messages(self, channel=GENERAL):
        """Oldest first. Empty for a thread that does not exist yet."""
        messages = self.world.channels.get(channel, Channel(0)).messages.values()
        return [message for message in messages if message.author == BOT]

    def answers(self, channel=GENERAL):
        """The bot's messages without its status lines."""
        return [each for each in self.bot_messages(channel) if "stop" not in each.buttons]

    # What goes wrong

    def redeliver(self, event):
        """Send a message's or an interaction's event again."""
        if isinstance(event, Interaction):
            self.socket.emit("INTERACTION_CREATE", event.event)
        else:
            self.rest.announce(event)

    async def disconnect(self, resumable=True):
        await self.socket.drop(resumable)

    def fail(self, call, *faults):
        """Plan the next calls of that name.

        A fault is one of FAULTS, a Refusal, None for no fault, or an asyncio.Event that the call
        waits for before it takes effect.
        """
        assert call in CALLS
        self._planned[call].extend(faults)

    def fail_at_random(self, rate, seed=0):
        """Strike that share of all later calls, acknowledgements aside, with one of FAULTS."""
        self._random, self._rate = random.Random(seed), rate

    def _interact(self, channel_id, user, **event):
        channel, id_, token = (
            self.world.channels[channel_id],
            self.world.new_id(),
            secrets.token_hex(),
        )
        event |= {
            "id": str(id_),
            "application_id": str(BOT),
            "token": token,
            "version": 1,
            "attachment_size_limit": self.rest.max_file_bytes,
            "channel_id": str(channel_id),
            "channel": self.world.channel_json(channel),
            "app_permissions": str(self.world.granted(channel).value),
        }
        if channel.type in (DM, GROUP_DM):
            event = {"user": user_json(user), "context": 1 if channel.type == DM else 2} | event
        else:
            member = member_json(user, self.world.members[GUILD].get(user))
            event = {"guild_id": str(GUILD), "member": member, "context": 0} | event
        self.world.interactions[token] = interaction = Interaction(id_, channel_id, user, event)
        self.socket.emit("INTERACTION_CREATE", event)
        return interaction

    async def _serve(self, name, request):
        try:
            body, files = await _read(request)
        except ConnectionError:  # the caller was killed
            return web.Response(status=400)
        self.calls[name] += 1
        if name not in _BY_TOKEN and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _json({"code": 0, "message": "401: Unauthorized"}, 401)
        if self._check_schema:
            self.violations += (f"{name}: {each}" for each in schema_faults(*CALLS[name], body))
        fault = self._next_fault(name)
        if fault == "429":
            limit = {"message": "Rate limited", "retry_after": self.retry_after, "global": False}
            return _json(limit, 429, {"Retry-After": "1", "Via": "1.1 google"})
        if fault == "500":
            return web.Response(status=500, text="Internal Server Error")
        if isinstance(fault, asyncio.Event):
            await fault.wait()
        try:
            if isinstance(fault, Refusal):
                raise fault
            fields = {**request.query, **request.match_info}
            reply = getattr(self.rest, name)(body=body, files=files, **fields)
        except Refusal as refusal:
            return _json({"code": refusal.code, "message": str(refusal)}, refusal.status)
        if fault == "lost" and request.transport:
            request.transport.abort()
        return web.Response(status=204) if reply is None else _json(reply)

    async def _serve_attachment(self, request):
        if "Authorization" in request.headers:
            self.violations.append("the token was sent with a download")
        channel, message, number = map(int, request.match_info.values())
        found = self.world.channels[channel].messages.get(message)
        if not found or request.query["hm"] != str(self.world.signature):
            return web.Response(status=404, text="This content is no longer available.")
        files = found.files or found.reply_to.files  # a forward serves the original's
        return web.Response(body=list(files.values())[number])

    def _next_fault(self, name):
        fault = self._planned[name].popleft() if self._planned[name] else None
        if not fault and name != "acknowledge" and self._random.random() < self._rate:
            fault = self._random.choice(FAULTS)
        if fault in FAULTS:
            self.faults[fault] += 1
        return fault

    async def _unknown(self, request):
        self.violations.append(f"unknown call: {request.method} {request.path}")
        return _json({"code": 0, "message": "404: Not Found"}, 404)


async def _read(request):
    if request.content_type != "multipart/form-data":
        return (await request.json() if request.can_read_body else None), {}
    body, files = None, {}
    async for part in await request.multipart():
        if part.name == "payload_json":
            body = json.loads(await part.read())
        else:
            files[part.filename] = bytes(await part.read())
    return body, files


def _json(value, status=200, headers=()):
    # discord.py parses only this exact content type, with no charset.
    headers = {"Content-Type": "application/json", **dict(headers)}
    return web.Response(body=json.dumps(value).encode(), status=status, headers=headers)
