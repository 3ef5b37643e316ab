"""The findings in plain English, with every number that an answer would quote."""

import json
from collections.abc import Iterator
from decimal import Decimal

from config.messages import Message
from tools.analysis.findings import Cause, Contribution, Explanation, Findings

_INSTRUCTIONS = (
    'Answer in a few sentences. Say "accounts for", never "caused": this shows where the change '
    "is, not why it happened. People see the table, a chart if it adds up, and each ⚠️ line."
)
_VERDICTS = {
    "cause": "The table's first row stands out, and accounts for much of the change.",
    "no_data": "A period has no rows with a value. Check the dates and the filter. Name no cause.",
    "within_noise": (
        "The change is small, and within the noise that chance gives this many rows. Name no cause."
    ),
    "inconclusive": (
        "The rows are too few or too varied to tell whether a change of this size is real or "
        "chance. Say that, after its size. Do not call it noise or usual, and name no cause."
    ),
    "untested": "Chance cannot be ruled out. Say where it moved most, but name no cause.",
    "spread_evenly": (
        "The change is spread evenly: no value differs from the rest by more than chance allows. "
        "Say so, and name no cause."
    ),
}


def describe(found: Explanation, with_values: bool) -> str:
    """Without `with_values`, it quotes no figure and no value from the data."""
    findings = found.findings
    lines = [f"The periods are {found.periods[0]} and {found.periods[1]}."]
    lines += _figures(found) if with_values else [_verdict(findings)]
    if findings.simpsons_paradox:
        lines.append(
            "This is Simpson's paradox: the whole moved one way, and the measure within all or "
            f"nearly all of {findings.simpsons_paradox} the other, as the mix shifted. Name it."
        )
    if findings.dimensions:
        lines.append(
            f"Dimensions tried: {', '.join(findings.dimensions)}. Each splits the same change, so "
            "never add parts of different dimensions."
        )
    lines += [
        each.text("en") if isinstance(each.text, Message) else f"Note: {each.text}"
        for each in findings.warnings
        if with_values or not each.has_values
    ]
    return "\n".join([*lines, _INSTRUCTIONS])


def _figures(found: Explanation) -> Iterator[str]:
    findings = found.findings
    yield f"The measure {movement(findings.before, findings.after)}."
    if cause := findings.cause:
        yield f"Most surprising: {_cause(cause)}"
        subject = f"the change in {_label(cause.part)}"
        if cause.effect == "mix":
            subject = f"the change in the denominator of {_label(cause.part)}"
        if inside := findings.inside:
            yield f"Inside {_label(cause.part)}: {_cause(inside, subject)}"
        elif found.looked_inside:
            yield f"No single value of another dimension accounts for {subject}."
    else:
        yield _verdict(findings)
    yield from (f"Also stands out: {_cause(each, None)}" for each in findings.exceptions)
    if findings.mix is not None and findings.rate is not None:
        yield (
            f"By {findings.dimensions[0]}, the change is {figure(findings.mix)} from mix (the "
            f"values' weights) and {figure(findings.rate)} from rate (within the values)."
        )


def _verdict(findings: Findings) -> str:
    if findings.verdict in ("spread_evenly", "untested") and not findings.dimensions:
        return "No column was suitable to split it by. Name no cause, or pass `dimensions`."
    if findings.verdict == "spread_evenly" and findings.exceptions:
        return "The change is spread widely, and no single value accounts for it. Name no cause."
    return _VERDICTS[findings.verdict]


def _label(part: Contribution) -> str:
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


def _cause(cause: Cause, subject: str | None = "the change") -> str:
    part = cause.part
    status = {"new": ", which is new,", "vanished": ", which has vanished,"}.get(
        part.status or "", ""
    )
    text = f"{_label(part)}{status} {movement(part.before, part.after)}."
    if part.weight_before is not None:
        text += (
            f" Its weight went from {part.weight_before:.1%} to {part.weight_after:.1%}. It "
            f"contributes {figure(part.contribution)}: {figure(part.mix)} through mix and "
            f"{figure(part.rate)} through rate."
        )
    if subject and part.share is not None and part.share > 0:
        text += f" It accounts for {part.share:.1%} of {subject}"
        text += ", and the rest moved the other way." if part.share > 1 else "."
    if cause.rest_before is not None and cause.rest_after is not None:
        text += f" The rest {movement(cause.rest_before, cause.rest_after)}."
    return text
