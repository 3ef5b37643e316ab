"""What Slack accepts in a message. Written from its limits, and sharing no code with the bot."""

import re

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

_PING = re.compile(r"<[@!#][^\s<>\u200b][^<>]*>|(?<![A-Za-z0-9])@(?:here|channel|everyone)\b")


class SlackError(Exception):
    """The `error` of a reply, and why."""

    def __init__(self, code, why="", **fields):
        super().__init__(f"{code}: {why}")
        self.code = code
        self.fields = fields


def size(text):
    return len(text.encode("utf-16-le")) // 2


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def blocks_of(message, kind):
    return [block for block in message.get("blocks") or [] if block["type"] == kind]


def shown(message):
    """What a reader sees: the blocks if there are any, else the text."""
    if not message.get("blocks"):
        return message.get("text", "")
    lines = []
    for block in message["blocks"]:
        if block["type"] == "table":
            lines += [" | ".join(cell["text"] for cell in row) for row in block["rows"]]
        else:
            lines += _prose(block)
    return "\n".join(lines)


def buttons_of(message):
    return {
        button["action_id"]: button
        for block in blocks_of(message, "actions")
        for button in block["elements"]
    }


def pings(message):
    found = strings([message.get("text"), message.get("blocks")])
    return [ping for text in found for ping in _PING.findall(text)]


def check_message(message):
    text, blocks = message.get("text") or "", message.get("blocks") or []
    _need(text.strip() or blocks, "there is nothing to show", "no_text")
    # Slack splits or cuts a longer text without a word, which is as bad as refusing it.
    _need(size(text) <= 4000, "text over 4,000", "msg_too_long")
    _need(len(blocks) <= 50, "over 50 blocks")
    try:
        for block in blocks:
            _CHECKS[block["type"]](block)
            Block.parse(block).to_dict()
    except (KeyError, TypeError, SlackObjectFormationError) as error:
        raise SlackError("invalid_blocks", repr(error)) from None
    cells = [c["text"] for t in blocks_of(message, "table") for row in t["rows"] for c in row]
    _need(sum(map(size, cells)) <= 10_000, "tables over 10,000")
    markdown = [block["text"] for block in blocks_of(message, "markdown")]
    _need(sum(map(size, markdown)) <= 12_000, "markdown over 12,000", "msg_blocks_too_long")
    prose = [text for block in blocks for text in _prose(block)]
    _need(sum(map(size, prose + cells)) <= 13_000, "blocks over 13,000", "msg_blocks_too_long")
    # Slack makes a block of each heading and rule in Markdown.
    made = sum(len(re.findall(r"(?m)^(?:#{1,6} |---+$)", text)) for text in markdown)
    _need(len(blocks) + made <= 50, "over 50 blocks once the Markdown is read")
    _need(len(blocks_of(message, "data_visualization")) <= 2, "over 2 charts")


def check_modal(view):
    _need(view["type"] == "modal", "not a modal", "invalid_arguments")
    fields = blocks_of(view, "input")
    for name in ("title", *["submit"] * bool(fields)):  # a modal with an input needs its button
        _need(view.get(name, {}).get("type") == "plain_text", f"{name} is not plain text")
        _text(view[name]["text"], 24)
    _need(len(view.get("private_metadata", "")) <= 3000, "private_metadata over 3,000")
    _need(len(view.get("callback_id", "")) <= 255, "callback_id over 255")
    _need(1 <= len(view["blocks"]) <= 100, "a modal not of 1 to 100 blocks")
    for field in fields:
        element = field["element"]
        _need(field["label"]["type"] == "plain_text", "a label is plain text")
        _text(field["label"]["text"], 2000)
        _need(element["type"] == "plain_text_input", "not a text field")
        _need(1 <= element.get("max_length", 3000) <= 3000, "max_length over 3,000")
        _text(element.get("initial_value", "x"), element.get("max_length", 3000))


def _need(condition, why, code="invalid_blocks"):
    if not condition:
        raise SlackError(code, why)


def _text(text, limit):
    _need(isinstance(text, str) and text and size(text) <= limit, f"text not of 1 to {limit}")


def _prose(block):
    if block["type"] == "markdown":
        return [block["text"]]
    if block["type"] in ("section", "header"):
        return [block["text"]["text"]]
    return [each["text"] for each in block["elements"]] if block["type"] == "context" else []


def _text_object(text, limit):
    _need(text["type"] in ("plain_text", "mrkdwn"), "not a text object")
    _text(text["text"], limit)


def _header(block):
    _need(block["text"]["type"] == "plain_text", "a header is plain text")
    _text(block["text"]["text"], 150)


def _context(block):
    _need(1 <= len(block["elements"]) <= 10, "context not of 1 to 10")
    for element in block["elements"]:
        _text_object(element, 3000)


def _actions(block):
    buttons = block["elements"]
    _need(1 <= len(buttons) <= 25, "actions not of 1 to 25")
    _need(len({button["action_id"] for button in buttons}) == len(buttons), "action_id repeated")
    for button in buttons:
        _need(button["type"] == "button" and button["text"]["type"] == "plain_text", "no button")
        _text(button["text"]["text"], 75)
        _text(button["value"], 2000)
        _need(button.get("style", "primary") in ("primary", "danger"), "bad style")


def _table(block):
    rows = block["rows"]
    _need(1 <= len(rows) <= 100, "table not of 1 to 100 rows")
    _need(len({len(row) for row in rows}) == 1 and 1 <= len(rows[0]) <= 20, "bad columns")
    for cell in (cell for row in rows for cell in row):
        _need(cell["type"] in ("raw_text", "raw_number"), "bad cell")
        _text(cell["text"], 10_000)
        if cell["type"] == "raw_number":
            _need(type(cell["value"]) in (int, float) and abs(cell["value"]) < 1e309, "bad value")
    _need(len(block.get("column_settings", [])) <= 20, "over 20 column settings")
    for setting in filter(None, block.get("column_settings", [])):
        _need(setting.get("align", "left") in ("left", "center", "right"), "bad align")


def _chart(block):
    _text(block["title"], 50)
    chart = block["chart"]
    if chart["type"] == "pie":
        points = chart["segments"]
        _need(1 <= len(points) <= 6 and all(p["value"] > 0 for p in points), "bad segments")
    else:
        _need(chart["type"] in ("bar", "line", "area"), "bad chart type")
        axes, series = chart["axis_config"], chart["series"]
        categories = axes["categories"]
        _need(1 <= len(set(categories)) == len(categories) <= 20, "bad categories")
        _need(1 <= len({each["name"] for each in series}) == len(series) <= 6, "bad series")
        for label in {"x_label", "y_label"} & set(axes):
            _text(axes[label], 50)
        for each in series:
            _text(each["name"], 20)
            _need([p["label"] for p in each["data"]] == categories, "not one point a category")
        points = [point for each in series for point in each["data"]]
    for point in points:
        _text(point["label"], 20)
        _need(type(point["value"]) in (int, float) and abs(point["value"]) < 1e309, "bad value")


_CHECKS = {
    "markdown": lambda block: _text(block["text"], 12_000),
    "section": lambda block: _text_object(block["text"], 3000),
    "header": _header,
    "context": _context,
    "actions": _actions,
    "table": _table,
    "data_visualization": _chart,
}
