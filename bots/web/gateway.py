"""Takes the page's questions in."""

import asyncio
import uuid
from collections.abc import Sequence

from redis.asyncio import Redis

from bots.platform import Attachment, Ingress, Request
from bots.web.person import Person
from bots.web.transcripts import Transcripts
from config.settings import Settings
from graph.question import SharedFile

_UPLOAD_SECONDS = 24 * 60 * 60  # a file is deleted sooner, once its question is answered


class WebGateway:
    """The `Gateway` for the web page. The page calls it, so it has no connection of its own."""

    connected = True

    def __init__(self, settings: Settings, ingress: Ingress, redis: Redis) -> None:
        self._ingress = ingress
        self._redis = redis
        self._most_bytes = max(settings.max_file_bytes, settings.max_data_file_bytes)
        self._transcripts = Transcripts(redis, settings.thread_seconds)

    async def listen(self) -> None:
        await asyncio.Event().wait()

    async def request(
        self, person: Person, key: str, text: str, files: Sequence[Attachment] = ()
    ) -> Request:
        """Stores the files where any worker can fetch them, and returns the request to submit."""
        id, shared = uuid.uuid4().hex, []
        for number, file in enumerate(files):
            reference = f"docmind:web:upload:{id}:{number}"
            if len(file.content) <= self._most_bytes:  # the worker refuses the others by their size
                await self._redis.set(reference, file.content, ex=_UPLOAD_SECONDS)
            shared.append(SharedFile(name=file.name, size=len(file.content), reference=reference))
        return person.request(key, id, text.strip(), tuple(shared))

    async def submit(self, request: Request) -> None:
        """Queues the question. If this process dies here, the worker adds it to the page."""
        await self._ingress.submit(request)
        await self._transcripts.add_question(request)
