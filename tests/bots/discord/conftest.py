import pytest

from tests.support.discord import DiscordStandIn
from tests.support.discord_bot import Bot, listening


@pytest.fixture
async def discord():
    async with DiscordStandIn() as stand_in:
        yield stand_in


@pytest.fixture
async def idle_bot(discord, redis):
    bot = Bot(discord, redis)
    yield bot
    await bot.sender.close()


@pytest.fixture
async def bot(idle_bot, discord, redis):
    async with listening(discord, idle_bot.ingress, redis):
        yield idle_bot
