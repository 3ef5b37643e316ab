"""The ways in which a query ends without rows."""

from langchain_core.tools import ToolException
from psycopg2 import errorcodes

_NAMING = (errorcodes.UNDEFINED_COLUMN, errorcodes.UNDEFINED_TABLE)


class DatabaseUnavailable(ToolException):
    """No connection could be had. The message says what to check, and is fit for a chat."""


class RoleUnusable(DatabaseUnavailable):
    """Nothing runs for a profile whose role cannot be assumed."""

    def __init__(self, role: str) -> None:
        super().__init__(
            f'The database role "{role}" does not exist, or DocMind\'s login may not assume it. '
            "Correct `role` in docmind.toml, or GRANT that role to the login."
        )


class QueryFailed(ToolException):
    """The query was refused, or the database rejected it. The message is for the model."""

    def __init__(
        self,
        message: str,
        *,
        detail: str | None = None,
        hint: str | None = None,
        position: int | None = None,
        sql: str = "",
        code: str | None = None,
    ) -> None:
        self.message, self.detail, self.hint = _clip(message), detail and _clip(detail), hint
        self.position = position  # in characters, from 1
        self.code = code  # the SQLSTATE
        self.reason = _condition(code)  # unlike the message, it never quotes a stored value
        lines = [self.message]
        if position and sql:
            rest = " ".join(sql[position - 1 : position + 59].split())
            # Where the message names the place, a piece of the query only gets copied.
            at = "" if code in _NAMING else f", at: {rest or 'the end of the query'}"
            lines.append(f"POSITION: {position}{at}")
        if detail:
            lines.append(f"DETAIL: {self.detail}")
        if hint:
            lines.append(f"HINT: {_clip(hint)}")
        super().__init__("\n".join(lines))

    def with_hint(self, hint: str, sql: str) -> "QueryFailed":
        return QueryFailed(
            self.message,
            detail=self.detail,
            hint=hint,
            position=self.position,
            sql=sql,
            code=self.code,
        )


class Refused(QueryFailed):
    """The guard kept the query from the database."""

    def __init__(self, reason: str, hint: str | None = None) -> None:
        super().__init__(f"Refused: {reason}.", hint=hint)
        self.reason = reason


class Costly(QueryFailed):
    """The query has not run, and needs someone's approval to."""

    def __init__(self, sql: str, cost: float) -> None:
        reason = f"its estimated cost, {cost:,.0f}, needs approval"
        super().__init__(f"Not run: {reason}.", hint="Filter it or read less.")
        self.sql, self.cost, self.reason = sql, cost, reason


def _condition(code: str | None) -> str:
    if not code:
        return "the query failed"
    try:
        return f"{code} {errorcodes.lookup(code).lower()}"
    except KeyError:
        return code


def _clip(text: str) -> str:
    # An error can quote a whole cell.
    return text if len(text) <= 1000 else f"{text[:1000]}…"
