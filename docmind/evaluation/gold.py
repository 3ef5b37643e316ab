"""Runs gold queries, by the same guarded read-only path as the model's."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import postgast

from docmind.evaluation.cases import CaseTurn
from tools.results import Cell, QueryResult
from tools.sql.errors import QueryFailed
from tools.sql.source import DataSource

_ORDER_BY = re.compile(r"\border\s+by\b", re.IGNORECASE)


class BrokenGold(Exception):
    """A gold query cannot be used, so its case is reported as broken and is not scored."""


class Gold(NamedTuple):
    """The result of a gold query, to compare an answer with."""

    result: QueryResult
    ranks: list[int] | None  # when order matters: each row's, the same for rows that tie


@dataclass(frozen=True)
class GoldRunner:
    """Runs an evaluation's own queries on a data source."""

    source: DataSource

    async def run(self, sql: str) -> QueryResult:
        return await self.source.execute(await self.source.validate(sql.strip()))

    async def gold(self, turn: CaseTurn) -> list[Gold]:
        found = []
        for number, sql in enumerate(turn.gold if turn.judged else [], 1):
            try:
                result = await self.run(sql)
            except QueryFailed as error:
                raise BrokenGold(f"gold query {number} failed: {error.message}") from None
            if result.truncated:
                raise BrokenGold(
                    f"gold query {number} returns more than is fetched. "
                    "Narrow it, or raise SQL_MAX_ROWS or SQL_MAX_BYTES."
                )
            found.append(Gold(result, await self._ranks(result) if turn.ordered else None))
        return found

    async def _ranks(self, gold: QueryResult) -> list[int]:
        """Finds ties, even on a key that is not selected, by breaking them both ways.

        A run of tied rows ends wherever both orders have given the same rows so far.
        """
        strict = list(range(len(gold.rows)))
        if not _ORDER_BY.search(gold.sql):
            return [0] * len(strict)
        try:
            probes = [_ties_broken(gold, way, self.source.dialect.name) for way in ("ASC", "DESC")]
            up, down = [await self.run(sql) for sql in probes]
        except (QueryFailed, postgast.PgQueryError, ValueError):  # such as json, which has no order
            return strict
        if not len(up.rows) == len(down.rows) == len(strict):
            return strict
        ranks: list[int] = []
        apart: Counter[tuple[Cell, ...]] = Counter()
        for one, other in zip(up.rows, down.rows, strict=True):
            ranks.append(ranks[-1] if apart else len(ranks))
            for row, change in ((one, 1), (other, -1)):
                apart[row] += change
                if not apart[row]:
                    del apart[row]
        return ranks


def _ties_broken(gold: QueryResult, way: str, dialect: str) -> str:
    keys = ", ".join(f"{n} {way}" for n in range(1, len(gold.columns) + 1))
    if dialect != "PostgreSQL":
        return _ordered_also_by(
            gold.sql, keys, "mysql" if dialect == "MariaDB" else dialect.lower()
        )
    tree = postgast.parse(gold.sql)
    select = tree.stmts[0].stmt.select_stmt
    if not select.sort_clause or select.HasField("limit_offset"):
        raise ValueError("its ties cannot be found this way")
    extra = postgast.parse(f"SELECT ORDER BY {keys}").stmts[0].stmt.select_stmt
    select.sort_clause.extend(extra.sort_clause)
    return postgast.deparse(tree)


def _ordered_also_by(sql: str, keys: str, dialect: str) -> str:
    import sqlglot

    try:
        query = sqlglot.parse_one(sql, dialect=dialect)
    except sqlglot.errors.SqlglotError as error:
        raise ValueError("it cannot be parsed") from error
    if not (isinstance(query, sqlglot.exp.Query) and query.args.get("order")) or query.args.get(
        "offset"
    ):
        raise ValueError("its ties cannot be found this way")
    return query.order_by(keys, dialect=dialect).sql(dialect)
