"""The app manifest, and the steps from nothing to a running bot."""

import json
from typing import Any
from urllib.parse import quote, urlsplit

from bots.slack.receiving.transport import PATH
from config.errors import SetupError

# Each scope, with what is lost without it.
SCOPES = {
    "app_mentions:read": "mentions",
    "chat:write": "answers",
    "commands": "/docmind",
    "channels:history": "follow-ups in public channels",
    "groups:history": "follow-ups in private channels",
    "im:history": "direct messages",
    "im:write": "telling admins of proposed notes and wrong answers",
    "mpim:history": "follow-ups in group messages",
    "channels:read": "answers in public channels, which must not be shared with outsiders",
    "groups:read": "answers in private channels, which must not be shared with outsiders",
    "mpim:read": "answers in group messages, which must not be shared with outsiders",
    "users:read": "answers in direct messages, which must not be with a guest or an outsider",
    "usergroups:read": "profiles that name user groups",
    "files:read": "files that people drop into a thread",
    "files:write": "CSV files and chart pictures",
    "reactions:write": "the reaction that shows a question was seen",
}
_EVENTS = ("app_mention", "message.channels", "message.groups", "message.im", "message.mpim")


def manifest(http_url: str | None = None) -> dict[str, Any]:
    """For Socket Mode, or for HTTP at the public `http_url`."""
    url = _request_url(http_url) if http_url else None
    request_url = {"request_url": url} if url else {}
    command = {
        "command": "/docmind",
        "description": "Ask a question about your data",
        "usage_hint": "What were sales by region last month?",
        "should_escape": True,
        **({"url": url} if url else {}),
    }
    return {
        "display_information": {
            "name": "DocMind",
            "description": "Answers questions from your database",
        },
        "features": {
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": "DocMind", "always_online": True},
            "slash_commands": [command],
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"bot_events": list(_EVENTS), **request_url},
            "interactivity": {"is_enabled": True, **request_url},
            "socket_mode_enabled": url is None,
            "token_rotation_enabled": False,
        },
    }


def instructions(http_url: str | None = None) -> str:
    app = manifest(http_url)
    compact = quote(json.dumps(app, separators=(",", ":")), safe="")
    if http_url:
        transport_step = (
            "3. Under Basic Information, copy the Signing Secret to SLACK_SIGNING_SECRET.\n"
            f"   Have your HTTPS proxy pass {_request_url(http_url)} to {PATH} at\n"
            "   SLACK_HTTP_ADDRESS (127.0.0.1:3000 by default). Once DocMind runs, press Retry\n"
            "   under Event Subscriptions, so that Slack verifies the URL."
        )
    else:
        transport_step = (
            "3. Under Basic Information > App-Level Tokens, generate a token with the scope\n"
            "   connections:write, and copy it (xapp-...) to SLACK_APP_TOKEN."
        )
    return f"""The app's manifest:

{json.dumps(app, indent=2)}

1. Open this link, which holds the manifest, pick your workspace and press Create:

https://api.slack.com/apps?new_app=1&manifest_json={compact}

2. Under Install App, install it, and copy the Bot User OAuth Token (xoxb-...) to
   SLACK_BOT_TOKEN in .env.
{transport_step}
4. Run `docmind doctor`, then `docmind serve`.
5. In a channel, type `/invite @DocMind`, then `@DocMind help`."""


def _request_url(http_url: str) -> str:
    try:
        parts = urlsplit(http_url.strip())
    except ValueError:
        parts = urlsplit("")
    if parts.scheme != "https" or not parts.hostname:
        raise SetupError(
            "Slack sends events to a public HTTPS address only. "
            "Give one such as https://docmind.example.com."
        )
    return parts._replace(path=parts.path.rstrip("/").removesuffix(PATH) + PATH).geturl()
