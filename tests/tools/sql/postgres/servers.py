"""Other set-ups than one current PostgreSQL: an old version, a standby and PgBouncer."""

import asyncio
import os
import pwd
import shutil
import signal
from dataclasses import replace

import psycopg2

from docmind.embedded.postgres import POSTGRES
from docmind.embedded.private import PrivateServer
from docmind.embedded.process import HOST, ServerCommand, exit_code, free_port, launch
from tests.support.servers import PostgresServer, installed

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")


def _account():
    """Neither program runs as root."""
    nobody = pwd.getpwnam("nobody")
    return None if os.geteuid() else (nobody.pw_uid, nobody.pw_gid)


class _Filled(PostgresServer):
    """A server whose data folder is made by a command of the test's choice."""

    def __init__(self, programs, *command):
        super().__init__(programs)
        self._command = command

    async def prepare(self):
        data, account = self.folder / "data", _account()
        data.mkdir(mode=0o700)
        if account:
            os.chown(data, *account)
            self.folder.chmod(0o711)

        def job(name, *options):
            command = (str(self.programs / name), "-D", str(data), *options)
            return ServerCommand(command, self.folder, {}, account, signal.SIGINT, scratch=True)

        assert not await exit_code(launch(job(*self._command)))
        return job(
            *("postgres", f"--port={self.port}", f"--listen_addresses={HOST}", "--fsync=off"),
            *("--unix_socket_directories=", "--max_connections=300"),
            "--max_standby_streaming_delay=0",
        )


async def old_postgres(version):
    program = replace(POSTGRES, folder=f"postgresql-{version}", spec=f"postgresql {version}.*")
    options = ("--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
    return _Filled(await installed(program), "initdb", *options)


def standby_of(primary):
    options = ("--write-recovery-conf", "--checkpoint=fast", "--no-sync")
    standby = _Filled(primary.programs, "pg_basebackup", f"--dbname={primary.url()}", *options)
    standby.password = primary.password
    return standby


class PgBouncer(PrivateServer):
    """In transaction mode. It tries a lost server again after 2 s, where its default is 15."""

    program = POSTGRES

    def __init__(self, server):
        self._server, self.port = server, free_port()
        self.url = f"postgresql://postgres:{server.password}@{HOST}:{self.port}/postgres"

    async def prepare(self):
        self.folder.chmod(0o711)
        (self.folder / "users").write_text(f'"postgres" "{self._server.password}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host={HOST} port={self._server.port}\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
            "server_login_retry = 2\n"
        )
        return ServerCommand(
            (PGBOUNCER, "pgbouncer.ini"), self.folder, {}, _account(), scratch=True
        )

    async def answers(self):
        try:
            (await asyncio.to_thread(psycopg2.connect, self.url)).close()
        except psycopg2.OperationalError:
            return False
        return True
