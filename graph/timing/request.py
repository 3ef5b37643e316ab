"""What a message such as "post this every Monday at 9" asks for."""

import re
from itertools import takewhile
from typing import NamedTuple

from config.messages import Message
from graph.timing import notices
from graph.timing.intent import CONDITION, asks_for_posts, means_the_answer, periods_of
from graph.timing.pieces import ParsedMessage, Piece, cut
from graph.timing.reading import UnreadableTiming, timing_of
from graph.timing.timing import Timing


class Wanted(NamedTuple):
    timing: Timing
    only_with_rows: bool


class Unclear(NamedTuple):
    why: Message  # complete: it has no fields to fill


def schedule_request(text: str, zone: str) -> Wanted | Unclear | None:
    """None for an ordinary question. `zone` applies unless the message names another."""
    message = cut(text)
    if not asks_for_posts(message):
        return None
    try:
        if not message.of("often", "rare"):  # the more telling faults
            _all_understood(message)
        return Wanted(timing_of(message, zone), bool(message.of("rows")))
    except UnreadableTiming as fault:
        part = message.quote(fault.pieces).lstrip("把将將")
        part = re.sub(r"[`“”\x00-\x1f]", "\ufffd", part if len(part) <= 80 else f"{part[:80]}…")
        return Unclear(fault.why.with_fields(part=part))


def _all_understood(message: ParsedMessage) -> None:
    if unknown := message.of("unknown"):
        if not (means_the_answer(message) or CONDITION.match(unknown[0].text)):
            question = unknown if message.of("book") else _clause(message, unknown[0])
            raise UnreadableTiming(notices.NEW_QUESTION, *question)
        for piece in unknown:
            if CONDITION.search(piece.text):
                raise UnreadableTiming(notices.CONDITION, *_clause(message, piece))
        raise UnreadableTiming(notices.UNKNOWN, *unknown)
    for piece in message.of("send"):
        if "mail" in piece.text:
            raise UnreadableTiming(notices.UNKNOWN, piece)
    if not periods_of(message):
        raise UnreadableTiming(notices.HOW_OFTEN, *message.pieces)


def _clause(message: ParsedMessage, first: Piece) -> list[Piece]:
    """The unknown pieces from this one to where the schedule goes on."""
    periods, rest = periods_of(message), message.pieces[message.pieces.index(first) :]
    clause = takewhile(lambda piece: piece not in periods, rest)
    return [piece for piece in clause if piece.kind == "unknown"]
