"""What people said in their thread before they called the bot in."""

import logging
from collections import deque

from redis.asyncio import Redis

from bots.downloads import MAX_FILES
from bots.rendering.text import shorten
from bots.slack import markup
from bots.slack.address import Address
from bots.slack.api import Json, Refused, SlackApi
from bots.slack.files import files_of
from graph.question import Remark, SharedFile

log = logging.getLogger(__name__)

_MAX_REPLIES = 50
_MAX_CHARS = 2000


class Earlier:
    def __init__(self, api: SlackApi, redis: Redis, seconds: int) -> None:
        self._api = api
        self._redis = redis
        self._seconds = seconds

    async def read(self, address: Address) -> tuple[tuple[Remark, ...], tuple[SharedFile, ...]]:
        """The first message, the newest replies and files, less what the thread has heard."""
        heard = await self._redis.get(_key(address))
        since = heard.decode() if isinstance(heard, bytes) else "0"
        first: list[Remark] = []
        replies: deque[Remark] = deque(maxlen=_MAX_REPLIES)
        files: deque[SharedFile] = deque(maxlen=MAX_FILES)
        last = float(since)
        try:
            async for message in self._api.messages(address.channel, address.thread_ts, since):
                if not last < float(message["ts"]) < float(address.ts):
                    continue  # the first message comes again on every page
                last = float(message["ts"])
                if _is_ours(message, address):
                    continue
                if remark := _remark(message, address):
                    (first if message["ts"] == address.thread_ts else replies).append(remark)
                if _calls(message, address.bot):
                    files.clear()  # that question read them, or had them forgotten
                else:
                    theirs = [f for f in message.get("files", ()) if not _is_ours(f, address)]
                    files.extend(files_of({"files": theirs}, media=False))
        except Refused as refusal:
            log.warning("Answering without the Slack thread's earlier messages: %s", refusal.code)
        return (*first, *replies), tuple(files)

    async def mark_heard(self, address: Address) -> None:
        await self._redis.set(_key(address), address.ts, ex=self._seconds)


def _calls(message: Json, bot: str) -> bool:
    by_a_person = not (message.get("bot_id") or message.get("edited"))
    return by_a_person and markup.mentions(message.get("text") or "", bot)


def _is_ours(posted: Json, address: Address) -> bool:
    """The bot's messages and files hold rows, which the model may not be allowed to see."""
    return not {posted.get("user"), posted.get("bot_id")}.isdisjoint({address.bot, address.bot_id})


def _may_quote_us(attachment: Json, address: Address) -> bool:
    """A forwarded or linked message, which need not name its author if that is a bot."""
    quotes = attachment.get("is_msg_unfurl") or attachment.get("is_share")
    return bool(quotes) and attachment.get("author_id") in (None, address.bot, address.bot_id)


def _remark(message: Json, address: Address) -> Remark | None:
    # Other bots count: such a thread often starts with an alert, whose words are an attachment.
    attached = (
        each.get("text") or each.get("fallback")
        for each in message.get("attachments", ())
        if not _may_quote_us(each, address)
    )
    text = markup.read("\n".join(filter(None, [message.get("text"), *attached])), address.bot)
    if not text or message.get("subtype") == "tombstone":
        return None
    profile = message.get("user_profile") or message.get("bot_profile") or {}
    names = (*map(profile.get, ("display_name", "real_name", "name")), message.get("username"))
    author = next(filter(None, names), f"@{message.get('user', 'someone')}")
    return Remark(author=author, text=shorten(text, _MAX_CHARS))


def _key(address: Address) -> str:
    return f"docmind:slack:heard:{address.thread_id}"
