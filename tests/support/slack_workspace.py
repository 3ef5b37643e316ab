"""The stand-in's workspace: its messages and files, and the Web API methods that act on them."""

import mimetypes
import time
from collections import defaultdict
from itertools import count

from tests.support.slack_rules import SlackError, check_message, check_modal, pings

TEAM, BOT, BOT_ID = "T1", "UBOT", "B1"
BOT_TOKEN, APP_TOKEN = "xoxb-stand-in-token", "xapp-stand-in-token"
SCOPES = frozenset(
    {"app_mentions:read", "chat:write", "commands", "files:read", "files:write", "reactions:write"}
    | {"channels:history", "groups:history", "im:history", "mpim:history"}
    | {"channels:read", "groups:read", "mpim:read", "users:read", "usergroups:read", "im:write"}
)
_HISTORY = {"C": "channels:history", "G": "groups:history", "D": "im:history"}
_READ = {"C": "channels:read", "G": "groups:read", "D": "im:read"}


class Workspace:
    """A channel is public, private or direct as its id starts with C, G or D."""

    def __init__(self):
        self.url = None
        self.scopes = set(SCOPES)
        self.outside = set()  # channels that the bot is not in
        self.enterprise = None  # the id of the workspace's Enterprise Grid organisation
        self.shared = set()  # channels that another organisation is in
        self.pending = set()  # channels to which one is invited
        self.org_shared = set()  # channels in several workspaces of the organisation
        self.guests = set()
        self.outsiders = set()  # people of another organisation
        self.colleagues = set()  # people of another workspace of the organisation
        self.groups = {}  # a user group's id -> its members
        self.names = {}  # a channel's id -> its name
        self.members = {}  # a channel's id -> the people in it
        self.page_size = 200
        self.ephemerals = []
        self.modals = []  # those that were opened, each with its `user`
        self.trigger_seconds = 3
        self._triggers = {}  # those not yet used: id -> (user, when it was given out)
        self.reactions = []  # (channel, ts, name)
        self.deleted = []
        self.files = {}  # id -> {"id", "name", "length", "content", "shared"}
        self.violations = []  # limits broken, and anything that would ping or unfurl
        self._channels = defaultdict(dict)
        self._threads = defaultdict(dict)
        self._ids = count(1)
        self._micros = 0

    def messages(self, channel, thread=None):
        """A thread's replies; without `thread`, the messages of the channel itself."""
        return list(self._threads[channel, thread].values())

    def bot_messages(self, channel="C1", thread=None):
        return [each for each in self.messages(channel, thread) if each.get("bot_id") == BOT_ID]

    def answers(self, channel="C1", thread=None):
        """The bot's messages without status lines and files."""
        return [
            each
            for each in self.bot_messages(channel, thread)
            if "files" not in each and not _is_status(each)
        ]

    def shared_files(self, channel="C1", thread=None):
        messages = self.bot_messages(channel, thread)
        return [self.files[file["id"]] for each in messages for file in each.get("files", [])]

    def file(self, name, content, **fields):
        """A person's upload, as a message lists it. `files[id]` is what Slack keeps of it."""
        id_ = f"F{next(self._ids)}"
        listed = {
            "id": id_,
            "name": name,
            "size": len(content),
            "mimetype": mimetypes.guess_type(name)[0] or "application/octet-stream",
            "url_private_download": f"{self.url}/download/{id_}",
        }
        self.files[id_] = {"listed": listed | fields, "content": content}
        return listed | fields

    def add(self, channel, thread=None, **fields):
        """Put a message in the history, with no event."""
        self._micros = max(self._micros + 1, time.time_ns() // 1000)
        ts = f"{self._micros // 10**6}.{self._micros % 10**6:06}"
        message = {"type": "message", "channel": channel, "ts": ts, **fields}
        if thread:
            message["thread_ts"] = thread
            if parent := self._channels[channel].get(thread, {}).get("user"):
                message["parent_user_id"] = parent
        self._channels[channel][ts] = self._threads[channel, thread][ts] = message
        return message

    def remove(self, channel, ts):
        message = self._channels[channel].pop(ts)
        del self._threads[channel, message.get("thread_ts")][ts]
        self.deleted.append(message)

    def vet(self, message, unfurls=True):
        try:
            check_message(message)
        except SlackError as error:
            self.violations.append(str(error))
            raise
        self.violations += [f"pings {ping}" for ping in pings(message)]
        if unfurls and (message.get("unfurl_links"), message.get("unfurl_media")) != (False, False):
            self.violations.append("may unfurl")

    def perform(self, method, token, args):
        if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
            raise SlackError("invalid_auth")
        action = getattr(self, "_" + method.replace(".", "_").lower(), None)
        if action is None:
            raise SlackError("unknown_method")
        return action(args)

    def _allow(self, scope, channel=None, thread=None):
        if scope not in self.scopes:
            raise SlackError("missing_scope", needed=scope)
        if channel in self.outside:
            raise SlackError("not_in_channel" if channel[0] == "C" else "channel_not_found")
        if thread and thread not in self._channels[channel]:
            raise SlackError("thread_not_found")

    def _own(self, args):
        self._allow("chat:write", args["channel"])
        message = self._channels[args["channel"]].get(args["ts"])
        if message is None:
            raise SlackError("message_not_found")
        if message.get("user") != BOT:
            raise SlackError("cant_delete_message")
        return message

    def _auth_test(self, args):
        return {
            "team_id": TEAM,
            "team": "Acme",
            "user_id": BOT,
            "user": "docmind",
            "bot_id": BOT_ID,
            **({"enterprise_id": self.enterprise} if self.enterprise else {}),
        }

    def _conversations_info(self, args):
        channel = args["channel"]
        if channel in self.outside and channel[0] != "C":
            raise SlackError("channel_not_found")
        self._allow(_READ[channel[0]])
        facts = {
            "id": channel,
            "name": self.names.get(channel, channel.lower()),
            "is_member": channel not in self.outside,
            "is_shared": channel in self.shared | self.org_shared,
            "is_ext_shared": channel in self.shared,
            "is_org_shared": channel in self.org_shared,
            "is_pending_ext_shared": channel in self.pending,
            "pending_shared": ["T9"] if channel in self.pending else [],
        }
        return {"channel": facts}

    def _conversations_list(self, args):
        visible = [each for each in self.names if each[0] == "C" or each not in self.outside]
        return {"channels": [self._conversations_info({"channel": c})["channel"] for c in visible]}

    def _conversations_members(self, args):
        self._conversations_info(args)
        members, start = sorted(self.members.get(args["channel"], ())), int(args.get("cursor") or 0)
        end = start + self.page_size
        cursor = str(end) if end < len(members) else ""
        return {"members": members[start:end], "response_metadata": {"next_cursor": cursor}}

    def _users_info(self, args):
        self._allow("users:read")
        user = args["user"]
        team, organisation = "T2" if user in self.colleagues else TEAM, self.enterprise
        if user in self.outsiders:
            team, organisation = "T9", organisation and "E9"
        facts = {"id": user, "team_id": team, "is_restricted": user in self.guests}
        facts["real_name"] = f"Person {user}"
        if organisation:
            facts["enterprise_user"] = {"enterprise_id": organisation, "teams": [team]}
        return {"user": facts}

    def _usergroups_list(self, args):
        self._allow("usergroups:read")
        asked = str(args.get("include_users")).lower() in ("1", "true")
        groups = [
            {"id": name, **({"users": sorted(users)} if asked else {})}
            for name, users in self.groups.items()
        ]
        return {"usergroups": groups}

    def _apps_connections_open(self, args):
        return {"url": self.url.replace("http", "ws", 1) + "/socket"}

    def _conversations_open(self, args):
        """The direct messages with U9 are D9."""
        self._allow("im:write")
        return {"channel": {"id": f"D{args['users'][1:]}"}}

    def _views_open(self, args):
        if args["trigger_id"] not in self._triggers:
            raise SlackError("exchanged_trigger_id")
        user, given = self._triggers.pop(args["trigger_id"])
        if time.monotonic() - given > self.trigger_seconds:
            raise SlackError("expired_trigger_id")
        try:
            check_modal(args["view"])
        except SlackError as error:
            self.violations.append(str(error))
            raise
        self.modals.append(view := {**args["view"], "id": f"V{next(self._ids)}", "user": user})
        return {"view": view}

    def _chat_postmessage(self, args):
        channel, thread = args["channel"], args.get("thread_ts")
        self._allow("chat:write", channel, thread)
        self.vet(args)
        fields = {name: args[name] for name in ("text", "blocks", "metadata") if args.get(name)}
        if "." in fields.get("metadata", {}).get("event_type", ""):
            del fields["metadata"]
        message = self.add(channel, thread, user=BOT, bot_id=BOT_ID, **fields)
        return {"channel": channel, "ts": message["ts"], "message": message}

    def _chat_postephemeral(self, args):
        self._allow("chat:write", args["channel"], args.get("thread_ts"))
        self.vet(args, unfurls=False)
        self.ephemerals.append(args)
        return {"message_ts": f"{time.time():.6f}"}

    def _chat_update(self, args):
        message = self._own(args)
        self.vet(args, unfurls=False)
        message.update({name: args[name] for name in ("text", "blocks") if name in args})
        return {"channel": args["channel"], "ts": args["ts"]}

    def _chat_delete(self, args):
        self._own(args)
        self.remove(args["channel"], args["ts"])
        return {}

    def _reactions_add(self, args):
        self._allow("reactions:write", args["channel"])
        reaction = (args["channel"], args["timestamp"], args["name"])
        if reaction in self.reactions:
            raise SlackError("already_reacted")
        self.reactions.append(reaction)
        return {}

    def _conversations_replies(self, args):
        channel, thread = args["channel"], args["ts"]
        self._allow(_HISTORY[channel[0]], channel, thread)
        page = self._page(self.messages(channel, thread), args)
        # Every page starts with the parent, whatever the range.
        return {
            **page,
            "messages": [_listed(self._channels[channel][thread], args), *page["messages"]],
        }

    def _conversations_history(self, args):
        self._allow(_HISTORY[args["channel"][0]], args["channel"])
        return self._page(self.messages(args["channel"])[::-1], args)

    def _page(self, messages, args):
        oldest, latest = float(args.get("oldest") or 0), float(args.get("latest") or "inf")
        ends = (oldest, latest) if str(args.get("inclusive")).lower() in ("1", "true") else ()
        messages = [
            each
            for each in messages
            if oldest < float(each["ts"]) < latest or float(each["ts"]) in ends
        ]
        start = int(args.get("cursor") or 0)
        end = start + min(int(args.get("limit", 100)), self.page_size)
        return {
            "messages": [_listed(each, args) for each in messages[start:end]],
            "has_more": end < len(messages),
            "response_metadata": {"next_cursor": str(end) if end < len(messages) else ""},
        }

    def _files_info(self, args):
        self._allow("files:read")
        if args["file"] not in self.files:
            raise SlackError("file_not_found")
        return {"file": self.files[args["file"]]["listed"]}

    def _files_getuploadurlexternal(self, args):
        self._allow("files:write")
        name = f"F{next(self._ids)}"
        self.files[name] = {"id": name, "name": args["filename"], "length": int(args["length"])}
        return {"file_id": name, "upload_url": f"{self.url}/upload/{name}"}

    def _files_completeuploadexternal(self, args):
        channel, thread = args["channel_id"], args.get("thread_ts")
        self._allow("files:write", channel, thread)
        files = [self.files.get(each["id"], {}) for each in args["files"]]
        if any("content" not in file or file.get("shared") for file in files):
            raise SlackError("file_not_found")  # an upload can be completed once only
        for file in files:
            file["shared"] = True
        listed = [{"id": file["id"], "name": file["name"]} for file in files]
        self.add(channel, thread, user=BOT, bot_id=BOT_ID, text="", files=listed)
        return {"files": listed}


def _listed(message, args):
    asked = str(args.get("include_all_metadata")).lower() in ("1", "true")
    return {name: value for name, value in message.items() if asked or name != "metadata"}


def _is_status(message):
    elements = [each for block in message.get("blocks", []) for each in block.get("elements", [])]
    return any(each.get("action_id") == "stop" for each in elements)
