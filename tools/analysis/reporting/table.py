"""An explanation as people see it: a result's rows, its title and its waterfall chart."""

from collections.abc import Sequence
from decimal import Decimal

from config.messages import Message, translate
from tools.analysis.findings import Contribution, Explanation
from tools.display import ChartSpec, Display, WaterfallBar
from tools.results import Cell, Column

_TITLE = Message("{measure}, {after} against {before}")
_TITLE_BY = Message("{measure} by {dimension}, {after} against {before}")
# A chart is often passed on without the answer's sentences, so its title says when no bar matters.
_NO_CAUSE = {
    "within_noise": Message("{title}: within the usual noise"),
    "spread_evenly": Message("{title}: spread widely"),
}
_WITHIN = Message("{dimension} within {value}")
_OUTSIDE = Message("all outside {value}")
_OTHER, _ALL_OTHERS = Message("other"), Message("all other values")
_ALL = Message("all rows")
_STANDS_OUT = Message("stands out")
_NOTES = {"new": Message("new"), "vanished": Message("vanished")}
_EXTRA_COLUMNS = {
    "sum": ("share",),
    "ratio": ("contribution", "mix", "rate"),
}
_HEADINGS = {
    "dimension": Message("Split by"),
    "value": Message("Value"),
    "change": Message("Change"),
    "share": Message("Of the change"),
    "contribution": Message("Contribution"),
    "mix": Message("From mix"),
    "rate": Message("From rate"),
    "weight_before": Message("Weight before"),
    "weight_after": Message("Weight after"),
    "note": Message("Note"),
}
_WEIGHTS = ("weight_before", "weight_after")


def columns_of(found: Explanation) -> tuple[Column, ...]:
    numbers = (Column(name=name, kind="number") for name in _numbers(found))
    return Column(name="dimension"), Column(name="value"), *numbers, Column(name="note")


def rows_of(found: Explanation, language: str) -> tuple[tuple[Cell, ...], ...]:
    """The first dimension, the split of the top cause, and then the other dimensions."""
    first, *others = found.parts
    numbers, rows = _numbers(found), []
    cause = _or_null(first[0].value)
    for parts in (first, found.inside, *others):
        for part, value in zip(parts, _values(parts, cause, language), strict=True):
            name = part.dimension
            if parts is found.inside:
                name = _WITHIN(language, dimension=name, value=cause)
            notes = [_STANDS_OUT if part.stands_out else None, _NOTES.get(part.status or "")]
            note = ", ".join(each(language) for each in notes if each)
            rows.append((name, value, *(_cell(getattr(part, n)) for n in numbers), note))
    return tuple(rows)


def display_of(found: Explanation, language: str) -> Display:
    findings, first = found.findings, found.parts[0]
    before, after = (period.name(language) for period in found.periods)
    title = (_TITLE_BY if findings.dimensions else _TITLE)(
        language,
        measure=found.name(language) if isinstance(found.name, Message) else found.name,
        dimension=first[0].dimension.removesuffix(".name").rpartition(".")[2].replace("_", " "),
        before=before,
        after=after,
    )
    if findings.dimensions and findings.verdict in _NO_CAUSE:
        title = _NO_CAUSE[findings.verdict](language, title=title)
    bars = []
    if (
        findings.before is not None
        and findings.after is not None
        and findings.kind in _EXTRA_COLUMNS
    ):
        bars = [WaterfallBar(label=before, amount=float(findings.before), is_total=True)]
        for part, value in zip(first, _values(first, "", language), strict=True):
            label = translate(language, "no value") if value is None else value
            bars.append(WaterfallBar(label=label, amount=float(part.contribution or 0)))
        bars.append(WaterfallBar(label=after, amount=float(findings.after), is_total=True))
    return Display(
        title=title[:1].upper() + title[1:],
        formats={name: "percent" for name in _numbers(found) if name in ("share", *_WEIGHTS)},
        # Any other chart would set the parts of different dimensions side by side.
        chart=None if bars else ChartSpec(kind="none"),
        waterfall=tuple(bars),
        posted_rows=len(first) + len(found.inside),
        headings={name: words(language) for name, words in _HEADINGS.items()}
        | {"before": before, "after": after},
    )


def _numbers(found: Explanation) -> tuple[str, ...]:
    extra = _EXTRA_COLUMNS.get(found.findings.kind, ())
    if found.findings.verdict == "within_noise" or not found.findings.change:
        # Shares of next to nothing run to thousands of percent.
        extra = tuple(name for name in extra if name != "share")
    if found.findings.cause and found.findings.cause.effect == "mix":
        extra += _WEIGHTS
    return "before", "after", "change", *extra


def _values(parts: Sequence[Contribution], cause: str, language: str) -> list[Cell]:
    other = _OTHER(language)
    if any((part.value or "").casefold() == other.casefold() for part in parts):
        other = _ALL_OTHERS(language)
    made = {"other": other, "outside": _OUTSIDE(language, value=cause), "all": _ALL(language)}
    return [made.get(part.status or "", part.value) for part in parts]


def _or_null(value: Cell) -> str:
    return "NULL" if value is None else value


def _cell(number: Decimal | None) -> Cell:
    if number is None:
        return None
    text = f"{number:f}" if number else "0"
    return text.rstrip("0").rstrip(".") if "." in text and len(text.partition(".")[2]) > 2 else text
