"""What people said in their thread before they called the bot in."""

import discord

from bots.discord.address import Address
from bots.discord.client import Client, unless_refused
from bots.discord.shared_files import files_of
from bots.downloads import MAX_FILES
from bots.rendering.text import printable, shorten
from graph.question import Remark, SharedFile

_MAX_MESSAGES = 50
_MAX_REMARK = 1000
_MAX_CHARS = 6000


async def read_earlier(
    client: Client, address: Address, since: int, called: int
) -> tuple[tuple[Remark, ...], tuple[SharedFile, ...]]:
    """The newest of the messages and files between `since` and the question, oldest first.

    The files from before the last question, `called`, were read by it or have been forgotten.
    """
    thread = client.get_partial_messageable(address.channel)
    history = thread.history(limit=_MAX_MESSAGES, before=discord.Object(address.asked))
    messages = [message async for message in history if message.id > since]
    if not since and len(messages) < _MAX_MESSAGES:
        # The message that the thread was opened on has its id, and lives in the parent channel.
        parent = client.get_partial_messageable(address.parent)
        with unless_refused():
            if all(message.id != address.channel for message in messages):  # not so in a forum
                messages.append(await parent.fetch_message(address.channel))

    remarks, room = [], _MAX_CHARS
    for message in messages:
        text = shorten(printable(_words(message)).strip(), _MAX_REMARK)
        if message.author.id == client.bot_id or message.is_system() or not text:
            continue
        if (room := room - len(text)) < 0:
            break
        remarks.append(Remark(author=printable(message.author.display_name), text=text))
    return tuple(reversed(remarks)), _files([m for m in messages if m.id > called], client.bot_id)


def _files(newest_first: list[discord.Message], bot: int) -> tuple[SharedFile, ...]:
    files: tuple[SharedFile, ...] = ()
    for message in newest_first:
        mentions = any(user.id == bot for user in message.mentions)
        if mentions and not (message.author.bot or message.edited_at):
            break  # a question too, and known as one after `called` has expired
        if message.author.id != bot:
            files = files_of(message, media=False) + files
    return files[-MAX_FILES:]


def _words(message: discord.Message) -> str:
    """Alerts from other bots, which threads often start on, say it all in embeds."""
    text = message.content
    for user in message.mentions:
        text = text.replace(f"<@{user.id}>", f"@{user.display_name}")
    cards = (card for card in message.embeds if card.type == "rich")
    parts = [text, *(part for card in cards for part in (card.title, card.description))]
    return "\n".join(filter(None, parts))
