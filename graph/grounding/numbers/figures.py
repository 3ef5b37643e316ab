"""Reads the numbers in prose, each with the range of values that it can honestly stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

Kind = Literal["plain", "percent", "times"]

_NARROW = str.maketrans("０１２３４５６７８９％．−\u00a0\u202f\u2009‑", "0123456789%.-   -")
_WIDE_COMMA = re.compile("(?<=[０-９])，(?=[０-９]{3}(?![０-９]))")

_SCALES = {
    **dict.fromkeys(("k", "thousand", "千"), 1e3),
    **dict.fromkeys(("w", "万", "萬"), 1e4),
    **dict.fromkeys(("m", "mm", "mn", "mil", "million", "百万"), 1e6),
    **dict.fromkeys(("b", "bn", "billion", "十亿"), 1e9),
    **dict.fromkeys(("t", "tn", "trillion", "万亿"), 1e12),
    "千万": 1e7,
    "亿": 1e8,
    "億": 1e8,
    "百亿": 1e10,
    "千亿": 1e11,
}
_FIGURE = re.compile(
    r"""(?=[\d.])(?:(?P<compound>\d{1,4}[亿万]\d{1,4}(?:千万|万|千)(?:\d{1,4}(?![\d.]))?
                   |\d{1,4}万\d{4}(?![\d.年]))
    |(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.)%])\.\d+)
    (?:e(?P<power>[+-]?\d\d?)\b)?
    (?P<more>[多余](?=[万亿千]))?
    (?:\ ?(?P<scale>万亿|[十百千]亿|[百千]万|[万萬亿億]|千(?![克米瓦卡焦字])
        |(?:thousand|million|billion|trillion|bn|mn|tn|mil|mm|[kmbtw])(?![a-z\d]))
    |[ -]?(?P<percent>%|‰|per\ ?cent(?:age[ -]points?)?|pct\b|pp\b|个?百分点|bps\b|basis\ points)
    |[ -]?(?P<times>×(?!\ ?\d)|x(?![a-z\d])|倍|fold\b))?)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LEAD = r"[\s*_]*(?:[A-Z]{0,3}[$€£¥￥]|USD|EUR|RMB|CNY|人民币)?[\s*_+-]*$"
_HEDGE = re.compile(
    r"(?:(?P<over>\b(?:over|more than|above|at least|exceed\w*|upwards of|north of)|超过?了?|逾"
    r"|高于|大于|多于|至少|突破了?|[>≥])"
    r"|(?P<under>\b(?:under|less than|fewer than|below|nearly|almost|shy of)|(?<!最)近|不到|不足"
    r"|低于|少于|小于|[<≤])"
    r"|(?P<about>\b(?:about|around|roughly|approx\w*\.?|some|close to|circa|near|estimated"
    r"|rounde?d?s? to)|(?:约|大概|大致|差不多)[\u4e00-\u9fff]{0,3}|[~～≈]))" + _LEAD,
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(
    r"[*_]*(?:(?P<over>\+| ?[多余](?!少)| ?[\u4e00-\u9fff]{0,2}(?:以上|出头)| or more|-plus)"
    r"|(?P<about> ?[\u4e00-\u9fff]{0,2}(?:左右|上下)| or so|-?ish))"
)
_RANGE = re.compile(r" ?(?:[-–—~～至到]|to|and) ?[$€£¥￥]?")
_CURRENCY_CODE = re.compile(r"(?:USD|EUR|GBP|RMB|CNY|JPY)$")
_NAME_BEFORE = re.compile(r"(?:[A-Za-z]|[A-Za-z\d]_|[A-Z]-|\d\.)$")
_NAME_AFTER = re.compile(r"[A-Z](?![A-Z]{2}\b|B\b)|[A-Za-z]+\d|_\w|\.\d|(?:st|nd|rd|th)\b")
_MOST_DIGITS = 40


@dataclass(frozen=True, slots=True)
class Figure:
    start: int
    end: int
    value: float  # without its sign: "fell by 5" and "-5" say the same
    low: float
    high: float
    kind: Kind
    scale: float
    digits: int  # how many are significant
    whole: bool  # a bare integer, as a count or an id is written
    named: bool  # part of a name or an ordinal: Q1, B2B, 3rd

    @property
    def coarse(self) -> bool:
        """So few digits that it is easily right by chance."""
        return self.digits <= 2

    def fits(self, value: float) -> bool:
        return self.low <= abs(value) <= self.high


def narrow(text: str) -> str:
    """The text with ASCII digits, every character staying in its place."""
    return text if text.isascii() else _WIDE_COMMA.sub(",", text).translate(_NARROW)


def figures(text: str) -> list[Figure]:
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
        low, high = _range(value, step, zeros, hedge, written, whole)
        named = bool(_NAME_BEFORE.search(before[-2:]) and not _CURRENCY_CODE.search(before))
        named |= bool(_NAME_AFTER.match(text, end, end + 12))
        digits = len(written) - zeros
        yield Figure(start, end, value, low, high, kind, scale, digits, whole, named)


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
    elif len(written) > 2 and not whole:
        above = max(above, step * 0.999)  # cut off, not rounded
    slack = value * 1e-14
    return value - below - slack, value + above + slack


def _scale(match: re.Match[str]) -> float:
    if unit := match["percent"]:
        return 0.1 if unit == "‰" else 0.01 if unit[0] in "bB" else 1
    return _SCALES.get((match["scale"] or "").lower(), 1) * 10.0 ** int(match["power"] or 0)


def _compound(text: str) -> tuple[float, float]:
    """The value of "1亿2000万", and of its last digit."""
    parts = [(int(n), _SCALES.get(unit, 1)) for n, unit in re.findall(r"(\d+)(\D*)", text)]
    return sum(n * scale for n, scale in parts), parts[-1][1]
