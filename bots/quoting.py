"""Other people's messages as text for the model: tables as Markdown, all of it within a limit.

The notes in square brackets are read by the model and not by people, so they are English only.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bots.rendering.text import printable
from config.records import Record
from graph.question import Remark, SharedFile
from tools.text import shorten

MAX_CHARS = 50_000  # for what comes with a question, and again for its thread's earlier messages
NOTE_AUTHOR = "DocMind"
WITHHELD = Remark(
    author=NOTE_AUTHOR,
    text="[A forwarded message is left out, because it may be one of DocMind's own answers.]",
)
_NOTE_ROOM = 150
_MIN_CHARS = 500  # less of a message than this is not worth keeping
_CUT = "[Cut here."
_PIPE_TABLE = re.compile(r"^\| .* \|\n\|(?: --- \|)+$(?:\n\| .*)*", re.MULTILINE)


class MessageExtras(Record):
    """The files and quoted material that came with a question's message."""

    files: tuple[SharedFile, ...] = ()
    quoted: tuple[Remark, ...] = ()


def pipe_table(rows: Sequence[Sequence[str]]) -> str:
    """A Markdown table with the first row as its header. Short rows get empty cells."""
    width = max(map(len, rows), default=0)
    if not width:
        return ""
    header, *body = ([*map(_cell, row), *[""] * (width - len(row))] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * width, *body))


class QuotedTable(NamedTuple):
    """A table within a text."""

    start: int
    end: int
    rows: list[list[str]]  # the header first
    whole: bool  # False if the text was cut within it, or right after it


def pipe_tables_in(text: str) -> Iterator[QuotedTable]:
    """Reads back what `pipe_table` wrote."""
    for found in _PIPE_TABLE.finditer(text):
        header, _, *body = found[0].split("\n")
        rows = [
            [cell.replace("\\|", "|").replace("<br>", "\n") for cell in line[2:-2].split(" | ")]
            for line in (header, *body)
        ]
        yield QuotedTable(*found.span(), rows, not text.startswith(f"\n{_CUT}", found.end()))


def joined(parts: Iterable[str | None], separator: str = "\n") -> str:
    return separator.join(part for part in parts if part and part.strip())


def remark(author: str, text: str) -> Remark:
    return Remark(author=printable(author), text=printable(text).strip())


def fit_quoted(remarks: Sequence[Remark]) -> tuple[Remark, ...]:
    """The remarks that have text, within MAX_CHARS. The long ones share what room is left."""
    fitted, room = [each for each in remarks if each.text], MAX_CHARS
    by_length = sorted(range(len(fitted)), key=lambda index: len(fitted[index].text))
    for done, index in enumerate(by_length):
        fitted[index] = _cut(fitted[index], room // (len(fitted) - done))
        room -= len(fitted[index].text)
    return tuple(fitted)


def fit_thread(
    first: Remark | None, replies: Sequence[Remark], left_out: int = 0
) -> tuple[Remark, ...]:
    """A thread's first message and its newest replies, oldest first and within MAX_CHARS.

    `left_out` counts the older replies that the caller has already dropped.
    """
    room = MAX_CHARS - _NOTE_ROOM
    wanted = sum(len(each.text) for each in replies)
    start = [_cut(first, max(room // 2, room - wanted))] if first else []
    room -= sum(len(each.text) for each in start)
    kept: list[Remark] = []
    for reply in reversed(replies):
        if room < min(_MIN_CHARS, len(reply.text)):
            break
        kept.append(_cut(reply, room))
        room -= len(kept[-1].text)
    if left_out := left_out + len(replies) - len(kept):
        kept.append(remark(NOTE_AUTHOR, f"[Older replies left out: {left_out}.]"))
    return (*start, *reversed(kept))


def _cut(whole: Remark, limit: int) -> Remark:
    """Cuts at the end of a line where it can, so that no row of a table is left half."""
    text = whole.text
    if len(text) <= limit:
        return whole
    room = max(1, limit - _NOTE_ROOM)
    end = text.rfind("\n", 0, room)
    kept = text[:end] if end > room // 2 else shorten(text, room)
    shown, lines = kept.count("\n") + 1, text.count("\n") + 1
    note = (
        f"{_CUT} This is only the start: {shown} of {lines} lines, "
        f"{len(kept)} of {len(text)} characters.]"
    )
    return Remark(author=whole.author, text=f"{kept}\n{note}")


def _cell(text: str) -> str:
    return printable(text).strip().replace("|", "\\|").replace("\n", "<br>")
