"""The findings in plain English, with every number that an answer would quote."""

import json
from collections.abc import Iterator
from decimal import Decimal

from tools.analysis.findings import Cause, Findings, Part
from tools.analysis.periods import Period

_INSTRUCTIONS = (
    'Answer in a few sentences, with these numbers, and pass on each warning. Say "accounts for", '
    'never "caused": this shows where the change is, not why it happened.'
)


def describe(
    findings: Findings, measure: str, periods: tuple[Period, Period], looked_inside: bool
) -> str:
    lines = [
        f"{measure} {movement(findings.before, findings.after)}. "
        f"The periods are {periods[0]} and {periods[1]}.",
        *_conclusion(findings, looked_inside),
        *(f"Also stands out: {_cause(each, shares=False)}" for each in findings.exceptions),
    ]
    if findings.mix is not None and findings.rate is not None:
        lines.append(
            f"By {findings.dimensions[0]}, the change is {figure(findings.mix)} from mix (the "
            f"values' weights) and {figure(findings.rate)} from rate (within the values)."
        )
    if findings.simpsons_paradox:
        whole, within = ("rose", "fell") if (findings.change or 0) > 0 else ("fell", "rose")
        lines.append(
            f"This is Simpson's paradox: the whole {whole} although the measure {within} within "
            f"all or nearly all of {findings.simpsons_paradox}, because the mix shifted. Name it."
        )
    if findings.dimensions:
        lines.append(
            f"Dimensions tried: {', '.join(findings.dimensions)}. Each splits the same change, so "
            "never add parts of different dimensions."
        )
    lines += [f"Warning: {warning.text}" for warning in findings.warnings]
    return "\n".join([*lines, _INSTRUCTIONS])


def label(part: Part) -> str:
    """Stored values are quoted, so that none can be taken for part of the text."""
    if part.value is None:
        return f"{part.dimension} = NULL"
    return f"{part.dimension} = {json.dumps(part.value[:200], ensure_ascii=False)}"


def figure(number: Decimal | None) -> str:
    """With two decimal places, or with four significant digits if that is more."""
    if number is None:
        return "no value"
    text = f"{number:,.{max(2, 3 - number.adjusted())}f}" if number else "0.0"
    return text.rstrip("0").rstrip(".")


def movement(before: Decimal | None, after: Decimal | None) -> str:
    span = f"from {figure(before)} to {figure(after)}"
    if before is None or after is None:
        return f"went {span}"
    if before == after:
        return f"stayed at {figure(after)}"
    size = abs(after - before)
    percent = f" ({size / before:.1%})" if before > 0 else ""
    return f"{'rose' if after > before else 'fell'} {span}, by {figure(size)}{percent}"


def _conclusion(findings: Findings, looked_inside: bool) -> Iterator[str]:
    if cause := findings.cause:
        yield f"Most surprising: {_cause(cause)}"
        subject = "the change in its denominator" if cause.effect == "mix" else "its change"
        if findings.inside:
            yield f"Inside {label(cause.part)}, looking at {subject}: {_cause(findings.inside)}"
        elif looked_inside:
            yield f"Inside {label(cause.part)}, no single value accounts for {subject}."
    elif findings.verdict == "no_data":
        yield "A period has no rows with a value. Check the dates and the filter. Name no cause."
    elif findings.verdict == "within_noise":
        yield "The change lies within the usual noise for this many rows. Name no cause."
    elif not findings.dimensions:
        yield "No column was suitable to split it by. Name no cause, or pass `dimensions`."
    elif findings.verdict == "untested":
        yield "The table shows where it moved most, which may be chance. Name no cause."
    elif findings.exceptions:
        yield "The change is spread widely, and no single value accounts for it. Name no cause."
    else:
        yield "The change is spread evenly over the dimensions tried. Say so, and name no cause."


def _cause(cause: Cause, shares: bool = True) -> str:
    part = cause.part
    status = {"new": ", which is new,", "vanished": ", which has vanished,"}.get(
        part.status or "", ""
    )
    text = f"{label(part)}{status} {movement(part.before, part.after)}."
    if part.weight_before is not None:
        text += (
            f" Its weight went from {part.weight_before:.1%} to {part.weight_after:.1%}. It "
            f"contributes {figure(part.contribution)}: {figure(part.mix)} through mix and "
            f"{figure(part.rate)} through rate."
        )
    if shares and part.share is not None and part.share > 0:
        text += f" It accounts for {part.share:.1%} of the change"
        text += ", and the rest moved the other way." if part.share > 1 else "."
    if cause.rest_before is not None and cause.rest_after is not None:
        text += f" The rest {movement(cause.rest_before, cause.rest_after)}."
    return text
