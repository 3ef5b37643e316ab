"""What people and apps said in their thread before the bot was called in."""

import discord

from bots.discord.address import DiscordAddress
from bots.discord.client import Client, unless_refused
from bots.discord.reading.content import content_of
from bots.http.downloads import MAX_FILES
from bots.quoting import fit_thread, remark
from graph.question import Remark, SharedFile

_MAX_MESSAGES = 50
_MAX_TYPED_CHARS = 6000  # of the replies' own text; embeds and forwards come on top


async def read_earlier(
    client: Client, address: DiscordAddress, since: int, called: int
) -> tuple[tuple[Remark, ...], tuple[SharedFile, ...]]:
    """The first message, and the newest replies and files between `since` and the question.

    The files from before the last question, `called`, were read by it or have been forgotten.
    """
    thread = client.get_partial_messageable(address.channel)
    history = thread.history(limit=_MAX_MESSAGES, before=discord.Object(address.asked))
    messages = [message async for message in history if message.id > since]
    if not since and address.channel not in (address.asked, *(each.id for each in messages)):
        messages += await _starter(client, address, long=len(messages) == _MAX_MESSAGES)

    first: Remark | None = None
    replies: list[Remark] = []
    files: tuple[SharedFile, ...] = ()
    room, left_out = _MAX_TYPED_CHARS, 0
    for message in messages:  # newest first
        if message.author.id == client.bot_id or message.is_system():
            continue
        if _is_question(message, client.bot_id):  # in case the stored `called` has expired
            called = max(called, message.id)
        content = await content_of(client, message)
        if message.id > called:
            files = content.files + files
        said = remark(message.author.display_name, content.text)
        if not said.text:
            continue
        if message.id == address.channel:
            first = said
        elif (room := room - len(message.content)) < 0:
            left_out += 1
        else:
            replies.insert(0, said)
    return fit_thread(first, replies, left_out), files[-MAX_FILES:]


async def _starter(client: Client, address: DiscordAddress, long: bool) -> list[discord.Message]:
    """The thread's first message, which has its id. In a forum it is in the thread itself."""
    for channel in (address.parent, address.channel) if long else (address.parent,):
        with unless_refused():
            return [await client.get_partial_messageable(channel).fetch_message(address.channel)]
    return []


def _is_question(message: discord.Message, bot: int) -> bool:
    mentions = any(user.id == bot for user in message.mentions)
    return mentions and not (message.author.bot or message.edited_at)
