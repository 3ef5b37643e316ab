"""Reads the files that come with a question into its thread's own tables and documents."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from redis.exceptions import RedisError

from bots.http.downloads import NotDownloaded, too_large
from bots.progress import Progress
from bots.rendering.escaping import escaped_line
from bots.rendering.prose import WARNING
from bots.rendering.text import one_line
from config.access import Rights
from config.messages import Language, Message, translate
from config.settings import Settings
from docmind.queue.leases import Lease, LeaseLost
from docmind.service.pasted_tables import with_pasted_tables
from graph.question import Question, SharedFile
from tools.documents.library import Library
from tools.documents.readers import Unreadable, supported
from tools.sql.duckdb.runtime import is_data_file
from tools.sql.duckdb.stored import StoredTable, UnreadableFile
from tools.sql.thread.loader import TableLoader
from tools.sql.thread.source import ThreadTables
from tools.text import shorten

log = logging.getLogger(__name__)

_AT_ONCE = 4  # each is held in memory whole
_SMALL_BYTES, _SMALL_ROWS = 2_000_000, 2000  # up to these, a data file is a document too
_MAX_STEM, _MAX_SUFFIX = 100, 20
_MAX_REASON = 600

_FILE_READ = Message("I have read {names}. Ask me about it here.")
_FILES_READ = Message("I have read {names}. Ask me about them here.")
_NOT_READ = Message("I could not read {name}. {why}")
_ABOUT_FILE = Message("About {name}: {why}")
_ONLY_TEXT = "{why} Until then it can be searched as text, but not counted or totalled."
_FILES_OFF = Message(
    "I do not read files here, because documents are turned off. Paste the part that matters."
)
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
    progress: Progress | None = None


class Reader(NamedTuple):
    """What a profile can do with a file."""

    rights: Rights
    tables: bool
    documents: bool


@dataclass(frozen=True)
class FilesRead:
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

    def __init__(self, library: Library, tables: ThreadTables, settings: Settings) -> None:
        self._library = library
        self._tables = tables
        self._settings = settings
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._room_for_large = asyncio.Semaphore(1)

    async def read(
        self, question: Question, source: FileSource, lease: Lease, reader: Reader
    ) -> FilesRead:
        """Safe to repeat. A file that fails becomes a notice, and the others are still read."""
        language, read, notices = question.language, [], []
        loader = TableLoader(self._tables, question.thread_id, reader.rights, lease.check)
        for file in _named(question.files):
            name, is_table = _shown(file.name, language), reader.tables and is_data_file(file.name)
            if not (is_table or reader.documents):
                notices.append(_FILES_OFF(language))
                continue
            if source.progress:
                source.progress.reading(file.name)
            try:
                if is_table:
                    tables, warnings = await self._load(file, source, loader, reader.documents)
                else:
                    tables, warnings = [], await self._attach(file, source, loader)
            except (RedisError, LeaseLost):
                raise
            except Exception as error:
                why = _why(error, question)
                notices.append(f"{WARNING} {_NOT_READ(language, name=name, why=why)}")
                continue
            rows = tuple((table.name, table.rows) for table in tables)
            read.append(SharedFile(name=file.name, size=file.size, tables=rows))
            if warnings:
                why = _plain(" ".join(warnings))
                notices.append(f"{WARNING} {_ABOUT_FILE(language, name=name, why=why)}")
        if source.progress:
            source.progress.thinking()
        return FilesRead(tuple(read), tuple(dict.fromkeys(notices)))

    async def read_pasted(self, question: Question, lease: Lease, reader: Reader) -> Question:
        """Safe to repeat. The question that it returns names the tables."""
        loader = TableLoader(self._tables, question.thread_id, reader.rights, lease.check)
        return await with_pasted_tables(question, loader) if reader.tables else question

    async def keep(self, thread_id: str, rights: Rights) -> bool:
        """Extends the life of the thread's files to its memory's. Returns whether it has any."""
        if (tables := await self._tables.files.keep(thread_id, rights)) is None:
            await self._library.forget(thread_id)  # it may hold the same rows as passages
        try:
            documents = await self._library.touch(thread_id, self._settings.thread_seconds)
        except Exception:  # most questions need no document
            log.exception("the life of the thread's files could not be extended")
            return await self.exist(thread_id, rights)
        return documents or bool(tables)

    async def exist(self, thread_id: str, rights: Rights) -> bool:
        tables = await self._tables.files.listed(thread_id, rights)
        return bool(tables) or await self._library.has_thread_files(thread_id)

    async def forget(self, thread_id: str) -> None:
        await self._tables.files.forget(thread_id)
        await self._library.forget(thread_id)

    async def _attach(self, file: SharedFile, source: FileSource, loader: TableLoader) -> list[str]:
        """Indexes a document, and returns the reader's warnings."""
        # A file without a name is one that the platform withholds, and its download says why.
        if file.name and not supported(file.name):
            raise NotDownloaded(_FILE_UNSUPPORTED)
        async with self._room:
            content = await _download(file, source, self._settings.max_file_bytes)
            return await self._index(file.name, content, loader)

    async def _index(self, name: str, content: bytes, loader: TableLoader) -> list[str]:
        await loader.fence()  # or this could bring back what the thread has since forgotten
        seconds = self._settings.thread_seconds
        return await self._library.attach(loader.thread_id, name, content, seconds)

    async def _load(
        self, file: SharedFile, source: FileSource, loader: TableLoader, documents: bool
    ) -> tuple[list[StoredTable], list[str]]:
        """A data file's tables, and any warnings. A small one is also indexed as a document."""
        before = await self._tables.files.listed(loader.thread_id, loader.rights)
        with self._tables.files.scratch(loader.thread_id) as folder:
            path = folder / "file"
            async with self._room_for_large if file.size > _SMALL_BYTES else self._room:
                content = await _download(file, source, self._settings.max_data_file_bytes)
                size = await asyncio.to_thread(path.write_bytes, content)
                content = content if size <= _SMALL_BYTES else b""
            # A passage of a data file is its rows.
            index = content and documents and loader.rights.send_rows_to_model
            index = index and supported(file.name)
            try:
                tables = await loader.load_file(file.name, path)
            except UnreadableFile as error:
                if not index:
                    raise
                warnings = await self._index(file.name, content, loader)
                return [], [_ONLY_TEXT.format(why=error.advice), *warnings]
        try:
            if index and sum(table.rows for table in tables) <= _SMALL_ROWS:
                await self._index(file.name, content, loader)
            elif any(each.file == file.name for each in before):  # its passages are out of date
                await self._library.detach(loader.thread_id, file.name)
        except (RedisError, LeaseLost):
            raise
        except Exception as error:  # the table is what matters
            log.warning("a data file was not indexed as a document: %s", type(error).__name__)
        return tables, []


async def _download(file: SharedFile, source: FileSource, limit: int) -> bytes:
    if file.size > limit:
        raise too_large(limit)
    return await source.download(file, limit)


def _why(error: Exception, question: Question) -> str:
    if isinstance(error, NotDownloaded):
        return error.why(question.language)
    if isinstance(error, Unreadable):
        return _plain(str(error))
    if isinstance(error, UnreadableFile):
        return error.advice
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
    return escaped_line(text, _MAX_REASON)


def _shown(name: str, language: Language) -> str:
    """As code, where no platform makes a link or a style of it."""
    return "`" + name.replace("`", "'") + "`" if name else translate(language, "the file")
