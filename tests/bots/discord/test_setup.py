"""`docmind setup discord` and Discord's part of `docmind doctor`."""

import asyncio

import pytest

from bots.discord.doctor import check
from bots.discord.setup import instructions
from tests.support.discord_bot import settings_for
from tests.support.discord_world import BOT, INVITED_WITH


async def problems(discord, **more):
    return {each.name: each for each in await check(settings_for(discord, **more)) if each.fix}


async def test_the_invite_link_is_ready_to_open(discord):
    text = await instructions(settings_for(discord))
    assert f"client_id={BOT}&scope=bot+applications.commands&permissions={INVITED_WITH}" in text
    assert "Message Content Intent" in text and "APPLICATION_ID" not in text


@pytest.mark.parametrize(("token", "said"), [(None, "set DISCORD_TOKEN"), ("x", "does not accept")])
async def test_without_a_good_token_the_link_has_a_blank(discord, token, said):
    text = await instructions(settings_for(discord, discord_token=token))
    assert "client_id=APPLICATION_ID" in text and said in text


async def test_a_good_set_up_passes_without_a_session(discord):
    checks = await check(settings_for(discord))
    assert [(each.name.split()[1], each.fix) for each in checks] == [
        (name, None) for name in ("token", "intent", "servers", "permissions")
    ]
    assert not discord.socket.identifies


async def test_a_bad_token(discord):
    assert "Reset Token" in (await problems(discord, discord_token="x"))["Discord token"].fix


async def test_an_outage(discord):
    discord.fail("me", "500")
    assert "HTTP 500" in (await problems(discord))["Discord"].found


async def test_a_long_rate_limit_is_said_and_not_waited_out(discord):
    discord.retry_after = 3600
    discord.fail("me", "429", "429")
    async with asyncio.timeout(30):
        assert "3600 s" in (await problems(discord))["Discord"].fix
        assert "wait 3600 s" in await instructions(settings_for(discord))


async def test_no_intent_no_server_and_a_public_bot(discord):
    discord.world.content_intent = discord.world.in_server = False
    discord.world.public = True
    found = await problems(discord)
    assert found["Discord intent"].warning and f"{BOT}/bot" in found["Discord intent"].fix
    assert not found["Discord servers"].warning and str(BOT) in found["Discord servers"].fix
    assert "anyone" in found["Discord access"].found


async def test_a_channels_override_is_named(discord):
    discord.deny("create_public_threads", "attach_files", channel=discord.add_channel("sales"))
    discord.deny("view_channel", channel=discord.add_channel("private"))
    [problem] = (await problems(discord)).values()
    assert problem.found == "missing Create Public Threads, Attach Files in #sales"
    assert problem.warning
