"""One connection to an MCP server. Importing this module imports the SDK, which takes a while."""

import asyncio
import json
import math
import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any, TextIO

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client import Transport
from mcp.client.streamable_http import streamable_http_client

from config.mcp_servers import McpServer
from config.values import is_local
from tools.definitions import Definition

# With these, the server declines a request before it begins to work on it.
_DECLINED = (types.INVALID_REQUEST, types.METHOD_NOT_FOUND, types.INVALID_PARAMS)
_ADVICE = {
    **dict.fromkeys((401, 403), ", so check token_env or headers_env. OAuth is not supported"),
    **dict.fromkeys((404, 405), ". The URL must be for Streamable HTTP, such as /mcp and not /sse"),
}


class Connection:
    """The two requests that DocMind makes of a server."""

    def __init__(self, client: Client, wanted: tuple[str, ...]) -> None:
        self._client = client
        self._wanted = wanted

    async def tools(self) -> dict[str, Definition]:
        """The description and parameters of each wanted tool that the server has, by name."""
        found, cursor = {}, None
        while True:
            page = await self._client.list_tools(cursor=cursor)
            for tool in page.tools:
                if tool.name in self._wanted:
                    # Some providers refuse a schema without properties.
                    parameters = {"properties": {}, **tool.input_schema}
                    description = tool.description or tool.title or tool.name
                    found[tool.name] = {"description": description, "parameters": parameters}
            if not (cursor := page.next_cursor):
                return found

    async def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The reply's text, and whether it is an error. After an exception nothing is known."""
        try:
            result = await self._client.call_tool(tool, arguments)
        except MCPError as error:
            if error.code in _DECLINED:
                return error.message, True
            raise
        texts = [_text_of(block) for block in result.content]
        if result.structured_content and not any(each.type == "text" for each in result.content):
            texts.append(json.dumps(result.structured_content, ensure_ascii=False))
        return "\n".join(texts), bool(result.is_error)


def _text_of(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"(A part of the type {block.type} is left out.)"


@asynccontextmanager
async def connect(
    server: McpServer, seconds: float, on_stderr: Callable[[bytes], None]
) -> AsyncIterator[tuple[Connection, dict[str, Definition]]]:
    """Yields the connection and its tools. Raises TimeoutError if they take over `seconds`."""
    with anyio.fail_after(seconds) as limit:
        async with AsyncExitStack() as stack:
            if url := server.secrets[server.url_env] if server.url_env else server.url:
                client = await _over_http(stack, server, url)
            else:
                client = await _over_stdio(stack, server, stack.enter_context(_pipe_to(on_stderr)))
            connection = Connection(client, server.tools)
            tools = await connection.tools()
            limit.deadline = math.inf
            yield connection, tools


async def _over_http(stack: AsyncExitStack, server: McpServer, url: str) -> Client:
    status = 0

    async def note(response: httpx2.Response) -> None:
        nonlocal status
        if response.request.method == "POST":
            status = response.status_code

    http = httpx2.AsyncClient(
        headers=_headers(server),
        timeout=None,
        trust_env=not is_local(url),
        event_hooks={"response": [note]},
    )
    await stack.enter_async_context(http)
    try:
        return await _enter(stack, streamable_http_client(url, http_client=http), "auto")
    except Exception:
        if status < 400:
            raise
        # The SDK's own error does not say which status it was.
        advice = _ADVICE.get(status, "")
        raise ConnectionError(f"it answered with HTTP status {status}{advice}") from None


async def _over_stdio(stack: AsyncExitStack, server: McpServer, stderr: TextIO) -> Client:
    # The SDK adds only PATH, HOME and their like, so no other secret reaches the child.
    command = StdioServerParameters(
        command=server.command or "",
        args=list(server.args),
        env=server.env | server.secrets,
        cwd=server.folder,
    )
    try:
        return await _enter(stack, stdio_client(command, stderr), "auto")
    except* MCPError:
        pass  # Many older servers exit when the first request is anything but `initialize`.
    return await _enter(stack, stdio_client(command, stderr), "legacy")


async def _enter(stack: AsyncExitStack, transport: Transport, mode: str) -> Client:
    client = Client(transport, mode=mode, cache=None, validate_tool_results=False)
    return await stack.enter_async_context(client)


def _headers(server: McpServer) -> dict[str, str]:
    secrets = server.secrets
    bearer = {"Authorization": f"Bearer {secrets[server.token_env]}"} if server.token_env else {}
    return bearer | {header: secrets[name] for header, name in server.headers_env.items()}


@contextmanager
def _pipe_to(receive: Callable[[bytes], None]) -> Iterator[TextIO]:
    """Stands in for our standard error, where a child could print its secrets."""
    loop, (out, into) = asyncio.get_running_loop(), os.pipe()
    loop.add_reader(out, lambda: receive(os.read(out, 65536)))
    with os.fdopen(into, "w") as stream:
        try:
            yield stream
        finally:
            loop.remove_reader(out)
            os.close(out)
