"""What the bot says on Slack only."""

from graph.language import Phrase

ASKED = Phrase("{name} asked:", "{name} 提问：")
NOT_IN_CHANNEL = Phrase(
    "I am not in this conversation, so I cannot take follow-ups or attach files here. "
    "For those, add me to the channel with /invite @DocMind, or message me directly.",
    "我不在这个会话里，所以无法在这里接受追问或附上文件。"
    "如有需要，请用 /invite @DocMind 把我加入频道，或直接私信我。",
)
CANNOT_POST_LATER = Phrase(
    "I am not in this conversation, so I cannot post here later. "
    "Add me with /invite @DocMind, or message me directly, and ask again.",
    "我不在这个会话里，以后无法在这里发布。"
    "请用 /invite @DocMind 把我加入频道，或私信我，再问一次。",
)
CUT_SHORT = Phrase(
    "The rest of this answer does not fit, because I am not in this conversation. "
    "Add me with /invite @DocMind, or message me directly, and ask again.",
    "我不在这个会话里，回答的其余部分无法发出。"
    "请用 /invite @DocMind 把我加入频道，或私信我，再问一次。",
)
UPLOAD_FAILED = Phrase(
    "I could not attach {name} ({reason}).",
    "未能附上 {name}（{reason}）。",
)
FILE_FORBIDDEN = Phrase(
    "Slack did not let me download it. Whoever runs DocMind should check that the app has the "
    "scope `files:read`, and reinstall it. Then send the file again.",
    "Slack 不允许我下载它。请 DocMind 的管理员确认应用拥有 `files:read` 权限并重新安装，"
    "然后重新发送文件。",
)

# Why it is not known who can read a place.
SCOPE_MISSING = Phrase(
    "The Slack app lacks the scope `{scope}`. Whoever runs DocMind should add the scopes that "
    "`docmind doctor` names, and reinstall the app.",
    "Slack 应用缺少 `{scope}` 权限。请 DocMind 的管理员添加 `docmind doctor` 列出的权限，"
    "并重新安装应用。",
)
NO_USER_GROUPS = Phrase(
    "This Slack plan has no user groups. Whoever runs DocMind should name people under `users` "
    "in docmind.toml, instead of `groups`.",
    "当前 Slack 套餐不支持用户组。请 DocMind 的管理员在 docmind.toml 中改用 `users` 指定人员，"
    "不要使用 `groups`。",
)
PLACE_HIDDEN = Phrase(
    "Slack does not show me this conversation (`{code}`). Add me with /invite @DocMind.",
    "Slack 不允许我查看这个会话（`{code}`）。请用 /invite @DocMind 把我加入。",
)
NOT_TOLD = Phrase(
    "Slack refused the look-up (`{code}`). Whoever runs DocMind should run `docmind doctor`.",
    "Slack 拒绝了查询（`{code}`）。请 DocMind 的管理员运行 `docmind doctor`。",
)

# For the operator.
BOT_TOKEN_FIX = (
    "Copy the Bot User OAuth Token (xoxb-...) from the app's Install App page to SLACK_BOT_TOKEN."
)
APP_TOKEN_FIX = (
    "Turn on Socket Mode, generate a token with the scope connections:write under "
    "Basic Information > App-Level Tokens, and copy it (xapp-...) to SLACK_APP_TOKEN."
)
NO_INTAKE = (
    "Set SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP). "
    "`docmind setup slack` shows where to get them."
)
