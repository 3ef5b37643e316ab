"""Finds another channel in which a schedule may post."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bots.slack.api import Json, SlackApi, SlackRefusal, call

_ID = re.compile(r"[CG][A-Z0-9]+")  # names are always in lower case


async def shared_channel(api: SlackApi, team: str, user: str, named: str) -> Json | None:
    """The channel of that name or id, if both the bot and the person are in it."""
    try:
        if _ID.fullmatch(named):
            channel = (await call(api.client.conversations_info, channel=named))["channel"]
        else:
            channel = await _by_name(api, team, named.lower())
        if channel and channel.get("is_member") and not channel.get("is_archived"):
            members = _pages(api.client.conversations_members, "members", channel=channel["id"])
            async for member in members:
                if member == user:
                    return dict(channel)
    except SlackRefusal:
        return None
    return None


async def _by_name(api: SlackApi, team: str, name: str) -> Json | None:
    query = {"types": "public_channel,private_channel", "exclude_archived": True, "team_id": team}
    async for channel in _pages(api.client.conversations_list, "channels", **query):
        if channel["name"] == name:
            return dict(channel)
    return None


async def _pages(
    method: Callable[..., Awaitable[AsyncSlackResponse]], key: str, **query: Any
) -> AsyncIterator[Any]:
    while True:
        page = await call(method, limit=999, **query)
        for item in page[key]:
            yield item
        query["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
        if not query["cursor"]:
            return
