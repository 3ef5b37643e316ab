"""What `docmind setup discord` prints."""

import aiohttp
import discord

from bots.discord import permissions
from bots.discord.client import COMMAND_WAIT_SECONDS, PORTAL, BadDiscordToken, RestClient
from bots.retries import RateLimited
from config.settings import Settings


def invite_link(application: int | str) -> str:
    wanted = discord.Permissions(**dict.fromkeys(permissions.PERMISSIONS, True))
    return discord.utils.oauth_url(application, permissions=wanted)


async def instructions(settings: Settings) -> str:
    application, caveat = await _application(settings)
    return (
        f"1. Open {PORTAL} and press New Application.\n"
        "2. Under Bot, turn on Message Content Intent, so that follow-ups need no mention.\n"
        "3. On the same page, press Reset Token, and put it in .env as DISCORD_TOKEN.\n"
        "4. Open this link to add the bot to your server:\n\n"
        f"{invite_link(application)}\n\n"
        f"{caveat}"
        f"   It asks for: {permissions.listed(permissions.PERMISSIONS)}.\n"
        "5. Run `docmind doctor`, then `docmind serve`, and mention the bot in a channel.\n\n"
        "Whoever can add the bot to a server can ask it about your data. To keep that to\n"
        "yourself, set Installation > Install Link to None, then turn off Bot > Public Bot."
    )


async def _application(settings: Settings) -> tuple[int | str, str]:
    why = "set DISCORD_TOKEN"
    if settings.discord_token:
        rest = RestClient(settings, COMMAND_WAIT_SECONDS)
        try:
            return (await rest.client()).application_id or 0, ""
        except BadDiscordToken:
            why = "replace DISCORD_TOKEN, which Discord does not accept,"
        except RateLimited as limit:
            why = f"wait {limit.seconds:.0f} s, as Discord asks,"
        except (discord.HTTPException, aiohttp.ClientError, OSError):
            why = "check why Discord could not be reached"
        finally:
            await rest.close()
    return "APPLICATION_ID", (
        "   Replace APPLICATION_ID with the id under General Information,\n"
        f"   or {why} and run this again.\n"
    )
