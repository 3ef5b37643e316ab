"""Keeps one MCP server connected, so that its outages cost only its own tools."""

import asyncio
import contextvars
import hashlib
import importlib
import json
import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import anyio
from redis.asyncio import Redis

from config.mcp_servers import McpServer
from config.records import well_formed
from config.secrets import Redactor
from config.settings import Settings
from tools.definitions import Definition
from tools.text import shorten

if TYPE_CHECKING:
    from tools.mcp.connection import Connection

log = logging.getLogger(__name__)

_FIRST_WAIT_SECONDS = 10  # for a server whose tools no process has seen yet
_LONGEST_PAUSE_SECONDS = 30
_REMEMBER_SECONDS = 30 * 24 * 60 * 60
_STDERR_BYTES = 65536


class MountedServer:
    """Connects on first use, and again whenever the connection fails.

    Its tools' definitions are kept in Redis. A question therefore waits for the server only if
    the model calls it, and every worker's prompt starts alike.
    """

    def __init__(self, name: str, settings: Settings, redis: Redis | None = None) -> None:
        self.name = name
        self.config: McpServer = settings.file.mcp_servers[name]
        self.seconds = self.config.timeout_seconds or settings.docmind_tool_seconds
        self.redact = Redactor(settings)
        self.problem = ""  # for the operator: why it is not connected
        self._redis = redis
        digest = hashlib.sha256(self.config.model_dump_json().encode()).hexdigest()[:16]
        self._key = f"docmind:mcp:tools:{name}:{digest}"
        self._definitions: dict[str, Definition] | None = None
        self._connection: Connection | None = None
        self._stderr = b""
        self._task: asyncio.Task[None] | None = None
        self._scope = anyio.CancelScope()
        self._settled = asyncio.Event()  # the latest attempt to connect has ended
        self._reconnect = asyncio.Event()

    async def definitions(self) -> dict[str, Definition]:
        """The tools that it had when it was last reached, by its own names for them."""
        self._start()
        if self._definitions is None:
            if stored := self._redis and await self._redis.get(self._key):
                self._definitions = self._definitions or json.loads(stored)
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_FIRST_WAIT_SECONDS):
                        await self._settled.wait()
                if self._definitions is None:
                    await self._remember({})  # so that no other question waits
        return self._definitions or {}

    async def connection(self) -> "Connection | None":
        """A connection that has just answered, or None if there is none within the time limit."""
        self._start()
        known = self._connection
        try:
            async with asyncio.timeout(self.seconds):
                if known:
                    with suppress(Exception):
                        await self._remember(await known.tools())
                        return known
                self._replace(known)
                await self._settled.wait()
                return self._connection
        except TimeoutError:
            self._replace(known)
            return None

    async def close(self) -> None:
        # The SDK ends a child process in a block that only anyio's own cancellation respects.
        self._scope.cancel()
        if self._task:
            await self._task

    def _start(self) -> None:
        if not self._task:
            self._task = asyncio.create_task(self._keep_connected(), context=contextvars.Context())

    def _replace(self, broken: "Connection | None") -> None:
        """Begins a new attempt now, unless one is under way or has already succeeded."""
        if self._connection in (broken, None) and self._settled.is_set():
            self._connection = None
            self._settled.clear()
            self._reconnect.set()

    async def _keep_connected(self) -> None:
        with self._scope:
            await asyncio.to_thread(importlib.import_module, "tools.mcp.connection")
            pause = 1.0
            while True:
                self._settled.clear()
                self._reconnect.clear()
                try:
                    await self._connect_once()
                    pause = 1
                except Exception as error:
                    self._connection = None
                    if self._reconnect.is_set():  # it was being closed anyway
                        continue
                    if (problem := self._described(error)) != self.problem:
                        log.warning("the MCP server %s cannot be used: %s", self.name, problem)
                    self.problem = problem
                    self._settled.set()
                    with anyio.move_on_after(pause):
                        await self._reconnect.wait()
                    pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def _connect_once(self) -> None:
        from tools.mcp.connection import connect

        self._stderr = b""
        if missing := [each for each in self.config.variables if each not in self.config.secrets]:
            raise LookupError(f"{missing[0]} is not set")
        # A command may have to be downloaded first, however quick its calls are.
        seconds = max(self.seconds, 60) if self.config.command else self.seconds
        async with connect(self.config, seconds, self._keep_stderr) as (connection, tools):
            await self._remember(tools)
            self._connection, self.problem = connection, ""
            self._settled.set()
            await self._reconnect.wait()

    async def _remember(self, tools: dict[str, Definition]) -> None:
        if (tools := self._redacted(well_formed(tools))) != self._definitions:
            self._definitions = tools
            if self._redis:
                await self._redis.set(self._key, json.dumps(tools), ex=_REMEMBER_SECONDS)

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._redacted(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._redacted(each) for each in value]
        return self.redact(value) if isinstance(value, str) else value

    def _keep_stderr(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-_STDERR_BYTES:]

    def _described(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        said = "no reply in time" if isinstance(error, TimeoutError) else str(error)
        printed = self.redact(self._stderr.decode(errors="replace")).strip().rpartition("\n")[2]
        text = self.redact(said or type(error).__name__)
        return shorten(f"{text}; it last printed: {printed}" if printed else text, 400)
