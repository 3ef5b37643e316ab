"""What `docmind doctor` checks on Discord. It opens no gateway session and posts nothing."""

from functools import partial

import aiohttp
import discord

from bots.discord import permissions
from bots.discord.client import (
    COMMAND_WAIT_SECONDS,
    NEW_TOKEN,
    PORTAL,
    BadDiscordToken,
    Client,
    RestClient,
    with_retries,
)
from bots.discord.setup import invite_link
from bots.http.proxy import ProxyError
from bots.retries import RateLimited
from config.checks import Check
from config.settings import Settings
from tools.text import first_few

_MAX_SERVERS, _MAX_CHANNELS = 20, 5
_USED = tuple(name for name in permissions.PERMISSIONS if name != "embed_links")
_ESSENTIAL = ("view_channel", "send_messages")


async def check(settings: Settings) -> list[Check]:
    if not settings.discord_token:
        return [Check(name="Discord token", found="not set", fix="Run `docmind setup discord`.")]
    rest = RestClient(settings, COMMAND_WAIT_SECONDS)
    checks = []
    try:
        client = await rest.client()
        checks.append(Check(name="Discord token", found=f"signed in as {client.user}"))
        checks += _application(client)
        checks += await _servers(client, await rest.servers())
    except BadDiscordToken:
        checks.append(Check(name="Discord token", found="refused by Discord", fix=NEW_TOKEN))
    except RateLimited as limit:
        fix = f"Run the check again in {limit.seconds:.0f} s."
        checks.append(Check(name="Discord", found="rate limited", fix=fix, warning=True))
    except ProxyError as error:
        fix = "Check HTTPS_PROXY, or name Discord's hosts in NO_PROXY."
        checks.append(Check(name="Discord", found=f"cannot be reached ({error})", fix=fix))
    except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
        why = f"HTTP {error.status}" if isinstance(error, discord.HTTPException) else "no answer"
        fix = "Check the network, HTTPS_PROXY, and DISCORD_API_URL if it is set."
        checks.append(Check(name="Discord", found=f"cannot be reached ({why})", fix=fix))
    finally:
        await rest.close()
    return checks


def _application(client: Client) -> list[Check]:
    application = client.application
    assert application, "known once logged in"
    page, flags = f"{PORTAL}/{application.id}", application.flags
    if flags.gateway_message_content or flags.gateway_message_content_limited:
        checks = [Check(name="Discord intent", found="Message Content Intent is on")]
    else:
        found = "Message Content Intent is off, so plain follow-ups cannot be read"
        fix = f"Turn it on at {page}/bot, then restart DocMind."
        checks = [Check(name="Discord intent", found=found, fix=fix, warning=True)]
    if application.interactions_endpoint_url:
        found = "an Interactions Endpoint URL is set, so /docmind and buttons never reach DocMind"
        fix = f"Clear it at {page}/information."
        checks.append(Check(name="Discord commands", found=found, fix=fix))
    if application.bot_public:
        found = "the bot is public: anyone can add it to a server and ask about your data"
        fix = f"At {page}, set Installation > Install Link to None, then turn off Bot > Public Bot."
        checks.append(Check(name="Discord access", found=found, fix=fix, warning=True))
    return checks


async def _servers(client: Client, guilds: list[discord.Guild]) -> list[Check]:
    link = invite_link(client.application_id or 0)
    if not guilds:
        return [Check(name="Discord servers", found="the bot is in none", fix=f"Open {link}")]
    found = first_few([guild.name for guild in guilds], _MAX_SERVERS)
    checks = [Check(name="Discord servers", found=found)]
    for guild in guilds[:_MAX_SERVERS]:
        look = partial(_permissions, client, guild.id, link)
        checks.append(await with_retries(look, COMMAND_WAIT_SECONDS))
    return checks


async def _permissions(client: Client, guild_id: int, link: str) -> Check:
    """Channel by channel, because a channel's overrides can take back what the role grants."""
    guild = await client.fetch_guild(guild_id, with_counts=False)
    me = await guild.fetch_member(client.bot_id)
    lacks = {
        channel: permissions.lacking(channel.permissions_for(me), *_USED)
        for channel in await guild.fetch_channels()
        if isinstance(channel, discord.TextChannel) and channel.permissions_for(me).view_channel
    }
    name = f"Discord permissions in {guild.name}"
    fix = f"Open {link} again, and check Edit Channel > Permissions for the bot's role."
    if not lacks:
        return Check(name=name, found="missing View Channel in every text channel", fix=fix)
    short = [f"#{channel.name}" for channel, missing in lacks.items() if missing]
    if not short:
        return Check(name=name, found="complete in every text channel that it can see")
    missing = tuple(each for each in _USED if any(each in m for m in lacks.values()))
    works = any(not set(_ESSENTIAL) & set(each) for each in lacks.values())
    found = f"missing {permissions.listed(missing)} in {first_few(short, _MAX_CHANNELS)}"
    return Check(name=name, found=found, fix=fix, warning=works)
