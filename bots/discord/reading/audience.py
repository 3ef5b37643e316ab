"""Who is writing to the bot directly: a colleague, with which roles, or an outsider."""

from functools import partial

import discord

from bots.discord.address import named
from bots.discord.client import Rest, lasting, with_retries
from bots.lookup_cache import LookupCache
from config.file import ConfigFile
from graph.question import Audience

_KEEP_SECONDS = 30  # a verdict may rest on a list of servers as old again
_NOT_THERE = (10004, 10007, 10013, 50001)  # the bot is not in the server, or the person is not


class Members:
    """Asks for one member at a time, which takes no privileged intent."""

    def __init__(self, rest: Rest, file: ConfigFile) -> None:
        self._rest = rest
        self._roles = file.groups("discord")
        places = (each.partition(":") for each in file.access.workspaces)
        self._allowed = [int(id_) for platform, _, id_ in places if platform == "discord"]
        self._people = LookupCache(lambda user: self._look_up(int(user)), _KEEP_SECONDS)
        self._servers = LookupCache(lambda _: self._joined(), _KEEP_SECONDS)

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
            if not lasting(error):
                raise
            return Audience(
                unknown=f"Discord would not say who is in the bot's servers (HTTP {error.status}, "
                f"error {error.code}). Run `docmind doctor`, and check any proxy in between."
            )
        return Audience(outsiders=not held, groups=tuple(sorted(held & self._roles)))

    async def _joined(self) -> list[int]:
        return [server.id for server in await self._rest.servers()]

    async def _roles_in(self, server: int, user: int) -> set[str]:
        """Empty unless a full member, who holds at least @everyone: it has the server's id."""
        client = await self._rest.client()
        try:
            member = await with_retries(partial(client.http.get_member, server, user))
        except discord.HTTPException as error:
            if error.code in _NOT_THERE:
                return set()
            raise
        if member.get("pending") or member["flags"] & discord.MemberFlags.guest.flag:
            return set()
        return {named(int(role)) for role in (server, *member["roles"])}
