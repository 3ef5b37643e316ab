"""An answer as Discord messages: one where it fits, and none ever over a limit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bots.discord.sending.attachments import MAX_BYTES, REFUSAL_CHARS, fit_together
from bots.platform import Attachment, Reply
from bots.rendering.escaping import escape_markdown
from bots.rendering.prose import fence_tables, prose_of, source_line
from bots.rendering.sections import Section, numbered
from bots.rendering.splitting import split_prose
from bots.rendering.tables.cross_table import cross_table
from bots.rendering.tables.files import file_name, result_file
from bots.rendering.tables.layout import TextTable, markdown_table, monospace_table
from bots.rendering.text import printable, utf16_length
from config.file import TableStyle
from config.messages import Language
from graph.answer import Answer

MARK_CHARS = 20  # for the invisible mark by which a post is found again
ROOM = 2000 - MARK_CHARS - REFUSAL_CHARS
_NOTE_CHARS = 130  # for the note under a table
_LEAST_TABLE = 600  # rather than squeeze a table into less, start another message
_REPORT_TABLE = 1200  # for a table that is cut anyway, and comes whole as a file


class Page(NamedTuple):
    """One message, or a piece of one."""

    text: str
    files: tuple[Attachment, ...] = ()

    def without_files(self, why: str) -> "Page":
        return Page(f"{self.text}\n{small(why)}".lstrip("\n"))


_NOTHING = Page("…")  # Discord refuses an empty message


class DrawnSection(NamedTuple):
    """A section, with its chart drawn."""

    section: Section
    picture: Attachment | None = None


def lay_out(
    answer: Answer, drawn: Sequence[DrawnSection], style: TableStyle, notes: Sequence[str] = ()
) -> list[Page]:
    prose = prose_of(answer)
    text_pages = _prose(fence_tables(prose) if style == "native" else prose)
    source = source_line(answer)
    footer = "\n".join(map(small, [*([escape_markdown(source)] if source else []), *notes]))
    footer_pages = _prose(footer)
    taken = sum(utf16_length(fragment.text) + 2 for fragment in text_pages[-1:] + footer_pages)
    report = len(drawn) > 1 and any(each.section.title for each in drawn)
    share = _REPORT_TABLE if report else (ROOM - taken) // max(1, len(drawn))
    fragments = list(text_pages)
    for number, (section, picture) in enumerate(drawn, 1):
        name = numbered(file_name(section.result), number, len(drawn))
        fragments.append(_result(section, name, answer.language, style, share))
        if picture:
            fragments.append(Page("", (picture,)))
    pages = _packed(fragments, files_end_a_page=report)
    return [*pages[:-1], *_packed([*pages[-1:], *footer_pages])] or [_NOTHING]


def lay_out_reply(reply: Reply) -> list[Page]:
    text = _prose(fence_tables(printable(reply.text)))
    return _packed([*text, *(Page("", (file,)) for file in reply.files)]) or [_NOTHING]


def small(line: str) -> str:
    return f"-# {line}"


def _prose(text: str) -> list[Page]:
    return [Page(part) for part in split_prose(text, ROOM)]


def _result(section: Section, name: str, language: Language, style: TableStyle, share: int) -> Page:
    title, result = section.title, cross_table(section.result, language)
    heading = f"**{escape_markdown(title)}**" if title else ""

    def draw(room: int) -> TextTable:
        table = markdown_table if style == "markdown" else monospace_table
        return table(result, language, max_chars=room - _NOTE_CHARS - utf16_length(heading))

    table = draw(ROOM) if section.has_table else TextTable("", None, complete=True)
    # A complete table may take another message. One that is cut anyway keeps to its share.
    if not table.complete and share >= _LEAST_TABLE and (shorter := draw(share)).text:
        table = shorter
    # A query that found nothing deserves more than small print.
    note = small(table.note) if table.note and table.text else table.note
    has_file = result.display.attach or not table.complete
    files = (result_file(result, name, max_bytes=MAX_BYTES),) if has_file else ()
    return Page(_joined(heading, _joined(table.text, note or "")), files)


def _packed(fragments: Iterable[Page], *, files_end_a_page: bool = False) -> list[Page]:
    """Join pages that fit together. Files show under all the text, as if of the last table."""
    pages: list[Page] = []
    for fragment in fragments:
        if pages:
            last = pages[-1]
            both = Page(_joined(last.text, fragment.text), last.files + fragment.files)
            # Discord would pair a stray ``` with the next table's, and break its code block.
            stray = last.text.count("```") % 2 and "```" in fragment.text
            ended = files_end_a_page and last.files and fragment.text
            fits = utf16_length(both.text) <= ROOM and fit_together(both.files)
            if fits and not (stray or ended):
                pages[-1] = both
                continue
        pages.append(fragment)
    return pages


def _joined(first: str, second: str) -> str:
    if not (first and second):
        return first or second
    # A code block brings its own margin.
    return first + ("\n" if first.endswith("```") or second.startswith("```") else "\n\n") + second
