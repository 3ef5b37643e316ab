"""The bot's own words on Discord."""

from graph.language import Phrase

COMMAND = Phrase("Ask a question about your data", "就你的数据提问")
COMMAND_OPTION = Phrase("What you want to know; leave it out for help", "你的问题；留空则显示帮助")
RECEIVED = Phrase("Got it. The answer will follow here.", "收到，答案随后发在这里。")
NOT_STORED_YET = Phrase(
    "I cannot store your question right now, and will keep trying. "
    "If no answer comes in a few minutes, ask again.",
    "暂时无法保存你的问题，我会继续尝试。如果几分钟后仍没有回答，请再问一次。",
)
NOT_INVITED = Phrase(
    "I answer only in servers that I have been added to, and in direct messages with me.",
    "我只在已添加我的服务器中，以及与我的私信中回答问题。",
)
ASKED = Phrase("<@{user}> asked:\n>>> {text}", "<@{user}> 提问：\n>>> {text}")

MISSING = Phrase(
    "I am missing: {rights}. An admin can grant that (`docmind doctor` shows how).",
    "我缺少：{rights}。管理员可以授予（`docmind doctor` 会说明方法）。",
)
REPLY_TO_FOLLOW_UP = Phrase("To follow up, reply to this message.", "如需追问，请回复这条消息。")
NO_FOLLOW_UPS = Phrase(
    "Until then I cannot take follow-ups here.", "在此之前，我无法在这里接受追问。"
)
CANNOT_POST_LATER = Phrase(
    "I cannot post here by myself. Give me View Channel and Send Messages, then ask again.",
    "我无法在这里主动发消息。请授予我查看频道和发送消息权限，然后再问一次。",
)
UNREAD = Phrase(
    "Discord hid your message's text from me. Mention me by name, or use `/docmind`.",
    "Discord 没有让我看到这条消息的内容。请直接 @ 我，或使用 `/docmind`。",
)

FILES_FORBIDDEN = Phrase(
    "I could not attach {names}: I am missing {rights} here.",
    "无法附上 {names}：我在这里缺少{rights}权限。",
)
FILES_TOO_LARGE = Phrase(
    "I could not attach {names}: too large for Discord. Ask for fewer rows or columns.",
    "无法附上 {names}：超出了 Discord 的大小限制。请减少行数或列数后再问。",
)
FILES_REFUSED = Phrase(
    "I could not attach {names}: Discord refused the upload.",
    "无法附上 {names}：Discord 拒绝了上传。",
)
