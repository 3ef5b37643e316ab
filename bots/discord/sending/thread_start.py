"""Starts a conversation: posts the question if no message shows it, and opens a thread."""

from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Final

import discord
from discord.utils import time_snowflake, utcnow

from bots.discord import permissions
from bots.discord.address import DiscordAddress, qualified_id
from bots.discord.client import Client, is_permanent, with_retries
from bots.discord.sending.layout import Page
from bots.discord.sending.posts import DiscordPosts
from bots.notices import SCHEDULED
from bots.platform import Request
from bots.post_log import PostLog, Undeliverable
from bots.rendering.escaping import escaped_line
from bots.rendering.text import printable
from config.messages import Message, translate
from tools.text import shorten

_THREAD_EXISTS = 160004
_NAME_CHARS, _ECHO_CHARS = 50, 900  # under half the limits, since an emoji may count as two
_ARCHIVE_MINUTES: Final = 1440
_CLOCK_ERROR = timedelta(minutes=10)

_CANNOT_POST_LATER = Message(
    "I cannot post here by myself. Give me View Channel and Send Messages, then ask again."
)


def in_new_thread(request: Request) -> Request:
    old = DiscordAddress.of(request)
    if old.by_token:
        raise Undeliverable(_CANNOT_POST_LATER(request.question.language))
    address = DiscordAddress(
        guild=old.guild,
        parent=old.parent,
        channel=old.channel if old.confined else old.parent,
        asked=0,  # not known until the run
        confined=old.confined,
        in_place=old.in_place,
    )
    stays = _runs_in_place(address)
    question = request.question_for(address.thread_id("schedules"))
    return Request(
        platform=request.platform,
        question=question,
        asked_at=request.asked_at,
        address=address.replace(open_thread=not (stays or old.in_place)).dump(),
        own_thread=request.own_thread or not stays,
        threadless=True,
    )


async def in_direct_message(client: Client, request: Request) -> Request:
    """Addresses a notice to the direct messages with its admin."""
    user = int(request.question.asker.partition(":")[2])
    channel = int((await with_retries(partial(client.http.start_private_message, user)))["id"])
    since = time_snowflake(datetime.fromtimestamp(request.asked_at, UTC) - _CLOCK_ERROR)
    address = DiscordAddress(parent=channel, channel=channel, asked=since)
    request = request.with_question(
        thread_id=address.thread_id(channel), place=qualified_id(channel)
    )
    return request.model_copy(update={"address": address.dump(), "threadless": False})


class ThreadStart:
    """Posts the question and opens the thread for one request, once each."""

    def __init__(self, client: Client, request: Request, post_log: PostLog) -> None:
        self._client = client
        self._request = request
        self._question = request.question
        self._post_log = post_log

    async def open(self) -> tuple[DiscordAddress, str]:
        """Where to answer, and the conversation's thread_id."""
        address, question = DiscordAddress.of(self._request), self._question
        if not address.message:
            address = await (self._announce if question.rerun else self._echo)(address)
        thread_id = question.thread_id
        if self._request.threadless:
            joins = question.rerun and _runs_in_place(address)
            thread_id = address.thread_id(address.channel if joins else address.message)
        if address.open_thread:
            address = await self._open_thread(address)
        return address, thread_id

    async def _announce(self, address: DiscordAddress) -> DiscordAddress:
        """Nobody typed a scheduled question, so show the channel what is being answered."""
        text = escaped_line(self._question.text, _ECHO_CHARS)
        page = Page(self._request.headline or f"**{SCHEDULED(self._question.language)}** {text}")
        # A retry looks for the post from the first attempt on, not through weeks of history.
        since = await self._post_log.note("since", str(time_snowflake(utcnow() - _CLOCK_ERROR)))
        posted = await self._post("question", address.replace(asked=int(since)), page)
        return address.replace(asked=posted, message=posted)

    async def _echo(self, address: DiscordAddress) -> DiscordAddress:
        """A command leaves no message, so show the channel what was asked."""
        question = self._question
        text = shorten(printable(question.text), _ECHO_CHARS) or "/docmind"
        user = question.asker.partition(":")[2]
        page = Page(
            translate(question.language, "<@{user}> asked:\n>>> {text}", user=user, text=text)
        )
        if not await self._post_log.recall("by_token"):
            try:
                return address.replace(message=await self._post("question", address, page))
            except discord.Forbidden:
                await self._post_log.note("by_token", "yes")
        send = "send_messages" if self._request.threadless else "send_messages_in_threads"
        missing = ("view_channel", send) if address.guild else ()
        address = address.replace(by_token=True, open_thread=False, in_place=False, missing=missing)
        return address.replace(message=await self._post("question:by_token", address, page))

    async def _post(self, part: str, address: DiscordAddress, page: Page) -> int:
        posts = DiscordPosts(self._client, address, self._question.id, self._question.language)
        return int(await self._post_log.once(part, posts.of(page)))

    async def _open_thread(self, address: DiscordAddress) -> DiscordAddress:
        # The outcome is noted, so that an answer is never half in a thread and half beside it.
        outcome = await self._post_log.recall("thread")
        outcome = outcome or await self._post_log.note("thread", await self._try_thread(address))
        if outcome == "open":
            return address.replace(channel=address.message, open_thread=False)
        missing = (address.missing or permissions.FOR_THREADS) if outcome == "forbidden" else ()
        return address.replace(in_place=True, open_thread=False, confined=False, missing=missing)

    async def _try_thread(self, address: DiscordAddress) -> str:
        title = self._question.text or ", ".join(file.name for file in self._question.files)
        start = partial(
            self._client.http.start_thread_with_message,
            address.channel,
            address.message,
            name=shorten(" ".join(printable(title).split()), _NAME_CHARS) or "DocMind",
            auto_archive_duration=_ARCHIVE_MINUTES,
        )
        try:
            await with_retries(start)
        except discord.HTTPException as error:
            if error.status == 404 or not is_permanent(error):  # 404: the question was deleted
                raise
            if error.code != _THREAD_EXISTS:
                return "forbidden" if error.status == 403 else "refused"
        return "open"


def _runs_in_place(address: DiscordAddress) -> bool:
    """Whether a schedule's runs join the conversation in which it was made."""
    return address.confined or not address.guild
