"""DocMind's discord.py clients, and the rules for retrying their calls."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from bots.http.proxy import ProxyConnector
from bots.retries import RateLimited, retry_rate_limited
from config.errors import SetupError
from config.settings import Settings

T = TypeVar("T")

PORTAL = "https://discord.com/developers/applications"
NEW_TOKEN = f"Open {PORTAL}, choose the app, press Bot > Reset Token, and set DISCORD_TOKEN to it."
COMMAND_WAIT_SECONDS = 10  # a command reports a longer rate limit, which can last for hours
_CALL_SECONDS = 60


class BadDiscordToken(SetupError):
    """Discord does not accept the token."""

    def __init__(self) -> None:
        super().__init__(f"Discord does not accept DISCORD_TOKEN. {NEW_TOKEN}")


class Client(discord.Client):
    """A discord.py client that uses the configured servers and proxy, and never pings."""

    def __init__(self, settings: Settings, intents: discord.Intents, **options: Any) -> None:
        # discord.py has class attributes for these, and no options.
        if settings.discord_api_url:
            Route.BASE = settings.discord_api_url.rstrip("/")
        if settings.discord_gateway_url:
            DiscordWebSocket.DEFAULT_GATEWAY = URL(settings.discord_gateway_url)
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            intents=intents,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            **options,
        )
        self._token = settings.discord_token

    @property
    def bot_id(self) -> int:
        assert self.user, "known once logged in"
        return self.user.id

    async def log_in(self) -> None:
        if not self._token:
            raise SetupError("DISCORD_TOKEN is not set. `docmind setup discord` shows how.")
        self.http.connector = ProxyConnector(limit=0)  # not sooner: it needs the running loop
        try:
            await self.login(self._token.get_secret_value())
        except discord.LoginFailure:
            raise BadDiscordToken from None


class RestClient:
    """A client without a gateway. It logs in on first use."""

    def __init__(self, settings: Settings, longest_wait: float = math.inf) -> None:
        self._settings = settings
        self._longest_wait = longest_wait
        self._client: Client | None = None
        self._lock = asyncio.Lock()

    async def client(self) -> Client:
        async with self._lock:
            if not self._client:
                self._client = await with_retries(self._log_in, self._longest_wait)
            return self._client

    async def servers(self) -> list[discord.Guild]:
        client = await self.client()

        async def every_page() -> list[discord.Guild]:
            return [each async for each in client.fetch_guilds(limit=None, with_counts=False)]

        return await with_retries(every_page, self._longest_wait)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def _log_in(self) -> Client:
        trace = aiohttp.TraceConfig()
        trace.on_request_end.append(_forbid_hidden_retries)
        client = Client(self._settings, discord.Intents(guilds=True), http_trace=trace)
        try:
            await client.log_in()
        except BaseException:
            await client.close()
            raise
        return client


async def with_timeout(call: Awaitable[T]) -> T:
    async with asyncio.timeout(_CALL_SECONDS):
        return await call


async def with_retries(call: Callable[[], Awaitable[T]], longest_wait: float = math.inf) -> T:
    """Make a call that is safe to repeat, waiting out a 429."""
    return await retry_rate_limited(lambda: with_timeout(call()), longest_wait)


def is_permanent(error: BaseException) -> bool:
    """Whether Discord would refuse the same call again. A token or a proxy's login can be fixed."""
    return (
        isinstance(error, discord.HTTPException)
        and 400 <= error.status < 500
        and error.status not in (401, 407, 408, 429)
    )


@contextmanager
def unless_refused() -> Iterator[None]:
    """Ignore a permanent refusal of an optional read, which would be retried for ever."""
    try:
        yield
    except discord.HTTPException as error:
        if not is_permanent(error):
            raise


async def _forbid_hidden_retries(
    _session: aiohttp.ClientSession, _context: object, ended: aiohttp.TraceRequestEndParams
) -> None:
    """Raise on 429 and 5xx before discord.py sees them.

    Its own retries would post without asking the post log whether this worker still has the thread,
    and a call cancelled while it waits out a global limit leaves every later call blocked.
    """
    response = ended.response
    if response.status >= 500:
        await response.read()
        raise discord.DiscordServerError(response, "")
    if response.status == 429:
        try:
            seconds = float((await response.json())["retry_after"])
        except (aiohttp.ContentTypeError, KeyError, ValueError):  # from a proxy, not from the API
            header = response.headers.get("Retry-After", "")
            seconds = float(header) if header.isdecimal() else 5
        response.release()
        raise RateLimited(seconds)
