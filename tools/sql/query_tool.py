"""The tool with which the model queries the database."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ArgsSchema
from pydantic import BaseModel, Field

from tools.async_tool import AsyncTool
from tools.results import Evidence, ResultStore
from tools.sql.empty_results import found_nothing, missed_filters
from tools.sql.errors import DatabaseUnavailable, QueryFailed, repairs_note
from tools.sql.result_text import to_markdown, without_rows
from tools.sql.schema.stored_values import StoredValues
from tools.sql.source import DataSource, QueryRun

_FENCED = re.compile(r"```(?:(?:postgres(?:ql)?|p?g?sql)\b)?(.*)```", re.DOTALL | re.IGNORECASE)


class _Arguments(BaseModel):
    query: str = Field(description="One PostgreSQL SELECT statement")


class QuerySqlDatabase(AsyncTool):
    """Runs a query, stores its whole result, and shows the model the start of it."""

    name: str = "query_sql_database"
    description: str = "Run one read-only PostgreSQL SELECT and get its rows."
    args_schema: ArgsSchema | None = _Arguments
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"

    source: DataSource
    results: ResultStore
    values: StoredValues
    max_rows: int
    approval_cost: float = math.inf

    async def _arun(self, query: str, config: RunnableConfig) -> tuple[str, dict[str, Any]]:
        approved = config.get("configurable", {}).get("approved")
        max_cost = math.inf if approved else self.approval_cost
        run = await self.source.run(_without_fence(query), max_cost)
        result, result_id = run.result, uuid4().hex
        await self.results.put(result_id, result)
        sends_rows = self.source.rights.send_rows_to_model
        parts = [
            *run.cautions,
            _row_security_note(run.row_security),
            to_markdown(result, self.max_rows) if sends_rows else without_rows(result),
            repairs_note(run.repairs),
            await self._why_nothing(run) if sends_rows and found_nothing(result) else "",
        ]
        evidence = Evidence(
            sources=run.tables,
            result_id=result_id,
            rows=len(result.rows),
            truncated=result.truncated,
            row_security=run.row_security,
        )
        return "\n\n".join(filter(None, parts)), evidence.model_dump(mode="json")

    async def _why_nothing(self, run: QueryRun) -> str:
        with suppress(DatabaseUnavailable, QueryFailed):  # the result stands without a hint
            known = (await self.source.schema(max_age=math.inf)).by_source
            tables = [known[name] for name in run.tables if name in known]
            filters = await self.source.text_filters(run.result.sql)
            return await missed_filters(filters, tables, self.values)
        return ""


def _without_fence(text: str) -> str:
    """The SQL, without a Markdown code fence around it."""
    fenced = _FENCED.fullmatch(text.strip())
    return (fenced[1] if fenced else text).strip()


def _row_security_note(names: Sequence[str]) -> str:
    """What the model is told along with the result."""
    if not names:
        return ""
    return (
        f"Caution: row security applies to {', '.join(names)}, so the database may have hidden "
        "some or all rows from this query. Counts and totals cover only the visible rows, and "
        "an empty result or a 0 does not show that there are none. Say so in your answer."
    )
