"""The results of `docmind mcp`. A model reads them, so it gets what DocMind's own model would."""

from typing import Any

from mcp import types

from graph.answer import Answer
from tools.display import Display
from tools.sql.result_text import rows_shown, to_markdown, without_rows
from tools.text import fence, shorten

_MOST_CELL_CHARS = 4000


def text_reply(text: str, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def answer_reply(
    answer: Answer, thread: str, sends_rows: bool, max_rows: int
) -> types.CallToolResult:
    """The answer as Markdown, and the same as data, with the keys of `ask --json`."""
    parts = [answer.text, "\n".join(f"- {option}" for option in answer.options)]
    results: list[dict[str, Any]] = []
    for result, shown in zip(answer.results, answer.shown, strict=True):
        # Only the first rows, since a list could not show the gap before the last ones.
        first = sum(at == row for at, row in enumerate(rows_shown(result))) if sends_rows else 0
        rows = [[c and shorten(c, _MOST_CELL_CHARS) for c in row] for row in result.rows[:first]]
        results.append(
            {
                "sql": result.sql,
                "columns": [column.name for column in result.columns],
                "rows": rows,
                "row_count": len(result.rows),
                "truncated": result.truncated or len(rows) < len(result.rows),
                "name": result.name,
                "source": result.source,
                "title": result.display.title,
                "shown": shown,
            }
        )
        if shown:
            unseen = result.model_copy(update={"display": Display(show=False)})
            table = to_markdown(result, max_rows) if sends_rows else without_rows(unseen)
            parts += [result.display.title or "", fence(result.sql, "sql"), table]
    parts += [f"Sources: {', '.join(answer.sources)}" * bool(answer.sources), f"Thread: {thread}"]
    reply = text_reply("\n\n".join(filter(None, parts)), answer.error is not None)
    reply.structured_content = {
        "answer": answer.text,
        "results": results,
        "sources": answer.sources,
        "unverified": answer.unverified,
        "options": answer.options,
        "model_calls": answer.model_calls,
        "error": answer.error,
        "thread": thread,
    }
    return reply
