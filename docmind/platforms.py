"""The chat platforms. To add one, add an entry here. Each is imported only if its token is set."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from redis.asyncio import Redis

from bots.platform import Gateway, Ingress, Sender
from config.checks import Check
from config.settings import Settings


class Platform(NamedTuple):
    gateway: Callable[[Settings, Ingress, Redis], Gateway]
    sender: Callable[[Settings, Redis], Sender]
    check: Callable[[Settings], Awaitable[list[Check]]]


def configured(settings: Settings) -> dict[str, Platform]:
    platforms = {}
    if settings.slack_bot_token:
        from bots.slack.doctor import check as check_slack
        from bots.slack.receiving.gateway import SlackGateway
        from bots.slack.sending.sender import SlackSender

        platforms["slack"] = Platform(SlackGateway, SlackSender, check_slack)
    if settings.discord_token:
        from bots.discord.doctor import check as check_discord
        from bots.discord.receiving.gateway import DiscordGateway
        from bots.discord.sending.sender import DiscordSender

        platforms["discord"] = Platform(DiscordGateway, DiscordSender, check_discord)
    return platforms
