"""Brings each channel's messages to the ingress in order, first those missed while away."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import aiohttp
import discord
from discord.utils import snowflake_time

from bots.discord.client import Client, is_permanent, unless_refused
from bots.discord.receiving.cursors import Cursors
from bots.discord.receiving.events import DiscordEvents, permissions_in
from bots.discord.receiving.ordered_tasks import OrderedTasks, retry_forever
from bots.platform import Ingress

log = logging.getLogger(__name__)

_SEEN = "👀"
_SWEEP_WIDTH = 8  # calls at once; Discord allows 50 a second
_FLOOR_EVERY = (60 * 60 * 1000) << 22  # an hour, as a difference between two of Discord's ids

_Parent = discord.TextChannel | discord.ForumChannel
_Chat = (
    discord.TextChannel
    | discord.VoiceChannel
    | discord.StageChannel
    | discord.Thread
    | discord.PartialMessageable
)


@dataclass
class _Gap:
    """The time before a server's events began to flow, and how much of it has been read."""

    read: set[int] = field(default_factory=set)
    closed: bool = False
    floor_raised_at: int = 0


class MessageReader:
    """Submits live messages, after any that their channel got while the bot was away."""

    def __init__(
        self,
        client: Client,
        ingress: Ingress,
        events: DiscordEvents,
        cursors: Cursors,
        tasks: OrderedTasks,
    ) -> None:
        self._client = client
        self._ingress = ingress
        self._events = events
        self._cursors = cursors
        self._tasks = tasks
        self._gaps: defaultdict[discord.Guild | None, _Gap] = defaultdict(_Gap)
        self._width = asyncio.Semaphore(_SWEEP_WIDTH)

    def new_session(self) -> None:
        """Start catching up, since Discord replays missed events only to a resumed session."""
        self._gaps.clear()
        self._tasks.start(retry_forever(partial(self._sweep_direct, self._gaps[None])))

    def server_lost(self, guild: discord.Guild) -> None:
        self._gaps.pop(guild, None)

    def server_found(self, guild: discord.Guild) -> None:
        self._tasks.start(retry_forever(partial(self._sweep_server, guild, self._gaps[guild])))

    def heard(self, message: discord.Message) -> None:
        # In a server that discord.py does not know yet, it would pass for a direct message.
        placed = message.guild or isinstance(message.channel, discord.DMChannel)
        if placed and not message.author.bot:
            gap = self._gaps[message.guild]
            self._tasks.queue(message.channel.id, partial(self._take_live, message, gap))

    async def _take_live(self, message: discord.Message, gap: _Gap) -> None:
        guild = message.guild
        channel: discord.abc.Messageable = message.channel
        if guild and isinstance(channel, discord.PartialMessageable):
            fetched = None
            with unless_refused(), suppress(discord.InvalidData):
                fetched = await self._client.fetch_channel(channel.id)
            if not fetched:  # gone, closed, or of a kind that discord.py does not know
                return
            channel = fetched if isinstance(fetched, discord.abc.Messageable) else channel
        if isinstance(channel, discord.Thread) and isinstance(channel.parent, discord.TextChannel):
            # The question that began the thread may still be queued in the parent channel.
            await self._queue_catch_up(guild, channel.parent, channel.parent.id, gap)
        await self._catch_up(guild, channel, message.channel.id, gap)
        await self._take(message, channel)
        due = message.id > gap.floor_raised_at + _FLOOR_EVERY
        if guild and gap.closed and due and self._tasks.busy == 1:
            await self._cursors.raise_floor(guild, message.id)
            gap.floor_raised_at = message.id

    async def _take(self, message: discord.Message, channel: discord.abc.Messageable) -> None:
        request = await self._events.from_message(message, channel)
        if request and await self._ingress.submit(request):
            self._tasks.start(_show_receipt(message, channel))
        await self._cursors.advance(message.guild, message.channel.id, message.id)

    def _queue_catch_up(
        self, guild: discord.Guild | None, channel: discord.abc.Messageable, id_: int, gap: _Gap
    ) -> asyncio.Task[None]:
        return self._tasks.queue(id_, partial(self._catch_up, guild, channel, id_, gap))

    async def _catch_up(
        self, guild: discord.Guild | None, channel: discord.abc.Messageable, id_: int, gap: _Gap
    ) -> None:
        if gap.closed or id_ in gap.read:
            return
        after = max(await self._cursors.get(guild, id_), await self._cursors.floor(guild))
        try:
            async for message in channel.history(limit=None, after=discord.Object(after)):
                await self._take(message, channel)
        except discord.HTTPException as error:
            if not is_permanent(error):
                raise
            log.info("Cannot catch up on Discord channel %s: error %s", id_, error.code)
        gap.read.add(id_)

    async def _sweep_direct(self, gap: _Gap) -> None:
        # Discord does not list a bot's direct messages, so this gap never closes: a conversation
        # that began while the bot was away is read when its next message comes.
        known = await self._cursors.all(None)
        await self._sweep(None, map(self._client.get_partial_messageable, known), gap)

    async def _sweep_server(self, guild: discord.Guild, gap: _Gap) -> None:
        floor, cursors = await self._cursors.floor(guild), await self._cursors.all(guild)

        def behind(channel: discord.abc.Snowflake) -> bool:
            last = getattr(channel, "last_message_id", None) or 0
            return last > max(floor, cursors.get(channel.id, 0)) and _readable(guild, channel)

        chats: list[_Chat] = [*guild.text_channels, *guild.voice_channels, *guild.stage_channels]
        active = guild.threads  # read now, since a thread leaves the cache when it is archived
        await self._sweep(guild, filter(behind, chats), gap)
        await self._sweep(guild, filter(behind, active), gap)
        parents: list[_Parent] = [*guild.text_channels, *guild.forums]
        lists = (self._archived(parent, floor) for parent in parents if _readable(guild, parent))
        archived = [thread for threads in await asyncio.gather(*lists) for thread in threads]
        # One that was reopened meanwhile is in neither list, but it is in the cache again.
        await self._sweep(guild, filter(behind, [*archived, *guild.threads]), gap)
        gap.closed = True

    async def _sweep(
        self, guild: discord.Guild | None, channels: Iterable[_Chat], gap: _Gap
    ) -> None:
        async def read(channel: _Chat) -> None:
            async with self._width:
                await self._queue_catch_up(guild, channel, channel.id, gap)

        await asyncio.gather(*map(read, channels))

    async def _archived(self, parent: _Parent, floor: int) -> list[discord.Thread]:
        threads = []
        async with self._width:
            with unless_refused():
                async for thread in parent.archived_threads(limit=None):
                    if thread.archive_timestamp < snowflake_time(floor):
                        break  # the list is newest first
                    threads.append(thread)
                if isinstance(parent, discord.TextChannel) and not parent.is_news():
                    joined = parent.archived_threads(private=True, joined=True, limit=None)
                    threads += [thread async for thread in joined]
        return threads


def _readable(guild: discord.Guild, channel: object) -> bool:
    granted = permissions_in(guild, channel)
    return granted.view_channel and granted.read_message_history


async def _show_receipt(message: discord.Message, channel: discord.abc.Messageable) -> None:
    with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
        granted = permissions_in(message.guild, channel) if message.guild else None
        if granted is None or (granted.add_reactions and granted.read_message_history):
            await message.add_reaction(_SEEN)
        else:
            await channel.typing()
