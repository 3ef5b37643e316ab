"""Finds the files and attachments that were missing from the event that brought a question.

An `app_mention` event may leave them out, while the `message` event of the same mention has them.
The preview of a link to another message may be added after both events.
"""

import asyncio
import logging
import re
import time

from redis.asyncio import Redis

from bots.platform import Request
from bots.quoting import MessageExtras
from bots.retries import RateLimited
from bots.slack.address import SlackAddress
from bots.slack.api import SlackApi, SlackRefusal, SlackUnavailable, attempt
from bots.slack.reading.content import extras_of

log = logging.getLogger(__name__)

_KEEP_SECONDS = 60 * 60
_TWIN_PAUSES = (0.001, 0.003, 0.006, 0.02, 0.04, 0.08, 0.15, 0.2)
_LOOK_UP_SECONDS = 5
_PREVIEW_SECONDS = 1.0
_MESSAGE_LINK = re.compile(r"/archives/[CGD]\w+/p\d{16}")


async def store_extras(redis: Redis, address: SlackAddress, extras: MessageExtras) -> None:
    """Store what a `message` event lists, for a question that was stored from its `app_mention`."""
    await redis.set(_key(address), extras.dump_short(), ex=_KEEP_SECONDS)


class LateContent:
    """Completes a question's files and quoted material on the worker."""

    def __init__(self, api: SlackApi, redis: Redis) -> None:
        self._api = api
        self._redis = redis

    async def of(self, request: Request) -> MessageExtras:
        address, question = SlackAddress.of(request), request.question
        found = MessageExtras(files=question.files, quoted=question.quoted)
        if address.files == "unknown" and (listed := await self._from_message_event(address)):
            found = MessageExtras(
                files=listed.files or found.files, quoted=listed.quoted or found.quoted
            )
        if question.typed and not found.quoted and _MESSAGE_LINK.search(question.text):
            age = max(0.0, time.time() - request.asked_at)
            await asyncio.sleep(max(0.0, _PREVIEW_SECONDS - age))
            found = await self._look_up(address) or found
        return found

    async def _from_message_event(self, address: SlackAddress) -> MessageExtras | None:
        """Wait briefly for the mention's `message` event, and ask Slack if it does not come."""
        for pause in _TWIN_PAUSES:
            if noted := await self._noted(address):
                return noted
            await asyncio.sleep(pause)
        return await self._look_up(address) or await self._noted(address)

    async def _noted(self, address: SlackAddress) -> MessageExtras | None:
        stored = await self._redis.get(_key(address))
        return MessageExtras.load(stored) if stored else None

    async def _look_up(self, address: SlackAddress) -> MessageExtras | None:
        try:
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                page = await attempt(
                    self._api.client.conversations_replies,
                    channel=address.channel,
                    ts=address.thread_ts or address.ts,
                    oldest=address.ts,
                    latest=address.ts,
                    inclusive=True,
                )
        except (SlackRefusal, SlackUnavailable, RateLimited, TimeoutError) as error:
            # Few messages have anything to find, so none is held up for this.
            log.info("Could not look for a Slack message's files and attachments: %r", error)
            return None
        for message in page.get("messages") or ():
            if message["ts"] == address.ts:
                return extras_of(message, address)
        return None


def _key(address: SlackAddress) -> str:
    return f"docmind:slack:files:{address.team}:{address.channel}:{address.ts}"
