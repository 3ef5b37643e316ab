"""Reads the files that come with a question into its thread's own documents."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from redis.exceptions import RedisError

from bots.http.downloads import NotDownloaded, too_large
from bots.progress import Progress
from bots.rendering.prose import WARNING
from bots.rendering.tables.layout import escape_markdown
from bots.rendering.text import one_line
from config.messages import Message, translate
from config.settings import Settings
from docmind.queue.leases import Lease, LeaseLost
from graph.language import Language
from graph.question import Question, SharedFile
from tools.documents.library import Library
from tools.documents.readers import Unreadable, supported
from tools.text import shorten

log = logging.getLogger(__name__)

_AT_ONCE = 4  # each is held in memory whole
_MAX_STEM, _MAX_SUFFIX = 100, 20
_MAX_REASON = 600

_FILE_READ = Message("I have read {names}. Ask me about it here.")
_FILES_READ = Message("I have read {names}. Ask me about them here.")
_NOT_READ = Message("I could not read {name}. {why}")
_ABOUT_FILE = Message("About {name}: {why}")
_FILE_UNSUPPORTED = Message(
    "I do not read this kind of file. Save it as PDF, Word (.docx), Excel, PowerPoint (.pptx), "
    "CSV, Markdown, HTML or text, and send it again."
)
_FILE_BROKE = Message(
    "Something went wrong on my side. Whoever runs DocMind can find the cause in its log, under "
    "{id}."
)


class FileSource(NamedTuple):
    """The platform's side of reading a question's files."""

    download: Callable[[SharedFile, int], Awaitable[bytes]]
    progress: Progress


@dataclass(frozen=True)
class Reading:
    """What came of reading a question's files."""

    read: tuple[SharedFile, ...] = ()  # under the names by which they are cited
    notices: tuple[str, ...] = ()  # Markdown: what could not be read, and what to do about it

    def receipt(self, language: Language) -> str:
        """The reply to files that came without a question."""
        names = translate(language, ", ").join(_shown(file.name, language) for file in self.read)
        phrase = _FILE_READ if len(self.read) == 1 else _FILES_READ
        return phrase(language, names=names) if self.read else ""


class ThreadFiles:
    """Adds, keeps and erases the files that were shared in a thread."""

    def __init__(self, library: Library, settings: Settings) -> None:
        self._library = library
        self._seconds = settings.thread_seconds
        self._limit = settings.max_file_bytes
        self._room = asyncio.Semaphore(_AT_ONCE)

    async def read(self, question: Question, source: FileSource, lease: Lease) -> Reading:
        """Safe to repeat. A file that fails becomes a notice, and the others are still read."""
        language, read, notices = question.language, [], []
        for file in _named(question.files):
            source.progress.reading(file.name)
            name = _shown(file.name, language)
            try:
                warnings = await self._attach(question.thread_id, file, source, lease)
            except (RedisError, LeaseLost):
                raise
            except Exception as error:
                notices.append(_NOT_READ(language, name=name, why=_why(error, question)))
                continue
            read.append(SharedFile(name=file.name, size=file.size))
            if warnings:
                notices.append(_ABOUT_FILE(language, name=name, why=_plain(" ".join(warnings))))
        source.progress.thinking()
        return Reading(tuple(read), tuple(f"{WARNING} {notice}" for notice in notices))

    async def keep(self, thread_id: str) -> None:
        """A thread's files live as long as its memory, which each question extends."""
        try:
            await self._library.touch(thread_id, self._seconds)
        except Exception:  # most questions need no document
            log.exception("the life of the thread's files could not be extended")

    async def exist(self, thread_id: str) -> bool:
        return await self._library.has_thread_files(thread_id)

    async def forget(self, thread_id: str) -> None:
        await self._library.forget(thread_id)

    async def _attach(
        self, thread_id: str, file: SharedFile, source: FileSource, lease: Lease
    ) -> list[str]:
        # A file without a name is one that the platform withholds, and its download says why.
        if file.name and not supported(file.name):
            raise NotDownloaded(_FILE_UNSUPPORTED)
        if file.size > self._limit:
            raise too_large(self._limit)
        async with self._room:
            content = await source.download(file, self._limit)
            await lease.check()  # or this could bring back what the thread has since forgotten
            return await self._library.attach(thread_id, file.name, content, self._seconds)


def _why(error: Exception, question: Question) -> str:
    if isinstance(error, NotDownloaded):
        return error.why(question.language)
    if isinstance(error, Unreadable):
        return _plain(str(error))
    log.error("a file could not be read", exc_info=error)
    return _FILE_BROKE(question.language, id=question.id)


def _named(files: Sequence[SharedFile]) -> Iterator[SharedFile]:
    """Gives each file a short, unique, one-line name that is neither a path nor hidden."""
    taken = set()
    for file in files:
        plain = one_line(file.name).replace("/", "_").replace("\\", "_").lstrip(".")
        suffix = PurePosixPath(plain).suffix
        stem, suffix = shorten(plain.removesuffix(suffix), _MAX_STEM), suffix[:_MAX_SUFFIX]
        names = (f"{stem} ({number}){suffix}" for number in range(2, len(files) + 1))
        name = stem + suffix
        while name and name in taken:
            name = next(names)
        taken.add(name)
        yield file.model_copy(update={"name": name})


def _plain(text: str) -> str:
    """Escapes a reader's message, which may quote the file, such as a sheet's name."""
    return escape_markdown(shorten(one_line(text), _MAX_REASON))


def _shown(name: str, language: Language) -> str:
    """As code, where no platform makes a link or a style of it."""
    return "`" + name.replace("`", "'") + "`" if name else translate(language, "the file")
