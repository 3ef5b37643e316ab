"""Tells a request for a regular post from a question that only speaks of regular things.

In doubt it is a question: one that is mistaken for a request cannot be asked at all.
"""

import re
from itertools import pairwise

from graph.timing.pieces import ParsedMessage, Piece

_VERBS = ("book", "send", "run", "show")  # the plainest sign of a request first
_PERIODS = ("often", "hours", "rare", "daily", "weekly", "monthly")
_WHEN = (*_PERIODS, "weekdays", "days", "clock", "past", "part", "zone", "rows")
_EVERY = re.compile("every|each|每|逢")
_REPEATS = re.compile(r"every|each|days\b|ends\b|-| to | thr|month|[每逢到至月]|工作日")
CONDITION = re.compile(
    r"\b(?:only )?(?:if|when|whenever|unless)\b|如果|假如|只有|只要|除非|[若当才]|超过|[大小低高]于"
)
# After these, a period says what to count.
_GROUPING = re.compile(r"\b(?:for|of|per|by|a|an|the|across|over)$|按$")
# After these, it belongs to a clause about the data: "orders placed every Monday".
_CLAUSE = re.compile(r"\b(?:that|which|whos?e?|where|when|with|we|they|are|is|\w\w+(?:ed|ing))\b")
# Before these, the verb is a noun: "post count", "share of".
_MEASURE = re.compile(r" (?:of|count|volume|rate|view|time|frequency|price|cost|date|status)s?\b")
_ASKS = re.compile(r"\b(?:how|what|which|who|why)\b|多少|[哪谁几]|什么|怎|是否|有没有|是不是")
_POLITE = re.compile("[能请請帮幫]|可以|麻[烦煩]")
# These go on with the order; any other word may be a noun that "this" or "daily" describes.
_LINK = re.compile(
    r"(?:to|into|as|with|without|via|by|but|except|until|till|from|starting|between|around|before"
    r"|after|only|if|when|whenever|unless|or|so|then|every|each)\b|[给到]"
)


def asks_for_posts(message: ParsedMessage) -> bool:
    periods, verb = periods_of(message), _verb(message)
    unknown, this = message.of("unknown"), means_the_answer(message)
    if verb is None:
        return bool(periods) and not unknown and _stands_alone(message)
    if message.of("book") and (this or not unknown):
        return bool(this or periods)
    if not periods:  # unless it is misspelt: "post this every Mondey"
        misspelt = (_EVERY.match(each.text) and not _groups(message, each) for each in unknown)
        return this and verb.kind == "send" and any(misspelt)
    if this:
        if verb.kind == "send" or _exact(message) or message.of("rows"):
            return True
        # "show this monthly" and "run this every month for 2024" regroup it.
        return verb.kind == "run" and all(_LINK.match(each.text) for each in unknown)
    if not unknown:
        return verb.kind == "send" or (verb.kind == "run" and bool(message.of("clock", "rows")))
    with_a_question = _english_question if verb.text.isascii() else _chinese_question
    return with_a_question(message, verb, periods[0])


def periods_of(message: ParsedMessage) -> list[Piece]:
    """The pieces that say how often: not "for every month", "daily sales" or "每月的"."""
    found, booked, timed = [], message.of("book"), message.of("clock")
    for piece, after in pairwise([*message.pieces, Piece("", "", 0, 0)]):
        if piece.kind in ("weekdays", "days"):
            if not _REPEATS.search(piece.text):
                continue
        elif piece.kind not in _PERIODS and piece.text != "nightly":
            continue
        describes = after.start <= piece.end + 1 and (
            (after.text == "的" and not timed) or (piece.text.endswith("ly") and _noun(after))
        )
        if booked or not (describes or _groups(message, piece)):
            found.append(piece)
    return found


def means_the_answer(message: ParsedMessage) -> bool:
    """Whether the verb's object is "this", and not "this month's sales" or "orders that …"."""
    edge = Piece("", "", 0, 0)
    pieces = [edge, *(piece for piece in message.pieces if piece.kind != "me"), edge]
    for before, piece, after in zip(pieces, pieces[1:], pieces[2:], strict=False):
        english = piece.text.isascii()
        if english and before.kind in _VERBS and piece.kind == "unknown":
            return False  # it has another: "show users who share this"
        describes = after.start <= piece.end + english and (after.text == "的" or _noun(after))
        if piece.kind == "this" and not describes and (before.kind in _VERBS or not english):
            return True
    return False


