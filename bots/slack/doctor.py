"""Checks Slack's tokens and scopes, without posting anything."""

import asyncio
from collections.abc import Awaitable, Iterator

from bots.retries import RateLimited
from bots.slack import notices
from bots.slack.api import BadSlackToken, SlackApi, SlackRefusal, SlackUnavailable, attempt
from bots.slack.receiving.transport import PATH
from bots.slack.setup import SCOPES
from config.checks import Check
from config.settings import Settings

_OPTIONAL = frozenset(
    {"files:read", "files:write", "reactions:write", "groups:history", "mpim:history"}
    | {"groups:read", "mpim:read", "im:write"}
)
_SECONDS = 15


async def check(settings: Settings) -> list[Check]:
    api = SlackApi(settings)
    try:
        return [
            *await _guarded("Slack bot token", notices.BOT_TOKEN_FIX, _bot(api, settings)),
            *await _guarded("Slack app token", notices.APP_TOKEN_FIX, _transport(api, settings)),
        ]
    finally:
        await api.close()


async def _guarded(name: str, fix: str, probe: Awaitable[list[Check]]) -> list[Check]:
    try:
        async with asyncio.timeout(_SECONDS):
            return await probe
    except (BadSlackToken, SlackRefusal) as refusal:
        return [Check(name=name, found=f"refused by Slack ({refusal.code})", fix=fix)]
    except RateLimited as limit:
        fix = f"Run the check again in {limit.seconds:.0f} s."
        return [Check(name=name, found="not checked: rate limited", fix=fix, warning=True)]
    except (SlackUnavailable, TimeoutError) as error:
        fix = "Check the network, HTTPS_PROXY, and SLACK_API_URL if it is set."
        return [Check(name=name, found=str(error) or "Slack did not reply", fix=fix)]


async def _bot(api: SlackApi, settings: Settings) -> list[Check]:
    if not settings.slack_bot_token:
        return [Check(name="Slack bot token", found="not set", fix=notices.BOT_TOKEN_FIX)]
    me = await attempt(api.client.auth_test)
    headers = {name.lower(): value for name, value in me.headers.items()}
    token = Check(name="Slack bot token", found=f"@{me.get('user')} in {me.get('team')}")
    named = settings.file.groups("slack")
    optional = _OPTIONAL if named else _OPTIONAL | {"usergroups:read"}
    groups = [await _groups(api, me["team_id"], named)] if named else []
    return [token, *_scopes(headers.get("x-oauth-scopes"), optional), *groups]


async def _groups(api: SlackApi, team: str, named: set[str]) -> Check:
    name = "Slack user groups"
    try:
        reply = await attempt(api.client.usergroups_list, team_id=team)
    except SlackRefusal as refusal:
        fix = "They need the scope usergroups:read and a paid plan. Or name people under `users`."
        return Check(name=name, found=f"refused by Slack ({refusal.code})", fix=fix)
    if missing := named - {f"slack:{group['id']}" for group in reply["usergroups"]}:
        found = f"unknown or disabled: {', '.join(sorted(missing))}"
        return Check(name=name, found=found, fix="Correct the id under `groups` in docmind.toml.")
    return Check(name=name, found="all that profiles name exist")


def _scopes(header: str | None, optional: frozenset[str]) -> Iterator[Check]:
    name = "Slack scopes"
    if header is None:
        fix = "Compare the app's scopes with those that `docmind setup slack` prints."
        yield Check(name=name, found="Slack did not list them", fix=fix, warning=True)
        return
    granted = header.replace(",", " ").split()
    missing = [scope for scope in SCOPES if scope not in granted]
    for scope in missing:
        yield Check(
            name=name,
            found=f"{scope} is missing, which is needed for {SCOPES[scope]}",
            fix=f"Add {scope} under OAuth & Permissions > Bot Token Scopes, and reinstall the app.",
            warning=scope in optional,
        )
    if not missing:
        yield Check(name=name, found=f"all {len(SCOPES)} are granted")


async def _transport(api: SlackApi, settings: Settings) -> list[Check]:
    if token := settings.slack_app_token:
        await attempt(api.client.apps_connections_open, app_token=token.get_secret_value())
        return [Check(name="Slack app token", found="opens Socket Mode")]
    if settings.slack_signing_secret:
        host, port = settings.slack_http_address
        found = f"over HTTP at {host}:{port}{PATH}; only Slack's requests can prove the secret"
        return [Check(name="Slack events", found=found)]
    return [Check(name="Slack events", found="no way to receive them", fix=notices.NO_TRANSPORT)]
