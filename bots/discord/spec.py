"""Discord's entry in the registry of platforms."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from bots.spec import Adapter, PlatformSpec
from config.platforms import IdForm

if TYPE_CHECKING:
    from config.settings import Settings


def _adapter() -> Adapter:
    from bots.discord.doctor import check
    from bots.discord.receiving.gateway import DiscordGateway
    from bots.discord.sending.sender import DiscordSender

    return Adapter(DiscordGateway, DiscordSender, check)


async def _setup(load_settings: "Callable[[], Settings]") -> str:
    """Print the invite link, and the intent to turn on."""
    from bots.discord.setup import instructions

    return await instructions(load_settings())


_ID = IdForm("[0-9]+", "5678")

DISCORD = PlatformSpec(
    name="discord",
    usual_variables=("DISCORD_TOKEN",),
    ids={"user": _ID, "channel": _ID, "group": _ID, "workspace": _ID},  # a role, and a server
    adapter=_adapter,
    setup=_setup,
    opens_direct_messages=True,
)
