"""Slack's Web API on one HTTP session, with its failures sorted by what to do about them."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from functools import cached_property
from typing import Any, ParamSpec, TypeVar

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bots.post_log import Undeliverable
from bots.retries import RateLimited, retry_rate_limited
from bots.slack import notices
from config.errors import SetupError
from config.settings import Settings

Json = dict[str, Any]
P = ParamSpec("P")
T = TypeVar("T")

_TEMPORARY = frozenset(
    {"service_unavailable", "request_timeout", "team_added_to_org", "org_login_required"}
)
_OUTSIDE = frozenset({"not_in_channel", "channel_not_found"})
_BAD_TOKEN = frozenset(
    {"invalid_auth", "not_authed", "token_expired", "token_revoked", "account_inactive"}
)
_MAX_PAGES = 50


class SlackUnavailable(Exception):
    """Slack failed or did not reply. The call may or may not have taken effect."""


class SlackInternalError(SlackUnavailable):
    """Slack reported an internal error. A bad block can cause one, and so can chance."""


class BadSlackToken(SetupError):
    """Slack does not accept the token. Jobs wait and retry, since it can be replaced."""

    def __init__(self, code: str) -> None:
        super().__init__(f"Slack refused SLACK_BOT_TOKEN ({code}). {notices.BOT_TOKEN_FIX}")
        self.code = code


class SlackRefusal(Undeliverable):
    """Slack refused the call, and would refuse it again."""

    def __init__(self, code: str, needed: str = "") -> None:
        super().__init__(f"Slack refused the call: {code}")
        self.code = code
        self.needed = needed  # the scope that is missing

    @property
    def outside(self) -> bool:
        """Whether the bot is not a member of the channel."""
        return self.code in _OUTSIDE

    @property
    def blames_blocks(self) -> bool:
        """Whether the same words might pass as plain text."""
        signs = ("block", "attachment", "table", "too_long", "invalid_arguments", "invalid_payload")
        return any(sign in self.code for sign in signs)


class SlackApi:
    """The Web API client, and the calls that it lacks or that take several steps."""

    def __init__(self, settings: Settings) -> None:
        token = settings.slack_bot_token
        self._token = token.get_secret_value() if token else None
        self._url = settings.slack_api_url or AsyncWebClient.BASE_URL

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        timeout = aiohttp.ClientTimeout(total=120, sock_connect=10, sock_read=30)
        return aiohttp.ClientSession(timeout=timeout)

    @cached_property
    def client(self) -> AsyncWebClient:
        # By default the SDK repeats a call after a lost reply, which would post twice.
        return AsyncWebClient(
            self._token, self._url, session=self._session, retry_handlers=[], logger=sdk_logger()
        )

    async def respond(self, response_url: str, message: Json) -> None:
        """Post once to the URL that came with a command or a button press."""
        hook = AsyncWebhookClient(
            response_url, session=self._session, retry_handlers=[], logger=sdk_logger()
        )
        reply = await _reach(hook.send_dict(message))
        if reply.status_code == 500 and message.get("blocks"):
            # This is how it rejects a block, often with no body. Retries would use up its posts.
            raise SlackRefusal("invalid_blocks")
        if reply.status_code != 200:
            raise _failure(reply.status_code, reply.headers, reply.body[:100])

    async def store_file(self, name: str, content: bytes) -> str:
        """Hand Slack a file, which nobody sees until it is shared, and return its id."""
        slot = await call(
            self.client.files_getUploadURLExternal, filename=name, length=len(content)
        )

        async def send() -> None:
            url = slot["upload_url"]
            async with self._session.post(url, data=content, proxy=self.client.proxy) as reply:
                if reply.status != 200:
                    raise _failure(reply.status, reply.headers, f"upload got HTTP {reply.status}")

        await retry_rate_limited(lambda: _reach(send()))
        return str(slot["file_id"])

    async def messages(self, channel: str, thread_ts: str, oldest: str) -> AsyncIterator[Json]:
        """A thread's messages since `oldest`, or the channel's own if `thread_ts` is empty."""
        query: Json = {"channel": channel, "oldest": oldest, "include_all_metadata": True}
        for _ in range(_MAX_PAGES):
            if thread_ts:
                page = await call(
                    self.client.conversations_replies, ts=thread_ts, limit=999, **query
                )
            else:
                page = await call(self.client.conversations_history, limit=999, **query)
            for message in page["messages"]:
                yield message
            query["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not query["cursor"]:
                return

    async def close(self) -> None:
        if "_session" in vars(self):
            await self._session.close()


def sdk_logger() -> logging.Logger:
    """The SDKs' logger. Below ERROR they would log payloads, which hold questions and rows."""
    logger = logging.getLogger(f"{__package__}.sdk")
    logger.setLevel(logging.ERROR)
    return logger


async def attempt(
    method: Callable[P, Awaitable[AsyncSlackResponse]], *args: P.args, **kwargs: P.kwargs
) -> AsyncSlackResponse:
    """Call once. Raises RateLimited, SlackUnavailable, BadSlackToken or SlackRefusal."""
    try:
        return await _reach(method(*args, **kwargs))
    except SlackApiError as error:
        reply = error.response
        if not isinstance(reply, AsyncSlackResponse):
            raise SlackUnavailable("Slack's reply could not be read") from None
        data = reply.data if isinstance(reply.data, dict) else {}
        code, needed = data.get("error"), data.get("needed") or ""
        raise _failure(reply.status_code, reply.headers, code, needed) from None


async def call(
    method: Callable[P, Awaitable[AsyncSlackResponse]], *args: P.args, **kwargs: P.kwargs
) -> AsyncSlackResponse:
    """Like `attempt`, but waits out rate limits."""
    return await retry_rate_limited(lambda: attempt(method, *args, **kwargs))


async def _reach(request: Awaitable[T]) -> T:
    try:
        return await request
    except (aiohttp.ClientError, TimeoutError) as error:
        # Only the type: aiohttp's text can quote a response_url, which is a secret.
        raise SlackUnavailable(f"Slack did not reply ({type(error).__name__})") from None


def _failure(
    status: int, headers: Mapping[str, Any], code: str | None, needed: str = ""
) -> Exception:
    if status == 429 or code in ("ratelimited", "rate_limited"):
        wait = next((value for name, value in headers.items() if name.lower() == "retry-after"), 1)
        try:
            return RateLimited(max(0.05, float(wait)))
        except ValueError:
            return RateLimited(1)
    if code in _BAD_TOKEN:
        return BadSlackToken(code)
    if code in ("internal_error", "fatal_error"):
        return SlackInternalError(f"Slack failed with {code}")
    if code and code not in _TEMPORARY and status < 500:
        return SlackRefusal(code, needed)
    return SlackUnavailable(f"Slack failed with HTTP {status}")
