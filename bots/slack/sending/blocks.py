"""Block Kit shapes. Every text that passes through here is made unable to ping."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from bots.buttons import label_of
from bots.platform import Action
from bots.rendering.charts.chart import Chart
from bots.rendering.tables.layout import Grid
from bots.rendering.text import most, utf16_length
from bots.slack.api import Json
from bots.slack.markup import defuse
from config.messages import Language
from tools.presentation.cells import sort_value
from tools.results import QueryResult
from tools.text import shorten

_MAX_POINTS, _MAX_SERIES = 20, 6
_MAX_LABEL, _MAX_TITLE = 20, 50
_MAX_HEADER, _MAX_BUTTON = 150, 75
# Run is for a costly query.
_STYLES = {Action.RUN: "danger", Action.CONFIRM: "primary", Action.ACCEPT: "primary"}
_EVEN = 1.2  # months differ in length by less than this factor


def size(text: str) -> int:
    """What `text` counts for in a block."""
    return utf16_length(defuse(text))


def markdown(text: str) -> Json:
    return {"type": "markdown", "text": defuse(text)}


def section(mrkdwn: str) -> Json:
    """`mrkdwn` must be escaped already. `verbatim` keeps Slack from making mentions of names."""
    return {"type": "section", "text": {"type": "mrkdwn", "text": mrkdwn, "verbatim": True}}


def header(text: str) -> Json:
    return {"type": "header", "text": plain_text(text, _MAX_HEADER)}


def plain_text(text: str, limit: int) -> Json:
    if size(text) > limit:
        text = shorten(text, most(len(text), lambda count: size(shorten(text, count)) <= limit))
    return {"type": "plain_text", "text": defuse(text), "emoji": False}


def small_print(text: str) -> Json:
    element = {"type": "plain_text", "text": defuse(text), "emoji": False}
    return {"type": "context", "elements": [element]}


def buttons(
    actions: Iterable[Action], question_id: str, language: Language, options: Sequence[str] = ()
) -> Json:
    elements = [
        {
            "type": "button",
            "action_id": action.value,
            "value": question_id,
            "text": plain_text(label_of(action, language, options), _MAX_BUTTON),
            **({"style": _STYLES[action]} if action in _STYLES else {}),
        }
        for action in actions
    ]
    return {"type": "actions", "elements": elements}


def table(grid: Grid, result: QueryResult) -> Json:
    rows: list[list[Json]] = [
        [{"type": "raw_text", "text": defuse(cell)} for cell in line]
        for line in (grid.columns, *grid.rows)
    ]
    # Slack shows a number's text, and sorts by its value.
    for cells, raw in zip(rows[1:], result.rows, strict=False):
        for cell, column, text in zip(cells, result.columns, raw, strict=False):
            if (value := sort_value(column, text)) is not None:
                cell.update(type="raw_number", value=value)
    settings = [
        {"align": "right"} if column.is_amount else {"align": "left", "is_wrapped": True}
        for column in result.columns[: len(grid.columns)]
    ]
    return {"type": "table", "rows": rows, "column_settings": settings}


def chart(chart: Chart) -> Json | None:
    """None when Slack's own chart cannot show it faithfully."""
    labels = [defuse(category) for category in chart.categories]
    names = [defuse(shorten(series.name, _MAX_LABEL)) for series in chart.series]
    values = [value for series in chart.series for value in series.values]
    gaps = [later - earlier for earlier, later in pairwise(chart.places or ())]
    if not (
        _has_kind(chart)
        and _are_labels(labels, _MAX_SERIES if chart.kind == "pie" else _MAX_POINTS)
        and _are_labels(names, _MAX_SERIES)
        and 0 < size(chart.title) <= _MAX_TITLE
        and all(value is not None and math.isfinite(value) for value in values)
        # Slack spaces points evenly, which would hide a gap in time.
        and (not gaps or max(gaps) <= _EVEN * min(gaps))
    ):
        return None
    points = [
        [{"label": label, "value": value} for label, value in zip(labels, s.values, strict=True)]
        for s in chart.series
    ]
    drawn: Json = {"type": chart.kind}
    if chart.kind == "pie":
        drawn["segments"] = points[0]
    else:
        unit = f" ({chart.unit.symbol})" if chart.unit.symbol else ""
        axes = {"x_label": chart.x_label, "y_label": shorten(chart.y_label, 40) + unit}
        drawn["series"] = [{"name": n, "data": p} for n, p in zip(names, points, strict=True)]
        drawn["axis_config"] = {
            "categories": labels,
            **{key: defuse(text) for key, text in axes.items() if 0 < size(text) <= _MAX_TITLE},
        }
    return {"type": "data_visualization", "title": defuse(chart.title), "chart": drawn}


def _has_kind(chart: Chart) -> bool:
    """Slack cannot stack, has one axis, and has nowhere to say what unit a slice is in."""
    if chart.kind == "pie":
        return not chart.unit.seconds
    kinds = ("bar", "line", "area") if len(chart.series) == 1 else ("bar", "line")
    return chart.kind in kinds and not chart.y2


def _are_labels(labels: list[str], most: int) -> bool:
    fitting = {label for label in labels if label.strip() and utf16_length(label) <= _MAX_LABEL}
    return len(fitting) == len(labels) <= most
