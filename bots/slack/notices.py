"""What the bot says on Slack only."""

from config.messages import Message

UPLOAD_FAILED = Message("I could not attach {name} ({reason}).")

# For the operator.
BOT_TOKEN_FIX = (
    "Copy the Bot User OAuth Token (xoxb-...) from the app's Install App page to SLACK_BOT_TOKEN."
)
APP_TOKEN_FIX = (
    "Turn on Socket Mode, generate a token with the scope connections:write under "
    "Basic Information > App-Level Tokens, and copy it (xapp-...) to SLACK_APP_TOKEN."
)
NO_TRANSPORT = (
    "Set SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP). "
    "`docmind setup slack` shows where to get them."
)
