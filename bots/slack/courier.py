"""Opens threads and delivers answers through Slack's Web API."""

import asyncio
import contextlib
import logging
from functools import partial
from itertools import accumulate

from redis.asyncio import Redis

from bots.ledger import Ledger, Undeliverable
from bots.platform import Request
from bots.slack import render, words
from bots.slack.address import Address
from bots.slack.api import Choked, Refused, SlackApi, Unavailable
from bots.slack.earlier import Earlier
from bots.slack.files import Files
from bots.slack.late_content import LateContent
from bots.slack.markup import escape
from bots.slack.outbox import Outbox
from bots.slack.pieces import File
from bots.slack.presses import with_newest_url
from bots.slack.progress import Progress
from bots.slack.readers import Readers
from config.settings import Settings
from graph.answer import Answer
from graph.language import Language
from graph.question import Audience, Question, SharedFile

log = logging.getLogger(__name__)

# A response_url takes five posts: the question, these, and one that is rejected or repeated.
_URL_ROOM = 3
_SMALL_CHARS = 2000


class SlackCourier:
    def __init__(self, settings: Settings, redis: Redis) -> None:
        self._api = SlackApi(settings)
        self._redis = redis
        self._style = settings.file.table_style
        self._earlier = Earlier(self._api, redis, settings.thread_seconds)
        self._files = Files(self._api, settings)
        self._late = LateContent(self._api, redis)
        self._progress = Progress(self._api)
        self._readers = Readers(self._api, settings.file.groups("slack"))

    async def audience(self, request: Request) -> Audience:
        return await self._readers.audience(request)

    def afresh(self, request: Request) -> Request:
        address = Address.of(request)
        if address.by_url:
            raise Undeliverable(words.CANNOT_POST_LATER(request.question.language))
        kept = request.question.model_dump(include={"id", "asker", "place", "text", "direct"})
        return Request(
            platform=request.platform,
            question=Question(thread_id=address.line_id, **kept),
            asked_at=request.asked_at,
            address=address.channel_only().dump(),
            threadless=True,
        )

    async def prepare(self, request: Request, ledger: Ledger) -> Request:
        if request.question.decision:  # it was prepared before its pause
            return request
        address = Address.of(request)
        if request.threadless and not address.ts:
            return await self._open_thread(request, ledger)
        if request.threadless:  # a reply that waited behind its slash command
            request = _moved(request, address, address.thread_id)
        enclosures = await self._late.of(request)
        earlier, files = request.question.earlier, enclosures.files
        if request.listens_in:
            earlier, shared = await self._earlier.read(address)
            files = (*shared, *files)
        files = tuple([await self._files.described(file) for file in files])
        return request.but(earlier=earlier, quoted=enclosures.quoted, files=files)

    async def download(self, file: SharedFile, limit: int) -> bytes:
        return await self._files.download(file, limit)

    async def _open_thread(self, request: Request, ledger: Ledger) -> Request:
        address = Address.of(request)
        echo = render.echo(request.question, address.asker_name)
        try:
            ts = await Outbox(self._api, request, ledger).post("question", echo)
        except Refused as refusal:
            if not (refusal.outside and address.response_url):
                raise
            route = "response_url" if await self._readers.can_see(address) else "asker_only"
            address = address.but(route=await ledger.note("route", route))
            request = _moved(request, address, f"{address.line_id}:{ledger.key('thread')}")
            if not await ledger.attempted("echo"):  # not worth a second of the five posts
                with contextlib.suppress(Unavailable):
                    await Outbox(self._api, request, ledger).post("echo", echo)
            return request
        thread_ts = "" if address.direct else ts
        address = address.but(ts=ts, thread_ts=thread_ts, response_url="")
        # By Slack's clock it must come before its replies, whatever this machine's clock says.
        request = request.model_copy(update={"asked_at": min(request.asked_at, float(ts))})
        return _moved(request, address, address.thread_id)

    async def show_progress(self, request: Request, status: str, ledger: Ledger) -> None:
        await self._progress.show(request, status, ledger)

    async def clear_progress(self, request: Request, ledger: Ledger) -> None:
        await self._progress.clear(request, ledger)

    async def deliver(self, request: Request, answer: Answer, ledger: Ledger) -> None:
        request = await with_newest_url(self._redis, request)
        address, outbox = Address.of(request), Outbox(self._api, request, ledger)
        # If blocks are rejected, a pause's buttons need a post of their own.
        room = _URL_ROOM - bool(answer.pause) if address.by_url else None
        draw = partial(render.answer_messages, request.question, answer, self._style, room=room)
        messages = draw() if _is_small(answer) else await asyncio.to_thread(draw)
        posted = await _post_blocks(messages, outbox, ledger)
        rest = messages[posted:]
        texts, files = await asyncio.to_thread(render.as_plain, rest) if rest else ([], [])
        if room is not None:
            texts = render.cut_short(texts, room - posted, answer.language)
        for number, text in enumerate(texts):
            await outbox.post(f"plain:{number}", {"text": text})
        if rest and answer.pause:
            with contextlib.suppress(Refused):  # the pause then expires
                await outbox.post("choice", render.choice(request.question, answer))
        if not address.by_url:
            for file in [*(file for each in messages[:posted] for file in each.files), *files]:
                await _attach(file, answer.language, outbox, ledger)
        if request.listens_in and answer.steps:  # only then has the thread's memory got them
            await self._earlier.mark_heard(address)

    async def close(self) -> None:
        await self._progress.close()
        await self._readers.close()
        await self._api.close()


