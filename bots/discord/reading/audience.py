"""Who is writing to the bot directly: a colleague, with which roles, or an outsider."""

from functools import partial

import discord

from bots.discord.address import qualified_id
from bots.discord.client import RestClient, is_permanent, with_retries
from bots.lookup_cache import LookupCache
from config.file import ConfigFile
from graph.question import Audience

CACHE_SECONDS = 30  # two caches are stacked, so a change can take twice as long to count
_NOT_THERE = (10004, 10007, 10013, 50001)  # the bot is not in the server, or the person is not


class DiscordAudience:
    """Looks up a person's membership and roles singly, which needs no privileged intent."""

    def __init__(self, rest: RestClient, file: ConfigFile) -> None:
        self._rest = rest
        self._roles = file.groups("discord")
        places = (each.partition(":") for each in file.access.workspaces)
        self._allowed = [int(id_) for platform, _, id_ in places if platform == "discord"]
        self._people = LookupCache(lambda user: self._look_up(int(user)), CACHE_SECONDS)
        self._servers = LookupCache(lambda _: self._joined(), CACHE_SECONDS)

    async def audience(self, user: int) -> Audience:
        return await self._people.get(str(user))

    async def close(self) -> None:
        await self._people.close()
        await self._servers.close()

    async def _look_up(self, user: int) -> Audience:
        held: set[str] = set()
        try:
            for server in self._allowed or await self._servers.get(""):
                held |= await self._roles_in(server, user)
                if held and self._roles <= held:
                    break
        except discord.HTTPException as error:
            if not is_permanent(error):
                raise
            return Audience(
                unknown=f"Discord would not say who is in the bot's servers (HTTP {error.status}, "
                f"error {error.code}). Run `docmind doctor`, and check any proxy in between."
            )
        return Audience(outsiders=not held, groups=tuple(sorted(held & self._roles)))

    async def _joined(self) -> list[int]:
        return [server.id for server in await self._rest.servers()]

    async def _roles_in(self, server: int, user: int) -> set[str]:
        """A full member's roles, with @everyone under the server's id. Empty for others."""
        client = await self._rest.client()
        try:
            member = await with_retries(partial(client.http.get_member, server, user))
        except discord.HTTPException as error:
            if error.code in _NOT_THERE:
                return set()
            raise
        if member.get("pending") or member["flags"] & discord.MemberFlags.guest.flag:
            return set()
        return {qualified_id(int(role)) for role in (server, *member["roles"])}
