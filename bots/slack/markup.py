"""Between Slack's markup and ordinary text, in both directions."""

import re

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_ENTITY = re.compile(r"&(amp|lt|gt);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}
_SOMEONE = re.compile(r"<(?:@|!(?:subteam\^|here|channel|everyone))")
# The first character of a mention or an image, in each way that Slack might read one.
_LIVE = re.compile(
    r"<(?=\\?[!@#]\S)|(?<![A-Za-z0-9])@(?=here|channel|everyone|group|[UW][A-Z0-9]{8})|!(?=\[)",
    re.IGNORECASE,
)
_CODE = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]+`)", re.DOTALL)
_FENCE_LANGUAGE = re.compile(r"\A```[\w+-]+\n")
_MRKDWN = (
    (re.compile(r"^( *)[*+-] +", re.MULTILINE), r"\1• "),
    (re.compile(r"(?<![\w*\\])\*(?=[^\s*])([^*\n]+)(?<=[^\s\\])\*(?![\w*])"), r"_\1_"),
    (re.compile(r"^#{1,6} +\**([^\n*]+)\**$", re.MULTILINE), r"*\1*"),
    (re.compile(r"\*\*(?=\S)([^*\n]+)\*\*"), r"*\1*"),
    (re.compile(r"~~(?=\S)([^~\n]+)~~"), r"~\1~"),
    (re.compile(r"\[([^\[\]\n]+)\]\((https?://[^\s()]+)\)"), r"\1 (\2)"),
    (re.compile(r"\\([_*\[\]#~])"), r"\1"),
)


def mentions(text: str, user: str) -> bool:
    return f"<@{user}>" in text or f"<@{user}|" in text


def mentions_anyone(text: str) -> bool:
    return bool(_SOMEONE.search(text))


def read(text: str, bot: str) -> str:
    """What a person typed, without the bot's mention."""
    mention = rf"<@{re.escape(bot)}(?:\|[^<>]*)?>"
    text = re.sub(rf"\A\s*{mention}\s*[:,：，]?|{mention} ?", "", text)
    return readable(text)


def readable(text: str) -> str:
    """Slack's markup as ordinary text, with its links and mentions written out."""
    return unescape(_TOKEN.sub(_readable, text)).strip()


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _ENTITIES[entity[1]], text)


def _readable(token: re.Match[str]) -> str:
    target, label = token[1], token[2]
    if target[0] in "@#":
        return target[0] + (label or target[1:])
    if target[0] == "!":
        return label or "@" + target[1:]
    address = re.sub(r"\A(?:https?://|mailto:|tel:)", "", target)
    # Slack links whatever looks like an address, such as the column in "orders.id".
    if label in (address, target) or (label and target.startswith("tel:")):
        return label
    return f"{label} ({target})" if label else target


def defuse(text: str) -> str:
    """Break whatever could ping with a zero-width space. Unlike an entity, it works in code too."""
    return _LIVE.sub("\\g<0>\u200b", text)


def escape(text: str) -> str:
    """For a message's `text` field."""
    return defuse(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def mrkdwn(markdown: str) -> str:
    """Markdown in the dialect of a message's `text` field, escaped."""
    pieces = _CODE.split(markdown)
    for index, piece in enumerate(pieces):
        if index % 2:
            piece = _FENCE_LANGUAGE.sub("```\n", piece)
        else:
            for pattern, replacement in _MRKDWN:
                piece = pattern.sub(replacement, piece)
        pieces[index] = piece
    return escape("".join(pieces))
