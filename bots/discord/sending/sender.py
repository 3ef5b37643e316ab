"""Opens threads and posts answers, over REST alone, so that any worker can."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import discord
from redis.asyncio import Redis

from bots.buttons import actions_for
from bots.discord import permissions
from bots.discord.address import DiscordAddress, conversation_key, qualified_id
from bots.discord.client import RestClient, is_permanent, with_retries
from bots.discord.reading.audience import DiscordAudience
from bots.discord.reading.channels import shared_channel
from bots.discord.reading.shared_files import download_file, same_file
from bots.discord.reading.thread_history import read_earlier
from bots.discord.sending.layout import lay_out
from bots.discord.sending.posts import DiscordPosts
from bots.discord.sending.status_line import DiscordStatusLine
from bots.discord.sending.tables_and_charts import draw_sections
from bots.discord.sending.thread_start import ThreadStart, in_direct_message, in_new_thread
from bots.platform import Request
from bots.post_log import PostLog, Undeliverable
from config.messages import Language, Message, translate
from config.settings import Settings
from graph.answer import Answer
from graph.question import Audience, SharedFile

_CLOSED = (50027, 50083, 160005)  # a command's token has expired; a thread is archived, or locked

_MISSING = Message("I am missing: {rights}. An admin can grant that (`docmind doctor` shows how).")
_REPLY_TO_FOLLOW_UP = Message("To follow up, reply to this message.")
_UNREAD = Message("Discord hid your message's text from me. Mention me by name, or use `/docmind`.")


class DiscordSender:
    """The `Sender` for Discord."""

    def __init__(self, settings: Settings, redis: Redis) -> None:
        self._settings = settings
        self._redis = redis
        self._rest = RestClient(settings)
        self._progress = DiscordStatusLine()
        self._members = DiscordAudience(self._rest, settings.file)

    async def audience(self, request: Request) -> Audience:
        if DiscordAddress.of(request).guild:  # servers share no channels with each other
            return Audience()
        return await self._members.audience(int(request.question.asker.partition(":")[2]))

    def in_new_thread(self, request: Request) -> Request:
        return in_new_thread(request)

    async def in_channel(self, request: Request, named: str) -> tuple[Request, str] | None:
        guild, user = DiscordAddress.of(request).guild, request.question.asker.partition(":")[2]
        client = await self._rest.client()
        if not (guild and (channel := await shared_channel(client, guild, int(user), named))):
            return None
        address = DiscordAddress(guild=guild, parent=channel.id, channel=channel.id, asked=0)
        there = request.with_question(place=qualified_id(channel.id))
        return in_new_thread(there.model_copy(update={"address": address.dump()})), channel.name

    async def prepare(self, request: Request, post_log: PostLog) -> Request:
        if request.question.pressed:
            return request
        with _final_refusals():
            if request.question.notice:
                return await in_direct_message(await self._rest.client(), request)
            address, thread_id = await ThreadStart(
                await self._rest.client(), request, post_log
            ).open()
            request = request.without_headline().with_question(thread_id=thread_id)
            if request.needs_thread_history:
                marks = await self._redis.mget(_mark("heard", request), _mark("called", request))
                heard, called = (int(mark or 0) for mark in marks)
                read = partial(read_earlier, await self._rest.client(), address, heard, called)
                with suppress(discord.Forbidden):
                    earlier, shared = await with_retries(read)
                    # The files of a replied-to message are in both lists.
                    files = request.question.files
                    shared = tuple(
                        each for each in shared if not any(same_file(each, f) for f in files)
                    )
                    request = request.with_question(earlier=earlier, files=shared + files)
        return request.model_copy(update={"address": address.dump(), "threadless": False})

    async def download(self, file: SharedFile, limit: int) -> bytes:
        client = await self._rest.client()
        return await download_file(client, file, limit, self._settings.discord_api_url)

    async def show_progress(self, request: Request, status: str, post_log: PostLog) -> None:
        posts = await self._posts(request, request.question.language)
        with _final_refusals():
            await self._progress.show(posts, status, post_log)

    async def deliver(self, request: Request, answer: Answer, post_log: PostLog) -> None:
        address, seconds = DiscordAddress.of(request), self._settings.thread_seconds
        if address.unread:
            answer = Answer(text=_UNREAD(answer.language), language=answer.language)
        drawn, notes = await draw_sections(answer)
        notes += _notes(request, address, answer.language)
        style = self._settings.file.table_style
        pages = await asyncio.to_thread(lay_out, answer, drawn, style, notes)
        posts = await self._posts(request, answer.language)
        for number, page in enumerate(pages, 1):
            actions = actions_for(answer) if number == len(pages) else ()
            post = posts.of(page, actions, answer.options, reply=address.in_place and number == 1)
            with _final_refusals():
                posted = await post_log.once(f"answer:{number}", post)
            if address.in_place:
                key = conversation_key(int(posted))
                await self._redis.set(key, request.question.thread_id, ex=seconds)
        if request.needs_thread_history:
            await self._redis.set(_mark("called", request), address.asked, ex=seconds)
            if answer.steps:  # only a turn that ran has stored the earlier messages
                await self._redis.set(_mark("heard", request), address.asked, ex=seconds)

    async def clear_progress(self, request: Request, post_log: PostLog) -> None:
        if await DiscordStatusLine.attempted(post_log):
            posts = await self._posts(request, request.question.language)
            with _final_refusals():
                await self._progress.clear(posts, post_log)

    async def close(self) -> None:
        await self._progress.close()
        await self._members.close()
        await self._rest.close()

    async def _posts(self, request: Request, language: Language) -> DiscordPosts:
        address = DiscordAddress.of(request)
        return DiscordPosts(await self._rest.client(), address, request.question.id, language)


@contextmanager
def _final_refusals() -> Iterator[None]:
    try:
        yield
    except discord.HTTPException as error:
        said = f"Discord said {error.status}, error {error.code}"
        if error.status in (403, 404) or error.code in _CLOSED:
            raise Undeliverable(said) from None
        if is_permanent(error):  # the message itself, say by AutoMod; the asker can still be told
            raise ValueError(said) from None
        raise


def _notes(request: Request, address: DiscordAddress, language: Language) -> list[str]:
    if not address.missing:
        unusual = request.question.rerun and address.in_place  # other runs get a thread
        return [_REPLY_TO_FOLLOW_UP(language)] if unusual else []
    notes = [_MISSING(language, rights=permissions.listed(address.missing, language))]
    if address.by_token:
        notes.append(translate(language, "Until then I cannot take follow-ups here."))
    elif address.in_place or permissions.CONTENT in address.missing:
        notes.append(_REPLY_TO_FOLLOW_UP(language))
    return notes


def _mark(name: str, request: Request) -> str:
    """The Redis key of a message id that marks how far a thread has been read."""
    return f"docmind:discord:{name}:{request.question.thread_id}"
