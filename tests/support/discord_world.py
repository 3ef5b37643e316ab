"""The Discord stand-in's state: one server, its channels and messages, and their JSON."""

import mimetypes
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from discord import Permissions

EPOCH_MS = 1_420_070_400_000
BOT, GUILD, BOT_ROLE, GENERAL, TEAM_ROLE = (10**17 + n for n in range(1, 6))
ALICE, BOB, OTHER_BOT, OWNER = (10**17 + n for n in range(11, 15))
NAMES = {BOT: "DocMind", ALICE: "alice", BOB: "bob", OTHER_BOT: "alerts", OWNER: "owner"}
TEXT, DM, VOICE, GROUP_DM, THREAD, PRIVATE_THREAD, FORUM = 0, 1, 2, 3, 11, 12, 15
INVITED_WITH = 309237763136
LONG_AGO = "2020-01-01T00:00:00+00:00"


class Refusal(Exception):
    def __init__(self, status, code, message):
        super().__init__(message)
        self.status, self.code = status, code


def now():
    return datetime.now(UTC).isoformat()


def user_json(user):
    name = NAMES.get(user, f"user{user}")
    fields = {"id": str(user), "username": name, "global_name": None, "discriminator": "0"}
    return {**fields, "avatar": None, "bot": user in (BOT, OTHER_BOT)}


@dataclass
class Member:
    roles: tuple = ()
    pending: bool = False  # has not accepted the server's rules yet
    guest: bool = False


def member_json(user, member=None):
    member = member or Member((BOT_ROLE,) * (user == BOT))
    fields = {"user": user_json(user), "roles": [str(role) for role in member.roles]}
    return {**fields, "joined_at": LONG_AGO, "pending": member.pending, "flags": member.guest << 4}


@dataclass
class Message:
    id: int
    channel: int
    author: int
    content: str
    type: int = 0
    mentions: list = field(default_factory=list)
    roles: list = field(default_factory=list)
    reply_to: "Message | None" = None
    components: list = field(default_factory=list)
    files: dict = field(default_factory=dict)  # name -> bytes
    embeds: list = field(default_factory=list)
    resolved: bool = True  # whether Discord sends the replied-to message along
    flags: int = 0
    reactions: list = field(default_factory=list)

    @property
    def text(self):
        """The content as a reader sees it."""
        return self.content.rstrip("\u200b\u200c\u2060\u2063 ")

    @property
    def buttons(self):
        """Each button's custom id, by the part before its first colon."""
        rows = (row for row in self.components if row["type"] == 1)
        ids = (button["custom_id"] for row in rows for button in row["components"])
        return {each.partition(":")[0]: each for each in ids}


@dataclass
class Channel:
    id: int
    type: int = TEXT
    name: str = "general"
    parent: int | None = None
    owner: int | None = None  # who opened the thread, or whose direct message this is
    denied: int = 0  # permissions that an override takes from the bot
    archived_at: str | None = None
    messages: dict = field(default_factory=dict)
    last_message: int | None = None
    typing: int = 0
    members: tuple = ()  # the people whom an override lets read and write

    @property
    def is_thread(self):
        return self.type in (THREAD, PRIVATE_THREAD)


@dataclass
class Interaction:
    id: int
    channel: int
    user: int
    event: dict
    sent_at: float = field(default_factory=time.monotonic)
    acknowledged_after: float | None = None
    expired: bool = False
    whispers: list = field(default_factory=list)  # the ephemeral messages
    modal: dict | None = None


