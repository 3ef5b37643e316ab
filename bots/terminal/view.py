"""Answers and steps, as the terminal shows them."""

import asyncio
import hashlib
from pathlib import Path

from rich.console import Console
from rich.text import Text

from bots.platform import Attachment
from bots.rendering.charts.png import draw_png
from bots.rendering.prose import fence_tables, prose_of, source_line
from bots.rendering.sections import no_chart_note, sections
from bots.rendering.tables.cross_table import cross_table
from bots.rendering.tables.files import file_name, result_file
from bots.rendering.tables.layout import monospace_table
from bots.rendering.text import printable
from config.messages import Language, Message
from graph.answer import Answer, Step
from tools.results import QueryResult
from tools.text import shorten

_CSV = Message("Fetched rows saved to {path}")
_CHART = Message("Chart saved to {path}")
_NOT_SAVED = Message(
    "Could not save {name} in {folder}: {reason}. Make it writable, or set DOCMIND_HOME."
)

_MAX_ROWS = 50
_MAX_CHARS = 50_000
_MAX_PREVIEW_LINES, _MAX_PREVIEW_LINE = 8, 200


class TerminalView:
    """Prints answers and steps, and saves their charts and files."""

    def __init__(self, out: Console, err: Console, charts: Path) -> None:
        self._out = out
        self._err = err
        self._charts = charts

    async def answer(self, answer: Answer) -> None:
        language = answer.language
        # Piped output has no width limit, so it always gets a table.
        width = self._out.width if self._out.is_terminal else _MAX_CHARS
        if prose := fence_tables(prose_of(answer), max_width=width, fenced=False):
            _show(self._out, prose + "\n")
        for number, option in enumerate(answer.options, 1):
            _show(self._out, f"{number}. {option}")
        shown = await asyncio.to_thread(sections, answer)
        for title, result, chart, has_table in shown:
            if title:
                _show(self._out, title + "\n", "bold")
            complete = not has_table or self._table(cross_table(result, language), width, language)
            if result.display.attach or not complete:
                file = await asyncio.to_thread(result_file, result, file_name(result))
                await self._save(file, _CSV, language)
                self._out.line()
            if chart:
                await self._save(await draw_png(chart), _CHART, language)
                self._out.line()
        if source := source_line(answer):
            _show(self._out, source, "dim")
        if note := no_chart_note(answer, shown):
            _show(self._out, note, "dim")

    def step(self, step: Step) -> None:
        facts = [step.node, step.tool, "failed" if step.failed else None, f"{step.seconds:.2f} s"]
        if step.tokens_in or step.tokens_out:
            facts.append(f"{step.tokens_in:,} tokens in, {step.tokens_out:,} out")
        heading = f"[{step.state}] " + " · ".join(filter(None, facts))
        _show(self._err, heading, "red" if step.failed else "cyan")
        for line in printable(step.input or "").strip().splitlines():
            _show(self._err, f"  > {line}")
        preview = printable(step.preview or "").strip().splitlines()
        for line in preview[:_MAX_PREVIEW_LINES]:
            _show(self._err, f"    {shorten(line, _MAX_PREVIEW_LINE)}", "dim")
        if len(preview) > _MAX_PREVIEW_LINES:
            _show(self._err, "    …", "dim")

    def _table(self, result: QueryResult, width: int, language: Language) -> bool:
        """Returns whether it holds the whole result."""
        table = monospace_table(
            result,
            language,
            max_chars=_MAX_CHARS,
            max_width=width,
            max_rows=_MAX_ROWS,
            fenced=False,
        )
        if table.text:
            _show(self._out, table.text + "\n")
        if table.note:
            _show(self._out, table.note, "dim")
            if table.complete:
                self._out.line()
        return table.complete

    async def _save(self, file: Attachment, saved: Message, language: Language) -> None:
        try:
            path = await asyncio.to_thread(self._write, file)
        except OSError as error:
            reason = error.strerror or error
            message = _NOT_SAVED(language, name=file.name, folder=self._charts, reason=reason)
            _show(self._err, message, "yellow")
        else:
            _show(self._out, saved(language, path=path), "dim")

    def _write(self, file: Attachment) -> Path:
        # Named by content, so that nothing different is ever overwritten.
        path = self._charts / file.name
        path = path.with_stem(f"{path.stem}-{hashlib.sha256(file.content).hexdigest()[:10]}")
        self._charts.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)  # the rows may not be for the machine's other users
        path.write_bytes(file.content)
        return path


def _show(console: Console, text: str, style: str = "") -> None:
    """Prints text as it is: no markup, no escape sequences, and no line breaks of our own."""
    console.print(Text(printable(text), style), soft_wrap=True)
