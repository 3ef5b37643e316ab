"""Finds another channel in which a schedule may post."""

import discord

from bots.discord.client import Client, is_permanent, with_retries


async def shared_channel(
    client: Client, guild_id: int, user: int, named: str
) -> discord.TextChannel | None:
    """The server's one text channel of that name or id in which both may read and write."""

    async def look_up() -> list[discord.TextChannel]:
        guild = await client.fetch_guild(guild_id, with_counts=False)
        both = [await guild.fetch_member(each) for each in (user, client.bot_id)]
        return [
            channel
            for channel in await guild.fetch_channels()
            if isinstance(channel, discord.TextChannel)
            and named.lower() in (str(channel.id), channel.name.lower())
            # discord.py takes this permission from whoever cannot view the channel.
            and all(channel.permissions_for(each).send_messages for each in both)
        ]

    try:
        found = await with_retries(look_up)
    except discord.HTTPException as error:
        if not is_permanent(error):
            raise
        return None
    return found[0] if len(found) == 1 else None