def _noun(piece: Piece) -> bool:
    return piece.kind == "unknown" and piece.text[0].isalpha() and not _LINK.match(piece.text)


def _groups(message: ParsedMessage, piece: Piece) -> bool:
    before = message.written[: piece.start].rstrip().lower()
    if piece.kind in ("days", "rare"):
        before = before.removesuffix("the").rstrip()
    return bool(_GROUPING.search(before))


def _exact(message: ParsedMessage) -> bool:
    """Whether it names a moment, as no grouping would."""
    days = message.of("weekdays", "days")
    return bool(message.of("clock", "part", "often")) or any(
        _EVERY.search(piece.text) for piece in days
    )


def _verb(message: ParsedMessage) -> Piece | None:
    """The verb, if it gives an order: "we post this" and "不要每天发这个" give none."""
    if not (verbs := message.of(*_VERBS)):
        return None
    first, unknown = verbs[0], message.of("unknown")
    verb = min(verbs, key=lambda each: _VERBS.index(each.kind))
    ahead = [piece for piece in unknown if piece.start < first.start]
    english = first.text.isascii()
    if any(_ASKS.search(piece.text) for piece in (ahead if english else unknown)):
        return None
    if re.search("[吗嗎]", message.written) and not _POLITE.search(message.written):
        return None
    if not ahead or re.search(r"[,.;!。]", message.written[ahead[-1].end : first.start]):
        return first if english and unknown else verb
    if english or any(re.search("[不别没停]|取消", piece.text) for piece in ahead):
        return None
    opener = next(piece for piece in message.pieces if piece.kind != "filler")
    return verb if opener.kind in (*_WHEN, "this") or CONDITION.match(opener.text) else None


def _stands_alone(message: ParsedMessage) -> bool:
    """With no verb, "every month" or "and on Mondays at 9?" follows up the last question."""
    first = message.pieces[0]
    if first.kind not in _WHEN or message.written.endswith(("?", "吗")) or message.of(*_VERBS):
        return False
    return bool(message.of("clock", "rows")) or first.text.startswith("last day")


def _english_question(message: ParsedMessage, verb: Piece, period: Piece) -> bool:
    """Posts are meant by "send me sales every Monday", but perhaps not by "… every month"."""
    rest, unknown = message.written[verb.end :].lower(), message.of("unknown")
    if verb.kind == "book":
        return bool(re.match(r" (?:a|an|the|me|my|our) ", rest))
    if _MEASURE.match(rest) or not _exact(message):
        return False
    if period.start < verb.start:
        return verb.kind == "send" or bool(message.of("clock"))
    if verb.kind != "send" or not (period.kind in _PERIODS or _EVERY.search(period.text)):
        return False
    if period.start < unknown[0].start:
        return bool(message.of("me"))
    later = [piece for piece in unknown if piece.start > period.start]
    in_a_clause = _CLAUSE.search(rest[: period.start - verb.end])
    return not in_a_clause and (not later or bool(CONDITION.match(later[0].text)))


def _chinese_question(message: ParsedMessage, verb: Piece, period: Piece) -> bool:
    """每天9点给我发销售额 asks for posts; 每天给我们发消息的用户 asks about users."""
    unknown, rest = message.of("unknown"), message.written[verb.end :]
    addressed, timed = bool(message.of("me")), bool(message.of("clock"))
    if verb.kind == "book":
        return (addressed or timed) and bool(message.of("send"))
    first = unknown[0]
    if first.start < period.start or (first.start < verb.start and first.text[0] not in "把将"):
        return False
    if "的" in rest and not _POLITE.search(message.written):
        return timed and bool(re.search("[给給]我(?![们們的])", message.written))
    if addressed:
        return verb.kind == "send" or timed
    return verb.kind == "send" and timed and not re.search("[数數量率][?。]?$", rest)
