"""The limits on one query, and the rows that fit within them."""

from dataclasses import dataclass

from tools.results import Cell
from tools.sql.errors import QUERY_CANCELED, QueryFailed


@dataclass(frozen=True)
class Limits:
    """How long a query may run, and how much of its result is kept."""

    seconds: float
    rows: int
    bytes: int

    def timed_out(self) -> QueryFailed:
        return QueryFailed(
            f"The query was cancelled at its timeout of {self.seconds:g} seconds.",
            hint="Filter it or read less.",
            code=QUERY_CANCELED,
        )


# For DocMind's own look-ups, which a short SQL_TIMEOUT_SECONDS or a low cap must not break.
CATALOG_LIMITS = Limits(60, 2_000_000, 500_000_000)


class Rows:
    """Collects whole rows until one does not fit."""

    def __init__(self, limits: Limits) -> None:
        self.kept: list[tuple[Cell, ...]] = []
        self.truncated = False
        self.bytes_left = limits.bytes
        self._most = limits.rows

    def add(self, row: tuple[Cell, ...]) -> bool:
        """Whether the row was kept."""
        self.bytes_left -= sum(len(cell.encode()) for cell in row if cell)
        self.truncated = self.truncated or self.bytes_left < 0 or len(self.kept) >= self._most
        if not self.truncated:
            self.kept.append(row)
        return not self.truncated
