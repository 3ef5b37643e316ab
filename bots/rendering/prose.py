"""The sentences of an answer, ready to show."""

import re
from collections.abc import Sequence
from itertools import chain

from bots.rendering.markdown import fences_in, lines_of, tables_in
from bots.rendering.tables.layout import MAX_WIDTH, aligned
from bots.rendering.tables.repeats import repeats
from bots.rendering.text import one_line, printable
from config.messages import Message, translate
from graph.answer import Answer
from tools.presentation.cells import readable_rows
from tools.text import fence, shorten

WARNING = "⚠️"
_MAX_SOURCES, _MAX_SOURCE = 8, 100
_FIGURE = re.compile(r"[-+]?[$€£¥￥]?\d[\d,.]*%?")

_SOURCE = Message("Source: {names}")
_SOURCES = Message("Sources: {names}")


def prose_of(answer: Answer) -> str:
    """Markdown. Empty when the model wrote nothing but a table that is shown anyway."""
    text = printable(answer.text)

    shown = [result for result, seen in zip(answer.results, answer.shown, strict=True) if seen]

    def is_repeat(lines: Sequence[Sequence[str]]) -> bool:
        # The model may copy the cells as it got them, or write them as people will see them.
        readable = (
            each.model_copy(update={"rows": readable_rows(each, answer.language, len(lines))})
            for each in shown
        )
        return any(repeats(lines, result) for result in chain(shown, readable))

    spans = [(table.start, table.end) for table in tables_in(text) if is_repeat(table.lines)]
    for block in fences_in(text):
        code = block.code.strip()
        if any(
            table.end - table.start == len(lines_of(code)) and is_repeat(table.lines)
            for table in tables_in(code)
        ):
            spans.append((block.start, block.end))
    text = _replaced(text, [(start, end, "") for start, end in sorted(spans)]).strip()
    if answer.error is None or text.startswith(WARNING):
        return text
    text = text or printable(answer.error)
    # On the same line, the sign would undo a fence, a table, a heading or a list.
    return WARNING + ("\n" if text.startswith(tuple("`~|#>-")) else " ") + text


def fence_tables(text: str, *, max_width: int = MAX_WIDTH, fenced: bool = True) -> str:
    """`text` with its pipe tables aligned in code blocks, for where tables are not drawn."""
    changes = []
    for table in tables_in(text):
        lines = [[one_line(cell) for cell in line] for line in table.lines]
        right = [
            asked or all(_FIGURE.fullmatch(line[x]) for line in lines[1:] if line[x])
            for x, asked in enumerate(table.right)
        ]
        drawn = aligned(lines, right, max_width)
        changes.append((table.start, table.end, (fence(drawn) if fenced else drawn) + "\n"))
    changed = _replaced(text, changes)
    return changed if text.endswith("\n") else changed.removesuffix("\n")


def source_line(answer: Answer) -> str | None:
    """Plain text on one line, short enough for any platform's small print."""
    sources = [name for name in dict.fromkeys(map(one_line, answer.sources)) if name]
    if not sources:
        return None
    names = translate(answer.language, ", ").join(
        shorten(name, _MAX_SOURCE) for name in sources[:_MAX_SOURCES]
    )
    if len(sources) > _MAX_SOURCES:
        names += f" (+{len(sources) - _MAX_SOURCES})"
    return (_SOURCE if len(sources) == 1 else _SOURCES)(answer.language, names=names)


def _replaced(text: str, changes: Sequence[tuple[int, int, str]]) -> str:
    """`text` with ranges of lines, given in order, replaced."""
    lines = lines_of(text)
    for start, end, new in reversed(changes):
        gap_before = start == 0 or not lines[start - 1].strip()
        if not new and gap_before and end < len(lines) and not lines[end].strip():
            end += 1
        lines[start:end] = [new]
    return "".join(lines)
