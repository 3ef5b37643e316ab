"""Opens threads and delivers answers through Slack's Web API."""

import asyncio
import contextlib
import logging
from functools import partial
from itertools import accumulate

from redis.asyncio import Redis

from bots.platform import Request
from bots.post_log import PostLog, Undeliverable
from bots.slack import notices
from bots.slack.address import SlackAddress
from bots.slack.api import SlackApi, SlackInternalError, SlackRefusal, SlackUnavailable, call
from bots.slack.markup import escape, mrkdwn
from bots.slack.reading.audience import SlackAudience
from bots.slack.reading.channels import shared_channel
from bots.slack.reading.late_content import LateContent
from bots.slack.reading.shared_files import SlackFiles
from bots.slack.reading.thread_history import ThreadHistory
from bots.slack.receiving.button_presses import with_newest_url
from bots.slack.sending import layout
from bots.slack.sending.answer_parts import Upload
from bots.slack.sending.posts import SlackPosts
from bots.slack.sending.status_line import SlackStatusLine
from config.messages import Language, Message
from config.settings import Settings
from graph.answer import Answer
from graph.question import Audience, SharedFile

log = logging.getLogger(__name__)

# A response_url takes five posts: the question, three for the answer, and one spare for a retry.
_URL_ROOM = 3
_SMALL_CHARS = 2000

_CANNOT_POST_LATER = Message(
    "I am not in this conversation, so I cannot post here later. Add me with /invite @DocMind, "
    "or message me directly, and ask again."
)


class SlackSender:
    """The `Sender` for Slack."""

    def __init__(self, settings: Settings, redis: Redis) -> None:
        self._api = SlackApi(settings)
        self._redis = redis
        self._style = settings.file.table_style
        self._history = ThreadHistory(self._api, redis, settings.thread_seconds)
        self._files = SlackFiles(self._api, settings)
        self._late = LateContent(self._api, redis)
        self._progress = SlackStatusLine(self._api)
        self._audiences = SlackAudience(self._api, settings.file.groups("slack"))

    async def audience(self, request: Request) -> Audience:
        return await self._audiences.audience(request)

    async def name_of(self, request: Request) -> str:
        return await self._audiences.name_of(request.question.asker.removeprefix("slack:"))

    def in_new_thread(self, request: Request) -> Request:
        address = SlackAddress.of(request)
        if address.by_url:
            raise Undeliverable(_CANNOT_POST_LATER(request.question.language))
        return Request(
            platform=request.platform,
            question=request.question_for(address.queue_id),
            asked_at=request.asked_at,
            address=address.channel_only().dump(),
            threadless=True,
        )

    async def in_channel(self, request: Request, named: str) -> tuple[Request, str] | None:
        here, user = SlackAddress.of(request), request.question.asker.removeprefix("slack:")
        if not (channel := await shared_channel(self._api, here.team, user, named)):
            return None
        address = here.channel_only().replace(channel=channel["id"])
        there = request.with_question(place=f"slack:{channel['id']}", direct=False)
        there = there.model_copy(update={"address": address.dump()})
        return self.in_new_thread(there), channel.get("name") or channel["id"]

    async def prepare(self, request: Request, post_log: PostLog) -> Request:
        if request.question.pressed:
            return request
        if request.question.notice:
            return await self._in_direct_message(request)
        address = SlackAddress.of(request)
        if request.threadless and not address.ts:
            return await self._open_thread(request, post_log)
        if request.threadless:  # a reply that waited behind its slash command
            request = _in_thread(request, address, address.thread_id)
        extras = await self._late.of(request)
        earlier, files = request.question.earlier, extras.files
        if request.needs_thread_history:
            earlier, shared = await self._history.read(address)
            files = (*shared, *files)
        files = tuple([await self._files.described(file) for file in files])
        return request.with_question(earlier=earlier, quoted=extras.quoted, files=files)

    async def download(self, file: SharedFile, limit: int) -> bytes:
        return await self._files.download(file, limit)

    async def _in_direct_message(self, request: Request) -> Request:
        me = await call(self._api.client.auth_test)
        user = request.question.asker.removeprefix("slack:")
        opened = await call(self._api.client.conversations_open, users=user)
        address = SlackAddress(
            team=me["team_id"],
            channel=opened["channel"]["id"],
            bot=me["user_id"],
            bot_id=me.get("bot_id") or "",
            enterprise=me.get("enterprise_id") or "",
        )
        request = request.with_question(place=f"slack:{address.channel}")
        return _in_thread(request, address, address.thread_id)

    async def _open_thread(self, request: Request, post_log: PostLog) -> Request:
        address = SlackAddress.of(request)
        echo = layout.echo(request.question, address.asker_name)
        try:
            posts = SlackPosts(self._api, request, post_log)
            ts = await self._headline(request, posts) or await posts.post("question", echo)
        except SlackRefusal as refusal:
            if not (refusal.outside and address.response_url):
                raise
            route = "response_url" if await self._audiences.can_see(address) else "asker_only"
            address = address.replace(route=await post_log.note("route", route))
            request = _in_thread(request, address, f"{address.queue_id}:{post_log.key('thread')}")
            if not await post_log.attempted("echo"):  # a retry would use up one of five posts
                with contextlib.suppress(SlackUnavailable):
                    await SlackPosts(self._api, request, post_log).post("echo", echo)
            return request
        thread_ts = "" if address.direct else ts
        address = address.replace(ts=ts, thread_ts=thread_ts, response_url="")
        # By Slack's clock it must come before its replies, whatever this machine's clock says.
        request = request.model_copy(update={"asked_at": min(request.asked_at, float(ts))})
        return _in_thread(request.without_headline(), address, address.thread_id)

    async def _headline(self, request: Request, posts: SlackPosts) -> str | None:
        """Posts a scheduled run's headline, if it has one, and returns the message's ts."""
        if not request.headline:
            return None
        pieces = layout.text_messages(request.headline, self._style)
        content = layout.SlackMessage(tuple(part for each in pieces for part in each.parts)).content
        try:
            return await posts.post("question", content)
        except SlackRefusal as refusal:
            if not refusal.blames_blocks:
                raise
        return await posts.post("question", {"text": mrkdwn(request.headline)})

    async def show_progress(self, request: Request, status: str, post_log: PostLog) -> None:
        await self._progress.show(request, status, post_log)

    async def clear_progress(self, request: Request, post_log: PostLog) -> None:
        await self._progress.clear(request, post_log)

    async def deliver(self, request: Request, answer: Answer, post_log: PostLog) -> None:
        request = await with_newest_url(self._redis, request)
        address, posts = SlackAddress.of(request), SlackPosts(self._api, request, post_log)
        # If blocks are rejected, a pause's buttons need a post of their own.
        room = _URL_ROOM - bool(answer.pause) if address.by_url else None
        draw = partial(layout.answer_messages, request.question, answer, self._style, room=room)
        messages = draw() if _is_small(answer) else await asyncio.to_thread(draw)
        posted = await _post_blocks(messages, posts, post_log)
        rest = messages[posted:]
        texts, files = await asyncio.to_thread(layout.as_plain, rest) if rest else ([], [])
        if room is not None:
            texts = layout.cut_short(texts, room - posted, answer.language)
        for number, text in enumerate(texts):
            await posts.post(f"plain:{number}", {"text": text})
        if rest and (answer.pause or answer.options or answer.note or answer.proposal):
            with contextlib.suppress(SlackRefusal):  # the pause then expires
                await posts.post("choice", layout.choice(request.question, answer))
        if not address.by_url:
            for file in [*(file for each in messages[:posted] for file in each.files), *files]:
                await _attach(file, answer.language, posts, post_log)
        # Only a turn that ran has stored the earlier messages.
        if request.needs_thread_history and answer.steps:
            await self._history.mark_read(address)

    async def close(self) -> None:
        await self._progress.close()
        await self._audiences.close()
        await self._api.close()


