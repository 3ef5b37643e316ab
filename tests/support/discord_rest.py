"""The Discord stand-in's REST API: the calls that DocMind makes, with Discord's refusals."""

import time

from tests.support import discord_rules as rules
from tests.support.discord_world import (
    BOT,
    DM,
    FORUM,
    GUILD,
    OWNER,
    PRIVATE_THREAD,
    TEXT,
    THREAD,
    Channel,
    Message,
    Refusal,
    member_json,
    user_json,
)

_CHANNEL = "/channels/{channel_id}"
_MESSAGE = _CHANNEL + "/messages/{message_id}"
_WEBHOOK = "/webhooks/{webhook_id}/{webhook_token}"
_CONTENT_FLAG = 1 << 19

# A fault is aimed at a call by its name here.
CALLS = {
    "me": ("GET", "/users/@me"),
    "application": ("GET", "/oauth2/applications/@me"),
    "register": ("PUT", "/applications/{application_id}/commands"),
    "guilds": ("GET", "/users/@me/guilds"),
    "open_dm": ("POST", "/users/@me/channels"),
    "guild": ("GET", "/guilds/{guild_id}"),
    "guild_channels": ("GET", "/guilds/{guild_id}/channels"),
    "member": ("GET", "/guilds/{guild_id}/members/{user_id}"),
    "channel": ("GET", _CHANNEL),
    "history": ("GET", _CHANNEL + "/messages"),
    "message": ("GET", _MESSAGE),
    "post": ("POST", _CHANNEL + "/messages"),
    "edit": ("PATCH", _MESSAGE),
    "delete": ("DELETE", _MESSAGE),
    "react": ("PUT", _MESSAGE + "/reactions/{emoji_name}/@me"),
    "typing": ("POST", _CHANNEL + "/typing"),
    "thread": ("POST", _MESSAGE + "/threads"),
    "archived": ("GET", _CHANNEL + "/threads/archived/public"),
    "archived_private": ("GET", _CHANNEL + "/users/@me/threads/archived/private"),
    "acknowledge": ("POST", "/interactions/{interaction_id}/{interaction_token}/callback"),
    "follow_up": ("POST", _WEBHOOK),
    "edit_follow_up": ("PATCH", _WEBHOOK + "/messages/{message_id}"),
    "delete_follow_up": ("DELETE", _WEBHOOK + "/messages/{message_id}"),
}


