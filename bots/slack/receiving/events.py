"""Decides which of Slack's events are questions, and hands those to the ingress."""

import asyncio
import hashlib
import time
from collections import deque
from typing import NamedTuple, cast
from weakref import WeakValueDictionary

from redis.asyncio import Redis

from bots.platform import Ingress, Request
from bots.quoting import WITHHELD
from bots.slack import markup
from bots.slack.address import SlackAddress
from bots.slack.api import Json
from bots.slack.reading.content import extras_of, forwarded_files
from bots.slack.reading.late_content import store_extras
from bots.slack.reading.shared_files import files_of
from graph.question import Question

_FROM_A_PERSON = (None, "file_share", "thread_broadcast", "me_message")
_SLACKBOT = "USLACKBOT"
# Slack's last retry of an event comes about six minutes after the first try.
_HOLD_SECONDS = 10 * 60


class Identity(NamedTuple):
    """The bot's own ids, and those of its workspace."""

    team: str
    user: str
    bot_id: str
    enterprise: str

    def address(self, channel: str) -> SlackAddress:
        return SlackAddress(
            team=self.team,
            channel=channel,
            bot=self.user,
            bot_id=self.bot_id,
            enterprise=self.enterprise,
        )


class SlackEvents:
    """Turns messages and slash commands into requests, and submits them in order."""

    def __init__(self, me: Identity, ingress: Ingress, redis: Redis) -> None:
        self._me = me
        self._ingress = ingress
        self._redis = redis
        self._thread_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # A mention is two events. The ingress drops duplicates, so this only saves it a call.
        self._stored: deque[str] = deque(maxlen=1000)

    async def message(self, event: Json, shared: bool) -> list[Request]:
        """Store what a `message` or `app_mention` event asks; return the requests that are new."""
        if not self._is_said_by_a_person(event):
            return []
        address, ts = self._me.address(event["channel"]), event["ts"]
        root = event.get("thread_ts") or ("" if address.direct else ts)
        address = address.replace(ts=ts, thread_ts=root, shared=shared)
        text = event.get("text") or ""
        called = address.direct or markup.mentions(text, self._me.user)
        is_reply = not address.direct and root != address.ts
        if not called and not (is_reply and not markup.mentions_anyone(text)):
            return []
        extras, complete = extras_of(event, address), event["type"] == "message"
        has_files = files_of(event, media=False) or forwarded_files(event, address)
        has_material = any(each != WITHHELD for each in extras.quoted)
        if not (called or text.strip() or has_files or has_material):
            return []
        if not (files_of(event) or complete or address.direct):
            address = address.replace(files="unknown")
        request = _request(address, f"{address.channel}:{address.ts}", event["user"], text)
        request = request.with_question(
            files=extras.files, quoted=extras.quoted, overheard=not called
        )
        new = await self._store(request, address, called, event.get("parent_user_id"))
        if called and complete and not (address.direct or request.question.id in _ids(new)):
            await store_extras(self._redis, address, extras)
        return new

    async def _store(
        self, request: Request, address: SlackAddress, called: bool, parent_user: str | None
    ) -> list[Request]:
        async with self._thread_lock(address.thread_id):
            if request.question.id in self._stored:
                return []
            if not address.direct and address.thread_ts != address.ts:
                new = await self._reply(request, address, called, parent_user == self._me.user)
            else:
                new = await self._submit(request)
                new += [] if address.direct else await self._release(address)
            if called:
                self._stored.append(request.question.id)
            return new

    async def command(self, body: Json) -> None:
        if not self._is_home(body):
            return
        address = self._me.address(body["channel_id"]).replace(
            response_url=body.get("response_url") or "",
            asker_name=body.get("user_name") or body["user_id"],
        )
        name = hashlib.sha256(body["trigger_id"].encode()).hexdigest()[:24]
        request = _request(address, name, body["user_id"], body.get("text") or "")
        async with self._thread_lock(address.queue_id):
            await self._ingress.submit(_in_channel_queue(request, address))

    def _is_said_by_a_person(self, event: Json) -> bool:
        return (
            event.get("type") in ("message", "app_mention")
            and event.get("subtype") in _FROM_A_PERSON
            and event.get("user") not in (None, self._me.user, _SLACKBOT)
            and not (event.get("bot_id") or event.get("edited"))
        )

    def _is_home(self, body: Json) -> bool:
        """Whether it is from our workspace. Another could get answers by response_url."""
        same_company = self._me.enterprise and body.get("enterprise_id") == self._me.enterprise
        return bool(same_company) or body.get("team_id") == self._me.team

    def _thread_lock(self, thread_id: str) -> asyncio.Lock:
        """The lock that keeps a thread's events in order, since Bolt handles them concurrently."""
        return self._thread_locks.setdefault(thread_id, asyncio.Lock())

    async def _reply(
        self, request: Request, address: SlackAddress, called: bool, under_bot: bool
    ) -> list[Request]:
        thread = await self._ingress.thread(address.thread_id)
        if thread and thread.own:
            return await self._submit(request)
        if under_bot:  # its slash command may still be on the way to this thread
            return await self._submit(_in_channel_queue(request, address))
        if called:
            return await self._submit(request.model_copy(update={"own_thread": False}))
        if request.asked_at - float(address.thread_ts) > _HOLD_SECONDS:
            return []
        # The thread may have begun with a mention that Slack has yet to deliver again.
        async with self._redis.pipeline() as pipe:
            pipe.zadd(_held_key(address), {request.dump(): request.asked_at})
            pipe.expire(_held_key(address), _HOLD_SECONDS)
            await pipe.execute()
        # Look again, since another gateway may just have received that mention.
        thread = await self._ingress.thread(address.thread_id)
        return await self._release(address) if thread and thread.own else []

    async def _release(self, address: SlackAddress) -> list[Request]:
        """Submit the replies that overtook their thread's first message."""
        new = []
        for stored in cast(list[bytes], await self._redis.zrange(_held_key(address), 0, -1)):
            new += await self._submit(Request.load(stored))
            await self._redis.zrem(_held_key(address), stored)
        return new

    async def _submit(self, request: Request) -> list[Request]:
        return [request] if await self._ingress.submit(request) else []


def _request(address: SlackAddress, name: str, user: str, text: str) -> Request:
    question = Question(
        id=f"slack:{address.team}:{name}",
        thread_id=address.thread_id,
        asker=f"slack:{user}",
        place=f"slack:{address.channel}",
        text=markup.read(text, address.bot),
        # A command can also be typed in the direct messages of two people.
        direct=address.direct and bool(address.ts),
    )
    asked_at = float(address.ts) if address.ts else time.time()
    return Request(platform="slack", question=question, asked_at=asked_at, address=address.dump())


def _in_channel_queue(request: Request, address: SlackAddress) -> Request:
    return request.with_question(thread_id=address.queue_id).model_copy(update={"threadless": True})


def _ids(requests: list[Request]) -> list[str]:
    return [request.question.id for request in requests]


def _held_key(address: SlackAddress) -> str:
    return f"docmind:slack:held:{address.thread_id}"
