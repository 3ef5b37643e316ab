"""The ways in which a query ends without rows."""

from collections.abc import Sequence

from langchain_core.tools import ToolException

from tools.text import shorten

# SQLSTATEs. Every engine gives its errors these codes.
UNDEFINED_COLUMN, UNDEFINED_TABLE, SYNTAX_ERROR = "42703", "42P01", "42601"
INSUFFICIENT_PRIVILEGE, LOCK_NOT_AVAILABLE, QUERY_CANCELED = "42501", "55P03", "57014"
_NAMING = (UNDEFINED_COLUMN, UNDEFINED_TABLE)
_CONDITIONS = {
    UNDEFINED_COLUMN: "undefined_column",
    UNDEFINED_TABLE: "undefined_table",
    SYNTAX_ERROR: "syntax_error",
}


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
        condition: str | None = None,
    ) -> None:
        self.message, self.detail, self.hint = _clip(message), detail and _clip(detail), hint
        self.position = position  # in characters, from 1
        self.code = code  # the SQLSTATE
        self.condition = condition or _CONDITIONS.get(code or "")  # the SQLSTATE's name
        # Unlike the message, the reason never quotes a stored value.
        self.reason = " ".join(filter(None, [code, self.condition])) or "the query failed"
        lines = [self.message]
        if position and sql:
            rest = " ".join(sql[position - 1 : position + 59].split())
            # If the message names the place, an excerpt is left out: the model would copy it.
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
            condition=self.condition,
        )


class Refused(QueryFailed):
    """The guard kept the query from the database."""

    def __init__(self, reason: str, hint: str | None = None) -> None:
        super().__init__(f"Refused: {reason}.", hint=hint)
        self.reason = reason


class Costly(QueryFailed):
    """The query has not run, and needs someone's approval to."""

    REASON = "its estimated cost"  # how every `reason` starts

    def __init__(self, sql: str, cost: float) -> None:
        reason = f"{self.REASON}, {cost:,.0f}, needs approval"
        super().__init__(f"Not run: {reason}.", hint="Filter it or read less.")
        self.sql, self.cost, self.reason = sql, cost, reason


def repairs_note(repairs: Sequence[str]) -> str:
    """Tells the model which spellings were corrected, so that it uses them from then on."""
    names = ", ".join(list(dict.fromkeys(repairs))[:8])
    return f"(Corrected to: {names}.)" if names else ""


def _clip(text: str) -> str:
    # An error can quote a whole cell.
    return shorten(text, 1000, len)
