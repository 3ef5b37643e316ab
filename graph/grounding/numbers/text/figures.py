"""Reads the numbers in prose, each with the range of values that would be rounded to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from tools.text import HAN

Kind = Literal["plain", "percent", "times", "duration"]

_NARROW = str.maketrans("０１２３４５６７８９％．−\u00a0\u202f\u2009‑", "0123456789%.-   -")
_WIDE_COMMA = re.compile("(?<=[０-９])，(?=[０-９]{3}(?![０-９]))")

_SCALES = {
    **dict.fromkeys(("k", "thousand", "千", "tsd", "tausend", "mille", "mila", "tys", "тыс"), 1e3),
    **dict.fromkeys(("w", "万", "萬", "만"), 1e4),
    **dict.fromkeys(("m", "mm", "mn", "mil", "million", "百万"), 1e6),
    **dict.fromkeys(("b", "bn", "billion", "十亿"), 1e9),
    **dict.fromkeys(("t", "tn", "trillion", "万亿"), 1e12),
    **dict.fromkeys(("mio", "millionen", "millions", "millones", "millón"), 1e6),
    **dict.fromkeys(("milhões", "milhão", "milioni", "milione", "млн"), 1e6),
    **dict.fromkeys(("mln", "miljoen", "miljoner", "milyon", "mi", "triệu"), 1e6),
    **dict.fromkeys(("mrd", "milliarde", "milliarden", "milliard", "milliards", "млрд"), 1e9),
    **dict.fromkeys(("mil millones", "tỷ", "milyar"), 1e9),
    "兆": 1e12,
    "千万": 1e7,
    "亿": 1e8,
    "億": 1e8,
    "억": 1e8,
    "百亿": 1e10,
    "千亿": 1e11,
}
# These are also metres, tonnes, watts and so on, and Spanish "mil" is a thousand.
_OTHER_SCALE = {"m": 1, "mm": 1, "t": 1, "w": 1, "b": 1, "mi": 1, "mil": 1e3}
_LATIN_SCALES = "|".join(
    re.escape(name) for name in sorted(_SCALES, key=len, reverse=True) if name[0].isascii()
)
_GROUP = r"(?:\d,\d{3}|\d{1,4})"
_FIGURE = re.compile(
    rf"""(?=[\d.])(?:(?P<compound>(?:{_GROUP}(?:[兆亿億万]|억\ ?)(?=\d)){{1,3}}{_GROUP}
        (?:千万|[亿億万千만]|(?![\d年月%]|[.,]\d)))"""
    r"""
    |(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.)%])\.\d+)
    (?:e(?P<power>[+-]?\d\d?)\b)?
    (?P<more>[多余](?=[万亿千]))?
    (?:\ ?(?P<scale>万亿|[十百千]亿|[百千]万|[万萬亿億만억]|млн|млрд|тыс
        |兆(?![瓦帕焦字])|千(?![克米瓦卡焦字])"""
    rf"|(?:{_LATIN_SCALES})(?![a-zà-ỹ\d²³]))"
    r"""
    |[ -]?(?P<percent>%|‰|per\ ?cent(?:age[ -]points?)?|pct\b|pp\b|个?百分点|割
        |成(?![本交功员绩为人年])|bps\b|basis\ points
        |prozent(?:punkte?n?)?|por\ ciento|puntos\ porcentuales|pour\ cent)
    |[ -]?(?P<times>×(?!\ ?\d)|x(?![a-z\d])|倍|fold\b
        |times(?=\ (?:as|the|that|[a-z]+er|more)\b)))?)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LEAD = r"[\s*_]*(?:[A-Z]{0,3}[$€£¥￥]|USD|EUR|RMB|CNY|人民币)?[\s*_+-]*$"
