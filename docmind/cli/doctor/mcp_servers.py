"""The doctor's check of each [mcp_servers.NAME]."""

import asyncio

from config.checks import Check
from config.settings import Settings
from tools.mcp.server import MountedServer


async def mcp_server_checks(settings: Settings) -> list[Check]:
    servers = [MountedServer(name, settings) for name in settings.file.mcp_servers]
    try:
        return await asyncio.gather(*(_check(each, settings) for each in servers))
    finally:
        await asyncio.gather(*(each.close() for each in servers))


async def _check(server: MountedServer, settings: Settings) -> Check:
    name, table, config = f"MCP server {server.name}", f"mcp_servers.{server.name}", server.config
    if not await server.connection():
        fix = f"Check that it runs, and its {'command' if config.command else 'URL'} in [{table}]."
        return Check(name=name, found=server.problem or "no reply in time", fix=fix)
    known = await server.definitions()
    if missing := [each for each in config.tools if each not in known]:
        fix = f"Correct {table}.tools."
        return Check(name=name, found=f"it has no tool {', '.join(missing)}", fix=fix)
    found = ", ".join(
        f"{each} ({'read-only' if config.is_read_only(each) else 'waits for a yes'})"
        for each in config.tools
    )
    file = settings.file
    if any(server.name in file.rights(each).mcp_servers for each in ("", *file.profiles)):
        return Check(name=name, found=found)
    fix = f'No profile has it. Add mcp_servers = ["{server.name}"] to one.'
    return Check(name=name, found=found, fix=fix, warning=True)
