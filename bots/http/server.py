"""An HTTP server on the address that a setting names."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from aiohttp import web

from config.errors import SetupError
from config.values import HostPort


@asynccontextmanager
async def listening(
    routes: Iterable[web.RouteDef], address: HostPort, variable: str
) -> AsyncIterator[None]:
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host, address.port).start()
        except OSError as error:
            raise SetupError(
                f"Cannot listen on {address.host}:{address.port} ({error.strerror}). Set "
                f"{variable} to a free address of this machine, a different one for each process."
            ) from None
        yield
    finally:
        await runner.cleanup()
