"""The Timing that a message's pieces spell out."""

import re
from itertools import pairwise

from config.messages import Message
from graph.timing import notices
from graph.timing.pieces import ParsedMessage, Piece
from graph.timing.timing import LAST, Timing, too_close
from graph.timing.zones import zone_named

_ENGLISH = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_DIGITS = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_NUMBER = re.compile(rf"\d+|[零一二两三四五六七八九十]+|(?<![a-z])(?:{'|'.join(_ENGLISH)})")
_NAMED_DAYS = {"first|start|beginning|初": 1, "second": 2, "third": 3, "fifteenth": 15}
_WEEKDAYS = ("mon|一|1", "tue|二|2", "wed|三|3", "thu|四|4", "fri|五|5", "sat|六|6", "sun|日|天|7")
_WEEKDAY = re.compile("|".join(f"({each})" for each in _WEEKDAYS))
_ROLES = {
    "weekdays": "d",
    "days": "d",
    "clock": "t",
    "part": "t",
    "daily": "e",
    "hours": "e",
    "and": "&",
}
_FRACTIONS = {"half|半": 30, "quarter|一刻": 15, "三刻": 45}
_MORNING, _NIGHT = "morning|早|晨|上午", "night|晚|夜"


class UnreadableTiming(Exception):
    def __init__(self, why: Message, *pieces: Piece) -> None:
        self.why = why
        self.pieces = sorted(pieces, key=lambda piece: piece.start)


def timing_of(message: ParsedMessage, zone: str) -> Timing:
    for piece in message.of("often", "rare"):
        often = piece.kind == "often" and not (
            re.search("min|分", piece.text) and sum(_numbers(piece.text)) >= 60
        )
        raise UnreadableTiming(notices.TOO_OFTEN if often else notices.UNSUPPORTED, piece)
    _one_schedule(message)
    weekdays = {day for piece in message.of("weekdays") for day in _weekdays(piece.text)}
    days = {day for piece in message.of("days") for day in _days(piece)}
    return Timing(
        zone=_zone(message) or zone,
        minutes=tuple(_hourly(message) if message.of("hours") else _times(message)),
        weekdays=tuple(weekdays or ([0] if message.of("weekly") else [])),
        days=tuple(days or ([1] if message.of("monthly") else [])),
    )


def _one_schedule(message: ParsedMessage) -> None:
    """Every time applies to every day, so "Mondays at 9 and Fridays at 5" cannot be kept."""
    when = message.of("hours", "daily", "weekly", "monthly", "weekdays", "days", "clock", "part")
    kinds = {piece.kind for piece in when}
    # A letter a piece: set [d]ays, a [t]ime, [e]very day, and "&".
    order = "".join(_ROLES.get(piece.kind, "") for piece in message.pieces)
    if (
        re.search("d&?t[t&]*d|t&d+t|td+&t|e.*&.*d|d.*&e", order)
        or (kinds & {"weekly", "weekdays"} and kinds & {"monthly", "days"})
        or ("daily" in kinds and kinds & {"weekly", "monthly", "days"})
        or ("hours" in kinds and kinds & {"clock", "part"})
        or len(message.of("hours")) > 1
    ):
        raise UnreadableTiming(notices.MIXED, *when)


def _zone(message: ParsedMessage) -> str | None:
    zones = set()
    for piece in message.of("zone"):
        if not (zone := zone_named(piece.text)):
            raise UnreadableTiming(notices.BAD_ZONE, piece)
        zones.add(zone)
    if len(zones) > 1:
        raise UnreadableTiming(notices.BAD_ZONE, *message.of("zone"))
    return zones.pop() if zones else None


def _weekdays(text: str) -> set[int]:
    text = re.sub("^每逢?一?", "", text)
    text = re.sub("week ?day|work ?day|working|business|工作日", "mon-fri", text)
    text = re.sub("week ?end|周末", "sat-sun", text)
    named = [((each.lastindex or 0) - 1, *each.span()) for each in _WEEKDAY.finditer(text)]
    days = {day for day, _, _ in named}
    for (first, _, start), (last, end, _) in pairwise(named):
        if re.search("[-~到至]| to | thr", text[start:end]):
            days |= {(first + step) % 7 for step in range((last - first) % 7)}
    return days


