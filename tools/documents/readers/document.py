"""The result of reading a file, and the errors that reading raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Passage(NamedTuple):
    """A chunk that is ready to index, and where a person finds it in the file."""

    text: str
    place: str


class Document(NamedTuple):
    """The passages of one file, with warnings about what could not be read."""

    passages: list[Passage]
    warnings: list[str]  # the parts that were not read


class Unreadable(Exception):
    """A file cannot be read. The message gives the cause and the fix, but not the file's name."""


class TemporarilyUnreadable(Unreadable):
    """Reading failed for a reason outside the file, so it is tried again later."""


PASSWORD = "It is protected by a password. Save a copy without the password."
DAMAGED = (
    "It is damaged or incomplete. Copy it again, or open it in the program that made it "
    "and save a new copy."
)
TOO_MUCH = "Its tables hold more cells or text than can be indexed. Split it into smaller files."


@contextmanager
def as_unreadable() -> Iterator[None]:
    try:
        yield
    except (Unreadable, MemoryError):  # the latter ends the child process, which is reported
        raise
    except ImportError as error:
        raise TemporarilyUnreadable(
            f"Its reader is missing ({error}). Install docmind again."
        ) from error
    except Exception as error:  # on a broken file, parsers raise anything
        raise Unreadable(DAMAGED) from error


def megabytes(count: int) -> str:
    return f"{count / 1e6:.4g} MB" if count >= 100_000 else f"{count:,} bytes"