class Rest:
    """Each call takes the path's and the query's fields, the body and the files."""

    def __init__(self, world, socket, violations):
        self.nonce_seconds = 120
        self.acknowledge_seconds = 3
        self.max_file_bytes = 10 * 2**20
        self._world = world
        self._socket = socket
        self._violations = violations
        self._nonces = {}

    def store(self, message):
        channel = self._world.channels[message.channel]
        if channel.archived_at:
            channel.archived_at = None
            self._socket.emit("THREAD_UPDATE", self._world.channel_json(channel))
        channel.messages[message.id] = message
        channel.last_message = message.id
        self.announce(message)
        return message

    def announce(self, message, event="MESSAGE_CREATE"):
        channel = self._world.channels[message.channel]
        where = {} if channel.type == DM else {"guild_id": str(GUILD)}
        if self._world.granted(channel).view_channel:
            self._socket.emit(
                event, lambda intent: self._world.message_json(message, intent) | where
            )

    def add_thread(self, thread):
        self._world.channels[thread.id] = thread
        created = {**self._world.channel_json(thread), "newly_created": True}
        self._socket.emit("THREAD_CREATE", created)
        return created

    def me(self, **_):
        return user_json(BOT)

    def application(self, **_):
        fields = {"id": str(BOT), "name": "DocMind", "description": "", "icon": None}
        return fields | {
            "bot_public": self._world.public,
            "bot_require_code_grant": False,
            "owner": user_json(OWNER),
            "verify_key": "",
            "flags": _CONTENT_FLAG * self._world.content_intent,
        }

    def register(self, body, **_):
        self._world.commands = {command["name"]: command for command in body}
        return [{**command, "id": "1", "application_id": str(BOT)} for command in body]

    def guilds(self, after=0, limit=200, **_):
        page = [each for each in self._world.servers if each > int(after)][: int(limit)]
        return [{"id": str(each), "name": "Acme" if each == GUILD else "Other"} for each in page]

    def direct(self, user):
        for channel in self._world.channels.values():
            if (channel.type, channel.owner) == (DM, user):
                return channel
        channel = Channel(self._world.new_id(), DM, owner=user)
        self._world.channels[channel.id] = channel
        return channel

    def open_dm(self, body, **_):
        return self._world.channel_json(self.direct(int(body["recipient_id"])))

    def guild(self, **_):
        live = ("members", "channels", "threads", "unavailable")
        return {name: value for name, value in self._world.guild_json().items() if name not in live}

    def guild_channels(self, **_):
        return self._world.guild_json()["channels"]

    def member(self, guild_id, user_id, **_):
        if int(guild_id) not in self._world.servers:
            raise Refusal(404, 10004, "Unknown Guild")
        if not (member := self._world.members[int(guild_id)].get(int(user_id))):
            raise Refusal(404, 10007, "Unknown Member")
        return member_json(int(user_id), member)

    def channel(self, channel_id, **_):
        return self._world.channel_json(self._channel(channel_id))

    def history(self, channel_id, limit=50, after=None, before=None, **_):
        channel = self._channel(channel_id)
        if not self._world.granted(channel).read_message_history:
            return []
        if after:
            ids = [each for each in channel.messages if each > int(after)][: int(limit)]
        else:
            ids = [each for each in channel.messages if each < int(before or 2**64)][-int(limit) :]
        return [self._json(channel.messages[each]) for each in reversed(ids)]

    def message(self, channel_id, message_id, **_):
        return self._json(
            self._message(self._channel(channel_id, "read_message_history"), message_id)
        )

    def post(self, channel_id, body, files, **_):
        channel = self._channel(channel_id)
        if channel.type == DM and channel.owner in self._world.closed_dms:
            raise Refusal(403, 50007, "Cannot send messages to this user")
        if channel.type == FORUM:
            raise Refusal(400, 50008, "Cannot send messages in a non-text channel")
        send = "send_messages_in_threads" if channel.is_thread else "send_messages"
        self._channel(channel_id, send, *["attach_files"] * bool(files))
        message = self._compose(channel.id, body, files)
        if reference := body.get("message_reference"):
            if not self._world.granted(channel).read_message_history:
                raise Refusal(400, 160002, "Cannot reply without permission to read history")
            message.reply_to = channel.messages.get(int(reference["message_id"]))
            if not message.reply_to and reference.get("fail_if_not_exists", True):
                raise Refusal(400, 50035, "Unknown message")
            message.type = 19 if message.reply_to else 0
        first, at = self._nonces.get(body.get("nonce"), (None, 0))
        if first and body.get("enforce_nonce") and time.monotonic() - at < self.nonce_seconds:
            message = first
        else:
            self._nonces[body.get("nonce")] = self.store(message), time.monotonic()
        return {**self._json(message), "nonce": body.get("nonce")}

    def edit(self, channel_id, message_id, body, **_):
        return self._edit(self._message(self._channel(channel_id), message_id), body)

    def delete(self, channel_id, message_id, **_):
        channel = self._channel(channel_id)
        if self._message(channel, message_id).author != BOT:
            raise Refusal(403, 50013, "Missing Permissions")
        del channel.messages[int(message_id)]

    def react(self, channel_id, message_id, emoji_name, **_):
        channel = self._channel(channel_id, "add_reactions", "read_message_history")
        self._message(channel, message_id).reactions.append(emoji_name)

    def typing(self, channel_id, **_):
        self._channel(channel_id).typing += 1

    def thread(self, channel_id, message_id, body, **_):
        channel = self._channel(channel_id, "create_public_threads", "read_message_history")
        if channel.type != TEXT:
            raise Refusal(400, 50024, "Cannot execute action on this channel type")
        message = self._message(channel, message_id)
        if message.id in self._world.channels:
            raise Refusal(400, 160004, "A thread has already been created for this message")
        if not 0 < rules.length(body["name"].strip()) <= 100:
            self._invalid(["a thread's name has 1 to 100 characters"])
        return self.add_thread(Channel(message.id, THREAD, body["name"], channel.id, BOT))

    def archived(self, channel_id, before=None, limit=50, **_):
        return self._archived(channel_id, THREAD, lambda each: each.archived_at, before, limit)

    def archived_private(self, channel_id, before=0, limit=50, **_):
        return self._archived(channel_id, PRIVATE_THREAD, lambda each: each.id, int(before), limit)

    def acknowledge(self, interaction_token, body, **_):
        interaction = self._world.interactions[interaction_token]
        if interaction.acknowledged_after is not None:
            raise Refusal(400, 40060, "Interaction has already been acknowledged")
        waited = time.monotonic() - interaction.sent_at
        if waited > self.acknowledge_seconds:
            raise Refusal(404, 10062, "Unknown interaction")
        interaction.acknowledged_after = waited
        if body["type"] == 4:
            self._respond(interaction, body["data"], {})
        if body["type"] == 9:
            again = ["a modal cannot answer a modal"] * (interaction.event["type"] == 5)
            self._invalid([*again, *rules.modal_faults(body["data"])])
            interaction.modal = body["data"]
        return {"interaction": {"id": str(interaction.id), "type": interaction.event["type"]}}

    def follow_up(self, webhook_token, body, files, **_):
        return self._json(self._respond(self._interaction(webhook_token), body, files))

    def edit_follow_up(self, webhook_token, message_id, body, **_):
        channel = self._world.channels[self._interaction(webhook_token).channel]
        return self._edit(self._message(channel, message_id), body)

    def delete_follow_up(self, webhook_token, message_id, **_):
        channel = self._world.channels[self._interaction(webhook_token).channel]
        del channel.messages[self._message(channel, message_id).id]

    def _archived(self, channel_id, kind, order, before, limit):
        parent = self._channel(channel_id, "read_message_history")
        threads = [
            each
            for each in self._world.channels.values()
            if (each.parent, each.type) == (parent.id, kind)
            and each.archived_at
            and (not before or order(each) < before)
        ]
        threads.sort(key=order, reverse=True)
        page = [self._world.channel_json(each) for each in threads[: int(limit)]]
        return {"threads": page, "members": [], "has_more": len(threads) > len(page)}

    def _respond(self, interaction, body, files):
        message = self._compose(interaction.channel, body, files)
        if message.flags & rules.EPHEMERAL:
            interaction.whispers.append(message)
            return message
        return self.store(message)

    def _compose(self, channel, body, files):
        self._invalid(list(rules.message_faults(body, files)))
        self._violations.extend(rules.manner_faults(body))
        if any(len(content) > self.max_file_bytes for content in files.values()):
            raise Refusal(413, 40005, "Request entity too large")
        content = (body.get("content") or "").strip()
        message = Message(self._world.new_id(), channel, BOT, content, files=files)
        message.components, message.flags = body.get("components") or [], body.get("flags") or 0
        return message

    def _edit(self, message, body):
        self._invalid(list(rules.message_faults(body, message.files)))
        self._violations.extend(rules.manner_faults(body, editing=True))
        message.content = body["content"].strip()
        message.components = body.get("components", message.components)
        if body.get("flags") is not None:
            if message.flags & ~body["flags"] & rules.SUPPRESS_EMBEDS:
                self._violations.append("an edit lets links unfurl again")
            message.flags = body["flags"]
        return self._json(message)

    def _invalid(self, faults):
        if faults:
            self._violations.extend(faults)
            raise Refusal(400, 50035, "Invalid Form Body")

    def _interaction(self, token):
        interaction = self._world.interactions.get(token)
        if not interaction or interaction.acknowledged_after is None:
            raise Refusal(404, 10015, "Unknown Webhook")
        if interaction.expired:
            raise Refusal(401, 50027, "Invalid Webhook Token")
        return interaction

    def _channel(self, channel_id, *needed):
        if not (channel := self._world.channels.get(int(channel_id))):
            raise Refusal(404, 10003, "Unknown Channel")
        granted = self._world.granted(channel)
        if not granted.view_channel:
            raise Refusal(403, 50001, "Missing Access")
        if not all(getattr(granted, name) for name in needed):
            raise Refusal(403, 50013, "Missing Permissions")
        return channel

    def _message(self, channel, message_id):
        if int(message_id) not in channel.messages:
            raise Refusal(404, 10008, "Unknown Message")
        return channel.messages[int(message_id)]

    def _json(self, message):
        return self._world.message_json(message, self._world.content_intent)
