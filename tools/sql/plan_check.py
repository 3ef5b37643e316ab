"""Checks that stored SQL, such as a verified query, would still run for a profile."""

from tools.sql.errors import QueryFailed
from tools.sql.schema import Schema
from tools.sql.source import DataSource

_MOST_REMEMBERED = 1000
_NAMES_AND_GRANTS = "42"  # the class of SQLSTATEs that hold until the schema changes


class PlanCheck:
    """Finds out whether SQL would run for a profile, and remembers it until the schema changes."""

    def __init__(self, source: DataSource) -> None:
        self._source = source
        self._schema: Schema | None = None
        self._known: dict[str, bool] = {}

    async def would_run(self, sql: str) -> bool:
        if (schema := await self._source.schema()) is not self._schema:
            self._schema, self._known = schema, {}
        known = self._known
        if sql in known:
            return known[sql]
        try:
            await self._source.estimate(await self._source.validate(sql))
            runs = True
        except QueryFailed as error:
            if error.code and not error.code.startswith(_NAMES_AND_GRANTS):
                return False  # such as a lock, which will pass
            runs = False
        if len(known) >= _MOST_REMEMBERED:
            del known[next(iter(known))]
        known[sql] = runs
        return runs
