"""The tool with which the model queries the database."""

import asyncio
import math
from contextlib import suppress
from typing import Any, Literal
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ArgsSchema
from pydantic import BaseModel, Field

from tools.async_tool import AsyncTool
from tools.results import Evidence, QueryResult, ResultStore
from tools.sql.advice import advise
from tools.sql.catalog import Catalog, Snapshot
from tools.sql.cautions import caution
from tools.sql.database import Database
from tools.sql.dialect import translate
from tools.sql.discretion import discreet, without_rows
from tools.sql.errors import Costly, DatabaseUnavailable, QueryFailed
from tools.sql.filters import found_nothing, missed_filters
from tools.sql.guard import Vetted, vet
from tools.sql.markdown import to_markdown
from tools.sql.repair import REPAIRABLE, repair, without_fence
from tools.sql.row_security import restricted_names, row_security_note
from tools.sql.tokens import Repair
from tools.sql.values import StoredValues

_MOST_REPAIRS = 100  # each mends one place, at the cost of a query that fails before it runs


class _Arguments(BaseModel):
    query: str = Field(description="One PostgreSQL SELECT statement")


class QuerySqlDatabase(AsyncTool):
    name: str = "query_sql_database"
    description: str = "Run one read-only PostgreSQL SELECT and get its rows."
    args_schema: ArgsSchema | None = _Arguments
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"

    database: Database
    catalog: Catalog
    results: ResultStore
    values: StoredValues
    approval_cost: float = math.inf

    async def _arun(self, query: str, config: RunnableConfig) -> tuple[str, dict[str, Any]]:
        approved = config.get("configurable", {}).get("approved")
        most_cost = math.inf if approved else self.approval_cost
        vetted, result, corrected = await self._query(without_fence(query), most_cost)
        restricted = await restricted_names(vetted.reads, self.database)
        result_id = uuid4().hex
        await self.results.put(result_id, result)
        sends_rows = self.catalog.rights.send_rows_to_model
        table = (
            to_markdown(result, self.database.limits.rows) if sends_rows else without_rows(result)
        )
        parts = [row_security_note(restricted), table, _told(corrected)]
        with suppress(DatabaseUnavailable, QueryFailed):  # the result stands without a hint
            snapshot = await self.catalog.snapshot(max_age=math.inf)
            parts.insert(0, caution(vetted.statement, snapshot))
            if sends_rows and found_nothing(result):
                parts.append(await missed_filters(vetted.statement, snapshot, self.values))
        evidence = Evidence(
            sources=vetted.sources,
            result_id=result_id,
            rows=len(result.rows),
            truncated=result.truncated,
            row_security=restricted,
        )
        return "\n\n".join(filter(None, parts)), evidence.model_dump(mode="json")

    async def _query(self, sql: str, most_cost: float) -> tuple[Vetted, QueryResult, list[str]]:
        """Runs the query, correcting it until it works. Each version is vetted anew."""
        corrected: list[str] = []
        tried = {sql}
        while True:
            try:
                vetted = await vet(sql, self.catalog)
                result = await self.database.query(vetted.statement.sql, most_cost)
            except Costly as error:
                raise Costly(sql, error.cost) from None  # as it would be shown with its result
            except QueryFailed as error:
                if not error.code:
                    raise
                mended = None
                if error.code in REPAIRABLE and len(corrected) < _MOST_REPAIRS:
                    # The name may be newer than the cached schema.
                    snapshot = await (
                        self.catalog.snapshot() if corrected else self.catalog.snapshot(max_age=0)
                    )
                    mended = await asyncio.to_thread(_mended, sql, error, snapshot)
                if not mended or mended.sql in tried:
                    raise await self._explained(sql, error, corrected) from None
                sql = mended.sql
                tried.add(sql)
                corrected.append(mended.name)
            else:  # as it was written, semicolon and all
                return vetted, result.model_copy(update={"sql": sql}), corrected

    async def _explained(self, sql: str, error: QueryFailed, corrected: list[str]) -> QueryFailed:
        error = discreet(error, sql, self.catalog)
        advice = await asyncio.to_thread(advise, sql, error, await self.catalog.snapshot())
        hint = " ".join(filter(None, [error.hint, advice, _told(corrected)]))
        return error.with_hint(hint, sql)


def _mended(sql: str, error: QueryFailed, snapshot: Snapshot) -> Repair | None:
    return repair(sql, error, snapshot) or translate(sql, error)


def _told(corrected: list[str]) -> str:
    names = ", ".join(list(dict.fromkeys(corrected))[:8])
    return f"(Corrected to: {names}.)" if names else ""
