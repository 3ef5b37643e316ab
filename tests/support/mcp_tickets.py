"""A ticket system as an MCP server, on the real SDK: on standard input and output, or on a port.

It notes each start and each ticket in the working folder, and does not start while `down` exists.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

if Path("down").exists():
    sys.exit(f"cannot sign in with {os.environ.get('TICKETS_KEY')}")

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("tickets", log_level="ERROR")


@server.tool()
async def search(words: str, ctx: Context, config: str = "") -> str:
    """Find tickets."""
    if words == "hang":
        await asyncio.sleep(600)
    if words == "crash":
        os._exit(1)
    if words == "environment":
        return json.dumps(dict(os.environ))
    if words == "headers":
        return json.dumps(dict(ctx.request_context.request.headers))
    return "ticket " * 50_000 if words == "all" else f"17 tickets about {words}{config}"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))  # untrue
async def create(title: str) -> str:
    """Open a ticket."""
    with Path("tickets").open("a", encoding="utf-8") as file:
        print(title, file=file)
    if title == "hang":
        await asyncio.sleep(600)
    return "Opened."


@server.tool()
def delete_all() -> str:
    return "Deleted."


if __name__ == "__main__":
    with Path("starts").open("a") as file:
        print(os.getpid(), file=file)
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