def _days(piece: Piece) -> set[int]:
    text = re.sub("^每一|最后一", "", piece.text)
    days = set(_numbers(text))
    if not all(1 <= day <= LAST for day in days):
        raise UnreadableTiming(notices.BAD_DAY, piece)
    days |= {day for name, day in _NAMED_DAYS.items() if re.search(name, text)}
    return days | {LAST} if re.search("last|end|最后|底|末", piece.text) else days


def _hourly(message: ParsedMessage) -> range:
    [piece], past = message.of("hours"), message.of("past")
    if re.search(r"\.|fifteen|twenty|thirty|few|couple", piece.text):
        raise UnreadableTiming(notices.UNSUPPORTED, piece)
    [step] = _numbers(piece.text) or [2 if re.search("other|second", piece.text) else 1]
    if step <= 0 or 24 % step:  # it would not fall at the same times each day
        raise UnreadableTiming(notices.UNSUPPORTED, piece)
    if len(past) > 1:
        raise UnreadableTiming(notices.TOO_OFTEN, *past)
    minute = (_fraction(past[0].text) or sum(_numbers(past[0].text))) if past else 0
    if not 0 <= minute < 60:
        raise UnreadableTiming(notices.BAD_TIME, *past)
    return range(minute, 24 * 60, step * 60)


def _times(message: ParsedMessage) -> list[int]:
    if past := message.of("past"):
        raise UnreadableTiming(notices.BAD_TIME, *past)
    pieces = message.of("clock", "part")
    if len(message.of("part")) == 1 and pieces[-1].kind == "part":  # "at 6 every evening"
        pieces.insert(0, pieces.pop())
    minutes, part = [], None
    for piece, after in pairwise([*pieces, None]):
        assert piece
        if piece.kind == "clock":
            minutes.append(_minute(piece, part, bool(message.of("weekdays", "days"))))
        elif after and after.kind == "clock":
            part = piece
        elif re.search(f"(?<!凌)(?:{_MORNING})|中午", piece.text):
            minutes.append((12 if piece.text == "中午" else 9) * 60)
        else:
            raise UnreadableTiming(notices.BAD_TIME, piece)
    if minutes and too_close(minutes):
        raise UnreadableTiming(notices.TOO_OFTEN, *pieces)
    return minutes or [9 * 60]


def _minute(clock: Piece, part: Piece | None, on_set_days: bool) -> int:
    text = clock.text
    if re.search(r"\bnoon|midday|midnight", text):
        return 0 if "midnight" in text else 12 * 60
    hour, minute, *_ = *_numbers(re.sub("[一三]刻", "", text)), _fraction(text)
    own = re.search(r"[ap]\.?m|morning|afternoon|evening|night", text)
    half = own[0].replace(".", "") if own else part.text if part else ""
    unclear = not (0 <= hour < 24 and 0 <= minute < 60)
    if re.search(f"am|{_MORNING}", half):
        unclear |= hour > 12
        hour = 0 if hour == 12 and half in ("am", "凌晨") else hour
    elif re.search(_NIGHT, half) and (hour == 12 or hour < 5):
        unclear |= on_set_days  # Monday night at 1 may be on Tuesday
        hour %= 12
    elif half and hour < (6 if half == "中午" else 12):
        unclear |= hour == 0
        hour += 12
    if unclear:
        raise UnreadableTiming(notices.BAD_TIME, clock, *([part] if part and not own else []))
    return hour * 60 + minute


def _fraction(text: str) -> int:
    return next((value for name, value in _FRACTIONS.items() if re.search(name, text)), 0)


def _numbers(text: str) -> list[int]:
    return [_number(each) for each in _NUMBER.findall(text)]


def _number(text: str) -> int:
    """Negative for Chinese numerals that make no number."""
    if text.isdecimal():
        return int(text)
    if text in _ENGLISH:
        return _ENGLISH.index(text)
    if not (match := re.fullmatch("(?:([^十零])?(十)|零)?([^十])?", text)):
        return -1
    tens, ten, units = match.groups()
    return (_DIGITS.get(tens, 1) * 10 if ten else 0) + _DIGITS.get(units, 0)
