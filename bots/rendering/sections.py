"""What is shown under an answer's sentences: each table, with its title, chart and file."""

from typing import Any, NamedTuple, overload

from bots.rendering.charts.chart import Chart
from bots.rendering.charts.choice import requested_chart, suitable_chart
from bots.rendering.text import one_line
from config.messages import Message
from graph.answer import Answer
from graph.grounding.links import may_have_links
from graph.grounding.shown_results import is_replaced
from tools.results import QueryResult
from tools.text import shorten

MAX_TITLE = 150

_NO_CHART = Message("These rows make no chart of the kind that was asked for.")


class Section(NamedTuple):
    """One result of an answer. `result.display.attach` may ask for a file of it too."""

    title: str  # plain text on one line, still to be escaped; may be empty
    result: QueryResult
    chart: Chart | None
    has_table: bool = True  # False where only its chart or its file is wanted


class _FirstSection(NamedTuple):
    """A Section as platforms written for version 0.1 expect it."""

    title: str
    result: QueryResult | None  # None where only the chart is wanted
    chart: Chart | None

    @classmethod
    def of(cls, section: Section) -> "_FirstSection":
        """A chart that such a platform would draw wrongly gives way to its table."""
        title, result, chart, has_table = section
        if chart and chart.kind in ("bar", "line", "pie") and not (chart.stacked or chart.y2):
            return cls(title, result if has_table else None, chart)
        return cls(title, result, None)


@overload
def sections(answer: Answer, /) -> list[Section]: ...
@overload
def sections(question_text: str, answer: Answer, /) -> list[_FirstSection]: ...
def sections(*given: Any) -> list[Section] | list[_FirstSection]:
    """What to show of an answer. Version 0.1 also passed the question, which is no longer read."""
    found = _sections(given[-1])
    return found if len(given) == 1 else [_FirstSection.of(each) for each in found]


def _sections(answer: Answer) -> list[Section]:
    """In order. A chart that nobody asked for goes to each part of a report, or else the last."""
    # Once some rows have expired, a report's titles can no longer be matched to the results.
    is_report = bool(answer.titles) and len(answer.titles) == len(answer.results)
    found = []
    for index, (result, shown) in enumerate(zip(answer.results, answer.shown, strict=True)):
        replaced = not answer.titles and is_replaced(answer.results, index)
        chart = None if replaced else requested_chart(result, answer.language)
        if shown or chart or (result.display.attach and not replaced):
            title = result.display.title or (answer.titles[index] if is_report else "")
            if result.call and may_have_links(title):  # a tool built it from the model's words
                title = ""
            found.append(Section(shorten(one_line(title), MAX_TITLE), result, chart, shown))
    if not (answer.error or any(section.chart for section in found)) or is_report:
        for index in range(len(found))[0 if is_report else -1 :]:
            _, result, chart, has_table = found[index]
            if has_table and not (chart or result.display.chart):
                chart = suitable_chart(result, answer.language, readily=is_report)
                found[index] = found[index]._replace(chart=chart)
    # A look-up that is shown only as evidence comes after what was made for the reader.
    found.sort(key=lambda each: each.has_table and not each.result.display.show)
    return found or _hidden_until_now(answer)


@overload
def no_chart_note(answer: Answer, shown: list[Section], /) -> str | None: ...
@overload
def no_chart_note(text: str, answer: Answer, shown: list[_FirstSection], /) -> str | None: ...
def no_chart_note(*given: Any) -> str | None:
    """A note that a chart is missing, unless there is an error or there are no rows."""
    answer: Answer = given[-2]
    shown = [each for each in given[-1] if each.result]
    specs = (each.result.display.chart for each in shown if each.result.rows and not each.chart)
    missed = any(spec and spec.kind != "none" for spec in specs)
    return _NO_CHART(answer.language) if missed and answer.error is None else None


def numbered(name: str, number: int, count: int) -> str:
    """A file name of its own for one of `count` files: result.csv, or result-2.csv."""
    return name if count == 1 else name.replace(".", f"-{number}.", 1)


def _hidden_until_now(answer: Answer) -> list[Section]:
    """The earlier look-ups that a follow-up draws on. People have seen the other earlier rows."""
    return [
        Section(shorten(one_line(result.display.title or ""), MAX_TITLE), result, None)
        for result in (answer.recalled if answer.sources and not answer.results else ())
        if not result.display.show
    ]
