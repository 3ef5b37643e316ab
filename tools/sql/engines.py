"""Opens the engine that a database's URL names. Each is imported only when it is used."""

from typing import TYPE_CHECKING

from config.settings import Settings

if TYPE_CHECKING:
    from tools.sql.source import Engine


def check_url(url: str) -> None:
    """Raises ValueError, which says what is wrong with the URL without repeating it."""
    from tools.sql.postgres.connection.url import libpq_url

    libpq_url(url)


def open_engine(settings: Settings) -> "Engine":
    """The main database. Nothing connects to it until it is used."""
    from tools.sql.postgres.source import PostgresEngine

    return PostgresEngine(settings)
