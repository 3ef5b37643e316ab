"""The message that a channel reads when a scheduled run posts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from bots.rendering.text import utf16_length
from config.messages import Language, Message
from docmind.schedules.figures import Figures, plain
from graph.schedules.condition import ConditionResult
from tools.analysis.anomalies.unusual import Assessment
from tools.presentation.formats import NumberFormat
from tools.presentation.numbers import number_text, places_for
from tools.text import code, shorten

MOST_CHARS = 1700  # it must be one message on every platform
_FIGURES_CHARS = 1200  # the rest is left for commentary
_MOST_ROWS = 10

_HOLDS = Message("The condition {condition} holds.")
_RECOVERED = Message("Recovered: {condition} no longer holds.")
_IS_UNUSUAL = Message("The latest figure is unusual.")
_IS_USUAL = Message("The latest figure is within its usual range.")
_STILL_HOLDS = Message("The check works again, and {condition} still holds.")
_STILL_CLEAR = Message("The check works again, and {condition} does not hold.")
_UNKNOWN = Message(
    "The check failed, so I cannot tell whether {condition} holds. {why}\nI will post again "
    "once it works."
)
_FAILED = Message("A query failed: {why}")
_PARTIAL = Message("⚠️ These figures may cover only some of the rows. The reply says why.")
_COMPARED = Message("In brackets: the change since the last run ({when}).")
_READING = Message("{name}, {period}: **{value}**. The expected range is {low} to {high}.")


def with_commentary(headline: str, commentary: str) -> str:
    """The sentences come straight after the title, since many readers stop there."""
    title, _, figures = headline.partition("\n\n")
    return "\n\n".join(filter(None, [title, commentary, figures]))


@dataclass(frozen=True)
class Headline:
    """The title, what an alert has found, and the figures of each result under its own title."""

    title: str
    language: Language
    sections: Sequence[tuple[str, Figures]]
    last_run: str = ""  # when the figures that these are compared with were read
    failure: str = ""  # why a query failed

    def digest(self) -> str:
        return self._text("⚠️ " * bool(self.failure), self._failure())

    def alert(self, condition: str, verdict: ConditionResult, held: bool | None) -> str:
        """`held` is what the last check that worked found."""
        language, condition = self.language, code(shorten(condition, 200))
        if verdict.holds is None:
            why = plain(verdict.why, 300)
            return self._text("⚠️ ", [_UNKNOWN(language, condition=condition, why=why)])
        if verdict.holds:
            sign, news = "🔔 ", _STILL_HOLDS if held else _HOLDS
        else:
            sign, news = "✅ ", _RECOVERED if held else _STILL_CLEAR
        if verdict.assessment:
            news = _IS_UNUSUAL if verdict.holds else _IS_USUAL
        said = [news(language, condition=condition), *self._failure()]
        if verdict.assessment:
            return "\n\n".join([self._heading(sign), *said, *self._readings(verdict.assessment)])
        return self._text(sign, said, verdict.rows)

    def _heading(self, sign: str) -> str:
        return f"{sign}**{plain(self.title, 150)}**"

    def _failure(self) -> list[str]:
        return [_FAILED(self.language, why=plain(self.failure, 300))] if self.failure else []

    def _text(self, sign: str, said: list[str], rows: Sequence[int] = ()) -> str:
        """As many rows as fit, and then as many results. The thread has them all."""
        opening, sections = [self._heading(sign), *said], list(self.sections)
        most = _MOST_ROWS
        while sections:
            text = "\n\n".join([*opening, *self._figures(sections, most, rows)])
            if utf16_length(text) <= _FIGURES_CHARS:
                return text
            if most > 1:
                most -= 1
            else:
                sections.pop()
        return "\n\n".join(opening)

    def _figures(
        self, sections: list[tuple[str, Figures]], most: int, rows: Sequence[int]
    ) -> Iterator[str]:
        for number, (title, figures) in enumerate(sections, 1):
            heading = [f"**{plain(title, 100)}**"] if title and len(self.sections) > 1 else []
            judged = number == len(self.sections)  # an alert's condition is on the last result
            yield "\n".join([*heading, *figures.lines(most, rows if judged else ())])
        lineages = [figures.result.lineage for _, figures in sections]
        if any(each.row_security or each.cut_off for each in lineages):
            yield _PARTIAL(self.language)
        if any(figures.compares for _, figures in sections):
            yield _COMPARED(self.language, when=self.last_run)

    def _readings(self, found: Assessment) -> Iterator[str]:
        period = str(found.period)[: 16 if found.cadence == "hour" else 10]
        for each in [each for each in found.readings if each.outcome == found.outcome][:4]:
            value, low, high = (Decimal(f"{n:.12g}") for n in (each.value, each.low, each.high))
            places = places_for([value], NumberFormat())
            texts = (
                number_text(n, places, NumberFormat(), self.language) for n in (value, low, high)
            )
            fields = dict(zip(("value", "low", "high"), texts, strict=True))
            yield _READING(self.language, name=plain(each.column), period=period, **fields)
