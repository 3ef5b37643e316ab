"""An answer as the one line that --json prints."""

from bots.rendering.text import json_text
from graph.answer import Answer


def json_line(answer: Answer) -> str:
    results = [
        {
            "sql": result.sql,
            "columns": [column.name for column in result.columns],
            "rows": result.rows,
            "truncated": result.truncated,
        }
        for result in answer.results
    ]
    fields = {
        "answer": answer.text,
        "results": results,
        "sources": answer.sources,
        "unverified": answer.unverified,
        "model_calls": answer.model_calls,
        "error": answer.error,
    }
    return json_text(fields)
