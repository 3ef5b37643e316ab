"""Tells the model what was wrong with the way that it asked for a result to be shown."""

from collections.abc import Iterator
from statistics import median

from tools.presentation.chart_plan import measure_of, plan_chart
from tools.presentation.columns import Unusable
from tools.presentation.formats import checked_format
from tools.results import QueryResult


def display_problems(result: QueryResult, *, sends_rows: bool) -> Iterator[str]:
    """What is wrong with a chart or format. The rows are kept, so the answer is not lost."""
    for name, text in result.display.formats.items():
        try:
            index, form = checked_format(result, name, text)
        except Unusable as reason:
            yield f'The format for "{name}" cannot be used: {reason}.'
            continue
        measure = measure_of(result, index) if form.style == "percent" and sends_rows else None
        if measure and median(abs(each) for each in measure.values if each is not None) > 1:
            yield (
                f'Caution: people will see "{name}" multiplied by 100, as percent is for '
                "fractions. If it is a percentage already, call again with it divided by 100."
            )
    if (spec := result.display.chart) and spec.kind != "none":
        try:
            plan_chart(result, spec)
        except Unusable as reason:
            yield (
                f"The chart cannot be drawn: {reason}. "
                "Call again with that mended, or answer without a chart."
            )
