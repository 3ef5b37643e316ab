"""A tool of another MCP server, as the model calls it."""

import asyncio
import json
import uuid
from collections.abc import Collection, Mapping
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ArgsSchema, ToolException
from pydantic import Field, InstanceOf
from redis.asyncio import Redis

from config.errors import SetupError
from config.mcp_servers import mounted_name
from config.messages import Message
from config.records import well_formed
from tools.async_tool import AsyncTool
from tools.context import ToolContext
from tools.definitions import Definition
from tools.mcp.server import MountedServer
from tools.results import Evidence
from tools.text import code, shorten

_MOST_BYTES = 24_000
_MOST_DESCRIPTION_CHARS = 2000
_MOST_ARGUMENT_CHARS = 6000
_CALL_KEY = "docmind:mcp:call:"  # and the approval's id: "started TOKEN", "done" or "failed"

_DOWN = "Unavailable, because its server is down. If it is needed, try it once, then say so."
_CUT = "\n(The rest of the reply is left out. Say so, and give no count or total of it.)"
_RAN = Message("{tool} was run.")
_FAILED = Message("⚠️ {tool} was run, and reported an error.")
_UNKNOWN = Message(
    "⚠️ {tool} was started, but no reply came, so I do not know whether it took effect. I have "
    "not run it again. Check before you repeat it."
)


class NeedsApproval(ToolException):
    """The call may change something, and has not run. The text is for where nobody can say yes."""

    reason = "it needs approval"

    def __init__(self, tool: str) -> None:
        super().__init__(
            f"Refused: {tool} may change something, so it needs a person's yes, and nobody can "
            "give one here. Say that it was not run."
        )


class MountedTool(AsyncTool):
    """A server's tool. It is read-only only if the operator says so, whatever the server says."""

    description: str = ""
    # The server checks the arguments, and `definition` describes them.
    args_schema: ArgsSchema | None = Field(default_factory=lambda: {"properties": {}})

    server: InstanceOf[MountedServer]
    remote_name: str
    redis: InstanceOf[Redis]
    record_seconds: int

    @property
    def read_only(self) -> bool:
        return self.server.config.is_read_only(self.remote_name)

    async def definition(self) -> Definition:
        known = (await self.server.definitions()).get(self.remote_name)
        known = known or {"description": _DOWN, "parameters": {"type": "object", "properties": {}}}
        text = shorten(known["description"], _MOST_DESCRIPTION_CHARS)
        if not self.read_only:
            text += "\nThe asker is shown the call and must confirm it, so do not ask first."
        return {"type": "function", "function": known | {"name": self.name, "description": text}}

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> Any:
        """Takes the whole call, since LangChain would claim arguments such as `config`."""
        context, arguments = ToolContext.of(config or {}), input["args"]
        if context.approval:
            return await self._call_once(arguments, context)
        await self._require_known()
        if self.read_only:
            return await self._call(arguments)
        if len(json.dumps(arguments, ensure_ascii=False)) > _MOST_ARGUMENT_CHARS:
            raise ToolException(
                f"Not run: a person must read the arguments, and they are over "
                f"{_MOST_ARGUMENT_CHARS:,} characters. Shorten them."
            )
        raise NeedsApproval(self.name)

    async def _require_known(self) -> None:
        """A call that the model made without the tool's real definition is not passed on."""
        if self.remote_name in await self.server.definitions():
            return
        if not await self.server.connection():
            raise self._down()
        if self.remote_name in await self.server.definitions():
            raise ToolException("Not run, but its server is back. Call it as it is now described.")
        raise ToolException(f"The server {self.server.name} has no such tool. Say so.")

    async def _call(self, arguments: dict[str, Any]) -> ToolMessage:
        if not (connection := await self.server.connection()):
            raise self._down()
        try:
            async with asyncio.timeout(self.server.seconds):
                text, failed = await connection.call(self.remote_name, arguments)
        except TimeoutError:
            seconds = self.server.seconds
            raise ToolException(f"{self.name} timed out after {seconds:g} s. Say so.") from None
        except Exception as error:
            text, failed = f"{self.name} failed: {error}", True
        return self._reply(text, failed)

    async def _call_once(self, arguments: dict[str, Any], context: ToolContext) -> ToolMessage:
        """Records the start first, so that a worker that resumes the turn never sends it again."""
        key, token = _CALL_KEY + context.approval, f"started {uuid.uuid4().hex}".encode()
        connection = await self.server.connection()
        if connection:
            await self.redis.set(key, token, nx=True, ex=self.record_seconds)
        if (state := await self.redis.get(key)) is None:
            raise self._down()
        text = "Its reply was lost in a restart. Do not call it again."
        if connection and state == token:
            try:
                async with asyncio.timeout(self.server.seconds):
                    text, failed = await connection.call(self.remote_name, arguments)
            except Exception:
                pass  # the record stays at "started", which means that the outcome is unknown
            else:
                state = b"failed" if failed else b"done"
                await self.redis.set(key, state, ex=self.record_seconds)
        if state not in (b"done", b"failed"):
            text = "No reply came, so whether it took effect is unknown. Do not call it again."
        notice = _RAN if state == b"done" else _FAILED if state == b"failed" else _UNKNOWN
        return self._reply(text, state != b"done", notice(context.language, tool=code(self.name)))

    def _reply(self, text: str, failed: bool, *notices: str) -> ToolMessage:
        whole = self.server.redact(well_formed(text[: 10 * _MOST_BYTES])) or "(nothing)"
        start = shorten(whole, _MOST_BYTES, lambda part: len(part.encode()))
        evidence = Evidence(sources=() if failed else (self.name,), notices=notices)
        return ToolMessage(
            "Error: " * failed + start + _CUT * (start != whole),
            tool_call_id="",
            status="error" if failed else "success",
            artifact=evidence.model_dump(mode="json") if notices or not failed else None,
        )

    def _down(self) -> ToolException:
        return ToolException(
            f"Not run: the server {self.server.name} is down or does not answer. Say so. "
            "Whoever runs DocMind can check it with `docmind doctor`."
        )


def mounted_tools(
    servers: Mapping[str, MountedServer], redis: Redis, record_seconds: int, taken: Collection[str]
) -> list[MountedTool]:
    """Every listed tool of every server. Raises SetupError if a name is in use."""
    tools: dict[str, MountedTool] = {}
    for server in servers.values():
        for remote_name in dict.fromkeys(server.config.tools):
            name = mounted_name(server.name, remote_name)
            if name in taken or name in tools:
                raise SetupError(
                    f'mcp_servers.{server.name}: its tool "{remote_name}" would be named {name}, '
                    "like another. Rename the server."
                )
            tools[name] = MountedTool(
                name=name,
                server=server,
                remote_name=remote_name,
                redis=redis,
                record_seconds=record_seconds,
            )
    return list(tools.values())
