"""Tells a request for a regular post from a question that only speaks of regular things."""

import re
from typing import NamedTuple

from graph.language import Phrase
from graph.timing import words
from graph.timing.pieces import Message, Piece, cut
from graph.timing.reading import Unreadable, timing_of
from graph.timing.timing import Timing

_VERBS = ("book", "send", "run", "show")
_PERIODS = ("often", "hours", "rare", "daily", "weekly", "monthly")
_WHEN = (*_PERIODS, "weekdays", "days", "clock", "past", "part", "zone", "rows")
_EVERY = re.compile("every|each|每|逢")
_REPEATS = re.compile(r"every|each|days\b|ends\b|-| to | thr|month|[每逢到至月]|工作日")
_CONDITION = re.compile(
    r"\b(?:only )?(?:if|when|whenever|unless)\b|如果|假如|只有|只要|除非|[若当才]|超过|[大小低高]于"
)
# After these a period says what to count, or belongs to a clause about the data.
_GROUPING = re.compile(r"\b(?:for|of|per|by|a|an|the|across|over)$|按$")
_CLAUSE = re.compile(
    r"\b(?:that|which|who|whose|where|when|with|we|they|are|is|\w{2,}(?:ed|ing))\b"
)
_ASKS = re.compile(r"\b(?:how|what|which|who|why)\b|多少|[哪谁几]|什么|怎|是否|有没有|是不是")
_LINK = re.compile(
    r"(?:to|into|as|with|without|via|by|but|except|until|till|from|starting|between|around|before"
    r"|after|only|if|when|whenever|unless|or|so|then)\b|[^a-z]"
)


class Wanted(NamedTuple):
    timing: Timing
    only_with_rows: bool


class Unclear(NamedTuple):
    why: Phrase  # complete: it has no fields to fill


def schedule_request(text: str, zone: str) -> Wanted | Unclear | None:
    """None for an ordinary question. `zone` applies unless the message names another."""
    message = cut(text)
    if not _asks_for_posts(message):
        return None
    try:
        if message.of("unknown"):
            raise _not_understood(message)
        if not _periods(message):
            raise Unreadable(words.HOW_OFTEN, *message.pieces)
        return Wanted(timing_of(message, zone), bool(message.of("rows")))
    except Unreadable as fault:
        part = message.quote(fault.pieces)
        part = re.sub(r"[`“”\x00-\x1f]", "", part if len(part) <= 80 else f"{part[:80]}…")
        part = part.replace("{", "{{").replace("}", "}}")
        return Unclear(Phrase(*(each.format(part=part) for each in fault.why)))


def _asks_for_posts(message: Message) -> bool:
    periods, verb = _periods(message), _verb(message)
    unknown, this = message.of("unknown"), _means_the_answer(message)
    if verb is None:
        return bool(periods) and not unknown and _stands_alone(message)
    if message.of("book") and (this or not unknown):
        return bool(this or periods)
    if not periods:
        return False
    timed = bool(message.of("clock", "rows"))
    if verb.kind == "show":  # "show this monthly" regroups it
        exact = timed or any(_EVERY.match(each.text) for each in message.of("weekdays"))
        if not unknown:
            return exact and this
    if not unknown:
        return timed or this or verb.kind == "send"
    if this and verb.kind != "show":
        return True
    return _with_a_new_question(message, verb, periods)


def _periods(message: Message) -> list[Piece]:
    """The pieces that say how often: not "for every month", "daily sales" or "每月的"."""
    found = []
    booked = bool(message.of("book"))
    for piece, after in zip(message.pieces, [*message.pieces[1:], None], strict=False):
        if piece.kind in ("weekdays", "days"):
            if not _REPEATS.search(piece.text):
                continue
        elif piece.kind not in _PERIODS and piece.text != "nightly":
            continue
        before = message.written[: piece.start].rstrip().lower()
        grouping = _GROUPING.search(
            before.removesuffix("the").rstrip() if piece.kind == "days" else before
        )
        describes = (
            after
            and after.start <= piece.end + 1
            and (
                (after.text == "的" and not message.of("clock"))
                or (
                    piece.text.endswith("ly")
                    and after.kind == "unknown"
                    and not _LINK.match(after.text)
                )
            )
        )
        if booked or not (grouping or describes):
            found.append(piece)
    return found


