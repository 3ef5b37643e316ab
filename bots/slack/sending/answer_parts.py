"""The parts of an answer, each small enough for one message, as blocks and as plain text."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from bots.platform import Attachment
from bots.rendering.charts.chart import Chart
from bots.rendering.charts.png import draw_png
from bots.rendering.prose import fence_tables
from bots.rendering.splitting import split_prose
from bots.rendering.tables.files import result_file
from bots.rendering.tables.layout import (
    MAX_ROWS,
    Grid,
    TextTable,
    fit,
    markdown_table,
    monospace_table,
)
from bots.rendering.text import utf16_length
from bots.slack.api import Json
from bots.slack.markup import escape, mrkdwn
from bots.slack.sending import blocks
from config.file import TableStyle
from config.messages import Language
from tools.results import QueryResult

# Of a message's 50 blocks and about 13,000 characters, these leave room for the footer.
MAX_BLOCKS, MAX_CHARS = 46, 11_000
MAX_TABLE_CHARS = 10_000
MAX_CHARTS = 2
# Slack may split a `text` of over 4,000, in the middle of a code block. A note fits as well.
MAX_TEXT = 3800

# A response_url may fail on newer blocks (markdown, table, chart), so it gets "sections" instead.
Style = TableStyle | Literal["sections"]

_MAX_SECTION = 3000
_TABLE_ROWS, _TABLE_COLUMNS = 99, 20
_NOTE_ROOM = 300
# Slack turns each heading and rule into a block, and the text after it into another.
_DIVIDES = re.compile(r"^ {0,3}(?:#{1,6}\s|[-*_=]{3,}\s*$)", re.MULTILINE)


class Upload(NamedTuple):
    """A file that is made only when it is about to be uploaded."""

    name: str
    make: Callable[[], Awaitable[Attachment]]


class Plain(NamedTuple):
    """A part of an answer without blocks: its texts, and a file for the rest."""

    texts: list[str]  # mrkdwn, each within MAX_TEXT
    file: Upload | None = None


@dataclass(frozen=True)
class AnswerPart:
    """Prose, a table or a chart as blocks, with what it uses of a message's limits."""

    blocks: list[Json]
    plain: Callable[[], Plain]  # for when Slack rejects the blocks
    summary: str  # Markdown, for notifications
    file: Upload | None = None  # holds what the blocks cannot
    chars: int = 0
    table_chars: int = 0
    hidden_blocks: int = 0  # those that Slack adds when it reads the Markdown
    charts: int = 0


def prose(text: str, style: Style) -> list[AnswerPart]:
    if style == "sections":
        parts = split_prose(fence_tables(text), _MAX_SECTION, _mrkdwn_size)
        return [_section(mrkdwn(part), summary=part) for part in parts]

    def markdown_part(part: str) -> AnswerPart:
        return AnswerPart(
            [blocks.markdown(part)],
            lambda: Plain(list(map(mrkdwn, split_prose(part, MAX_TEXT, _mrkdwn_size)))),
            summary=part,
            chars=blocks.size(part),
            hidden_blocks=_hidden_blocks(part),
        )

    def weight(part: str) -> int:
        return max(blocks.size(part), (_hidden_blocks(part) + 1) * MAX_CHARS // MAX_BLOCKS)

    text = fence_tables(text) if style == "native" else text
    return list(map(markdown_part, split_prose(text, MAX_CHARS, weight)))


def rows(result: QueryResult, name: str, language: Language, style: Style) -> AnswerPart:
    # A file that was asked for is a part of its own, and holds the rows that do not fit.
    csv = None if result.display.attach else _upload(result, name)
    # Show every row if Slack can. Otherwise show only a few, since the CSV is needed anyway.
    max_rows = _TABLE_ROWS if len(result.rows) <= _TABLE_ROWS else MAX_ROWS

    def plain(limit: int = MAX_TEXT) -> Plain:
        table = monospace_table(
            result,
            language,
            max_chars=limit - _NOTE_ROOM,
            max_rows=max_rows,
            measure=lambda text: utf16_length(escape(text)),
        )
        text = escape("\n".join(filter(None, [table.text, table.note])))
        return Plain([text], None if table.complete else csv)

    if style == "sections":
        return _section(plain(_MAX_SECTION).texts[0], ", ".join(c.name for c in result.columns))
    shown: Grid | TextTable
    if style == "native":
        shown = fit(
            result,
            language,
            max_rows=max_rows,
            max_columns=_TABLE_COLUMNS,
            max_chars=MAX_TABLE_CHARS,
            measure=blocks.size,
        )
        drawn = [blocks.table(shown, result)] if shown.rows else []
        chars = sum(blocks.size(cell) for line in (shown.columns, *shown.rows) for cell in line)
    else:
        shown = markdown_table(
            result, language, max_chars=MAX_TABLE_CHARS, max_rows=max_rows, measure=blocks.size
        )
        drawn = [blocks.markdown(shown.text)] if shown.text else []
        chars = blocks.size(shown.text)
    return AnswerPart(
        drawn + ([blocks.small_print(shown.note)] if shown.note else []),
        plain,
        summary=", ".join(column.name for column in result.columns) if drawn else shown.note or "",
        file=None if shown.complete else csv,
        chars=chars + blocks.size(shown.note or ""),
        table_chars=chars,
    )


def attachment(result: QueryResult, name: str) -> AnswerPart:
    file = _upload(result, name)
    return AnswerPart([], lambda: Plain([], file), name, file)


def title(text: str) -> AnswerPart:
    return AnswerPart(
        [blocks.header(text)], lambda: Plain([f"*{escape(text)}*"]), text, chars=blocks.size(text)
    )


def picture(chart: Chart, name: str, style: Style) -> AnswerPart:
    png = Upload(name, partial(draw_png, chart, name))
    if style != "sections" and (native := blocks.chart(chart)):
        return AnswerPart([native], lambda: Plain([], png), chart.title, charts=1)
    return AnswerPart([], lambda: Plain([], png), chart.title, png)


def footer(lines: list[str], buttons: Json | None = None) -> AnswerPart:
    return AnswerPart(
        [*map(blocks.small_print, lines), *([buttons] if buttons else [])],
        lambda: Plain(list(map(escape, lines))),
        summary="",
    )


def _upload(result: QueryResult, name: str) -> Upload:
    return Upload(name, partial(asyncio.to_thread, result_file, result, name))


def _section(text: str, summary: str) -> AnswerPart:
    drawn = [blocks.section(text)] if text.strip() else []
    return AnswerPart(drawn, lambda: Plain([text]), summary, chars=utf16_length(text))


def _hidden_blocks(markdown: str) -> int:
    return 2 * len(_DIVIDES.findall(markdown))


def _mrkdwn_size(markdown: str) -> int:
    return utf16_length(mrkdwn(markdown))
