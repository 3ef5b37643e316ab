"""The chat platforms. To add one, add an entry here. Each is imported only if its token is set."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from redis.asyncio import Redis

from bots.platform import Courier, Desk, Gateway
from config.checks import Check
from config.settings import Settings


class Platform(NamedTuple):
    gateway: Callable[[Settings, Desk, Redis], Gateway]
    courier: Callable[[Settings, Redis], Courier]
    check: Callable[[Settings], Awaitable[list[Check]]]


def configured(settings: Settings) -> dict[str, Platform]:
    platforms = {}
    if settings.slack_bot_token:
        from bots.slack.courier import SlackCourier
        from bots.slack.doctor import check as check_slack
        from bots.slack.gateway import SlackGateway

        platforms["slack"] = Platform(SlackGateway, SlackCourier, check_slack)
    if settings.discord_token:
        from bots.discord.courier import DiscordCourier
        from bots.discord.doctor import check as check_discord
        from bots.discord.gateway import DiscordGateway

        platforms["discord"] = Platform(DiscordGateway, DiscordCourier, check_discord)
    return platforms
