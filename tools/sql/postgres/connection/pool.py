"""psycopg2 connections, each used by one thread of a bounded pool at a time."""

import asyncio
import math
import os
import re
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import psycopg2
from psycopg2 import errorcodes
from psycopg2.extensions import connection, parse_dsn
from psycopg2.extensions import cursor as Cursor
from tenacity import AsyncRetrying, retry_if_exception, wait_fixed

from tools.sql.errors import DatabaseUnavailable
from tools.sql.postgres.connection.encoding import Encoding

T = TypeVar("T")

# What the connection string may override.
_DEFAULTS = {
    "connect_timeout": 5,
    "application_name": "docmind",
    "keepalives_idle": 30,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 45_000,
}
# The server's message can hold user and host names, so it only selects one of these texts.
_ADVICE = {
    "password": "the login was refused. Check the user name and password",
    "authentication": "the login was refused. Check the user name and password",
    "pg_hba.conf": "the server does not admit this client. Check its pg_hba.conf, and sslmode",
    "too many": "it has no connection to spare. Check max_connections and SQL_POOL_SIZE",
    "slots": "it has no connection to spare. Check max_connections and SQL_POOL_SIZE",
    'role "': "the user does not exist or may not log in. Check the user name",
    'database "': "the database does not exist or is closed to this user. Check its name",
    "no such database": "the pooler knows no such database. Check its name",
    "no such user": "the pooler knows no such user. Check the user name",
    "max_client_conn": "the pooler has no connection to spare. Check SQL_POOL_SIZE, and the host",
    "unsupported startup parameter": "the pooler refuses a parameter. Remove `options`",
    "database system is": "it is starting or stopping. Try again soon, or check the host",
    "translate host name": "its host name is unknown. Check the host",
    "timeout expired": "it did not answer in time. Check the firewall, and the host and port",
    "closed unexpectedly": "it closed the connection. Try again soon, or check the host",
    **dict.fromkeys(
        ("ssl", "certificate", "private key"),
        "the TLS handshake failed. Check the certificates and sslmode",
    ),
}
_SILENCE = "nothing answers there. Check that PostgreSQL is running, and the host and port"
# What a restart looks like, besides silence. A stopped container's name does not resolve.
_RESTART_SIGNS = (
    None,
    "database system is",
    "translate host name",
    "timeout expired",
    "closed unexpectedly",
)
_RESTART_SECONDS = 30  # PgBouncer alone waits 15 s before it tries a server again
_RETRY_SECONDS = 0.5
_MOST_RUNS = 3  # a query that brings the server down must not do so again and again
# How a standby cancels a query that holds up its replay of the primary's changes.
CONFLICTS = (errorcodes.SERIALIZATION_FAILURE, errorcodes.DEADLOCK_DETECTED)
_OLDEST_VERSION = 13


class _Down(DatabaseUnavailable):
    """The server may be restarting."""


class Session:
    """A connection that one piece of work has borrowed. Another thread can cancel that work."""

    def __init__(self) -> None:
        self.encoding = Encoding()
        self.aborted = False
        self.discard = False  # the connection is not to be used again
        self._connection: connection | None = None
        self._lock = threading.Lock()

    def cursor(self) -> Cursor:
        if self.aborted or not self._connection:
            raise psycopg2.InterfaceError("the query was cancelled")
        return self._connection.cursor()

    def execute(self, sql: str) -> Cursor:
        """Pass what the cursor returns through `encoding.decode`."""
        opened = self.cursor()
        opened.execute(self.encoding.encode(sql))
        return opened

    def hold(self, held: connection | None) -> None:
        with self._lock:
            self._connection = held

    def cancel(self) -> None:
        """Asks the server to stop the running statement."""
        if held := self._connection:
            with suppress(psycopg2.Error):
                held.cancel()

    def hang_up(self) -> None:
        """Frees a thread that waits for a server which no longer answers."""
        with self._lock, suppress(OSError, psycopg2.Error):
            if self._connection:
                with socket.socket(fileno=os.dup(self._connection.fileno())) as line:
                    line.shutdown(socket.SHUT_RDWR)


