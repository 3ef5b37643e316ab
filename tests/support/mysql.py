"""A real MySQL server for tests and benchmarks.

All of a run's xdist workers share one server. To test another one, such as MariaDB, set
DOCMIND_TEST_MYSQL_URL to the root account of a server that holds nothing of value.
"""

import asyncio
import os
import secrets
import shutil
import tempfile
from contextlib import asynccontextmanager, closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pymysql
import pytest
from pymysql.constants import CLIENT

from docmind.embedded.private import PrivateServer
from docmind.embedded.process import HOST, LEASE, ServerCommand, free_port
from docmind.embedded.programs import Program
from tests.support.servers import Killable, installed, outside_a_loop
from tools.locks import lock, locked

MYSQL = Program("MySQL", "mysql-9", "mysql-server 9.*", "set DOCMIND_TEST_MYSQL_URL")
_OPTIONS = (
    *(["--user=root"] if os.geteuid() == 0 else []),
    "--innodb-redo-log-capacity=8M",
    "--innodb-buffer-pool-size=64M",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=OFF",
    "--innodb-use-native-aio=OFF",
    "--skip-log-bin",
    "--performance-schema=OFF",
)


class Admin:
    """Runs SQL as root, past every layer."""

    def __init__(self, url):
        self._url = urlsplit(url)

    def url(self, database="", login=None):
        """For root, or for a login given as "user:password"."""
        own, _, address = self._url.netloc.rpartition("@")
        return f"mysql://{login or own}@{address}/{database}"

    def connect(self, database=None, login=None):
        user, _, password = (login or self._url.netloc.rpartition("@")[0]).partition(":")
        return pymysql.connect(
            host=self._url.hostname,
            port=self._url.port,
            user=user,
            password=unquote(password),
            database=database,
            autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
        )

    def execute(self, sql, database=None):
        """The rows of the last statement."""
        with closing(self.connect(database)) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            while cursor.nextset():
                pass
            return list(cursor.fetchall())

    def create_database(self, sql=""):
        """The name of a new database in which the SQL has run."""
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} CHARACTER SET utf8mb4; USE {name}; {sql}".strip())
        return name

    def create_login(self, *grants):
        """The "user:password" of a new account with grants such as "SELECT ON shop.*"."""
        user, password = f"user_{secrets.token_hex(4)}", secrets.token_hex(12)
        statements = [f"CREATE USER {user} IDENTIFIED BY '{password}'"]
        self.execute(";".join(statements + [f"GRANT {grant} TO {user}" for grant in grants]))
        return f"{user}:{password}"

    @property
    def is_mariadb(self):
        return "MariaDB" in self.execute("SELECT version()")[0][0]


class MySQLServer(Killable, PrivateServer):
    program = MYSQL

    def __init__(self, programs):
        self.programs, self.port, self.password = programs, free_port(), secrets.token_hex(24)
        self.url = f"mysql://root:{self.password}@{HOST}:{self.port}/"

    async def prepare(self):
        await asyncio.to_thread(shutil.copytree, await self._empty_data(), self.folder / "data")
        start = self.folder / "start.sql"
        start.write_text(f"ALTER USER root@localhost IDENTIFIED BY '{self.password}';\n")
        command = (
            *self._command(self.folder / "data"),
            *(f"--bind-address={HOST}", f"--port={self.port}", "--mysqlx=OFF"),
            *(f"--socket={self.folder}/socket", f"--init-file={start}"),
            "--secure-file-priv=",  # so that only DocMind stands between a query and a file
        )
        return ServerCommand(command, self.folder, scratch=True)

    async def answers(self):
        try:
            await asyncio.to_thread(Admin(self.url).execute, "SELECT 1")
        except pymysql.OperationalError:
            return False
        return True

    def _command(self, data):
        return self.programs / "mysqld", "--no-defaults", f"--datadir={data}", *_OPTIONS

    async def _empty_data(self):
        """A data folder to copy, because initialising one takes far longer than starting."""
        data = self.programs.parent / "empty-data"
        async with locked(data.with_suffix(".lock")):
            if not data.exists():
                with tempfile.TemporaryDirectory(dir=data.parent) as scratch:
                    process = await asyncio.create_subprocess_exec(
                        *self._command(f"{scratch}/data"),
                        "--initialize-insecure",
                        stderr=asyncio.subprocess.PIPE,
                    )
                    _, log = await process.communicate()
                    assert process.returncode == 0, log.decode()
                    Path(scratch, "data").rename(data)
        return data


@asynccontextmanager
async def private_mysql():
    """A server that a test may stop and start."""
    async with MySQLServer(await installed(MYSQL)) as server:
        yield server


@asynccontextmanager
async def shared_url(server, notes):
    """The URL of the one server of its kind in this run, which ends when its last user leaves.

    `server` is started unless another worker has left word, in the folder `notes`, of its own.
    """
    note = notes / f"{server.program.folder}.txt"
    async with locked(note.with_suffix(".lock")):
        folder, url = note.read_text().splitlines() if note.exists() else (None, None)
        # The lease is taken and released under the note's lock, and the last user removes the note.
        if folder:
            lease = await lock(Path(folder, LEASE), shared=True)
        else:
            await server.__aenter__()
            lease, url = server._lease, server.url
            note.write_text(f"{server.folder}\n{url}")
        user = notes / f"{server.program.folder}.{os.getpid()}.user"
        user.touch()
    try:
        yield url
    finally:
        async with locked(note.with_suffix(".lock")):
            user.unlink()
            if not any(notes.glob(f"{server.program.folder}.*.user")):
                note.unlink()
            lease.close()


def run_folder(tmp_path_factory):
    """A folder that all workers of this run see."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@asynccontextmanager
async def mysql_admin(notes):
    if url := os.environ.get("DOCMIND_TEST_MYSQL_URL"):
        yield Admin(url)
    else:
        async with shared_url(MySQLServer(await installed(MYSQL)), notes) as url:
            yield Admin(url)


@pytest.fixture(scope="session")
def mysql(tmp_path_factory):
    with outside_a_loop(mysql_admin(run_folder(tmp_path_factory))) as admin:
        yield admin
