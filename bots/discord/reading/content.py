"""What a Discord message shows: text, embeds, components, and what it forwards or answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import discord

from bots.discord.client import Client
from bots.discord.reading.shared_files import files_of
from bots.discord.sending.posts import has_mark
from bots.quoting import NOTE_AUTHOR, WITHHELD, MessageExtras, fit_quoted, joined, remark
from graph.question import Remark, SharedFile

_UNKNOWN_MESSAGE = 10008
_UNREADABLE = Remark(
    author=NOTE_AUTHOR,
    text="[This is a reply to a message that was deleted, or that DocMind cannot read.]",
)


class Content(NamedTuple):
    """A message's text for the model, and its files that can be read."""

    text: str
    files: tuple[SharedFile, ...]


async def content_of(client: Client, message: discord.Message) -> Content:
    """All that someone else's message shows, with what it forwards."""
    text = _shown(message)
    for user in message.mentions:
        text = text.replace(f"<@{user.id}>", f"@{user.display_name}")
    files = files_of(message, media=False)
    if forward := await forwarded(client, message):
        text = joined([text, forward.text and f"Forwarded:\n{forward.text}"])
        files += forward.files
    return Content(text, files)


async def extras_of(
    client: Client, message: discord.Message, forward: discord.Message | None
) -> MessageExtras:
    """`forward` is the forward that the message comments on, or the message itself if it is one."""
    quoted = [remark(message.author.display_name, joined(_cards(message)))]
    files: tuple[SharedFile, ...] = ()
    if forward and (content := await forwarded(client, forward)):
        quoted.append(remark("someone (forwarded)", content.text))
        files += content.files
    elif forward:
        quoted.append(WITHHELD)
    if message.type is discord.MessageType.reply:
        original = await _replied_to(client, message)
        if not original:
            quoted.append(_UNREADABLE)
        elif original.author.id != client.bot_id:
            content = await content_of(client, original)
            name = f"{original.author.display_name} (replied to)"
            quoted.append(remark(name, content.text) if any(content) else _UNREADABLE)
            files += content.files
    return MessageExtras(files=files + files_of(message), quoted=fit_quoted(quoted))


async def forwarded(client: Client, message: discord.Message) -> Content | None:
    """What the message forwards. None if nothing, or if that may be one of the bot's answers."""
    snapshots = message.message_snapshots
    if not snapshots or await _may_forward_ours(client, message):
        return None
    attachments = [each for snapshot in snapshots for each in snapshot.attachments]
    return Content(joined(map(_shown, snapshots)), files_of(message, attachments, media=False))


async def _may_forward_ours(client: Client, message: discord.Message) -> bool:
    """Whether it may forward one of the bot's answers, whose rows may need wider rights.

    A forward does not name its author, so the original is fetched. Where the bot cannot look, as
    in another server, it goes by what its own posts have: hidden link previews, and a tag or
    buttons.
    """
    try:
        original = await _fetch(client, message.reference)
    except discord.HTTPException as error:
        if error.status not in (403, 404) or error.code == _UNKNOWN_MESSAGE:
            return True
    else:
        if original and not original.message_snapshots:
            return original.author.id == client.bot_id
    return any(
        each.flags.suppress_embeds
        or has_mark(each.content)
        or (each.content and each.components and not each.embeds)
        for each in message.message_snapshots
    )


async def _replied_to(client: Client, message: discord.Message) -> discord.Message | None:
    resolved = message.reference.resolved if message.reference else None
    if resolved:
        return resolved if isinstance(resolved, discord.Message) else None
    try:
        return await _fetch(client, message.reference)
    except discord.HTTPException:
        return None


async def _fetch(client: Client, where: discord.MessageReference | None) -> discord.Message | None:
    if not (where and where.message_id):
        return None
    return await client.get_partial_messageable(where.channel_id).fetch_message(where.message_id)


def _shown(message: discord.Message | discord.MessageSnapshot) -> str:
    return joined([message.content, *_cards(message)])


def _cards(message: discord.Message | discord.MessageSnapshot) -> Iterator[str | None]:
    """Alerts from other bots say it all in embeds or components. Link previews are left out."""
    for embed in message.embeds:
        if embed.type in ("rich", None):
            yield from (embed.author.name, embed.title, embed.description)
            yield from (joined([field.name, field.value], ": ") for field in embed.fields)
            yield embed.footer.text
            yield embed.timestamp.isoformat() if embed.timestamp else None
    yield from _component_texts(message.components)


def _component_texts(components: Sequence[discord.Component]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        yield from _component_texts(getattr(component, "children", ()))
