"""Says whether an alert's condition holds on a result."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zoneinfo import ZoneInfo

from langchain_core.tools import ToolException

from config.access import Rights
from config.messages import Language, Message
from tools.analysis.anomalies.unusual import Assessment, check_unusual
from tools.results import Column, QueryResult
from tools.sql.duckdb.runtime import DuckDB
from tools.sql.duckdb.stored import UnreadableFile
from tools.sql.errors import QueryFailed
from tools.text import code

UNUSUAL = re.compile(r"""unusual(?:\s*\(\s*["']?(.*?)["']?\s*\))?""", re.IGNORECASE)
_ROW_NUMBER = Column(name="docmind_row", kind="number")
_TRUTH = {"t": True, "true": True, "f": False, "false": False, None: None}

_NO_ROWS = Message("The query returned no rows.")
_NULL = Message("The condition is NULL, because a value is missing.")
_CUT_OFF = Message("The query has more than {rows:,} rows, and the others cannot be read.")
_NOT_TRUE_OR_FALSE = Message("The condition must be true or false, such as `signups < 50`.")
_NO_SUCH_NUMBER = Message("The result has no number column {name}.")
_TOO_SHORT = Message("The series has too little history to tell what is usual.")
_NO_LATEST = Message("The series has no value for its latest complete period.")


class ConditionResult(NamedTuple):
    """Whether a condition holds. `holds` is None if that cannot be told, and `why` says why."""

    holds: bool | None
    why: str = ""
    rows: tuple[int, ...] = ()  # those for which it is true, if it is judged row by row
    assessment: Assessment | None = None  # for the condition `unusual`


def is_empty(result: QueryResult) -> bool:
    """Whether there are truly no rows, and not only none among those that were read."""
    return not (result.rows or result.truncated or result.lineage.cut_off)


@dataclass(frozen=True)
class Conditions:
    """Evaluates conditions in the locked-down DuckDB, where the result is the only table."""

    duckdb: DuckDB
    rights: Rights

    async def judge(
        self, condition: str, result: QueryResult, language: Language
    ) -> ConditionResult:
        """A condition holds if it is true for any row, or as an aggregate of all the rows.

        Raises ToolException if the condition does not fit the result's columns.
        """
        if cut_off := result.lineage.cut_off:  # it was computed from only a part of some rows
            return ConditionResult(None, _CUT_OFF(language, rows=min(cut_off.values())))
        is_column = any(each.name.lower() == condition.lower() for each in result.columns)
        if not is_column and (unusual := UNUSUAL.fullmatch(condition)):
            return self._unusual(result, unusual[1], language)
        answers = await self._evaluate(condition, result)
        if any(row[0] not in _TRUTH for row in answers.rows):
            raise ToolException(_NOT_TRUE_OR_FALSE(language))
        truths = [_TRUTH[row[0]] for row in answers.rows]
        by_row = len(answers.columns) > 1
        if by_row and (true := [row for row in answers.rows if _TRUTH[row[0]]]):
            return ConditionResult(True, rows=tuple(sorted(int(row[-1] or 0) for row in true)))
        if result.truncated or answers.truncated:
            return ConditionResult(None, _CUT_OFF(language, rows=len(result.rows)))
        if any(truths):
            return ConditionResult(True)
        if not truths or None in truths:
            return ConditionResult(None, (_NULL if result.rows else _NO_ROWS)(language))
        return ConditionResult(False)

    async def _evaluate(self, condition: str, result: QueryResult) -> QueryResult:
        """Each row's truth value and number, or the one truth value of an aggregate."""
        numbered = result.model_copy(
            update={
                "columns": (*result.columns, _ROW_NUMBER),
                "rows": tuple((*row, str(number)) for number, row in enumerate(result.rows)),
            }
        )
        with TemporaryDirectory(prefix="docmind-") as folder:
            try:
                table = await self.duckdb.load_result(numbered, "result", Path(folder))
            except (UnreadableFile, OSError) as error:
                raise ToolException(f"The rows could not be loaded: {error}") from None
            source = self.duckdb.source([table], self.rights)
            with suppress(QueryFailed):  # an aggregate cannot be selected beside a row's number
                sql = f"SELECT ({condition}\n), {_ROW_NUMBER.name} FROM result"
                return await source.execute(await source.validate(sql))
            return await source.execute(
                await source.validate(f"SELECT ({condition}\n) FROM result")
            )

    def _unusual(
        self, result: QueryResult, name: str | None, language: Language
    ) -> ConditionResult:
        if name:
            numbers = {n: each for n, each in enumerate(result.columns) if each.kind == "number"}
            others = {n for n, each in numbers.items() if each.name.lower() != name.lower()}
            if len(others) == len(numbers):
                raise ToolException(_NO_SUCH_NUMBER(language, name=code(name)))
            kept = [n for n in range(len(result.columns)) if n not in others]
            result = result.model_copy(
                update={
                    "columns": tuple(result.columns[n] for n in kept),
                    "rows": tuple(tuple(row[n] for n in kept) for row in result.rows),
                }
            )
        now = datetime.now(ZoneInfo(self.duckdb.settings.file.timezone))
        found = check_unusual(result, now)
        if found.outcome in ("usual", "unusual"):
            return ConditionResult(found.outcome == "unusual", assessment=found)
        why = _NO_LATEST if found.outcome == "no_recent_data" else _TOO_SHORT
        return ConditionResult(None, why(language))
