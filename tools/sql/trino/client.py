"""Speaks Trino's HTTP protocol.

Trino's Python client blocks, converts values, and cannot stop within a page of results. The
protocol is small: post the SQL, follow `nextUri` until there is none, and delete it to cancel.
"""

import asyncio
import base64
import json
import math
import re
import ssl
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

import aiohttp

from config.settings import Settings
from tools.results import Cell, Column, QueryResult, type_of
from tools.sql.common.limits import Limits, Rows
from tools.sql.common.url import Url
from tools.sql.errors import DatabaseUnavailable, QueryFailed

_REQUEST_SECONDS = 10
_GRACE_SECONDS = 2  # The server's own timeout comes first.
_RETRIES = 10
_BUSY = (429, 502, 503, 504)
_TIME_LIMIT = "query_max_run_time"
_BEHIND_A_PROXY = "Behind a proxy, Trino needs http-server.process-forwarded=true"
# A page of small rows can be far larger as JSON than its cells are.
_PAGE_SLACK = 32_000_000
_NUMBER = re.compile(r"(tiny|small|big)int|integer|decimal|real|double|number")
_SQLSTATES = {
    "COLUMN_NOT_FOUND": "42703",
    "TABLE_NOT_FOUND": "42P01",
    "PERMISSION_DENIED": "42501",
    "SYNTAX_ERROR": "42601",
    "DIVISION_BY_ZERO": "22012",
    "READ_ONLY_VIOLATION": "25006",
}


def kind_of(type_: str) -> Literal["number", "time", "text"]:
    if _NUMBER.match(type_):
        return "number"
    return "time" if type_.startswith(("date", "timestamp")) else "text"


class _Number(str):
    """A JSON number, kept as its exact text."""


class _TooLarge(Exception):
    """A page of results is far larger than the cap on bytes."""


@dataclass(eq=False)
class _Query:
    """What the server must be told to end, however the query ends."""

    headers: dict[str, str] = field(default_factory=dict)
    next_path: str | None = None
    request: asyncio.Task[dict[str, Any]] | None = None  # the POST that starts a statement


