"""Checks a PostgreSQL URL. No error here repeats it, since it may hold a password."""

import re

import psycopg2
from psycopg2.extensions import make_dsn, parse_dsn

from config.settings import Settings

# As libpq reads a URL: the user and password end at the first @, and may hold a question mark.
_URL = re.compile(r"(postgres(?:ql)?://(?:[^@/]*@)?[^?]*)\?(.*)", re.DOTALL)
_DRIVER = re.compile(r"^(?:jdbc:)?(postgres(?:ql)?)(?:\+\w+)?(?=://)")  # of JDBC and SQLAlchemy
# Other tools' parameters that only tune their own pools and caches, in lower case. None of them
# changes which data is read, or how the connection is secured.
_IGNORED = frozenset(
    {
        *("pgbouncer", "connection_limit", "pool_timeout", "socket_timeout"),  # Prisma
        *("statement_cache_size", "max_connection_lifetime", "max_idle_connection_lifetime"),
        *("supa", "pool_mode", "workaround", "uselibpqcompat"),  # Supabase, Vercel, node-postgres
        *("prepared_statement_cache_size", "prepare_threshold"),  # asyncpg, psycopg
        *("pool", "pool_size", "prepared_statements", "reconnect"),  # Rails, Ecto
        *("pool_max_conns", "pool_min_conns", "pool_max_conn_lifetime"),  # pgx
        *("pool_max_conn_idle_time", "default_query_exec_mode", "statement_cache_capacity"),
        *("preparethreshold", "applicationname", "rewritebatchedinserts", "tcpkeepalive"),  # JDBC
        *("connecttimeout", "sockettimeout", "logintimeout", "defaultrowfetchsize"),
    }
)
_SCHEMA_PARAMETERS = frozenset({"schema", "currentschema", "search_path"})
_MALFORMED = (
    "should look like postgresql://USER:PASSWORD@HOST:5432/NAME, "
    "with any @ / : or % in the password percent-encoded"
)


def main_dsn(settings: Settings) -> str:
    """The connection string of DATABASE_URL, or else of PG_HOST and the variables beside it."""
    if settings.database_url:
        return libpq_url(settings.database_url.get_secret_value())
    password = settings.pg_password.get_secret_value() if settings.pg_password else None
    return make_dsn(
        host=settings.pg_host,
        port=settings.pg_port,
        dbname=settings.pg_db,
        user=settings.pg_user,
        password=password,
    )


def libpq_url(url: str) -> str:
    """The URL as libpq accepts it. Raises ValueError, which says what is wrong with it."""
    text = _DRIVER.sub(r"\1", url)
    if (found := _URL.fullmatch(text)) and _is_valid(f"{found[1]}?dbname=any"):
        kept = _libpq_parameters(found[2])
        text = f"{found[1]}?{'&'.join(kept)}" if kept else found[1]
    if not _is_valid(text):
        raise ValueError(_MALFORMED)
    return text


def _libpq_parameters(query: str) -> list[str]:
    kept: list[str] = []
    for parameter in filter(None, query.split("&")):
        name, _, value = parameter.partition("=")
        is_schema = name.lower() in _SCHEMA_PARAMETERS
        if _is_valid(f"postgresql:///any?{parameter}"):
            kept.append(parameter)
        elif name.lower() in _IGNORED or (is_schema and value == "public"):
            continue
        elif is_schema:
            raise ValueError(
                f"has the parameter '{name}', which PostgreSQL's client does not know. Write "
                "options=-csearch_path%3DNAME instead, or set the role's search_path"
            )
        elif "@" in query or any("password=" in each for each in kept):
            # What looks like a parameter's name may be a piece of a password.
            raise ValueError(
                "has a parameter that PostgreSQL's client cannot read. Remove other tools' "
                "parameters, and percent-encode any @ / ? & = or % within a value"
            )
        elif _is_valid(f"postgresql:///any?{name}=1"):
            raise ValueError(f"needs a value for '{name}', with any = or % percent-encoded")
        else:
            raise ValueError(
                f"has the parameter '{name}', which PostgreSQL's client does not know. "
                "Correct or remove it"
            )
    return kept


def _is_valid(url: str) -> bool:
    try:
        parts = parse_dsn(url)
    except (psycopg2.Error, UnicodeError):
        return False
    ports = str(parts.get("port", "")).replace(",", "")
    # An unescaped @ or / in a password spills into the host or port, which errors would quote.
    return bool(parts) and "@" not in parts.get("host", "")[1:] and (not ports or ports.isdecimal())
