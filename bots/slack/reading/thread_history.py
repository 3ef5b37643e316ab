"""What people and apps said in their thread before the bot was called in."""

import logging
from collections import deque

from redis.asyncio import Redis

from bots.http.downloads import MAX_FILES
from bots.quoting import fit_thread, remark
from bots.slack import markup
from bots.slack.address import SlackAddress
from bots.slack.api import Json, SlackApi, SlackRefusal
from bots.slack.reading.content import (
    author_of,
    forwarded_files,
    is_ours,
    peoples_files,
    whole_text,
)
from graph.question import Remark, SharedFile

log = logging.getLogger(__name__)

_MAX_REPLIES = 50


class ThreadHistory:
    """Reads a thread's earlier messages, and remembers how far it has read."""

    def __init__(self, api: SlackApi, redis: Redis, seconds: int) -> None:
        self._api = api
        self._redis = redis
        self._seconds = seconds

    async def read(
        self, address: SlackAddress
    ) -> tuple[tuple[Remark, ...], tuple[SharedFile, ...]]:
        """The first message, the newest replies and files, except those already read."""
        heard = await self._redis.get(_key(address))
        since = heard.decode() if isinstance(heard, bytes) else "0"
        first: Remark | None = None
        replies: deque[Remark] = deque(maxlen=_MAX_REPLIES)
        files: deque[SharedFile] = deque(maxlen=MAX_FILES)
        last = float(since)
        try:
            async for message in self._api.messages(address.channel, address.thread_ts, since):
                if not last < float(message["ts"]) < float(address.ts):
                    continue  # the first message comes again on every page
                last = float(message["ts"])
                if is_ours(message, address) or message.get("subtype") == "tombstone":
                    continue
                said = remark(author_of(message), whole_text(message, address))
                if said.text and message["ts"] == address.thread_ts:
                    first = said
                elif said.text:
                    replies.append(said)
                if _calls(message, address.bot):
                    files.clear()  # that earlier question has already read or forgotten them
                else:
                    files.extend(forwarded_files(message, address))
                    files.extend(peoples_files(message, address))
        except SlackRefusal as refusal:
            log.warning("Answering without the Slack thread's earlier messages: %s", refusal.code)
        return fit_thread(first, replies), tuple(files)

    async def mark_read(self, address: SlackAddress) -> None:
        await self._redis.set(_key(address), address.ts, ex=self._seconds)


def _calls(message: Json, bot: str) -> bool:
    by_a_person = not (message.get("bot_id") or message.get("edited"))
    return by_a_person and markup.mentions(message.get("text") or "", bot)


def _key(address: SlackAddress) -> str:
    return f"docmind:slack:heard:{address.thread_id}"