class World:
    def __init__(self):
        self.channels = {GENERAL: Channel(GENERAL)}
        self.interactions = {}  # by token
        self.commands = {}
        self.in_server = True
        # By server, then by user. Only GUILD has channels.
        self.members = {GUILD: {user: Member() for user in (ALICE, BOB, OTHER_BOT, OWNER)}}
        self.members[GUILD][BOT] = Member((BOT_ROLE,))
        self.content_intent = True  # the switch in the Developer Portal
        self.public = False
        self.closed_dms = set()  # people who take no direct messages from the bot
        self.cdn = ""
        self.signature = 0  # change it, and the links given out so far have expired
        self._last_id = 0

    def new_id(self):
        self._last_id = max(self._last_id + 1, (time.time_ns() // 10**6 - EPOCH_MS) << 22)
        return self._last_id

    def skip(self, days):
        """Later ids are as if that much time had passed."""
        self._last_id = self.new_id() + ((days * 24 * 60 * 60 * 1000) << 22)

    @property
    def servers(self):
        """Those that the bot is in."""
        return sorted(each for each in self.members if self.in_server or each != GUILD)

    def granted(self, channel):
        if channel.type in (DM, GROUP_DM):
            return Permissions.all()
        holder = self.channels[channel.parent] if channel.is_thread else channel
        granted = Permissions(INVITED_WITH & ~holder.denied)
        return granted if granted.view_channel else Permissions.none()

    def channel_json(self, channel):
        last = str(channel.last_message) if channel.last_message else None
        fields = {"id": str(channel.id), "type": channel.type, "last_message_id": last}
        if channel.type in (DM, GROUP_DM):
            return {**fields, "recipients": [user_json(channel.owner)]}
        fields |= {"guild_id": str(GUILD), "name": channel.name}
        if not channel.is_thread:
            override = {"id": str(BOT_ROLE), "type": 0, "allow": "0", "deny": str(channel.denied)}
            voice = {"bitrate": 64000, "user_limit": 0} if channel.type == VOICE else {}
            allow = str(Permissions(view_channel=True, send_messages=True).value)
            people = [
                {"id": str(m), "type": 1, "allow": allow, "deny": "0"} for m in channel.members
            ]
            return {**fields, **voice, "position": 0, "permission_overwrites": [override, *people]}
        return {
            **fields,
            "parent_id": str(channel.parent),
            "owner_id": str(channel.owner),
            "message_count": len(channel.messages),
            "member_count": 1,
            "thread_metadata": {
                "archived": bool(channel.archived_at),
                "archive_timestamp": channel.archived_at or LONG_AGO,
                "auto_archive_duration": 1440,
                "locked": False,
            },
        }

    def guild_json(self):
        def role(role, name, permissions=0, **more):
            fields = {"id": str(role), "name": name, "permissions": str(permissions)}
            return {**fields, "position": 0, "colors": {"primary_color": 0}, **more}

        channels = [each for each in self.channels.values() if each.type not in (DM, GROUP_DM)]
        active = (each for each in channels if each.is_thread and not each.archived_at)
        return {
            "id": str(GUILD),
            "name": "Acme",
            "owner_id": str(OWNER),
            "unavailable": False,
            "member_count": 5,
            "roles": [
                role(GUILD, "@everyone"),
                role(TEAM_ROLE, "team"),
                role(BOT_ROLE, "DocMind", INVITED_WITH, managed=True, tags={"bot_id": str(BOT)}),
            ],
            "members": [member_json(BOT)],
            "channels": [self.channel_json(each) for each in channels if not each.is_thread],
            "threads": [self.channel_json(each) for each in active],
        }

    def _attachments(self, message):
        for number, (name, content) in enumerate(message.files.items()):
            url = f"{self.cdn}/{message.channel}/{message.id}/{number}?hm={self.signature}"
            fields = {"id": str(number + 1), "size": len(content), "url": url, "proxy_url": url}
            fields |= {"filename": name, "content_type": mimetypes.guess_type(name)[0]}
            if not name.isascii():
                stem, dot, suffix = name.rpartition(".")
                fields |= {"filename": f"{number:016x}{dot}{suffix}", "title": stem}
            yield fields

    def message_json(self, message, content_intent, nested=False):
        """As history gives it: with no nonce, and without text that the bot may not read."""
        channel = self.channels[message.channel]
        readable = (
            content_intent or channel.type == DM or BOT in (message.author, *message.mentions)
        )
        fields = {
            "id": str(message.id),
            "channel_id": str(message.channel),
            "type": message.type,
            "author": user_json(message.author),
            "content": message.content if readable else "",
            "timestamp": LONG_AGO,
            "edited_timestamp": None,
            "mention_everyone": message.author != BOT and "@everyone" in message.content,
            "mentions": [user_json(user) for user in message.mentions],
            "mention_roles": [str(role) for role in message.roles],
            "attachments": list(self._attachments(message)) if readable else [],
            "embeds": message.embeds if readable else [],
            "components": message.components,
            "flags": message.flags,
        }
        if not (original := message.reply_to):
            return fields
        where = {"message_id": str(original.id), "channel_id": str(original.channel)}
        fields["message_reference"] = where
        if message.type != 19:
            where["type"] = 1  # forwarded
            fields["message_snapshots"] = [{"message": self._snapshot(message, readable)}]
        elif message.resolved and not nested:
            exists = original.id in self.channels[original.channel].messages
            shown = self.message_json(original, content_intent, True) if exists else None
            fields["referenced_message"] = shown
        return fields

    def _snapshot(self, forward, readable):
        """A copy of the original without its author. Its files now belong to the forward."""
        original = forward.reply_to
        copy = replace(original, id=forward.id, channel=forward.channel)
        return {
            "type": original.type,
            "content": original.content if readable else "",
            "embeds": original.embeds if readable else [],
            "attachments": list(self._attachments(copy)) if readable else [],
            "components": original.components if readable else [],
            "timestamp": LONG_AGO,
            "edited_timestamp": None,
            "flags": original.flags,
            "mentions": [],
        }
