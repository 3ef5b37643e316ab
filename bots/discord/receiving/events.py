"""Decides whether a message or command is a question, and where its answer belongs."""

import re
from datetime import timedelta
from typing import cast

import discord
from discord.utils import snowflake_time
from redis.asyncio import Redis

from bots.discord import permissions
from bots.discord.address import DiscordAddress, conversation_key, qualified_id
from bots.discord.client import Client
from bots.discord.reading.content import extras_of, forwarded
from bots.discord.reading.shared_files import files_of
from bots.platform import Ingress, Request
from graph.question import Question

_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)
_MENTION = re.compile(r"<(@!?|@&|#)(\d+)>")
_COMMENT_WITHIN = timedelta(seconds=10)


class DiscordEvents:
    """Turns messages and slash commands into requests."""

    def __init__(self, client: Client, ingress: Ingress, redis: Redis) -> None:
        self._client = client
        self._ingress = ingress
        self._redis = redis
        self._forwards: dict[int, discord.Message] = {}  # each channel's latest forward

    async def from_message(self, message: discord.Message, channel: object) -> Request | None:
        """`channel` is the message's own, fetched if it was not in the cache."""
        if message.author.bot or message.webhook_id or message.type not in _SPOKEN:
            return None
        if not (request := await self._request_in(message, channel)):
            if message.message_snapshots and not isinstance(channel, discord.Thread):
                self._forwards[message.channel.id] = message
            return None
        extras = await extras_of(self._client, message, self._forward_for(message))
        return request.with_question(quoted=extras.quoted, files=extras.files)

    def _forward_for(self, message: discord.Message) -> discord.Message | None:
        """Discord sends what is typed with a forward as a second message, right after it."""
        if message.message_snapshots:
            return message
        last = self._forwards.get(message.channel.id)
        if not last or last.author.id != message.author.id:
            return None
        return last if abs(message.created_at - last.created_at) < _COMMENT_WITHIN else None

    async def _request_in(self, message: discord.Message, channel: object) -> Request | None:
        guild = message.guild
        hidden = bool(guild and not message.content and not self._client.intents.message_content)
        address = self._address(message.id, message.channel.id, guild, channel)
        address = address.replace(
            message=message.id, unread=hidden, asker_name=message.author.display_name
        )
        text, asker = self._text(message), message.author.id
        if not guild:
            return _request(address, address.thread_id(address.channel), asker, text)

        mentioned = self._mentioned(message)
        asks = text or hidden or files_of(message, media=False)
        if not mentioned and (
            self._for_someone_else(message) or not (asks or message.message_snapshots)
        ):
            return None
        # A reply counts as a mention unless its sender turned the ping off.
        called = mentioned or any(user.id == self._client.bot_id for user in message.mentions)
        granted = permissions_in(guild, channel)
        if isinstance(channel, discord.Thread):
            own = await self._owns(channel, address)
            if not (called or own):
                return None
            if not (mentioned or asks or any(await forwarded(self._client, message) or ())):
                return None  # it forwards only a picture, or one of the bot's own answers
            address = address.replace(missing=self._missing_in_thread(granted, own))
            request = _request(address, address.thread_id(channel.id), asker, text, own)
            return request.with_question(overheard=not mentioned)

        # A forwarded message has a reference too, and it may be to another channel's answer.
        reference = message.reference if message.type is discord.MessageType.reply else None
        replied_to = reference.message_id if reference else None
        if replied_to and (thread_id := await self._redis.get(conversation_key(replied_to))):
            address = address.replace(
                in_place=True, missing=self._missing_intent() if hidden else ()
            )
            request = _request(address, cast(bytes, thread_id).decode(), asker, text)
            return request.with_question(overheard=not mentioned)
        if not called:
            return None
        address = self._starting(address, channel, granted)
        return _request(address, address.thread_id(message.id), asker, text)

    async def from_command(self, command: discord.Interaction, text: str) -> Request:
        channel, asker, granted = command.channel, command.user.id, command.app_permissions
        address = self._address(command.id, command.channel_id or 0, command.guild, channel)
        address = address.replace(token=command.token, asker_name=command.user.display_name)
        text = _MENTION.sub(lambda m: "" if int(m[2]) == self._client.bot_id else m[0], text)
        if not command.guild:
            return _request(address, address.thread_id(address.channel), asker, text)
        if isinstance(channel, discord.Thread):
            own = await self._owns(channel, address)
            address = address.replace(missing=self._missing_in_thread(granted, own))
            return _request(address, address.thread_id(channel.id), asker, text, own)
        address = self._starting(address, channel, granted)
        request = _request(address, address.thread_id("commands"), asker, text)
        return request.model_copy(update={"threadless": True})

    def _address(
        self, asked: int, at: int, guild: discord.Guild | None, channel: object
    ) -> DiscordAddress:
        address = DiscordAddress(guild=guild.id if guild else 0, parent=at, channel=at, asked=asked)
        if not (guild and isinstance(channel, discord.Thread)):
            return address
        beside = (
            isinstance(channel.parent, discord.TextChannel)  # not a forum
            and permissions_in(guild, channel).send_messages
            and not channel.is_private()
        )
        return address.replace(parent=channel.parent_id, confined=not beside)

    def _starting(
        self, address: DiscordAddress, channel: object, granted: discord.Permissions
    ) -> DiscordAddress:
        """A new conversation gets a thread, if the bot could follow it there."""
        if not isinstance(channel, discord.TextChannel):  # a voice channel's chat has no threads
            return address.replace(in_place=True)
        missing = permissions.lacking(granted, *permissions.FOR_THREADS, "read_message_history")
        missing += self._missing_intent()
        in_place = bool(missing) and granted.send_messages
        address = address.replace(confined=not granted.send_messages)
        return address.replace(missing=missing, in_place=in_place, open_thread=not in_place)

    def _missing_in_thread(self, granted: discord.Permissions, own: bool) -> tuple[str, ...]:
        history = () if own else permissions.lacking(granted, "read_message_history")
        return history + self._missing_intent()

    def _missing_intent(self) -> tuple[str, ...]:
        return () if self._client.intents.message_content else (permissions.CONTENT,)

    async def _owns(self, thread: discord.Thread, address: DiscordAddress) -> bool:
        if thread.owner_id == self._client.bot_id:
            return True
        known = await self._ingress.thread(address.thread_id(thread.id))
        return bool(known and known.own)  # the asker opened it on the question before the bot did

    def _mentioned(self, message: discord.Message) -> bool:
        role = message.guild.self_role if message.guild else None
        bot = self._client.bot_id
        by_name = bot in message.raw_mentions and any(user.id == bot for user in message.mentions)
        return by_name or role in message.role_mentions

    def _for_someone_else(self, message: discord.Message) -> bool:
        us = (self._client.bot_id, message.author.id)
        replied_to = message.reference.resolved if message.reference else None
        return (
            (isinstance(replied_to, discord.Message) and replied_to.author.id not in us)
            or any(user.id not in us for user in message.mentions)
            or bool(message.role_mentions)
            or message.mention_everyone
        )

    def _text(self, message: discord.Message) -> str:
        """The message without the bot's mention, and with names in place of other ids."""
        names = {user.id: f"@{user.display_name}" for user in message.mentions}
        names |= {role.id: f"@{role.name}" for role in message.role_mentions}
        names |= {channel.id: f"#{channel.name}" for channel in message.channel_mentions}
        names[self._client.bot_id] = ""
        if message.guild and message.guild.self_role:
            names[message.guild.self_role.id] = ""
        text = _MENTION.sub(lambda found: names.get(int(found[2]), found[0]), message.content)
        return text.strip().lstrip(",:，：").strip()


def permissions_in(guild: discord.Guild, channel: object) -> discord.Permissions:
    """The bot's permissions. Where the cache cannot tell, it tries and lets Discord refuse."""
    if isinstance(channel, discord.Thread):
        channel = channel.parent
    if guild.me and isinstance(channel, discord.abc.GuildChannel):
        return channel.permissions_for(guild.me)
    return discord.Permissions.all()


def _request(
    address: DiscordAddress, thread_id: str, asker: int, text: str, own: bool = True
) -> Request:
    question = Question(
        id=qualified_id(address.asked),
        thread_id=thread_id,
        asker=qualified_id(asker),
        place=qualified_id(address.parent),
        text=text.strip(),
        direct=not address.guild,
    )
    return Request(
        platform="discord",
        question=question,
        asked_at=snowflake_time(address.asked).timestamp(),
        address=address.dump(),
        own_thread=own,
    )
