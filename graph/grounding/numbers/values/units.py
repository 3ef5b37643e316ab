"""Lists the units in which a figure may give a value: 0.314 may be "31.4%", and 90 s "1.5 min"."""

from collections.abc import Iterator
from functools import cache

from graph.grounding.numbers.data.series import AMOUNT, RESULTS, Series
from graph.grounding.numbers.linking.claims import Claim
from graph.grounding.numbers.text import vocabulary as words
from graph.grounding.numbers.text.figures import Kind
from graph.grounding.numbers.weights import Weight, weigh

_SECONDS_IN_UNITS = (1e-3, 1, 60, 3600, 86400, 86400 * 30.44)


class Units:
    """What values may be multiplied by to give one figure, each factor with its weight."""

    def __init__(self, claim: Claim) -> None:
        self._claim, self._kind = claim, claim.written.kind
        self._unit = claim.reading.unit(claim.written).strip("* ")
        self._is_money = self._unit in ("$", "€", "£", "¥", "元")
        self._wording = cache(lambda family: weigh(f"wording: {family}", claim.wording))
        after = claim.reading.lower[claim.written.end : claim.written.end + 24]
        passage = claim.reading.lower[claim.passage.start : claim.sentence.end]
        self._other_units = list(words.conversions(after, passage + claim.question))
        self._units_of_time = {
            e for figure in claim.neighbours if (e := claim.reading.seconds(figure))
        }
        self._known: dict[tuple[str, object], list[tuple[float, Weight]]] = {}

    def of(self, operation: str, series: Series | None) -> list[tuple[float, Weight]]:
        """The factors for the result of an operation on a series, or on other figures."""
        key = operation, series and series.signature
        if key not in self._known:
            self._known[key] = list(self._factors(operation, series))
        return self._known[key]

    def _factors(self, operation: str, of: Series | None) -> Iterator[tuple[float, Weight]]:
        claim = self._claim
        family = operation if operation != "value" or not of else of.operation
        family = "gap" if family == "stored" and of and of.is_difference else family
        shape = "figures" if not of else "derived" if of.operands else of.shape
        traits = [f"{family}: {self._kind}", f"{operation} of {shape}"]
        traits.append(f"{operation} of an average: {bool(of and of.is_average)}")
        own = None if operation in RESULTS else of  # the series, if the result is in its unit
        if own and own.sources[0].name:
            of_money = own.measures.endswith("money")
            traits.append(f"money: {self._is_money}, of money: {of_money}, a {own.operation}")
            traits.append(f"{self._kind} in {self._unit}, of {own.measures}")
            traits.append(f"time: {bool(claim.seconds)}, of time: {bool(own.seconds)}")
        factors = RESULTS.get(operation, of.factors if of else AMOUNT)
        every = [*self._conversions(own.seconds if own else None, bool(of and of.is_metric))]
        # "842.6万" may quote 842.6, if the column's name has no unit. "10k" would fit too easily.
        is_scaled = claim.written.scale > 1 and not claim.written.coarse
        if is_scaled and factors.get("plain") == (1,) and not (of and of.operands):
            every.append(("plain", claim.written.scale, "stored in the figure's unit"))
        for kind, unit, trait in every:
            is_odd = kind == "percent" and own is not None and not own.is_rate
            more = filter(None, [trait, "percent of a plain column" * is_odd])
            if found := factors.get(kind):
                weight = weigh("way", [*traits, *more]) * self._wording(family)
                yield from ((factor * unit, weight) for factor in found)

    def _conversions(
        self, seconds: float | None, is_metric: bool
    ) -> Iterator[tuple[Kind, float, str]]:
        """The kinds of value that may give the figure, each with a factor and its trait."""
        claim, kind, figure = self._claim, self._kind, self._claim.written
        if claim.seconds and seconds:
            yield "plain", seconds / claim.seconds, "time, as the column says"
            if seconds != claim.seconds:
                yield kind, 1, "time, not as the column says"
            return
        if seconds and kind == "plain":  # "It took 38 minutes by day, and 27 at night."
            for each in self._units_of_time - {seconds}:
                yield "plain", seconds / each, "time, in another figure's unit"
        yield kind if kind != "duration" else "plain", 1, ""
        for each in _SECONDS_IN_UNITS:
            if claim.seconds and each != claim.seconds:
                yield "plain", each / claim.seconds, "converted time"
        if kind == "plain":
            yield "percent", 1, f"percent without %: {claim.is_points}"
            yield from (("plain", *each) for each in self._other_units)
            yield from (("plain", each, "converted metric") for each in (1e3, 1e-3) * is_metric)
        elif claim.reading.text[figure.end - 1] == "倍":  # "多2倍" means up 200%.
            yield "percent", 0.01, "percent without %: False"