def _is_small(answer: Answer) -> bool:
    """Whether rendering it is quicker than handing the work to another thread."""
    cells = (cell for each in answer.results + answer.recalled for row in each.rows for cell in row)
    sizes = accumulate((len(cell or "") + 10 for cell in cells), initial=len(answer.text))
    return all(size < _SMALL_CHARS for size in sizes)


async def _post_blocks(
    messages: list[layout.SlackMessage], posts: SlackPosts, post_log: PostLog
) -> int:
    """Returns how many were posted before Slack rejected one, in this attempt or an earlier."""
    if rejected := await post_log.recall("rejected"):
        return int(rejected)
    for number, message in enumerate(messages):
        if why := await _rejection(f"answer:{number}", message, posts, post_log):
            log.warning("Sending an answer as plain text, since its blocks failed: %s", why)
            return int(await post_log.note("rejected", str(number)))
    return len(messages)


async def _rejection(
    part: str, message: layout.SlackMessage, posts: SlackPosts, post_log: PostLog
) -> Exception | None:
    try:
        await posts.post(part, message.content)
    except SlackRefusal as refusal:
        if not refusal.blames_blocks:
            raise
        return refusal
    except SlackInternalError as error:
        # The error may be chance, so the blocks are blamed only the third time.
        for chance in (f"{part}:choked", f"{part}:choked again"):
            if not await post_log.recall(chance):
                await post_log.note(chance, "yes")
                raise
        if await posts.find(post_log.key(part)):  # the message arrived in spite of the error
            raise
        return error
    return None


async def _attach(file: Upload, language: Language, posts: SlackPosts, post_log: PostLog) -> None:
    part = f"file:{file.name}"
    if await post_log.recall(part):
        return
    if not (reason := await post_log.recall(f"{part}:failed")):
        try:
            attachment = await file.make()
        except Exception as error:  # a broken chart must not fail an answer that is posted
            reason = type(error).__name__
        else:
            try:
                await posts.upload(part, attachment)
                return
            except (SlackRefusal, SlackUnavailable) as error:
                reason = str(error)
        log.warning("Could not attach %s in Slack: %s", file.name, reason)
        await post_log.note(f"{part}:failed", reason)
    notice = notices.UPLOAD_FAILED(language, name=file.name, reason=reason)
    await posts.post(f"{part}:notice", {"text": escape(notice)})


def _in_thread(request: Request, address: SlackAddress, thread_id: str) -> Request:
    # Only now is it known that a command's direct message is one with the bot.
    request = request.with_question(
        thread_id=thread_id, direct=address.direct and not address.by_url
    )
    return request.model_copy(update={"address": address.dump(), "threadless": False})
