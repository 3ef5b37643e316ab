"""A bounded pool of sessions, which stops on the server any query that is given up."""

import asyncio
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

import pymysql

from config.settings import Settings
from tools.daemon_threads import DaemonThreads
from tools.results import QueryResult
from tools.sql.common.limits import Limits
from tools.sql.errors import DatabaseUnavailable
from tools.sql.mysql.connection import Session
from tools.sql.mysql.errors import connection_error, is_lost, may_be_restarting, query_error

_RESTART_SECONDS = 5
# The server's own timeout comes first. Ours covers what it does not, such as a dead network.
_GRACE_SECONDS = 2


class Pool:
    """Opens at most SQL_POOL_SIZE sessions for queries, and two more for a moment to kill one."""

    def __init__(self, arguments: dict[str, Any], settings: Settings) -> None:
        self._arguments, self._settings = arguments, settings
        self._slots = asyncio.Semaphore(settings.sql_pool_size)
        self._threads = ThreadPoolExecutor(settings.sql_pool_size, "mysql")
        self._spare_threads = DaemonThreads("mysql-kill", 2)
        self._idle: list[Session] = []
        self._active: set[Session] = set()
        self._cleanups: set[asyncio.Task[None]] = set()
        self._closed = False
        self.last_session: Session | None = None  # tells what kind of server this is

    async def fetch(self, sql: str, limits: Limits) -> QueryResult:
        await self._acquire_slot()
        session: Session | None = None
        work: Future[Any] | None = None
        try:
            deadline = time.monotonic() + (_RESTART_SECONDS if self.last_session else 0)
            while session is None:
                work = self._threads.submit(self._ready_session, limits)
                try:
                    session = await asyncio.wrap_future(work)
                except (pymysql.Error, OSError, RuntimeError) as error:
                    if not may_be_restarting(error) or time.monotonic() > deadline:
                        raise connection_error(error) from None
                    await asyncio.sleep(0.25)
            session.busy = True
            self._active.add(session)
            work = self._threads.submit(self._fetch, session, sql, limits)
            try:
                async with asyncio.timeout(limits.seconds + _GRACE_SECONDS):
                    result: QueryResult = await asyncio.wrap_future(work)
                    return result
            except TimeoutError:
                raise limits.timed_out() from None
        finally:
            # A task of its own, so that a second cancellation cannot leave the query running.
            cleanup = asyncio.create_task(self._release(session, work))
            self._cleanups.add(cleanup)
            cleanup.add_done_callback(self._cleanups.discard)

    async def ping(self) -> None:
        """On a connection of its own, so that a full pool does not delay it."""
        try:
            await self._spare_threads.run(lambda: Session(self._arguments, self._settings).close())
        except (pymysql.Error, OSError, RuntimeError) as error:
            raise connection_error(error) from None

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*self._cleanups)
        for session in list(self._active):
            await self._stop(session)
        await asyncio.gather(*self._cleanups)
        while self._idle:
            self._idle.pop().close()
        self._threads.shutdown(wait=False)

    async def _acquire_slot(self) -> None:
        await self._slots.acquire()
        if self._closed:
            self._slots.release()
            raise DatabaseUnavailable("DocMind is shutting down. Ask again in a moment.")

    def _ready_session(self, limits: Limits) -> Session:
        while True:
            try:
                session, reused = self._idle.pop(), True
            except IndexError:
                session, reused = Session(self._arguments, self._settings), False
            try:
                session.prepare(limits)
            except pymysql.Error:
                session.close()
                if not reused:
                    raise
            else:
                self.last_session = session
                return session

    def _fetch(self, session: Session, sql: str, limits: Limits) -> QueryResult:
        try:
            return session.fetch(sql, limits)
        except pymysql.Error as error:
            # After a restart the session's id may be someone else's, so it must not be killed.
            session.busy = False
            if is_lost(error):
                session.close()
            raise query_error(error, limits, session.is_before_8) from None

    async def _release(self, session: Session | None, work: Future[Any] | None) -> None:
        try:
            stopped = bool(session and (session.busy or (work and not work.done())))
            if session and stopped:
                await self._stop(session)
            if work and not work.cancelled():
                # The caller has already received this error, or was cancelled.
                with suppress(Exception):
                    outcome = await asyncio.wrap_future(work)
                    if isinstance(outcome, Session):
                        session = outcome
            if session:
                self._active.discard(session)
                if stopped or self._closed:
                    session.close()
                else:
                    self._idle.append(session)
        finally:
            self._slots.release()

    async def _stop(self, session: Session) -> None:
        def kill() -> None:
            with closing(Session(self._arguments, self._settings)) as other:
                if other.server == session.server and other.id != session.id:
                    other.command(f"KILL QUERY {int(session.id)}")

        # If the server cannot be reached for this, its own timeout ends the query.
        with suppress(pymysql.Error, OSError, RuntimeError):
            await self._spare_threads.run(kill)
        session.interrupt()
