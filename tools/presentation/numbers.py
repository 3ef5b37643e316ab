"""Writes numbers for people: grouped, and rounded only as far as stays truthful."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

from config.messages import separators
from tools.presentation.formats import NumberFormat

_EXACT = Context(prec=2000, rounding=ROUND_HALF_UP)
_WITHOUT_NOISE = Context(prec=13)  # a float's last digits are an accident of its arithmetic
_USUAL_PLACES, _MOST_SHARED_PLACES, _MOST_PLACES = 2, 4, 12
_FEW_VALUES = 12  # with more values, some round to the same text by chance
_LARGEST = Decimal("1e40")


def in_unit(value: Decimal, form: NumberFormat) -> Decimal:
    """A percent is given as a fraction."""
    return value.scaleb(2, _EXACT) if form.style == "percent" else value


def places_for(values: Sequence[Decimal], form: NumberFormat) -> int:
    """The decimal places that a column's values share, so that their points line up."""
    if form.places is not None:
        return form.places
    values = [in_unit(value, form) for value in values]
    needed = max((_places(value.normalize(_EXACT)) for value in values), default=0)
    if form.style == "percent":
        places = 1
    elif needed <= _USUAL_PLACES:
        return min(max(map(_places, values), default=0), _USUAL_PLACES)
    else:
        largest = max(map(abs, values))
        if needed <= _MOST_SHARED_PLACES and largest < 10:  # such as an exchange rate
            return needed
        places = min(max(_USUAL_PLACES, 2 - largest.adjusted()), _MOST_SHARED_PLACES)
    distinct = {_WITHOUT_NOISE.plus(value) for value in values}
    if len(distinct) <= _FEW_VALUES:  # a false tie would hide which is the larger
        for more in range(places, places + 3):
            if len({_rounded(value, more) for value in distinct}) == len(distinct):
                return more
    return places


def number_text(value: Decimal, places: int, form: NumberFormat, language: str) -> str:
    value = in_unit(value, form)
    size = value.copy_abs()
    while places <= _MOST_PLACES and _misleads(size, places, form):
        places += 1
    if places > _MOST_PLACES or size >= _LARGEST:
        digits = f"{size:.2e}"
    else:
        digits = f"{_rounded(size, places):,f}"
    return with_unit(digits, form.symbol(language), language, negative=value < 0)


def with_unit(digits: str, symbol: str, language: str, *, negative: bool = False) -> str:
    """Digits in English style, with the language's own separators and the sign of their unit."""
    group, point = separators(language)
    digits = digits.translate({ord(","): group, ord("."): point})
    if symbol and point == ",":
        digits = f"{digits} {symbol}"
    elif symbol == "%":
        digits += symbol
    else:
        digits = symbol + " " * symbol[-1:].isalpha() + digits
    return "-" * negative + digits


def _misleads(size: Decimal, places: int, form: NumberFormat) -> bool:
    """Whether rounding would turn a little into nothing, or nearly all into all."""
    rounded = _rounded(size, places)
    if rounded == _WITHOUT_NOISE.plus(size) or rounded == size:
        return False
    if form.style == "percent":
        return rounded in (0, 100)
    if form.places is not None:
        return rounded == 0
    # One digit alone, as in 0.01 for 0.0149, can be a third off.
    return rounded.scaleb(places, _EXACT) < 10 or (rounded in (1, 100) and size < rounded)


def _rounded(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), context=_EXACT)


def _places(value: Decimal) -> int:
    return max(0, -int(value.as_tuple().exponent))
