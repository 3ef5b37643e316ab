"""An embedded PostgreSQL, and the demo's sample database in it."""

import asyncio
import os
import pwd
import secrets
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.resources import files
from pathlib import Path

import psycopg2

from config.errors import SetupError
from docmind.embedded.private import PrivateServer
from docmind.embedded.process import (
    HOST,
    ServerCommand,
    exit_code,
    free_port,
    launch,
    start_failure,
)
from docmind.embedded.programs import Program, Report, install

POSTGRES = Program(
    "PostgreSQL",
    "postgresql-18",
    "postgresql 18.*",
    "set DATABASE_URL to a database of your own and run `docmind chat`",
)
_SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "max_connections": "300",
    "fsync": "off",  # the data does not outlive the command
    "dynamic_shared_memory_type": "mmap",  # a container's /dev/shm is small
}


@asynccontextmanager
async def sample_database(home: Path, report: Report) -> AsyncIterator[str]:
    """The URL of a new database that holds the sample, for a role that can only read it."""
    programs = await install(POSTGRES, home, report)
    report("Starting PostgreSQL with the sample data…")
    sample, password = files("docmind.sample"), secrets.token_hex(24)
    script = "".join((sample / name).read_text("utf-8") for name in ("sample.sql", "reader.sql"))
    script += f"ALTER ROLE docmind_reader PASSWORD '{password}';"
    async with Postgres(programs) as server:
        await asyncio.to_thread(server.execute, "CREATE DATABASE sample")
        await asyncio.to_thread(server.execute, script, "sample")
        yield f"postgresql://docmind_reader:{password}@{HOST}:{server.port}/sample"


class Postgres(PrivateServer):
    """A temporary PostgreSQL server with a random port and password."""

    program = POSTGRES

    def __init__(self, programs: Path) -> None:
        self.programs = programs
        self.port = free_port()
        self.password = secrets.token_hex(24)

    def url(self, database: str = "postgres") -> str:
        """The superuser's connection URL."""
        return f"postgresql://postgres:{self.password}@{HOST}:{self.port}/{database}"

    def execute(self, sql: str, database: str = "postgres") -> None:
        connection = psycopg2.connect(
            self.url(database), connect_timeout=10, client_encoding="utf8"
        )
        with closing(connection):
            connection.autocommit = True
            connection.cursor().execute(sql)

    async def answers(self) -> bool:
        try:
            await asyncio.to_thread(self.execute, "SELECT 1")
        except psycopg2.OperationalError:
            return False
        return True

    async def prepare(self) -> ServerCommand:
        data, password_file, account = self.folder / "data", self.folder / "password", _account()
        data.mkdir(mode=0o700)
        password_file.touch(mode=0o600)
        password_file.write_text(self.password)
        if account:
            os.chown(data, *account)
            os.chown(password_file, *account)
            self.folder.chmod(0o711)

        def job(name: str, *options: str) -> ServerCommand:
            command = (str(self.programs / name), "-D", str(data), *options)
            # To PostgreSQL, SIGTERM means waiting for every client to leave.
            return ServerCommand(command, self.folder, {}, account, signal.SIGINT, scratch=True)

        self.supervisor = launch(
            job(
                "initdb",
                *("--username=postgres", f"--pwfile={password_file}", "--auth=scram-sha-256"),
                *("--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
                *("--no-sync", "--no-instructions"),
            )
        )
        if await exit_code(self.supervisor):
            raise start_failure(POSTGRES, self.folder)
        settings = (f"--{name}={value}" for name, value in _SETTINGS.items())
        return job("postgres", f"--port={self.port}", *settings)


def _account() -> tuple[int, int] | None:
    """The user and group ids to run as under root, which PostgreSQL refuses. Otherwise None."""
    if os.geteuid() != 0:
        return None
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise SetupError(
            "PostgreSQL does not run as root, and this system has no user `nobody` to run it as. "
            "Run DocMind as an ordinary user."
        ) from None
    return nobody.pw_uid, nobody.pw_gid
