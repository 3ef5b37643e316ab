"""Stores a result, and turns it into a tool's reply. Every tool that returns rows uses it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from config.access import Rights
from tools.context import ToolContext
from tools.display import Display
from tools.presentation.feedback import display_problems
from tools.results import Evidence, Lineage, QueryResult, ResultStore
from tools.sql.errors import repairs_note
from tools.sql.result_text import to_markdown, without_rows
from tools.sql.source import QueryRun
from tools.sql.sources import cited

_SMALL_BYTES = 10_000  # a thousand turns may each hold their results while they wait for the model


@dataclass(frozen=True)
class ResultRecorder:
    """Stores results for tools. `max_rows` is the cap under which they are fetched."""

    results: ResultStore
    rights: Rights
    max_rows: int

    async def record(
        self, run: QueryRun, source: str, display: Display, context: ToolContext, hint: str = ""
    ) -> tuple[str, dict[str, Any]]:
        """The text for the model, which ends with `hint`, and the Evidence as a dict."""
        result = as_recorded(run, source, display).model_copy(update={"call": context.call})
        result_id = uuid4().hex
        if await self.results.put(result_id, result) <= _SMALL_BYTES:
            context.on_result(result_id, result)
        sends_rows = self.rights.send_rows_to_model
        parts = [
            *run.cautions,
            _row_security_note(run.row_security),
            to_markdown(result, self.max_rows) if sends_rows else without_rows(result),
            repairs_note(run.repairs),
            *display_problems(result, sends_rows=sends_rows),
            hint,
        ]
        evidence = Evidence(
            sources=result.lineage.tables,
            result_id=result_id,
            rows=len(result.rows),
            truncated=result.truncated,
            row_security=result.lineage.row_security,
            notices=run.notices,
        )
        return "\n\n".join(filter(None, parts)), evidence.model_dump(mode="json")


def as_recorded(run: QueryRun, source: str, display: Display) -> QueryResult:
    """The result with all that a later query on its rows must know about it."""
    lineage = Lineage(
        tables=tuple(cited(source, table) for table in run.tables),
        row_security=tuple(cited(source, table) for table in run.row_security),
        notices=run.notices,
        cut_off=run.result.lineage.cut_off,
    )
    return run.result.model_copy(update={"source": source, "display": display, "lineage": lineage})


def _row_security_note(names: Sequence[str]) -> str:
    """What the model is told along with the result."""
    if not names:
        return ""
    return (
        f"Caution: row security applies to {', '.join(names)}, so the database may have hidden "
        "some or all rows from this query. Counts and totals cover only the visible rows, and "
        "an empty result or a 0 does not show that there are none. Say so in your answer."
    )
