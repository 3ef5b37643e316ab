"""Opens the engine that each source's URL names. An engine is imported only when it is used."""

import asyncio
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast
from urllib.parse import unquote

from config.access import MAIN_SOURCE, Rights
from config.errors import SetupError
from config.settings import Settings
from config.sources import is_folder
from config.values import user_path

if TYPE_CHECKING:
    from tools.sql.dbt.project import DbtProject
    from tools.sql.dbt.source import DbtSource
    from tools.sql.duckdb.runtime import DuckDB
    from tools.sql.source import DataSource, Engine
    from tools.sql.sources import Sources

Kind = Literal["postgresql", "mysql", "trino", "folder"]

# SQLAlchemy adds a driver after a plus sign, and JDBC puts its own name first.
_SCHEME = re.compile(r"jdbc:([a-z][a-z0-9]*):|([a-z][a-z0-9-]*)(?:\+[\w-]+)?://", re.IGNORECASE)
_KINDS: dict[str, Kind] = {
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "mysql": "mysql",
    "mariadb": "mysql",
    "trino": "trino",
    "file": "folder",
}
_SUPPORTED = "DocMind reads postgresql://, mysql://, mariadb://, trino:// and folders of data files"
_THROUGH_TRINO = "Reach any other engine through Trino: see docs/sources.md"


def kind_of(url: str) -> Kind:
    """Raises ValueError for the URL of an engine that DocMind does not have."""
    if not (found := _SCHEME.match(url)):
        return "folder" if is_folder(url) else "postgresql"  # which also takes KEY=VALUE pairs
    scheme = (found[1] or found[2]).lower()
    if scheme not in _KINDS:
        raise ValueError(f"{scheme} is not supported. {_SUPPORTED}. {_THROUGH_TRINO}")
    return _KINDS[scheme]


def check_url(url: str) -> None:
    """Raises ValueError, which says what is wrong with the URL without repeating it."""
    kind = kind_of(url)
    if kind == "folder" and _folder(url).is_file():
        raise ValueError(f"names a file, not a folder. {_SUPPORTED}. {_THROUGH_TRINO}")
    if kind == "postgresql":
        from tools.sql.postgres.connection.url import libpq_url

        try:
            libpq_url(url)
        except ValueError as error:
            if _SCHEME.match(url) or "=" in url:
                raise
            raise ValueError(f"is no folder that exists, and a URL {error}") from None


class Engines:
    """The engine of every source, which all profiles share. Nothing connects until it is used.

    Raises SetupError for a URL that its engine cannot read.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._kinds: dict[str, Kind] = {}
        self.by_name: dict[str, Engine] = {}
        self._wholes: dict[str, DataSource] = {}
        for name, url in settings.source_urls.items():
            self._kinds[name] = kind_of(url) if url else "postgresql"
            try:
                self.by_name[name] = self._open(name, url)
            except SetupError as error:
                place = "DATABASE_URL" if name == MAIN_SOURCE else f"sources.{name}"
                raise SetupError(f"{place}: {error}") from None

    @cached_property
    def duckdb(self) -> "DuckDB":
        """The child processes that all folders and threads share."""
        from tools.sql.duckdb.runtime import DuckDB

        return DuckDB(self._settings)

    @cached_property
    def dbt_projects(self) -> dict[str, "DbtProject"]:
        """By the name of the source. Nothing is read until it is used or watched."""
        file = self._settings.file
        paths = {name: each.dbt_manifest for name, each in file.sources.items()}
        paths[MAIN_SOURCE] = paths.get(MAIN_SOURCE) or file.dbt_manifest
        if not (given := {name: path for name in self.by_name if (path := paths.get(name))}):
            return {}
        from tools.sql.dbt.project import DbtProject

        return {name: DbtProject(path) for name, path in given.items()}

    def sources(self, rights: Rights) -> "Sources":
        """The sources that the rights allow, each narrowed by its own part of them."""
        from tools.sql.sources import NamedSource, Sources

        names = [name for name in self.by_name if name in rights.sources]
        with_roles = {name for name in names if self._kinds[name] == "postgresql"}
        databases = {}
        for name in names:
            its_rights = rights.within(name)
            # A role is for the PostgreSQL sources. If there is none, the engine refuses it.
            if with_roles and name not in with_roles:
                its_rights = its_rights.model_copy(update={"role": None})
            listed = self._settings.file.sources.get(name)
            description = listed.description if listed else ""
            source = self.by_name[name].source(its_rights)
            dbt = self._with_dbt(name, source) if name in self.dbt_projects else None
            databases[name] = NamedSource(name, cast("DataSource", dbt or source), description, dbt)
        return Sources(rights, databases)

    def unrestricted(self) -> "Sources":
        """Every source, whole, for the operator's checks. No question is answered from these."""
        return self.sources(Rights(sources=tuple(self.by_name)))

    async def close(self) -> None:
        await asyncio.gather(*(engine.close() for engine in self.by_name.values()))
        if "duckdb" in vars(self):
            await self.duckdb.close()

    def _with_dbt(self, name: str, source: "DataSource") -> "DbtSource":
        from tools.sql.dbt.source import DbtSource

        is_narrowed = source.rights.has_table_rules or source.rights.role
        if is_narrowed and name not in self._wholes:
            self._wholes[name] = self.by_name[name].source(Rights())
        whole = self._wholes[name] if is_narrowed else None
        return DbtSource(source, self.dbt_projects[name], whole)

    def _open(self, name: str, url: str) -> "Engine":
        kind = self._kinds[name]
        if kind == "mysql":
            from tools.sql.mysql.engine import MySQLEngine

            return MySQLEngine(url.removeprefix("jdbc:"), self._settings)
        if kind == "trino":
            from tools.sql.trino.engine import TrinoEngine

            return TrinoEngine(url.removeprefix("jdbc:"), self._settings)
        if kind == "folder":
            from tools.sql.duckdb.folder.engine import FolderEngine

            return FolderEngine(self.duckdb, _folder(url))
        from tools.sql.postgres.source import PostgresEngine

        return PostgresEngine(self._settings, None if name == MAIN_SOURCE else url)


def _folder(url: str) -> Path:
    return user_path(Path(unquote(url[len("file://") :]) if _SCHEME.match(url) else url))
