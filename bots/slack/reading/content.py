"""What a Slack message shows beside its typed words: tables, attachments, forwards and files."""

import re
from collections.abc import Iterator

from bots.quoting import WITHHELD, MessageExtras, fit_quoted, joined, remark
from bots.slack import markup
from bots.slack.address import SlackAddress
from bots.slack.api import Json
from bots.slack.reading.block_text import objects, text_of
from bots.slack.reading.shared_files import files_of
from graph.question import SharedFile

_FORWARD_MARKS = ("is_share", "is_msg_unfurl", "is_reply_unfurl", "message_blocks")
_NO_PREVIEW = "[no preview available]"  # the fallback of an attachment that has only blocks
_APP_LINK = re.compile(r"/services/(B\w+)")


def extras_of(message: Json, address: SlackAddress) -> MessageExtras:
    author = author_of(message)
    quoted = [remark(author, text_of(_untyped_blocks(message)))]
    for attachment in objects(message.get("attachments")):
        if _may_be_ours(attachment, address):
            quoted.append(WITHHELD)
        elif _is_forward(attachment):
            name = _forwarded_author(attachment) or "someone"
            quoted.append(remark(f"{name} (forwarded)", _attachment_text(attachment, address)))
        else:
            quoted.append(remark(author, _attachment_text(attachment, address)))
    return MessageExtras(
        files=forwarded_files(message, address) + files_of(message),
        quoted=fit_quoted(quoted),
    )


def whole_text(message: Json, address: SlackAddress) -> str:
    """All that an earlier message shows, be it a person's or an app's."""
    text = markup.read(message.get("text") or "", address.bot)
    if message.get("bot_id"):
        body = _text_and_blocks(text, objects(message.get("blocks")))
    else:
        body = joined([text, text_of(_untyped_blocks(message))], "\n\n")
    return _with_attachments(body, message, address)


def forwarded_files(message: Json, address: SlackAddress) -> tuple[SharedFile, ...]:
    return tuple(
        file for forward in _forwards(message, address) for file in peoples_files(forward, address)
    )


def peoples_files(message: Json, address: SlackAddress) -> tuple[SharedFile, ...]:
    """A message's files that can be read, without those that the bot made."""
    theirs = [file for file in objects(message.get("files")) if not is_ours(file, address)]
    return files_of({"files": theirs}, media=False)


def author_of(message: Json) -> str:
    profile = message.get("user_profile") or message.get("bot_profile") or {}
    names = (*map(profile.get, ("display_name", "real_name", "name")), message.get("username"))
    return next(filter(None, names), f"@{message.get('user', 'someone')}")


def is_ours(posted: Json, address: SlackAddress) -> bool:
    """Whether the bot posted it. Its posts hold rows that the model may be forbidden to see."""
    return not {posted.get("user"), posted.get("bot_id")}.isdisjoint({address.bot, address.bot_id})


def _is_forward(attachment: Json) -> bool:
    """Whether it is another Slack message, forwarded or shown under a link to it."""
    return any(map(attachment.get, _FORWARD_MARKS))


def _may_be_ours(attachment: Json, address: SlackAddress) -> bool:
    """Whether it may forward the bot's own answer. A forward from a bot can lack an author."""
    if not _is_forward(attachment):
        return False
    ids = [attachment.get("author_id"), attachment.get("bot_id")]
    ids += _APP_LINK.findall(text_of(attachment.get("author_link")))
    known = [each for each in ids if each]
    return not known or address.bot in known or address.bot_id in known


def _forwards(message: Json, address: SlackAddress) -> Iterator[Json]:
    for attachment in objects(message.get("attachments")):
        if _is_forward(attachment) and not _may_be_ours(attachment, address):
            yield attachment
            yield from _forwards(attachment, address)


def _forwarded_author(attachment: Json) -> str:
    return text_of(attachment.get("author_name") or attachment.get("author_subname"))


def _untyped_blocks(message: Json) -> list[Json]:
    """A person's `rich_text` blocks only repeat the message's text."""
    blocks = objects(message.get("blocks"))
    return [each for each in blocks if each.get("type") != "rich_text" or not message.get("text")]


def _text_and_blocks(text: str, blocks: list[Json]) -> str:
    """Beside blocks, the text is for notifications. It is kept only if it says something more."""
    shown = text_of(blocks)
    repeated = text in shown or any(each.get("type") == "rich_text" for each in blocks)
    return shown if shown and repeated else joined([text, shown], "\n\n")


def _with_attachments(body: str, message: Json, address: SlackAddress) -> str:
    for attachment in objects(message.get("attachments")):
        if _may_be_ours(attachment, address):
            continue
        text = _attachment_text(attachment, address)
        if text and _is_forward(attachment) and (name := _forwarded_author(attachment)):
            text = f"Forwarded from {name}:\n{text}"
        beside_table = body.endswith("|") or text.startswith("|")
        body = joined([body, text], "\n\n" if beside_table else "\n")
    return body


def _attachment_text(attachment: Json, address: SlackAddress) -> str:
    def read(holder: Json, field: str) -> str:
        return markup.readable(text_of(holder.get(field)))

    originals = [each.get("message") for each in objects(attachment.get("message_blocks"))]
    blocks = [block for each in objects(originals) for block in objects(each.get("blocks"))]
    blocks += [each for each in objects(attachment.get("blocks")) if each not in blocks]
    fields = [
        joined([read(field, "title"), read(field, "value")], ": ")
        for field in objects(attachment.get("fields"))
    ]
    forward = _is_forward(attachment)
    parts = [
        read(attachment, "pretext"),
        "" if forward else read(attachment, "author_name"),
        read(attachment, "title"),
        _text_and_blocks(read(attachment, "text"), blocks),
        *fields,
        "" if forward else read(attachment, "footer"),
    ]
    text = joined(parts)
    for holder in (attachment, *objects(originals)):
        text = _with_attachments(text, holder, address)
    return text or read(attachment, "fallback").replace(_NO_PREVIEW, "")
