"""The two ways by which Slack reaches a Bolt app. Each runs until cancelled."""

import asyncio
import time
from collections.abc import Callable

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from bots.http.server import listening
from bots.slack import notices
from bots.slack.api import BadSlackToken, SlackApi, SlackRefusal, SlackUnavailable, call, sdk_logger
from config.errors import SetupError
from config.values import HostPort

PATH = "/slack/events"

_CONNECT_SECONDS = 15
_RECONNECT_SECONDS = 3


async def over_socket(
    app: AsyncApp, api: SlackApi, app_token: str, report: Callable[[bool], None]
) -> None:
    try:
        ticket = await call(api.client.apps_connections_open, app_token=app_token)
    except (BadSlackToken, SlackRefusal) as refusal:
        raise SetupError(
            f"Slack refused SLACK_APP_TOKEN ({refusal.code}). {notices.APP_TOKEN_FIX}"
        ) from None
    socket = AsyncSocketModeHandler(app, app_token, logger=sdk_logger()).client
    socket.wss_uri = ticket["url"]
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            await socket.connect()  # type: ignore[no-untyped-call]
        # The SDK follows Slack's routine reconnections. When one fails it tries a spent URL or a
        # revoked token for ever, so raise, and let the gateway connect again.
        seen = time.monotonic()
        while True:
            report(connected := await socket.is_connected())
            if connected:
                seen = time.monotonic()
            elif time.monotonic() - seen > _RECONNECT_SECONDS:
                raise SlackUnavailable("The Socket Mode connection to Slack was lost")
            await asyncio.sleep(0.25)
    finally:
        await socket.close()  # type: ignore[no-untyped-call]


async def over_http(app: AsyncApp, address: HostPort, report: Callable[[bool], None]) -> None:
    async def receive(http: web.Request) -> web.Response:
        try:
            request = await to_bolt_request(http)
        except (ValueError, TypeError, AttributeError, LookupError):
            # Bolt parses the body before it checks the signature, so this can be anything.
            return web.Response(status=400, text="This is not a request from Slack.")
        return await to_aiohttp_response(await app.async_dispatch(request))

    async with listening([web.post(PATH, receive)], address, "SLACK_HTTP_ADDRESS"):
        report(True)
        await asyncio.Event().wait()
