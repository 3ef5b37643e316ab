"""Takes Slack's events, commands and button presses through Bolt."""

import asyncio
import logging
import re
from collections.abc import Coroutine
from typing import Any

from redis.asyncio import Redis
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bots.platform import Ingress
from bots.slack import notices
from bots.slack.address import SlackAddress
from bots.slack.api import BadSlackToken, Json, SlackApi, SlackRefusal, call, sdk_logger
from bots.slack.receiving import forms, transport
from bots.slack.receiving.button_presses import ButtonPresses
from bots.slack.receiving.events import Identity, SlackEvents
from bots.tasks import cancel_all
from config.errors import SetupError
from config.settings import Settings

log = logging.getLogger(__name__)

_ANY = re.compile("")
_REACTION_SECONDS = 30  # a later reaction would no longer reassure the asker


class SlackGateway:
    """The `Gateway` for Slack, in Socket Mode or over HTTP."""

    def __init__(self, settings: Settings, ingress: Ingress, redis: Redis) -> None:
        self._settings = settings
        self._ingress = ingress
        self._redis = redis
        self._connected = False
        self._background: set[asyncio.Task[None]] = set()

    @property
    def connected(self) -> bool:
        return self._connected

    async def listen(self) -> None:
        settings, api = self._settings, SlackApi(self._settings)
        try:
            app = self._app(api, await _identify(api))
            if token := settings.slack_app_token:
                await transport.over_socket(app, api, token.get_secret_value(), self._set_connected)
            elif settings.slack_signing_secret:
                await transport.over_http(app, settings.slack_http_address, self._set_connected)
            else:
                raise SetupError(notices.NO_TRANSPORT)
        finally:
            self._connected = False
            await cancel_all(self._background)
            await api.close()

    def _set_connected(self, connected: bool) -> None:
        self._connected = connected

    def _app(self, api: SlackApi, me: Identity) -> AsyncApp:
        events = SlackEvents(me, self._ingress, self._redis)
        presses = ButtonPresses(api, self._ingress, self._redis, self._settings.file.language)

        # Bolt's default calls Slack before the first ack, and acks the event if that fails.
        async def authorize() -> AuthorizeResult:
            return AuthorizeResult(
                enterprise_id=me.enterprise or None, team_id=me.team, bot_user_id=me.user
            )

        secret = self._settings.slack_signing_secret
        app = AsyncApp(
            name="slack_bolt.app",  # Bolt reconfigures the logger of this name
            client=api.client,
            authorize=authorize,
            signing_secret=secret.get_secret_value() if secret else "",
            process_before_response=True,  # so a listener that fails leaves its event unacked
            attaching_conversation_kwargs_enabled=False,
            logger=sdk_logger(),
        )

        @app.event(_ANY)
        async def on_event(event: Json, body: Json) -> None:
            for request in await events.message(event, bool(body.get("is_ext_shared_channel"))):
                self._after_ack(_react(api, SlackAddress.of(request)))

        @app.command(_ANY)  # any name, since two apps in one workspace cannot share one
        async def on_command(body: Json, ack: AsyncAck) -> None:
            await events.command(body)
            await ack()

        @app.action(_ANY)
        async def on_press(body: Json, ack: AsyncAck) -> None:
            await ack()
            self._after_ack(presses.answer(body))

        @app.view(forms.CALLBACK_ID)
        async def on_form(body: Json, ack: AsyncAck) -> None:
            # If it cannot be stored, Slack shows an error and the modal keeps what was typed.
            self._after_ack(await presses.take_form(body))
            await ack()

        @app.error
        async def on_error(error: Exception) -> None:
            log.warning("A Slack event was not stored or acknowledged", exc_info=error)

        return app

    def _after_ack(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._background.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("A Slack reaction or button press came to nothing: %r", error)


async def _identify(api: SlackApi) -> Identity:
    try:
        me = await call(api.client.auth_test)
    except SlackRefusal as refusal:
        raise BadSlackToken(refusal.code) from None
    return Identity(
        me["team_id"], me["user_id"], me.get("bot_id") or "", me.get("enterprise_id") or ""
    )


async def _react(api: SlackApi, address: SlackAddress) -> None:
    async with asyncio.timeout(_REACTION_SECONDS):
        await call(
            api.client.reactions_add, channel=address.channel, timestamp=address.ts, name="eyes"
        )