def _verb(message: Message) -> Piece | None:
    """The verb, if it gives an order: "we post this" and "不要每天发这个" give none."""
    verbs = message.of(*_VERBS)
    if not verbs:
        return None
    first = verbs[0]
    verb = (
        min(verbs, key=lambda each: _VERBS.index(each.kind)) if not first.text.isascii() else first
    )
    unknown = [piece for piece in message.of("unknown") if piece.start < first.start]
    if not first.text.isascii() and any(_ASKS.search(each.text) for each in message.of("unknown")):
        return None
    if not unknown:
        return verb
    if any(_ASKS.search(piece.text) for piece in unknown):
        return None
    if re.search(r"[,.;!。]", message.written[unknown[-1].end : first.start]):
        return verb
    opener = next(piece for piece in message.pieces if piece.kind != "filler")
    if first.text.isascii() or any(re.search("[不别没]|停|取消", each.text) for each in unknown):
        return None
    return verb if opener.kind in (*_WHEN, "this") or _CONDITION.match(opener.text) else None


def _means_the_answer(message: Message) -> bool:
    """Whether the verb's object is "this", and not "this month's sales" or "orders that …"."""
    pieces = [piece for piece in message.pieces if piece.kind != "me"]
    for at, piece in enumerate(pieces):
        if piece.kind != "this":
            continue
        after = pieces[at + 1] if at + 1 < len(pieces) else None
        if after and after.start <= piece.end + piece.text.isascii():
            if after.text == "的":
                continue
            linked = _LINK.match(after.text) and (piece.text.isascii() or after.text[0] in "给到")
            if after.kind == "unknown" and not linked:
                continue
        if (at and pieces[at - 1].kind in _VERBS) or not piece.text.isascii():
            return True
    return False


def _stands_alone(message: Message) -> bool:
    """With no verb, "every month" or "and on Mondays at 9?" follows up the last question."""
    first = message.pieces[0]
    if first.kind not in _WHEN or message.written.endswith(("?", "吗")) or message.of(*_VERBS):
        return False
    return bool(message.of("clock", "rows")) or first.text.startswith("last day")


def _with_a_new_question(message: Message, verb: Piece, periods: list[Piece]) -> bool:
    """Only where no other reading is likely: "send me sales every month" may ask for a table."""
    unknown, addressed = message.of("unknown"), bool(message.of("me"))
    leads = periods[0].start < unknown[0].start
    exact = bool(message.of("clock", "part", "days", "often")) or any(
        _EVERY.match(piece.text) for piece in message.of("weekdays")
    )
    if not verb.text.isascii():
        if verb.kind == "book":
            return addressed or (exact and bool(message.of("send")))
        between = [each for each in unknown if each.start < verb.start]
        if not leads or (between and not between[0].text.startswith(("把", "将"))):
            return False
        if addressed:
            return verb.kind == "send" or bool(message.of("clock"))
        about_sending = re.search(r"的|[数量率][?。]?$", message.written[verb.end :])
        return verb.kind == "send" and bool(message.of("clock")) and not about_sending
    if verb.kind == "book":
        return bool(re.match(r" (?:a|an|the|me|my|our) ", message.written[verb.end :].lower()))
    if periods[0].start < verb.start:
        return exact if verb.kind == "send" else bool(message.of("clock"))
    if (
        verb.kind != "send"
        or not exact
        or not any(_EVERY.match(each.text) or each.kind in _PERIODS for each in periods)
    ):
        return False
    if leads:
        return addressed
    subject = message.written[verb.end : periods[0].start].lower()
    rest = [piece for piece in unknown if piece.start > periods[0].start]
    return not _CLAUSE.search(subject) and (not rest or bool(_CONDITION.match(rest[0].text)))


def _not_understood(message: Message) -> Unreadable:
    unknown = message.of("unknown")
    if message.of("often", "rare") or not _periods(message):
        timing_of(message, "UTC")  # raises the more telling fault
    if not _means_the_answer(message):
        if not _CONDITION.match(unknown[0].text) and message.of(*_VERBS):
            return Unreadable(words.NEW_QUESTION, *_run(message, unknown[0]))
    for piece in unknown:
        if _CONDITION.search(piece.text):
            return Unreadable(words.CONDITION, *_run(message, piece))
    return Unreadable(words.UNKNOWN, *unknown)


def _run(message: Message, first: Piece) -> list[Piece]:
    """From this unknown piece to the last one before the schedule goes on."""
    found = []
    for piece in message.pieces[message.pieces.index(first) :]:
        if piece in _periods(message):
            break
        if piece.kind == "unknown":
            found.append(piece)
    return found
