"""A spreadsheet's value as text: dates in ISO form, and numbers with their currency or unit."""

import operator
import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

# Chinese, Japanese and Korean editions of Excel have built-in date and time formats of their own.
_BUILTIN = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")
# openpyxl's copy of the accounting format lacks its semicolons.
_BUILTIN[44] = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'
_TOKEN = re.compile(r'"[^"]*"|[\\_*!].|\[[^\]]*\]|general|g/通用格式|e[-+][0#]+|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS |= {"=": operator.eq, "<>": operator.ne}
_DIGITS = ("0", "#", "?")
_FRACTION = re.compile(r"([#0?,]+ +)?[#0?]+ */ *([#0?]+|\d+)")


class _Section(NamedTuple):
    """One of a format's parts between semicolons: `pattern` with text before and after it."""

    before: str
    pattern: tuple[str, ...]  # placeholders, and any text between them, which starts with "\"
    after: str
    power: int  # of ten: 2 for a percentage, -3 for thousands
    date: str  # the codes of a date or time, if it is one
    condition: tuple[str, float] | None

    @property
    def has_text(self) -> bool:
        between = any(token.startswith("\\") for token in self.pattern)
        return between or bool((self.before + self.after).strip(" %-"))


def builtin_format(number: int) -> str:
    return _BUILTIN.get(number) or str(BUILTIN_FORMATS.get(number, "General"))


def show(value: object, code: str = "General", mac_dates: bool = False) -> str:
    """`code` is the cell's number format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, _sections(code), mac_dates)
    if isinstance(value, datetime):
        value = (value + timedelta(milliseconds=500)).replace(microsecond=0)
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if value and (last := _sections(code)[-1]).pattern == ("@",):
        return f"{last.before}{value}{last.after}"
    return "" if value is None else str(value)


@lru_cache(256)
def _sections(code: str) -> tuple[_Section, ...]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255] or "General"):  # Excel's own limit
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(map(_section, sections))


def _section(tokens: list[str]) -> _Section:
    condition = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    codes = "".join(t for t in tokens if len(t) == 1 or re.fullmatch(r"(?i)\[[hms]+\]", t)).lower()
    # Beside a digit's placeholder, the letters of "0.00 USD" are not date codes.
    is_date = re.search("[ymdhs]", codes) and not re.search(r"[0#?]", re.sub(r"\.0+", "", codes))
    places = [at for at, token in enumerate(tokens) if _is_placeholder(token)]
    start, end = (places[0], places[-1] + 1) if places else (len(tokens), len(tokens))
    if places and tokens[start - 1 : start] == ["."]:
        start -= 1
    while "/" in tokens[start : end + 1] and re.match(r"/?\d", "".join(tokens[end : end + 2])):
        end += 1  # the fixed denominator of "# ?/8"
    scaling = re.match(r"\.?(,*)", "".join(tokens[end:]))
    assert scaling
    commas = len(scaling[1]) + "".join(tokens[start:end]).count(",.")
    pattern = (
        token if _is_placeholder(token) or token in (",", ".") else "\\" + _literal(token)
        for token in tokens[start:end]
    )
    return _Section(
        before="".join(map(_literal, tokens[:start])).lstrip(),
        pattern=tuple(pattern),
        after="".join(map(_literal, tokens[end + scaling.end() :])).rstrip(),
        power=2 * tokens.count("%") - 3 * commas,
        date=codes if is_date else "",
        condition=(condition[1], float(condition[2])) if condition else None,
    )


def _is_placeholder(token: str) -> bool:
    return bool(re.fullmatch(r"(?i)[0#?@]|general|g/通用格式|e[-+][0#]+", token))


def _literal(token: str) -> str:
    """The text that a token shows. Colours, locales and padding show none."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) == 1:
        return token
    return {'"': token[1:-1], "\\": token[1], "!": token[1]}.get(token[0], "")


def _choose(value: float, sections: tuple[_Section, ...]) -> _Section:
    if any(section.condition for section in sections):
        for at, section in enumerate(sections):
            default = ("<", 0.0) if at == 1 and len(sections) > 2 else None
            condition = section.condition or default
            if not condition or _COMPARISONS[condition[0]](value, condition[1]):
                return section
        return _sections("General")[0]
    at = 1 if value < 0 else 2 if value == 0 else 0
    section = sections[at if at < len(sections) else 0]
    # An accounting format shows zero as a dash, which is easily taken for "unknown".
    return sections[0] if at == 2 and section.before.rstrip().endswith("-") else section


def _number(value: float, sections: tuple[_Section, ...], mac_dates: bool) -> str:
    # Excel itself keeps 15 digits.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    sections = tuple(section for section in sections[:3] if "@" not in section.pattern)
    if not sections or not number.is_finite() or abs(number.adjusted()) >= 21:
        return str(number) if abs(number.adjusted()) >= 21 else f"{number:f}"
    section, stored = _choose(value, sections), f"{number:f}"
    if section.date:
        return _date(value, section.date, mac_dates) or stored
    if not section.pattern:
        return section.before.strip()
    has_text = section.has_text or any(each.has_text and each.pattern for each in sections)
    digits, is_exact = _digits(abs(number).scaleb(section.power), section, has_text)
    text = f"{section.before}{digits}{section.after}"
    # A section for negative numbers may have a sign of its own, such as brackets or "Cr".
    # One that differs only in colour has none.
    is_own = (section.before, section.after) != (sections[0].before, sections[0].after)
    is_for_negatives = not section.condition or section.condition in (("<", 0), ("<=", 0))
    is_for_negatives &= not sections[0].condition
    if value < 0 and not (is_own and is_for_negatives) and not re.search("[-(]", section.before):
        text = f"-{text}"
    return text if is_exact and section.power >= 0 else f"{text} (stored as {stored})"


def _date(value: float, codes: str, mac_dates: bool) -> str:
    is_time = not re.search("[yd]", codes) and re.search("[hs]", codes)
    if "[" in codes or 0 <= value < 1 or (is_time and 0 <= value < 366):
        places = codes.count("0")
        ticks = round(abs(value if "[" in codes else value % 1) * 86400 * 10**places)
        whole, part = divmod(ticks, 10**places)
        minutes, seconds = divmod(whole, 60)
        text = f"{'-' * (value < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        return f"{text}.{part:0{places}}" if part else text
    if 0 <= value < 2_957_000:  # up to the year 9999
        return show(from_excel(value, MAC_EPOCH if mac_dates else WINDOWS_EPOCH))
    return ""


def _digits(number: Decimal, section: _Section, has_text: bool) -> tuple[str, bool]:
    """A number without its sign, and whether that is all of it."""
    pattern, full = section.pattern, f"{number.normalize():f}"
    codes = "".join(token.removeprefix("\\") for token in pattern)
    if fraction := _FRACTION.fullmatch(codes):
        return _fraction(Fraction(number), bool(fraction[1]), fraction[2])
    if any(token[0] in "gGeE" for token in pattern):  # General, or scientific notation
        return full, True
    if section.power > 0 or not (has_text or section.power):
        return full.zfill(len(codes)) if set(codes) == {"0"} else full, True
    point = pattern.index(".") if "." in pattern else len(pattern)
    places = [token for token in pattern[point:] if token in _DIGITS]
    rounded = number.quantize(Decimal(10) ** -len(places), ROUND_HALF_UP, Context(prec=300))
    whole, _, decimals = f"{rounded:f}".partition(".")
    if decimals := decimals.rstrip("0"):
        decimals = "." + decimals.ljust(places.count("0"), "0")
    return _whole(whole, pattern[:point]) + decimals, rounded == number


def _whole(digits: str, pattern: tuple[str, ...]) -> str:
    digits = digits.zfill(pattern.count("0"))
    if not any(token.startswith("\\") for token in pattern):
        return f"{int(digits):,}" if "," in pattern else digits
    # As in the telephone number "000-0000", the placeholders are filled from the right.
    text = ""
    for token in reversed(pattern):
        if token in _DIGITS:
            digits, text = digits[:-1], digits[-1:] + text
        elif token.startswith("\\") and (digits or token != "\\,"):
            text = token[1:] + text
    return digits + text


def _fraction(number: Fraction, is_mixed: bool, denominator: str) -> tuple[str, bool]:
    if denominator[0] in _DIGITS:
        below = number.limit_denominator(10 ** len(denominator) - 1).denominator
    else:
        below = int(denominator)
    above = round(number * below)
    whole, rest = divmod(above, below) if is_mixed else (0, above)
    text = f"{whole or ''} {rest}/{below}".lstrip() if rest else str(whole)
    return text, abs(Fraction(above, below) - number) < 1e-12
