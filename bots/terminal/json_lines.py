"""An answer as the one line that --json prints."""

from itertools import zip_longest

from bots.rendering.text import json_text
from graph.answer import Answer


def json_line(answer: Answer) -> str:
    results = [
        {
            "sql": result.sql,
            "columns": [column.name for column in result.columns],
            "rows": result.rows,
            "truncated": result.truncated,
            "name": result.name,
            "source": result.source,
            "title": result.display.title or title,
            "shown": shown,
            "cut_off_inputs": list(result.lineage.cut_off),
        }
        for result, shown, title in zip_longest(answer.results, answer.shown, answer.titles)
    ]
    fields = {
        "answer": answer.text,
        "results": results,
        "sources": answer.sources,
        "unverified": answer.unverified,
        "model_calls": answer.model_calls,
        "error": answer.error,
    }
    return json_text(fields | ({"options": answer.options} if answer.options else {}))
