"""Posts to the web page, by writing to the transcripts that it shows."""

from collections.abc import Mapping
from typing import cast

from redis.asyncio import Redis

from bots import notices
from bots.http.downloads import NotDownloaded
from bots.platform import Request, Sender
from bots.post_log import PostLog
from bots.web.person import Person, WebAddress
from bots.web.sign_ins import SignIns
from bots.web.transcripts import Transcripts
from config.access import OPERATOR
from config.messages import Message
from config.settings import Settings
from graph.answer import Answer
from graph.question import Audience, SharedFile

_NOT_SEEN = Message("You have not signed in to the web page for a long time. Sign in again.")


class WebSender:
    """The `Sender` for the web page. It needs only Redis, so every worker has one."""

    def __init__(
        self, settings: Settings, redis: Redis, chats: Mapping[str, Sender] | None = None
    ) -> None:
        """`chats` are the other platforms' senders, which know their people's groups."""
        self._access = settings.file.access
        self._redis = redis
        self._chats = chats or {}
        self._sign_ins = SignIns(redis, settings)
        self._transcripts = Transcripts(redis, settings.thread_seconds)

    async def audience(self, request: Request) -> Audience:
        if person := await self._sign_ins.last_seen_as(WebAddress.of(request).owner):
            return await self.audience_of(person)
        return Audience(unknown=_NOT_SEEN(request.question.language))

    async def audience_of(self, person: Person) -> Audience:
        if origin := person.origin:
            chat = self._chats.get(origin.platform)
            return await chat.audience(origin) if chat else origin.question.audience
        # Anyone can have an account at a provider, so an account alone makes nobody a member.
        domain = f"web:{person.id.rpartition('@')[2]}"
        member = person.id in (OPERATOR, *self._access.admins) or domain in self._access.workspaces
        return Audience(outsiders=not member, groups=person.groups)

    async def name_of(self, request: Request) -> str:
        person = await self._sign_ins.last_seen_as(request.question.asker)
        return person.name if person else ""

    def in_new_thread(self, request: Request) -> Request:
        address = WebAddress.of(request)
        queue = request.question.thread_id.rpartition(address.key)[0] if address.key else None
        question = request.question_for(queue or request.question.thread_id)
        return Request(
            platform=request.platform,
            question=question.model_copy(update={"profile": request.question.profile}),
            asked_at=request.asked_at,
            address=address.replace(key="").dump(),
            threadless=True,
        )

    async def prepare(self, request: Request, post_log: PostLog) -> Request:
        if request.threadless:
            key = post_log.key("thread")
            address = WebAddress.of(request).replace(key=key).dump()
            request = request.with_question(thread_id=request.question.thread_id + key)
            request = request.model_copy(update={"address": address, "threadless": False})
        await self._transcripts.add_question(request)
        return request

    async def download(self, file: SharedFile, limit: int) -> bytes:
        if (content := await self._redis.get(file.reference)) is None:
            raise NotDownloaded(notices.FILE_GONE)
        return cast(bytes, content)

    async def show_progress(self, request: Request, status: str, post_log: PostLog) -> None:
        await self._transcripts.set_status(request.question.id, status)

    async def deliver(self, request: Request, answer: Answer, post_log: PostLog) -> None:
        await self._transcripts.add_answer(request, answer)
        if files := request.question.files:
            await self._redis.unlink(*(file.reference for file in files))

    async def clear_progress(self, request: Request, post_log: PostLog) -> None:
        await self._transcripts.clear_status(request.question.id)

    async def close(self) -> None:
        """The Redis client is its caller's."""
