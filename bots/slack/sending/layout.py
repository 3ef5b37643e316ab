"""An answer as Slack messages, none of which exceeds a limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bots.buttons import actions_for, label_of
from bots.notices import SCHEDULED
from bots.platform import Action
from bots.rendering.prose import prose_of, source_line
from bots.rendering.sections import Section, no_chart_note, numbered, sections
from bots.rendering.tables.cross_table import cross_table
from bots.rendering.tables.files import file_name
from bots.rendering.text import most, one_line, printable, utf16_length
from bots.slack.api import Json
from bots.slack.markup import escape, mrkdwn
from bots.slack.sending import answer_parts, blocks
from bots.slack.sending.answer_parts import (
    MAX_BLOCKS,
    MAX_CHARS,
    MAX_CHARTS,
    MAX_TABLE_CHARS,
    MAX_TEXT,
    AnswerPart,
    Style,
    Upload,
)
from config.messages import Language, Message, translate
from graph.answer import Answer
from graph.question import Question
from tools.text import ELLIPSIS, shorten

_MAX_SUMMARY = 3000
_MAX_STATUS = 200
_FILES = (Action.CSV, Action.EXCEL)

_NOT_IN_CHANNEL = Message(
    "I am not in this conversation, so I cannot take follow-ups or attach files here. For "
    "those, add me to the channel with /invite @DocMind, or message me directly."
)
_CUT_SHORT = Message(
    "The rest of this answer does not fit, because I am not in this conversation. Add me with "
    "/invite @DocMind, or message me directly, and ask again."
)


@dataclass(frozen=True)
class SlackMessage:
    """One message of an answer, made of parts that fit together."""

    parts: tuple[AnswerPart, ...]

    @property
    def content(self) -> Json:
        summary = next((part.summary for part in self.parts if part.summary.strip()), ELLIPSIS)
        return {
            "text": _within(printable(summary), _MAX_SUMMARY, as_markdown=True),
            "blocks": [block for part in self.parts for block in part.blocks],
        }

    @property
    def files(self) -> list[Upload]:
        return [part.file for part in self.parts if part.file]


def answer_messages(
    question: Question, answer: Answer, style: Style, *, room: int | None = None
) -> list[SlackMessage]:
    """`room` is how many messages may be sent where the bot is not in the channel."""
    style = style if room is None else "sections"
    language, shown = answer.language, sections(answer)
    body = [[part] for part in answer_parts.prose(prose_of(answer), style)]
    for number, section in enumerate(shown, 1):
        body.append(list(_section(section, number, len(shown), language, style)))
    if not any(part.blocks for item in body for part in item):  # Slack refuses an empty message
        body.insert(0, answer_parts.prose(ELLIPSIS, style))
    groups = _grouped(body)

    lines = [line] if (line := source_line(answer)) else []
    if note := no_chart_note(answer, shown):
        lines.append(note)
    if room is not None:
        lines.append((_CUT_SHORT if len(groups) > room else _NOT_IN_CHANNEL)(language))
        groups = groups[:room]
    actions = [each for each in actions_for(answer) if room is None or each not in _FILES]
    buttons = blocks.buttons(actions, question.id, language, answer.options) if actions else None
    groups[-1].append(answer_parts.footer(lines, buttons))
    return [SlackMessage(tuple(group)) for group in groups]


def text_messages(markdown: str, style: Style) -> list[SlackMessage]:
    return [SlackMessage((part,)) for part in answer_parts.prose(printable(markdown), style)]


def response_texts(markdown: str, language: Language, room: int) -> list[str]:
    """The text as at most `room` messages without blocks, for a response_url."""
    texts, _ = as_plain(text_messages(markdown, "native"))
    return cut_short(texts, room, language)


def cut_short(texts: list[str], room: int, language: Language) -> list[str]:
    """The first `room` texts. If there were more, the last one says so."""
    if len(texts) <= room:
        return texts
    return [*texts[: room - 1], f"{texts[room - 1]}\n\n{escape(_CUT_SHORT(language))}"]


def as_plain(messages: Sequence[SlackMessage]) -> tuple[list[str], list[Upload]]:
    """The same messages without blocks, and the files that they then need."""
    texts: list[str] = []
    plain = [part.plain() for message in messages for part in message.parts]
    for text in (text for each in plain for text in each.texts):
        if texts and utf16_length(joined := f"{texts[-1]}\n\n{text}") <= MAX_TEXT:
            texts[-1] = joined
        else:
            texts.append(text)
    return texts, [each.file for each in plain if each.file]


def echo(question: Question, asker_name: str) -> Json:
    """The message that shows the question of a slash command or a scheduled run."""
    who = translate(question.language, "{name} asked:", name=shorten(one_line(asker_name), 80))
    who = SCHEDULED(question.language) if question.rerun else who
    text = _within(printable(question.text), _MAX_SUMMARY) or "/docmind"
    return {"text": f"*{escape(who)}* {text}"}


def status(question: Question, text: str) -> Json:
    line = shorten(one_line(text), _MAX_STATUS) or ELLIPSIS
    stop = blocks.buttons([Action.STOP], question.id, question.language)
    return {"text": escape(line), "blocks": [blocks.small_print(line), stop]}


def choice(question: Question, answer: Answer) -> Json:
    """A pause's or a question's buttons alone, for when its words had to go as plain text."""
    actions, language = actions_for(answer), answer.language
    text = " / ".join(label_of(action, language, answer.options) for action in actions)
    buttons = blocks.buttons(actions, question.id, language, answer.options)
    return {"text": escape(text), "blocks": [buttons]}


def _section(
    section: Section, number: int, count: int, language: Language, style: Style
) -> Iterator[AnswerPart]:
    if section.title:
        yield answer_parts.title(section.title)
    name = numbered(file_name(section.result), number, count)
    if section.has_table:
        yield answer_parts.rows(cross_table(section.result, language), name, language, style)
    if section.result.display.attach:
        yield answer_parts.attachment(section.result, name)
    if section.chart:
        yield answer_parts.picture(section.chart, numbered("chart.png", number, count), style)


def _grouped(body: Sequence[list[AnswerPart]]) -> list[list[AnswerPart]]:
    """Each item of `body` stays in one message."""
    groups: list[list[AnswerPart]] = []
    for item in body:
        if groups and (not any(each.blocks for each in item) or _fits([*groups[-1], *item])):
            groups[-1] += item
        else:
            groups.append(list(item))
    return groups


def _fits(group: Sequence[AnswerPart]) -> bool:
    return (
        sum(len(part.blocks) + part.hidden_blocks for part in group) <= MAX_BLOCKS
        and sum(part.chars for part in group) <= MAX_CHARS
        and sum(part.table_chars for part in group) <= MAX_TABLE_CHARS
        and sum(part.charts for part in group) <= MAX_CHARTS
    )


def _within(text: str, limit: int, as_markdown: bool = False) -> str:
    """The start of `text`, escaped."""
    convert = mrkdwn if as_markdown else escape
    if len(text) > limit or utf16_length(convert(text)) > limit:
        text = shorten(
            text, most(limit, lambda n: utf16_length(convert(shorten(text, n))) <= limit)
        )
    return convert(text)
