"""The value of DATABASE_URL. No error here repeats it, since it may hold a password."""

from typing import Annotated

import psycopg2
from psycopg2.extensions import parse_dsn
from pydantic import AfterValidator, SecretStr


def _database_url(url: SecretStr) -> SecretStr:
    try:
        parts = parse_dsn(url.get_secret_value())
    except psycopg2.Error:
        parts = {}
    ports = str(parts.get("port", "")).replace(",", "")
    # An unescaped @ or / in a password spills into the host or port, which errors would quote.
    if not parts or "@" in parts.get("host", "")[1:] or (ports and not ports.isdecimal()):
        raise ValueError(
            "should look like postgresql://USER:PASSWORD@HOST:5432/NAME, "
            "with any @ / : or % in the password percent-encoded"
        )
    return url


DatabaseUrl = Annotated[SecretStr, AfterValidator(_database_url)]
