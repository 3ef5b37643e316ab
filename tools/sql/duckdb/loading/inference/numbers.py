"""Reads numbers as people write them: with separators, currency signs, percents and brackets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tools.sql.duckdb.loading.cells import Typed
from tools.sql.duckdb.loading.inference.shapes import CellShape
from tools.sql.duckdb.stored import LoadNote
from tools.sql.quoting import literal

_CODES = """AED ARS AUD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR JPY KRW MXN
MYR NGN NOK NZD PHP PLN RMB RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR"""
_UNIT = (
    rf"(?:US|CA|AU|NZ|HK|NT|CN|[ACRS])?[$¥]|[€£￥₹₩₽₺₫฿₪₱₴元円]|zł|Kč|kr|{'|'.join(_CODES.split())}"
)
_GROUPING = "'’ \u00a0\u202f\u2009"
_MINUS = "-−–"
_WRITTEN = re.compile(
    rf"(?P<before>[-−–+(\s]*)(?P<prefix>{_UNIT})?(?P<between>[-−–+(\s]*)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_GROUPING}]*[0-9])?)(?P<exponent>[eE](?:[-+][12]?)?[0-9]{{1,2}})?"
    rf"(?P<after>[)\s]*)(?P<suffix>{_UNIT}|[%％])?(?P<last>[-−)\s]*)"
)
_SIGNS = {"": "", "+": "+", "-": "-", "()": "-"}
_ROUNDED = re.compile(r"[0-9][.,][0-9]{1,5}E\+1[1-9]")  # how Excel saves a long id
_MAX_PRECISION = 38
_MAX_SCALE = 18
_BIGINT_DIGITS = 18
_PHONE_DIGITS = 8


def _digits_pattern(mark: str, separators: str) -> re.Pattern[str]:
    # The second form of grouping is India's: 12,34,567.
    return re.compile(
        rf"([0-9]*|(?!0)[0-9]{{1,3}}(?:[{separators}][0-9]{{3}})+"
        rf"|(?!0)[0-9]{{1,2}}(?:,[0-9]{{2}})+,[0-9]{{3}})(?:[{mark}]([0-9]+))?"
    )


_BY_MARK = {".": _digits_pattern(".", f",{_GROUPING}"), ",": _digits_pattern(",", f".{_GROUPING}")}


@dataclass(frozen=True)
class Number:
    """One cell that can be read as a number."""

    # For each decimal mark that it can be read with: its digits before and after that mark.
    readings: dict[str, tuple[str, str]]
    unit: str  # a currency, "%" or ""
    sign: str
    has_exponent: bool


def parse_number(text: str) -> Number | None:
    found = _WRITTEN.fullmatch(text)
    if not found or (found["prefix"] and found["suffix"]):
        return None
    around = "".join(found.group("before", "between", "after", "last"))
    sign = _SIGNS.get(re.sub(f"[{_MINUS}]", "-", "".join(around.split())))
    readings = {
        mark: (re.sub("[^0-9]", "", parts[1]), parts[2] or "")
        for mark, pattern in _BY_MARK.items()
        if (parts := pattern.fullmatch(found["digits"])) and mark not in parts[1]
    }
    if sign is None or not readings:
        return None
    unit = (found["prefix"] or found["suffix"] or "").replace("％", "%").replace("￥", "¥")
    return Number(readings, unit, sign, bool(found["exponent"]))


class NumberColumn:
    """A column whose cells can all be read as numbers."""

    def __init__(self, shapes: Sequence[CellShape], point_is_certain: bool) -> None:
        self._shapes = shapes
        self._numbers = {
            text: number
            for shape in shapes
            for text in (shape.greatest, shape.least)
            if (number := parse_number(text))
        }
        # The decimal marks with which every cell can be read.
        self.marks = {"."} if point_is_certain else {".", ","}
        for number in self._numbers.values():
            self.marks &= set(number.readings)

    def typed(self, cell: str, likely_mark: str, mark_is_known: bool) -> Typed | LoadNote | None:
        """The type; or a note on why it stays text; or None if it is a code and no quantity."""
        numbers = self._numbers
        if not self.marks:
            return LoadNote("kept_as_text", reading="mixed_number_formats", example=self._rarest)
        mark = likely_mark if likely_mark in self.marks else min(self.marks)
        if any(_is_code(number, mark) for number in numbers.values()):
            return None
        units = {number.unit for number in numbers.values()}
        # A plain 15 among percents could mean 15% or 1500%, but a plain zero is zero.
        plain = [text for text, each in numbers.items() if not each.unit and text.strip("0.,")]
        if len(units - {""}) > 1 or ("%" in units and plain):
            reading = "mixed_units" if "%" in units else "mixed_currencies"
            return LoadNote("kept_as_text", reading=reading, example=self._rarest)
        unit = max(units)

        notes = []
        unclear = [text for text, each in numbers.items() if len(set(each.readings.values())) > 1]
        if unclear and len(self.marks) > 1 and not mark_is_known:
            reading = "decimal_point" if mark == "." else "decimal_comma"
            notes.append(LoadNote("ambiguous_number", reading=reading, example=unclear[0]))
        if rounded := next(filter(_ROUNDED.fullmatch, numbers), None):
            notes.append(LoadNote("rounded_numbers", example=rounded))
        if unit:
            notes.append(LoadNote("percent") if unit == "%" else LoadNote("currency", reading=unit))

        whole = max(len(number.readings[mark][0]) for number in numbers.values())
        scale = max(len(number.readings[mark][1]) for number in numbers.values())
        text = self._plain_text(cell, mark)
        if unit == "%":
            scale += 2
        if any(number.has_exponent for number in numbers.values()):
            type_name = "DOUBLE"
        elif not scale and whole > _BIGINT_DIGITS:
            return None
        else:
            type_name = exact_type(whole, scale) if scale <= _MAX_SCALE else "DOUBLE"
        if unit == "%" and type_name == "DOUBLE":
            text = f"CAST({text} AS DOUBLE) / 100"
        elif unit == "%":
            text = f"CAST({text} AS {exact_type(whole, scale)}) * 0.01"
        return Typed(type_name, f"CAST({text} AS {type_name})", tuple(notes))

    @property
    def _rarest(self) -> str:
        return self._shapes[-1].least

    def _plain_text(self, cell: str, mark: str) -> str:
        """SQL for the cell in the form -1234.5, with only the steps that this column needs."""
        text = cell
        if any(number.has_exponent for number in self._numbers.values()):
            kept = literal(f"[^-0-9eE{mark}]|^[^0-9{mark}]+|[^0-9]+$")
            text = f"regexp_replace(replace({cell}, 'EUR', ''), {kept}, '', 'g')"
            signs_moved = True
        else:
            signs_moved = any(
                each.sign == "-" and written[0] != "-" for written, each in self._numbers.items()
            )
            removed = set("".join(self._numbers)) - set(f"0123456789{mark}")
            for character in sorted(removed if signs_moved else removed - {"-"}):
                text = f"replace({text}, {literal(character)}, '')"
        if mark == ",":
            text = f"replace({text}, ',', '.')"
        if signs_moved:
            negative = literal(f"^[^0-9]*[{_MINUS}(]|[{_MINUS}]$")
            text = f"CASE WHEN regexp_matches({cell}, {negative}) THEN '-' ELSE '' END || {text}"
        return text


def exact_type(whole_digits: int, scale: int) -> str:
    """The type that holds such numbers exactly, with room to multiply them; else DOUBLE."""
    if not scale and whole_digits <= _BIGINT_DIGITS:
        return "BIGINT"
    if whole_digits + scale > _MAX_PRECISION:
        return "DOUBLE"
    # DuckDB computes with 18 digits where both sides have no more, and fails on an overflow.
    return f"DECIMAL({18 if whole_digits + scale <= 9 else _MAX_PRECISION},{scale})"


def _is_code(number: Number, mark: str) -> bool:
    """Whether it is written as a postcode or a phone number is: 00123, or +4930123456."""
    whole, fraction = number.readings[mark]
    if fraction or number.unit:
        return False
    return (len(whole) > 1 and whole[0] == "0") or (
        number.sign == "+" and len(whole) >= _PHONE_DIGITS
    )
