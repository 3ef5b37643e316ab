"""What is shown under an answer's sentences: each table, with its title and chart."""

from collections.abc import Sequence
from typing import NamedTuple

from bots.rendering.charts.choice import Chart, charted_result, report_chart
from bots.rendering.charts.request import chart_request
from bots.rendering.text import one_line
from config.messages import Message
from graph.answer import Answer
from tools.results import QueryResult
from tools.text import shorten

MAX_TITLE = 150

_NO_CHART = Message(
    "These rows make no chart: it takes a number for each label or date. Ask for totals by "
    "category or by month."
)


class Section(NamedTuple):
    """One result of an answer, with its title and its chart."""

    title: str  # plain text on one line, still to be escaped; empty outside a report
    result: QueryResult | None  # None for a chart of earlier rows, whose table is not repeated
    chart: Chart | None


def sections(question_text: str, answer: Answer) -> list[Section]:
    """One for each result, in order. Outside a report at most one has a chart."""
    # Once some rows have expired, the titles can no longer be matched to the results.
    if answer.titles and len(answer.titles) == len(answer.results):
        return [
            Section(
                shorten(one_line(title), MAX_TITLE),
                result,
                report_chart(question_text, title, result, answer.language),
            )
            for title, result in zip(answer.titles, answer.results, strict=True)
        ]
    index, chart = charted_result(question_text, answer) or (None, None)
    if chart and not answer.results:
        return [Section("", None, chart)]
    return [
        Section("", result, chart if number == index else None)
        for number, result in enumerate(answer.results)
    ]


def no_chart_note(question_text: str, answer: Answer, shown: Sequence[Section]) -> str | None:
    """A note that the requested chart cannot be made, unless there is an error or no rows."""
    if answer.error is not None or any(section.chart for section in shown):
        return None
    has_rows = any(result.rows for result in answer.results or answer.recalled)
    missed = has_rows and chart_request(question_text).asked
    return _NO_CHART(answer.language) if missed else None


def numbered(name: str, number: int, count: int) -> str:
    """A file name of its own for one of `count` files: result.csv, or result-2.csv."""
    return name if count == 1 else name.replace(".", f"-{number}.", 1)
