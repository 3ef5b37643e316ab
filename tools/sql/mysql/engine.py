"""The Engine for a mysql:// or mariadb:// URL."""

import re
from dataclasses import replace
from typing import Any

from config.access import Rights
from config.errors import SetupError
from config.settings import Settings
from tools.results import QueryResult
from tools.sql.common.catalog import CatalogCache
from tools.sql.common.limits import CATALOG_LIMITS, Limits
from tools.sql.common.source import GuardedSource
from tools.sql.common.url import Url, parse_url, ssl_mode, tls_context
from tools.sql.errors import QueryFailed
from tools.sql.mysql.catalog import load_catalog
from tools.sql.mysql.errors import CANNOT_EXPLAIN_VIEW
from tools.sql.mysql.grammar import MYSQL
from tools.sql.mysql.plans import has_hash_join, rows_handled
from tools.sql.mysql.pool import Pool
from tools.sql.mysql.sampling import row_sample
from tools.sql.schema.tables import Table
from tools.sql.schema.values.row_sample import RowSample
from tools.sql.source import DataSource, Dialect

_EXAMPLE = "mysql://USER:PASSWORD@HOST:3306/DATABASE"
_OPTIONS = ("ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket")
_SSL_MODES = ("disabled", "preferred", "required", "verify_ca", "verify_identity")
_READING = {"SELECT", "SHOW VIEW", "SHOW DATABASES", "SHOW_ROUTINE", "USAGE", "EXECUTE"}
_NOTES = (
    "Quote names with `backticks` and text with 'single quotes'. Join text with CONCAT, not ||. "
    "There is no FULL JOIN, ILIKE, FILTER, NULLS LAST, DATE_TRUNC or ::; use DATE_FORMAT and CAST. "
    "Subtract dates with DATEDIFF or TIMESTAMPDIFF, never with a minus sign. "
    "Division keeps only four more decimals, so write a * 1e0 / b for a ratio."
)


class MySQLEngine:
    """The connections to one MySQL or MariaDB server. Nothing connects until it is used.

    Raises SetupError for a malformed URL.
    """

    grammar = MYSQL

    def __init__(self, url: str, settings: Settings) -> None:
        parts = parse_url(url, _EXAMPLE, _OPTIONS, most_parts=1)
        database = parts.path[0] if parts.path else None
        if database and database.lower() in MYSQL.system_schemas:
            raise SetupError(f"The URL names MySQL's own database {database}. Name one of yours.")
        self.dialect = Dialect("MariaDB" if url.lower().startswith("mariadb") else "MySQL", _NOTES)
        self.settings = settings
        self._pool = Pool({**_arguments(parts), "database": database}, settings)
        self.catalogs = CatalogCache(
            lambda: load_catalog(self._pool, database, settings.file.timezone)
        )

    def source(self, rights: Rights) -> DataSource:
        return GuardedSource(self, rights)

    async def close(self) -> None:
        await self._pool.close()

    async def fetch(self, sql: str, limits: Limits) -> QueryResult:
        return await self._pool.fetch(sql, limits)

    async def rows_read(self, sql: str) -> float:
        limits = replace(CATALOG_LIMITS, seconds=self.settings.sql_timeout_seconds)
        try:
            plan = await self.fetch(f"EXPLAIN FORMAT=TRADITIONAL {sql}", limits)
        except QueryFailed as error:
            # An account that may read a view but not its tables can run it and cannot plan it.
            if error.message.endswith(f"(error {CANNOT_EXPLAIN_VIEW})"):
                return 0
            raise
        keyed = False
        if has_hash_join(plan):
            tree = await self.fetch(f"EXPLAIN FORMAT=TREE {sql}", limits)
            keyed = "(no condition)" not in (tree.rows[0][0] or "")
        return rows_handled(plan, keyed)

    async def row_sample(self, table: Table, limits: Limits) -> RowSample:
        return await row_sample(self, table, limits)

    async def ping(self) -> None:
        await self._pool.ping()

    async def write_rights(self) -> str | None:
        rights: set[str] = set()
        for (grant,) in (await self.fetch("SHOW GRANTS", CATALOG_LIMITS)).rows:
            if found := re.match(r"GRANT (.+?) ON ", re.sub(r" \(.*?\)", "", grant or "")):
                rights.update(found[1].replace(", ", ",").split(","))
        if not (more := sorted(rights - _READING)):
            return None
        telling = [
            each for each in ("ALL PRIVILEGES", "INSERT", "UPDATE", "DELETE") if each in more
        ]
        return f"it has been granted {', '.join((telling or more)[:4])}"


def _arguments(url: Url) -> dict[str, Any]:
    arguments: dict[str, Any] = {
        "host": url.host,
        "port": url.port or 3306,
        "unix_socket": url.options.get("socket"),
        "user": url.user,
        "password": url.password.encode(),  # PyMySQL would encode text as Latin-1
    }
    has_files = "ssl-ca" in url.options or "ssl-cert" in url.options
    default = "verify_ca" if "ssl-ca" in url.options else "preferred"
    mode = ssl_mode(url, _SSL_MODES, default, with_tls="required")
    if mode == "disabled":
        arguments["ssl_disabled"] = True
    elif mode != "preferred" or has_files:
        arguments["ssl"] = tls_context(url, "required" if mode == "preferred" else mode)
    return arguments