_HEDGE = re.compile(
    r"(?:(?P<over>\b(?:over|more than|above|at least|exceed\w*|upwards of|north of)|超过?了?|逾"
    r"|高于|大于|多于|至少|突破了?|[>≥]|\b(?:más de|mehr als|über|gut|plus de))"
    r"|(?P<under>\b(?:under|less than|fewer than|below|nearly|almost|shy of)|(?<!最)近|不到|不足"
    r"|(?:不到|不足)[^\d，。]{1,6}的|低于|少于|小于|[<≤]"
    r"|\b(?:casi|menos de|knapp|fast|unter|weniger als|près de|presque))"
    r"|(?P<about>\b(?:about|around|roughly|approx\w*\.?|some|close to|circa|near|estimated"
    r"|rounde?d?s? to|un[oa]s|cerca de|alrededor de|aproximadamente|rund|etwa|ca\.|environ)"
    rf"|(?:[约約]|大概|大致|差不多|およそ|ほぼ)[{HAN}]{{0,3}}|[~～≈]))" + _LEAD,
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(
    rf"[*_]*(?:(?P<over>\+| ?[多余](?!少)| ?[{HAN}]{{0,2}}(?:以上|出头|超(?![过出])|強)"
    r"| or more|-plus)"
    rf"|(?P<about> ?[{HAN}]{{0,2}}(?:左右|上下|前後|ほど|程度|弱|近く)| or so|-?ish))"
)
_RANGE = re.compile(r" ?(?:[-–—~～至到]|to|and|a|auf|bis) ?[$€£¥￥]?")
_CURRENCY_CODE = re.compile(r"(?:USD|EUR|GBP|RMB|CNY|JPY)$")
_NAME_BEFORE = re.compile(r"(?:[A-Za-z]|[A-Za-z\d]_|[A-Z]-|\d\.)$")
_NAME_AFTER = re.compile(r"[A-Z](?![A-Z]{2}\b|B\b|Wh?)|[A-Za-z]+\d|_\w|\.\d|(?:st|nd|rd|th)\b")
_COMMA_STYLE = re.compile(
    r"(?<!\d)(?<!\d[.,])(?:[1-9]\d{0,2}(?:[.' ]\d{3})+(?:,\d+)?|\d+,\d+)(?![.,]?\d)", re.ASCII
)
_SIGN = re.compile(r"(?:^|[^\w\s%*)+-]|[^\x00-\x7f]|[^\d%\s] )\**([+-])[$€£¥￥]?$")
_CLEARLY_COMMAS = re.compile(r"\d,\d\d?(?![\d,])|\d[ ']\d{3}(?!\d)|\d\.\d{3}\.\d{3}")
_CLEARLY_POINTS = re.compile(rf"\b(?:the|[Ii]t is|are|and|with|at|has|were)\b|[ぁ-ヿ{HAN}]")
_SPELLED = {
    word: value
    for words in (
        "one two three four five six seven eight nine ten eleven twelve",
        "一 二 三 四 五 六 七 八 九 十 十一 十二",
        "- 两",
    )
    for value, word in enumerate(words.split(), 1)
    if value > 1
} | {"fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50, "hundred": 100, "二十": 20, "三十": 30}
_MOST_DIGITS = 40


@dataclass(frozen=True, slots=True)
class Figure:
    """A number in an answer. It fits any value from `low` to `high`."""

    start: int
    end: int
    value: float  # without its sign, since "fell by 5" and "-5" say the same
    low: float
    high: float
    kind: Kind
    scale: float
    digits: int  # how many are significant
    whole: bool = False  # a bare integer, as a count or an id is written
    named: bool = False  # part of a name or an ordinal: Q1, B2B, 3rd
    sign: int = 0  # 1 or -1 where a plus or a minus is written
    other_scale: float | None = None  # "62 m" may also be 62 metres

    @property
    def width(self) -> float:
        """The size of its range, relative to its value."""
        return (self.high - self.low) / (self.value or 1)

    @property
    def coarse(self) -> bool:
        """So few digits that it is easily right by chance."""
        return self.digits <= 2

    def fits(self, value: float) -> bool:
        return self.low <= abs(value) <= self.high

    def other_readings(self) -> Iterator["Figure"]:
        if self.other_scale:
            by = self.other_scale / self.scale
            yield replace(self, value=self.value * by, low=self.low * by, high=self.high * by)


def narrow(text: str) -> str:
    """The text with ASCII digits, every character staying in its place."""
    return text if text.isascii() else _WIDE_COMMA.sub(",", text).translate(_NARROW)


def with_decimal_points(text: str) -> str:
    """The text with "1.234,5" and "1 234,5" rewritten as "1,234.5", at the same length."""
    swap = str.maketrans(".,' ", ",.,,")
    return _COMMA_STYLE.sub(lambda match: match[0].translate(swap), text)


def spellings(text: str) -> list[str]:
    """The text under each convention for separators that it may follow, the likelier first."""
    rewritten = with_decimal_points(text)
    has_commas = _CLEARLY_COMMAS.search(text)
    if rewritten == text or (_CLEARLY_POINTS.search(text) and not has_commas):
        return [text]
    if re.search(r"\d,\d\d? ?[%€]", text):
        return [rewritten]
    return [rewritten, text] if has_commas else [text, rewritten]


def in_words(text: str) -> list[int]:
    """The small numbers that a text spells out, such as "five" or "三十"."""
    found = re.findall("[a-z]+|[一二三四五六七八九十两]+", text.lower())
    return [_SPELLED[word] for word in found if word in _SPELLED]


def figures(text: str) -> list[Figure]:
    """The numbers in a text that uses decimal points, in order."""
    found = list(_figures(text))
    for index, (first, second) in enumerate(pairwise(found)):
        # In "10-20%" and "1.2 to 1.5 million", the unit belongs to both.
        bare = first.kind == "plain" and first.scale == 1
        if bare and (link := _RANGE.fullmatch(text, first.end, second.start)):
            scale = second.scale
            between = "between" in text[max(0, first.start - 12) : first.start].lower()
            if ("and" in link[0] and not between) or (second.kind == "plain" and scale == 1):
                continue
            if 1 / 30 < second.value / scale / (first.value or 1) < 30:
                half = 0.5 * 10.0 ** -len(text[first.start : first.end].partition(".")[2])
                low, high = min(first.low, first.value - half), max(first.high, first.value + half)
                found[index] = replace(
                    first,
                    value=first.value * scale,
                    low=low * scale,
                    high=high * scale,
                    kind=second.kind,
                    scale=scale,
                    whole=False,
                )
    return found


def values(text: str) -> Iterator[float]:
    """Every number in a source, both as written and multiplied out."""
    for match in _FIGURE.finditer(text):
        if match["compound"]:
            yield _compound(match[0])[0]
        elif not text[match.start() - 1 : match.start()].encode().isalpha():
            digits = match["digits"]
            yield (value := float(digits.replace(",", "")))
            if match["scale"] or match["power"]:
                yield value * _scale(match)
            elif "," in digits:  # it may be a list
                yield from map(float, digits.split(","))


def _figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        start, end = match.span()
        before = text[max(0, start - 28) : start]
        scale = _scale(match)
        if match["compound"]:
            value, step = _compound(match[0])
            written, decimals = str(int(value / step)), ""
        else:
            integer, _, decimals = match["digits"].replace(",", "").partition(".")
            written = (integer + decimals).lstrip("0")
            if len(integer + decimals) > _MOST_DIGITS:
                continue
            value, step = float(f"{integer}.{decimals}0") * scale, 10.0 ** -len(decimals) * scale
        percent = match["percent"] or before.endswith("百分之")
        kind: Kind = "percent" if percent else "times" if match["times"] else "plain"
        whole = kind == "plain" and step == 1 and scale == 1
        hedged = _HEDGE.search(before) or _HEDGE_AFTER.match(text, end)
        hedge = "over" if match["more"] else hedged.lastgroup if hedged else None
        zeros = 0 if decimals else len(written) - len(written.rstrip("0"))
        if not hedge:
            # Unhedged, "1,800" may be rounded; "80" and the year 2020 are not.
            year = whole and end - start == 4 and 1900 <= value <= 2100
            zeros = min(zeros, len(written) - 2) if len(written) > 3 and not year else 0
        is_in_tens = len(decimals) == 2 and decimals[1] == "0" and before.endswith(tuple("$€£"))
        low, high = _range(value, step, zeros + is_in_tens, hedge, written, whole)  # "$5.60"
        named = bool(_NAME_BEFORE.search(before[-2:]) and not _CURRENCY_CODE.search(before))
        named |= bool(_NAME_AFTER.match(text, end, end + 12))
        digits = len(written) - zeros
        signed = _SIGN.search(before)
        sign = int(f"{signed[1]}1") if signed else 0
        other = _OTHER_SCALE.get((match["scale"] or "").lower())
        if other == 1 and (before.endswith(tuple("$€£¥￥")) or match[0][-1] == "M"):
            other = None
        yield Figure(start, end, value, low, high, kind, scale, digits, whole, named, sign, other)


def _range(
    value: float, step: float, zeros: int, hedge: str | None, written: str, whole: bool
) -> tuple[float, float]:
    wide = step * 10**zeros
    if hedge and len(written) - zeros > 1 and written.rstrip("0").endswith("5"):
        wide *= 5 if zeros or len(written) == 2 else 1  # "about 1,850" is to the nearest 50
    below = above = max(step / 2, min(wide / 2, value * 0.12))
    if hedge == "over":
        below, above = step / 2, max(step, min(wide, value * 0.3))
    elif hedge == "under":
        below, above = max(step, min(wide, value * 0.2)), step / 2
    elif hedge:
        below, above = (
            max(below, step * 0.7),
            max(above, step * (0.999 if len(written) > 2 else 0.7)),
        )
    elif len(written) > 2 and not whole:
        above = max(above, step * 0.999)  # cut off, not rounded
    slack = value * 1e-14
    return value - below - slack, value + above + slack


def _scale(match: re.Match[str]) -> float:
    if unit := match["percent"]:
        return {"‰": 0.1, "b": 0.01, "割": 10, "成": 10}.get(unit[0].lower(), 1)
    return _SCALES.get((match["scale"] or "").lower(), 1) * 10.0 ** int(match["power"] or 0)


def _compound(text: str) -> tuple[float, float]:
    """The value of "1亿2000万", and of its last digit."""
    text = text.replace(",", "").replace(" ", "")
    parts = [(int(n), _SCALES.get(unit, 1)) for n, unit in re.findall(r"(\d+)(\D*)", text)]
    return sum(n * scale for n, scale in parts), parts[-1][1]