class Pool:
    """Runs blocking work on a bounded set of connections, and reconnects after a restart."""

    def __init__(self, dsn: str, size: int, setting: str) -> None:
        """`setting` is where the operator wrote the DSN, for error messages."""
        self._setting = setting
        self._options: dict[str, Any] = {**_DEFAULTS, **parse_dsn(dsn), "client_encoding": "UTF8"}
        self.stored_encoding: str = parse_dsn(dsn).get("client_encoding", "")
        self.encoding = Encoding()  # known once a connection has been made
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="sql")
        self._slots = asyncio.Semaphore(size)
        self._idle: list[connection] = []
        self._busy: dict[Session, Future[Any]] = {}
        self._closed = False
        self._reached = False
        self._down_since = self._down_at = -math.inf

    async def run(self, work: Callable[[Session], T], patience: float, wait: bool) -> T:
        """Runs `work`, which must be safe to repeat, and rolls back whatever it began.

        With `wait`, a server that has answered before is given time to restart, and work that
        a standby cancels is tried again.
        """
        runs = 0

        def counted(session: Session) -> T:
            nonlocal runs
            runs += 1
            return work(session)

        def is_transient(error: BaseException) -> bool:
            if not wait or runs >= _MOST_RUNS:
                return False
            if isinstance(error, _Down):
                return self._reached and self._within_restart_time()
            return isinstance(error, psycopg2.Error) and error.pgcode in CONFLICTS

        retrying = AsyncRetrying(
            retry=retry_if_exception(is_transient), wait=wait_fixed(_RETRY_SECONDS)
        )
        return await retrying(self._attempt, counted, patience)

    def _within_restart_time(self) -> bool:
        """Whether the outage is still short enough to be a restart, and worth waiting for."""
        now = time.monotonic()
        if now - self._down_at > 3 * _RESTART_SECONDS:
            self._down_since = now
        self._down_at = now
        return now - self._down_since < _RESTART_SECONDS

    async def _attempt(self, work: Callable[[Session], T], patience: float) -> T:
        async with self._slots:
            if self._closed:
                raise DatabaseUnavailable("DocMind is shutting down. Ask again in a moment.")
            session = Session()
            job: Future[T] = self._threads.submit(self._run, work, session)
            self._busy[session] = job
            try:
                async with asyncio.timeout(patience):
                    return await asyncio.wrap_future(job)
            except TimeoutError:
                raise DatabaseUnavailable(
                    "The database stopped answering. Check the server and the network to it."
                ) from None
            finally:
                del self._busy[session]
                if not job.done():
                    await asyncio.shield(_abort(session, job))

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*(_abort(session, job) for session, job in self._busy.items()))
        await asyncio.to_thread(self._threads.shutdown)
        self._drop_idle()

    def _drop_idle(self) -> None:
        while idle := self._take_idle():
            idle.close()

    def _run(self, work: Callable[[Session], T], session: Session) -> T:
        # An idle connection may have died unnoticed. The second try is on a new one.
        for reuse in (True, False):
            held = (self._take_idle() if reuse else None) or self._connect(session)
            session.hold(held)
            session.encoding = self.encoding
            try:
                return work(session)
            except psycopg2.Error as error:
                if not (held.closed or session.aborted or _is_going_away(error)):
                    raise
                if session.aborted:
                    break
                self._drop_idle()  # they are dead too, and each would waste a try
            finally:
                self._release(held, session)
        raise _Down(
            "The connection to the database was lost. Try again soon, or check the server's log."
        )

    def _take_idle(self) -> connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _connect(self, session: Session) -> connection:
        try:
            made: connection = psycopg2.connect(**self._options)
            session.hold(made)
            try:
                self._prepare(made)
            except BaseException:
                session.hold(None)
                made.close()
                raise
        except psycopg2.Error as error:
            said = re.sub(r'"[^"]*"', '""', str(error).lower())  # a name may hold any word
            said = re.sub(r"(no such \w+):.*", r"\1", said)  # PgBouncer does not quote names
            sign = next((sign for sign in _ADVICE if sign in said), None)
            advice = _ADVICE[sign] if sign else _SILENCE
            raise (_Down if sign in _RESTART_SIGNS else DatabaseUnavailable)(
                f"Cannot connect to the database: {advice} in {self._setting}."
            ) from None
        self._reached, self._down_at = True, -math.inf
        return made

    def _prepare(self, made: connection) -> None:
        made.autocommit = True  # BEGIN is sent with the first statements, saving a round trip
        # A pooler accepts a login while its server is down. Only a statement shows that it is up.
        made.cursor().execute("SELECT 1")
        if made.server_version < _OLDEST_VERSION * 10_000:
            version = (made.get_parameter_status("server_version") or "").partition(" ")[0]
            raise DatabaseUnavailable(
                f"The database is PostgreSQL {version}, and DocMind needs {_OLDEST_VERSION} or "
                f"newer. Upgrade it, or point {self._setting} at a newer copy."
            )
        if made.get_parameter_status("server_encoding") == "SQL_ASCII":
            self.encoding = Encoding.of_sql_ascii(self.stored_encoding)
            made.set_client_encoding("LATIN1")
        else:
            self.encoding = Encoding()

    def _release(self, held: connection, session: Session) -> None:
        reusable = False
        if not session.discard:
            with suppress(psycopg2.Error):
                session.cursor().execute("ROLLBACK")
                reusable = True
        session.hold(None)
        # A cancel request that is still on its way must not stop the next query.
        if reusable and not session.aborted:
            self._idle.append(held)
        else:
            held.close()


def _is_going_away(error: psycopg2.Error) -> bool:
    """Whether the server or a pooler is closing the connection, which libpq may not know yet."""
    from_pooler = error.pgcode == errorcodes.PROTOCOL_VIOLATION and not error.diag.source_function
    return from_pooler or (error.pgcode or "").startswith("57P")


async def _abort(session: Session, job: Future[Any]) -> None:
    session.aborted = True
    loop, ended = asyncio.get_running_loop(), asyncio.Event()

    def tell(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(ended.set)

    job.add_done_callback(tell)
    # The server ignores a request that arrives just before its statement, so ask again. A request
    # to a lost host blocks with no timeout, and must not keep the process from ending.
    for seconds in (0.2, 0.8, 1):
        threading.Thread(target=session.cancel, daemon=True).start()
        with suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), seconds)
            return
    session.hang_up()