def _is_small(answer: Answer) -> bool:
    """Whether rendering it takes less than the hop to a thread and back."""
    cells = (cell for each in answer.results + answer.recalled for row in each.rows for cell in row)
    sizes = accumulate((len(cell or "") + 10 for cell in cells), initial=len(answer.text))
    return all(size < _SMALL_CHARS for size in sizes)


async def _post_blocks(messages: list[render.Message], outbox: Outbox, ledger: Ledger) -> int:
    """Returns how many were posted before Slack rejected one, in this attempt or an earlier."""
    if rejected := await ledger.recall("rejected"):
        return int(rejected)
    for number, message in enumerate(messages):
        if why := await _rejection(f"answer:{number}", message, outbox, ledger):
            log.warning("Sending an answer as plain text, since its blocks failed: %s", why)
            return int(await ledger.note("rejected", str(number)))
    return len(messages)


async def _rejection(
    part: str, message: render.Message, outbox: Outbox, ledger: Ledger
) -> Exception | None:
    try:
        await outbox.post(part, message.content)
    except Refused as refusal:
        if not refusal.blames_blocks:
            raise
        return refusal
    except Choked as error:
        for chance in (f"{part}:choked", f"{part}:choked again"):
            if not await ledger.recall(chance):
                await ledger.note(chance, "yes")
                raise
        if await outbox.find(ledger.key(part)):  # it arrived all the same
            raise
        return error
    return None


async def _attach(file: File, language: Language, outbox: Outbox, ledger: Ledger) -> None:
    part = f"file:{file.name}"
    if await ledger.recall(part):
        return
    if not (reason := await ledger.recall(f"{part}:failed")):
        try:
            attachment = await file.make()
        except Exception as error:  # the answer is out; no fault in a chart may undo that
            reason = type(error).__name__
        else:
            try:
                await outbox.upload(part, attachment)
                return
            except (Refused, Unavailable) as error:
                reason = str(error)
        log.warning("Could not attach %s in Slack: %s", file.name, reason)
        await ledger.note(f"{part}:failed", reason)
    notice = words.UPLOAD_FAILED(language, name=file.name, reason=reason)
    await outbox.post(f"{part}:notice", {"text": escape(notice)})


def _moved(request: Request, address: Address, thread_id: str) -> Request:
    # Only now is it known that a command's direct message is one with the bot.
    request = request.but(thread_id=thread_id, direct=address.direct and not address.by_url)
    return request.model_copy(update={"address": address.dump(), "threadless": False})
