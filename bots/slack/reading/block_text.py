"""Reads the Block Kit of other people's messages as Markdown.

Slack adds kinds of block often, and documents only some of what it sends. So a block of an unknown
kind is searched for the usual text fields, and a value of an unexpected shape is skipped.
"""

from bots.quoting import joined, pipe_table
from bots.slack import markup
from bots.slack.api import Json

# The fields in which blocks keep what they show, in the order in which Slack draws them.
_SHOWN = (
    *("title", "subtitle", "caption", "label", "text", "description", "body", "fields"),
    *("elements", "child_blocks", "blocks", "tasks", "details", "output", "subtext"),
)
_CONTROLS = ("actions", "context_actions", "button")


def objects(value: object) -> list[Json]:
    """The JSON objects in what should be a list of them."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def text_of(node: object) -> str:
    """What a block, an element or a list of them shows. Buttons and menus are left out."""
    if isinstance(node, list):
        return joined(map(text_of, node)).strip("\n")
    if not isinstance(node, dict):
        return str(node) if isinstance(node, str | int | float) else ""
    match node.get("type"):
        case "mrkdwn":
            return markup.readable(text_of(node.get("text")))
        case "plain_text":
            return markup.unescape(text_of(node.get("text")))
        case "raw_number":  # the text is the number as it is shown, with its unit
            return text_of(node.get("text")) or text_of(node.get("value"))
        case "table" | "data_table":
            rows = node.get("rows")
            cells = [row for row in rows if isinstance(row, list)] if isinstance(rows, list) else []
            return _table(node.get("caption"), [list(map(text_of, row)) for row in cells])
        case "data_visualization":
            return _table(node.get("title"), _chart_rows(node.get("chart")))
        case "rich_text_section":
            return _line(node)
        case "rich_text_preformatted":
            return f"```\n{_line(node)}\n```"
        case "rich_text_quote":
            return "> " + _line(node).replace("\n", "\n> ")
        case "rich_text_list":
            return _list(node)
        case "image":
            label = text_of(node.get("title")) or text_of(node.get("alt_text"))
            return f"[picture: {label}]" if label else ""
        case kind if kind in _CONTROLS:
            return ""
    return joined(text_of(node.get(field)) for field in _SHOWN)


def _table(title: object, rows: list[list[str]]) -> str:
    # Without the empty lines, Markdown would read the text around a table as more of its rows.
    return joined([text_of(title), f"\n{pipe_table(rows)}\n"])


def _chart_rows(chart: object) -> list[list[str]]:
    if not isinstance(chart, dict):
        return []
    series = objects(chart.get("series")) or [{"data": chart.get("segments")}]
    points = [
        [text_of(each.get("name")), text_of(point.get("label")), text_of(point.get("value"))]
        for each in series
        for point in objects(each.get("data"))
    ]
    return [["series", "label", "value"], *points]


def _list(node: Json) -> str:
    indent, offset = (
        n if isinstance(n := node.get(key), int) else 0 for key in ("indent", "offset")
    )
    lines = []
    for number, item in enumerate(objects(node.get("elements")), offset + 1):
        bullet = f"{number}." if node.get("style") == "ordered" else "-"
        lines.append(f"{'  ' * min(indent, 8)}{bullet} {text_of(item)}")
    return "\n".join(lines)


def _line(node: Json) -> str:
    return "".join(map(_inline, objects(node.get("elements"))))


def _inline(element: Json) -> str:
    def first(*fields: str) -> str:
        return next(filter(None, (text_of(element.get(field)) for field in fields)), "")

    match element.get("type"):
        case "user" | "usergroup" | "broadcast":
            text = "@" + first("user_id", "usergroup_id", "range")
        case "channel":
            text = "#" + first("channel_id")
        case "emoji":
            text = f":{first('name')}:"
        case "link" if first("text") not in first("url"):
            text = f"{first('text')} ({first('url')})"
        case _:
            text = first("text", "fallback", "url", "value", "timestamp")
    # Of all styles, only this one changes what the words mean.
    style = element.get("style")
    return f"~~{text}~~" if isinstance(style, dict) and style.get("strike") and text else text
