"""Joins runs of formatted text into plain text that keeps what the formatting means.

Without the marks, a struck 40 before 55 would read 4055, and 500 with footnote 1 would read 5001.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from tools.documents.readers.chunking.prose import LIMIT, spans

Position = Literal["", "^", "_"]  # on the line, raised, lowered

_SUFFIX = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|º|ª|TM|SM", re.IGNORECASE)
_SIMPLE = re.compile(r"[-+\u2212]?(\d+(\.\d+)?|[^\W\d]+)|\(.*\)|\[.*\]")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_CONTINUES_NUMBER = re.compile(r"[.,]?\d")
_STARTS_WORD = re.compile(r"[.,]\d|[^\s.,;:!?)\]，。；：、）]")
_STRUCK = re.compile(r"(?<!~)~~[^\s~](?:[^~\n]|~(?!~))*~~")


class TextRun(NamedTuple):
    """A piece of text in one format."""

    text: str
    struck: bool = False
    position: Position = ""
    apart: bool = False  # an equation or a form field, which must not join the text beside it
    ruby: str = ""  # the small text above it, such as a pronunciation


def join(runs: Iterable[TextRun]) -> str:
    """Struck text reads `~~40~~`, raised text `10^2`, and lowered text `CO₂` or `101_2`."""
    runs = [run for run in runs if run.text]
    if len({run.position for run in runs if run.text.strip()}) == 1:
        # If all of the text is raised, it is small print and not a superscript.
        runs = [run._replace(position="") if run.position else run for run in runs]
    pieces = []
    for struck, group in groupby(runs, lambda run: run.struck):
        text = _with_positions(list(_merged(group)))
        pieces.append(TextRun(strike(text), apart=bool(text.strip())) if struck else TextRun(text))
    return _concatenate(pieces)


def strike(text: str) -> str:
    """Marks each line by itself, since a passage may start at any line."""
    return re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text.replace("~~", ""))


def unfilled(prompt: str = "") -> str:
    """An empty form field. Its prompt, such as "0.00", must not be read as its value."""
    return f"[not filled in: {prompt.strip()}]" if prompt.strip() else "[not filled in]"


def split(text: str, limit: float = LIMIT) -> list[str]:
    """Cuts text into chunks. Struck text that is cut stays marked on both sides of the cut."""
    if "~~" not in text:
        return [text[start:end] for start, end in spans(text, limit)]
    marked = bytearray(len(text) + 1)  # whether a cut at each place falls inside struck text
    for match in _STRUCK.finditer(text):
        marked[match.start() + 1 : match.end()] = b"\1" * (len(match[0]) - 1)
    chunks = []
    for start, end in spans(text, limit - 4):
        chunk = text[start:end]
        # A cut just inside a mark leaves nothing struck on that side of it.
        if marked[start]:
            chunk = "~~" * marked[min(start + 2, len(text))] + chunk.lstrip("~")
        if marked[end]:
            chunk = chunk.rstrip("~") + "~~" * marked[max(end - 2, 0)]
        chunks.append(chunk)
    return chunks


def _merged(runs: Iterable[TextRun]) -> Iterator[TextRun]:
    """Puts ruby after the whole word, which may span runs, so that search finds it."""
    for (position, apart, has_ruby), group in groupby(
        runs, lambda run: (run.position, run.apart, bool(run.ruby))
    ):
        alike = list(group)
        if apart:
            yield from alike
            continue
        ruby = f"({' '.join(run.ruby for run in alike)})" if has_ruby else ""
        yield TextRun("".join(run.text for run in alike) + ruby, position=position)


def _with_positions(runs: list[TextRun]) -> str:
    pieces: list[TextRun] = []
    at = 0
    while at < len(runs):
        run = runs[at]
        if fraction := _fraction(runs[at : at + 3]):
            pieces.append(TextRun(fraction, apart=True))
            at += 3
            continue
        at += 1
        if run.position:
            before = pieces[-1].text[-1:] if pieces else ""
            run = TextRun(_script(run, before, runs[at].text if at < len(runs) else ""))
        pieces.append(run)
    return _concatenate(pieces)


def _fraction(runs: list[TextRun]) -> str:
    """A fraction that is typed as a raised number, a slash and a lowered number."""
    if len(runs) < 3 or (runs[0].position, runs[2].position) != ("^", "_"):
        return ""
    text = "".join(run.text for run in runs).replace("\u2044", "/")
    return text if re.fullmatch(r"\s*\d+/\d+\s*", text) else ""


def _script(run: TextRun, before: str, after: str) -> str:
    text = run.text.strip()
    if not any(map(str.isalnum, text)) or (run.position == "^" and _SUFFIX.fullmatch(text)):
        return run.text
    if run.position == "_" and before.isalpha() and text.isdecimal():
        marked = text.translate(_SUBSCRIPTS)
        joins = _CONTINUES_NUMBER.match(after)
    else:
        marked = run.position + (text if _SIMPLE.fullmatch(text) else f"({text})")
        joins = re.match(r"[.,]\d|\w", after)
    return run.text.replace(text, marked, 1) + (" " if joins else "")


def _concatenate(runs: Iterable[TextRun]) -> str:
    texts: list[str] = []
    was_apart = False
    for run in runs:
        last = texts[-1][-2:] if texts else " "
        closes = last[-1].isalnum() or re.search(r"\d[.,]$", last)
        if (run.apart and closes and not run.text[0].isspace()) or (
            was_apart and not last[-1].isspace() and _STARTS_WORD.match(run.text)
        ):
            texts.append(" ")
        if run.text:
            texts.append(run.text)
            was_apart = run.apart
    return "".join(texts)
