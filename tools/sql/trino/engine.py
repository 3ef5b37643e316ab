"""The Engine for a trino:// URL."""

import json
import math
from dataclasses import replace
from typing import Any

from config.access import Rights
from config.errors import SetupError
from config.settings import Settings
from tools.results import QueryResult
from tools.sql.common.catalog import CatalogCache
from tools.sql.common.limits import CATALOG_LIMITS, Limits
from tools.sql.common.source import GuardedSource
from tools.sql.common.url import parse_url, ssl_mode, tls_context
from tools.sql.schema.tables import Table
from tools.sql.schema.values.row_sample import RowSample
from tools.sql.source import DataSource, Dialect
from tools.sql.trino.catalog import load_catalog
from tools.sql.trino.client import TrinoClient
from tools.sql.trino.grammar import TRINO
from tools.sql.trino.sampling import row_sample

_EXAMPLE = "trino://USER:PASSWORD@HOST:8080/CATALOG/SCHEMA"
_OPTIONS = ("include", "access-token", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key")
_SSL_MODES = ("disabled", "required", "verify_ca", "verify_identity")
_NOTES = (
    "Types are strict: write DATE '2025-01-31' and INTERVAL '1' DAY, and CAST where types differ. "
    "Dividing integers drops the fraction. There is no ILIKE or ::, and GROUP BY cannot use an "
    'alias. Put a name that is not plain ASCII in "double quotes". A timestamp with time zone '
    "keeps its own zone, so apply AT TIME ZONE current_timezone() before taking its day or month."
)


class TrinoEngine:
    """The connections to one Trino cluster. Nothing connects until it is used.

    Raises SetupError for a malformed URL.
    """

    dialect = Dialect("Trino", _NOTES)
    grammar = TRINO

    def __init__(self, url: str, settings: Settings) -> None:
        parts = parse_url(url, _EXAMPLE, _OPTIONS, most_parts=2)
        wants_tls = parts.password or parts.port in (443, 8443) or set(parts.options) - {"include"}
        default = "verify_identity" if wants_tls else "disabled"
        mode = ssl_mode(parts, _SSL_MODES, default, with_tls="verify_identity")
        if (parts.password or "access-token" in parts.options) and mode == "disabled":
            raise SetupError(
                "Trino takes a password or a token only over TLS. Remove ssl-mode=disabled."
            )
        home = tuple(part.lower() for part in parts.path)
        listed = parts.options.get("include", "").lower().split(",")
        included = tuple(filter(None, map(str.strip, listed)))
        named = [*home, *(part for entry in included for part in entry.split("."))]
        if not TRINO.system_schemas.isdisjoint(named):
            raise SetupError("The URL names a system catalog or schema. Name one with your data.")
        # The URL's own catalog is read whole, unless `include` names some of its schemas.
        if home and not any(entry.partition(".")[0] == home[0] for entry in included):
            included = (home[0], *included)
        self.settings = settings
        self._client = TrinoClient(
            parts, None if mode == "disabled" else tls_context(parts, mode), settings
        )
        self.catalogs = CatalogCache(lambda: load_catalog(self._client, home, included))

    def source(self, rights: Rights) -> DataSource:
        return GuardedSource(self, rights)

    async def close(self) -> None:
        await self._client.close()

    async def fetch(self, sql: str, limits: Limits) -> QueryResult:
        return await self._client.fetch(sql, limits)

    async def rows_read(self, sql: str) -> float:
        limits = replace(CATALOG_LIMITS, seconds=self.settings.sql_timeout_seconds)
        plan = await self.fetch(f"EXPLAIN (TYPE LOGICAL, FORMAT JSON) {sql}", limits)
        return _rows_handled(json.loads(plan.rows[0][0] or "{}"))[0]

    async def row_sample(self, table: Table, limits: Limits) -> RowSample:
        return await row_sample(self, table, limits)

    async def ping(self) -> None:
        await self._client.ping()

    async def write_rights(self) -> str | None:
        """Always None: Trino does not tell a user what its access control would allow."""
        return None


def _rows_handled(step: dict[str, Any]) -> tuple[float, float]:
    """The rows that a plan's scans and joins handle, and the rows that come out of it."""
    below = [_rows_handled(child) for child in step.get("children", ())]
    estimates = (float(each["outputRowCount"]) for each in step.get("estimates", ()))
    known = [rows for rows in estimates if math.isfinite(rows)]  # NaN without statistics
    if not below:
        return (known[0], known[-1]) if known else (0, 0)
    inputs = [rows for _, rows in below]
    guess = math.prod(inputs) if step.get("name") == "CrossJoin" else max(inputs)
    rows = known[-1] if known else guess
    return sum(handled for handled, _ in below) + (rows if len(below) > 1 else 0), rows