class TrinoClient:
    """Runs at most SQL_POOL_SIZE queries at a time, each in a read-only transaction."""

    def __init__(self, url: Url, tls: ssl.SSLContext | None, settings: Settings) -> None:
        host = f"[{url.host}]" if ":" in url.host else url.host
        self._base = f"{'https' if tls else 'http'}://{host}:{url.port or (443 if tls else 8080)}"
        self._tls = tls
        self._headers = {
            "X-Trino-Source": "docmind",
            "X-Trino-Time-Zone": settings.file.timezone,
            # Without this, times are rounded to milliseconds.
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
            **dict(zip(("X-Trino-Catalog", "X-Trino-Schema"), url.path, strict=False)),
        }
        # After a login Trino maps the user itself. Naming one as well would be impersonation.
        if token := url.options.get("access-token"):
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        elif url.password:
            login = base64.b64encode(f"{url.user}:{url.password}".encode()).decode()
            self._headers["Authorization"] = f"Basic {login}"
        else:
            self._headers["X-Trino-User"] = url.user
        self._may_set_limit = True
        self._slots = asyncio.Semaphore(settings.sql_pool_size)
        self._session: aiohttp.ClientSession | None = None
        self._cleanups: set[asyncio.Task[None]] = set()
        self._running: set[_Query] = set()
        self._closed = False

    async def fetch(self, sql: str, limits: Limits) -> QueryResult:
        async with self._slots:
            return await self._limited(sql, limits)

    async def ping(self) -> None:
        try:
            await self._limited("SELECT 1", Limits(_REQUEST_SECONDS, 1, 100))
        except QueryFailed:
            raise DatabaseUnavailable(
                "Trino does not run queries now. Check that it has started, and the user's rights."
            ) from None

    async def close(self) -> None:
        """Cancels the queries that still run, such as those that sample values."""
        self._closed = True
        await asyncio.gather(*self._cleanups, *map(self._end, self._running))
        await asyncio.gather(*self._cleanups)
        if self._session:
            await self._session.close()

    async def _limited(self, sql: str, limits: Limits) -> QueryResult:
        """Access control may forbid session properties. DocMind's own timeout then cancels."""
        try:
            return await self._in_transaction(sql, limits)
        except QueryFailed as error:
            if not error.message.endswith(f"Cannot set system session property {_TIME_LIMIT}"):
                raise
        self._may_set_limit = False
        return await self._in_transaction(sql, limits)

    async def _in_transaction(self, sql: str, limits: Limits) -> QueryResult:
        run_time = f"{_TIME_LIMIT}={math.ceil(limits.seconds * 1000)}ms"
        query = _Query({"X-Trino-Transaction-Id": "NONE"})
        self._check_open()
        self._running.add(query)
        try:
            async with asyncio.timeout(_REQUEST_SECONDS * 3):
                await self._run("START TRANSACTION READ ONLY", query, limits)
            if query.headers["X-Trino-Transaction-Id"] == "NONE":
                raise DatabaseUnavailable(
                    "Trino did not start a read-only transaction. Check that no proxy drops its "
                    "X-Trino headers."
                )
            self._check_open()
            if self._may_set_limit:
                query.headers["X-Trino-Session"] = run_time
            async with asyncio.timeout(limits.seconds + _GRACE_SECONDS):
                return await self._run(sql, query, limits)
        except TimeoutError:
            raise limits.timed_out() from None
        finally:
            self._running.discard(query)
            self._in_background(self._end(query))

    def _check_open(self) -> None:
        if self._closed:
            raise DatabaseUnavailable("DocMind is shutting down. Ask again in a moment.")

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._cleanups.add(task)
        task.add_done_callback(self._cleanups.discard)

    async def _end(self, query: _Query) -> None:
        # If the server cannot be reached for this, its own timeouts end both.
        with suppress(DatabaseUnavailable, QueryFailed, TimeoutError, _TooLarge):
            async with asyncio.timeout(_REQUEST_SECONDS):
                if query.request:
                    await query.request
                if query.next_path:
                    await self._request("DELETE", query.next_path, query)
                if query.headers["X-Trino-Transaction-Id"] != "NONE":
                    query.headers.pop("X-Trino-Session", None)
                    await self._run("ROLLBACK", query, Limits(_REQUEST_SECONDS, 1, 100))

    async def _run(self, sql: str, query: _Query, limits: Limits) -> QueryResult:
        rows, most_bytes = Rows(limits), 2 * limits.bytes + _PAGE_SLACK
        columns: list[dict[str, Any]] = []
        # Shielded, because only the reply says where to cancel the statement.
        query.request = asyncio.create_task(self._request("POST", "/v1/statement", query, sql))
        page = await asyncio.shield(query.request)
        while True:
            if error := page.get("error"):
                raise _query_error(error, limits)
            columns = page.get("columns") or columns
            types = [column["type"] for column in columns]
            fits = all(rows.add(tuple(map(_cell, row, types))) for row in page.get("data") or ())
            if not (fits and query.next_path):
                break
            try:
                page = await self._request("GET", query.next_path, query, most_bytes=most_bytes)
            except _TooLarge:
                rows.truncated = True
                break
        return QueryResult(
            sql=sql,
            columns=tuple(
                Column(name=each["name"], kind=kind_of(each["type"]), type=type_of(each["type"]))
                for each in columns
            ),
            rows=tuple(rows.kept),
            truncated=rows.truncated,
        )

    async def _request(
        self, method: str, path: str, query: _Query, sql: str = "", most_bytes: int = _PAGE_SLACK
    ) -> dict[str, Any]:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                headers=self._headers,
                timeout=aiohttp.ClientTimeout(sock_connect=_REQUEST_SECONDS),
            )
        try:
            for attempt in range(_RETRIES):
                if self._session.closed:
                    self._check_open()
                async with self._session.request(
                    method,
                    self._base + path,
                    data=sql.encode() or None,
                    headers=query.headers,
                    ssl=self._tls or True,
                    allow_redirects=False,
                ) as response:
                    if response.status not in _BUSY:
                        return await _read_page(response, query, most_bytes)
                    asked = response.headers.get("Retry-After", "")
                seconds = int(asked) if asked.isdecimal() else 0.05 * (attempt + 1)
                if seconds > _REQUEST_SECONDS:
                    break
                await asyncio.sleep(seconds)
        except aiohttp.ClientSSLError:
            raise _unavailable("TLS could not be set up. Check ssl-mode and ssl-ca") from None
        except (aiohttp.ClientError, OSError):
            raise _unavailable(
                "it does not answer. Check that it is running, and the URL's host and port"
            ) from None
        raise _unavailable("it is busy or still starting. Try again later")


