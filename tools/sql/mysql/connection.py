"""One read-only session with MySQL or MariaDB. Everything here blocks, so it runs in a thread."""

import math
import socket
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.cursors import SSCursor

from config.settings import Settings
from tools.results import Cell, Column, QueryResult
from tools.sql.common.limits import Limits, Rows
from tools.sql.errors import QueryFailed
from tools.sql.mysql.time_zones import zones_named
from tools.text import word_set

CONNECT_SECONDS = 10
# The server's other modes are dropped, because some change how a query's text is read.
_HARMLESS_MODES = word_set("""
    ONLY_FULL_GROUP_BY NO_UNSIGNED_SUBTRACTION NO_ZERO_DATE NO_ZERO_IN_DATE ALLOW_INVALID_DATES
    ERROR_FOR_DIVISION_BY_ZERO STRICT_TRANS_TABLES STRICT_ALL_TABLES
""")
_NUMBERS = word_set("DECIMAL NEWDECIMAL TINY SHORT LONG LONGLONG INT24 FLOAT DOUBLE YEAR BIT")
_TIMES = word_set("DATE NEWDATE DATETIME TIMESTAMP")
_UNKNOWN_TIME_ZONE = 1298
# With these warnings the server returns a wrong result as if it were whole.
_CUT_SHORT = {
    "1260": "a GROUP_CONCAT was too long",
    "1301": "a value was larger than the server's max_allowed_packet",
    "1931": "it reached the server's limit on rows or recursion",
}
_PACKET_SLACK = 65_536  # for a row's framing, the column names, and the end of the result


class _TooLarge(Exception):
    """The next packet cannot fit under the cap on bytes."""


class _Connection(pymysql.connections.Connection):
    """Can stop reading a result. PyMySQL itself reads any row whole, and then all the rest."""

    allowance = math.inf
    _sock: socket.socket | None
    _result: Any

    def _read_bytes(self, num_bytes: int) -> bytes:
        self.allowance -= num_bytes
        if self.allowance < 0:
            raise _TooLarge
        return super()._read_bytes(num_bytes)  # type: ignore[misc,no-any-return]

    def interrupt(self) -> None:
        """Wakes the thread that waits for the server. It may be called from any thread."""
        if sock := self._sock:
            with suppress(OSError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)

    def abandon(self) -> None:
        if self._result:
            self._result.unbuffered_active = False
        with suppress(pymysql.Error):
            self.close()


class _Cursor(SSCursor):
    def __del__(self) -> None:
        """Unlike PyMySQL's own, it does not read the rest of the result."""


