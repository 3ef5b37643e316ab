"""Reads files in a child process, so that a crash, a hang or a huge file costs only that file."""

import json
import stat
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple, Self

from tools.child_process import (
    ChildCrashed,
    ChildProcess,
    ChildStopped,
    ChildTimedOut,
    set_deadline,
)
from tools.documents.readers import formats
from tools.documents.readers.document import (
    Document,
    Passage,
    TemporarilyUnreadable,
    Unreadable,
    as_unreadable,
    megabytes,
)
from tools.documents.readers.pdf import ocr

_MAX_PASSAGES = 500_000  # the parent holds them all, and its memory has no limit of its own
_BUSY_FACTOR = 20
_LARGE_BYTES = 1_000_000  # after a larger file or reply, the child is replaced to free its memory


class ReadLimits(NamedTuple):
    """The time and memory that reading one file may use."""

    seconds: float = 60  # for each page of a PDF, or of processor time for another file
    seconds_per_megabyte: float = 30  # added for a file that is not a PDF
    memory_bytes: int = 2 * 10**9
    memory_bytes_with_ocr: int = 8 * 10**9  # OCR reserves far more than it uses


class ReaderProcess:
    """The child process for a run of files. Reusing it saves starting Python for each of them.

    Leaving the `with` block kills the child, even while another thread waits for a file.
    """

    def __init__(self, limits: ReadLimits | None = None) -> None:
        self._limits = limits = limits or ReadLimits()
        function = f"{__name__}:{_parse_in_child.__name__}"
        self._plain = ChildProcess(function, memory_bytes=limits.memory_bytes)
        self._with_ocr = ChildProcess(function, memory_bytes=limits.memory_bytes_with_ocr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._plain.close()
        self._with_ocr.close()

    def parse(self, data: bytes, name: str, max_bytes: int) -> Document:
        """Blocks. `name` gives the extension. Raises Unreadable."""
        if not data or data.isspace():
            raise Unreadable("It is empty. Copy or save it again.")
        _check_size(len(data), max_bytes)
        extension, seconds = PurePath(name).suffix.lower(), self._limits.seconds
        if is_pdf := formats.is_pdf(data, extension):
            part, fix = "One of its pages", "Print it to a new PDF, or split it up."
        else:
            part, fix = "It", "Save a new copy, or split it into smaller files."
            seconds += self._limits.seconds_per_megabyte * len(data) / 1e6
        with_ocr = is_pdf and ocr.installed()
        child = self._with_ocr if with_ocr else self._plain
        options = json.dumps([extension, max_bytes, with_ocr, seconds]).encode()
        try:
            reply = child.call(options, data, seconds=seconds)
        except ChildTimedOut:
            raise Unreadable(f"{part} took over {seconds:.0f} seconds to read. {fix}") from None
        except ChildCrashed:
            raise Unreadable(f"It needs too much memory, or crashed its reader. {fix}") from None
        except ChildStopped as error:
            raise TemporarilyUnreadable(
                f"Its reader was stopped, or could not start ({error}). Try again."
            ) from None
        if max(len(data), len(reply)) > _LARGE_BYTES:
            child.release()
        result = json.loads(reply)
        if isinstance(result, dict):
            raise (TemporarilyUnreadable if result["temporary"] else Unreadable)(result["why"])
        passages, warnings = result
        return Document([Passage(*each) for each in passages], warnings)


def read(
    path: Path, *, name: str | None = None, max_bytes: int, process: ReaderProcess | None = None
) -> Document:
    """Blocks, and is safe in threads. `name` gives the extension. Raises Unreadable.

    Without `process`, a child is started for this one file.
    """
    data, name = _load(path, max_bytes), name or path.name
    if process:
        return process.parse(data, name, max_bytes)
    with ReaderProcess() as own:
        return own.parse(data, name, max_bytes)


def _load(path: Path, max_bytes: int) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # a pipe would block for ever
            raise Unreadable("It is not a regular file. Put the document itself in its place.")
        _check_size(status.st_size, max_bytes)
        with path.open("rb") as file:
            return file.read(status.st_size)
    except OSError as error:
        raise TemporarilyUnreadable(
            f"It cannot be opened: {error.strerror}. Check that it exists and may be read."
        ) from error


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise Unreadable(
            f"At {megabytes(size)}, it is over the size limit of "
            f"{megabytes(max_bytes)}. Split it into smaller files, or raise the limit."
        )


def _parse_in_child(options: bytes, data: bytes) -> bytes:
    extension, max_bytes, with_ocr, seconds = json.loads(options)
    try:
        with as_unreadable():
            if formats.is_pdf(data, extension):
                from tools.documents.readers.pdf import pdf_reader

                on_page = partial(set_deadline, seconds)
                document = pdf_reader.read(data, ocr.Ocr() if with_ocr else None, on_page)
            else:
                # Processor time counts, or a busy machine would get a good file refused.
                set_deadline(_BUSY_FACTOR * seconds, cpu_seconds=seconds)
                document = formats.parse(data, extension, max_bytes)
        if not document.passages:
            raise Unreadable(
                " ".join(document.warnings)
                or "It holds no text. If its words are in pictures, save it as a PDF, for OCR."
            )
        if len(document.passages) > _MAX_PASSAGES:
            raise Unreadable(f"It has over {_MAX_PASSAGES:,} passages. Split it up.")
    except Unreadable as error:
        return json.dumps(
            {"why": str(error), "temporary": isinstance(error, TemporarilyUnreadable)}
        ).encode()
    return json.dumps(document).encode()