async def _read_page(
    response: aiohttp.ClientResponse, query: _Query, most_bytes: int
) -> dict[str, Any]:
    if response.status in (401, 403):
        raise _unavailable(f"it refused the login. Check the user and password. {_BEHIND_A_PROXY}")
    if response.status == 406:
        raise _unavailable(f"it refused a proxy's X-Forwarded headers. {_BEHIND_A_PROXY}")
    if response.method == "DELETE":
        return {}
    if response.status != 200:
        raise _unavailable(f"it answered with HTTP status {response.status}. Check the URL")
    if started := response.headers.get("X-Trino-Started-Transaction-Id"):
        query.headers["X-Trino-Transaction-Id"] = started
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > most_bytes:
            raise _TooLarge
    try:
        page = await asyncio.to_thread(json.loads, body, parse_int=_Number, parse_float=_Number)
    except ValueError:
        page = None
    if not (isinstance(page, dict) and "id" in page):
        raise _unavailable("what answered is not Trino. Check the URL's host and port")
    # Only the path is followed, so that the password never goes to any other host.
    following = urlsplit(page.get("nextUri", ""))
    query.next_path = following._replace(scheme="", netloc="").geturl() or None
    if query.next_path and not query.next_path.startswith("/"):
        query.next_path = None
        raise _unavailable("what answered is not Trino. Check the URL's host and port")
    return page


def _unavailable(advice: str) -> DatabaseUnavailable:
    return DatabaseUnavailable(f"Trino cannot be used: {advice}.")


def _query_error(error: dict[str, Any], limits: Limits) -> QueryFailed | DatabaseUnavailable:
    name = error.get("errorName", "")
    if name == "EXCEEDED_TIME_LIMIT":
        return limits.timed_out()
    if name in ("SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN", "NO_NODES_AVAILABLE"):
        return _unavailable("it is starting or stopping. Try again later")
    if name == "UNKNOWN_TRANSACTION":
        return _unavailable(
            "it lost the query's read-only transaction. If a gateway spreads queries over several "
            "clusters, route DocMind's to one"
        )
    if error.get("errorType") == "EXTERNAL":  # Its message can quote a connector's URL or password.
        return QueryFailed(
            f"The system behind the catalog failed with {name}. Trino's log says why."
        )
    # An error that points into the query arose before any row was read.
    code = _SQLSTATES.get(name, "42000" if error.get("errorLocation") else "22000")
    return QueryFailed(error.get("message") or name, code=code)


def _cell(value: Any, type_: str) -> Cell:
    if value is None:
        return None
    if type_ == "varbinary":
        return f"0x{base64.b64decode(value).hex().upper()}"
    return str(value) if isinstance(value, str) else _as_json(value)


def _as_json(value: Any) -> str:
    if isinstance(value, _Number):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        pairs = (f"{_as_json(key)}: {_as_json(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False)