class Session:
    """A connection that cannot write, and reads SQL as the guard does."""

    def __init__(self, arguments: dict[str, Any], settings: Settings) -> None:
        self._settings = settings
        self.busy = False  # whether the server may still be working on a query
        # Without converters, each value is the server's own text.
        self._connection = _Connection(
            **arguments,
            charset="utf8mb4",
            conv={},
            autocommit=True,
            connect_timeout=CONNECT_SECONDS,
            read_timeout=CONNECT_SECONDS,
            write_timeout=CONNECT_SECONDS,
            program_name="docmind",
        )
        try:
            self._set_up()
        except BaseException:
            self.close()
            raise

    def _set_up(self) -> None:
        [(self.id, version, modes, *server)] = self.command(
            "SELECT connection_id(), version(), @@sql_mode, @@hostname, @@port, @@server_id LIMIT 1"
        )
        self.server = tuple(server)  # tells apart the servers behind one address
        self.is_mariadb = "mariadb" in version.lower()
        self.is_before_8 = version.startswith("5.") and not self.is_mariadb
        kept = ",".join(mode for mode in modes.split(",") if mode in _HARMLESS_MODES)
        wait = math.ceil(self._settings.sql_lock_timeout_seconds)
        self.command(
            f"SET sql_mode = '{kept}', lock_wait_timeout = {wait}, sql_quote_show_create = 1, "
            f"group_concat_max_len = {max(1024, self._settings.sql_max_bytes)}"
        )
        # START TRANSACTION READ ONLY would let CREATE TABLE through; this does not.
        self.command("SET SESSION TRANSACTION READ ONLY")
        self.knows_time_zone = True
        try:
            self.command(f"SET time_zone = '{self._settings.file.timezone}'")
        except pymysql.Error as error:
            if error.args[0] != _UNKNOWN_TIME_ZONE:
                raise
            self.knows_time_zone = False

    def command(self, sql: str) -> list[Any]:
        """Runs one of DocMind's own short statements."""
        with self._connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())

    def prepare(self, limits: Limits) -> None:
        """Sets the limits on the server. It fails if the connection broke while it was idle."""
        milliseconds = math.ceil(limits.seconds * 1000)
        assignments = [
            f"sql_select_limit = {limits.rows + 1}",
            f"max_statement_time = {milliseconds / 1000}"
            if self.is_mariadb
            else f"max_execution_time = {milliseconds}",
        ]
        if not self.knows_time_zone:
            offset = datetime.now(ZoneInfo(self._settings.file.timezone)).strftime("%z")
            assignments.append(f"time_zone = '{offset[:3]}:{offset[3:5]}'")
        self._connection._read_timeout = CONNECT_SECONDS  # type: ignore[attr-defined]
        self.command(f"SET {', '.join(assignments)}")

    def fetch(self, sql: str, limits: Limits) -> QueryResult:
        """Leaves the session `busy`, and unfit for more, if it stopped before the result's end."""
        self._check_time_zones(sql)
        connection, rows = self._connection, Rows(limits)
        connection._read_timeout = None  # type: ignore[attr-defined]
        cursor = _Cursor(connection)
        try:
            cursor.execute(sql)
            described = [(each[0], each[1]) for each in cursor.description or ()]
            types = [code for _, code in described]
            while True:
                connection.allowance = max(0, rows.bytes_left) + _PACKET_SLACK
                if (row := cursor.fetchone()) is None:
                    self.busy = False
                    break
                if not rows.add(tuple(map(_cell, row, types))):
                    break
        except _TooLarge:
            rows.truncated = True
        finally:
            connection.allowance = math.inf
        if not self.busy and cursor.warning_count:
            self._check_warnings()
        columns = tuple(Column(name=name, kind=_kind(code)) for name, code in described)
        return QueryResult(
            sql=sql, columns=columns, rows=tuple(rows.kept), truncated=rows.truncated
        )

    def _check_warnings(self) -> None:
        for _, code, _ in self.command("SHOW WARNINGS LIMIT 1024"):
            if code in _CUT_SHORT:
                raise QueryFailed(
                    f"The result would be incomplete, because {_CUT_SHORT[code]}.",
                    hint="Filter it or read less.",
                )

    def _check_time_zones(self, sql: str) -> None:
        """CONVERT_TZ gives NULL for a zone that the server does not know, with no warning."""
        for zone in zones_named(sql):
            if self.command(f"SELECT CONVERT_TZ('2020-01-01', '+00:00', {zone})") == [(None,)]:
                self.busy = False
                raise QueryFailed(
                    f"The server does not know the time zone {zone}, so CONVERT_TZ gives NULL.",
                    hint="Use an offset such as '+09:00'. If the zone has daylight saving time, "
                    "say that the offset ignores it.",
                )

    def interrupt(self) -> None:
        self._connection.interrupt()

    def close(self) -> None:
        self._connection.abandon()


def _cell(value: str | bytes | None, type_code: int) -> Cell:
    if not isinstance(value, bytes):
        return value
    return str(int.from_bytes(value)) if type_code == FIELD_TYPE.BIT else f"0x{value.hex().upper()}"


def _kind(type_code: int) -> Literal["number", "time", "text"]:
    if any(getattr(FIELD_TYPE, name) == type_code for name in _NUMBERS):
        return "number"
    return "time" if any(getattr(FIELD_TYPE, name) == type_code for name in _TIMES) else "text"
