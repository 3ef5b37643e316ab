"""Holds the connection to Discord, and hands its events on."""

import asyncio
import logging

import discord
from redis.asyncio import Redis

from bots.discord.client import PORTAL, BadDiscordToken, Client
from bots.discord.receiving.catch_up import MessageReader
from bots.discord.receiving.cursors import Cursors
from bots.discord.receiving.events import DiscordEvents
from bots.discord.receiving.interactions import Interactions
from bots.discord.receiving.ordered_tasks import OrderedTasks, retry_forever
from bots.discord.receiving.session_limit import SessionLimit
from bots.platform import Ingress
from config.errors import SetupError
from config.settings import Settings

log = logging.getLogger(__name__)

_BAD_TOKEN, _TOO_MANY_SERVERS = 4004, 4011
_CLOSE_SECONDS = 1


class DiscordGateway:
    """The `Gateway` for Discord."""

    def __init__(self, settings: Settings, ingress: Ingress, redis: Redis) -> None:
        self._settings = settings
        self._ingress = ingress
        self._redis = redis
        self._listener: Listener | None = None

    @property
    def connected(self) -> bool:
        return bool(self._listener and self._listener.connected)

    async def listen(self) -> None:
        try:
            await self._run(content=True)
        except discord.PrivilegedIntentsRequired:
            log.warning(
                "Discord's Message Content Intent is off, so only mentions, commands and direct "
                "messages can be read. Turn it on under Bot at %s, then restart DocMind.",
                PORTAL,
            )
            await self._run(content=False)

    async def _run(self, content: bool) -> None:
        self._listener = listener = Listener(self._settings, self._ingress, self._redis, content)
        try:
            async with listener:
                await listener.run_until_cancelled()
        except discord.ConnectionClosed as closed:
            if closed.code == _BAD_TOKEN:
                raise BadDiscordToken from None
            if closed.code == _TOO_MANY_SERVERS:
                raise SetupError(
                    "The bot is in too many Discord servers for one connection. "
                    "Remove it from those that do not need it."
                ) from None
            raise
        finally:
            self._listener = None


class Listener(Client):
    """One gateway connection. Handlers queue an event before any await, to keep the order."""

    def __init__(
        self, settings: Settings, ingress: Ingress, redis: Redis, content: bool = True
    ) -> None:
        intents = discord.Intents(guilds=True, messages=True, message_content=content)
        super().__init__(settings, intents, guild_ready_timeout=0.1)
        self._language = settings.file.language
        self.connected = False
        self._ingress = ingress
        self._redis = redis
        self._tasks = OrderedTasks()

    async def run_until_cancelled(self) -> None:
        await self.log_in()
        if pause := await self._session_limit.pause():
            log.warning("Discord was reconnected very often today; waiting %.0f s", pause)
            await asyncio.sleep(pause)
        try:
            await self.connect()
        except AttributeError as error:
            if self.ws is not None:
                raise
            # discord.py tries to resume even when its first connection failed.
            raise ConnectionError("Discord's gateway cannot be reached") from error.__context__

    async def setup_hook(self) -> None:
        cursors = Cursors(self._redis, self.bot_id)
        await cursors.begin()
        events = DiscordEvents(self, self._ingress, self._redis)
        self._session_limit = SessionLimit(self._redis, self.bot_id)
        self._reader = MessageReader(self, self._ingress, events, cursors, self._tasks)
        self._interactions = Interactions(self, self._ingress, events, self._tasks, self._language)
        self._tasks.start(retry_forever(self._interactions.register))

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        if not initial and await self._session_limit.pause():
            # Discord would not hold this socket open for so long; the next `listen` waits.
            raise discord.ClientException("Discord keeps ending the bot's sessions")
        await super().before_identify_hook(shard_id, initial=initial)
        await self._session_limit.record()

    async def close(self) -> None:
        self.connected = False
        try:
            await self._tasks.close(grace=_CLOSE_SECONDS)
        finally:
            await super().close()

    async def on_connect(self) -> None:
        self.connected = True
        self._reader.new_session()

    async def on_resumed(self) -> None:
        self.connected = True

    async def on_disconnect(self) -> None:
        self.connected = False

    async def on_guild_available(self, guild: discord.Guild) -> None:
        self._reader.server_found(guild)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        self._reader.server_found(guild)

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self._reader.server_lost(guild)

    async def on_message(self, message: discord.Message) -> None:
        self._reader.heard(message)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        await self._interactions.handle(interaction)
