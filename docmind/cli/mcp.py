"""The `docmind mcp` command."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from docmind.cli.runner import report, start
from docmind.mcp.stdio import serve_stdio
from docmind.service.profile_choice import local_profile
from docmind.storage.redis_store import open_store

if TYPE_CHECKING:
    from docmind.mcp.session import McpSession


async def run_mcp(chosen: str | None, allow_costly: bool) -> int:
    settings = start("database")
    profile = local_profile(settings.file, chosen)

    async def open_session(ready: "asyncio.Future[McpSession]") -> None:
        await asyncio.to_thread(importlib.import_module, "docmind.mcp.session")
        from docmind.app.wiring import open_services
        from docmind.mcp.session import McpSession

        async with (
            open_store(settings, report) as store,
            open_services(settings, store) as services,
        ):
            ready.set_result(McpSession(services, profile, allow_costly))
            await asyncio.Event().wait()

    await serve_stdio(open_session)
    return 0
